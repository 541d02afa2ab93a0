"""Two branches work on one mission or one run, and `resolve` settles it."""

import pytest

from support.branches import WAYS, Team, milestones, story, text
from support.prepared import built_once
from support.repos import AGENT

PLAN = ".agent/missions/M-x/mission-plan.md"
CONTRACT = ".agent/missions/M-x/validation-contract.json"


@pytest.fixture
@built_once
def team(repo, server):
    repo.mission("M-x")
    return Team.of(repo, server)


def add_milestone(repo, title, command, *options):
    id = repo.json("milestone", "add", "M-x", title, *options, "--as", title)["id"]
    repo.agent("contract", "add", id, f"{title} works", "--command", command)
    return id


def commands_in(repo):
    sections = repo.read_json(CONTRACT)["milestones"]
    return {s["milestone_id"]: [a["command"] for a in s["assertions"]] for s in sections}


@pytest.mark.parametrize("way", [*WAYS[1:], "cherry-pick", "squash"])
def test_milestones_added_on_both_sides_are_renumbered_with_all_that_is_theirs(team, way):
    repo, side = team.main, team.side
    repo.finish(add_milestone(repo, "ours", "echo ours"))
    id = add_milestone(side, "theirs", "echo theirs")
    side.agent("milestone", "start", id, "--as", "theirs")
    side.agent("milestone", "pass", id, "-m", "A note of theirs.", "--as", "theirs")
    add_milestone(side, "later", "echo later", "--depends-on", "MS-003")

    team.settle(way)

    ids = {title: id for id, (title, _) in milestones(repo).items()}
    theirs = ids["theirs"]
    assert ids["ours"] == "MS-003" and len(ids) == 5
    assert milestones(repo)[theirs] == ("theirs", "passed")
    assert all(commands_in(repo)[ids[t]] == [f"echo {t}"] for t in ("ours", "theirs", "later"))
    assert repo.json("show", f"M-x/{ids['later']}")["depends_on"] == [theirs]
    page = text(repo, f"milestones/{theirs}.md")
    assert page.startswith(f"# {theirs}: theirs") and "A note of theirs." in page
    assert "theirs" not in text(repo, "milestones/MS-003.md") + text(repo, "milestones/MS-003.json")
    sections = {part[:6]: part for part in text(repo, "command-log.md").split("## ")}
    assert "echo theirs" in sections[theirs] and "echo theirs" not in sections["MS-003"]
    steps = [f"{state} by theirs" for state in ("planned", "in_progress", "passed")]
    assert story(repo, f"M-x/{theirs}") == steps
    assert story(repo, "M-x/MS-003")[0] == "planned by ours" and len(story(repo, "M-x/MS-003")) == 3


def test_a_branch_goes_on_with_the_old_number_after_its_milestone_was_renumbered(team):
    repo, side = team.main, team.side
    add_milestone(repo, "ours", "true")
    id = add_milestone(side, "theirs", "echo theirs")
    team.settle("merge into main")
    side.git("switch", "--quiet", "topic")
    side.finish(id)

    team.settle("merge into main")

    assert milestones(repo)["MS-003"] == ("ours", "planned")
    assert milestones(repo)["MS-004"] == ("theirs", "passed")


@pytest.mark.parametrize("way", ["merge main in", "am"])
def test_assertions_added_on_both_sides_are_renumbered_with_their_evidence(team, way):
    for clone, word in ((team.main, "ours"), (team.side, "theirs")):
        clone.agent("contract", "add", "M-x/MS-001", word, "--command", f"echo {word}")
        clone.agent("milestone", "validate", "M-x/MS-001")

    team.settle(way)

    repo = team.main
    assert commands_in(repo)["MS-001"] == ["true", "echo ours", "echo theirs"]
    results = repo.read_json(".agent/missions/M-x/milestones/MS-001.json")["results"]
    found = {one["assertion_id"]: one["command"] for one in results}
    assert found == {"VC-001": "true", "VC-002": "echo ours", "VC-003": "echo theirs"}
    assert text(repo, "command-log.md").count("\n- ") == 4


@pytest.mark.parametrize("way", WAYS[1:])
def test_each_milestone_takes_its_further_version_and_no_prose_is_lost(team, way):
    repo, side = team.main, team.side
    repo.finish("M-x/MS-001")
    repo.agent("milestone", "start", "M-x/MS-002", "--as", "one")
    side.agent("milestone", "start", "M-x/MS-001", "--as", "two")
    side.agent("milestone", "fail", "M-x/MS-001", "-m", "It broke.", "--as", "two")
    side.finish("M-x/MS-002")
    plan = text(repo, "mission-plan.md")
    repo.commit_file(PLAN, f"\ufeff{plan}Ours.\n".replace("\n", "\r\n"))
    side.commit_file(PLAN, f"{plan}Theirs.")

    team.settle(way)

    assert [status for _, status in milestones(repo).values()] == ["passed", "passed"]
    assert text(repo, "mission-plan.md") == f"\ufeff{plan}Ours.\nTheirs.\n".replace("\n", "\r\n")
    assert "It broke." in text(repo, "milestones/MS-001.md")
    repo.agent("mission", "complete", "M-x")


@pytest.mark.parametrize(
    ("way", "finisher"), [("merge main in", "main"), ("merge main in", "side"), ("rebase", "side")]
)
def test_completing_against_new_work_keeps_the_default_branchs_side(repo, server, way, finisher):
    repo.mission("M-x", milestones=1)
    repo.finish("M-x/MS-001")
    team = Team.of(repo, server)
    finishes, adds = (repo, team.side) if finisher == "main" else (team.side, repo)
    finishes.agent("mission", "complete", "M-x")
    adds.agent("milestone", "add", "M-x", "More")

    if way == "rebase":  # Git finds no conflict, and runs no hook.
        assert team.meet(way) == 0
        team.side.agent("repair")
        team.land()
    else:
        team.settle(way)

    expected = ("completed", 1) if finisher == "main" else ("active", 2)
    assert (repo.state_of("M-x"), len(milestones(repo))) == expected


