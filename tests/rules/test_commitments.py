"""Noes, stops and deadlines, between the old tip and the one that would replace it."""

from datetime import UTC, datetime, timedelta

import pytest

from git_agent.decisions import refresh, requests, waitpoints
from git_agent.errors import Refused
from git_agent.missions import contracts, missions
from git_agent.records import codec, gate_subject, layout
from git_agent.records.change_set import ChangeSet, file_change
from git_agent.records.decision import Gate
from git_agent.records.gate_subject import resumption
from git_agent.records.model import timestamp
from git_agent.records.vote import Use
from git_agent.rules import authority, kept_noes
from git_agent.rules.authority import USE_DROPPED
from git_agent.rules.change import Change
from git_agent.rules.deadlines import WAITPOINT_CLOCK
from git_agent.rules.kept_noes import NO_DROPPED, REFUSED
from git_agent.rules.stops import STOPPED
from git_agent.rules.weakening import gate_for, weakenings
from git_agent.write.permission import Permission
from support.memory import ANA, BO, Branch, change, policy_text

NOW = datetime.now(UTC)
TOMORROW, NEXT_WEEK = NOW + timedelta(days=1), NOW + timedelta(days=7)
DEPLOY = Gate(action="external_side_effect", resource_ref="deploy:prod")
MS = "M-q/MS-001"
STOPPED, DROPPED, REFUSED = STOPPED, NO_DROPPED, REFUSED


def project(more=""):
    main = Branch.start(policy=policy_text(ANA, BO, more=more))
    checks = [{"text": name, "command": f"true {name}"} for name in "abc"]
    main.plan({"id": "M-q", "title": "Q", "milestones": [{"title": "Load", "assertions": checks}]})
    return main


def refusals(main, branch, now=NOW):
    return {
        one.rule
        for one in authority.check_default_branch(change(main.snapshot, branch.snapshot), now)
    }


def detached(main):
    """Return a branch whose own commands cannot see what the default branch holds later."""
    return Branch(main.repo, main.head)


def over(main, side, *paths):
    """Return a merge that takes these files from the side, whatever the default branch has."""
    merged = main.fork()
    merged.write({path: side.snapshot.file(path) for path in paths}, merged=[side.head])
    return merged


def supersede(branch, id, by):
    with branch.change() as draft:
        requests.replace_with(draft, draft.before.decision(id), by)
        return draft.commit(f"decision: supersede {id}", about=id)


@pytest.mark.parametrize("verdict", ["reject", "revise", "revoke"])
def test_a_signed_no_cannot_be_dropped(verdict):
    main = project()
    main.ask("D-1")
    if verdict == "revoke":
        main.vote(ANA, "D-1")
    vote, branch = main.vote(ANA, "D-1", verdict), main.fork()
    branch.write({layout.path_of(vote): None})
    assert refusals(main, branch) == {DROPPED}


def test_a_rejection_is_not_superseded_from_a_commit_before_it():
    main = project()
    main.ask("D-1")
    main.ask("D-2")
    side = detached(main)
    supersede(side, "D-1", "D-2")
    main.vote(ANA, "D-1", "reject")
    assert refusals(main, over(main, side, layout.decision("D-1"))) == {DROPPED}


def test_a_use_cannot_be_dropped():
    main = project()
    use = Use(schema_version=1, decision_id="D-1", by=ANA.name, at=timestamp(NOW))
    earlier = main.fork()
    main.write({layout.use("D-1"): codec.dump(use)})
    assert refusals(main, earlier) == {USE_DROPPED}


@pytest.mark.parametrize("verdict", ["reject", "revise"])
@pytest.mark.parametrize("status", ["canceled", "expired"])
def test_a_waitpoint_that_a_no_blocked_stays(verdict, status):
    main = project()
    main.ask("D-1", mission="M-q", waitpoint="WP-1", expires_at=timestamp(TOMORROW))
    main.vote(ANA, "D-1", verdict)
    if verdict == "revise":
        refresh.reopen(main, "D-1", None, ())
    branch = main.fork()
    branch.edit(layout.waitpoint("WP-1"), status=status)
    assert refusals(main, branch, NEXT_WEEK) == {STOPPED}


