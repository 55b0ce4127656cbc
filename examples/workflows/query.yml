name: What would deploy?
on:
  workflow_dispatch:
    inputs:
      command:
        description: query asks what an Application would deploy, and where how far a commit has got
        type: choice
        options: [query, where]
      target:
        description: For query, APP, APP/ALIAS or an image reference. For where, a commit's hash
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
          fetch-depth: 0 # git's log shows since when
          persist-credentials: false
      - uses: OWNER/would-deploy@v0.1.0
        with:
          command: ${{ inputs.command || 'query' }}
          explain: ${{ inputs.command != 'where' }}
          target: ${{ inputs.target }}
          allow-tags: ${{ inputs.allow-tags }}
          update-strategy: ${{ inputs.update-strategy }}
          at: ${{ inputs.at }}
