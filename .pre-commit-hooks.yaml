- id: aiwg-status
  name: aiwg status
  description: Fail when `aiwg refresh` would change the deployment.
  entry: aiwg status --check
  language: python
  pass_filenames: false
  # The sources may lie outside the repository, so no list of changed files can tell.
  always_run: true
  stages: [pre-commit, pre-push, manual]
