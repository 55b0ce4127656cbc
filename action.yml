name: would-deploy
description: Tells you which tag Argo CD Image Updater would deploy, before it does
branding:
  icon: git-branch
  color: orange

inputs:
  command:
    description: check, status, where, query, report or keep
    default: check
  paths:
    description: Files or folders to read, one a line. The default is the whole repository
  working-directory:
    description: Where the repository is checked out
    default: .
  token:
    description: Reads packages, fetches the base and posts the result
    default: ${{ github.token }}
  ghcr-token:
    description: A classic token with read:packages, for packages that `token` cannot read
  source-token:
    description: A token that reads the contents of private source repositories, to tell which branch holds a commit
  release-token:
    description: Downloads the release, where this Action is in a private repository. The default is `token`
  post:
    description: Post a check run (check, on by default) or keep an issue up to date (report, off by default)

  deploy-branch:
    description: The branches that may deploy, one a line or separated by commas
  rollback-state:
    description: JSON or YAML files of tags saved as good, one a line
  controller-version:
    description: The version of Argo CD Image Updater. The default is to detect it
  config:
    description: The configuration file. The default is would-deploy.toml
  at:
    description: Answer as of this time
  recent:
    description: How many of the newest package versions count as recent. The default is 60
  snapshot:
    description: Answer from this recorded snapshot instead of the registries
  offline:
    description: Check settings alone (true or false)
  exhaustive:
    description: Read every candidate tag (true or false)
  allow-incomplete:
    description: Pass although something is unknown or unresolved (true or false)
  allow-remote:
    description: Let helm and kustomize download dependencies and remote bases (true or false)
  registry:
    description: HOST=URL, one a line, to reach a registry at another address
  cache-dir:
    description: Where to keep image metadata and the results of renders. The default is under the runner's temporary folder
  no-cache:
    description: Keep nothing between runs (true or false)
  verbose:
    description: Log requests, renders and their times (true or false)
  source:
    description: URL=DIR, one a line, for checkouts of other repositories that Applications use
  running:
    description: "check, status, where, report, keep: a file with the output of `kubectl get applications,pods -A -o json`"
  push:
    description: "check, status, query: IMAGE:TAG, one a line, to answer as if they had just been pushed"
  tag:
    description: "query: say why this tag is, or is not, the pick"
  details:
    description: Show every image and finding in full (true or false)
  format:
    description: The format of the log, or of `output`. The default is text
  output:
    description: Write to this file instead of the log

  base:
    description: "check: the revision to compare with. The default is the base of the pull request or merge group"
  no-base:
    description: "check: count every finding, even on a pull request (true or false)"
  all:
    description: "check: predict the untouched images too (true or false)"
  fail-on:
    description: "check: error, warning or never. The default is error"

  target:
    description: "query: APP, APP/ALIAS or an image reference. keep: packages, one a line"
  explain:
    description: "query: show the funnel, the rivals and where each setting came from (true or false)"
  update-strategy:
    description: "query: what if the strategy were this"
  allow-tags:
    description: "query: what if the filter were this; `any` lifts it"
  ignore-tags:
    description: "query: what if these globs were ignored"
  semver-constraint:
    description: "query: what if the constraint were this"
  platforms:
    description: "query: what if these platforms were wanted"
  current:
    description: "query: what if this tag were running"

  since:
    description: "report: the period's length or start. The default is 7d"
  commit:
    description: "where: a commit of a service's source, as a hash of seven digits or more"
  app:
    description: "status, where, report: only the Applications whose names match these globs, one a line"
  label:
    description: "status, where, report: only the Applications with these labels, as KEY=VALUE, one a line"
  namespace:
    description: "status, where, report: only the Applications of these namespaces, one a line"
  rollbacks:
    description: "keep: how many earlier tags of each Application to keep. The default is 5"

outputs:
  verdict:
    description: passed, failed or incomplete; empty if it could not run
    value: ${{ steps.run.outputs.verdict }}
  exit-code:
    description: 0 passed, 1 failed, 2 could not run, 3 incomplete
    value: ${{ steps.run.outputs.exit-code }}
  images:
    description: How many images are tracked
    value: ${{ steps.run.outputs.images }}
  errors:
    description: How many errors count towards the verdict
    value: ${{ steps.run.outputs.errors }}
  warnings:
    description: How many warnings count towards the verdict
    value: ${{ steps.run.outputs.warnings }}
  notices:
    description: How many notices count towards the verdict
    value: ${{ steps.run.outputs.notices }}
  unknown:
    description: How many picks could not be told
    value: ${{ steps.run.outputs.unknown }}
  unresolved:
    description: How many places could not be read or expanded
    value: ${{ steps.run.outputs.unresolved }}
  tag:
    description: The tag that would deploy, where there is exactly one image
    value: ${{ steps.run.outputs.tag }}
  json:
    description: The path of the JSON result
    value: ${{ steps.run.outputs.json }}
  sarif:
    description: "check: the path of the SARIF file"
    value: ${{ steps.run.outputs.sarif }}
  html:
    description: "report: the path of the HTML file"
    value: ${{ steps.run.outputs.html }}
  keep:
    description: "keep: the digests that a clean-up must leave, with commas between them. It is set only on success"
    value: ${{ steps.run.outputs.keep }}
  keep-regex:
    description: "keep: one anchored pattern for those digests. It is set only on success"
    value: ${{ steps.run.outputs.keep-regex }}

