"""The rules once more, from the manual, in a form small enough to check by eye.

It imports nothing from the product, and reads the files as plain JSON.
"""

import json
from dataclasses import dataclass

VERDICTS = {"approved": "approve", "rejected": "reject", "revision_requested": "revise"}
# For each kind and target state: the command's verb, and the states that it may start from.
STEPS = {
    "decision": {
        **{state: (verb, "open") for state, verb in VERDICTS.items()},
        "open": ("reopen", "revision_requested"),
        "canceled": ("cancel", "open revision_requested"),
        "superseded": ("supersede", "open approved rejected revision_requested canceled"),
    },
    "waitpoint": {
        "pending": (None, "blocked"),
        "blocked": (None, "pending"),
        "released": (None, "pending"),
        "canceled": ("cancel", "pending blocked"),
    },
    "mission": {
        "draft": (None, ""),
        "active": ("activate", "draft blocked"),
        "blocked": ("block", "active"),
        "completed": ("complete", "active"),
        "canceled": ("cancel", "draft active blocked"),
    },
    "milestone": {
        "planned": (None, ""),
        "in_progress": ("start", "planned blocked failed"),
        "passed": ("pass", "in_progress"),
        "failed": ("fail", "in_progress"),
        "blocked": ("block", "in_progress"),
        "waived": ("waive", "planned in_progress blocked failed"),
    },
}
_ENDED = {"completed", "canceled"}
_FOLLOWS = {"open": "pending", "approved": "released", "rejected": "blocked"}
_FOLLOWS["revision_requested"] = "blocked"


@dataclass
class Record:
    kind: str
    id: str
    path: str
    fields: dict

    @property
    def status(self):
        return self.fields["status"]

    def is_next(self, target):
        return self.status in STEPS[self.kind][target][1].split()

    def reaches(self, target):
        reached, steps = {self.status}, STEPS[self.kind].items()
        for _ in steps:
            reached |= {to for to, (_, sources) in steps if reached & set(sources.split())}
        return target in reached


