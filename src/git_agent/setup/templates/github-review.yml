# Judges each pull request as git agent's push hook would.
#
# pull_request_target runs this file as the default branch has it, so a pull request cannot alter
# it. The change is fetched and read. Never add a step that checks it out or runs any of it.
name: git agent review

on:
  pull_request_target:
    # `edited` includes a change of the base branch.
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read

jobs:
  review:
    # A check belongs to a commit. With the target in its name, a pass for one branch is no pass
    # for another.
    name: review into ${{ github.event.merge_group.base_ref || format('refs/heads/{0}', github.base_ref) }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      TARGET: ${{ github.event.merge_group.base_ref || github.base_ref }}
      CHANGE: ${{ github.event.merge_group.head_sha || github.event.pull_request.head.sha }}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          ref: refs/heads/${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      - name: Fetch the change
        env:
          TOKEN: ${{ github.token }}
        run: |
          # shellcheck disable=SC2016 # The helper reads the token, so no file or argument holds it.
          git -c credential.helper= \
            -c credential.helper='!f() { echo username=x-access-token; echo "password=$TOKEN"; }; f' \
            fetch --quiet --no-tags --no-recurse-submodules origin "$CHANGE"
      - name: Install git agent
        env:
          GIT_AGENT_FROM: @SOURCE@
        run: |
          @INSTALL@
          echo "$tools/bin" >> "$GITHUB_PATH"
      - name: Review
        env:
          GIT_AGENT_ALLOW_POLICY: ${{ vars.GIT_AGENT_ALLOW_POLICY }}
        run: |
          for allowed in $GIT_AGENT_ALLOW_POLICY; do
            git config --add agent.allowPolicy "$allowed"
          done
          git agent review "..$CHANGE" --into "$TARGET" --default-branch "$DEFAULT_BRANCH" \
            --format github --summary "$GITHUB_STEP_SUMMARY"