def test_a_draft_that_was_reworded_does_not_weaken_the_active_mission(repo, server):
    repo.mission("M-x", activate=False)
    team = Team.of(repo, server)
    repo.agent("mission", "activate", "M-x")
    team.side.agent("contract", "edit", "M-x/MS-001", "VC-001", "--command", "echo easier")
    team.side.agent("contract", "add", "M-x/MS-002", "More", "--command", "echo more")

    team.settle("merge main in")

    assert commands_in(repo) == {"MS-001": ["true"], "MS-002": ["true", "echo more"]}


@pytest.mark.parametrize("way", WAYS[1:])
def test_the_events_of_a_run_and_the_links_of_a_conversation_are_joined(repo, server, way):
    repo.agent("run", "start", "--id", "R-1", "--as", AGENT)
    repo.agent("conversation", "create", "Queues", "--id", "C-1")
    team = Team.of(repo, server)
    for clone, id in ((repo, "D-1"), (team.side, "D-2")):
        clone.agent("run", "exec", "R-1", "--verbatim", "--as", AGENT, "--", "echo", id)
        clone.ask(id)
        clone.agent("conversation", "link", "C-1", id)
    team.side.agent("run", "finish", "R-1", "--as", AGENT)

    team.settle(way)

    run = repo.json("show", "R-1")
    assert run["status"] == "completed"
    assert all(f"echo {id}" in str(run["events"]) for id in ("D-1", "D-2"))
    assert repo.json("show", "C-1")["decisions_refs"] == ["D-1", "D-2"]


def test_a_waiver_does_not_pass_to_the_milestone_that_has_its_number_now(team):
    add_milestone(team.main, "ours", "true")
    id = add_milestone(team.side, "theirs", "true")
    team.side.agent("milestone", "waive", id, "--request", "--id", "D-1", "--as", AGENT)
    team.side.agent("decision", "approve", "D-1")
    assert team.meet("rebase")
    assert "merge instead" in team.side.agent("resolve", code=1).err
    team.side.git("rebase", "--abort")

    team.settle("merge main in")

    assert "used" in team.main.agent("milestone", "waive", id, "--decision", "D-1", code=1).err


def test_of_two_approved_rewordings_the_default_branchs_is_kept(team):
    for clone, word in ((team.main, "ours"), (team.side, "theirs")):
        edit = ("contract", "edit", "M-x/MS-001", "VC-001", "--command", f"echo {word}")
        clone.agent("decision", "approve", clone.json(*edit, "--request", "--as", AGENT)["id"])
        clone.agent(*edit)

    team.settle("merge main in")

    assert commands_in(team.main)["MS-001"] == ["echo ours"]


def test_a_clash_that_git_gave_to_the_other_side_goes_to_the_default_branch(team):
    team.main.edit(".agent/missions/M-x/mission.json", status="canceled")
    team.main.commit()
    team.side.agent("mission", "cancel", "M-x")
    team.sync()
    team.side.git("merge", "--no-commit", "origin/main")

    team.side.agent("resolve")

    team.side.git("merge", "--continue")
    team.land()


def test_a_branch_that_was_settled_can_be_squashed_with_all_its_messages(repo, server):
    repo.mission("M-x")
    repo.ask("D-1")
    team = Team.of(repo, server)
    add_milestone(repo, "ours", "true")
    team.side.finish(add_milestone(team.side, "theirs", "true"))
    for clone in (repo, team.side):
        clone.agent("decision", "approve", "D-1")
    team.meet("merge main in")
    team.side.agent("resolve")
    team.side.git("commit", "-m", "Merge main")

    team.squash("topic", team.github_message("origin/main..topic"))

    assert story(repo, "M-x/MS-003") == ["planned by ours"]
    assert [step.split()[0] for step in story(repo, "M-x/MS-004")] == [
        "planned",
        "in_progress",
        "passed",
    ]


def test_a_cancellation_lands_though_its_branch_gave_up_a_squashed_step(repo, server):
    repo.mission("M-x", activate=False)
    team = Team.of(repo, server)
    side = team.side
    side.git("branch", "ending")
    side.agent("mission", "activate", "M-x")
    side.agent("milestone", "start", "M-x/MS-001")
    team.squash("topic", "The first step")
    side.git("switch", "--quiet", "ending")
    side.agent("mission", "cancel", "M-x")
    side.git("merge", "-s", "ours", "-m", "Merge\n\nAgent-Resolve: M-x (kept whole) by cy", "topic")
    side.git("switch", "--quiet", "-C", "topic")
    team.meet("squash")

    side.agent("resolve")
    side.commit("End it")

    team.land()
    assert (repo.state_of("M-x"), milestones(repo)["MS-001"][1]) == ("canceled", "in_progress")
    assert "kept whole" not in repo.message()


def test_a_rebase_that_flattens_a_merge_sets_aside_the_step_that_became_illegal(team):
    side, id = team.side, "M-x/MS-001"
    side.git("branch", "pause")
    side.agent("milestone", "start", id)
    side.git("switch", "pause")
    side.agent("mission", "block", "M-x")
    side.git("merge", "--no-edit", "topic")
    team.main.ask("D-1")

    team.meet("rebase")

    assert side.json("resolve")["next"] == "git agent repair"
    assert "milestone-start" in side.agent("repair").out
    team.land()
    assert milestones(team.main)["MS-001"][1] == "planned"
