"""What git agent asks of a forge, whichever it is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar, NamedTuple
from urllib.parse import quote

from git_agent.forge.api import Api, ApiError
from git_agent.forge.location import Location

MARKER = "<!-- git agent review -->"


class PullRequest(NamedTuple):
    number: int
    target: str
    head: str


class Status(NamedTuple):
    context: str
    is_ok: bool
    description: str


class Forge(ABC):
    name: ClassVar[str]
    rights: ClassVar[str]
    """What a token needs."""
    requests_space: ClassVar[str] = "refs/pull"
    edit_method: ClassVar[str] = "PATCH"

    def __init__(self, location: Location, token: str, patience: float) -> None:
        self._api = Api(location.api, token, self.rights, patience)
        self._project = location.path

    @abstractmethod
    def open_requests(self) -> list[PullRequest]: ...

    @abstractmethod
    def request(self, number: int) -> PullRequest: ...

    @abstractmethod
    def set_status(self, commit: str, status: Status, request: PullRequest | None) -> str | None:
        """Set a status unless the commit has it. Return a notice if there is more to know."""

    @abstractmethod
    def start_review(self, default_branch: str) -> None:
        """Start the default branch's job that reviews every open request."""

    @abstractmethod
    def keeps_history(self, branch: str) -> bool:
        """Tell whether a rule stops a branch from being rewound or deleted."""

    @abstractmethod
    def requires_review(self, branch: str) -> bool:
        """Tell whether a merge into a branch needs our check."""

    def keep_comment(self, number: int, text: str) -> None:
        """Leave one comment of ours on a request, with this text.

        Anyone can paste the marker, so the author must be ours too.
        """
        body = f"{MARKER}\n{text}"
        marked = (one for one in self._comments(number) if (one["body"] or "").startswith(MARKER))
        ours = sorted(filter(self._is_our_comment, marked), key=lambda one: one["id"])
        if not ours:
            self._call("POST", self._comments_path(number), {"body": body})
        elif ours[0]["body"].strip() != body.strip():
            self._call(self.edit_method, self._comment_path(number, ours[0]["id"]), {"body": body})
        for extra in ours[1:]:  # Two first runs raced.
            self._find(self._comment_path(number, extra["id"]), "DELETE")

    def _comments(self, number: int) -> Iterator[Any]:
        return self._pages(f"{self._comments_path(number)}?per_page=100")

    def _comments_path(self, number: int) -> str:
        return f"issues/{number}/comments"

    def _comment_path(self, number: int, id: int) -> str:
        return f"issues/comments/{id}"

    @abstractmethod
    def _is_our_comment(self, comment: Any) -> bool: ...

    @cached_property
    def _user_id(self) -> int:
        return int(self._api.call("GET", "user")["id"])

    def _call(self, method: str, path: str, body: dict[str, Any] | None = None) -> Any:
        return self._api.call(method, f"{self._project}/{path}".rstrip("/"), body)

    def _pages(self, path: str) -> Iterator[Any]:
        return self._api.pages(f"{self._project}/{path}")

    def _find(self, path: str, method: str = "GET") -> Any:
        """As `_call`, but return None for what is not there."""
        try:
            return self._call(method, path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None


def in_a_path(name: str) -> str:
    return quote(name, safe="", errors="surrogateescape")
