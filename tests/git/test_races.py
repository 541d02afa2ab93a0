"""Writers that run at the same moment, as real processes."""

from support.pause import pause, start_agent

APPROVE = ("decision", "approve", "D-1")


def test_twenty_writers_make_twenty_commits(repo):
    start = repo.rev()
    request = ("decision", "request", "Why?", "--action", "lifestyle", "--resource")
    writers = [start_agent(repo, *request, f"r{n}") for n in range(20)]
    outputs = [writer.communicate()[0] for writer in writers]

    assert [writer.returncode for writer in writers] == [0] * 20, outputs
    assert len(repo.git("rev-list", f"{start}..").out.split()) == 20
    assert len(repo.json("list", "decisions")) == 20
    assert repo.status() == ""


def test_of_two_verdicts_one_wins_and_the_other_is_told(repo):
    repo.ask("D-1")
    first = pause(repo, "after commit-tree", *APPROVE)
    second = start_agent(repo, "decision", "reject", "D-1")

    assert first.resume()[0] == 0
    assert "D-1 is approved" in second.communicate()[0]
    assert second.returncode == 1
    assert repo.state_of("D-1") == "approved"


def test_a_write_goes_on_top_of_a_plain_commit_of_code(repo):
    repo.ask("D-1")
    writer = pause(repo, "after commit-tree", *APPROVE)
    mine = repo.commit_file("code", "")

    assert writer.resume()[0] == 0
    assert (repo.rev("HEAD~"), repo.state_of("D-1"), repo.status()) == (mine, "approved", "")


def test_a_repair_goes_on_top_of_a_plain_commit_of_code(repo):
    repo.ask("D-1")
    repo.git("rm", ".agent/decisions/D-1.json")
    repo.git("commit", "--no-verify", "-m", "chore: tidy up")
    writer = pause(repo, "after commit-tree", "repair")
    mine = repo.commit_file("code", "")

    assert writer.resume()[0] == 0
    assert (repo.rev("HEAD~"), repo.state_of("D-1"), repo.status()) == (mine, "open", "")


def test_a_write_that_loses_to_a_plain_commit_leaves_no_trace(repo):
    repo.ask("D-1")
    writer = pause(repo, "before read-tree", *APPROVE)
    mine = repo.commit_file(".agent/README.md", "")

    code, output = writer.resume()
    assert code == 3 and "nothing was written" in output
    assert (repo.rev(), repo.status()) == (mine, "")
    repo.agent(*APPROVE)


def test_a_plain_commit_that_takes_the_change_with_it_is_reported_and_not_undone(repo):
    repo.ask("D-1")
    writer = pause(repo, "before update-ref", *APPROVE)
    repo.commit_file("code", "")

    assert "went in as part of it" in writer.resume()[1]
    assert (repo.state_of("D-1"), repo.status()) == ("approved", "")


def test_a_write_waits_for_a_lock_that_someone_holds_for_a_moment(repo):
    repo.ask("D-1")
    lock = repo.write(".git/index.lock", "")
    writer = pause(repo, "before update-index", *APPROVE, stop_clock=True)
    lock.unlink()

    assert writer.resume()[0] == 0
    assert (repo.state_of("D-1"), repo.status()) == ("approved", "")


def test_a_hook_that_vetoes_the_ref_leaves_everything_as_it_was(repo):
    repo.write(".git/hooks/reference-transaction", "#!/bin/sh\nexit 1\n").chmod(0o755)

    assert (
        "nothing was written"
        in repo.agent("mission", "create", "Move", "--milestone", "Go", code=3).err
    )
    assert repo.status() == ""
    assert [path.name for path in (repo.path / ".agent").iterdir()] == ["policy.toml"]
