git config agent.defaultBranch "$DEFAULT_BRANCH"
for allowed in $GIT_AGENT_ALLOW_POLICY; do
  git config --add agent.allowPolicy "$allowed"
done
