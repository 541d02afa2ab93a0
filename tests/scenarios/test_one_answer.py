"""Every view gives the same answer to whether an approval holds."""

from datetime import UTC, datetime, timedelta

from git_agent.git.process import Git
from git_agent.git.repository import Repository
from git_agent.history.objection_facts import ObjectionFacts
from git_agent.history.objections import Objections
from git_agent.history.project import ProjectView
from support.tools import call_tool

pytest_plugins = ["support.guarded"]


def gate(name):
    return "--action", "external_side_effect", "--resource", name


def kinds(answer):
    return [one["kind"] for one in answer.get("objections", ())]


def opened(repo):
    return Repository(Git.here().elsewhere(repo.path))


def test_a_branch_shows_what_the_default_branch_has_said_since(guarded):
    for name in ("kept", "revoked", "overruled"):
        guarded.allow(f"D-{name}", *gate(name))
    guarded.request("D-expired", *gate("expired"))
    guarded.vote_by_hand("D-expired", guarded.ana, expires_at="2026-03-02T00:00:00Z")
    guarded.commit()
    guarded.git("branch", "side")
    assert ["objections" in one for one in guarded.json("list")].count(True) == 1

    guarded.agent("decision", "revoke", "D-revoked", "--key", guarded.ana.private)
    guarded.request("D-no", *gate("overruled"))
    guarded.agent("decision", "reject", "D-no", "--key", guarded.bo.private)
    guarded.git("switch", "--quiet", "side")

    expected = {"D-kept": [], **{f"D-{one}": [one] for one in ("revoked", "overruled", "expired")}}
    assert {one["decision_id"]: kinds(one) for one in guarded.json("list")} == expected
    approvals = guarded.json("log", "--status", "approved")
    assert {one["id"]: kinds(one) for one in approvals} == expected
    assert {id: kinds(guarded.json("show", id)) for id in expected} == expected
    briefing = guarded.json("resume")
    assert [one["id"] for one in briefing["standing_decisions"]] == ["D-kept"]
    assert len(briefing["lapsed_decisions"]) == 3
    assert "approved (revoked)" in guarded.agent("list").out
    assert "(overruled)" in guarded.agent("log").out


def test_the_log_names_a_revocation_whose_decision_lies_on_another_branch(guarded):
    guarded.approved_branch("x", {"src/a.py": "a = 2\n"})
    guarded.git("switch", "--quiet", "main")
    guarded.agent("decision", "revoke", "D-x", "--key", guarded.bo.private, "-m", "It leaks")
    assert f"D-x revoked by {guarded.bo.name}  It leaks" in guarded.agent("log", "D-x").out

    guarded.git("merge", "--no-edit", "x")
    assert [one.get("revoked") for one in guarded.json("log", "D-x")].count(True) == 1


def test_a_merge_that_has_landed_is_used(guarded):
    guarded.approved_branch("x", {"src/a.py": "a = 2\n"})
    assert guarded.agent("show", "D-x").out.startswith("D-x approved\n")
    guarded.push("HEAD:main")
    assert guarded.agent("show", "D-x").out.startswith("D-x approved, used\n")


def test_a_new_vote_spares_other_answers_and_an_expiry_follows_the_clock(guarded, monkeypatch):
    guarded.request("D-1", *gate("one"))
    guarded.approve("D-1", "--expires", "1d")
    guarded.allow("D-2", *gate("two"))
    guarded.agent("list")
    guarded.agent("decision", "revoke", "D-2", "--key", guarded.ana.private)
    asked, periods = [], ObjectionFacts.periods
    monkeypatch.setattr(
        ObjectionFacts, "periods", lambda self, ids: asked.extend(ids) or periods(self, ids)
    )

    def in_days(days):
        now = datetime.now(UTC) + timedelta(days=days)
        found = Objections(ProjectView(opened(guarded)), guarded.rev(), now).to(["D-1", "D-2"])
        return [[one.kind for one in objections] for objections in found.values()]

    assert (in_days(0), in_days(2)) == ([[], ["revoked"]], [["expired"], ["revoked"]])
    assert "D-1" not in asked


def test_a_verdict_by_name_says_unsigned_and_does_not_fail_wait(repo):
    repo.ask("D-1")
    repo.agent("decision", "approve", "D-1")

    for view in (["wait", "D-1"], ["resume"], ["show", "D-1"]):
        assert "approved, unsigned" in repo.agent(*view).out
    assert repo.agent("list").out.split()[:3] == ["D-1", "approved", "(unsigned)"]
    assert (
        repo.json("list")
        == [repo.json("show", "D-1")]
        == [repo.read_json(".agent/decisions/D-1.json")]
    )
    (listed,) = call_tool(repo, "list", kind="decisions")["records"]
    assert kinds(listed) == kinds(call_tool(repo, "show", id="D-1")) == ["unsigned"]
