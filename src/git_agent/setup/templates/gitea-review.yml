# Judges pull requests as git agent's push hook would, and sets the status git-agent/review/BRANCH.
#
# The forge takes this file from the base branch, so a pull request cannot alter it. The change is
# fetched and read. Never add a step that checks it out or runs any of it.
#
# @EDITION@
name: git agent review

on:
  pull_request_target:
    # `edited` includes a change of the base branch.
    types: [opened, synchronize, reopened, edited]
  # A vote moves no branch. `git agent approve` and `reject` start a run if they have a token. The
  # schedule catches the rest, and requests into a branch that lacks this file.
  workflow_dispatch:
  schedule:
    - cron: "*/10 * * * *"

jobs:
  review:
    runs-on: ubuntu-latest
    env:
      DEFAULT_BRANCH: ${{ github.event.repository.default_branch || github.ref_name }}
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          ref: refs/heads/${{ github.event.repository.default_branch || github.ref_name }}
          fetch-depth: 0
          persist-credentials: false
      - name: Install git agent
        env:
          GIT_AGENT_FROM: @SOURCE@
        run: |
          @INSTALL@
          echo "$tools/bin" >> "$GITHUB_PATH"
      - name: Review
        env:
          # For a fork's request, the job's own token may be unable to post.
          GIT_AGENT_TOKEN: ${{ secrets.GIT_AGENT_TOKEN || github.token }}
          GIT_AGENT_ALLOW_POLICY: ${{ vars.GIT_AGENT_ALLOW_POLICY }}
          REQUEST: ${{ github.event.pull_request.number }}
        # Gitea ignores timeout-minutes.
        run: |
          @CREDENTIAL@
          @SETTINGS@
          if [ -n "$REQUEST" ]; then
            timeout 20m git agent review --post --request "$REQUEST"
          else
            timeout 20m git agent review --post --all-requests
          fi