runs:
  using: composite
  steps:
    - name: Download the release
      id: download
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/download.sh"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        RELEASE_TOKEN: ${{ inputs.release-token || inputs.token }}

    - name: Restore an earlier build
      id: earlier-build
      if: steps.download.outputs.is-installed != 'true'
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.download.outputs.folder }}
        key: ${{ steps.download.outputs.build-key }}

    - name: Build from source
      id: build
      if: steps.download.outputs.is-installed != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/build.sh"
      env:
        FOLDER: ${{ steps.download.outputs.folder }}

    # Restore and save are separate steps because actions/cache saves nothing from a job that fails.
    - name: Save the build
      if: steps.build.outputs.is-new == 'true' && steps.earlier-build.outputs.cache-hit != 'true'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.download.outputs.folder }}
        key: ${{ steps.download.outputs.build-key }}

    - name: Restore image metadata
      id: metadata
      if: inputs.no-cache != 'true'
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ inputs.cache-dir || steps.download.outputs.cache-dir }}
        key: would-deploy-sealed-newest
        restore-keys: would-deploy-sealed-

    - name: Run would-deploy
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/run.sh"
      env:
        FOLDER: ${{ steps.download.outputs.folder }}
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_GHCR_TOKEN: ${{ inputs.ghcr-token }}
        INPUT_SOURCE_TOKEN: ${{ inputs.source-token }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_POST: ${{ inputs.post }}
        INPUT_DEPLOY_BRANCH: ${{ inputs.deploy-branch }}
        INPUT_ROLLBACK_STATE: ${{ inputs.rollback-state }}
        INPUT_CONTROLLER_VERSION: ${{ inputs.controller-version }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_AT: ${{ inputs.at }}
        INPUT_RECENT: ${{ inputs.recent }}
        INPUT_SNAPSHOT: ${{ inputs.snapshot }}
        INPUT_OFFLINE: ${{ inputs.offline }}
        INPUT_EXHAUSTIVE: ${{ inputs.exhaustive }}
        INPUT_ALLOW_INCOMPLETE: ${{ inputs.allow-incomplete }}
        INPUT_ALLOW_REMOTE: ${{ inputs.allow-remote }}
        INPUT_REGISTRY: ${{ inputs.registry }}
        INPUT_CACHE_DIR: ${{ inputs.cache-dir || steps.download.outputs.cache-dir }}
        INPUT_NO_CACHE: ${{ inputs.no-cache }}
        INPUT_VERBOSE: ${{ inputs.verbose }}
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_RUNNING: ${{ inputs.running }}
        INPUT_PUSH: ${{ inputs.push }}
        INPUT_TAG: ${{ inputs.tag }}
        INPUT_DETAILS: ${{ inputs.details }}
        INPUT_FORMAT: ${{ inputs.format }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_NO_BASE: ${{ inputs.no-base }}
        INPUT_ALL: ${{ inputs.all }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_EXPLAIN: ${{ inputs.explain }}
        INPUT_UPDATE_STRATEGY: ${{ inputs.update-strategy }}
        INPUT_ALLOW_TAGS: ${{ inputs.allow-tags }}
        INPUT_IGNORE_TAGS: ${{ inputs.ignore-tags }}
        INPUT_SEMVER_CONSTRAINT: ${{ inputs.semver-constraint }}
        INPUT_PLATFORMS: ${{ inputs.platforms }}
        INPUT_CURRENT: ${{ inputs.current }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_COMMIT: ${{ inputs.commit }}
        INPUT_APP: ${{ inputs.app }}
        INPUT_LABEL: ${{ inputs.label }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_ROLLBACKS: ${{ inputs.rollbacks }}

    - name: Save image metadata
      if: >-
        always() && steps.metadata.outcome == 'success' && steps.run.outputs.metadata-key
        && steps.run.outputs.metadata-key != steps.metadata.outputs.cache-matched-key
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ inputs.cache-dir || steps.download.outputs.cache-dir }}
        key: ${{ steps.run.outputs.metadata-key }}
