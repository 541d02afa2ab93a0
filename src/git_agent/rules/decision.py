"""What a decision must hold in each state. votes.py checks who must have signed."""

from collections.abc import Iterator

from git_agent.records.decision import VERDICT_OF, Decision
from git_agent.rules.change import Change, Move
from git_agent.rules.checks import LEGALITY
from git_agent.rules.finding import Finding
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.successor_chains import SuccessorChains
from git_agent.text import command

DECISION_OPTIONS = Rule(
    "decision-options", Scope.STATE, "A decision has at least two options, all distinct."
)
DECISION_SELECTION = Rule(
    "decision-selection",
    Scope.STATE,
    "An approval selects a listed option other than `reject` or `revise`. Any other verdict "
    "selects something, and a decision with no verdict selects nothing.",
)
DECISION_RESOLVER = Rule(
    "decision-resolver",
    Scope.STATE,
    "A verdict and a supersession have a resolver and a time. An open decision has neither.",
)
DECISION_SUCCESSOR = Rule(
    "decision-successor",
    Scope.STATE,
    "A superseded decision, and no other, names an existing successor, with no cycle.",
)
SELF_APPROVAL = Rule(
    "self-approval",
    Scope.STEP,
    "The requester gives no verdict, unless they alone may approve that action, and sign it. "
    "An agent gives none by name.",
)


@LEGALITY.add(order=4)
def check(change: Change) -> Iterator[Finding]:
    chains = SuccessorChains(change)
    for move in change.moves_of(Decision):
        if move.before != move.after:
            yield from _options(move)
            yield from _selection(move)
            yield from _resolver(move)
            yield from _successor(change, move, chains)
            yield from _not_by_the_requester(change, move)


def gives_verdict(move: Move[Decision]) -> bool:
    """Return whether this move gives a verdict.

    A changed request for revision counts: it may have been reopened and sent back again.
    """
    if not move.after.has_verdict or not move.lifecycle.reaches(move.source, move.target):
        return False
    if move.source != move.target:
        return True
    return move.target == "revision_requested" and move.before not in (None, move.after)


def _options(move: Move[Decision]) -> Iterator[Finding]:
    options = [option.strip() for option in move.after.options]
    if len(options) < 2 or len(set(options)) != len(options):
        cause = f"{move.id} needs at least two options, all distinct"
        fix = "give --option at least twice, or not at all for approve, reject and revise"
        yield move.finding(DECISION_OPTIONS, cause, fix, "options")


def _selection(move: Move[Decision]) -> Iterator[Finding]:
    decision, selected = move.after, move.after.selected_option
    if decision.status == "approved" and selected not in decision.approvable_options:
        choices = ", ".join(decision.approvable_options) or "none"
        cause = f"an approval of {move.id} must select one of: {choices}"
        fix = "set selected_option to one of those"
    elif decision.has_verdict and not selected:
        cause = f"{move.id} is {decision.status}, and selects no option"
        fix = f'set selected_option to "{VERDICT_OF[decision.status]}"'
    elif not decision.has_verdict and selected is not None:
        cause = f"{move.id} is {decision.status}, so it cannot have a selected option"
        fix = "set selected_option to null"
    else:
        return
    yield move.finding(DECISION_SELECTION, cause, fix, "selected_option")


def _resolver(move: Move[Decision]) -> Iterator[Finding]:
    decision = move.after
    if decision.status == "open":
        if decision.resolved_by is not None or decision.resolved_at is not None:
            cause = f"{move.id} is open, so nobody has resolved it"
            fix = "set resolved_by and resolved_at to null"
            yield move.finding(DECISION_RESOLVER, cause, fix, "resolved_by")
    elif decision.status != "canceled" and not (
        (decision.resolved_by or "").strip() and decision.resolved_at
    ):
        cause = f"{move.id} is {decision.status}, but does not say by whom and when"
        fix = "set resolved_by and resolved_at"
        yield move.finding(DECISION_RESOLVER, cause, fix, "resolved_by")


def _successor(change: Change, move: Move[Decision], chains: SuccessorChains) -> Iterator[Finding]:
    successor_id = move.after.superseded_by_decision_id
    if move.target != "superseded":
        if successor_id is None:
            return
        cause = f"{move.id} names a successor, but is {move.target}"
    elif move.imported_as != "superseded" and not change.after.decision(successor_id):
        cause = f"{move.id} is superseded, but {successor_id or 'its successor'} does not exist"
    elif chains.has_loop(move.id):
        cause = f"superseding {move.id} by {successor_id} makes a cycle"
    else:
        return
    fix = command("decision", "supersede", move.id, "--by", "NEW-ID")
    yield move.finding(DECISION_SUCCESSOR, cause, fix, "superseded_by_decision_id")


def _not_by_the_requester(change: Change, move: Move[Decision]) -> Iterator[Finding]:
    decision = move.after
    asker, action = decision.requested_by, decision.gate.action
    if gives_verdict(move) and not change.authority.policy.may_answer(
        decision.resolved_by, asker, action
    ):
        cause = f"{decision.requested_by} asked for {move.id}, so cannot give its verdict"
        is_signed = change.authority.policy.needs_signatures
        fix = "another approver answers it" if is_signed else _another_name(decision)
        yield move.finding(SELF_APPROVAL, cause, fix, "resolved_by")


def _another_name(decision: Decision) -> str:
    """Return the fix for a user whose agent asked under the user's own address."""
    verb, option = VERDICT_OF[decision.status], decision.selected_option
    choice = ("--option", option) if option and option != verb else ()
    answer = command("decision", verb, decision.id, *choice, "--as", "YOUR-NAME")
    return (
        f"if your agent asked under your address, answer under another name: {answer} "
        "(from now on, run the agent with GIT_AGENT_ACTOR=agent:NAME)"
    )
