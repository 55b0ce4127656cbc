name: Clean up GHCR
on:
  schedule:
    - cron: 43 4 * * 2
  workflow_dispatch:
permissions:
  contents: read
  packages: write # the package must also give this repository the Admin role
jobs:
  clean-up:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        package: [web] # yours
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # git's log shows the tags to roll back to
          persist-credentials: false
      # If anything is unknown this fails, and nothing is deleted.
      - uses: OWNER/would-deploy@v0.1.0
        id: keep
        with:
          command: keep
          target: ghcr.io/${{ github.repository_owner }}/${{ matrix.package }}
      - uses: dataaxiom/ghcr-cleanup-action@f092b48ba3b604b2a83690dc4b2bbb3392e1045f # v1.2.1
        with:
          package: ${{ matrix.package }}
          exclude-tags: ${{ steps.keep.outputs.keep }}
          older-than: 30 days # spares whatever is pushed meanwhile, or is about to be promoted
          keep-n-tagged: 10
          delete-untagged: true
          dry-run: true # read a run's log before you remove this
