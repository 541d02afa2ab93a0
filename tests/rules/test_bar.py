"""The bar of an active mission, between the old tip and the new one."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from git_agent.errors import Refused
from git_agent.missions import contracts, milestones, missions, validation
from git_agent.missions.contracts import AssertionEdit, MilestoneEdit
from git_agent.records import gate_subject, layout
from git_agent.records.model import timestamp
from git_agent.records.tree import File
from git_agent.rules import authority, pins
from git_agent.rules.weakening import gate_for
from git_agent.write.permission import Permission
from support.memory import ANA, BO, Branch, change

MS = "M-q/MS-001"
RUN = {"text": "It holds", "command": "sh t.sh"}
REVIEW = {"text": "It is safe", "reviewed": True}
FILES = {"t.sh": "exit 1\n", "src/q.py": "AUTH = True\n", "data/a": "1\n"}
ASK, USE = Permission(request=True, id="D-1"), Permission()


def project(*assertions, approvers=(ANA,), more=(), **plan):
    """Return the default branch, and a branch from the commit where M-q was a draft."""
    main = Branch.start(*approvers, files=FILES)
    planned = [{"title": "Load", "assertions": assertions or [RUN]}, *more]
    main.plan({"id": "M-q", "title": "Queue", "milestones": planned, **plan}, activate=False)
    early = main.fork()
    missions.activate(main, "M-q")
    return main, early


def refusals(main, branch, now=None):
    found = authority.check_default_branch(
        change(main.snapshot, branch.snapshot), now or datetime.now(UTC)
    )
    return {finding.rule.id for finding in found}


def set_status(branch, mission=None, **by_position):
    fields = json.loads(branch.text(layout.mission("M-q")))
    for name, status in by_position.items():
        fields["milestones"][("first", "second").index(name)]["status"] = status
    branch.edit(layout.mission("M-q"), **fields | {"status": mission or fields["status"]})


def review(main, branch, person=ANA):
    """Attest as the command does, for the code and for the branch's change."""
    (assertion,) = branch.snapshot.contract("M-q").section("MS-001").assertions
    result = branch.result(MS, assertion, person).evolve(
        change=main.snapshot.change_digest(branch.snapshot)
    )
    signed = result.evolve(signature=person.sign(result.statement("queue", MS)))
    branch.write({layout.evidence("M-q", "MS-001"): _evidence(branch, signed)})


def _evidence(branch, result):
    return json.dumps(branch.snapshot.evidence("M-q", "MS-001").with_results([result]).as_json())


LOWERINGS = {
    "waive": lambda branch, may: milestones.waive(branch, MS, may),
    "cancel": lambda branch, may: missions.cancel(branch, "M-q", may),
    "supersede": lambda branch, may: missions.supersede(branch, "M-q", None, may),
    "reword": lambda branch, may: contracts.edit(
        branch, MS, "1", AssertionEdit({"command": "true"}), may
    ),
    "unpin": lambda branch, may: contracts.edit(
        branch, MS, "1", AssertionEdit({}, unpins=["data"]), may
    ),
    "make optional": lambda branch, may: contracts.edit_milestone(
        branch, MS, MilestoneEdit({}, optional=True), may
    ),
}


@pytest.mark.parametrize("lower", LOWERINGS.values(), ids=LOWERINGS)
def test_a_lowering_lands_only_with_an_approval_and_its_use(lower):
    main, _ = project(RUN | {"pins": ["data"]})
    branch = main.fork()
    with pytest.raises(Refused):
        lower(branch, USE)
    lower(branch, ASK)
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    branch.vote(ANA, "D-1", expires_at=timestamp(tomorrow))
    lower(branch, USE)
    assert refusals(main, branch) == set()
    assert refusals(main, branch, tomorrow + timedelta(days=1)) == {"late-step"}

    unmarked, unsigned = branch.fork(), branch.fork()
    unmarked.write({layout.use("D-1"): None})
    unsigned.write({layout.vote(branch.snapshot.votes("D-1")[0].statement): None})
    assert refusals(main, unmarked) == refusals(main, unsigned) == {"bar-lowered"}
    main.write({layout.use("D-1"): branch.text(layout.use("D-1"))})
    assert refusals(main, branch) == {"bar-lowered"}


@pytest.mark.parametrize(("approvers", "expected"), [((ANA,), {"bar-lowered"}), ((), set())])
def test_what_was_free_in_the_draft_is_not_free_now(approvers, expected):
    main, early = project(approvers=approvers)
    assert refusals(main, early) == expected

    contracts.edit_milestone(early, MS, MilestoneEdit({}, optional=True), USE)
    missions.activate(early, "M-q")
    milestones.waive(early, MS, USE)
    contracts.edit_milestone(early, MS, MilestoneEdit({}, optional=False), USE)
    assert refusals(main, early) == expected


def test_a_mission_that_the_default_branch_has_not_activated_is_canceled_freely():
    main = Branch.start(ANA)
    branch = main.fork()
    branch.plan({"id": "M-q", "title": "Q", "milestones": [{"title": "A", "assertions": [RUN]}]})
    missions.cancel(branch, "M-q", USE)
    assert refusals(main, branch) == set()


