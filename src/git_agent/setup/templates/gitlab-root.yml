include:
  - local: .gitlab/git-agent.yml
