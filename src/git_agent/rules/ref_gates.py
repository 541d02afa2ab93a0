"""The approval that a tag, a force-push or a deletion needs. merge_gate.py gates merges.

A gate is judged once, when the ref moves, so the caller passes the time in.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from git_agent.records import gate_subject, layout
from git_agent.records.decision import Decision, Gate
from git_agent.records.snapshot import Snapshot
from git_agent.rules.approval import ApprovalStatus
from git_agent.rules.counted import counted
from git_agent.rules.finding import Finding
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.rule import Rule, Scope
from git_agent.text import command

RELEASE_GATE = Rule(
    "release-gate", Scope.GATE, "A protected tag needs an approval for its name and its code."
)
REWRITE_GATE = Rule(
    "rewrite-gate",
    Scope.GATE,
    "Force-pushing, moving or deleting a protected ref needs an approval for its exact tip.",
)


class GateResult(NamedTuple):
    """The findings that keep a gate shut, or the approvals that open it."""

    findings: list[Finding]
    approvals: dict[str, list[str]]
    """The decisions that open the gate, each with the paths that it covers."""
    uses_up: Sequence[str] = ()
    """Those of them that are for one use."""


def check_release(
    tag: str, tagged: Snapshot, authority: GoverningPolicy, now: datetime
) -> GateResult:
    gate = gate_subject.release(tag, tagged.code_digest)
    ask = command("ask", f"Release {tag}?", "--release", tag, "--no-wait")
    return _check_on_trunk(RELEASE_GATE, f"the tag {tag}", [gate], ask, authority, now)


def check_rewrite(
    ref: str,
    tips: list[str],
    new: tuple[str, Snapshot] | None,
    authority: GoverningPolicy,
    now: datetime,
) -> GateResult:
    """Judge a force-push or, if `new` is None, a deletion.

    `tips` are the ref's tip, then the commits before it that differ in records alone. Those count
    too, since on the default branch the approval itself moves the tip. `new` is the commit that the
    ref would name, and its content.
    """
    if new:
        gates = [gate_subject.force_push(ref, tip, new[1].code_digest) for tip in tips]
        what, subject = f"rewriting {ref}", ["--force-push", ref, "--commit", new[0][:12]]
    else:
        gates = [gate_subject.deletion(ref, tip) for tip in tips]
        what, subject = f"deleting {ref}", ["--delete", ref]
    ask = command("ask", f"Allow {what}?", *subject, "--no-wait")
    return _check_on_trunk(REWRITE_GATE, what, gates, ask, authority, now)


def _check_on_trunk(
    rule: Rule, what: str, gates: list[Gate], ask: str, authority: GoverningPolicy, now: datetime
) -> GateResult:
    trunk, objections = authority.trunk, []
    assert trunk is not None, "only the default branch's policy protects a ref"
    trunk = counted(trunk, authority)
    for decision in trunk.all(Decision):
        if decision.gate in gates:
            status = ApprovalStatus(decision, trunk, authority, now)
            if (objection := status.why_not()) is None:
                uses_up = [decision.id] if status.tally.is_for_one_use else []
                return GateResult([], {decision.id: []}, uses_up)
            objections.append(objection)
        elif decision.status == "approved" and gate_subject.are_akin(decision.gate, gates[0]):
            objections.append(f"{decision.id} approves other code or another tip")
    why = "; ".join(objections) or "there is none"
    cause = f"{what} needs an approval on the default branch, and {why}"
    fix = f"on the default branch: {ask}; once it is approved, push that branch first"
    return GateResult([Finding(rule, layout.POLICY, cause, fix, key="protect")], {})
