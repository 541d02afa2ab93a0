"""Choose the client for a forge. The HTTP library is imported only when there is a token."""

from typing import TYPE_CHECKING

from git_agent.forge.location import Location, no_token

if TYPE_CHECKING:
    from git_agent.forge.forge import Forge


def connect(location: Location | None, patience: float = 0) -> "Forge":
    """Return a client that waits out rate limits for at most `patience` seconds in all."""
    if not (location and location.token):
        raise no_token(location)
    from git_agent.forge.gitea import Gitea
    from git_agent.forge.github import GitHub
    from git_agent.forge.gitlab import GitLab

    kinds: dict[str, type[Forge]] = {"gitea": Gitea, "github": GitHub, "gitlab": GitLab}
    return kinds[location.kind](location, location.token, patience)
