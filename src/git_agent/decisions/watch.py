"""Look for a verdict on the board, this branch, its upstream and the default branch."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from git_agent.board.board import Board
from git_agent.board.entries import Comment
from git_agent.decisions import comments
from git_agent.decisions.locating import locate
from git_agent.decisions.questions import CurrentWaitpoint, advancement
from git_agent.errors import CannotRun, Refused
from git_agent.git.branches import branch_named
from git_agent.git.default_branch import default_branch, remote_of
from git_agent.git.refs import tips_with_head, upstream
from git_agent.git.repository import Repository
from git_agent.history import ids
from git_agent.history.auditor import Auditor
from git_agent.history.decision_view import DecisionView
from git_agent.history.project import ProjectView
from git_agent.history.staleness import staleness
from git_agent.history.view import Records, not_initialized
from git_agent.names import BOARD_REF
from git_agent.records import layout, lookup
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import Scheme
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Question
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.objection import Objection
from git_agent.text import command

R = TypeVar("R", Decision, Waitpoint)


class WaitResult(NamedTuple):
    """How a wait ended."""

    outcome: str
    """`approved` only for a valid approval; else answered, commented, invalid, expired, timeout or
    a status."""
    reason: str
    decision: Decision
    place: str = "HEAD"
    objections: Sequence[Objection] = ()
    comments: Sequence[Comment] = ()
    """Those that no earlier wait in this worktree has delivered."""

    @property
    def is_pending(self) -> bool:
        """Whether the question is still open, so that the caller should wait again."""
        return self.outcome in ("timeout", "commented")

    @property
    def is_ok(self) -> bool:
        """Whether the asker has what it asked for. Words do only for a question in words alone."""
        is_in_words = Scheme.of(self.decision.gate) is Scheme.QUESTION
        return self.outcome == "approved" or (self.outcome == "answered" and is_in_words)

    @property
    def exit_code(self) -> int:
        return 0 if self.is_ok else CannotRun.exit_code if self.is_pending else Refused.exit_code

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.decision.id,
            "ok": self.is_ok,
            "outcome": self.outcome,
            "reason": self.reason,
            "found_on": None if self.is_pending else self.place,
            "answer": self.decision.rationale if self.outcome == "answered" else None,
            "comments": [one.as_shown() for one in self.comments],
            "objections": [one.as_json() for one in self.objections],
            "record": self.decision.as_json(),
        }


class Watch:
    """Polls the refs for a verdict. While no ref moves, a poll costs one git process."""

    def __init__(self, repo: Repository, typed: str) -> None:
        repo.require_history()
        self._repo, self._refs = repo, _refs_to_watch(repo)
        self._board_refs = [BOARD_REF, Board(repo).tracking_ref]
        self._typed = typed
        self._is_elsewhere = False
        """Whether only other branches or the board hold the question. Then any ref may matter."""
        self._seen = self._read_refs()
        self._tips = self._tips_among(self._seen)
        self._subject = self._find(typed)
        self._decision = self._subject if isinstance(self._subject, Decision) else None
        self._waitpoints: list[Waitpoint] = []
        self._has_judged = False

    def look(self) -> WaitResult | None:
        """Return how the wait ended, or None if it goes on."""
        seen, now = self._read_refs(), datetime.now(UTC)
        if seen != self._seen or not self._has_judged:
            self._seen, self._tips, self._has_judged = seen, self._tips_among(seen), True
            if ending := self._with_comments(self._judge(now)):
                return ending
        return self._expiry(now)

    def timeout(self) -> WaitResult:
        assert self._decision
        reason = f"{self._decision.id} has no valid verdict yet"
        policies = (self._repo.snapshot(tip).policy for tip in self._tips.values())
        if not any(policy and policy.needs_signatures for policy in policies):
            reason += "; with no approver in the policy it will be unsigned, and open no gate"
        return WaitResult("timeout", reason, self._decision)

    def _with_comments(self, ending: WaitResult | None) -> WaitResult | None:
        """Add the new comments to a result. With no verdict yet, they end the wait themselves."""
        board, decision = Board(self._repo), ending.decision if ending else self._decision
        policies = (self._repo.snapshot(tip).policy for tip in self._tips.values())
        policy = next(filter(None, policies), None) if board.exists else None
        new = comments.take_new(board, decision, policy.project) if decision and policy else []
        if ending or not (new and decision):
            return ending and ending._replace(comments=new)
        reply = command("decision", "comment", decision.id, "TEXT")
        reason = f"{decision.id} is still open; reply with {reply}, and wait again"
        return WaitResult("commented", reason, decision, comments=new)

    def _judge(self, now: datetime) -> WaitResult | None:
        """Return the result that the branches show, if any.

        History is replayed only once a branch or the board claims that the wait is over.
        """
        sides = {place: self._repo.snapshot(tip) for place, tip in self._tips.items()}
        auditor, tips = Auditor.of(self._repo), dict[str, str | None](self._tips)
        self._is_elsewhere = isinstance(self._subject, Decision) and (
            "@" in self._typed
            or not any(side.decision(self._subject.id) for side in sides.values())
        )
        if self._is_elsewhere:
            located = locate(auditor, self._typed if "@" in self._typed else self._subject.id)
            self._subject = self._decision = located.decision
            label = located.version.place.label
            proven, tips = (
                {label: Records(located.snapshot, located.authority)},
                {label: located.tip},
            )
        else:
            seen = self._as_cached(auditor) if auditor.board.exists else sides
            is_open = all(one.status == "open" for one in self._follow(seen).values())
            is_unmoved = all(one.status == "pending" for one in self._waitpoints)
            if is_unmoved and is_open:
                return None
            proven = {place: auditor.at(tip) for place, tip in self._tips.items()}
        versions = self._follow({place: legal for place, (legal, _) in proven.items()})
        place = max(versions, key=lambda place: advancement(versions[place]))
        latest = versions[place]
        at = None if "HEAD" in versions else tips[place]
        has_code = latest.status == "approved" and tips[place] is not None
        stale = staleness(auditor, latest, at) if has_code else None
        standings = {
            side: DecisionView(one, *proven[side], now, stale) for side, one in versions.items()
        }
        found = standings[place].objections
        told = f"{latest.id} is {latest.status}" + "".join(f", {one.kind}" for one in found)
        if standings[place].state == "answered":
            told = f"{latest.resolved_by} answered {latest.id}: {latest.rationale}"
            return WaitResult("answered", told, latest, place, found)
        if latest.status not in ("open", "approved"):
            return WaitResult(latest.status, told, latest, place, found)
        if isinstance(self._subject, Waitpoint) and self._waitpoints[0].status == "canceled":
            return WaitResult("canceled", f"{self._subject.id} is canceled", latest, place)
        if latest.status == "open":
            return None
        if expired := self._expiry(datetime.fromisoformat(latest.resolved_at or latest.updated_at)):
            return expired
        for other, standing in standings.items():
            if cause := self._objection(standing, latest, other):
                objections = list(dict.fromkeys([*found, *standing.objections]))
                return WaitResult("invalid", cause, latest, other, objections)
        return WaitResult("approved", told, latest, place, found)

    def _as_cached(self, auditor: Auditor) -> dict[str, Snapshot]:
        """Return each branch's records with the votes counted. They prove no verdict."""
        project = ProjectView(self._repo)
        return {
            place: auditor.counted(project.replayed(tip).legal, auditor.authority_over(tip))
            for place, tip in self._tips.items()
        }

    def _objection(self, standing: DecisionView, approved: Decision, place: str) -> str | None:
        """Return what one branch knows against the approval, if anything."""
        version = standing.decision
        if version.status == "approved" and version.selected_option == approved.selected_option:
            return standing.status.why_not_proceed()
        if version.is_over:
            return f"{version.id} has another outcome on {place}"
        if place == "HEAD" and Question.of(version, "-") != Question.of(approved, "-"):
            return f"{version.id} was approved in another wording than the one here"
        return None

    def _follow(self, sides: dict[str, Snapshot]) -> dict[str, Decision]:
        """Return each branch's version of the decision.

        A waitpoint may have passed to a successor, so its decision is looked up again.
        """
        subject = self._subject
        if isinstance(subject, Waitpoint):
            self._waitpoints = [max(_versions(subject, sides).values(), key=advancement)]
            named = (side.decision(self._waitpoints[0].decision_id) for side in sides.values())
            self._decision = next(filter(None, named), None)
        else:
            found = (one for side in sides.values() for one in side.all(Waitpoint))
            own = sorted((one for one in found if one.decision_id == subject.id), key=advancement)
            self._waitpoints = list({one.id: one for one in own}.values())
        if self._decision is None:
            cause = f"{subject.id} names no decision, so no verdict can release it"
            raise Refused(cause, f"git agent show {subject.id}")
        return _versions(self._decision, sides)

    def _expiry(self, moment: datetime) -> WaitResult | None:
        """Return an expired result if every waitpoint on the decision has lapsed."""
        current = [
            CurrentWaitpoint.at(one, moment) for one in self._waitpoints if one.status != "canceled"
        ]
        if not current or any(one.status != "expired" for one in current):
            return None
        assert self._decision
        waitpoint = current[0].waitpoint
        reason = f"{waitpoint.id} expired at {waitpoint.expires_at}, before any approval"
        return WaitResult("expired", reason, self._decision)

    def _find(self, typed: str) -> Decision | Waitpoint:
        snapshots = [self._repo.snapshot(tip) for tip in self._tips.values()]
        if not any(snapshot.file(layout.POLICY) for snapshot in snapshots):
            raise not_initialized()
        if "@" in typed:
            return locate(Auditor.of(self._repo), typed).decision
        models = lookup.filed_models()
        id = typed if "/" in typed else ids.full_id(self._repo, snapshots[0], models, typed)
        holders = (one for one in snapshots if "/" in id or one.locate(id)[0])
        if (holder := next(holders, None)) is None:
            if id.startswith("D-"):
                return locate(Auditor.of(self._repo), id).decision
            raise ids.elsewhere(self._repo, id)
        id, record = lookup.find_any(holder, id)
        if isinstance(record, Decision | Waitpoint):
            return record
        raise Refused(f"{id} is neither a decision nor a waitpoint", "git agent status")

    def _read_refs(self) -> dict[str, str]:
        refs = [] if self._is_elsewhere else [*self._refs, *self._board_refs]
        return tips_with_head(self._repo, refs)

    def _tips_among(self, found: dict[str, str]) -> dict[str, str]:
        """Return the watched commits by short ref name, HEAD first and each commit once."""
        if "HEAD" not in found:
            raise not_initialized()
        places: dict[str, str] = {}
        for ref in ("HEAD", *self._refs):
            if ref in found:
                places.setdefault(found[ref], ref.split("/", 2)[-1])
        return {place: oid for oid, place in places.items()}


def _versions(record: R, sides: dict[str, Snapshot]) -> dict[str, R]:
    path = layout.path_of(record)
    loaded = {place: side.load(type(record), path) for place, side in sides.items()}
    same = {p: one for p, one in loaded.items() if one and one.created_at == record.created_at}
    if not same:
        raise Refused(f"{record.id} has no legal version, so it allows nothing", "git agent verify")
    return same


def _refs_to_watch(repo: Repository) -> list[str]:
    refs, head, trunk = [], repo.head_ref(), default_branch(repo)
    if head:
        refs += [branch_named(repo, head).tracking_ref, upstream(repo, head)]
    if trunk:
        refs += [trunk.ref, f"refs/remotes/{remote_of(repo)}/{trunk.name}"]
    return list(dict.fromkeys(filter(None, refs)))
