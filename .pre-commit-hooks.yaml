- id: would-deploy
  name: Argo CD Image Updater settings
  description: Checks the settings alone, without asking any registry
  entry: would-deploy check --offline --allow-incomplete
  language: rust
  files: \.(ya?ml|json|tpl|toml)$
  # A values file or a patch means nothing alone, so the whole repository is read.
  pass_filenames: false
