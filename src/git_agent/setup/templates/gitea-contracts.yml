# Repeats the contract commands that a pull request reports as passed.
#
# This runs the change's own code. Give it no secret, and never move it to pull_request_target.
# Gitea ignores `permissions`, so the job's token can write unless the request is a fork's.
#
# @EDITION@
name: git agent contracts

on:
  pull_request:
    # `edited` includes a change of the base branch.
    types: [opened, synchronize, reopened, edited]

jobs:
  contracts:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install git agent
        env:
          GIT_AGENT_FROM: @SOURCE@
        run: |
          @INSTALL@
          echo "$tools/bin" >> "$GITHUB_PATH"
      # Install here whatever the project's contract commands need.
      - name: Repeat the evidence
        env:
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
          TARGET: ${{ github.base_ref }}
          GIT_AGENT_ALLOW_POLICY: ${{ vars.GIT_AGENT_ALLOW_POLICY }}
        run: |
          @SETTINGS@
          timeout 60m git agent milestone validate --check --since "refs/remotes/origin/$TARGET"
