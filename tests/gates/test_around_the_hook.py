"""What a forge does by itself: a pull request's refs, a rename, and a tag that meets no hook."""

import pytest

pytest_plugins = ["support.guarded"]


def unapproved(repo, *options):
    result = repo.json("verify", "--gates", *options, code=None)
    assert result["ok"] == all(one["approved"] for one in result["refs"])
    return [one["ref"] for one in result["refs"] if not one["approved"]]


def past_the_hook(project, refspec):
    project.server.git("fetch", "--quiet", "--no-tags", project.path, refspec)


def test_a_bad_record_may_wait_at_a_requests_ref_and_goes_no_further(guarded):
    guarded.branch("bad", {".agent/decisions/D-bad.json": "{"})
    parked = ["refs/pull/1/head", "refs/merge-requests/1/head", "refs/for/main"]
    guarded.push(*(f"HEAD:{ref}" for ref in parked))

    others = ["refs/heads/side", "refs/heads/main", "refs/tags/t", "refs/pulls/1", "refs/notes/x"]
    said = guarded.refusal("HEAD:refs/pull/2/head", *(f"HEAD:{ref}" for ref in others)).err
    assert set(said.partition("refuses the push to ")[2].split("\n")[0].strip().split(", ")) == set(
        others
    )
    guarded.server.git("symbolic-ref", "refs/pull/3/head", "refs/heads/main")
    guarded.refusal("HEAD:refs/pull/3/head")


@pytest.mark.parametrize("names", [["trunk"], ["prod", "live"]])
def test_a_renamed_default_branch_keeps_its_gate(guarded, tmp_path, names):
    old = "main"
    for name in names:
        guarded.server.git("branch", "--move", old, old := name)
        guarded.branch(f"to-{name}", {"src/a.py": "a = 2\n"})
        assert f"{name} has the gate of main" in guarded.refusal(f"HEAD:{name}").err
    clone = guarded.server.clone(tmp_path / "clone")
    clone.commit_file("src/a.py", "a = 2\n")
    assert clone.agent("review", code=1).rules == {"merge-gate"}

    guarded.push("main")
    assert guarded.refusal(f"HEAD:{old}").rules == {"merge-gate"}
    clone.git("fetch", "--quiet")
    clone.git("config", "agent.formerDefaultBranch", "main")  # As the pipelines do.
    assert clone.agent("review", code=1).rules == {"merge-gate"}
    clone.agent("decision", "request", "May I?", "--merge-into", old, "--id", "D-m", "--as", "bot")
    clone.agent("decision", "approve", "D-m", "--key", guarded.ana.private)
    clone.push()
    assert unapproved(guarded.server) == []


def test_another_branch_that_is_made_the_default_gains_no_gate(guarded):
    guarded.push("main:refs/heads/develop")
    guarded.server.git("symbolic-ref", "HEAD", "refs/heads/develop")
    guarded.commit_file("src/a.py", "a = 2\n")
    guarded.push("HEAD:develop")
    guarded.refusal("HEAD:main")


def test_verify_finds_each_protected_tip_that_met_no_hook(guarded):
    guarded.branch("one", {"src/a.py": "a = 'draft'\n"})
    guarded.commit_file("src/a.py", "a = 2\n")
    guarded.allow("D-one", "--merge-into", "main")
    guarded.commit_file("notes.md", "Not gated.\n")
    guarded.allow("D-v1", "--release", "v1")
    guarded.push("HEAD:main")
    guarded.push("HEAD:refs/tags/v1", "HEAD:refs/heads/stable/1")
    approved = guarded.rev()
    assert unapproved(guarded.server) == []

    guarded.commit_file("src/a.py", "a = 1\n", "revert: go back to a version that once was fine")
    for ref in ("refs/tags/v2", "refs/heads/stable/2", "refs/tags/free"):
        past_the_hook(guarded, f"HEAD:{ref}")
    guarded.server.git("tag", "v3", approved)
    tags = ["refs/tags/v2", "refs/tags/v3"]
    assert unapproved(guarded.server) == ["refs/heads/stable/2", *tags]

    guarded.git("fetch", "--quiet", "--tags", "origin")
    said = guarded.agent("verify", "--gates", code=1)
    assert (
        said.rules == {"unapproved-tip"} and "src/a.py is gated on refs/heads/stable/2" in said.out
    )
    past_the_hook(guarded, "HEAD:main")
    assert "refs/heads/main" in unapproved(guarded.server)
    assert unapproved(guarded.server, "--trust", guarded.rev()) == []


