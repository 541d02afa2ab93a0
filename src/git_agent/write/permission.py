"""The options of a step that needs an approval."""

from collections.abc import Callable
from dataclasses import dataclass

from git_agent.write.draft import Draft


@dataclass(frozen=True)
class Permission:
    """Whether to ask for the approval or to use one. With neither, any that fits is used."""

    request: bool = False
    decision: str | None = None
    reason: str = ""
    id: str | None = None
    will_sign: bool = False
    """With `request`: an approver is at hand, so the request goes to them and is not committed."""
    enter: Callable[[Draft], bool] | None = None
    """Adds `decision`, which they have just signed, to a draft, and says whether it is used."""
