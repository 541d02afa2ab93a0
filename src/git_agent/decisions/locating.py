"""Find a question wherever it is: on a branch, in a pull request, or on the board.

Two branches may use one id for different questions. `ID@KEY` then says which is meant, by the
beginning of the digest of what a vote signs.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from git_agent.decisions.questions import advancement
from git_agent.errors import Refused
from git_agent.git.default_branch import default_branch
from git_agent.git.tips import Tip, tips
from git_agent.history import ids
from git_agent.history.view import View, not_initialized
from git_agent.names import BOARD
from git_agent.records import lookup
from git_agent.records.decision import Decision
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Question
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.tally import Tally
from git_agent.text import clip, one_line

if TYPE_CHECKING:
    from git_agent.board.entries import QuestionCopy

KINDS = ("remote", "local", "detached", "request", "board")
"""The kinds of place that hold a question, with the best one to read it from first."""
_KEY_LENGTH = 12


class QuestionVersion(NamedTuple):
    """A decision's file as one place has it."""

    decision: Decision
    place: Tip
    copy: "QuestionCopy | None" = None

    @classmethod
    def on_board(cls, copy: "QuestionCopy") -> "QuestionVersion":
        return cls(copy.decision, Tip("board", BOARD, copy.commit, copy.branch), copy)


class Located(NamedTuple):
    """A decision and the records around it, with every vote counted."""

    decision: Decision
    snapshot: Snapshot
    authority: GoverningPolicy
    version: QuestionVersion

    @property
    def question(self) -> Question:
        return Question.of(self.decision, self.authority.policy.project)

    @property
    def tally(self) -> Tally:
        return Tally(self.decision, self.snapshot, self.authority.policy)

    @property
    def tip(self) -> str | None:
        """The commit that holds it, unless only the board does."""
        return None if self.version.copy else self.version.place.oid

    @property
    def is_open_as_stored(self) -> bool:
        """Whether no branch has recorded an end, although votes may have settled it."""
        stored = self.snapshot.stored.decision(self.decision.id)
        return stored is not None and stored.status == "open"


def key_of(decision: Decision) -> str:
    return Question.of(decision, "-").key


def pinned(decision: Decision) -> str:
    """Return an id that names this very question, whatever else goes by its id."""
    return pinned_question(Question.of(decision, "-"))


def pinned_question(question: Question) -> str:
    key = question.evolve(project="-").key
    return f"{question.decision_id}@{key[:_KEY_LENGTH]}"


def locate(view: View, typed: str) -> Located:
    """Return the question that an id means. Refuse if it could mean several."""
    name, _, key = typed.partition("@")
    base = _base(view)
    id = ids.full_id(view.repo, view.repo.snapshot(base), [Decision], name)
    every = list(versions_of(view, id))
    default = default_branch(view.repo)
    matching = [one for one in every if key_of(one.decision).startswith(key.lower())]
    chosen = current(matching, default.name if default else None)
    if are_ambiguous(chosen):
        raise _ambiguous(id, chosen)
    asked_on = {one.copy.branch for one in every if one.copy}

    def rank(one: QuestionVersion) -> tuple[object, ...]:
        is_own_branch = one.place.branch in asked_on and not one.copy
        return advancement(one.decision), is_own_branch, -KINDS.index(one.place.kind)

    # A forged verdict has no effect, so the versions that it seemed to outdate are tried too.
    same = (one for one in matching if key_of(one.decision) == key_of(chosen[0].decision))
    for version in [*sorted(chosen, key=rank, reverse=True), *same]:
        if found := _read(view, base, version):
            return found
    cause = f"no question here is {clip(typed, 120)}; it may have been changed since"
    raise lookup.UnknownId(cause, "git agent inbox --fetch")


def locate_if_elsewhere(view: View, here: Snapshot, typed: str) -> Located | None:
    """Return the question that an id means, if that is not simply a record of this commit."""
    if "/" in typed or lookup.has_file(here, typed):
        return None
    if "@" not in typed:
        try:
            typed = ids.full_id(view.repo, here, lookup.filed_models(), typed)
        except lookup.UnknownId:
            return None
        if not typed.startswith("D-") or here.locate(typed)[0]:
            return None
    return locate(view, typed)


def versions_of(view: View, id: str) -> Iterator[QuestionVersion]:
    places = tips(view.repo)
    snapshots = {oid: view.repo.snapshot(oid) for oid in {place.oid for place in places}}
    for place in places:
        snapshot = snapshots[place.oid]
        if (decision := snapshot.decision(id)) and snapshot.is_initialized:
            yield QuestionVersion(decision, place)
    yield from map(QuestionVersion.on_board, view.board.questions(id))


def current(versions: Sequence[QuestionVersion], trunk: str | None) -> list[QuestionVersion]:
    """Return the versions of one id that no later one outdates, less any that were withdrawn."""

    def outdates(new: QuestionVersion, old: QuestionVersion) -> bool:
        if new.decision.created_at != old.decision.created_at:
            return False
        is_on_trunk = new.place.branch == trunk and not new.copy
        prevails = is_on_trunk or old.place.branch in (None, new.place.branch)
        prevails |= new.decision.has_verdict and key_of(new.decision) == key_of(old.decision)
        return prevails and advancement(new.decision) > advancement(old.decision)

    by_place = {(v.decision.canonical(), v.place.kind, v.place.branch): v for v in versions}
    distinct = by_place.values()
    moved = [one for one in distinct if one.decision.updated_at != one.decision.created_at]
    latest = [old for old in distinct if not any(outdates(new, old) for new in moved)]
    return [one for one in latest if one.decision.status != "canceled"] or latest


def are_ambiguous(versions: Sequence[QuestionVersion]) -> bool:
    is_one = all(one.decision is versions[0].decision for one in versions)
    return not is_one and len({key_of(one.decision) for one in versions}) > 1


def _base(view: View) -> str:
    """Return the commit that a copy from the board is laid over."""
    for commit in (view.trunk, view.repo.head()):
        if commit and view.repo.snapshot(commit).is_initialized:
            return commit
    places = (one.oid for one in tips(view.repo) if one.branch)
    if found := next((oid for oid in places if view.repo.snapshot(oid).is_initialized), None):
        return found
    raise not_initialized()


def _read(view: View, base: str, version: QuestionVersion) -> Located | None:
    snapshot, authority = view.at(base if version.copy else version.place.oid)
    stored = version.copy.onto(snapshot.stored) if version.copy else snapshot.stored
    snapshot = view.counted(stored, authority)
    decision = snapshot.decision(version.decision.id)
    if decision is None or key_of(decision) != key_of(version.decision):
        return None
    return Located(decision, snapshot, authority, version)


def _ambiguous(id: str, versions: Sequence[QuestionVersion]) -> Refused:
    choices = {pinned(one.decision): one for one in versions}
    hints = (
        one_line(
            f'write {name} for "{clip(one.decision.prompt, 60)}", which '
            f"{one.decision.requested_by} asked on {one.place.branch or one.place.label}"
        )
        for name, one in choices.items()
    )
    return Refused(f"{id} names {len(choices)} different questions", *hints)
