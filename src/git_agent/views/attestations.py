"""Find the reviews that a milestone waits for, on any branch.

A reviewed assertion is listed once it is all that its milestone still lacks.
"""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from git_agent.git.tips import Tip, TipDiff
from git_agent.missions.checks import Check, checks_of
from git_agent.missions.progress import unfinished_missions
from git_agent.records import layout
from git_agent.records.contract import Contract
from git_agent.records.evidence import Code
from git_agent.records.mission import Mission
from git_agent.records.policy import Policy
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.rules.attestation import is_reviewed
from git_agent.rules.mission import lack_of_evidence
from git_agent.text import same_name


class WantedAttestation(NamedTuple):
    check: Check
    owner: str | None
    since: str
    tips: list[Tip]
    """Where it is wanted, the latest work first."""
    excuse: str | None
    """Why this person may not give it."""

    @property
    def branch(self) -> str | None:
        """The branch with the latest work, as `milestone attest --branch` takes it."""
        return self.tips[0].label if self.tips[0].branch else None

    @property
    def is_pushed(self) -> bool:
        return any((one.kind, one.oid) == ("remote", self.tips[0].oid) for one in self.tips)

    @property
    def command(self) -> str:
        """The line that gives the review, with no checkout if a branch has the work."""
        place = ["--branch", self.branch, *["--push"] * self.is_pushed] if self.branch else []
        return f"{lack_of_evidence(*self.check)[1]} {shlex.join(place)}".rstrip()

    def as_json(self) -> dict[str, object]:
        return {
            "kind": "attestation",
            "id": self.check.subject,
            "assertion": self.check.assertion.id,
            "prompt": self.check.assertion.text,
            "requested_by": self.owner,
            "created_at": self.since,
            "branch": self.tips[0].branch,
            "refs": [tip.label for tip in self.tips],
            "commands": {"attest": self.command},
            "not_for_you": self.excuse,
        }


def attestations(
    trunk: Snapshot,
    tip_diffs: Sequence[TipDiff],
    policy: Policy,
    person: str | None,
    code_at: Callable[[str], Code],
) -> list[WantedAttestation]:
    """Return the reviews that are wanted. `code_at` names the code of a commit.

    One is settled by a review of any branch's present code, or by its pass on the default branch.
    """
    wanted: dict[tuple[str, str], WantedAttestation] = {}
    given: set[tuple[str, str]] = set()
    for mission, snapshot, tips in _versions(trunk, tip_diffs):
        for id in (*mission.by_id, None):
            part, checks = mission.by_id.get(id or "", mission), checks_of(snapshot, mission.id, id)
            is_due = _is_under_way(mission, id) and not _is_over(trunk, mission.id, id)
            is_due &= all(one.assertion.reviewed for one in checks if one.is_owed)
            for check in (one for one in checks if one.assertion.reviewed):
                key = check.subject, check.assertion.text
                review = check.result
                if part.status == "passed" and not review:  # It was imported so.
                    continue
                can_age = is_due and policy.needs_signatures
                if (
                    review
                    and is_reviewed(policy, mission, id, review)
                    and (not can_age or any(review.is_for(code_at(tip.oid)) for tip in tips))
                ):
                    given.add(key)
                elif is_due and check.assertion.blocking:
                    since = getattr(part, "started_at", None) or mission.created_at
                    excuse = _why_not_for(policy, part.owner, person)
                    first = wanted.setdefault(
                        key, WantedAttestation(check, part.owner, since, [], excuse)
                    )
                    first.tips.extend(tips)
    return [one for key, one in wanted.items() if key not in given]


def _versions(
    trunk: Snapshot, tip_diffs: Sequence[TipDiff]
) -> Iterator[tuple[Mission, Snapshot, list[Tip]]]:
    """Yield each distinct version of each mission that has a reviewed assertion."""
    latest_first = sorted(tip_diffs, key=lambda one: -one.commit.time)
    for id in _reviewed_missions(trunk, tip_diffs):
        folder = f"{layout.mission_folder(id)}/"
        holders: dict[frozenset[tuple[str, File | None]], list[Tip]] = defaultdict(list)
        for one in latest_first:
            own = frozenset(pair for pair in one.changed.items() if pair[0].startswith(folder))
            holders[own] += one.tips
        for files, tips in holders.items():
            snapshot = trunk.with_files(dict(files))
            if mission := snapshot.mission(id):
                yield mission, snapshot, tips


def _reviewed_missions(trunk: Snapshot, tip_diffs: Sequence[TipDiff]) -> list[str]:
    files = {(path, file) for one in tip_diffs for path, file in one.changed.items() if file}
    files = {pair for pair in files if (at := layout.place_of(pair[0])) and at.model is Contract}
    trunk.blob_cache.prefetch(files)
    parsed = [trunk.blob_cache.parse(path, file) for path, file in files]
    parsed += (trunk.contract(one.id) for one in unfinished_missions(trunk))
    contracts = (one for one in parsed if isinstance(one, Contract))
    return sorted({one.mission_id for one in contracts if _has_reviewed(one)})


def _has_reviewed(contract: Contract) -> bool:
    return any(one.reviewed for part in contract.sections.values() for one in part.assertions)


def _is_under_way(mission: Mission, milestone_id: str | None) -> bool:
    """Tell whether a milestone is begun or has passed. A mission's turn comes once all are done."""
    if mission.status not in ("active", "blocked"):
        return False
    if milestone_id is None:
        return all(one.is_done for one in mission.milestones)
    return mission.by_id[milestone_id].status in ("in_progress", "passed")


def _is_over(trunk: Snapshot, mission_id: str, milestone_id: str | None) -> bool:
    mission = trunk.mission(mission_id)
    if mission is None:
        return False
    milestone = mission.by_id.get(milestone_id or "")
    return mission.is_over or bool(milestone and milestone.is_done)


def _why_not_for(policy: Policy, owner: str | None, person: str | None) -> str | None:
    if not policy.needs_signatures:
        return "it is your own work" if same_name(person, owner) else None
    return None if policy.named(person or "") else f"{person or 'an unnamed actor'} is no approver"
