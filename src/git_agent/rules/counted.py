"""A commit's records as they read once every vote is counted, wherever it is stored.

This is the one place where the votes and uses of a branch, the default branch and the board meet.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache

from git_agent.records.codec import Unreadable
from git_agent.records.decision import Decision
from git_agent.records.model import Model, instant
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File, Folder
from git_agent.records.vote import Question, Statement, Vote
from git_agent.records.waitpoint import Waitpoint
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.settling import following, recorded
from git_agent.rules.tally import Tally, key_of, was_entitled

LiftCheck = Callable[[Snapshot, GoverningPolicy, str | None], bool]


@lru_cache(maxsize=8)
def counted(snapshot: Snapshot, authority: GoverningPolicy) -> Snapshot:
    """Return the snapshot with all votes counted. With no board or no approver, it is as stored."""
    if not (authority.policy.needs_signatures and authority.board()):
        return snapshot.stored
    return Counted(snapshot.stored, authority)


def is_used_on_board(tally: Tally, authority: GoverningPolicy) -> bool:
    """Return whether the board records a use of this approval, if it is for one use."""
    board = authority.board()
    return bool(board and board.uses(tally.question)) and tally.is_for_one_use


class Counted(Snapshot):
    """The same files, in which a decision that votes settle reads as settled.

    Its times come from the votes, so every clone that catches up writes the same files.
    """

    def __init__(
        self, stored: Snapshot, authority: GoverningPolicy, are_lifted: LiftCheck | None = None
    ) -> None:
        """`are_lifted` tells whether the noes on a decision are lifted, to close its waitpoints."""
        super().__init__(stored.blob_cache, stored.tree, stored.records)
        self._stored, self._authority, self._are_lifted = stored, authority, are_lifted
        self._settled: dict[str, Model] = {}
        self._votes: dict[str, list[Vote]] = {}

    @property
    def stored(self) -> Snapshot:
        return self._stored

    def with_files(self, files: Mapping[str, File | None], root: Folder | None = None) -> Snapshot:
        return Counted(self._stored.with_files(files, root), self._authority, self._are_lifted)

    def parse(self, path: str) -> Model | Unreadable | None:
        parsed = self._stored.parse(path)
        if path not in self._settled:
            if isinstance(parsed, Decision) and parsed.status == "open":
                self._settled[path] = self._as_published(path, self._settle(parsed))
            elif isinstance(parsed, Waitpoint) and parsed.is_waiting:
                self._settled[path] = self._as_published(path, self._follow(parsed))
        return self._settled.get(path, parsed)

    def votes(self, decision_id: str) -> list[Vote]:
        decision = self._stored.decision(decision_id)
        return self.votes_on(decision) if decision else self._stored.votes(decision_id)

    def votes_on(self, decision: Decision) -> list[Vote]:
        """Return its stored votes, and those from elsewhere that answer exactly its question.

        Another branch may use its id for another question.
        """
        question = Question.of(decision, self._authority.policy.project)
        if (key := question.canonical()) not in self._votes:
            votes = {_identity(vote): vote for vote in self._stored.votes(decision.id)}
            for vote in self._elsewhere(question):
                votes.setdefault(_identity(vote), vote)
            self._votes[key] = list(votes.values())
        return self._votes[key]

    def is_used(self, decision_id: str) -> bool:
        decision = self._stored.decision(decision_id)
        return self._stored.is_used(decision_id) or (
            decision is not None and is_used_on_board(self._tally(decision), self._authority)
        )

    def _elsewhere(self, question: Question) -> list[Vote]:
        id, authority = question.decision_id, self._authority
        trunk, board = authority.trunk, authority.board()
        votes = [*(trunk.votes(id) if trunk else ()), *(board.votes(id) if board else ())]
        return [v for v in votes if v.statement.question == question and was_entitled(v, authority)]

    def _tally(self, decision: Decision) -> Tally:
        return Tally(decision, self, self._authority.policy)

    def _settle(self, decision: Decision) -> Decision:
        tally = self._tally(decision)
        vote = tally.deciding_vote() or self._unanswered_revision(tally) or tally.deciding_answer()
        if vote is None:
            return decision
        return decision.evolve(**recorded(vote), updated_at=_later(decision.updated_at, vote.at))

    def _unanswered_revision(self, tally: Tally) -> Statement | None:
        """Return a request for revision that is not stored here. A stored one has been reopened."""
        if Tally(tally.decision, self._stored, tally.policy).round == tally.round:
            return None
        return next(iter(tally.counted("revise")), None)

    def _follow(self, waitpoint: Waitpoint) -> Waitpoint:
        id = waitpoint.decision_id
        if (decision := self.decision(id)) and decision != self._stored.decision(id):
            now = _later(waitpoint.updated_at, decision.updated_at)
            waitpoint = following(waitpoint, decision, now)
        is_blocked = waitpoint.status == "blocked"
        if not (is_blocked and self._are_lifted and self._are_lifted(self, self._authority, id)):
            return waitpoint
        closed = {"released_by": "git-agent", "released_at": waitpoint.updated_at}
        return waitpoint.evolve(status="canceled", release_note="The no was lifted.", **closed)

    def _as_published(self, path: str, record: Model) -> Model:
        """Return the default branch's version of the same step, so that the two merge cleanly."""
        trunk = self._authority.trunk
        published = trunk.parse(path) if trunk and record != self._stored.parse(path) else None
        if not isinstance(published, Model):
            return record
        is_same_step = set(record.differences(published)) <= {"updated_at", "released_at"}
        return published if is_same_step else record


def _identity(vote: Vote) -> tuple[str, bytes | None]:
    return vote.statement.digest, key_of(vote)


def _later(*times: str) -> str:
    return max(times, key=instant)
