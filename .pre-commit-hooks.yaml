- id: hygiene-check
  name: notes fit their limits
  description: Blocks a commit that takes an agent's note over its size limit, or grows one that is over.
  entry: hygiene check --staged
  language: python
  # The settings say which files are notes, so no list of names here could.
  pass_filenames: false
  always_run: true
  # Otherwise pre-commit hides the reminder that comes with a pass.
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