def test_a_waitpoint_does_not_shed_its_no_by_moving_to_another_gate():
    main = project()
    main.ask("D-1")
    main.vote(ANA, "D-1", "revise")
    waitpoints.create(main, "D-1", waitpoints.WaitpointOptions(id="WP-1"))
    refresh.reopen(main, "D-1", None, ())
    main.ask("D-2", DEPLOY)
    main.edit(layout.decision("D-1"), status="superseded", superseded_by_decision_id="D-2")
    main.edit(layout.waitpoint("WP-1"), decision_id="D-2", gate=DEPLOY.as_json())
    branch = main.fork()
    branch.edit(layout.waitpoint("WP-1"), status="canceled")
    assert refusals(main, branch) == {STOPPED}


def test_canceling_a_draft_does_not_free_the_waitpoint_that_a_no_blocked_in_it():
    main = project()
    main.plan({"id": "M-draft", "title": "Q", "milestones": ["Load"]}, activate=False)
    main.ask("D-1", mission="M-draft", waitpoint="WP-1")
    main.vote(ANA, "D-1", "reject")
    missions.cancel(main, "M-draft", Permission())
    branch = main.fork()
    branch.edit(layout.waitpoint("WP-1"), status="canceled")
    assert refusals(main, branch) == {STOPPED}


def test_a_question_canceled_on_the_default_branch_releases_nothing_on_another():
    main = project()
    main.ask("D-1", waitpoint="WP-1")
    branch = main.fork()
    requests.cancel(main, "D-1")
    with pytest.raises(Refused) as refusal:
        branch.vote(ANA, "D-1")
    (finding,) = refusal.value.findings
    assert "D-1 is canceled on the default branch" in finding.cause
    assert finding.fix == "merge the default branch, then: git agent show D-1"


def test_a_quorum_that_names_a_no_lifts_it_and_its_waitpoint():
    main = project("[quorum]\nexternal_side_effect = 2\n")
    main.ask("D-no", DEPLOY, mission="M-q", waitpoint="WP-1")
    main.vote(ANA, "D-no", "reject")
    branch = main.fork()
    branch.ask("D-again", DEPLOY)
    branch.vote(ANA, "D-again")
    assert branch.snapshot.locate("WP-1")[1].status == "blocked"

    branch.vote(BO, "D-again")
    assert branch.snapshot.locate("WP-1")[1].status == "canceled"
    assert refusals(main, branch) == set()


def test_approving_the_question_that_replaced_a_revised_one_releases_its_waitpoint():
    main = project()
    main.ask("D-1", DEPLOY, mission="M-q", waitpoint="WP-1")
    no = main.vote(ANA, "D-1", "revise")
    refresh.reopen(main, "D-1", None, ())
    branch = main.fork()
    branch.ask("D-2")
    with branch.change() as draft:
        successor = draft.before.decision("D-2")
        waitpoint = draft.before.locate("WP-1")[1]
        draft.put(waitpoint.evolve(decision_id="D-2", gate=successor.gate))
        requests.replace_with(draft, draft.before.decision("D-1"), "D-2")
        draft.commit("decision: supersede D-1", about="D-1")

    assert branch.vote(ANA, "D-2").statement.lifts == [no.statement.digest]
    assert branch.snapshot.locate("WP-1")[1].status == "released"
    assert refusals(main, branch) == set()


def stopped(way):
    """Return the default branch with M-q stopped by Ana, and a branch from before that."""
    main = project()
    earlier, actor = detached(main), main.actor
    main.actor = ANA.name if way == "named" else actor
    main.block("M-q", "D-stop", "WP-1")
    main.actor = actor
    if way == "signed":
        main.vote(ANA, "D-stop", "stop")
    return main, earlier


@pytest.mark.parametrize("way", ["signed", "named"])
def test_nothing_passes_in_a_stopped_mission_until_an_approver_lets_it_go_on(way):
    main, earlier = stopped(way)
    earlier.start_milestone(MS)
    earlier.validate(MS)
    earlier.pass_milestone(MS)
    paths = layout.mission("M-q"), layout.evidence("M-q", "MS-001")
    assert STOPPED in refusals(main, over(main, earlier, *paths))
    with pytest.raises(Refused):
        requests.cancel(main.fork(), "D-stop")

    branch = main.fork()
    branch.vote(BO, "D-stop")
    if branch.snapshot.mission("M-q").status == "blocked":
        missions.resume(branch, "M-q")
    assert refusals(main, branch) == set()


def test_an_agent_may_withdraw_its_own_block():
    main, _ = stopped("by the agent")
    branch = main.fork()
    requests.cancel(branch, "D-stop")
    missions.resume(branch, "M-q")
    assert refusals(main, branch) == set()


def test_a_named_stop_keeps_its_gate():
    main, _ = stopped("named")
    branch = main.fork()
    for path in (layout.decision("D-stop"), layout.waitpoint("WP-1")):
        branch.edit(path, gate=DEPLOY.as_json())
    assert refusals(main, branch) == {STOPPED}


