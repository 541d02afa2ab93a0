"""A new protected branch starts at code that the default branch approved, or needs an approval."""

import pytest

pytest_plugins = ["support.guarded"]
STABLE = "refs/heads/stable/1"


def test_it_cannot_start_between_a_commit_and_its_revert(guarded):
    between = guarded.commit_file("src/a.py", "a = 'unapproved'\n")
    guarded.git("revert", "--no-edit", "HEAD")
    guarded.push("main")

    refusal = guarded.refusal(f"{between}:{STABLE}")
    assert refusal.rules == {"merge-gate"} and "never approved" in refusal.text

    guarded.request("D-v", "--release", "v1", "--commit", between)
    assert "+a = 'unapproved'" in guarded.approve("D-v").err

    guarded.git("switch", "--quiet", "--create", "x", between)
    guarded.request("D-x", "--merge-into", "stable/1")
    assert "+a = 'unapproved'" in guarded.approve("D-x").err
    guarded.push(f"x:{STABLE}")


@pytest.mark.parametrize("fork", ["main", "unguarded"])
def test_it_cannot_start_at_a_side_that_a_merge_threw_away(guarded, fork):
    guarded.branch("x", {"src/a.py": "a = 'unapproved'\n"}, fork)
    guarded.git("switch", "--quiet", "main")
    guarded.git("merge", "--quiet", "--no-edit", "--strategy=ours", "x")
    guarded.push("main")

    assert guarded.refusal(f"x:{STABLE}").rules == {"merge-gate"}


def test_it_may_start_between_stacked_changes_and_not_halfway_through_one(guarded):
    guarded.branch("half", {"src/a.py": "a = 2\n"})
    guarded.approved_branch("x", {"src/b.py": "b = 2\n"}, "half")
    guarded.approved_branch("y", {"src/c.py": "c = 1\n"}, "x")
    guarded.push("x:main")
    guarded.push("y:main")

    assert guarded.refusal(f"half:{STABLE}").rules == {"merge-gate"}
    guarded.push(f"x:{STABLE}")


def test_it_may_start_at_any_approved_state_however_main_has_moved_on(guarded):
    starts = [guarded.rev("unguarded~"), guarded.rev()]
    changes = [
        {"src/a.py": "a = 2\n"},
        {"src/a.py": "a = 3\n", "src/b.py": "b = 3\n"},
        {"src/a.py": "a = 2\n"},
    ]
    for number, files in enumerate(changes):
        guarded.approved_branch(f"x{number}", files, "HEAD")
        guarded.push("HEAD:main")
        starts.append(guarded.rev())
    guarded.commit_file("docs/a.md", "Not gated yet.\n")
    guarded.amend("protect", "main", "--path", "docs/")
    guarded.push("HEAD:main")
    guarded.agent("policy", "remove-approver", guarded.ana.name, "--sign-with", guarded.bo.private)
    guarded.push("HEAD:main")

    guarded.push(*(f"{start}:refs/heads/stable/{n}" for n, start in enumerate(starts)))
