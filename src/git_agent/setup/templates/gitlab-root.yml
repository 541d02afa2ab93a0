# GitLab may look for a rule on merge requests in this file itself, and not in an included one.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == "agent-board"
      when: never
    - when: always

include:
  - local: .gitlab/git-agent.yml
