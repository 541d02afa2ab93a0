"""Answer a decision: by a signed vote or, while the policy lists no approver, by name."""

from dataclasses import dataclass, replace
from pathlib import Path

from git_agent.decisions import requests, waitpoints
from git_agent.errors import BadUsage, Refused
from git_agent.history import ids
from git_agent.records import gate_subject, layout
from git_agent.records.decision import STATUS_AFTER, Decision, Verdict
from git_agent.records.gate_subject import can_open
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Question, Statement, Vote
from git_agent.rules.decision import DECISION_SELECTION
from git_agent.rules.finding import Finding, Illegal
from git_agent.rules.noes import noes_in
from git_agent.rules.settling import recorded
from git_agent.rules.tally import Tally
from git_agent.text import command, same_name
from git_agent.write.draft import Draft, Outcome, require_step
from git_agent.write.session import Session
from git_agent.write.sheet import Present, sheet_for
from git_agent.write.signer import Signer


@dataclass(frozen=True)
class Answer:
    """What a person says to a decision."""

    verdict: Verdict
    option: str | None = None
    rationale: str = ""
    expires_at: str | None = None
    once: bool = False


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
    require_step(snapshot, decision.id, STATUS_AFTER[answer.verdict])
    answer = replace(answer, option=_option(decision, answer), rationale=answer.rationale.strip())
    _require_an_option_that_opens(decision, answer)
    signer = Signer.find(session, authority.policy, key_file)
    if signer is None:
        session.require_person(decision.id)
        if answer.expires_at or answer.once:
            cause = "--expires and --once are part of a signature, and no key is given"
            raise Refused(cause, "give --key FILE; git agent policy show lists the approvers")
        return Ballot(Question.of(decision, authority.policy.project), answer, None)
    return Ballot.of(sign(session, signer, decision, snapshot, answer, present))


def sign(
    session: Session,
    signer: Signer,
    decision: Decision,
    snapshot: Snapshot,
    answer: Answer,
    present: Present,
) -> Vote:
    """Show the approver what they are voting on, and return their signed vote."""
    auditor, tip = session.view.auditor, session.target.tip()
    assert tip is not None
    noes = noes_in(snapshot, auditor.authority_over(tip))
    statement = signer.statement(decision, noes, **vars(answer))
    signer.require_standing(statement)
    tally = Tally(decision, snapshot, signer.policy)
    _require_a_first_vote(tally, statement)
    return signer.vote(sheet_for(auditor, tip, tally, statement, noes.to_show(decision)), present)


def cast(session: Session, ballot: Ballot) -> Outcome:
    """Commit a prepared answer, unless the question has changed since."""
    answer = ballot.answer
    with session.change() as draft:
        decision = ids.find(session.repo, draft.before, Decision, ballot.question.decision_id)
        draft.require_step(decision.id, STATUS_AFTER[answer.verdict])
        _require_the_same_question(ballot, Tally(decision, draft.before, draft.authority.policy))
        if ballot.vote:
            count(draft, decision, ballot.vote)
        else:
            chosen = {"selected_option": answer.option, "rationale": answer.rationale}
            requests.move(draft, decision, STATUS_AFTER[answer.verdict], **chosen)
        if (moved := draft.after.decision(decision.id)) and moved != decision:
            draft.notices += _what_follows(moved)
        subject = f"decision: {answer.verdict} {decision.id}"
        selection = f"Selected: {answer.option}. {answer.rationale}"
        return draft.commit(subject, decision.prompt, selection, about=decision.id)


def count(draft: Draft, decision: Decision, vote: Vote) -> None:
    """Add a vote, and close the decision if the votes now settle it."""
    statement = vote.statement
    _require_a_first_vote(Tally(decision, draft.after, draft.authority.policy), statement)
    draft.add_vote(vote)
    tally = Tally(decision, draft.after, draft.authority.policy)
    if deciding := statement if statement.verdict == "revise" else tally.deciding_vote():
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


def _what_follows(decision: Decision) -> list[str]:
    if decision.status == "approved" and gate_subject.policy_digests(decision.gate):
        return [f"anyone can now make the change: {command('policy', 'apply', decision.id)}"]
    return []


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
    hints = (command("decision", "approve", decision.id, "--option", one) for one in choices)
    if answer.option is None:
        raise BadUsage(f"{decision.id} offers a choice, so say which option you approve", *hints)
    cause = f"{answer.option} is not an option that an approval of {decision.id} can select"
    path, fix = layout.decision(decision.id), next(hints, command("show", decision.id))
    finding = Finding(DECISION_SELECTION, path, cause, fix, decision.id)
    raise Illegal("nothing was written", [finding])
