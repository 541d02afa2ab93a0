"""Claims between worktrees and clones, against a real server."""

import json
import subprocess

import pytest

from git_agent.git.process import Git
from git_agent.git.repository import Repository
from git_agent.history.project import ProjectView
from git_agent.missions.claims import Claims
from support.prepared import built_once
from support.process import HUNG_SECONDS

ONE, TWO, THREE = (f"M-x/MS-00{number}" for number in (1, 2, 3))
_LOCK_MAIN = '#!/bin/sh\n[ "$1" != refs/heads/main ] || { echo "main is locked"; exit 1; }\n'


def add_hook(repo, name, script):
    hook = repo.write(name, script)
    hook.chmod(0o755)
    return hook


@pytest.fixture
@built_once
def origin(repo, tmp_path):
    """A server with no hook. Its mission has two free milestones, and a third after the first."""
    repo.mission()
    repo.agent("milestone", "add", "M-x", "Last", "--depends-on", "1", "--optional")
    return repo.clone(tmp_path / "origin.git", "--bare")


@pytest.fixture
def clones(origin, tmp_path):
    return [origin.clone(tmp_path / name) for name in "ab"]


def start_next(repo, actor=None):
    return repo.json("next", "--start", "--as", actor or f"agent:{repo.path.name}")


def branch_of(repo):
    return repo.git("branch", "--show-current").out.strip()


def claimed(repo):
    opened = Repository(Git.here().elsewhere(repo.path))
    try:
        own = Claims(ProjectView(opened)).own()
        return own[-1].id if own else None
    finally:
        opened.store.close()


def team(repo, *options):
    return {one["id"]: one for one in repo.json("status", *options)["missions"][0]["milestones"]}


