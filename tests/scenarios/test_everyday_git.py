"""Plain git, between two clones and a server. The log tells each step once."""

import pytest

from support.branches import Team, milestones, story
from support.prepared import built_once
from support.repos import AGENT, LEAD

CY = "cy@example.com"
ASKED = f"open by {AGENT}"
MS = "M-x/MS-001"


@pytest.fixture
@built_once
def team(repo, server):
    repo.mission("M-x", milestones=3)
    return Team.of(repo, server)


def decide(clone, id):
    clone.ask(id)
    clone.agent("decision", "approve", id)


def take(clone, *verbs):
    for verb in verbs:
        clone.agent("milestone", verb, MS, "--as", AGENT)


def states(repo):
    told = story(repo, MS)
    assert all(step.endswith(f" by {AGENT}") for step in told), told
    return [step.split()[0] for step in told]


def rebase(clone, script, code=0):
    """Interactively, with a sed script as the editor of the list."""
    editor = {"GIT_SEQUENCE_EDITOR": f"sed -i.old '{script}'"}
    return clone.git("rebase", "-i", "origin/main", env=editor, code=code)


@pytest.mark.parametrize("way", ["merge into main", "merge main in", "rebase", "cherry-pick", "am"])
def test_branches_on_different_records_meet_with_no_help(team, way):
    team.main.finish(MS)
    decide(team.side, "D-1")
    team.side.agent("milestone", "start", "M-x/MS-002")

    assert team.meet(way) == 0

    team.land()
    assert story(team.main, "D-1") == [ASKED, f"approved by {CY}"]
    assert states(team.main) == ["planned", "in_progress", "passed"]


@pytest.mark.parametrize("merges", [["b2", "b1", "b3"], ["b1 b2 b3"]], ids=["in turn", "octopus"])
def test_three_branches_advance_three_adjacent_milestones_and_merge_with_no_help(team, merges):
    side = team.side
    for number in "123":
        side.git("switch", "--quiet", "-c", f"b{number}", "origin/main")
        side.agent("contract", "add", f"M-x/MS-00{number}", "More", "--command", f"true {number}")
        for verb in ("start", "validate", "pass"):
            side.agent("milestone", verb, f"M-x/MS-00{number}")
    side.git("switch", "--quiet", "main")

    for branches in merges:
        side.git("merge", "--no-ff", "--no-edit", *branches.split())

    team.land()
    assert [status for _, status in milestones(team.main).values()] == ["passed"] * 3
    assert len(team.main.json("log", "--status", "passed")) == 3


@pytest.mark.parametrize(("verb", "mark"), [("squash", ""), ("fixup", " (inferred)")])
def test_an_interactive_rebase_folds_commits_together(team, verb, mark):
    decide(team.side, "D-1")

    rebase(team.side, f"2s/^pick/{verb}/")

    team.land()
    assert story(team.main, "D-1") == [ASKED, f"approved by {CY}{mark}"]


def test_an_interactive_rebase_reorders_and_drops_commits(team):
    team.side.ask("D-1")
    team.side.ask("D-2")
    decide(team.side, "D-3")

    rebase(team.side, "1{h;d;};2G;4d")

    team.land()
    log = team.main.json("log", "--kind", "decision")
    assert [one["id"] for one in log] == ["D-3", "D-1", "D-2"]
    assert story(team.main, "D-3") == [ASKED]


def test_a_squash_with_only_a_title_is_inferred_until_its_branch_goes_on_and_is_merged(team):
    take(team.side, "start", "fail")
    decide(team.side, "D-1")
    team.squash("topic", "Move the queue")
    assert story(team.main, "D-1") == [f"{ASKED} (inferred)", f"approved by {CY} (inferred)"]

    take(team.side, "start")
    team.settle("merge main in")

    assert story(team.main, "D-1") == [ASKED, f"approved by {CY}"]
    assert states(team.main) == ["planned", "in_progress", "failed", "in_progress"]


@pytest.mark.parametrize("landed_before", [(), ("start",)])
def test_a_stacked_squash_repeats_trailers_and_the_log_does_not(repo, server, landed_before):
    repo.mission("M-x")
    take(repo, *landed_before)
    team = Team.of(repo, server)
    side, base = team.side, repo.rev()
    take(side, *("start", "fail", "start")[len(landed_before) :])
    side.commit_file("app.py", "")
    team.squash("topic", team.github_message(f"{base}..topic"))
    side.git("switch", "--quiet", "-c", "stacked")
    take(side, "block", "start", "pass")

    team.squash("stacked", team.github_message(f"{base}..stacked"))

    cycles = ["failed", "in_progress", "blocked", "in_progress"]
    assert states(repo) == ["planned", "in_progress", *cycles, "passed"]


def test_a_backport_picks_signed_commits_without_those_before_them(signed, server, ana):
    signed.mission("M-x")
    signed.push("HEAD:refs/heads/release")
    signed.ask("D-1", "--wait")
    signed.agent("decision", "approve", "D-1", "--key", ana.private)
    approval = signed.rev()
    signed.finish(MS)
    team = Team.of(signed, server)
    side = team.side
    side.git("switch", "--quiet", "release")

    for commit in (approval, signed.rev()):
        side.git("cherry-pick", "-x", commit, code=1)
        side.agent("resolve")
        side.git("cherry-pick", "--continue")

    side.push("release")
    assert story(side, "D-1") == [f"{ASKED} (inferred)", f"approved by {LEAD}"]
    assert milestones(side)["MS-001"][1] == "passed"
    side.git("merge", "--no-edit", "origin/main")
    team.land()
    assert story(signed, "D-1") == [ASKED, f"approved by {LEAD}"]
    assert states(signed) == ["planned", "in_progress", "passed"]


