# Written by `git agent hooks install`, and removed by `git agent hooks uninstall`.
python=@PYTHON@
package=@PACKAGE@
pythonpath=@PYTHONPATH@
folder=${0%/*}
arguments=$*

# The standard tools are found even on the short PATH that a GUI client gives its hooks.
tool() {
	PATH=$PATH:/usr/bin:/bin "$@"
}

# -P and our own PYTHONPATH keep Python from importing anything out of the repository.
judge() {
	if [ -x "$python" ] && [ -d "$package" ]; then
		PYTHONPATH=$pythonpath "$python" -P -m git_agent hook "$@"
	elif command -v git-agent >/dev/null; then
		PYTHONPATH='' git-agent hook "$@"
	else
		echo >&2 "error: the $1 hook cannot check this, since git agent is gone from $python"
		echo >&2 "hint: install git agent again, then run: git agent hooks install@OPTIONS@"
		return 3
	fi
}

# Sets $existing to the hook that git would run if ours were not there. Fails if there is none.
find_existing() {
	if [ "${folder##*/}" = git-agent-hooks ]; then
		find_configured_folder
		find_in "$configured" "$1" && show_configured_folder
	else
		link_neighbours
		find_in "$folder.before-agent" "$1"
	fi || return
	case $1 in commit-msg | pre-push | pre-receive) is_first_call ;; esac
}

# Fails if $existing has led back to us, as the hook of a tool that wrapped ours twice does.
is_first_call() {
	call=$(printf '%s\n' "$PWD" "$existing" "$arguments" "${input-}" | tool cksum)
	case ${GIT_AGENT_HOOK_CALLS-} in *"<$call>"*) return 1 ;; esac
	export GIT_AGENT_HOOK_CALLS="${GIT_AGENT_HOOK_CALLS-}<$call>"
}

find_in() {
	existing=$1/$2
	[ -f "$existing" ] && [ -x "$existing" ]
}

# Asked each time, since core.hooksPath may have changed under our own value.
find_configured_folder() {
	configured=${folder%git-agent-hooks}hooks
	while IFS= read -r value; do
		case $value in '' | git-agent-hooks | */git-agent-hooks) ;; *) configured=$value ;; esac
	done <<-END
		$(git config --type=path --get-all core.hooksPath)
	END
}

# A hook may ask git for the hooks folder, to find its other parts, and must be told its own.
# theirs.config applies the value to this repository alone, and not to submodules or others.
show_configured_folder() {
	here=$folder count=${GIT_CONFIG_COUNT:-0}
	case $here in /*) ;; *) here=$PWD/$here ;; esac
	set -- --file "$here/theirs.value" core.hooksPath
	[ "$(git config "$@")" = "$configured" ] || git config "$@" "$configured"
	export GIT_CONFIG_COUNT=$((count + 1))
	export "GIT_CONFIG_KEY_$count=include.path" "GIT_CONFIG_VALUE_$count=$here/theirs.config"
}

# A hook that we moved aside may look for files beside its $0.
link_neighbours() {
	[ -d "$folder.before-agent" ] || return 0
	for file in "$folder"/* "$folder"/.[!.]*; do
		link=$folder.before-agent/${file##*/}
		case ${file##*/} in
		commit-msg | pre-push | pre-receive | *.legacy | *.old | *.sample) ;;
		*) [ ! -e "$file" ] || [ -e "$link" ] || tool ln -s "../hooks/${file##*/}" "$link" ;;
		esac
	done
}

# Both the existing hook and ours need git's lines, so they are read once into $input.
replay_input() {
	[ -z "$input" ] || printf '%s\n' "$input"
}

# Succeeds if the push only adds to the board, which is not judged. Racing claims must not wait
# for Python to start. It takes the ref, its old tip and its new one.
only_adds_to_the_board() {
	[ "$1" = refs/heads/agent-board ] || return
	case $2 in *[!0]*) git --no-replace-objects merge-base --is-ancestor "$2" "$3" ;; esac
} 2>/dev/null
