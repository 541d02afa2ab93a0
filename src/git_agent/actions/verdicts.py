"""Answering a question: by a signed vote or, while the policy lists no approver, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from git_agent.actions import decisions
from git_agent.actions.draft import Draft, Outcome, require_step
from git_agent.actions.session import Session
from git_agent.actions.signer import Signer
from git_agent.errors import BadUsage, Refused
from git_agent.records import lookup
from git_agent.records.decision import STATUS_AFTER, Decision, Verdict
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Question, Statement, Vote
from git_agent.rules.tally import Tally
from git_agent.text import command, same_name

Present = Callable[[Statement, Snapshot], None]
"""Shows an approver the statement that they are about to sign."""


@dataclass(frozen=True)
class Answer:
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


def prepare(
    session: Session, id: str, answer: Answer, key_file: Path | None, present: Present
) -> Ballot:
    snapshot, authority = session.read()
    decision = lookup.find(snapshot, Decision, id)
    require_step(snapshot, decision.id, STATUS_AFTER[answer.verdict])
    option = _option(decision, answer)
    rationale = answer.rationale.strip()
    answer = Answer(answer.verdict, option, rationale, answer.expires_at, answer.once)
    signer = Signer.find(session.repo, authority.policy, key_file)
    if signer is None:
        if answer.expires_at or answer.once:
            cause = "--expires and --once are part of a signature, and no key is given"
            raise Refused(cause, "give --key FILE; git agent policy show lists the approvers")
        return Ballot(Question.of(decision, authority.policy.project), answer, None)
    statement = signer.statement(decision, snapshot, **vars(answer))
    present(statement, snapshot)
    return Ballot(statement.question, answer, signer.vote(statement))


def cast(session: Session, ballot: Ballot) -> Outcome:
    answer = ballot.answer
    with session.change() as draft:
        decision = lookup.find(draft.before, Decision, ballot.question.decision_id)
        draft.require_step(decision.id, STATUS_AFTER[answer.verdict])
        if Question.of(decision, ballot.question.project) != ballot.question:
            cause = f"the question of {decision.id} changed after it was answered"
            raise Refused(cause, command("show", decision.id))
        if ballot.vote:
            count(draft, decision, ballot.vote)
        else:
            chosen = {"selected_option": answer.option, "rationale": answer.rationale}
            decisions.move(draft, decision, STATUS_AFTER[answer.verdict], **chosen)
        subject = f"decision: {answer.verdict} {decision.id}"
        selection = f"Selected: {answer.option}. {answer.rationale}"
        return draft.commit(subject, decision.prompt, selection, about=decision.id)


def count(draft: Draft, decision: Decision, vote: Vote) -> None:
    """Add a vote, and close the decision if the votes now settle it."""
    statement = vote.statement
    earlier = Tally(decision, draft.after, draft.authority.policy)
    if not earlier.deciding_vote() and any(
        same_name(one.approver, statement.approver) and one.option == statement.option
        for one in earlier.counted("approve")
    ):
        cause = f"{statement.approver} has voted for that already, and each approver counts once"
        raise Refused(cause, command("show", decision.id))
    draft.actor = statement.approver
    draft.put(vote)
    tally = Tally(decision, draft.after, draft.authority.policy)
    if deciding := statement if statement.verdict == "revise" else tally.deciding_vote():
        settle(draft, decision, deciding)
    else:
        backers = len(tally.backers(statement.option))
        draft.notices.append(f"{decision.id} stays open: {backers} of {tally.quorum} approvals")


def settle(draft: Draft, decision: Decision, vote: Statement) -> None:
    decisions.move(
        draft,
        decision,
        STATUS_AFTER[vote.verdict],
        selected_option=vote.option,
        resolved_by=vote.approver,
        resolved_at=vote.at,
        rationale=vote.rationale,
    )


def _option(decision: Decision, answer: Answer) -> str:
    if answer.option is not None:
        listed = [one for one in decision.options if same_name(one, answer.option)]
        return listed[0] if len(listed) == 1 else answer.option
    if answer.verdict != "approve":
        return answer.verdict
    if len(choices := decision.approvable_options) != 1:
        hints = (command("decision", "approve", decision.id, "--option", one) for one in choices)
        raise BadUsage(f"{decision.id} offers a choice, so say which option you approve", *hints)
    return choices[0]
