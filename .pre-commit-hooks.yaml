# Both hooks check whole clusters in one run: a finding may lie between a changed file and an unchanged one,
# and pre-commit passes no name for a deleted file.
- id: karplint
  name: karplint
  description: Check Karpenter and Argo CD manifests.
  entry: karplint check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
- id: karplint-fix
  name: karplint --fix
  description: Check Karpenter and Argo CD manifests, and apply the fixes that keep their meaning.
  entry: karplint check --staged --fix
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
