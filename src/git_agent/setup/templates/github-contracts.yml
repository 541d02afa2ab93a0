# Repeats the contract commands that a pull request reports as passed.
#
# This runs the change's own code. Give it no secret and no write permission, and never move it to
# pull_request_target.
#
# @EDITION@
name: git agent contracts

on:
  pull_request:
    # `edited` includes a change of the base branch.
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read

jobs:
  contracts:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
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
          TARGET: ${{ github.event.merge_group.base_ref || github.base_ref }}
          GIT_AGENT_ALLOW_POLICY: ${{ vars.GIT_AGENT_ALLOW_POLICY }}
        run: |
          @SETTINGS@
          git agent milestone validate --check --since "refs/remotes/origin/${TARGET#refs/heads/}"
