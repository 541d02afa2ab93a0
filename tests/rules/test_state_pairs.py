"""Every pair of states of every life cycle, by command and by hand.

Each record starts with all that any next step needs, so only the life cycle can refuse it.
"""

from itertools import pairwise

import pytest

from support import by_hand
from support.by_hand import TIME
from support.edits import Edits
from support.prepared import prepared
from support.repos import AGENT, LEAD

# Written out from the design, and never taken from the code under test.
STEPS = {
    "decision": {
        "new": "open",
        "open": "approved rejected revision_requested canceled superseded",
        "revision_requested": "open canceled superseded",
        "approved": "superseded",
        "rejected": "superseded",
        "canceled": "superseded",
        "superseded": "",
    },
    "mission": {
        "new": "draft",
        "draft": "active canceled superseded",
        "active": "blocked completed canceled superseded",
        "blocked": "active canceled superseded",
        "completed": "",
        "canceled": "",
        "superseded": "",
    },
    "milestone": {
        "new": "planned",
        "planned": "in_progress waived",
        "in_progress": "passed failed blocked waived",
        "blocked": "in_progress waived",
        "failed": "in_progress waived",
        "passed": "",
        "waived": "",
    },
    "waitpoint": {
        "new": "pending",
        "pending": "blocked released canceled expired",
        "blocked": "pending canceled expired",
        "released": "",
        "canceled": "",
        "expired": "",
    },
    "run": {
        "new": "running queued",
        "queued": "running canceled",
        "running": "completed failed canceled",
        "completed": "",
        "failed": "",
        "canceled": "",
    },
}


def states(kind):
    return [state for state in STEPS[kind] if state != "new"]


def route(kind, source, target):
    """The states after `source` on a shortest way to `target`, or None."""
    routes = [[source]]
    for way in routes:
        if way[-1] == target:
            return way[1:]
        routes += [[*way, state] for state in STEPS[kind][way[-1]].split() if state not in way]
    return None


class Decisions:
    kind, id = "decision", "D-1"

    def prepare(self, repo):
        repo.ask("D-next")

    def create(self, repo):
        repo.ask("D-1")

    def command(self, source, target):
        return {
            "open": ["decision", "reopen", "D-1"],
            "approved": ["decision", "approve", "D-1"],
            "rejected": ["decision", "reject", "D-1"],
            "revision_requested": ["decision", "revise", "D-1"],
            "canceled": ["decision", "cancel", "D-1"],
            "superseded": ["decision", "supersede", "D-1", "--by", "D-next"],
        }[target]

    def edit(self, repo, source, target):
        write_decision(repo, target)


def write_decision(repo, status):
    selected = {"approved": "approve", "rejected": "reject", "revision_requested": "revise"}
    repo.edit(
        by_hand.decision("D-1"),
        status=status,
        selected_option=selected.get(status),
        resolved_by=None if status == "open" else LEAD,
        resolved_at=None if status == "open" else TIME,
        superseded_by_decision_id="D-next" if status == "superseded" else None,
    )


class Missions:
    kind, id = "mission", "M-x"

    def prepare(self, repo):
        repo.ask("D-1")

    def create(self, repo):
        repo.plan(
            {"id": "M-x", "title": "T", "milestones": [{"title": "A", "optional": True}]}, False
        )

    def arrive(self, repo, state):
        if state == "active":
            repo.agent("milestone", "waive", "M-x/MS-001")
        if state == "blocked":
            repo.agent("decision", "approve", "D-1")

    def command(self, source, target):
        return {
            "active": ["mission", "resume" if source == "blocked" else "activate", "M-x"],
            "blocked": ["mission", "block", "M-x", "--decision", "D-1"],
            "completed": ["mission", "complete", "M-x"],
            "canceled": ["mission", "cancel", "M-x"],
            "superseded": ["mission", "supersede", "M-x"],
        }.get(target)

    def edit(self, repo, source, target):
        repo.edit(by_hand.mission(), status=target)
        if target == "completed" and route("mission", source, target):
            by_hand.edit_milestone(repo, 1, status="waived")
        if target == "blocked" and route("mission", source, target):
            repo.write_json(by_hand.waitpoint("WP-1"), new_waitpoint(repo, mission_id="M-x"))


def new_waitpoint(repo, **fields):
    return {
        "schema_version": 1,
        "waitpoint_id": "WP-1",
        "status": "pending",
        "owner_workflow": "/ship",
        "reason": "It needs a yes",
        "gate": repo.read_json(by_hand.decision("D-1"))["gate"],
        "decision_id": "D-1",
        "created_at": TIME,
        "updated_at": TIME,
        **fields,
    }


class Milestones:
    kind, id = "milestone", "M-x/MS-002"

    def prepare(self, repo):
        repo.mission(milestones=1)

    def create(self, repo):
        repo.agent("milestone", "add", "M-x", "More", "--optional")
        repo.agent("contract", "add", self.id, "It works", "--command", "true")
        repo.agent("milestone", "validate", self.id)

    def command(self, source, target):
        verbs = {"in_progress": "start", "passed": "pass", "failed": "fail"}
        verb = {**verbs, "blocked": "block", "waived": "waive"}.get(target)
        return verb and ["milestone", verb, self.id]

    def edit(self, repo, source, target):
        by_hand.edit_milestone(repo, 2, status=target)


