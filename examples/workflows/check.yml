name: would-deploy
on:
  pull_request:
  merge_group:
  push:
    branches: [main, master] # fills the caches, which pull requests can take only from here
permissions:
  contents: read
  packages: read
  checks: write
jobs:
  image-updater:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/would-deploy@v0.1.0
        continue-on-error: ${{ github.event_name == 'push' }}
        with:
          post: ${{ github.event_name != 'push' }}
