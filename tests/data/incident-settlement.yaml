apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: settlement
  namespace: argocd
  annotations:
    argocd-image-updater.argoproj.io/image-list: >-
      backend=ghcr.io/acme/settlement,
      frontend=ghcr.io/acme/settlement-frontend
    argocd-image-updater.argoproj.io/backend.update-strategy: newest-build
    argocd-image-updater.argoproj.io/backend.helm.image-name: app.image.repository
    argocd-image-updater.argoproj.io/backend.helm.image-tag: app.image.tag
    argocd-image-updater.argoproj.io/frontend.update-strategy: newest-build
    argocd-image-updater.argoproj.io/frontend.helm.image-name: frontend.image.repository
    argocd-image-updater.argoproj.io/frontend.helm.image-tag: frontend.image.tag
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: production
  source:
    repoURL: https://github.com/acme/charts
    path: settlement
    helm:
      parameters:
        - name: app.image.tag
          value: main-32e4b43
        - name: frontend.image.tag
          value: main-32e4b43
