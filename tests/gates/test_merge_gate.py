"""A server lets the gated paths of a branch change only as approved."""

import pytest

from git_agent.records import codec, gate_subject, layout
from git_agent.records.change_set import ChangeSet

pytest_plugins = ["support.guarded"]
CHANGE = {"src/a.py": "a = 2\n", "src/b.py": "b = 2\n"}


def point_submodule(repo, digit):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},vendor/lib")
    repo.git("commit", "--quiet", "-m", "build: move the library")


def test_only_gated_paths_need_an_approval_and_an_open_request_is_none(guarded):
    guarded.branch("x", {"docs/a.md": "Free.\n"})
    guarded.push("HEAD:main")
    guarded.commit_file("src/a.py", "a = 2\n")
    assert "no approval covers it" in guarded.refusal().text
    guarded.request("D-x", "--merge-into", "origin/main")
    refusal = guarded.refusal()
    assert refusal.rules == {"merge-gate"} and "D-x is open" in refusal.text

    guarded.approve("D-x")
    guarded.commit_file("docs/a.md", "Still free.\n")
    guarded.push("HEAD:main")


@pytest.mark.parametrize(
    ("tamper", "named"),
    [
        (lambda repo: repo.write("src/a.py", "a = 2 \n"), "src/a.py"),
        (lambda repo: (repo.path / "src/a.py").chmod(0o755), "src/a.py"),
        (lambda repo: repo.git("mv", "src/a.py", "a.py"), "src/a.py"),
        (lambda repo: repo.write("src/c.py", "c = 1\n"), "src/c.py"),
        (lambda repo: repo.write("src/b.py", "b = 1\n"), "src/b.py"),
    ],
    ids=["whitespace", "file mode", "rename", "one more file", "half of the change"],
)
def test_any_change_after_approval_is_refused_and_named(guarded, tamper, named):
    guarded.approved_branch("x", CHANGE)
    tamper(guarded)
    guarded.commit()

    refusal = guarded.refusal()
    assert refusal.rules == {"merge-gate"}
    assert f"D-x is stale: {named} changed" in refusal.text
    assert "git agent decision refresh D-x" in refusal.text


def test_a_submodule_pointer_is_gated_and_cannot_move_after_approval(guarded):
    (guarded.path / "vendor/lib").mkdir(parents=True)
    point_submodule(guarded, "1")
    guarded.request("D-x", "--merge-into", "main")
    assert f"+Subproject commit {'1' * 40}" in guarded.approve("D-x", "--allow-unseen").err
    point_submodule(guarded, "2")

    assert guarded.refusal().rules == {"merge-gate"}
    guarded.push("HEAD~:main")


def test_a_change_hidden_in_a_merge_commit_is_refused(guarded):
    guarded.approved_branch("x", CHANGE)
    guarded.git("switch", "--quiet", "main")
    guarded.git("merge", "--no-ff", "--no-commit", "x")
    guarded.commit_file("src/hidden.py", "evil = 1\n", "Merge branch 'x'")

    refusal = guarded.refusal()
    assert refusal.rules == {"merge-gate"} and "src/hidden.py" in refusal.text


@pytest.mark.parametrize("is_honest", [True, False], ids=["as asked", "with a false base"])
def test_a_spent_approval_cannot_bring_a_reverted_change_back(guarded, is_honest):
    guarded.branch("x", CHANGE)
    guarded.request("D-x", "--merge-into", "main")
    if not is_honest:
        claim_base(guarded, "D-x", guarded.rev("HEAD~"))
    guarded.approve("D-x")
    guarded.push("HEAD:main")
    guarded.approved_branch("undo", {"src/a.py": "a = 1\n", "src/b.py": "b = 1\n"}, "x")
    guarded.push("HEAD:main")
    guarded.branch("again", CHANGE, "undo")

    refusal = guarded.refusal()
    assert refusal.rules == {"merge-gate"} and "D-x is spent" in refusal.text


