# shellcheck disable=SC2016 # The helper reads the token, so no file or argument holds it.
git config "credential.$GITHUB_SERVER_URL.helper" \
  '!f() { echo username=x-access-token; echo "password=$GIT_AGENT_TOKEN"; }; f'
