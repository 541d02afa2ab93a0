"""A merge in which the default branch loses a clash is refused alike everywhere, and is mended."""

import pytest

from support.branches import Team, milestones
from support.repos import AGENT

RULES = {"illegal-step"}


def keep_topics_side(team, way):
    """Settle the conflict by hand, and return what the commit hook says to that."""
    assert team.meet(way)
    team.side.git("checkout", "topic", "--", ".agent")
    return team.side.git("commit", "--no-edit", code=None)


@pytest.mark.parametrize(
    ("way", "mend"), [("merge into main", "resolve"), ("merge main in", "repair")]
)
def test_a_signed_approval_cannot_lose_to_a_cancellation(signed, server, ana, way, mend):
    signed.ask("D-1", "--wait")
    team = Team.of(signed, server)
    side = team.side
    signed.agent("decision", "approve", "D-1", "--key", ana.private)
    side.agent("decision", "cancel", "D-1", "--as", AGENT)

    by_the_hook = keep_topics_side(team, way)
    side.git("commit", "--no-edit", "--no-verify")
    merge = side.rev()
    side.ask("D-2")

    by_verify, by_the_server = side.agent("verify", code=1), side.push(code=1)
    assert by_the_hook.code == 1
    assert by_the_hook.rules == by_verify.rules == by_the_server.rules == RULES
    assert merge[:7] in by_verify.out and "git agent resolve" in by_the_server.err

    side.agent(mend)

    team.land()
    assert [signed.state_of(id) for id in ("D-1", "D-2")] == ["approved", "open"]
    assert [one["status"] for one in signed.json("list", "waitpoints")] == ["released"]
    assert "the other side had canceled" in signed.message()


def test_only_the_overruled_milestone_goes_back(repo, server):
    checked = {"assertions": [{"text": "It works", "command": "true"}]}
    steps = [{"title": "A", "optional": True, **checked}, {"title": "B", **checked}]
    repo.plan({"id": "M-x", "title": "Move", "milestones": steps})
    team = Team.of(repo, server)
    side = team.side
    repo.agent("milestone", "waive", "M-x/MS-001")
    side.finish("M-x/MS-001")
    keep_topics_side(team, "merge main in")
    side.git("commit", "--no-edit", "--no-verify")
    side.finish("M-x/MS-002")
    assert side.agent("verify", code=1).rules == RULES

    side.agent("resolve")

    team.land()
    assert [status for _, status in milestones(repo).values()] == ["waived", "passed"]


def test_a_merge_that_is_illegal_too_is_repaired_first(repo, server):
    repo.ask("D-1", "--wait")
    team = Team.of(repo, server)
    side = team.side
    repo.agent("decision", "approve", "D-1")
    side.agent("decision", "cancel", "D-1", "--as", AGENT)
    team.sync()
    side.git("merge", "--no-edit", "--no-verify", "-X", "ours", "origin/main")

    assert "git agent repair && git agent resolve" in side.agent("resolve", code=1).err
    assert side.json("repair")["next"] == "git agent resolve"
    side.agent("resolve")

    team.land()
    assert repo.state_of("D-1") == "approved"


def test_two_side_branches_may_keep_either_side(repo, server):
    repo.ask("D-1")
    team = Team.of(repo, server)
    side = team.side
    side.agent("decision", "cancel", "D-1", "--as", AGENT)
    side.git("switch", "--quiet", "-c", "other", "origin/main")
    side.agent("decision", "approve", "D-1")

    side.git("merge", "--no-edit", "-X", "theirs", "topic")

    team.land()
    assert repo.state_of("D-1") == "canceled"


def test_a_protected_branch_keeps_its_own_side(signed, server, ana):
    key = ("--key", ana.private)
    signed.agent("policy", "protect", "release", "--path", "db/**", "--sign-with", ana.private)
    signed.ask("D-1")
    signed.push("main", "main:release")
    signed.agent("decision", "approve", "D-1", *key)
    side = Team.of(signed, server).side
    side.git("switch", "--quiet", "release")
    side.agent("decision", "cancel", "D-1", "--as", AGENT)
    side.push()

    side.git("merge", "--no-edit", "origin/main", code=1)
    side.agent("resolve")
    side.git("merge", "--continue")

    side.push()
    assert side.json("verify")["ok"] and side.state_of("D-1") == "canceled"
