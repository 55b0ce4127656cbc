apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: anomaly
  namespace: argocd
  annotations:
    argocd-image-updater.argoproj.io/image-list: worker=ghcr.io/acme/settlement-anomaly
    argocd-image-updater.argoproj.io/worker.update-strategy: newest-build
    argocd-image-updater.argoproj.io/worker.allow-tags: regexp:^main-[0-9a-f]{7,40}$
    argocd-image-updater.argoproj.io/worker.helm.image-name: image.repository
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: production
  source:
    repoURL: https://github.com/acme/deploy
    path: examples/incident/charts/anomaly
    helm:
      parameters:
        - name: image.tag
          value: main-32e4b43
