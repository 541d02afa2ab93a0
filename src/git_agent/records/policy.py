"""Who may approve what, and which refs and commands need an approval."""

import re
from datetime import UTC, date, datetime
from fnmatch import fnmatchcase
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from git_agent import dates
from git_agent.records import path_patterns
from git_agent.records.decision import ACTIONS, Action
from git_agent.records.model import AnyCase, Model, SinceFormat2, Text, no_items
from git_agent.records.passkey import Passkey
from git_agent.records.path_patterns import folded
from git_agent.records.public_key import key_identity
from git_agent.text import same_name

Quorum = Annotated[int, Field(ge=1, strict=True)]
USUAL_GUARD_ACTION: Action = "external_side_effect"


def _a_public_key(line: str) -> str:
    key_identity(line)
    return line


def last_day(value: object) -> str:
    """Return a day as ISO 8601 spells it. TOML has dates of its own, besides text."""
    try:
        day = dates.parse(value.strip()) if isinstance(value, str) else value
    except (ValueError, OverflowError):
        day = None
    if type(day) is not date:
        raise ValueError(f"{str(value)!r} is not a day such as 2026-03-01")
    return day.isoformat()


class Approver(Model):
    name: Text
    keys: list[Annotated[str, AfterValidator(_a_public_key)]] = Field(default_factory=no_items)
    passkeys: Annotated[list[Passkey], SinceFormat2] = Field(default_factory=no_items)
    actions: list[Annotated[Action, AnyCase]] = Field(default=list(ACTIONS), min_length=1)
    paths: Annotated[list[Annotated[Text, AfterValidator(path_patterns.usable)]], SinceFormat2] = (
        Field(default_factory=no_items)
    )
    """Patterns as in .gitignore. With any, they approve only merges that lie wholly inside."""
    until: Annotated[Annotated[str, BeforeValidator(last_day)] | None, SinceFormat2] = None
    """The last day, in UTC, on which their approvals open anything."""

    @model_validator(mode="after")
    def _paths_are_for_merges(self) -> Self:
        if self.paths and "merge" not in self.actions:
            raise ValueError("an approver with paths approves only merges, so allow that action")
        return self

    @property
    def is_limited(self) -> bool:
        return bool(self.paths or self.until)

    @property
    def lapses_after(self) -> datetime | None:
        """The last moment of `until`."""
        day = date.fromisoformat(self.until) if self.until else None
        return datetime.combine(day, datetime.max.time(), UTC) if day else None

    def may_decide(self, action: Action) -> bool:
        return action == "merge" if self.paths else action in self.actions

    @model_validator(mode="after")
    def _can_sign(self) -> Self:
        if not self.public_keys:
            raise ValueError("an approver needs at least one entry in keys or in passkeys")
        return self

    @property
    def public_keys(self) -> list[str]:
        return [*self.keys, *(passkey.key for passkey in self.passkeys)]

    def holds(self, key: bytes) -> bool:
        return key in (*map(key_identity, self.keys), *(one.identity for one in self.passkeys))


def _a_ref_pattern(pattern: str) -> str:
    if re.search(r"[\s~^:\\]|^/|[/.]$|^(heads|tags)/|^refs/(head|tag)/", pattern):
        raise ValueError(f"{pattern!r} matches no ref; write it like main, v* or refs/tags/v*")
    return pattern


class Protection(Model):
    ref: Annotated[Text, AfterValidator(_a_ref_pattern)]
    paths: list[Annotated[Text, AfterValidator(path_patterns.usable)]] = Field(
        default_factory=no_items
    )
    """Patterns as in .gitignore. With none, all code is gated."""
    quorum: Quorum = 1

    @model_validator(mode="after")
    def _gates_something(self) -> Self:
        if self.paths and all(pattern.startswith("!") for pattern in self.paths):
            raise ValueError('these paths only exclude, so they gate nothing; put "/*" first')
        return self

    def covers_ref(self, ref: str) -> bool:
        """Return whether this protects the ref. A short name covers all that git may read it as."""
        ref, pattern = folded(ref), folded(self.ref)
        if pattern.startswith("refs/"):
            return fnmatchcase(ref, pattern)
        spaces = ["refs/heads/", "refs/tags/", *(["refs/"] if "/" in pattern.lstrip("*/") else [])]
        return any(fnmatchcase(ref, space + pattern) for space in spaces)

    def gated(self, paths: list[str]) -> list[str]:
        """Return the paths that need an approval. No `!pattern` exempts one of ALWAYS_GATED."""
        if not self.paths:
            return paths
        lists = (self.paths, path_patterns.ALWAYS_GATED)
        return [path for path in paths if any(path_patterns.matches(one, path) for one in lists)]

    def lists_any(self, paths: list[str]) -> bool:
        """Say whether the protection's own patterns name one of the paths, as it is spelled."""
        return not self.paths or any(path_patterns.matches_as_spelled(self.paths, p) for p in paths)


