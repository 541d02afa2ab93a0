"""Add a new commit to the cache, while the models that reading it takes are still loaded."""

from git_agent.history.project import ProjectView
from git_agent.log.listing import listing
from git_agent.records.kinds import KINDS
from git_agent.views.search.corpus import beside_the_records


def warm_cache(project: ProjectView, tip: str) -> None:
    """Work out what `list`, `log` and `search` need of the records that a commit changed."""
    log = project.log_index.log_of(tip)
    if log and log.is_clean:
        ids = {name for entry in log.entries for name in (entry.id, entry.mission) if name}
        listing(project, tip, list(KINDS), ids=ids)
        beside_the_records(project, tip, ids)
