# Fish completes `git agent` with whatever it has for `git-agent`.
function __git_agent_complete
    set -l typed (commandline --current-token)
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l rows (git-agent complete -- $words[2..] "$typed" 2>/dev/null)
    if test "$rows[1]" = :file
        __fish_complete_path "$typed"
    else
        string join \n -- $rows
    end
end
complete --command git-agent --no-files --arguments '(__git_agent_complete)'
