"""The web APIs of Gitea, Forgejo, GitHub and GitLab."""
