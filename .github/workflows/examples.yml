name: The Action on our examples
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  incident:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./
        id: check
        with:
          paths: examples/incident
          snapshot: examples/incident/snapshot.json
          no-base: true
          post: false
          fail-on: never
      - uses: ./
        id: query
        with:
          command: query
          target: settlement/backend
          paths: examples/incident
          snapshot: examples/incident/snapshot.json
          allow-tags: regexp:^main-
      - name: The incident is caught, and a filter would end it
        run: |
          test "$ERRORS" = 3
          grep -q develop-71ce7d9 "$JSON"
          test "$TAG" = main-32e4b43
        env:
          ERRORS: ${{ steps.check.outputs.errors }}
          JSON: ${{ steps.check.outputs.json }}
          TAG: ${{ steps.query.outputs.tag }}
