# Judges each merge request as git agent's push hook would, and repeats its contract commands.
#
# GitLab reads a pipeline from the branch under review, which could then rewrite this file. To stop
# that, set the project's CI/CD configuration file to .gitlab-ci.yml@GROUP/PROJECT:DEFAULT-BRANCH.
#
# @EDITION@

.git-agent:
  image: python:3.12
  needs: []
  inherit:
    default: false
    variables: false
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_STRATEGY: clone
    GIT_DEPTH: "0"
    GIT_AGENT_FROM: @SOURCE@
  before_script:
    - |
      if [ "$CI_PROJECT_ID" != "${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}" ]; then
        echo "A fork has a policy of its own. A maintainer runs this pipeline in the parent." >&2
        exit 1
      fi
    - git fetch --quiet --no-tags --no-recurse-submodules origin '+refs/heads/*:refs/remotes/origin/*'
    # Installing reads the work tree, so the change must not be in it.
    - git checkout --quiet --force --detach "refs/remotes/origin/$CI_DEFAULT_BRANCH"
    - |
      DEFAULT_BRANCH=$CI_DEFAULT_BRANCH
      @SETTINGS@
    - |
      @INSTALL@
      export PATH="$tools/bin:$PATH"

# The change is read here. Never add a command that checks it out or runs any of it.
git-agent-review:
  extends: .git-agent
  variables:
    GIT_CHECKOUT: "false"
  script:
    - >-
      git agent review "..$CI_COMMIT_SHA" --into "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
      --format gitlab --output git-agent-review.json --summary git-agent-review.md
  artifacts:
    when: always
    expose_as: git agent review
    paths: [git-agent-review.md]
    reports:
      codequality: git-agent-review.json

# A vote moves no branch, so this job reviews the open merge requests again, and posts each verdict.
# It runs on the default branch, where GIT_AGENT_TOKEN can be a protected variable.
git-agent-requests:
  extends: .git-agent
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - git agent review --post --all-requests

# The Code Quality widget shows nothing unless the target branch has a report to compare with.
git-agent-baseline:
  image: python:3.12
  needs: []
  inherit:
    default: false
    variables: false
  rules:
    - if: $CI_PIPELINE_SOURCE != "merge_request_event" && $CI_COMMIT_BRANCH && $CI_COMMIT_REF_PROTECTED == "true"
  variables:
    GIT_STRATEGY: none
  script:
    - echo '[]' > git-agent-review.json
  artifacts:
    reports:
      codequality: git-agent-review.json

# This runs the change's own code, so every secret of the project must be a protected variable.
git-agent-contracts:
  extends: .git-agent
  script:
    - git checkout --quiet --force --detach "$CI_COMMIT_SHA"
    # Install here whatever the project's contract commands need.
    - git agent milestone validate --check --since "refs/remotes/origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
