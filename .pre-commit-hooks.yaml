- id: git-agent-commit-msg
  name: git agent judges the commit
  description: Refuse an illegal change to a record, and write the trailers of a legal one.
  entry: git-agent hook commit-msg
  language: python
  stages: [commit-msg]
  always_run: true
  minimum_pre_commit_version: "3.2.0"
- id: git-agent-pre-push
  name: git agent judges the push
  description: Refuse a push that brings an illegal change to a record.
  entry: git-agent hook pre-commit-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
