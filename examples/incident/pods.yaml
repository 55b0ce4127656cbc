# What `kubectl get applications,pods -A -o yaml` printed, cut down to the Pods and the fields that are read.
apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata: {name: settlement-backend-7d9f, namespace: production, labels: {app.kubernetes.io/instance: settlement}}
  spec:
    containers: [{name: backend, image: "ghcr.io/acme/settlement:develop-71ce7d9"}]
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata: {name: settlement-frontend-5c4b, namespace: production, labels: {app.kubernetes.io/instance: settlement}}
  spec:
    containers: [{name: frontend, image: "ghcr.io/acme/settlement-frontend:develop-c74e827"}]
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata: {name: anomaly-worker-6b8d, namespace: production, labels: {app.kubernetes.io/instance: anomaly}}
  spec:
    containers: [{name: worker, image: "ghcr.io/acme/settlement-anomaly:main-32e4b43"}]
  status: {phase: Running}
kind: List
