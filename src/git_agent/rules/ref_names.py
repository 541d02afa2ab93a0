"""Refuse refs that git could mistake for a protected one, or that replace an object.

A clone reads `main` as refs/main, a tag, a branch or a remote's branch, in that order, and on some
file systems in any letter case.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from git_agent.names import BOARD_REF, PRIVATE_REFS
from git_agent.records import layout
from git_agent.records.path_patterns import folded
from git_agent.records.policy import Policy
from git_agent.rules.finding import Finding
from git_agent.rules.rule import Rule, Scope

REF_NAME = Rule(
    "ref-name",
    Scope.GATE,
    "With an approver, no ref replaces an object, or could be taken for the default branch, a "
    "protected ref or a name of git's own.",
)

_HEADS, _TAGS = "refs/heads/", "refs/tags/"
_USUAL_REMOTE = re.compile("(?:remotes/[^/]+|origin|upstream)/(.+)")
_GITS_OWN = re.compile(
    "(?:(?:fetch|orig|merge|rebase|revert|cherry_pick|bisect)_)?head|refs/.*"
    "|[0-9a-f]{40}|[0-9a-f]{64}|origin|(?:remotes/[^/]+|origin|upstream)/head|remotes/origin"
)


class RefNames:
    """The refs on a server, with those that a push would add."""

    def __init__(self, policy: Policy, default_ref: str, refs: Iterable[str]) -> None:
        self._policy, self._default_ref = policy, default_ref
        self._by_spelling: dict[str, list[str]] = defaultdict(list)
        self._by_reading: dict[str, list[str]] = defaultdict(list)
        for ref in refs:
            self._by_spelling[folded(ref)].append(ref)
            for reading in _readings(ref):
                self._by_reading[reading].append(ref)

    def reserved(self, ref: str) -> str | None:
        """Return why no project may have this ref. Such a ref can be deleted with no approval."""
        if ref == self._default_ref:
            return None
        if folded(ref).startswith("refs/replace/"):
            return "makes git show one object in place of another"
        if folded(ref).startswith("refs/remotes/"):
            return "could be taken for a clone's own remote-tracking branch"
        if folded(ref).startswith(PRIVATE_REFS):
            return "could be taken for a clone's own notes on the board"
        if _GITS_OWN.fullmatch(_short(ref)):
            return "has a name that git gives another meaning"
        if folded(self._default_ref) in _readings(ref):
            return f"could be taken for {self._default_ref}"
        if BOARD_REF in _readings(ref) or folded(ref).startswith(f"{BOARD_REF}/"):
            return "could be taken for the board, or stand in its way"
        return None

    def check(self, ref: str, is_new: bool) -> Iterator[Finding]:
        """Judge a ref that is made or moved."""
        if why := self.reserved(ref):
            yield _finding(f"{ref} {why}", "leave it out of the push, or give it another name")
        elif not is_new:
            return
        elif other := next(self._shadowed_by(ref), None):
            yield _finding(f"{ref} could be taken for the protected {other}", "use another name")
        elif other := next(self._shadowing(ref), None):
            cause = f"{other} exists, and could be taken for the protected {ref}"
            yield _finding(cause, f"delete {other} on the server first")

    def _shadowed_by(self, ref: str) -> Iterator[str]:
        for reading in _readings(ref):
            others = self._by_spelling.get(reading, [])
            yield from (other for other in others if self._shadows(ref, other))

    def _shadowing(self, ref: str) -> Iterator[str]:
        others = self._by_reading.get(folded(ref), []) if ref.startswith(_HEADS) else []
        return (other for other in others if self._shadows(other, ref))

    def _shadows(self, ref: str, other: str) -> bool:
        """Say whether a look-alike is a danger. A gated branch and a gated tag may share a name."""
        if ref == other or not self._policy.protections(other):
            return False
        are_branch_and_tag = any(
            {ref, other} == {_HEADS + name, _TAGS + name} for name in ref.split("/", 2)[2:]
        )
        return not (are_branch_and_tag and self._policy.protections(ref))


def _short(ref: str) -> str:
    return re.sub("^refs/(heads/|tags/)?", "", folded(ref))


def _readings(ref: str) -> list[str]:
    """Return the branches and tags, folded, that someone may mean by this ref's short name."""
    name = _short(ref)
    readings = [_HEADS + name, _TAGS + name]
    if name.startswith(("heads/", "tags/")):
        readings.append(f"refs/{name}")
    if tracking := _USUAL_REMOTE.fullmatch(name):
        readings.append(_HEADS + tracking[1])
    return readings


def _finding(cause: str, fix: str) -> Finding:
    return Finding(REF_NAME, layout.POLICY, cause, fix, key="protect")
