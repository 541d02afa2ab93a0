"""The only code that runs git, pygit2, GitPython and ssh-keygen."""
