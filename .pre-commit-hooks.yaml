- id: aiwg-status
  name: aiwg status
  description: Fail when `aiwg refresh` would change the deployment.
  entry: aiwg status --check
  language: python
  pass_filenames: false
  # The sources may lie outside the repository, so no list of changed files can tell.
  always_run: true
  stages: [pre-commit, pre-push, manual]
- id: aiwg-lint
  name: aiwg lint
  description: Fail when a library holds something that would not work in OMP.
  entry: aiwg lint
  language: python
  pass_filenames: false
  # Deleting a file can break a link in another, and pre-commit lists no deleted files.
  always_run: true
  stages: [pre-commit, pre-push, manual]
