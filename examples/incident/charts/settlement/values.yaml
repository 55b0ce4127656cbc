app:
  image:
    repository: ghcr.io/acme/settlement
    tag: main-32e4b43
frontend:
  image:
    repository: ghcr.io/acme/settlement-frontend
    tag: main-32e4b43
