apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: anomaly-eu
  namespace: argocd
  annotations:
    argocd-image-updater.argoproj.io/image-list: worker=ghcr.io/acme/settlement-anomaly
    argocd-image-updater.argoproj.io/worker.update-strategy: newest-build
    argocd-image-updater.argoproj.io/worker.allow-tags: regexp:^main-[0-9a-f]{7,40}$
    argocd-image-updater.argoproj.io/worker.helm.image-name: image.repository
    argocd-image-updater.argoproj.io/write-back-method: git
    argocd-image-updater.argoproj.io/git-branch: main
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: production-eu
  source:
    repoURL: https://github.com/acme/deploy
    targetRevision: production
    path: examples/incident/charts/anomaly
    helm:
      releaseName: anomaly
