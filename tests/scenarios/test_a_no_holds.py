"""What an approver has refused or stopped stays so at a real push hook."""

from git_agent.records import layout
from support.process import needs, run_program
from support.repos import AGENT, Repo
from support.waits import lapsed_wait

pytest_plugins = ["support.guarded"]
DEPLOY = ("--action", "external_side_effect", "--resource", "deploy:prod")


def say(guarded, verdict, id, *options):
    return guarded.agent("decision", verdict, id, "--key", guarded.ana.private, *options)


def waitpoint_of(repo):
    (waitpoint,) = repo.json("list", "waitpoints")
    return waitpoint


def test_an_approvers_block_is_a_signed_stop_that_every_view_names(guarded):
    guarded.mission(milestones=1)
    guarded.git("branch", "earlier")
    guarded.git("config", "agent.signingKey", guarded.ana.private)
    assert "Legal first" in guarded.agent("mission", "block", "M-x", "-m", "Legal first").text
    guarded.git("config", "--unset", "agent.signingKey")
    guarded.push()
    stop = waitpoint_of(guarded)

    assert "stopped" in guarded.agent("decision", "cancel", stop["decision_id"], code=1).rules
    assert f"M-x stopped by {guarded.ana.name}" in guarded.agent("log", "M-x").out
    guarded.git("switch", "--quiet", "earlier")
    for view in (["status"], ["resume"], ["show", "M-x"]):
        assert f"{guarded.ana.name} stopped the work" in guarded.agent(*view).out

    guarded.git("switch", "--quiet", "main")
    guarded.approve(stop["decision_id"], key=guarded.bo)
    assert "stopped" not in guarded.agent("status").out
    guarded.push()


def test_a_block_in_an_approvers_name_binds_without_a_key(guarded):
    guarded.mission(milestones=1)
    guarded.agent("mission", "block", "M-x", "-m", "Legal first")
    guarded.push()
    stop = waitpoint_of(guarded)
    assert f"unsigned: {guarded.ana.name} stopped" in guarded.agent("status").out

    guarded.edit(layout.decision(stop["decision_id"]), status="canceled")
    guarded.edit(layout.waitpoint(stop["waitpoint_id"]), status="canceled")
    guarded.edit(layout.mission("M-x"), status="active")
    guarded.commit()
    assert "stopped" in guarded.refusal().rules


def test_reopening_and_withdrawing_a_question_does_not_lift_its_no(guarded):
    guarded.request("D-1", *DEPLOY, "--wait")
    say(guarded, "revise", "D-1")
    guarded.agent("decision", "reopen", "D-1", "--as", AGENT)
    guarded.push()

    guarded.edit(layout.decision("D-1"), status="canceled")
    guarded.edit(layout.waitpoint(waitpoint_of(guarded)["waitpoint_id"]), status="canceled")
    guarded.commit()
    assert guarded.refusal().rules == {"stopped"}


def test_a_rejected_waitpoint_does_not_expire(guarded):
    lapsed_wait(guarded, "D-1")
    say(guarded, "reject", "D-1")
    guarded.push()
    assert guarded.json("waitpoint", "expire")["commit"] is None

    guarded.edit(layout.waitpoint(waitpoint_of(guarded)["waitpoint_id"]), status="expired")
    guarded.commit()
    assert guarded.refusal().rules == {"stopped"}


def test_whoever_is_asked_again_sees_the_earlier_no(guarded):
    guarded.request("D-one", *DEPLOY)
    say(guarded, "reject", "D-one", "-m", "Never on a Friday")
    guarded.request("D-two", *DEPLOY)

    sheet = guarded.approve("D-two", key=guarded.bo).text
    assert "D-one" in sheet and "Never on a Friday" in sheet
    assert guarded.json("gate", "check", *DEPLOY)["decision"] == "D-two"


def test_a_later_rejection_of_a_merge_shuts_every_door(guarded):
    guarded.approved_branch("one", {"src/a.py": "a = 2\n"})
    guarded.request("D-two", "--merge-into", "main")
    say(guarded, "reject", "D-two")
    gate = (
        "--action",
        "merge",
        "--resource",
        guarded.json("show", "D-one")["gate"]["resource_ref"],
    )

    for answer in (
        guarded.json("gate", "check", *gate, code=1),
        guarded.json("wait", "D-one", code=1),
        guarded.json("show", "D-one"),
    ):
        assert answer["objections"][0]["kind"] == "overruled"
    assert "D-two" in guarded.refusal().text


def test_a_rejection_is_not_superseded_through_a_fork(guarded):
    guarded.allow("D-yes", *DEPLOY)
    guarded.request("D-no", *DEPLOY)
    guarded.git("switch", "--quiet", "--create", "side")
    guarded.agent("decision", "supersede", "D-no", "--by", "D-yes", "--as", AGENT)
    guarded.git("switch", "--quiet", "main")
    say(guarded, "reject", "D-no")
    guarded.push()

    guarded.git("merge", "--no-edit", "--strategy-option", "theirs", "side")
    assert guarded.read_json(layout.decision("D-no"))["status"] == "superseded"
    assert "no-dropped" in guarded.refusal().rules
    guarded.agent("gate", "check", *DEPLOY, code=1)


def test_a_clock_that_is_ahead_expires_no_waitpoint(repo, server):
    needs("faketime")
    repo.ask("D-1", "--wait", "--expires", "2d")
    repo.push()
    run_program(["faketime", "-f", "+5y", "git", "agent", "waitpoint", "expire"], repo.path).expect(
        0
    )

    assert waitpoint_of(repo)["status"] == "expired"
    assert repo.push(code=1).rules == {"waitpoint-clock"}


def test_approvals_do_not_come_along_with_a_projects_files(guarded, tmp_path):
    copy = Repo.create(tmp_path / "copy")

    def copy_the_files():
        guarded.git("checkout-index", "--all", "--force", f"--prefix={copy.path}/")
        copy.commit("chore: take the template")

    later = ("--action", "destructive", "--resource", "prod-db")
    for id, gate in (("D-first", DEPLOY), ("D-later", later)):
        guarded.allow(id, *gate)
        guarded.agent("gate", "check", *gate)
        copy_the_files()
        shut = copy.json("gate", "check", *gate, code=1)
        assert [one["kind"] for one in shut["objections"]] == ["copied"]