class Waitpoints:
    """It lapsed in the past, where a verdict by hand is still in time and one by command is not."""

    kind, id = "waitpoint", "WP-1"
    decision_for = {"pending": "open", "blocked": "revision_requested", "released": "approved"}  # noqa: RUF012

    def prepare(self, repo):
        repo.ask("D-1")

    def create(self, repo):
        record = new_waitpoint(repo, expires_at="2026-03-02T00:00:00Z")
        repo.write_json(by_hand.waitpoint("WP-1"), record)
        repo.commit()

    def command(self, source, target):
        if target in ("canceled", "expired"):
            return ["waitpoint", {"canceled": "cancel", "expired": "expire"}[target], "WP-1"]
        # The rest follow from the decision's steps, which tests/rules/test_waitpoint.py takes.
        return None

    def edit(self, repo, source, target):
        fields = {"status": target, "updated_at": "2026-03-03T00:00:00Z"}
        if target in ("released", "canceled"):
            fields |= {"released_by": LEAD, "released_at": TIME, "evidence_refs": ["a log"]}
        repo.edit(by_hand.waitpoint("WP-1"), **fields)
        if target in self.decision_for and route("waitpoint", source, target):
            write_decision(repo, self.decision_for[target])


class Runs:
    kind, id = "run", "R-1"

    def prepare(self, repo):
        pass

    def create(self, repo):
        fields = {"schema_version": 1, "run_id": "R-1", "kind": "plan", "started_at": TIME}
        repo.write_json(".agent/runs/R-1.json", {**fields, "status": "queued", "agent_id": AGENT})
        repo.commit()

    def command(self, source, target):
        if target == "running":
            return ["run", "start", "R-1"]
        return target != "queued" and ["run", "finish", "R-1", "--status", target]

    def edit(self, repo, source, target):
        repo.edit(".agent/runs/R-1.json", status=target)


MACHINES = {one.kind: one for one in (Decisions(), Missions(), Milestones(), Waitpoints(), Runs())}


def builder(machine):
    """It tags a commit for each state. Tags, since the hook lets a branch's record be copied."""

    def build(repo):
        machine.prepare(repo)
        repo.git("tag", "new")
        machine.create(repo)
        first, *others = states(machine.kind)
        repo.git("tag", first)
        for state in others:
            source = [first, *route(machine.kind, first, state)][-2]
            go_to(repo, source)
            if command := machine.command(source, state):
                repo.agent(*command)
            else:
                machine.edit(repo, source, state)
                repo.commit()
            if hasattr(machine, "arrive"):
                machine.arrive(repo, state)
            repo.git("tag", state)

    return build


BUILDERS = {kind: builder(machine) for kind, machine in MACHINES.items()}


def go_to(repo, state):
    repo.git("reset", "--quiet", "--hard", state)
    (repo.path / ".git/ORIG_HEAD").unlink()


SOURCES = [(kind, state) for kind in STEPS for state in states(kind)]


@pytest.mark.parametrize("kind, source", SOURCES)
def test_a_command_takes_the_steps_of_the_table_and_no_other(kind, source, tmp_path):
    machine, repo = MACHINES[kind], prepared(BUILDERS[kind], tmp_path)
    for target in states(kind):
        if not (command := machine.command(source, target)):
            continue
        go_to(repo, source)
        if target in STEPS[kind][source].split():
            repo.agent(*command)
            assert f"{machine.id} {source} -> {target} by {LEAD}" in repo.message()
        else:
            (finding,) = repo.json(*command, code=1)["error"]["findings"]
            assert (finding["rule"], finding["record"]) == ("illegal-step", machine.id)
            assert all(
                word in finding["message"] for word in [source, *STEPS[kind][source].split()]
            )
            assert '"status"' in line_of(repo, finding)
            assert repo.rev() == repo.rev(source)


def line_of(repo, finding):
    return (repo.path / finding["path"]).read_text().splitlines()[finding["line"] - 1]


def files_at(repo, state):
    go_to(repo, state)
    paths = repo.git("ls-files", "-z").out.split("\0")[:-1]
    return {path: (repo.path / path).read_bytes() for path in paths}


@pytest.mark.parametrize("kind, source", [*SOURCES, *((kind, "new") for kind in STEPS)])
def test_a_hand_edit_takes_one_step_and_only_a_squash_takes_more(kind, source, tmp_path):
    machine, repo = MACHINES[kind], prepared(BUILDERS[kind], tmp_path)
    start = files_at(repo, source)
    created = files_at(repo, states(kind)[0]) if source == "new" else {}
    for target in [state for state in states(kind) if state != source]:
        edits = Edits.of_files(start)
        for path, content in created.items():
            edits.write(path, content)
        machine.edit(edits, source, target)
        broken, way = edits.broken_rules(), route(kind, source, target)

        if way is None:
            assert broken == {"illegal-step"}, target
            continue
        assert broken == (set() if len(way) == 1 else {"skipped-step"}), target
        report = edits.report()
        steps = report.steps(LEAD)
        taken = [(step.source, step.target) for step in steps if step.id == machine.id]
        assert taken == list(pairwise([source, *way]))
        assert all(step.inferred for step in steps) and not report.findings


@pytest.mark.parametrize("kind", STEPS)
def test_the_hook_declares_one_step_and_the_log_infers_those_of_a_squash(kind, tmp_path):
    machine, repo = MACHINES[kind], prepared(BUILDERS[kind], tmp_path)
    first, second, *_ = states(kind)
    go_to(repo, first)
    machine.edit(repo, first, second)
    assert by_hand.broken_rules(repo) == set()
    assert f"{machine.id} {first} -> {second} by " in repo.message()

    far = max(states(kind), key=lambda state: len(route(kind, "new", state)))
    go_to(repo, "new")
    repo.git("checkout", "--quiet", first, "--", ".agent")
    machine.edit(repo, "new", far)
    assert by_hand.broken_rules(repo) == {"skipped-step"}
    repo.commit("feat: squash")
    steps = repo.json("log", machine.id, "HEAD^..")
    assert [one["to"] for one in steps if one["id"] == machine.id] == route(kind, "new", far)[::-1]
    assert all(one["inferred"] and not one.get("illegal") for one in steps)
