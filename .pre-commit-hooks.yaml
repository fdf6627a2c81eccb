# Both hooks check whole clusters in one run: a finding may lie between a changed file and an unchanged one,
# and pre-commit passes no name for a deleted file.
# Without verbose, pre-commit would hide the verdict of a commit that passes.
- id: karplint
  name: karplint
  description: Check Karpenter and Argo CD manifests.
  entry: karplint check --staged --quiet
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
- id: karplint-fix
  name: karplint --fix
  description: Check Karpenter and Argo CD manifests, and apply the fixes that keep their meaning.
  entry: karplint check --staged --quiet --fix
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
