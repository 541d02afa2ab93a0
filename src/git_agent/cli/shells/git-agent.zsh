# Zsh's completion for git calls a function of this name for `git agent`.
_git-agent() {
	local -a rows
	rows=(${(f)"$(git-agent complete -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})
	if [[ $rows[1] == :file ]]; then
		_files
	else
		rows=(${${rows//:/\\:}/$'\t'/:})
		_describe 'git agent' rows
	fi
}
compdef _git-agent git-agent

# The completion that comes with git itself calls this one, in ksh emulation.
_git_agent() {
	emulate -L zsh
	local -a typed=(${(z)LBUFFER}) rows
	[[ $LBUFFER == *' ' ]] && typed+=('')
	rows=(${(f)"$(git-agent complete -- "${(@Q)typed[${typed[(i)agent]}+1,-1]}" 2>/dev/null)"})
	[[ $rows[1] == :file ]] || { compadd -- ${rows%%$'\t'*} && _ret=0 }
}
