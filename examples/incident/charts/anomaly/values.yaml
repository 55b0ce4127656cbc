image:
  repository: ghcr.io/acme/settlement-anomaly
  tag: main-32e4b43
