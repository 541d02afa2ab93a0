# Judges pull requests as git agent's push hook would, and sets the status git-agent/review/BRANCH.
#
# GitHub takes this file from the default branch, so a pull request cannot alter it. The change is
# fetched and read. Never add a step that checks it out or runs any of it.
#
# @EDITION@
name: git agent review

on:
  pull_request_target:
    # `edited` includes a change of the base branch.
    types: [opened, synchronize, reopened, edited]
  merge_group:
  # A public repository blocks pull_request_target until an Actions policy allows it. This event is
  # only a signal: nothing from that workflow is read.
  workflow_run:
    workflows: [git agent contracts]
    types: [requested]
  # A vote moves no branch. `git agent approve` and `reject` start a run if they have a token, and
  # the schedule catches the rest.
  workflow_dispatch:
  schedule:
    - cron: "17 * * * *"

permissions:
  contents: read
  pull-requests: write
  statuses: write

jobs:
  review:
    name: review into ${{ github.event.merge_group.base_ref || format('refs/heads/{0}', github.base_ref || '*') }}
    if: github.event_name != 'workflow_run' || !github.event.repository.private
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      # A scheduled run is told of no default branch, and always runs on it.
      DEFAULT_BRANCH: ${{ github.event.repository.default_branch || github.ref_name }}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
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
          GIT_AGENT_TOKEN: ${{ github.token }}
          GIT_AGENT_ALLOW_POLICY: ${{ vars.GIT_AGENT_ALLOW_POLICY }}
          REQUEST: ${{ github.event.pull_request.number }}
          QUEUED: ${{ github.event.merge_group.head_sha }}
          QUEUED_FOR: ${{ github.event.merge_group.base_ref }}
        run: |
          @CREDENTIAL@
          @SETTINGS@
          report=(--format github --summary "$GITHUB_STEP_SUMMARY")
          if [ -n "$QUEUED" ]; then
            git fetch --quiet --no-tags --no-recurse-submodules origin "$QUEUED"
            git agent review --post "..$QUEUED" --into "$QUEUED_FOR" "${report[@]}"
          elif [ -n "$REQUEST" ]; then
            git agent review --post --request "$REQUEST" "${report[@]}"
          else
            git agent review --post --all-requests
          fi
