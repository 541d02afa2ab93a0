"""A reopened milestone begins a new round, in which nothing from before counts."""

from datetime import UTC, datetime

import pytest

from git_agent.errors import Refused
from git_agent.history.merge_fields import join_record
from git_agent.missions import milestones, reopen_milestone
from git_agent.records import layout
from git_agent.rules import authority
from git_agent.rules.finding import Illegal
from support.memory import ANA, Branch, change, check, report

pytestmark = pytest.mark.quick
MS, EVIDENCE = "M-q/MS-001", layout.evidence("M-q", "MS-001")


def finish(branch):
    branch.validate(MS, ANA)
    branch.pass_milestone(MS)


def reopen(branch):
    with branch.change() as draft:
        return milestones.commit(draft, reopen_milestone.begin_again(draft, MS), "reopen")


def milestone(branch):
    return branch.snapshot.locate(MS)[1]


def rules(findings):
    return {one.rule.id for one in findings}


@pytest.fixture
def main():
    main = Branch.start(ANA)
    first = {"title": "Load", "assertions": [{"text": "It is safe", "reviewed": True}]}
    later = [
        {"title": title, "depends_on": [n], "optional": True} for n, title in enumerate("BC", 1)
    ]
    main.plan({"id": "M-q", "title": "Queue", "milestones": [first, *later]})
    main.start_milestone(MS)
    return main


def test_it_names_what_depended_on_it_and_passes_again_only_on_new_evidence(main):
    with pytest.raises(Refused, match="only a passed milestone"):
        reopen(main)
    finish(main)
    main.start_milestone("M-q/MS-002")
    assert main.snapshot.mission("M-q").schema_version == 1
    outcome = reopen(main)

    assert [(one.source, one.target) for one in outcome.steps] == [("passed", "in_progress")]
    assert [one["id"] for one in outcome.details["dependents"]] == ["M-q/MS-002", "M-q/MS-003"]
    assert main.snapshot.mission("M-q").schema_version == 2
    with pytest.raises(Illegal, match="nothing was written"):
        main.pass_milestone(MS)
    finish(main)
    assert main.text(layout.milestone_page("M-q", "MS-001")).count("**passed**") == 2


def test_an_old_review_cannot_be_relabelled_for_the_new_round(main):
    finish(main)
    side = main.fork()
    reopen(side)
    (old,) = main.snapshot.evidence("M-q", "MS-001").results
    side.edit(EVIDENCE, results=[old.evolve(reopened=1).as_json()])
    mission = side.snapshot.mission("M-q")
    forged = side.snapshot.with_models(
        mission.with_milestone(milestone(side).evolve(status="passed"))
    )

    assert "unreviewed" in rules(check(main.snapshot, forged))
    assert "bar-unmet" in rules(
        authority.check_default_branch(change(main.snapshot, forged), datetime.now(UTC))
    )


def test_a_squash_may_hold_a_pass_a_reopening_and_a_second_pass(main):
    begun = main.snapshot
    finish(main)
    reopen(main)
    finish(main)

    squash = report(begun, main.snapshot)
    assert not squash.findings
    assert [s.target for s in squash.steps("") if s.id == MS] == ["passed", "in_progress", "passed"]


def test_one_push_may_hold_a_pass_a_dependents_start_and_the_reopening(main):
    begun, now = main.snapshot, datetime.now(UTC)
    finish(main)
    main.start_milestone("M-q/MS-002")
    reopen(main)
    assert not authority.check_default_branch(change(begun, main.snapshot), now)

    never_passed = main.snapshot.with_files({EVIDENCE: begun.file(EVIDENCE)})
    assert rules(authority.check_default_branch(change(begun, never_passed), now)) == {"bar-unmet"}


def test_no_merge_undoes_a_reopening_or_passes_it_on_a_stale_branch(main):
    base, stale = milestone(main), main.fork()
    finish(stale)
    finish(main)
    reopen(main)
    ours, theirs = milestone(main), milestone(stale)
    assert join_record(base, ours, theirs) == join_record(base, theirs, ours) == ours

    assert not check(stale.snapshot, main.snapshot, main.snapshot)
    assert "illegal-step" in rules(check(main.snapshot, stale.snapshot, stale.snapshot))
    mixed = main.snapshot.with_models(
        main.snapshot.mission("M-q").with_milestone(ours.evolve(status="passed"))
    )
    assert "milestone-evidence" in rules(check(main.snapshot, mixed, stale.snapshot))
