"""The only code that talks to git, pygit2, GitPython and ssh-keygen."""
