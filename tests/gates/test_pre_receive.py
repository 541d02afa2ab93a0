"""The server's hook, judged by real pushes."""

import pytest

from support.faults import self_approve, slip_in
from support.http import served
from support.prepared import built_once
from support.repos import Repo

D1 = ".agent/decisions/D-1.json"


@pytest.fixture
@built_once
def asked(repo):
    repo.ask("D-1")
    return repo


@pytest.fixture
@built_once
def empty_server(tmp_path, plain):
    """Its HEAD names a branch that nobody will push."""
    server = Repo.create(tmp_path / "empty.git", "--bare", "--initial-branch=master")
    server.agent("hooks", "install", "--server")
    plain.git("remote", "add", "origin", server.path)
    return server


def test_over_http_the_pusher_sees_commit_record_rule_and_a_way_out_that_works(asked, server):
    before = server.rev()
    (asked.path / D1).unlink()
    asked.commit()
    with served(server) as url:
        asked.git("remote", "set-url", "origin", url)
        asked.git("config", "remote.origin.proxy", "")
        refusal = asked.push(code=1)
        assert f"remote: {asked.rev()[:7]}" in refusal.err
        assert f"{D1}:1: [record-deleted]" in refusal.err
        assert "fix: git agent repair" in refusal.err and "git restore" not in refusal.err
        assert server.rev() == before

        asked.agent("repair")
        asked.push()
    assert server.rev() == asked.rev()


def test_a_side_branch_is_made_rewritten_and_deleted_freely_but_brings_nothing_illegal(
    asked, server
):
    asked.agent("decision", "approve", "D-1")
    asked.push("HEAD:refs/heads/side")
    asked.git("reset", "--hard", "HEAD~2")
    asked.push("--force", "HEAD:side")
    asked.git("reset", "--hard", "origin/main")
    self_approve(asked, "D-1")
    assert asked.push("HEAD:side", code=1).rules == {"self-approval"}
    asked.push(":side")


def test_the_default_branch_may_be_rewritten_only_if_its_records_stay(asked, server):
    asked.git("commit", "--amend", "-m", "chore: ask about Postgres")
    asked.push("--force")

    backward = asked.push("--force", "HEAD~:main", code=1)
    assert backward.rules == {"record-deleted"}
    assert "fix: git pull --rebase" in backward.err and "repair" not in backward.err
    server.git("config", "receive.denyDeleteCurrent", "ignore")
    deletion = asked.push(":main", code=1)
    assert "fix: keep the branch" in deletion.err and "repair" not in deletion.err


def test_a_merge_does_not_replace_a_verdict_that_the_default_branch_holds(asked, server):
    asked.git("branch", "side")
    asked.agent("decision", "approve", "D-1")
    asked.push()
    asked.git("switch", "side")
    asked.agent("decision", "approve", "D-1", "--as", "bo@example.com")
    asked.git("merge", "--no-edit", "--strategy=ours", "main")

    refusal = asked.push("side:main", code=1)
    assert refusal.rules == {"record-frozen"} and "repair" not in refusal.err
    assert "git agent resolve" in refusal.err
    asked.agent("resolve")
    asked.push("side:main")


def test_tags_notes_and_other_refs_pass_unless_they_lead_to_an_illegal_commit(asked, server):
    asked.git("tag", "light")
    asked.git("tag", "-m", "A release", "annotated")
    asked.git("tag", "blob", "HEAD:README.md")
    asked.git("tag", "-m", "A tree", "tree", "HEAD^{tree}")
    asked.git("notes", "add", "-m", "Agent-Decision: D-9 open -> approved by nobody")
    asked.push("--tags", "refs/notes/commits")

    self_approve(asked, "D-1")
    asked.git("tag", "-m", "Bad", "inner")
    asked.git("tag", "-m", "A tag of a tag", "outer", "inner")
    refusal = asked.push("outer", "HEAD:refs/tags/bad", "HEAD:refs/x/y", ":blob", code=1)
    assert "push to refs/tags/outer, refs/tags/bad, refs/x/y" in refusal.err
    assert refusal.err.count("[self-approval]") == 1
    assert "refs/tags/blob" in server.git("show-ref").out


def test_a_pushed_replace_ref_hides_nothing(asked, server):
    asked.git("commit", "--allow-empty", "-m", "chore: nothing")
    innocent = asked.rev()
    asked.git("reset", "--hard", "HEAD~")
    guilty = self_approve(asked, "D-1")
    asked.push(f"{innocent}:refs/replace/{guilty}")

    assert asked.push(code=1).rules == {"self-approval"}


def test_what_reached_a_side_branch_before_the_hook_cannot_be_fast_forwarded(asked, server):
    self_approve(asked, "D-1")
    slip_in(server, asked, "main:side")
    asked.commit_file("code", "")

    asked.push("HEAD:side")
    assert asked.push("main", code=1).rules == {"self-approval"}


def test_an_illegal_state_on_the_server_wedges_nothing_and_can_be_repaired(asked, server):
    self_approve(asked, "D-1")
    slip_in(server, asked, "main:main")
    asked.commit_file("code", "")
    asked.ask("D-2")
    asked.push()

    asked.agent("repair")
    asked.push()
    assert server.state_of("D-1") == "open"