def start_at_once(repos):
    line = ["git", "agent", "next", "--start", "--json", "--as", "agent:same"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    running = [subprocess.Popen(line, cwd=one.path, **pipes) for one in repos]
    answers = [json.loads(one.communicate(timeout=HUNG_SECONDS)[0]) for one in running]
    assert [one.returncode for one in running] == [0] * len(repos), answers
    return answers


@pytest.mark.parametrize(("racers", "has_our_hook"), [(20, False), (3, True)])
def test_racing_clones_get_different_milestones(repo, tmp_path, racers, has_our_hook):
    repo.mission(milestones=racers)
    server = repo.clone(tmp_path / "server.git", "--bare")
    add_hook(server, "hooks/update", _LOCK_MAIN)
    if has_our_hook:
        server.agent("hooks", "install", "--server")
    clones = [server.clone(tmp_path / f"clone-{number}") for number in range(racers)]

    answers = start_at_once(clones)

    assert len({one["id"] for one in answers}) == racers
    assert all(one["shared"] for one in answers)
    assert {clone.rev("main") for clone in clones} == {server.rev("main")}
    clones[0].push()


def test_worktrees_with_no_remote_share_their_claims(repo, tmp_path):
    repo.mission()
    trees = [repo.worktree(tmp_path / name, name) for name in "ab"]
    answers = start_at_once(trees)
    assert {one["id"] for one in answers} == {ONE, TWO}
    assert [one["branch"] for one in answers] == ["a", "b"]

    refusal = trees[0].agent("milestone", "start", answers[1]["id"], code=1).err
    assert "held by agent:same on b, since 2" in refusal
    assert "no milestone is ready" in repo.agent("next", "--start", code=1).err


def test_a_rerun_goes_on_and_a_namesake_branch_does_not(clones):
    a, b = clones
    for clone in clones:
        clone.git("switch", "--create", "work")
    assert start_next(a, "agent:same")["id"] == ONE
    assert start_next(b, "agent:same")["id"] == TWO
    again = start_next(a, "agent:same")
    assert (again["id"], again["commit"]) == (ONE, None)
    assert (claimed(a), claimed(b)) == (ONE, TWO)


def test_a_run_that_was_killed_after_its_claim_is_finished(clones):
    a, _ = clones
    a.git("switch", "--detach")
    branch = start_next(a)["branch"]
    a.git("switch", "--detach", "main")
    a.git("branch", "-D", branch)

    assert start_next(a)["id"] == ONE
    assert (branch_of(a), a.state_of(ONE)) == (branch, "in_progress")


def test_work_moves_on_as_it_passes_and_lands(clones):
    a, b = clones
    first = start_next(a)["branch"]
    a.agent("milestone", "pass", ONE, "--as", "agent:a")
    a.push()
    passed = team(b, "--fetch")[ONE]
    assert (passed["status"], passed["holder"], passed["branch"]) == ("passed", "agent:a", first)
    assert passed["waits_for"] == ["landing"]
    assert team(b)[THREE]["waits_for"] == ["MS-001"]

    assert start_next(a)["id"] == TWO
    assert a.state_of(ONE) == "planned"  # The new branch holds none of the first one's work.
    a.push(f"{first}:main")
    assert start_next(b)["id"] == THREE
    assert "MS-001" not in b.git("ls-tree", "-r", "origin/agent-board").out


def test_uncommitted_work_stays_and_a_failed_start_frees_the_milestone(clones):
    a, b = clones
    b.commit_file("new.txt", "theirs\n")
    b.push()
    a.write("new.txt", "mine\n")
    assert "new.txt" in a.agent("next", "--start", code=1).err
    assert (branch_of(a), (a.path / "new.txt").read_text()) == ("main", "mine\n")
    assert start_next(b)["id"] == ONE

    a.write("README.md", "Edited.\n")
    before = a.status()
    assert start_next(a)["id"] == TWO
    assert (a.status(), a.rev("HEAD~")) == (before, a.rev("main"))


def test_the_taker_is_shown_the_old_work_and_the_loser_is_told(clones):
    a, b = clones
    branch = start_next(a)["branch"]
    a.agent("handoff", "create", "--next", "Add retries", "--as", "agent:a")
    a.push()
    b.git("switch", "--create", "b")
    assert f"agent:a on {branch}" in b.agent("milestone", "start", ONE, code=1).err

    taken = b.json("milestone", "start", ONE, "--take", "--as", "agent:b")
    assert taken["previous"]["commit"] == a.rev()
    assert taken["previous"]["handoff"]["next_action"] == "Add retries"
    assert f"taken from {branch} by agent:b on b" in a.agent("next", "--fetch").err
    assert "submit" not in a.json("resume", "--as", "agent:a")["next"]
    assert start_next(a)["id"] == TWO


def test_a_release_frees_a_milestone_that_a_branch_still_shows_as_begun(clones):
    a, b = clones
    start_next(a)
    a.push()
    assert [one["id"] for one in b.json("next", "--fetch")] == [TWO]
    a.agent("milestone", "release", ONE)
    b.git("fetch")
    assert start_next(b)["id"] == ONE
    assert branch_of(b) != branch_of(a)


def test_accepting_a_handoff_moves_the_claim(clones):
    a, b = clones
    branch = start_next(a)["branch"]
    a.agent("handoff", "create", "--id", "H-1", "--as", "agent:a")
    a.push()
    b.git("fetch")
    b.git("switch", "--create", "b", f"origin/{branch}")
    b.agent("handoff", "accept", "H-1", "--as", "agent:b")
    held = team(a, "--fetch")[ONE]
    assert (held["holder"], held["branch"], claimed(a), claimed(b)) == ("agent:b", "b", None, ONE)


def test_a_named_start_pushes_only_to_a_published_board(origin, clones):
    a, b = clones
    assert not a.json("milestone", "start", TWO)["shared"]
    assert "agent-board" not in origin.git("branch").out
    start_next(b)
    a.git("switch", "--create", "a")
    assert claimed(a) == TWO
    assert a.json("milestone", "release", TWO)["shared"]


def test_work_goes_on_where_the_board_cannot_be_pushed(origin, clones):
    a, b = clones
    hook = add_hook(origin, "hooks/update", "#!/bin/sh\nexit 1\n")
    started = start_next(a)
    assert started["id"] == ONE and "not yet shared" in started["notices"][-1]
    assert a.json("status")["remote"]["has_unshared"]

    hook.unlink()
    assert start_next(b)["id"] == ONE
    moved = start_next(a)
    assert moved["id"] == TWO and f"{ONE} is held by agent:b" in " ".join(moved["notices"])


def test_nothing_starts_in_a_mission_that_the_default_branch_has_blocked(clones):
    a, b = clones
    a.git("switch", "--create", "a")
    a.commit_file("code.py", "")
    b.agent("mission", "block", "M-x", "-m", "Hold on")
    b.push()
    assert "blocked on the default branch" in a.agent("next", "--start", code=1).err


def test_resolve_names_who_else_started_the_milestone(clones):
    a, b = clones
    a.agent("milestone", "start", ONE, "--as", "agent:a")
    a.push()
    b.agent("milestone", "start", ONE, "--as", "agent:b")
    b.git("pull", "--rebase", code=1)
    assert "in_progress by agent:a over in_progress by agent:b" in b.agent("resolve").out


def test_status_shows_the_question_that_a_holder_waits_for_until_it_is_answered(
    signed, server, ana, tmp_path
):
    signed.mission()
    signed.push()
    worker = server.clone(tmp_path / "a")
    branch = start_next(worker)["branch"]
    worker.ask("D-1")
    worker.agent("sync")
    assert team(signed, "--fetch")[ONE]["waits_for"] == ["D-1"]
    assert [(one["id"], one["branch"]) for one in signed.json("status")["waiting"]] == [
        ("D-1", branch)
    ]
    signed.agent("approve", "D-1", "--key", ana.private)
    assert team(signed)[ONE]["waits_for"] == []

    worker.agent("milestone", "pass", ONE, "--as", "agent:a")
    worker.push("HEAD:main")
    assert signed.json("sync")["dropped"] == [ONE]

    signed.git("switch", "--create", "unpushed")
    signed.agent("mission", "block", "M-x", "-m", "Hold on", "--key", ana.private)
    assert f"{TWO} is stopped" in worker.agent("next", "--start", code=1).err
