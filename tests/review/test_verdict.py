"""`review` says what a real server says of the real merge."""

import pytest

from support.repos import AGENT, Repo
from support.reviews import LINES, ask_to_merge, branch, findings, on_main, protect

POLICY = ".agent/policy.toml"


def ungated(repo, _):
    repo.commit_file("docs/notes.md", "Notes.\n")


def unapproved(repo, _):
    repo.commit_file("src/app.py", LINES + "more\n")


def asked(repo, _):
    unapproved(repo, _)
    ask_to_merge(repo)


def approved(repo, _):
    asked(repo, _)
    repo.agent("decision", "approve", "D-m")


def edited_after_approval(repo, _):
    approved(repo, _)
    repo.commit_file("src/app.py", LINES + "something else\n")


def revoked(repo, _):
    approved(repo, _)
    repo.agent("decision", "revoke", "D-m")


def forged_verdict(repo, _):
    repo.ask("D-1")
    repo.approve_by_hand("D-1")
    repo.commit()


def repaired(repo, _):
    forged_verdict(repo, _)
    repo.agent("repair")


def bad_signature(repo, _):
    repo.ask("D-1")
    repo.agent("decision", "approve", "D-1", "-m", "Yes.")
    (vote,) = (repo.path / ".agent/verdicts/D-1").iterdir()
    vote.write_text(vote.read_text().replace("Yes.", "No."))
    repo.commit("chore: approve", "--amend")


def false_trailer(repo, _):
    repo.commit_file("a", "", f"chore: a\n\nAgent-Decision: D-9 open -> approved by {AGENT}")


def policy_deleted(repo, _):
    repo.git("rm", "--quiet", POLICY)
    unapproved(repo, _)


def policy_replaced(repo, bo):
    heading = (repo.path / POLICY).read_text().partition("[[approver]]")[0]
    repo.write(POLICY, heading + bo.as_approver)
    unapproved(repo, bo)


CASES = {
    ungated: set(),
    approved: set(),
    repaired: set(),
    unapproved: {"merge-gate"},
    asked: {"merge-gate"},
    edited_after_approval: {"merge-gate"},
    revoked: {"merge-gate"},
    forged_verdict: {"verdict-unsigned"},
    bad_signature: {"verdict-unsigned"},
    false_trailer: {"false-trailer"},
    policy_deleted: {"record-deleted", "merge-gate"},
    policy_replaced: {"policy-change", "merge-gate"},
}


def errors(repo, *arguments):
    done = repo.agent("review", *arguments, "--json", code=None)
    rules = {one["rule"] for one in done.json["findings"] if one["level"] == "error"}
    assert done.code == (1 if rules else 0)
    return rules


def server_says(repo, target="main"):
    repo.git("switch", "--quiet", "--detach", f"origin/{target}")
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
    pushed = repo.push(f"HEAD:refs/heads/{target}", code=None)
    assert bool(pushed.code) == bool(pushed.rules)
    return pushed.rules


@pytest.mark.parametrize("change", CASES, ids=lambda change: change.__name__)
def test_review_and_the_server_agree(gated, server, bo, change):
    branch(gated)
    change(gated, bo)
    up_to_date = errors(gated, "origin/main..HEAD")
    on_main(gated, "README.md", "Moved on.\n")
    gated.push("main")

    assert errors(gated, "origin/main..HEAD") == up_to_date == server_says(gated)
    assert CASES[change] <= up_to_date and bool(up_to_date) == bool(CASES[change])


def test_a_branch_that_is_not_the_default_answers_to_the_default_ones_policy(gated, server, ana):
    gated.push("main:refs/heads/release")
    protect(gated, ana, "release")
    gated.push("main")
    branch(gated, start="origin/release")
    unapproved(gated, None)

    assert errors(gated, "origin/release..HEAD") == server_says(gated, "release") == {"merge-gate"}


def test_a_stale_base_does_not_bring_an_old_policy_back(signed, server, ana):
    old = signed.rev()
    protect(signed, ana)
    signed.push()
    branch(signed)
    unapproved(signed, None)

    result = signed.json("review", f"{old}..HEAD", code=1)
    assert (result["target"], result["base"]) == ("main", signed.rev("main"))


def test_a_local_main_does_not_judge_its_own_first_approver(repo, server, ana):
    repo.commit_file(POLICY, (repo.path / POLICY).read_text() + ana.as_approver)
    assert errors(repo, "origin/main..main") == repo.push(code=1).rules == {"first-approver"}

    (finding,) = repo.json("review", code=1)["findings"]
    repo.git("config", "--add", "agent.allowPolicy", finding["fix"].split()[-1])
    assert errors(repo) == set()


