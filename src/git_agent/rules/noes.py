"""Find the signed noes: rejections, requests for revision, revocations and stops.

A no overrules every approval that does not name it. Only format-1 votes, which cannot name one, are
ordered by their times. Choosing one option for a gate is a no to the others that were offered.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from git_agent.records import layout
from git_agent.records.change_set import Versions, versions_of
from git_agent.records.decision import Decision, Gate
from git_agent.records.gate_subject import can_open, resumed, resumption
from git_agent.records.model import instant
from git_agent.records.snapshot import Snapshot, successors
from git_agent.records.vote import NOES, Statement, Vote
from git_agent.rules.counted import Counted, counted
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.tally import Tally, beyond_their_paths, change_set_of, defect_of, was_entitled
from git_agent.rules.vote_subject import VoteSubject, is_a_choice, subject_of, topic_of

_DEEDS = {
    "reject": "rejected",
    "revise": "asked for a revision of",
    "revoke": "revoked",
    "stop": "stopped the work in",
}


@dataclass(frozen=True, eq=False)
class No:
    """A signed vote against something, with what it is about."""

    vote: Vote
    subject: VoteSubject

    @property
    def statement(self) -> Statement:
        return self.vote.statement

    @property
    def decision_id(self) -> str:
        return self.statement.question.decision_id

    @property
    def gate(self) -> Gate:
        return self.statement.question.gate

    def blocks(self, id: str) -> bool:
        """Return whether its signature holds up this mission or waitpoint."""
        is_refused_resumption = self.gate == resumption(id)
        return is_refused_resumption or id in self.statement.blocks

    def is_named_by(self, later: Statement) -> bool:
        """Return whether a later vote was cast in knowledge of this no."""
        said, is_same_decision = self.statement, later.question.decision_id == self.decision_id
        if self.vote.signature is None:  # It is the question itself that stops the work.
            return is_same_decision
        if later.origin:
            return said.digest in later.lifts
        if is_same_decision and said.verdict == "revise" and later.round > said.round:
            return True
        return not said.origin and instant(later.at) > instant(said.at)

    def is_answered_in(self, approval: Statement) -> bool:
        """Return whether an approval names this no, and says yes if either gate needs a yes."""
        gates = self.gate, approval.question.gate
        return self.is_named_by(approval) and all(can_open(g, approval.option) for g in gates)

    def __str__(self) -> str:
        said = self.statement
        reason = f" ({said.rationale})" if said.rationale else ""
        deed = _DEEDS.get(said.verdict, f'chose "{said.option}" over the other options of')
        return f"{said.approver} {deed} {self.decision_id}{reason}"


@dataclass(frozen=True, eq=False)
class Noes:
    """The noes that one commit, the default branch or the board holds."""

    snapshot: Snapshot
    authority: GoverningPolicy
    _read: dict[tuple[str, str | None], No] = field(default_factory=dict)

    def on(self, scope: str, topic: str | None = None) -> list[No]:
        """Return the noes on any subject in one scope."""
        posted = (no for no in self._on_board(topic or scope) if no.subject.scope == scope)
        return self._entitled([*self._by_scope.get(scope, ()), *posted])

    def on_decision(self, id: str | None) -> list[No]:
        board = self.authority.board()
        votes = board.votes(id) if board and id else []
        posted = (self._no(vote) for vote in votes if vote.statement.verdict in NOES)
        return self._entitled([*self._by_decision.get(id or "", ()), *posted])

    def blocking(self, id: str) -> list[No]:
        """Return the noes that were signed to hold up this mission or waitpoint."""
        noes = (*self._by_held_up.get(id, ()), *self._on_board(id))
        return self._entitled(no for no in noes if no.blocks(id))

    def against(self, decision: Decision) -> list[No]:
        """Return the noes that overrule an approval of the decision unless it names them."""
        subject = self.subject_of(decision.gate)
        akin = self.on(subject.scope, topic_of(decision.gate))
        covered = [no for no in akin if subject.includes(no.subject, self.snapshot.blob_cache)]
        chosen = self._choices_against(decision, [decision.selected_option])
        return list(dict.fromkeys([*self.on_decision(decision.id), *covered, *chosen]))

    def to_show(self, decision: Decision) -> list[No]:
        """Return the noes that a signer must see, oldest first.

        These are the noes on any part of the subject, and on each question that this one replaced.
        """
        subject, mission_id = self.subject_of(decision.gate), resumed(decision.gate)
        found = [
            *(no for id in self.leading_to(decision.id) for no in self.on_decision(id)),
            *(
                no
                for no in self.on(subject.scope, topic_of(decision.gate))
                if subject.overlaps(no.subject, self.snapshot.blob_cache)
            ),
            *(self.blocking(mission_id) if mission_id else ()),
            *self._choices_against(decision, decision.options),
        ]
        return sorted(dict.fromkeys(found), key=lambda no: instant(no.statement.at))

    def leading_to(self, id: str) -> list[str]:
        """Return the ids of all the decisions that this one took the place of, and its own."""
        found, pending = set[str](), [id]
        while pending:
            earlier = set(self._replaced.get(pending.pop(), ())) - found
            found |= earlier
            pending += earlier
        return [*sorted(found - {id}), id]

    def subject_of(self, gate: Gate, versions: Versions | None = None) -> VoteSubject:
        for side in () if versions else self._sides:
            if change := change_set_of(gate, side):
                versions = change.versions
        return subject_of(gate, versions or {}, self.authority.policy)

    def is_answered_by(self, no: No, tally: Tally) -> bool:
        """Return whether a quorum named the no when approving, or superseding by, this decision."""
        decision = tally.decision
        live = (
            said
            for said in tally.counted("approve")
            if not self.authority.has_lapsed(said.approver)
        )
        naming = filter(no.is_answered_in, live)
        handovers = (
            said
            for said in self._lifting(no, no.decision_id, "supersede")
            if said.subject == decision.id
        )
        backers = tally.backers(decision.selected_option, naming)
        return max(len(backers), len(_signers(handovers))) >= tally.quorum

    def is_lifted(self, no: No) -> bool:
        """Return whether a later approval lets the work that this no held up go on."""
        is_lifted_here = any(self._lifts(no, decision) for decision in self._later_answers(no))
        return is_lifted_here or self._is_lifted_on_board(no)

    def are_lifted(self, decision_id: str | None) -> bool:
        """Return whether a decision was refused, and every no on it has been lifted."""
        refusals = self.on_decision(decision_id)
        return bool(refusals) and all(map(self.is_lifted, refusals))

    def is_dismissed(self, no: No, waitpoint_id: str | None = None) -> bool:
        """Return whether an approver named the no when canceling this waitpoint, or any."""
        return any(
            waitpoint_id in (None, said.subject)
            for id in self._line_of(no)
            for said in self._lifting(no, id, "dismiss")
        )

    def _choices_against(self, decision: Decision, options: Sequence[str | None]) -> list[No]:
        """Return the votes on other questions about this gate that passed over one of `options`."""
        if not is_a_choice(decision.gate, decision.options):
            return []
        board, gate = self.authority.board(), decision.gate
        stored = (
            vote for side, id in self._asked.get(gate.resource_ref, ()) for vote in side.votes(id)
        )
        return self._entitled(
            self._no(vote)
            for vote in (*stored, *(board.approvals(topic_of(gate)) if board else ()))
            if (said := vote.statement).verdict == "approve" and said.question.gate == gate
            if said.question.decision_id != decision.id
            if any(one in said.question.options and one != said.option for one in options)
        )

    def _is_lifted_on_board(self, no: No) -> bool:
        """Return whether a question that this commit lacks was approved to let the work go on."""
        board = self.authority.board()
        held = filter(None, (*no.statement.blocks, resumed(no.gate)))
        votes = (vote for id in held for vote in board.approvals(id)) if board else ()
        naming = (vote for vote in votes if no.is_named_by(vote.statement))
        for said in (vote.statement for vote in naming if was_entitled(vote, self.authority)):
            mission_id = resumed(said.question.gate)
            if mission_id and no.blocks(mission_id):
                with_it = Noes(self.snapshot.with_models(_as_asked(said)), self.authority)
                decision = with_it.snapshot.decision(said.question.decision_id)
                if decision and decision.status == "approved" and with_it._lifts(no, decision):
                    return True
        return False

    def _line_of(self, no: No) -> list[str]:
        """Return the id of the decision that was refused, and of those that took its place."""
        return successors(self.snapshot, no.decision_id)

    def _later_answers(self, no: No) -> Iterator[Decision]:
        held_up = (id for id in (*no.statement.blocks, resumed(no.gate)) if id and no.blocks(id))
        keys: list[Gate | str] = [no.gate, *held_up]
        line = filter(None, map(self.snapshot.decision, self._line_of(no)))
        related = (*line, *(one for key in keys for one in self._by_gate.get(key, ())))
        return (one for one in related if one.status in ("approved", "superseded"))

    def _lifts(self, no: No, decision: Decision) -> bool:
        withdrawals = (one.statement.verdict for one in self.on_decision(decision.id))
        if not {"reject", "revoke"}.isdisjoint(withdrawals):
            return False
        tally, trunk = Tally(decision, self.snapshot, self.authority.policy), self.authority.trunk
        needed, published = tally.quorum, trunk.decision(decision.id) if trunk else None
        if published and published.status == "approved":
            # It had its quorum when it landed. Raising the quorum brings no old stop back.
            said = (vote.statement for vote in tally.votes)
            needed = min(needed, len(_signers(one for one in said if one.verdict == "approve")))
        approvals = filter(no.is_answered_in, self._lifting(no, decision.id, "approve"))
        return len(_signers(approvals)) >= max(needed, 1)

    def _lifting(self, no: No, decision_id: str, verdict: str) -> Iterator[Statement]:
        """Yield the valid votes that name a no. A landed one counts after its key is gone."""
        policy, trunk = self.authority.policy, self.authority.trunk
        for vote in self.snapshot.votes(decision_id):
            if vote.statement.verdict == verdict and no.is_named_by(vote.statement):
                has_landed = trunk is not None and trunk.parse(layout.path_of(vote)) == vote
                counts = not (
                    defect_of(vote, policy)
                    or beyond_their_paths(vote.statement, policy, self.snapshot)
                    or self.authority.has_lapsed(vote.statement.approver)
                )
                if counts or (has_landed and was_entitled(vote, self.authority)):
                    yield vote.statement

    def _entitled(self, noes: Iterable[No]) -> list[No]:
        return [no for no in dict.fromkeys(noes) if was_entitled(no.vote, self.authority)]

    def _on_board(self, topic: str) -> list[No]:
        board = self.authority.board()
        return list(map(self._no, board.noes(topic))) if board else []

    def _no(self, vote: Vote) -> No:
        """Return one object for a vote, however many places hold it."""
        # Anyone can put a bad signature under a statement, so each copy is kept and tried.
        said, key = vote.statement, (vote.statement.digest, vote.signature)
        if key not in self._read:
            self._read[key] = No(vote, self.subject_of(said.question.gate, versions_of(said.files)))
        return self._read[key]

    @property
    def _sides(self) -> list[Snapshot]:
        return list(filter(None, (self.snapshot.stored, self.authority.trunk)))

    @cached_property
    def _all(self) -> list[No]:
        return [self._no(vote) for side in self._sides for vote in signed_noes(side)]

    @cached_property
    def _asked(self) -> dict[str, list[tuple[Snapshot, str]]]:
        """Where each resource is asked about, and under which id."""
        grouped = defaultdict(list)
        for side in self._sides:
            for one in side.all(Decision):
                grouped[one.gate.resource_ref].append((side, one.id))
        return grouped

    @cached_property
    def _replaced(self) -> dict[str | None, list[str]]:
        """The ids of the decisions that name each successor."""
        grouped = defaultdict(list)
        for one in self.snapshot.decisions_mentioning(r'_by_decision_id"\s*:\s*"'):
            grouped[one.superseded_by_decision_id].append(one.id)
        return grouped

    @cached_property
    def _by_gate(self) -> dict[Gate | str, list[Decision]]:
        """The decisions by their gate, and by the mission that they would let go on."""
        grouped: dict[Gate | str, list[Decision]] = defaultdict(list)
        for one in self.snapshot.all(Decision):
            grouped[one.gate].append(one)
            if mission_id := resumed(one.gate):
                grouped[mission_id].append(one)
        return grouped

    @cached_property
    def _by_held_up(self) -> dict[str | None, list[No]]:
        grouped = defaultdict(list)
        for no in self._all:
            for id in {*no.statement.blocks, resumed(no.gate)}:
                grouped[id].append(no)
        return grouped

    @cached_property
    def _by_scope(self) -> dict[str, list[No]]:
        grouped = defaultdict(list)
        for no in self._all:
            grouped[no.subject.scope].append(no)
        return grouped

    @cached_property
    def _by_decision(self) -> dict[str, list[No]]:
        grouped = defaultdict(list)
        for no in self._all:
            grouped[no.decision_id].append(no)
        return grouped


@lru_cache(maxsize=8)
def noes_in(snapshot: Snapshot, authority: GoverningPolicy) -> Noes:
    """Return the noes of a commit, read once however many approvals are judged against them."""
    return Noes(counted(snapshot, authority), authority)


def as_voted(snapshot: Snapshot, authority: GoverningPolicy) -> Snapshot:
    """Return the snapshot as `counted` does, and with the waitpoints of lifted noes closed."""
    if not isinstance(counted(snapshot, authority), Counted):
        return snapshot.stored
    return Counted(snapshot.stored, authority, _are_lifted)


def _are_lifted(snapshot: Snapshot, authority: GoverningPolicy, id: str | None) -> bool:
    return noes_in(snapshot, authority).are_lifted(id)


@lru_cache(maxsize=8)
def signed_noes(snapshot: Snapshot) -> list[Vote]:
    """Return a commit's noes. A vote's file is named for its verdict, so no approval is read."""
    folder = f"{layout.ROOT}/verdicts"
    verdicts = snapshot.records.folder(folder)
    verdicts.read_folders(verdicts.entries)
    paths = (
        f"{folder}/{id}/{name}" for id in verdicts.entries for name in verdicts.folder(id).entries
    )
    named = (path for path in paths if path.rpartition("/")[2].startswith(NOES))
    return [vote for vote in snapshot.load_all(Vote, named) if vote.signature]


def _as_asked(said: Statement) -> Decision:
    """Return an open decision with the question that a vote answers."""
    asked = {name: value for name, value in said.question if name != "project"}
    asked |= {"created_at": said.at, "updated_at": said.at}
    return Decision.model_construct(schema_version=1, type="risk", status="open", **asked)


def _signers(statements: Iterable[Statement]) -> set[str]:
    return {said.approver.strip().casefold() for said in statements}