class Guard(Model):
    """Shell commands that need an approval."""

    commands: list[Text] = Field(min_length=1)
    """Patterns for the program and its arguments, in which `*` stands for any text."""
    action: Annotated[Action, AnyCase] = USUAL_GUARD_ACTION


class Policy(Model):
    newest_version: ClassVar[int] = 2

    format: Literal[1, 2]
    project: Text
    approver: list[Approver] = Field(default_factory=no_items)
    protect: list[Protection] = Field(default_factory=no_items)
    quorum: dict[Annotated[Action, AnyCase], Quorum] = Field(default_factory=dict)
    guard: Annotated[list[Guard], SinceFormat2] = Field(default_factory=no_items)

    @model_validator(mode="after")
    def _each_person_counts_once(self) -> Self:
        if len({one.name.strip().casefold() for one in self.approver}) != len(self.approver):
            raise ValueError("two approvers have the same name")
        keys = [key_identity(line) for one in self.approver for line in one.public_keys]
        if len(set(keys)) != len(keys):
            raise ValueError("the same key is listed twice; a key belongs to one approver")
        return self

    @model_validator(mode="after")
    def _every_gate_can_open(self) -> Self:
        needs: list[tuple[Action, int]] = list(self.quorum.items())
        if self.protect and not self.approver:
            raise ValueError("a gate cannot be configured without an approver")
        if self.approver:
            actions: list[Action] = ["credential", *(guard.action for guard in self.guard)]
            needs += [(action, self.quorum.get(action, 1)) for action in actions]
        for action, quorum in needs:
            if len(self.entitled(action)) < quorum:
                raise ValueError(f"too few approvers may approve {action}: it needs {quorum}")
        if self.approver and len(self.trustees) < self.quorum.get("credential", 1):
            raise ValueError("too few approvers may change the policy, since none with `until` may")
        for protection in self.protect:
            if protection.quorum > max(len(self.entitled(a)) for a in ("merge", "release")):
                raise ValueError(
                    f"too few approvers may approve a merge or a release for {protection.ref}: "
                    f"it needs {protection.quorum}"
                )
        return self

    @property
    def needs_signatures(self) -> bool:
        return bool(self.approver)

    def entitled(self, action: Action) -> list[Approver]:
        return [one for one in self.approver if one.may_decide(action)]

    @property
    def trustees(self) -> list[Approver]:
        """Those who may approve a change of the policy. Nobody lifts their own limits."""
        return [one for one in self.entitled("credential") if not one.is_limited]

    def lapsed(self, now: datetime) -> frozenset[str]:
        """Return the approvers whose last day is over."""
        return frozenset(
            one.name for one in self.approver if one.lapses_after and one.lapses_after < now
        )

    @property
    def lowest_format(self) -> int:
        """The format that it must declare, since format 1 has no guards, limits or passkeys."""
        return (
            2 if self.guard or any(one.is_limited or one.passkeys for one in self.approver) else 1
        )

    def named(self, name: str) -> Approver | None:
        return next((one for one in self.approver if same_name(one.name, name)), None)

    def may_answer(self, name: str | None, requester: str, action: Action) -> bool:
        """Return whether someone may give a verdict. The requester may only as sole approver."""
        entitled = self.entitled(action)
        # A stand-in takes nothing away from the one whom they stand in for.
        standing = [one for one in entitled if not one.is_limited] or entitled
        return not same_name(name, requester) or standing == [self.named(requester)]

    def holder_of(self, key: bytes) -> Approver | None:
        return next((one for one in self.approver if one.holds(key)), None)

    def protections(self, ref: str) -> list[Protection]:
        return [protection for protection in self.protect if protection.covers_ref(ref)]

    def gated(self, ref: str, paths: list[str]) -> set[str]:
        return {path for protection in self.protections(ref) for path in protection.gated(paths)}
