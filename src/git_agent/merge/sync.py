"""`git agent sync`: bring this branch, this clone's board and the remote's board in step."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from git_agent.board.draft import BoardDraft
from git_agent.board.entries import QuestionCopy, is_authentic
from git_agent.board.publishing import Sharing, change_board
from git_agent.command.console import Console
from git_agent.command.declare import as_tool, operation
from git_agent.command.options import actor_option
from git_agent.decisions import copies
from git_agent.decisions.catch_up_commit import commit_catch_up
from git_agent.decisions.forge_check import rerun_check
from git_agent.decisions.questions import advancement, open_decisions
from git_agent.errors import AgentError, Refused
from git_agent.history.project import ProjectView
from git_agent.missions.claims import Claims
from git_agent.records.gate_subject import Scheme
from git_agent.records.vote import NOES, Vote
from git_agent.rules.tally import was_entitled
from git_agent.text import counted, listed, one_line
from git_agent.write.session import Session


@dataclass
class BoardChanges:
    """What one attempt at a sync does to the board, by the ids concerned."""

    questions: list[str] = field(default_factory=list)
    votes: list[Vote] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    carried: int = 0
    """How many entries only this clone had: those never shared, and those the remote lost."""
    notices: list[str] = field(default_factory=list)


class _BoardSync:
    def __init__(self, session: Session, draft: BoardDraft) -> None:
        self.repo, self.draft, self.branch = session.repo, draft, session.repo.head_branch()
        self.view = ProjectView(self.repo)
        self.tip = self.view.tip()
        self.here, self.authority = self.view.at(self.tip)
        self.landed = self.repo.snapshot(self.view.landed_tip)
        self.listed = draft.board.open_questions()
        self.changes = BoardChanges()

    def run(self) -> BoardChanges:
        carried = self.draft.carried()
        self.changes.carried = len(carried)
        for copy in filter(self._is_settled, self.listed):
            self.draft.close(copy.question)
            self.changes.closed.append(copy.decision.id)
        ended = Claims(self.view, self.draft.board).drop_ended(self.draft)
        self.changes.dropped = [claim.id for claim in ended]
        self._publish_questions()
        own = list(self._votes_only_here())
        self.draft.put(*own)
        self.changes.votes = [*own, *(one for one in carried if isinstance(one, Vote))]
        self.changes.carried += len(own)
        return self.changes

    def _publish_questions(self) -> None:
        for stored in open_decisions(self.here.stored):
            is_settled = self.here.decision(stored.id) != stored
            # A redaction is shown from the records that hold the secret, which no copy carries.
            is_skipped = is_settled or Scheme.of(stored.gate) is Scheme.REDACT
            if is_skipped or self._has_landed(stored.id):
                continue
            copy = copies.copy_of(self.repo, self.here, stored, self.branch, self.tip)
            try:
                if copies.is_news(self.draft.board, copy, self.listed):
                    self.draft.put(copy)
                    self.changes.questions.append(stored.id)
            except Refused as refusal:
                self.changes.notices.append(f"{stored.id} is not shared: {refusal.cause}")

    def _has_landed(self, id: str) -> bool:
        own, landed = self.here.stored.decision(id), self.landed.decision(id)
        if not (own and landed and own.created_at == landed.created_at):
            return False
        return advancement(landed) >= advancement(own)

    def _votes_only_here(self) -> Iterator[Vote]:
        """Yield the signed votes that a rewrite of this branch would erase."""
        stored = self.here.stored
        for vote in stored.load_all(Vote, self.landed.changed_paths(stored)):
            known = self.draft.board.votes(vote.statement.question.decision_id)
            if vote not in known and is_authentic(vote) and was_entitled(vote, self.authority):
                yield vote

    def _is_settled(self, copy: QuestionCopy) -> bool:
        asked, stored = copy.decision, self.here.stored
        # Another branch's word ends no question: only a vote, the default branch or its own does.
        for side in (self.landed, *[stored] * (copy.branch == self.branch)):
            other = side.decision(asked.id)
            if other and other.created_at == asked.created_at and other.status != "open":
                return advancement(other) > advancement(asked)
        base = self.authority.trunk or stored
        voted = self.view.counted(copy.onto(base), self.authority).decision(asked.id)
        return voted is not None and voted.status != "open"


@as_tool("publishes")
@operation("sync")
@actor_option
def sync_command(console: Console, actor: str | None) -> int:
    """Bring this branch and the board in step.

    This fetches the board, restores what the remote has lost, and publishes what is not yet shared,
    with this branch's open questions. It closes settled questions, drops ended claims, and records
    the verdicts here in one commit. It pushes no branch of yours. Exits 3 if it could not share.
    """
    session, repo = console.session(actor), console.repo
    session.read()  # Refuses a repository that is not set up, before anything is pushed.
    board = change_board(repo, lambda draft: _BoardSync(session, draft).run(), Sharing.PUBLISH)
    changes, code = board.value, 3 if board.obstacle else 0
    notices = [*changes.notices, *board.notices]
    if board.is_shared and changes.votes:
        is_a_no = any(vote.statement.verdict in NOES for vote in changes.votes)
        notices += rerun_check(repo, is_a_no=is_a_no)
    commit, recorded = None, []
    try:
        outcome = commit_catch_up(session)
        notices += outcome.notices
        commit, recorded = outcome.commit, list(dict.fromkeys(one.id for one in outcome.steps))
    except AgentError as error:
        notices.append(f"this branch has not caught up: {error.cause}")
        code = code or error.exit_code
    data = {
        "shared": board.is_shared,
        "published": changes.questions,
        "restored": changes.carried if board.is_shared else 0,
        "closed": changes.closed,
        "dropped": changes.dropped,
        "commit": commit,
        "recorded": recorded,
        "notices": notices,
    }
    lines = list(_lines(changes, board.is_shared))
    lines += [f"Recorded {listed(recorded) or 'the votes'} in {commit[:7]}."] if commit else []
    console.answer(data, map(one_line, lines or ([] if code else ["Everything is in step."])))
    for notice in () if console.wants_json else notices:
        console.notice(notice)
    return code


def _lines(changes: BoardChanges, is_shared: bool) -> Iterator[str]:
    if changes.questions:
        ids = listed(changes.questions)
        yield f"Published {ids}." if is_shared else f"Put {ids} on this clone's board."
    if changes.carried and is_shared:
        yield f"Shared {counted(changes.carried, 'record')} that the remote's board lacked."
    if changes.closed:
        yield f"Closed {listed(changes.closed)}."
    if changes.dropped:
        yield f"Dropped the claims on {listed(changes.dropped)}."
