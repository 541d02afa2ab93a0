# pip would look a bare name up on PyPI, where git-agent is not this program.
case "$GIT_AGENT_FROM" in
  */*) ;;
  *) echo "Set the variable GIT_AGENT_SOURCE to a URL or a path of git agent." >&2; exit 1 ;;
esac
tools="$(mktemp -d)"
python3 -I -m venv "$tools/venv"
"$tools/venv/bin/pip" install --quiet -- "$GIT_AGENT_FROM"
# Only our command joins PATH, so the project's own python stays in place.
mkdir "$tools/bin"
ln -s "$tools/venv/bin/git-agent" "$tools/bin/"
