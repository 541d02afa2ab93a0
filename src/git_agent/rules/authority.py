"""Check authority: what a person has signed holds until a person signs otherwise.

This compares a branch's present tip with the tip that would replace it. It ignores parents,
trailers and the commits between, so no shape of history excuses anything. It runs only when a ref
moves, so a stricter rule here never makes stored history illegal. checker.py checks legality.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from git_agent.records import layout
from git_agent.records.mission import Mission
from git_agent.records.vote import Use
from git_agent.rules import bar, deadlines
from git_agent.rules.change import Change
from git_agent.rules.checks import AUTHORITY
from git_agent.rules.finding import Finding, Restore, located
from git_agent.rules.redaction import after_redactions
from git_agent.rules.rule import Rule, Scope

USE_DROPPED = Rule("use-dropped", Scope.GATE, "The mark that an approval was used is kept.")


def check_default_branch(change: Change, now: datetime) -> list[Finding]:
    """Return the findings against moving the default branch to `change.after`."""
    change = _at(change, now)
    return check_commit(change, now) + located(dict.fromkeys(bar.check(change, now)), change.after)


def check_commit(change: Change, now: datetime) -> list[Finding]:
    """As `check_default_branch`, for one new commit, leaving out the rules of bar.py.

    Those compare with the default branch, not with the parent: a branch may cancel a mission of its
    own, and must commit a pinned file before it can ask to change it.
    """
    change = _at(change, now)
    findings = list(deadlines.check_waitpoints(change, now))
    if change.authority.policy.needs_signatures and change.before.is_initialized:
        findings += AUTHORITY.run(change)
    return located(dict.fromkeys(findings), change.after)


def check_protected(change: Change, now: datetime) -> list[Finding]:
    """As `check_default_branch`, for a protected branch, which may take what the default holds."""
    findings, trunk = check_default_branch(change, now), change.authority.trunk
    if not findings or not trunk:
        return findings
    against_trunk = {
        (one.rule, one.record) for one in check_default_branch(replace(change, before=trunk), now)
    }

    def is_published(finding: Finding) -> bool:
        mission = trunk.load(Mission, layout.mission(finding.record.partition("/")[0]))
        is_known = mission.status != "draft" if mission else trunk.file(finding.path) is not None
        return is_known and (finding.rule, finding.record) not in against_trunk

    return [finding for finding in findings if not is_published(finding)]


def _at(change: Change, now: datetime) -> Change:
    timed = replace(change, authority=change.authority.at(now), other_parents=(), now=now)
    return after_redactions(timed)


@AUTHORITY.add(order=2)
def _keeps_uses(change: Change) -> Iterator[Finding]:
    for path in change.paths:
        if (use := change.before.load(Use, path)) and not change.after.load(Use, path):
            cause = f"{use.decision_id} has been used, and this deletes the file that says so"
            yield Finding(USE_DROPPED, path, cause, Restore(path), use.decision_id)