class Model:
    """The records in one work tree."""

    def __init__(self, top, approver=None, published=None):
        """`approver` is the one actor who has a key, if the project is signed.

        `published` holds the states of the decisions and missions on the default branch.
        """
        self.approver, self.published = approver, published or {}
        self.records = {}
        places = {"decision": "decisions/*", "waitpoint": "waitpoints/*"}
        for kind, place in (places | {"mission": "missions/*/mission"}).items():
            for file in sorted(top.glob(f".agent/{place}.json")):
                path, fields = str(file.relative_to(top)), json.loads(file.read_text())
                id = fields[f"{kind}_id"]
                self.records[id] = Record(kind, id, path, fields)
                for one in fields.get("milestones", ()):
                    full_id = f"{id}/{one['milestone_id']}"
                    self.records[full_id] = Record("milestone", full_id, path, one)

    @property
    def states(self):
        return {id: record.status for id, record in self.records.items()}

    def of_kind(self, kind):
        return [record for record in self.records.values() if record.kind == kind]

    def waiting(self, record):
        """The pending and blocked waitpoints of a decision or a mission."""
        ours = (w for w in self.of_kind("waitpoint") if record.id in w.fields.values())
        return [one for one in ours if one.status in ("pending", "blocked")]

    def lagging(self):
        """The waitpoints that have not followed their decision."""
        return [
            one.id
            for decision in self.of_kind("decision")
            for one in self.waiting(decision)
            if one.status != _FOLLOWS.get(decision.status, "blocked")
        ]

    def objection(self, record, target, actor):
        """The id of a rule that this step breaks, or None if it is legal."""
        if not record.is_next(target):
            return "skipped-step" if record.reaches(target) else "illegal-step"
        return getattr(self, f"_{record.kind}_guard")(record, target, actor)

    def after(self, record, target):
        """Every record's state, once a command has taken this step."""
        states = self.states | {record.id: target}
        for one in self.waiting(record):
            if record.kind == "decision" and target in _FOLLOWS:
                states[one.id] = _FOLLOWS[target]
            elif target in ("canceled", "superseded") and one.status == "pending":
                states[one.id] = "canceled"
        return states

    def has_command(self, record, target):
        """For this step alone: `mission block` asks a question too, if none is waiting."""
        asks = (record.kind, target) == ("mission", "blocked") and not self.waiting(record)
        return STEPS[record.kind][target][0] is not None and not asks

    def needs_a_key(self, record, target):
        if not self.approver:
            return False
        if record.kind == "waitpoint":
            return (record.status, target) == ("blocked", "canceled")
        return target in VERDICTS or (target == "superseded" and record.status in VERDICTS)

    def _decision_guard(self, decision, target, actor):
        if self.needs_a_key(decision, target) and actor != self.approver:
            return "verdict-unsigned"
        if target in VERDICTS and actor == decision.fields["requested_by"]:
            return "self-approval"
        is_closed = self.published.get(decision.id, "open") not in ("open", "approved")
        if target == "approved" and self.approver and is_closed and self.waiting(decision):
            return "waitpoint-release"
        return None

    def _waitpoint_guard(self, waitpoint, target, actor):
        decision = self.records[waitpoint.fields["decision_id"]]
        if target != "canceled":
            return "waitpoint-release" if target == "released" else "waitpoint-decision"
        if waitpoint.status == "blocked" and actor == decision.fields["requested_by"]:
            return "waitpoint-cancel"
        return None

    def _mission_guard(self, mission, target, actor):
        is_waiting = bool(self.waiting(mission))
        is_done = all(one["status"] in ("passed", "waived") for one in mission.fields["milestones"])
        if target == "completed" and (is_waiting or not is_done):
            return "mission-incomplete"
        is_committed = self.approver and self.published.get(mission.id, "draft") != "draft"
        if target == "canceled" and is_committed:
            return "bar-lowered"
        if target == "blocked" and not is_waiting:
            return "mission-waitpoint"
        if (mission.status, target) == ("blocked", "active") and is_waiting:
            return "mission-waitpoint"
        return None

    def _milestone_guard(self, milestone, target, actor):
        mission = self.records[milestone.id.partition("/")[0]]
        needs = (self.records[f"{mission.id}/{id}"] for id in milestone.fields["depends_on"])
        is_ready = all(one.status in ("passed", "waived") for one in needs)
        if mission.status in ("completed", "canceled"):
            return "record-frozen"
        if target == "in_progress" and not (mission.status == "active" and is_ready):
            return "milestone-start"
        return "milestone-waiver" if target == "waived" else None


def joined_states(ours, theirs, id, main, set_aside=()):
    """The states that a record may have once two lines of work are joined.

    `main` is whichever of the two is the default branch, or None. `set_aside` names the missions
    in which a rebase or a squash may have to leave out a start.
    """
    sides = [side.records[id] for side in (ours, theirs) if id in side.records]
    kind, own = sides[0].kind, {one.status for one in sides}
    later = {to for to in STEPS[kind] if all(one.reaches(to) for one in sides)}
    mission = id.partition("/")[0] if id.startswith("M-") else None
    ends = {side.states.get(mission) for side in (ours, theirs)} & _ENDED
    if main and main.states.get(mission) in _ENDED:
        return {main.states[id]}  # A mission that has ended there takes no more steps.
    if mission in set_aside:
        allowed = set(STEPS[kind])
    elif kind == "waitpoint":  # It follows its decision, which the other side may move.
        allowed = later | own
    elif ends and (not main or (kind, ends) == ("mission", {"completed"})):
        allowed = own  # Either side may be kept whole, and new work undoes a completion.
    elif kind == "decision" and len(own) > 1 and own <= VERDICTS.keys():
        allowed = (own & later) | {"superseded"}
    elif ours.approver and "superseded" in own and own & VERDICTS.keys():
        allowed = own  # Superseding the question while it was open took no key.
    else:
        allowed = (own & later) or own
    return (
        set(filter(main.records[id].reaches, allowed)) if main and id in main.records else allowed
    )