def test_a_named_stop_follows_its_waitpoint_to_a_question_of_the_agent():
    main, _ = stopped("named")
    main.ask("D-mine", resumption("M-q"), mission="M-q")
    main.edit(layout.waitpoint("WP-1"), decision_id="D-mine")
    main.edit(layout.decision("D-stop"), status="superseded", superseded_by_decision_id="D-mine")

    branch = main.fork()
    branch.edit(layout.waitpoint("WP-1"), status="canceled")
    assert refusals(main, branch) == {STOPPED}
    branch = main.fork()
    branch.vote(BO, "D-mine")
    assert refusals(main, branch) == set()


def test_a_refused_merge_cannot_be_pieced_together_from_earlier_yeses():
    main = project('[[protect]]\nref = "main"\n')
    files = {name: main.repo.blob_cache.add(name.encode()) for name in ("a", "b")}

    def ask(id, names):
        changes = [file_change(name, None, files[name]) for name in names]
        asked = ChangeSet(schema_version=1, base=main.head, head=main.head, files=changes)
        main.write({layout.change_set(asked.digest): codec.dump(asked)})
        return main.ask(id, gate_subject.merge("main", asked.digest))

    def landing(names, *relied_on):
        after = main.repo.with_files(main.snapshot, {name: files[name] for name in names})
        sides = main.snapshot, after, main.authority
        return [one.rule for one in kept_noes.check_code("refs/heads/main", *sides, relied_on)]

    main.vote(ANA, ask("D-a", "a"))
    main.vote(ANA, ask("D-b", "b"))
    main.vote(BO, ask("D-ab", "ab"), "reject")
    assert landing("ab", "D-a", "D-b") == [REFUSED]
    assert landing("a", "D-a") == []

    main.write({"a": files["a"]})
    assert landing("b", "D-b") == [REFUSED]
    main.vote(ANA, ask("D-b-again", "b"))
    assert landing("b", "D-b-again") == []


def test_a_refused_contract_change_cannot_be_pieced_together_either():
    main, parts = project(), []
    for id, assertion in (("D-a", "VC-001"), ("D-b", "VC-002")):
        contracts.remove(main, MS, assertion, Permission(request=True, id=id))
        main.vote(ANA, id)
        side = main.fork()
        contracts.remove(side, MS, assertion, Permission())
        parts += weakenings(main.snapshot, side.snapshot, side.snapshot.mission("M-q"))
    main.vote(BO, main.ask("D-both", gate_for(parts)), "reject")

    contracts.remove(main, MS, "VC-001", Permission())
    with pytest.raises(Refused) as refusal:
        contracts.remove(main, MS, "VC-002", Permission())
    assert {one.rule for one in refusal.value.findings} == {REFUSED}


def test_a_waitpoint_expires_by_the_clock_at_the_door():
    main = project()
    main.ask("D-1", waitpoint="WP-1", expires_at=timestamp(TOMORROW))
    branch = main.fork()
    branch.clock = NEXT_WEEK
    waitpoints.expire(branch, None)
    assert refusals(main, branch) == {WAITPOINT_CLOCK}
    assert refusals(main, branch, NEXT_WEEK) == set()


def test_a_waitpoint_is_released_only_if_its_whole_quorum_signed_in_time():
    main = project("[quorum]\nexternal_side_effect = 2\n")
    main.ask("D-1", waitpoint="WP-1", expires_at=timestamp(TOMORROW))
    main.vote(ANA, "D-1")
    in_time, late = main.fork(), main.fork()
    in_time.vote(BO, "D-1")
    late.clock = NEXT_WEEK
    late.vote(BO, "D-1")
    assert refusals(main, in_time, NEXT_WEEK) == set()

    passed_off = over(late, in_time, layout.decision("D-1"), layout.waitpoint("WP-1"))
    assert refusals(main, passed_off, NEXT_WEEK) == {WAITPOINT_CLOCK}


def test_a_protected_branch_may_take_what_the_default_branch_holds_and_no_more():
    main = project()
    stable = main.snapshot

    def taking(branch):
        found = authority.check_protected(Change(stable, branch.snapshot, main.authority), NOW)
        return {one.rule for one in found}

    lowered = main.fork()
    lowered.edit(layout.mission("M-q"), status="canceled")
    assert taking(lowered)
    main.edit(layout.mission("M-q"), status="canceled")
    assert taking(lowered) == set()