def test_a_commit_on_two_governed_branches_needs_into(gated, ana):
    protect(gated, ana, "release", "lib/")
    gated.git("branch", "release")
    branch(gated)
    unapproved(gated, None)
    change = f"{gated.rev('main')}..HEAD"

    assert "--into" in gated.agent("review", change, code=2).err
    assert errors(gated, change, "--into", "main") == {"merge-gate"}
    assert errors(gated, change, "--into", "release") == set()
    assert "is not on main" in gated.agent("review", "HEAD..HEAD", "--into", "main", code=3).err


def test_a_clone_of_one_branch_does_not_take_it_for_the_default(gated, tmp_path):
    gated.git("branch", "release")
    clone = gated.clone(tmp_path / "ci", "--single-branch", "--branch", "release")

    assert "--default-branch" in clone.agent("review", "origin/release..HEAD", code=3).err
    told = clone.agent("review", "origin/release..HEAD", "--default-branch", "main", code=3)
    assert "git fetch origin main:refs/remotes/origin/main" in told.err


def test_an_old_master_with_no_policy_is_not_taken_for_the_default(gated, ana, tmp_path):
    protect(gated, ana, "develop")
    gated.git("branch", "--move", "develop")
    gated.git("branch", "master", gated.git("rev-list", "--max-parents=0", "HEAD").out.strip())
    clone = gated.clone(tmp_path / "ci")
    branch(clone, start="develop")
    unapproved(clone, None)
    assert errors(clone, "origin/develop..HEAD") == {"merge-gate"}

    clone.git("remote", "set-head", "origin", "--delete")
    assert "--default-branch" in clone.agent("review", "origin/develop..HEAD", code=3).err


def test_the_change_that_sets_a_project_up_may_merge(plain, tmp_path):
    clone = plain.clone(tmp_path / "clone")
    clone.git("remote", "set-head", "origin", "--delete")
    branch(clone)
    clone.agent("init", "--no-hooks")
    assert "Starts keeping" in clone.agent("review", "--format", "markdown").out


def test_another_remotes_branch_may_be_ahead_of_origins(gated, server):
    branch(gated)
    ungated(gated, None)
    gated.git("update-ref", "refs/remotes/upstream/main", "HEAD")
    unapproved(gated, None)

    result = gated.json("review", "upstream/main..HEAD", code=1)
    assert (result["target"], result["commits"]) == ("main", 1)


def test_a_shallow_clone_is_told_the_fix(repo, tmp_path):
    repo.git("clone", "--quiet", "--depth=1", f"file://{repo.path}", tmp_path / "ci")
    shallow = Repo(tmp_path / "ci")
    assert "git fetch --unshallow" in shallow.agent("review", "HEAD~1..HEAD", code=3).err


def test_a_partial_clone_fetches_what_the_merge_needs(gated, tmp_path):
    branch(gated)
    unapproved(gated, None)
    gated.git("switch", "--quiet", "main")
    gated.commit_file("src/app.py", "first\n" + LINES)
    gated.git("config", "uploadpack.allowFilter", "true")
    options = ("--quiet", "--filter=blob:none", "--no-checkout")
    gated.git("clone", *options, f"file://{gated.path}", tmp_path / "ci")
    assert findings(Repo(tmp_path / "ci"), "..origin/topic") == [("merge-gate", "src/app.py", 21)]


def test_a_conflict_fails_on_the_conflicting_file(repo):
    branch(repo)
    repo.commit_file("README.md", "A project.\nOurs.\n")
    on_main(repo, "README.md", "A project.\nTheirs.\n")
    assert findings(repo, "main..HEAD", code=1) == [("merge-conflict", "README.md", 2)]


def test_unrelated_history_and_a_project_that_is_not_set_up_cannot_pass(plain):
    assert "git agent init" in plain.agent("review", code=3).err
    plain.git("switch", "--quiet", "--orphan", "other")
    plain.commit_file("a", "")
    assert "no history in common" in plain.agent("review", "main..HEAD", code=3).err


def test_it_needs_no_identity_and_leaves_no_trace(gated, home):
    branch(gated)
    approved(gated, None)
    on_main(gated, "README.md", "Moved on.\n")
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n")
    refs = gated.git("for-each-ref").out

    assert gated.json("review")["approvals"] == {"D-m": ["src/app.py"]}
    assert (gated.git("for-each-ref").out, gated.status()) == (refs, "")
