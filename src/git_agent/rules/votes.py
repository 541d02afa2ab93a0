"""Who must have signed, once the policy lists an approver."""

from collections.abc import Iterator

from git_agent.records.decision import STATUS_AFTER, VERDICT_OF, Decision
from git_agent.records.model import instant
from git_agent.records.vote import Statement, Use, Vote
from git_agent.rules.approval import shortfall
from git_agent.rules.change import Change, Move
from git_agent.rules.checks import LEGALITY
from git_agent.rules.decision import SELF_APPROVAL, gives_verdict
from git_agent.rules.finding import Finding
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.spending import step_objection
from git_agent.rules.tally import BAD_SIGNATURE, Tally, defect_of
from git_agent.text import command, same_name

VERDICT_UNSIGNED = Rule(
    "verdict-unsigned",
    Scope.STEP,
    "Once the policy lists an approver, a verdict, or superseding one, rests on enough "
    "signatures over the question as it stands.",
    needs_signature=True,
)
APPROVAL_USE = Rule("approval-use", Scope.STEP, "Only a valid approval is marked as used.")


@LEGALITY.add(order=5)
def check(change: Change) -> Iterator[Finding]:
    yield from _new_votes_are_entitled(change)
    yield from _used_approvals_are_valid(change)
    if not change.authority.policy.needs_signatures:
        return
    for move in change.moves_of(Decision):
        tally = Tally(move.after, change.after, change.authority.policy, is_history=True)
        if gives_verdict(move):
            yield from _verdict_is_signed(move, tally)
        elif move.enters("superseded") and move.source in VERDICT_OF:
            yield from _supersession_is_signed(change, move, tally)


def _new_votes_are_entitled(change: Change) -> Iterator[Finding]:
    for path, vote in change.added(Vote):
        if vote.statement.redacted_from:
            why = "comes in redacted, so its signature cannot be checked"
            yield refusal_of(vote.statement, (BAD_SIGNATURE, why), path)
        elif defect := defect_of(vote, change.authority.policy):
            yield refusal_of(vote.statement, defect, path)


def refusal_of(statement: Statement, defect: tuple[Rule, str], path: str) -> Finding:
    id, (rule, why) = statement.question.decision_id, defect
    cause = f"the vote of {statement.approver} on {id} {why}"
    fix = "git agent policy show lists who may sign; a policy counts once it has landed"
    if rule is SELF_APPROVAL:
        cancel = command("decision", "cancel", id)
        fix = f"another approver answers it; or {cancel}, and your agent asks again with --as NAME"
    elif rule is BAD_SIGNATURE:
        fix = "an approver signs a vote in this project, with --key FILE, in place of this one"
    return Finding(rule, path, cause, fix, id, "signature")


def _used_approvals_are_valid(change: Change) -> Iterator[Finding]:
    for path, use in change.added(Use):
        decision = change.after.decision(use.decision_id)
        why = step_objection(change, decision, instant(use.at)) if decision else "it does not exist"
        if why:
            cause = f"{use.decision_id} cannot be used: {why}"
            fix = command("show", use.decision_id)
            yield Finding(APPROVAL_USE, path, cause, fix, use.decision_id, "decision_id")


def _verdict_is_signed(move: Move[Decision], tally: Tally) -> Iterator[Finding]:
    decision, verdict = move.after, VERDICT_OF[move.target]
    backing = len(tally.backers(decision.selected_option)) if verdict == "approve" else 0
    rejection = tally.against("reject") if verdict == "approve" else None
    if rejection:
        why = f"{rejection.approver} rejected it"
    elif not tally.counted(verdict) or (verdict == "approve" and backing < tally.quorum):
        why = shortfall(tally, backing)
    elif not any(_is_recorded_by(decision, vote) for vote in tally.counted(verdict)):
        why = "its option, resolver, time or rationale is not the one that was signed"
    else:
        return
    cause = f"{move.id} cannot be {move.target}: {why}"
    fix = f"an approver runs: {command('decision', verdict, move.id, '--key', 'FILE')}"
    yield move.finding(VERDICT_UNSIGNED, cause, fix)


def _is_recorded_by(decision: Decision, vote: Statement) -> bool:
    recorded = decision.selected_option, decision.resolved_at, decision.rationale
    signed = vote.option, vote.at, vote.rationale
    return recorded == signed and same_name(decision.resolved_by, vote.approver)


def _supersession_is_signed(
    change: Change, move: Move[Decision], tally: Tally
) -> Iterator[Finding]:
    successor = move.after.superseded_by_decision_id
    if any(vote.subject == successor for vote in tally.counted("supersede")):
        return
    if move.before and _meets_an_opposed_verdict(change, move.before):
        return
    cause = f"{move.id} is {move.source}, so superseding it needs an approver's signature"
    again = command(
        "decision", "supersede", move.id, "--by", successor or "NEW-ID", "--key", "FILE"
    )
    yield move.finding(VERDICT_UNSIGNED, cause, f"an approver runs: {again}")


def _meets_an_opposed_verdict(change: Change, decision: Decision) -> bool:
    """Return whether the change brings a vote that contradicts the decision's verdict.

    Two branches then answered differently. Asking again needs no key, as it favours neither.
    """
    return any(
        (STATUS_AFTER[statement.verdict], statement.option)
        != (decision.status, decision.selected_option)
        for _, vote in change.added(Vote)
        if (statement := vote.statement).question.decision_id == decision.id
        and statement.verdict in VERDICT_OF.values()
    )
