"""The options of a step that needs an approval."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Permission:
    """Whether to ask for the approval or to use one. With neither, any that fits is used."""

    request: bool = False
    decision: str | None = None
    reason: str = ""
    id: str | None = None
