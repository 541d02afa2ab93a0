"""Which commit a clone takes for the tip of the default branch."""

from git_agent.git.default_branch import default_branch
from git_agent.git.process import Git
from git_agent.git.repository import Repository


def found_in(repo):
    branch = default_branch(Repository(Git.here().elsewhere(repo.path)))
    return branch and (branch.name, branch.tip)


def test_the_remotes_head_outranks_the_usual_names_and_the_setting_outranks_both(plain, tmp_path):
    plain.git("switch", "--create", "trunk")
    clone = plain.clone(tmp_path / "clone", "--origin=Work")
    assert found_in(clone) == ("trunk", plain.rev())

    clone.git("config", "agent.defaultBranch", "main")
    assert found_in(clone) == ("main", plain.rev())


def test_the_local_branch_counts_only_while_it_is_ahead(plain, tmp_path):
    clone = plain.clone(tmp_path / "clone")
    local = clone.commit_file("ours", "")
    assert found_in(clone) == ("main", local)

    published = plain.commit_file("theirs", "")
    clone.git("fetch")
    assert found_in(clone) == ("main", published)


def test_a_clone_of_a_fork_follows_the_remote_that_main_tracks(plain, tmp_path):
    clone = plain.clone(tmp_path / "fork").clone(tmp_path / "clone")
    newer = plain.commit_file("theirs", "")
    clone.git("remote", "add", "--fetch", "upstream", plain.path)
    clone.git("branch", "--set-upstream-to=upstream/main")

    assert found_in(clone) == ("main", newer)


def test_an_only_branch_is_the_default_and_of_two_odd_names_neither_is(plain):
    plain.git("branch", "--move", "one")
    assert found_in(plain) == ("one", plain.rev())

    plain.git("branch", "two")
    assert found_in(plain) is None
