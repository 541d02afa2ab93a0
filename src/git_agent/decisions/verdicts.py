"""Answer a decision: by a signed vote or, while the policy lists no approver, by name."""

from dataclasses import dataclass, replace
from pathlib import Path

from git_agent.decisions import requests, waitpoints
from git_agent.errors import BadUsage, Refused
from git_agent.history import ids
from git_agent.records import gate_subject, layout
from git_agent.records.decision import STATUS_AFTER, Decision, Verdict
from git_agent.records.gate_subject import Scheme, can_open
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Question, Statement, Vote
from git_agent.rules.decision import DECISION_SELECTION
from git_agent.rules.finding import Finding, Illegal
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.noes import noes_in
from git_agent.rules.settling import recorded
from git_agent.rules.tally import Tally, defect_of
from git_agent.text import command, same_name
from git_agent.write.catch_up import catch_up
from git_agent.write.draft import Draft, Outcome, require_step
from git_agent.write.session import Session
from git_agent.write.sheet import Present, sheet_for
from git_agent.write.signer import Signer

GIVE_A_KEY = "give --key FILE; git agent policy show lists the approvers"


@dataclass(frozen=True)
class Answer:
    """What a person says to a decision."""

    verdict: Verdict
    option: str | None = None
    rationale: str = ""
    expires_at: str | None = None
    once: bool = False
    reusable: bool = False
    """Keeps the approval of a command from being for one use."""


@dataclass(frozen=True)
class Ballot:
    """An answer that is ready to commit. It stays valid while its question stays the same."""

    question: Question
    answer: Answer
    vote: Vote | None

    @classmethod
    def of(cls, vote: Vote) -> "Ballot":
        said = vote.statement
        answer = Answer(said.verdict, said.option, said.rationale, said.expires_at, said.once)
        return cls(said.question, answer, vote)


def prepare(
    session: Session, id: str, answer: Answer, key_file: Path | None, present: Present
) -> Ballot:
    """Check and sign an answer, without committing it or holding the lock."""
    snapshot, authority = session.read()
    decision = ids.find(session.repo, snapshot, Decision, id)
    if not session.view.board.votes(decision.id):
        require_step(snapshot, decision.id, STATUS_AFTER[answer.verdict])
    is_limited = answer.expires_at or answer.once
    answer = checked(decision, answer)
    signer = Signer.find(session, authority.policy, key_file)
    tally = Tally(decision, snapshot, authority.policy)
    if signer and (kept := signed_before(session, signer, tally, answer)):
        return Ballot.of(kept)
    require_step(snapshot, decision.id, STATUS_AFTER[answer.verdict])
    if signer is None:
        session.require_person(decision.id)
        if is_limited:
            cause = "--expires and --once are part of a signature, and no key is given"
            raise Refused(cause, GIVE_A_KEY)
        return Ballot(Question.of(decision, authority.policy.project), answer, None)
    return Ballot.of(sign(session, signer, decision, snapshot, answer, present))


def checked(decision: Decision, answer: Answer) -> Answer:
    """Return an answer with its option as the decision spells it. Refuse one that does not fit."""
    if answer.verdict == "answer":
        if not answer.rationale.strip():
            raise BadUsage(
                "the answer is empty", command("decision", "answer", decision.id, "TEXT")
            )
        return Answer("answer", rationale=answer.rationale.strip())
    answer = replace(answer, option=_option(decision, answer), rationale=answer.rationale.strip())
    _require_an_option_that_opens(decision, answer)
    if answer.once and answer.reusable:
        raise BadUsage("give --once or --reusable, not both")
    is_for_a_command = answer.verdict == "approve" and Scheme.of(decision.gate) is Scheme.COMMAND
    return replace(answer, once=not answer.reusable) if is_for_a_command else answer


