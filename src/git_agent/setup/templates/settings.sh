git config agent.defaultBranch "$DEFAULT_BRANCH"
# If the default branch is renamed, it keeps the gate of this name until the policy names it.
git config agent.formerDefaultBranch @BRANCH@
for allowed in $GIT_AGENT_ALLOW_POLICY; do
  git config --add agent.allowPolicy "$allowed"
done
