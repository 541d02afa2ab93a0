"""Print the policy, what enforces it, and what a draft of it would do."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from git_agent import style
from git_agent.command.findings import finding_lines
from git_agent.gates.enforcement import Enforcement
from git_agent.records.decision import ACTIONS
from git_agent.records.policy import Policy, Protection
from git_agent.records.public_key import fingerprint
from git_agent.text import counted, listed, one_line

if TYPE_CHECKING:
    from git_agent.policy.trial import Trial


def policy_lines(policy: Policy) -> Iterator[str]:
    yield style.strong("Approvers")
    for one in policy.approver:
        actions = "every action" if set(one.actions) == set(ACTIONS) else ", ".join(one.actions)
        actions = f"merges in {one_line(' '.join(one.paths))}" if one.paths else actions
        yield f"  {one_line(one.name)}: {actions}" + (f", until {one.until}" if one.until else "")
        yield from (f"    {style.faint(fingerprint(key))} {key.split()[0]}" for key in one.keys)
        for passkey in one.passkeys:
            yield f"    {style.faint(fingerprint(passkey.key))} passkey at {passkey.origin}"
    if not policy.approver:
        yield "  none: verdicts are unsigned, and open no gate"
    yield style.strong("Protected refs")
    yield from (
        style.columns(map(_protection, policy.protect), "  ") if policy.protect else ["  none"]
    )
    if policy.guard:
        yield style.strong("Guarded commands")
        rows = ([one_line(one), guard.action] for guard in policy.guard for one in guard.commands)
        yield from style.columns(rows, "  ")
    if policy.quorum:
        yield style.strong("Quorums")
        yield from style.columns(([name, str(n)] for name, n in policy.quorum.items()), "  ")


def enforcement_lines(rows: Sequence[Enforcement]) -> Iterator[str]:
    cells = (
        [row.action, one_line(row.subject), one_line("; ".join(row.by)) or "nothing here"]
        for row in rows
    )
    return style.columns(cells, "  ")


def trial_lines(trial: "Trial") -> Iterator[str]:
    rows = []
    for one in trial.reach:
        refs = one_line(listed(one.refs)) or "no ref that exists here"
        rows.append([*_protection(one.protection), f"{counted(one.files, 'file')}, on {refs}"])
    yield from style.columns(rows)
    yield from finding_lines(trial.findings)
    verdict = "refuse" if trial.findings else "accept"
    yield f"This policy would {verdict} that as a push to {one_line(trial.ref)}."


def _protection(protection: Protection) -> list[str]:
    paths = one_line(" ".join(protection.paths)) or "all code"
    return [one_line(protection.ref), paths, f"quorum {protection.quorum}"]