def signed_before(session: Session, signer: Signer, tally: Tally, answer: Answer) -> Vote | None:
    """Return this very answer if the board has it, so a command that was cut short can finish."""
    if answer.verdict == "revise" and tally.decision.status != "revision_requested":
        return None
    counted = tally.counted(answer.verdict)
    for vote in session.view.board.votes(tally.decision.id):
        said = vote.statement
        # A limit such as `2d` comes to another time at each run.
        has_same_limits = (said.once, bool(said.expires_at)) == (
            answer.once,
            bool(answer.expires_at),
        )
        is_same = same_name(said.approver, signer.name) and said.option == answer.option
        is_same &= answer.verdict != "answer" or said.rationale == answer.rationale
        if is_same and has_same_limits and said in counted and not defect_of(vote, signer.policy):
            return vote
    return None


def sign(
    session: Session,
    signer: Signer,
    decision: Decision,
    snapshot: Snapshot,
    answer: Answer,
    present: Present,
) -> Vote:
    """Show the approver what they are voting on, and return their signed vote."""
    tip = session.target.tip()
    assert tip is not None
    authority = session.view.auditor.authority_over(tip)
    tally = Tally(decision, snapshot, signer.policy)
    return sign_at(session, signer, tally, authority, tip, answer, present)


def sign_at(
    session: Session,
    signer: Signer,
    tally: Tally,
    authority: GoverningPolicy,
    tip: str | None,
    answer: Answer,
    present: Present,
) -> Vote:
    """Do as `sign` for a question that another commit holds, or with no `tip` only the board."""
    decision, noes = tally.decision, noes_in(tally.snapshot, authority)
    said = {name: value for name, value in vars(answer).items() if name != "reusable"}
    if answer.verdict == "answer":
        _require_room_for_words(tally)
        said["lifts"] = []
    statement = signer.statement(decision, noes, **said)
    signer.require_standing(statement)
    signer.require_within_limits(statement, tally.snapshot)
    _require_a_first_vote(tally, statement)
    sheet = sheet_for(session.view.auditor, tip, tally, statement, noes.to_show(decision))
    return signer.vote(sheet, present)


def cast(session: Session, ballot: Ballot) -> Outcome:
    """Commit a prepared answer, unless the question has changed since."""
    answer = ballot.answer
    with session.change() as draft:
        decision = ids.find(session.repo, draft.before, Decision, ballot.question.decision_id)
        if not take_from_board(draft, ballot):
            _enter(draft, decision, ballot)
        moved = draft.after.decision(decision.id)
        if moved and moved != draft.before.decision(moved.id):
            draft.notices += what_follows(moved)
        subject = f"decision: {answer.verdict} {decision.id}"
        chosen = f"Selected: {answer.option}." if answer.option else "Answer:"
        selection = f"{chosen} {answer.rationale}"
        return draft.commit(subject, decision.prompt, selection, about=decision.id)


def take_from_board(draft: Draft, ballot: Ballot) -> bool:
    """Catch up with the board if that brings this vote or has brought it, and say whether."""
    vote, id = ballot.vote, ballot.question.decision_id
    if not vote or vote not in draft.view.board.votes(id) or vote not in draft.before.votes(id):
        return False
    catch_up(draft)
    draft.add_vote(vote)
    return True


def _enter(draft: Draft, decision: Decision, ballot: Ballot) -> None:
    answer = ballot.answer
    draft.require_step(decision.id, STATUS_AFTER[answer.verdict])
    _require_the_same_question(ballot, Tally(decision, draft.before, draft.authority.policy))
    if ballot.vote:
        count(draft, decision, ballot.vote)
    elif answer.verdict == "answer":
        said = {"verdict": "answer", "rationale": answer.rationale, "approver": draft.actor}
        asked = {"question": ballot.question, "round": 0, "at": draft.now}
        unsigned = Statement.model_validate(asked | said)
        count(draft, decision, Vote(schema_version=2, statement=unsigned, signature=None))
    else:
        chosen = {"selected_option": answer.option, "rationale": answer.rationale}
        requests.move(draft, decision, STATUS_AFTER[answer.verdict], **chosen)


