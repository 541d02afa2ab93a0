"""The errors that a command can end with, each with its exit code."""

from typing import ClassVar


class AgentError(Exception):
    """A failure with its cause, and hints that say what to do about it."""

    kind: ClassVar[str]
    exit_code: ClassVar[int]

    def __init__(self, cause: str, *hints: str) -> None:
        super().__init__(cause)
        self.cause = cause
        self.hints = hints

    def as_json(self) -> dict[str, object]:
        return {"kind": self.kind, "message": self.cause, "hints": list(self.hints)}


class Refused(AgentError):
    """The request was understood, and the answer is no."""

    kind = "refused"
    exit_code = 1


class BadUsage(AgentError):
    kind = "usage"
    exit_code = 2


class CannotRun(AgentError):
    """Something outside the request prevents any answer."""

    kind = "cannot-run"
    exit_code = 3


class Bug(CannotRun):
    kind = "bug"

    def __init__(self, error: Exception) -> None:
        cause = f"this is a bug in git agent: {type(error).__name__}: {error}"
        super().__init__(cause, "please report it; GIT_AGENT_DEBUG=1 shows where it happened")