def test_a_merge_cannot_bring_back_what_was_repaired(asked, server):
    bad = self_approve(asked, "D-1")
    asked.agent("repair")
    asked.push()
    merge = ("commit-tree", "-m", "Merge", f"{bad}^{{tree}}")

    for first, second in (("HEAD", bad), (bad, "HEAD")):
        commit = asked.git(*merge, "-p", first, "-p", second).out.strip()
        assert asked.push(f"{commit}:main", code=1).rules == {"self-approval"}


def test_a_branch_from_a_bad_commit_merges_once_that_is_repaired(asked, server):
    self_approve(asked, "D-1")
    asked.git("branch", "side")
    asked.agent("repair")
    asked.push()
    asked.git("switch", "side")
    asked.commit_file("code", "")
    asked.git("merge", "main")

    asked.push("side", "side:main")


def test_a_first_push_replays_everything_and_judges_its_other_refs_under_the_default(
    asked, empty_server
):
    asked.git("branch", "release")
    self_approve(asked, "D-1")
    assert asked.push("--all", code=1).rules == {"self-approval"}

    asked.git("reset", "--hard", "HEAD~")
    asked.ask("D-2")
    asked.ask("D-3")
    asked.agent("decision", "supersede", "D-2", "--by", "D-3")
    asked.git("switch", "release")
    # Alone this names a successor that is not there, but it is a version that main holds.
    asked.git("checkout", "main", "--", ".agent/decisions/D-2.json")
    asked.commit("chore: backport")
    assert asked.push("release", code=1).rules == {"decision-successor"}
    asked.push("--all")

    assert asked.push("--force", "main~3:main", code=1).rules == {"record-deleted"}
    assert asked.push("main~3:refs/heads/master", code=1).rules == {"record-deleted"}


def test_a_push_that_would_leave_no_default_branch_is_refused(asked, empty_server):
    asked.push("main:trunk")
    assert "git symbolic-ref HEAD" in asked.push("main:side", code=1).err
    assert asked.push("--force", "main~:trunk", code=1).rules == {"record-deleted"}

    empty_server.git("symbolic-ref", "HEAD", "refs/heads/trunk")
    asked.push("main:side")


def test_a_repository_that_does_not_use_us_is_left_alone(plain, empty_server):
    plain.commit_file(D1, "Not ours.", "chore: x\n\nAgent-Decision: whatever")
    plain.push("main:one", "main:two", "main")
    plain.push("--force", "main~:main", ":two")


def test_a_server_with_a_work_tree_guards_main_whatever_is_checked_out(asked, tmp_path):
    server = asked.clone(tmp_path / "shared")
    server.git("config", "receive.denyCurrentBranch", "updateInstead")
    server.agent("hooks", "install", "--server")
    server.git("switch", "--create", "elsewhere", "HEAD~")
    asked.git("remote", "add", "origin", server.path)

    assert asked.push("--force", "main~:main", code=1).rules == {"record-deleted"}
    asked.agent("decision", "approve", "D-1")
    asked.push()


def test_a_shallow_clone_pushes_to_a_server_that_has_its_history(asked, server, tmp_path):
    shallow = server.clone(tmp_path / "shallow", "--no-local", "--depth=1", hooks=True)
    shallow.agent("decision", "approve", "D-1")
    shallow.git("push")
    shallow.ask("D-2")
    self_approve(shallow, "D-2")

    assert shallow.push(code=1).rules == {"self-approval"}


def test_cutting_history_off_launders_nothing(asked, empty_server, tmp_path):
    self_approve(asked, "D-1")
    asked.commit_file("code", "")
    shallow = asked.clone(tmp_path / "shallow", "--no-local", "--depth=1")
    empty_server.git("config", "receive.shallowUpdate", "true")

    assert "git fetch --unshallow" in shallow.git("push", empty_server.path, "main", code=1).err
    assert empty_server.git("for-each-ref").out == ""


def test_nothing_in_a_push_is_run(repo, server, tmp_path):
    trap = tmp_path / "sprung"
    repo.mission(milestones=1, command=f"touch {trap}")
    repo.finish("M-x/MS-001")
    for module in ("git_agent.py", "click.py", "sitecustomize.py"):
        repo.write(module, f"open({str(trap)!r}, 'w')")
    repo.commit()
    trap.unlink()

    repo.push()
    assert not trap.exists()


def test_a_hook_that_cannot_read_the_repository_refuses(asked, server):
    policy = server.rev("main:.agent/policy.toml")
    (server.path / "objects" / policy[:2] / policy[2:]).unlink()
    asked.agent("decision", "approve", "D-1")

    assert f"cannot read the object {policy}" in asked.push(code=1).err


def test_an_old_tip_that_is_not_the_real_one_is_refused(asked, server):
    line = f"{server.rev('main~')} {server.rev('main~')} refs/heads/main\n"

    assert "moved during the push" in server.agent("hook", "pre-receive", input=line, code=3).err
