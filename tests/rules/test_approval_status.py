"""Whether an approval holds, and which of a yes and a no prevails."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from git_agent.records import codec, layout
from git_agent.records.decision import Gate
from git_agent.records.model import timestamp
from git_agent.records.vote import Use
from git_agent.rules.approval import ApprovalStatus
from git_agent.rules.finding import Illegal
from git_agent.rules.governing_policy import Past
from support.memory import ANA, BO, Branch, Person, policy_text

DEPLOY = Gate(action="external_side_effect", resource_ref="deploy:prod")
NOW = datetime.now(UTC)
EARLY, LATE = "2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z"
CY = Person("cy@example.com")


def kinds(branch, id="D-yes", now=NOW, past=None, **more):
    authority = replace(branch.authority, past=lambda: past or Past())
    status = ApprovalStatus(branch.snapshot.decision(id), branch.snapshot, authority, now, **more)
    return [one.kind for one in status.objections]


def answered(branch, id, verdict, person=ANA, **details):
    branch.ask(id, DEPLOY)
    branch.vote(person, id, verdict, **details)
    return branch


def approved(**details):
    return answered(Branch.start(ANA, BO), "D-yes", "approve", **details)


def join(main, side):
    paths = main.repo.snapshot(side.fork_point).changed_paths(side.snapshot)
    main.write({path: side.snapshot.file(path) for path in paths}, merged=[side.head])


def test_a_signed_approval_meets_no_objection_and_a_question_is_none():
    main = approved()
    main.ask("D-open")
    assert (kinds(main), kinds(main, "D-open")) == ([], ["not-approved"])


def test_a_verdict_by_name_is_unsigned_and_lets_work_go_on_only_with_no_approver():
    main = Branch.start()
    main.ask("D-yes")
    said = {"selected_option": "approve", "resolved_by": ANA.name, "resolved_at": EARLY}
    main.edit(layout.decision("D-yes"), status="approved", **said)

    def status():
        return ApprovalStatus(main.snapshot.decision("D-yes"), *main.read())

    assert kinds(main) == ["unsigned"] and status().why_not() and not status().why_not_proceed()
    main.write({layout.POLICY: policy_text(ANA)})
    assert kinds(main) == ["unsigned"] and "unsigned" in status().why_not_proceed()


@pytest.mark.parametrize(
    ("policy", "kind"),
    [
        (policy_text(BO), "not-entitled"),
        (policy_text(BO, more=ANA.as_approver("merge")), "not-entitled"),
        (policy_text(ANA, BO, more="[quorum]\nexternal_side_effect = 2\n"), "quorum"),
    ],
)
def test_a_yes_answers_to_the_present_policy(policy, kind):
    main = approved()
    main.write({layout.POLICY: policy})
    assert kinds(main) == [kind]


def test_every_objection_is_told_and_not_just_the_first():
    main = approved(expires_at=timestamp(NOW + timedelta(days=1)))
    assert kinds(main) == []
    assert kinds(main, has_landed=lambda: True) == ["used"]
    use = Use(schema_version=1, decision_id="D-yes", by=ANA.name, at=EARLY)
    main.write({layout.use("D-yes"): codec.dump(use)})
    main.vote(BO, "D-yes", "revoke")
    answered(main, "D-no", "reject")

    found = kinds(main, now=NOW + timedelta(days=2), stale="the code changed")
    assert found == ["revoked", "expired", "used", "overruled", "stale"]


def test_a_revocation_on_the_default_branch_binds_a_branch_that_lacks_it():
    main = approved()
    side = main.fork()
    main.vote(ANA, "D-yes", "revoke")
    assert kinds(side) == ["revoked"]


def test_an_approval_belongs_to_the_repository_that_it_was_signed_in():
    main = approved(origin="ours")
    assert kinds(main, past=Past(origin="ours")) == []
    assert kinds(main, past=Past(origin="theirs")) == ["copied"]


def test_a_vote_with_no_origin_is_copied_if_the_first_commit_held_it():
    main = approved(origin="")
    assert kinds(main, past=Past(origin="ours")) == []
    assert kinds(main, past=Past((), [main.snapshot], "ours")) == ["copied"]


@pytest.mark.parametrize("no", ["reject", "revise"])
@pytest.mark.parametrize(("yes_at", "no_at"), [(EARLY, LATE), (LATE, EARLY)])
@pytest.mark.parametrize("first", ["yes", "no"])
def test_a_no_beats_a_yes_that_does_not_name_it_whatever_the_order(first, yes_at, no_at, no):
    main = Branch.start(ANA, BO)
    sides = {
        "yes": answered(main.fork(), "D-yes", "approve", BO, at=yes_at),
        "no": answered(main.fork(), "D-no", no, at=no_at),
    }
    join(main, sides.pop(first))
    join(main, *sides.values())
    assert kinds(main) == ["overruled"]


def test_a_yes_that_names_the_no_holds_though_its_clock_is_behind():
    main = answered(Branch.start(ANA, BO), "D-no", "reject", at=LATE)
    assert kinds(answered(main, "D-yes", "approve", BO, at=EARLY)) == []


def test_a_no_on_another_subject_overrules_nothing():
    main = approved()
    main.ask("D-other")
    main.vote(ANA, "D-other", "reject")
    assert kinds(main) == []


@pytest.mark.parametrize(
    ("yes_at", "no_at", "no_origin", "expected"),
    [(LATE, EARLY, "", []), (EARLY, LATE, "", ["overruled"]), (LATE, EARLY, "x", ["overruled"])],
)
def test_times_decide_only_between_two_format_1_votes(yes_at, no_at, no_origin, expected):
    main = approved(at=yes_at, origin="")
    assert kinds(answered(main, "D-no", "reject", at=no_at, origin=no_origin)) == expected


def test_a_no_outlives_its_key_and_one_that_was_never_entitled_is_nothing():
    main = answered(approved(), "D-no", "reject", BO)
    earlier = main.snapshot.policy
    main.write({layout.POLICY: policy_text(ANA)})
    assert kinds(main, past=Past([earlier])) == ["overruled"]
    assert kinds(main, past=Past([main.snapshot.policy])) == []


def test_each_voter_of_a_quorum_must_name_the_no():
    quorum = "[quorum]\nexternal_side_effect = 2\n"
    main = Branch.start(policy=policy_text(ANA, BO, CY, more=quorum))
    answered(main, "D-yes", "approve", BO)
    answered(main, "D-no", "reject")
    main.vote(CY, "D-yes")
    assert kinds(main) == ["overruled"]

    answered(main, "D-again", "approve", BO).vote(CY, "D-again")
    assert kinds(main, "D-again") == []


def test_a_sole_approver_is_sole_among_those_entitled_to_the_action():
    main = Branch.start(policy=policy_text(ANA, more=BO.as_approver("merge"))).fork(actor=ANA.name)
    main.ask("D-design", Gate(action="architecture", resource_ref="queue"))
    main.vote(ANA, "D-design")
    assert kinds(main, "D-design") == []

    main.ask("D-merge", Gate(action="merge", resource_ref="queue"))
    with pytest.raises(Illegal) as refusal:
        main.vote(ANA, "D-merge")
    assert {one.rule.id for one in refusal.value.findings} == {"self-approval"}