def claim_base(repo, id, base):
    (file,) = (repo.path / ".agent/changes").iterdir()
    change = ChangeSet.model_validate_json(file.read_text()).evolve(base=base)
    repo.write(layout.path_of(change), codec.dump(change))
    repo.edit(layout.decision(id), gate=gate_subject.merge("main", change.digest).as_json())
    repo.commit()


def test_gated_commits_cannot_come_by_way_of_a_side_branch(guarded):
    guarded.branch("x", CHANGE)
    guarded.push("x")

    assert guarded.refusal("x:main").rules == {"merge-gate"}
    assert guarded.refusal("x:refs/heads/stable/1").rules == {"merge-gate"}
    guarded.server.git("symbolic-ref", "refs/heads/master", "refs/heads/main")
    assert guarded.refusal("x:refs/heads/master").rules == {"merge-gate"}


def test_an_approval_is_for_one_target_branch(guarded):
    guarded.push("main:refs/heads/stable/1")
    guarded.approved_branch("x", CHANGE)

    assert guarded.refusal("x:stable/1").rules == {"merge-gate"}


def test_an_approved_change_survives_a_squash(guarded):
    guarded.approved_branch("x", CHANGE)
    guarded.git("switch", "--quiet", "main")
    guarded.git("merge", "--squash", "x")
    guarded.commit("feat: the title alone")
    guarded.push()


def test_an_approved_change_survives_a_rebase_over_unrelated_work(guarded):
    guarded.approved_branch("x", CHANGE)
    guarded.approved_branch("y", {"src/c.py": "c = 1\n"})
    guarded.push("y:main")
    guarded.git("rebase", "--quiet", "y", "x")
    guarded.push("x:main")


def test_one_push_carries_approved_changes_side_by_side_and_one_upon_another(guarded):
    guarded.approved_branch("x", CHANGE)
    guarded.approved_branch("y", {"src/c.py": "c = 1\n"})
    guarded.git("switch", "--quiet", "main")
    guarded.git("merge", "--quiet", "--no-edit", "x", "y")
    guarded.approved_branch("z", {"src/a.py": "a = 3\n"})
    guarded.push("z:main")


def test_a_stacked_branch_keeps_its_approval_when_the_one_below_lands(guarded):
    guarded.approved_branch("x", CHANGE)
    guarded.approved_branch("y", {"src/c.py": "c = 1\n"}, "x")
    guarded.push("x:main")
    guarded.push("y:main")


def test_a_protection_with_a_quorum_needs_as_many_approvers(guarded):
    guarded.amend("protect", "main", "--path", "src/a.py", "--quorum", "2")
    guarded.push()
    guarded.approved_branch("x", CHANGE)
    assert guarded.refusal().rules == {"merge-gate"}
    guarded.approve("D-x", key=guarded.bo)
    guarded.push("x:main")


def test_an_expired_approval_opens_nothing(guarded):
    guarded.branch("x", CHANGE)
    guarded.request("D-x", "--merge-into", "main")
    guarded.vote_by_hand("D-x", guarded.ana, expires_at="2026-03-02T00:00:00Z")
    guarded.commit()

    refusal = guarded.refusal()
    assert refusal.rules == {"merge-gate"} and "expired" in refusal.text


def test_a_revocation_on_main_stops_a_branch_even_if_a_commit_that_met_no_hook_drops_it(guarded):
    guarded.approved_branch("x", CHANGE)
    guarded.git("switch", "--quiet", "main")
    guarded.agent("decision", "revoke", "D-x", "--key", guarded.bo.private)
    guarded.push()
    guarded.git("merge", "--quiet", "--no-edit", "x")
    assert "D-x was revoked by bo@example.com" in guarded.refusal().text

    guarded.git("reset", "--quiet", "--hard", "origin/main")
    guarded.git("rm", "--quiet", ".agent/verdicts/D-x/revoke-*")
    guarded.commit()
    guarded.server.git("fetch", "--quiet", guarded.path, "main:main")
    guarded.git("merge", "--quiet", "--no-edit", "x")
    refusal = guarded.refusal()
    assert refusal.rules == {"merge-gate"} and "revoked" in refusal.text