def count(draft: Draft, decision: Decision, vote: Vote) -> None:
    """Add a vote, and close the decision if the votes now settle it."""
    statement = vote.statement
    _require_a_first_vote(Tally(decision, draft.after, draft.authority.policy), statement)
    draft.add_vote(vote)
    tally = Tally(decision, draft.after, draft.authority.policy)
    decides_alone = statement.verdict in ("revise", "answer")
    if deciding := statement if decides_alone else tally.deciding_vote():
        settle(draft, decision, deciding)
    else:
        backers = len(tally.backers(statement.option))
        draft.notices.append(f"{decision.id} stays open: {backers} of {tally.quorum} approvals")


def settle(draft: Draft, decision: Decision, vote: Statement) -> None:
    """Close a decision as its deciding vote says."""
    fields = recorded(vote)
    requests.move(draft, decision, str(fields.pop("status")), **fields)
    if vote.lifts:
        waitpoints.cancel_lifted(draft, decision)


def what_follows(decision: Decision) -> list[str]:
    if decision.status == "approved" and gate_subject.policy_digests(decision.gate):
        return [f"anyone can now make the change: {command('policy', 'apply', decision.id)}"]
    return []


def _require_room_for_words(tally: Tally) -> None:
    if not tally.takes_words:
        id = tally.decision.id
        cause = f"a no on {id} holds work up, and an answer in words cannot lift it"
        comment = command("decision", "comment", id, "TEXT")
        raise Refused(cause, f"approve or reject it, or leave it open: {comment}")


def _require_the_same_question(ballot: Ballot, tally: Tally) -> None:
    changed = ballot.question.differences(tally.question)
    if ballot.vote and ballot.vote.statement.round != tally.round:
        changed.append("round")
    if changed:
        id = tally.decision.id
        cause = f"this answers another question: the {', '.join(changed)} of {id} is not the same"
        raise Refused(cause, f"the approver answers it as it is now: {command('show', id)}")


def _require_a_first_vote(tally: Tally, statement: Statement) -> None:
    """Refuse an approver's second vote for one option.

    It is allowed where votes cast in parallel settle the question already, since it then only
    closes the decision.
    """
    is_repeat = statement.approver.strip().casefold() in tally.backers(statement.option)
    if statement.verdict == "approve" and is_repeat and not tally.deciding_vote():
        cause = f"{statement.approver} has voted for that already, and each approver counts once"
        raise Refused(cause, command("show", tally.decision.id))


def _require_an_option_that_opens(decision: Decision, answer: Answer) -> None:
    if answer.verdict == "approve" and not can_open(decision.gate, answer.option):
        cause = f'{decision.id} takes a yes or a no, so "{answer.option}" would allow nothing'
        cancel = command("decision", "cancel", decision.id)
        raise Refused(cause, f"{cancel}, and have it asked again with no --option")


def _option(decision: Decision, answer: Answer) -> str | None:
    """Return the option that an answer selects, as the decision spells it."""
    approves = answer.verdict == "approve"
    choices = decision.approvable_options if approves else decision.options
    if answer.option is None and not approves:
        return answer.verdict
    fitting = [one for one in choices if answer.option is None or same_name(one, answer.option)]
    if len(fitting) == 1:
        return fitting[0]
    if answer.option in choices or not approves:
        return answer.option
    hints = (command("approve", decision.id, "--option", one) for one in choices)
    if answer.option is None:
        raise BadUsage(f"{decision.id} offers a choice, so say which option you approve", *hints)
    cause = f"{answer.option} is not an option that an approval of {decision.id} can select"
    path, fix = layout.decision(decision.id), next(hints, command("show", decision.id))
    finding = Finding(DECISION_SELECTION, path, cause, fix, decision.id)
    raise Illegal("nothing was written", [finding])
