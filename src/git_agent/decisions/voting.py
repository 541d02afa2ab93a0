"""Sign a vote on a question from anywhere, and put it on the board."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from git_agent.board.board import Board
from git_agent.board.draft import BoardDraft
from git_agent.board.entries import QuestionCopy
from git_agent.board.publishing import Sharing, add_votes
from git_agent.decisions import copies, locating, verdicts
from git_agent.decisions.forge_check import rerun_check
from git_agent.decisions.locating import Located
from git_agent.decisions.verdicts import Answer, Ballot
from git_agent.errors import Refused
from git_agent.git.repository import Repository
from git_agent.history.project import ProjectView
from git_agent.names import KEY_SETTING
from git_agent.records.decision import STATUS_AFTER
from git_agent.records.vote import NOES, Question, Vote
from git_agent.rules.tally import Tally
from git_agent.text import command
from git_agent.write.draft import Outcome
from git_agent.write.session import Session
from git_agent.write.sheet import Present
from git_agent.write.signer import Signer


def prepare(
    session: Session, found: Located, answer: Answer, key_file: Path | None, present: Present
) -> Ballot:
    """Check and sign an answer to a question as it was found, whatever becomes of it meanwhile."""
    decision, policy = found.decision, found.authority.policy
    answer = verdicts.checked(decision, answer)
    signer = Signer.find(session, policy, key_file)
    if signer is None:
        session.require_person(decision.id)
        cause = f"a verdict on {decision.id} takes an approver's signature, and no key is given"
        raise Refused(cause, "give --key FILE", f"or, once: git config {KEY_SETTING} FILE")
    tally = found.tally
    if kept := verdicts.signed_before(session, signer, tally, answer):
        return Ballot.of(kept)
    _require_room_for(session.view.board, found, answer)
    tip = copies.commit_to_show(session.repo, found)
    return Ballot.of(
        verdicts.sign_at(session, signer, tally, found.authority, tip, answer, present)
    )


def share(
    repo: Repository,
    vote: Vote,
    sharing: Sharing,
    *asked: QuestionCopy,
    is_fetched: bool = False,
) -> Outcome:
    """Put a vote on the board with its question, and return an outcome that says how far it got."""
    said = vote.statement
    id, is_a_no = said.question.decision_id, said.verdict in NOES

    def keep_the_question(draft: BoardDraft) -> None:
        with suppress(Refused):  # A secret in the question must not hold the vote back.
            draft.put(*_missing_copy(repo, said.question))

    result = add_votes(repo, [vote, *asked], sharing, keep_the_question, is_fetched=is_fetched)
    board, notices = Board(repo), result.notices
    if result.is_shared:
        notices += rerun_check(repo, is_a_no=is_a_no)
    elif board.remote and not result.obstacle:
        notices.append(f"other clones learn of this vote once you run {command('sync')}")
    tip = board.remote_tip if result.is_shared else board.local_tip
    where = f"the board of {board.remote}" if result.is_shared else "this clone's board"
    details = {"vote": vote.as_json(), "shared": result.is_shared}
    subject = f"{id} {said.verdict} by {said.approver}, on {where}"
    return Outcome(tip, id, notices=notices, subject=subject, details=details)


def with_result(session: Session, outcome: Outcome, found: Located) -> Outcome:
    """Add to an outcome the decision as its votes now leave it."""
    view = ProjectView(session.repo)
    authority = replace(found.authority, board=lambda: view.board)
    snapshot = view.counted(found.snapshot.stored, authority)
    decision = snapshot.decision(found.decision.id) or found.decision
    tally = Tally(decision, snapshot, authority.policy)
    state = f"is {tally.state}"
    if decision.status == "open":
        state = f"stays open: {tally.approvals} of {tally.quorum} approvals"
    notices = [f"{decision.id} {state}", *outcome.notices, *verdicts.what_follows(decision)]
    return replace(outcome, record=decision, notices=notices)


def _require_room_for(board: Board, found: Located, answer: Answer) -> None:
    """Refuse an answer to a closed question.

    Approvers who sign at once cannot know who came first. So until a branch records an approval,
    another yes to the same option is taken, and so is a rejection, which beats it.
    """
    decision, copy = found.decision, found.version.copy
    if decision.status == "open":
        if copy and copy not in board.open_questions(decision.id):
            again = "the agent asks again, if it still needs an answer"
            raise Refused(f"{decision.id} has been withdrawn", again)
        return
    agrees = STATUS_AFTER[answer.verdict] == decision.status and (
        answer.verdict != "approve" or answer.option == decision.selected_option
    )
    objects = answer.verdict == "reject" and decision.status == "approved"
    if found.is_open_as_stored and answer.verdict != "revise" and (agrees or objects):
        return
    verb = ("decision", "revoke") if decision.status == "approved" and not agrees else ("show",)
    raise Refused(f"{decision.id} is {found.tally.state} already", command(*verb, decision.id))


def _missing_copy(repo: Repository, question: Question) -> Sequence[QuestionCopy]:
    """Return a copy of a question that only a remote's branch has, since that may be rewritten."""
    view = ProjectView(repo)
    if any(one.question == question for one in view.board.questions(question.decision_id)):
        return []
    for decision, place, _ in locating.versions_of(view, question.decision_id):
        is_it = decision.status == "open" and Question.of(decision, question.project) == question
        if is_it and place.kind in ("remote", "request"):
            snapshot = repo.snapshot(place.oid)
            return [copies.copy_of(repo, snapshot, decision, place.branch, place.oid)]
    return []