@pytest.mark.parametrize("verbs", [["start"], ["start", "pass"]], ids=["clean", "conflict"])
def test_a_backport_carries_a_step_without_what_it_depended_on(repo, server, verbs):
    planned = [
        {"title": title, "assertions": [{"text": "Ok", "command": "true"}]} for title in "ab"
    ]
    planned[1]["depends_on"] = [1]
    repo.plan({"id": "M-x", "title": "Move", "milestones": planned})
    repo.push("HEAD:refs/heads/release")
    repo.finish(MS)
    for verb in verbs:
        repo.agent("milestone", verb, "M-x/MS-002", "--as", AGENT)
    team = Team.of(repo, server)
    side = team.side
    side.git("switch", "--quiet", "release")

    if side.git("cherry-pick", "-x", "origin/main", code=None).code:
        side.agent("resolve")
        side.git("cherry-pick", "--continue")

    side.push("release")
    assert side.json("verify")["ok"]
    assert milestones(side) == {"MS-001": ("a", "planned"), "MS-002": milestones(repo)["MS-002"]}
    assert story(side, "M-x/MS-002")[-1] == story(repo, "M-x/MS-002")[-1]
    team.settle("merge main in")


def test_an_old_version_from_a_branchs_own_history_is_no_backport(repo, server):
    repo.ask("D-1", "--wait")
    repo.agent("decision", "reject", "D-1")
    side = Team.of(repo, server).side

    side.git("restore", "--source=HEAD~", ".agent/waitpoints")

    assert side.commit(code=1).rules == {"waitpoint-decision"}


def test_a_branch_cut_before_init_is_left_alone_and_merges(team):
    side = team.side
    root = side.git("rev-list", "--max-parents=0", "HEAD").out.strip()
    side.git("switch", "--quiet", "-c", "old", root)
    side.commit_file("app.py", "")
    side.push("old")
    log = team.main.json("log")

    assert team.meet("merge main in") == 0

    team.land()
    assert team.main.json("log") == log


def test_a_reverted_branch_keeps_its_records_and_can_be_applied_again(team):
    side = team.side
    decide(side, "D-1")
    take(side, "start", "pass")
    side.commit_file("app.py", "")
    team.meet("merge into main")
    team.land()
    side.git("revert", "--no-edit", "-m1", "HEAD")
    revert = side.rev()
    assert "record-deleted" in side.push(code=1).rules

    side.agent("repair")
    team.land()
    assert not (side.path / "app.py").exists()
    # A milestone's page is free text, which a revert may change.
    assert side.git("diff", f"{revert}~", "--", ".agent", ":!*/MS-*.md").out == ""

    side.git("revert", "--no-edit", revert)
    team.land()
    assert (side.path / "app.py").exists()
    assert story(side, "D-1") == [ASKED, f"approved by {CY}"]
    assert story(side, MS)[2:] == [f"passed by {AGENT}", f"planned by {CY} (inferred) (illegal)"]


def test_the_log_follows_ancestry_when_clocks_run_backward(team):
    def at(year):
        return {f"GIT_{role}_DATE": f"{year}-01-01T00:00:00Z" for role in ("AUTHOR", "COMMITTER")}

    team.side.agent("milestone", "start", MS, "--as", AGENT, env=at(2037))
    team.side.agent("milestone", "fail", MS, "--as", AGENT, env=at(2001))
    team.main.ask("D-1")
    team.meet("merge main in")
    team.side.agent("milestone", "start", MS, "--as", AGENT, env=at(1999))

    team.land()
    assert states(team.main) == ["planned", "in_progress", "failed", "in_progress"]


def test_a_merge_that_drops_the_other_side_is_refused_and_repair_keeps_both(team):
    repo, side = team.main, team.side
    decide(side, "D-1")
    side.finish("M-x/MS-002")
    side.push("topic")
    repo.finish(MS)
    repo.git("fetch", "--quiet")
    repo.git("merge", "--no-edit", "-s", "ours", "origin/topic")
    repo.ask("D-2")
    assert {"record-deleted", "illegal-step"} <= repo.push(code=1).rules

    repo.agent("repair")

    repo.push()
    assert repo.json("verify")["ok"]
    assert [status for _, status in milestones(repo).values()] == ["passed", "passed", "planned"]
    assert story(repo, "D-1") == [ASKED, f"approved by {CY}"]


def test_a_merge_that_picks_one_of_two_verdicts_is_refused_until_they_are_asked_again(repo, server):
    repo.ask("D-1")
    team = Team.of(repo, server)
    repo.agent("decision", "reject", "D-1")
    team.side.agent("decision", "approve", "D-1")
    team.sync()
    team.side.git("merge", "--no-edit", "-s", "ours", "origin/main", code=1)
    team.side.git("commit", "--no-edit", "--no-verify")
    team.side.ask("D-2")
    assert team.side.push("topic", code=1).rules == {"illegal-step"}

    team.side.agent("resolve")

    team.land()
    assert f"rejected by {LEAD}" in repo.json("show", "D-1")["rationale"]
