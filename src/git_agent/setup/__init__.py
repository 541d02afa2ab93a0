"""Set up a project, its hooks, its CI and its agents' clients."""