@pytest.mark.parametrize("start", ["unguarded", "unguarded~2"])
def test_verify_finds_a_change_on_a_branch_begun_before_the_protection(guarded, start):
    guarded.branch("early", {"src/c.py": "c = 1\n"}, start)
    guarded.git("merge", "--no-edit", "--no-verify", "main")
    past_the_hook(guarded, "HEAD:main")
    assert unapproved(guarded.server) == ["refs/heads/main"]


def merge_holding(project, content, *parents):
    """Merge with all the records of both sides, and this content in src/a.py."""
    project.git("switch", "--quiet", "--detach", parents[0])
    project.git("merge", "--no-ff", "--no-commit", "--strategy-option=ours", parents[1])
    project.write("src/a.py", content)
    project.git("commit", "--quiet", "--all", "--no-verify", "--no-edit")


@pytest.mark.parametrize("parents", [("three", "side"), ("side", "three")], ids="-".join)
@pytest.mark.parametrize("side", ["behind", "rival"])
def test_verify_finds_a_merge_that_drops_an_approved_version(guarded, side, parents):
    guarded.approved_branch("two", {"src/a.py": "a = 2\n"})
    guarded.approved_branch("three", {"src/a.py": "a = 3\n"}, "two" if side == "behind" else "main")
    guarded.push("three:main")
    guarded.branch("side", {"notes.md": "Not gated.\n"}, "two")
    merge_holding(guarded, "a = 2\n", *parents)
    assert guarded.refusal().rules == {"merge-gate"}
    past_the_hook(guarded, "HEAD:main")
    assert unapproved(guarded.server) == ["refs/heads/main"]

    guarded.commit_file("src/a.py", "a = 3\n")
    past_the_hook(guarded, "HEAD:main")
    assert unapproved(guarded.server) == []


def test_verify_finds_an_older_version_that_comes_back_after_the_merge(guarded):
    guarded.approved_branch("two", {"src/a.py": "a = 2\n"})
    guarded.branch("side", {"notes.md": "Not gated.\n"})
    merge_holding(guarded, "a = 'draft'\n", "side", "two")
    guarded.commit_file("src/a.py", "a = 1\n")
    past_the_hook(guarded, "HEAD:main")
    assert unapproved(guarded.server) == ["refs/heads/main"]


def test_verify_finds_a_merge_that_drops_a_trusted_version(guarded):
    guarded.branch("read", {"src/a.py": "a = 2\n"})
    guarded.branch("side", {"notes.md": "Not gated.\n"})
    merge_holding(guarded, "a = 1\n", "side", "read")
    past_the_hook(guarded, "HEAD:main")
    assert unapproved(guarded.server, "--trust", guarded.rev("read")) == ["refs/heads/main"]


def test_verify_finds_a_return_to_the_lower_change_of_a_stack(guarded):
    guarded.approved_branch("two", {"src/a.py": "a = 2\n"})
    guarded.approved_branch("three", {"src/a.py": "a = 3\n"}, "two")
    merge_holding(guarded, "a = 3\n", "main", "three")
    guarded.push("HEAD:main")
    assert unapproved(guarded.server) == []

    guarded.commit_file("src/a.py", "a = 2\n")
    assert guarded.refusal().rules == {"merge-gate"}
    past_the_hook(guarded, "HEAD:main")
    assert unapproved(guarded.server) == ["refs/heads/main"]


@pytest.mark.parametrize("parents", [("top", "end"), ("end", "top")], ids="-".join)
def test_verify_accepts_two_approved_edits_of_one_file_as_the_hook_does(guarded, parents):
    middle = "".join(f"line {number}\n" for number in range(20))
    guarded.approved_branch("base", {"src/a.py": middle})
    guarded.push("HEAD:main")
    guarded.approved_branch("top", {"src/a.py": f"top\n{middle}"}, "base")
    guarded.approved_branch("end", {"src/a.py": f"{middle}end\n"}, "base")
    guarded.push("top:main")
    merge_holding(guarded, f"top\n{middle}end\n", *parents)
    guarded.push("HEAD:main")
    assert unapproved(guarded.server) == []


def test_verify_accepts_a_stack_that_lands_at_once_and_a_branch_from_its_middle(guarded):
    guarded.approved_branch("two", {"src/a.py": "a = 2\n"})
    guarded.approved_branch("three", {"src/a.py": "a = 3\n"}, "two")
    guarded.push("three:main")
    assert unapproved(guarded.server) == []
    guarded.branch("side", {"notes.md": "Not gated.\n"}, "two")
    merge_holding(guarded, "a = 3\n", "side", "three")
    guarded.push("HEAD:main")
    assert unapproved(guarded.server) == []
