"""Keep an agent from weakening the contract that it is judged by."""

from collections.abc import Iterator

from git_agent.records import layout
from git_agent.records.contract import Assertion
from git_agent.records.decision import Decision
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.rules.change import Change
from git_agent.rules.checks import LEGALITY
from git_agent.rules.files import RECORD_DELETED
from git_agent.rules.finding import Finding, Restore
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.spending import decisions_to_try, spending_objection
from git_agent.rules.weakening import Weakening, by_subject, is_covered, named_by, weakenings
from git_agent.text import command

CONTRACT_LOCATION = Rule(
    "contract-location",
    Scope.STATE,
    "A mission and its milestones point at the mission's own `validation-contract.json`.",
)
CONTRACT_WEAKENED = Rule(
    "contract-weakened",
    Scope.FORWARD,
    "After activation, whatever could lower the bar needs an approved decision for that change.",
)


@LEGALITY.add(order=10)
def check(change: Change) -> Iterator[Finding]:
    for mission in change.missions:
        yield from _points_at_its_own(mission)
        yield from _keeps_finished_milestones(change, mission)
        yield from _weakens_only_as_approved(change, mission)


def _points_at_its_own(mission: Mission) -> Iterator[Finding]:
    own = layout.contract(mission.id)
    # The schema calls the reference relative, and its own sample is not.
    spellings = (own, own.rpartition("/")[2])
    holders: list[Mission | Milestone] = [mission, *mission.milestones]
    for holder in holders:
        if holder.validation_contract_ref not in spellings:
            id = qualified(mission.id, None if holder is mission else holder.id)
            cause = f"{id} points at {holder.validation_contract_ref}, not at its own contract"
            fix = f"set validation_contract_ref to {own}, and change that file instead"
            path = layout.mission(mission.id)
            yield Finding(CONTRACT_LOCATION, path, cause, fix, id, "validation_contract_ref")


def _keeps_finished_milestones(change: Change, mission: Mission) -> Iterator[Finding]:
    earlier, path = change.before.mission(mission.id), layout.mission(mission.id)
    for milestone in earlier.milestones if earlier else ():
        if milestone.is_done and milestone.id not in mission.by_id:
            id = qualified(mission.id, milestone.id)
            cause = f"{id} is {milestone.status}, so it cannot be dropped"
            yield Finding(RECORD_DELETED, path, cause, Restore(path), id, "milestones")


def _weakens_only_as_approved(change: Change, mission: Mission) -> Iterator[Finding]:
    unapproved = list(weakenings(change.before, change.after, mission))
    if not unapproved:
        return
    asked: dict[Weakening, tuple[Decision, str]] = {}
    for decisions in decisions_to_try(change, lambda gate: bool(named_by(gate))):
        verdicts = [(decision, spending_objection(change, decision)) for decision in decisions]
        approved = by_subject(w for one, why in verdicts if not why for w in named_by(one.gate))
        unapproved = [w for w in unapproved if not is_covered(w, approved.get(w.of, ()))]
        if not unapproved:
            return
        verdicts.sort(key=lambda verdict: verdict[0].status == "open")
        asked = {w: (one, why) for one, why in verdicts if why for w in named_by(one.gate)}
    for one in unapproved:
        cause = f"{mission.id} is under way, so this needs an approved decision: {one}"
        decision, why = asked.get(one, (None, None))
        if decision and decision.status == "open":
            fix = f"an approver runs: {command('approve', decision.id)}"
        else:
            fix = command(*command_for(change, mission, one), "--request")
        path, key = _site(mission, one)
        cause += f" ({why})" if why else ""
        yield Finding(CONTRACT_WEAKENED, path, cause, fix, one.of.split()[0], key, detail=one)


def command_for(change: Change, mission: Mission, weakening: Weakening) -> list[str]:
    """Return the words of the command that makes this weakening."""
    subject, _, part = weakening.of.partition(" ")
    milestone_id = subject.partition("/")[2] or None
    old, new = (s.contract(mission.id).section(milestone_id) for s in (change.before, change.after))
    match weakening.what:
        case "remove":
            return ["contract", "remove", subject, part]
        case "drop milestone":
            return ["milestone", "remove", subject]
        case "drop dependency" if part not in mission.by_id:
            return ["milestone", "remove", qualified(mission.id, part)]
        case "drop dependency":
            return ["milestone", "edit", subject, "--drop-dependency", part]
        case "release":
            return ["contract", "edit", subject, part, "--unpin", weakening.path or ""]
        case "make optional":
            return ["milestone", "edit", subject, "--optional"]
    return ["contract", "edit", subject, part, *_edits(old.by_id[part], new.by_id[part])]


def _edits(old: Assertion, new: Assertion) -> list[str]:
    options = {
        "text": ["--text", new.text],
        "command": ["--command", new.command] if new.command else ["--no-command"],
        "blocking": ["--blocking" if new.blocking else "--advisory"],
        "reviewed": ["--reviewed" if new.reviewed else "--no-reviewed"],
        "pins": [f"--unpin={path}" for path in old.pins if path not in new.pins],
    }
    return [word for name in old.differences(new) for word in options[name]]


def _site(mission: Mission, change: Weakening) -> tuple[str, str]:
    """Return the file and the key that a finding about this weakening points at."""
    if change.what.startswith("drop"):
        key = "depends_on" if change.what == "drop dependency" else "milestones"
        return layout.mission(mission.id), key
    return layout.contract(mission.id), "assertions" if change.old or change.path else "optional"
