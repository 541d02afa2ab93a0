# Git's own completion calls a function of this name for `git agent`,
# with any `-C DIR` in __git_C_args.
_git_agent() {
	local first=0 value
	while ((first < COMP_CWORD)) && [[ ${COMP_WORDS[first]} != ?(*git-)agent ]]; do
		((first += 1))
	done
	((first < COMP_CWORD)) || first=1 # reached through a git alias
	COMPREPLY=()
	while IFS=$'\t' read -r value _; do
		if [[ $value == :file ]]; then
			compopt -o default 2>/dev/null
		else
			COMPREPLY+=("$(printf '%q ' "$value")")
		fi
	done < <(git ${__git_C_args[@]+"${__git_C_args[@]}"} agent complete -- \
		"${COMP_WORDS[@]:first+1:COMP_CWORD-first-1}" "${COMP_WORDS[COMP_CWORD]}" 2>/dev/null)
}
complete -o nospace -F _git_agent git-agent