def test_a_pass_needs_evidence_and_its_dependencies():
    main, _ = project(more=[{"title": "Ship", "depends_on": 1, "assertions": [RUN]}])
    branch = main.fork()
    set_status(branch, second="in_progress")
    assert refusals(main, branch) == {"bar-unmet"}
    set_status(branch, first="passed")
    assert refusals(main, branch) == {"bar-unmet"}
    branch.validate(MS)
    assert refusals(main, branch) == set()


def test_an_approved_edit_and_its_pass_may_share_a_squash():
    main, _ = project()
    branch = main.fork()
    LOWERINGS["reword"](branch, ASK)
    branch.vote(ANA, "D-1")
    LOWERINGS["reword"](branch, USE)
    branch.write({"t.sh": None})
    branch.start_milestone(MS)
    branch.validate(MS)
    branch.pass_milestone(MS)
    assert refusals(main, branch) == set()


@pytest.mark.parametrize(
    ("reviewer", "later_on_branch", "later_on_main", "expected"),
    [
        (ANA, {}, {}, set()),
        (ANA, {}, {"README.md": "News.\n"}, set()),
        (BO, {}, {}, {"bar-unmet"}),
        (ANA, {"src/q.py": "AUTH = False\n"}, {}, {"bar-unmet"}),
        (ANA, {"src/patch.py": "AUTH = False\n"}, {}, {"bar-unmet"}),
    ],
)
def test_a_review_holds_for_its_own_change(reviewer, later_on_branch, later_on_main, expected):
    main, _ = project(REVIEW)
    branch = main.fork()
    branch.write({"src/q.py": "AUTH = 'strong'\n"})
    review(main, branch, reviewer)
    main.write(later_on_main)
    branch.write(later_on_branch | later_on_main)
    set_status(branch, first="passed")
    assert refusals(main, branch) == expected


def test_a_review_from_before_the_work_does_not_hold_once_that_work_has_landed():
    main, _ = project(REVIEW)
    review(main, main)
    main.write({"src/q.py": "AUTH = False\n"})
    branch = main.fork()
    set_status(branch, first="passed")
    assert refusals(main, branch) == {"bar-unmet"}


def test_a_completion_needs_evidence_for_the_completed_code():
    main, _ = project(RUN, REVIEW)
    main.validate(MS, ANA)
    set_status(main, first="passed")
    main.write({"src/q.py": "RETRIES = 0\n"})
    stale, fresh = main.fork(), main.fork()
    with fresh.change() as draft:
        command = draft.before.contract("M-q").section("MS-001").assertions[0]
        validation.record(draft, "M-q", "MS-001", [fresh.result(MS, command)])
        draft.commit("milestone: validate")
    for branch in (stale, fresh):
        set_status(branch, "completed")
    assert (refusals(main, stale), refusals(main, fresh)) == ({"bar-unmet"}, set())


@pytest.mark.parametrize(
    ("files", "is_pinned"),
    [
        ({"t.sh": "exit 0\n"}, True),
        ({"t.sh": None}, True),
        ({"data/a": "2\n"}, True),
        ({"data/new": "2\n"}, True),
        ({"src/q.py": "3\n"}, False),
    ],
)
def test_a_pinned_file_changes_only_as_approved(files, is_pinned):
    main, _ = project(RUN | {"pins": ["./data/"]}, {"text": "3", "command": "grep -q 3 src/q.py"})
    branch = main.fork()
    branch.write(files)
    assert refusals(main, branch) == ({"pinned-file"} if is_pinned else set())
    if is_pinned:
        changed = pins.changes(main.snapshot, branch.snapshot, branch.snapshot.mission("M-q"))
        branch.ask("D-1", gate_for(one for one, _, _ in changed))
        branch.vote(ANA, "D-1")
        with branch.change() as draft:
            draft.mark_used(draft.before.decision("D-1"))
            draft.commit("contract: edit")
        assert refusals(main, branch) == set()
        branch.write(dict.fromkeys(files, "something else\n"))
        assert refusals(main, branch) == {"pinned-file"}


def test_a_link_pins_its_target():
    main, _ = project()
    main.write({"t.sh": File("120000", main.repo.blob_cache.add(b"data/a").oid)})
    branch = main.fork()
    branch.write({"data/a": "exit 0\n"})
    assert refusals(main, branch) == {"pinned-file"}


def test_one_ending_does_not_approve_another():
    main, _ = project()
    branch = main.fork()
    branch.ask("D-1", gate_subject.ending("cancel", "M-q"))
    branch.vote(ANA, "D-1")
    missions.cancel(branch, "M-q", USE)
    set_status(branch, "superseded")
    assert refusals(main, branch) == {"bar-lowered"}


def test_only_a_contract_with_pins_says_version_2():
    versions = [
        json.loads(project(one)[0].text(layout.contract("M-q")))["schema_version"]
        for one in (RUN, RUN | {"pins": ["data"]})
    ]
    assert versions == [1, 2]


@pytest.mark.parametrize("pin", ["/etc/hosts", "../t.sh", ".", ".agent/policy.toml", "typo.sh"])
def test_a_pin_must_name_committed_code(pin):
    with pytest.raises((ValueError, Refused), match=r"not a path in the code|not committed"):
        project(RUN | {"pins": [pin]})
