name: What would deploy?
on:
  workflow_dispatch:
    inputs:
      target:
        description: APP, APP/ALIAS or an image reference
        required: true
      allow-tags:
        description: Try this filter, such as regexp:^main-
      update-strategy:
        description: Try this strategy, such as newest-build
      at:
        description: As of this time, such as 2026-08-20T10:00:00Z
permissions:
  contents: read
  packages: read
jobs:
  query:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/would-deploy@v0.1.0
        with:
          command: query
          explain: true
          target: ${{ inputs.target }}
          allow-tags: ${{ inputs.allow-tags }}
          update-strategy: ${{ inputs.update-strategy }}
          at: ${{ inputs.at }}
