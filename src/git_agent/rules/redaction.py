"""A signed redaction changes what other rules keep frozen, so they judge from after it."""

from dataclasses import replace

from git_agent.records import gate_subject, layout
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import Scheme
from git_agent.records.redacting import redacted
from git_agent.records.redaction import Redaction
from git_agent.records.snapshot import Snapshot
from git_agent.rules.change import Change
from git_agent.rules.spending import newly_used, spending_objection


def after_redactions(change: Change) -> Change:
    """Return the change as if `before` already lacked what a signed redaction in it removes."""
    approved = [
        redaction
        for decision in newly_used(change)
        if (redaction := redaction_of(decision, change.after))
        and change.authority.policy.needs_signatures
        and not spending_objection(change, decision)
    ]
    if not approved:
        return change
    before, *others = (redacted(one, approved) for one in (change.before, *change.other_parents))
    return replace(change, before=before, other_parents=tuple(others))


def redaction_of(decision: Decision, snapshot: Snapshot) -> Redaction | None:
    digest = gate_subject.name_in(decision.gate, Scheme.REDACT)
    return snapshot.load(Redaction, layout.redaction(digest)) if digest else None


def redactions_made(snapshot: Snapshot) -> list[Redaction]:
    """Return those whose approval is marked as used. Whether it was valid is not judged here."""
    return [
        redaction
        for redaction in snapshot.all(Redaction)
        for decision in snapshot.decisions_about(gate_subject.redaction(redaction.digest))
        if snapshot.is_used(decision.id)
    ]
