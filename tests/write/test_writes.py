"""A write makes one commit or none, and leaves everything else as it was."""

import pytest

from support import by_hand
from support.repos import AGENT, LEAD, Repo

PAGE = ".agent/missions/M-x/milestones/MS-001.md"
LOG = ".agent/missions/M-x/command-log.md"


def other_work(repo):
    views = (("status", "--porcelain=v2"), ("diff",), ("diff", "--cached"), ("stash", "list"))
    return [repo.git(*view).out for view in views]


def test_staged_unstaged_and_intended_work_stays_exactly(repo):
    repo.mission()
    for name in ("partly", "gone", "unstaged"):
        repo.write(name, "one\n")
    repo.commit()
    repo.write("partly", "two\n")
    repo.write("staged", "new\n")
    repo.write(".agent/rules.md", "Be kind.\n")
    repo.git("add", "partly", "staged", ".agent/rules.md")
    repo.git("rm", "--quiet", "gone")
    for name in ("partly", "unstaged", "intended", "untracked"):
        repo.write(name, "three\n")
    repo.git("add", "--intent-to-add", "intended")
    before, start = other_work(repo), repo.rev()

    repo.ask("D-1")
    repo.finish("M-x/MS-001")

    assert other_work(repo) == before
    assert repo.git("rev-list", "--count", f"{start}..").out == "3\n"
    assert (
        repo.git("diff", start, "HEAD", "--", ":!.agent/decisions", ":!.agent/missions").out == ""
    )


@pytest.mark.parametrize("is_staged", [False, True])
def test_an_uncommitted_edit_to_the_record_is_not_overwritten(repo, is_staged):
    repo.ask("D-1")
    repo.edit(by_hand.decision("D-1"), prompt="Use SQLite?")
    if is_staged:
        repo.git("add", "--all")
    before, start = other_work(repo), repo.rev()

    refusal = repo.agent("decision", "approve", "D-1", code=1)

    assert "D-1.json has uncommitted changes" in refusal.err
    assert (other_work(repo), repo.rev()) == (before, start)


def test_an_untracked_file_in_the_way_is_not_overwritten(repo):
    page = repo.write(".agent/missions/M-x/mission-plan.md", "My plan.\n")
    repo.agent("mission", "create", "T", "--milestone", "A", "--id", "M-x", code=1)
    assert page.read_text() == "My plan.\n"

    repo.commit()
    repo.agent("mission", "create", "T", "--milestone", "A", "--id", "M-x")
    assert page.read_text() == "My plan.\n"


def test_a_page_keeps_a_persons_bytes_and_is_left_alone_while_they_write(repo):
    repo.mission()
    written = "\ufeff# 我的笔记\r\n\r\nKeep *this*.\r\n".encode()
    repo.commit_file(PAGE, written)
    repo.agent("milestone", "start", "M-x/MS-001")
    repo.agent("milestone", "block", "M-x/MS-001", "-m", "# <b>No</b> disk")
    noted = (repo.path / PAGE).read_bytes()
    assert noted.startswith(written) and noted.endswith(b"block: # \\<b\\>No\\</b\\> disk\r\n")

    page = repo.write(PAGE, noted + b"Half a thought")
    repo.agent("milestone", "start", "M-x/MS-001")
    repo.agent("milestone", "fail", "M-x/MS-001", "-m", "Still no disk")
    assert page.read_bytes() == noted + b"Half a thought"
    assert "> Still no disk" in repo.message()


def test_a_dropped_milestone_keeps_its_page_and_its_number(repo):
    repo.mission(activate=False)
    page = ".agent/missions/M-x/milestones/MS-002.md"
    repo.commit_file(page, "Why we gave up.\n")
    repo.agent("milestone", "remove", "M-x/MS-002")

    assert repo.json("milestone", "add", "M-x", "More")["id"] == "M-x/MS-003"
    assert repo.json("log", "M-x/MS-002")[-1]["to"] == "planned"
    repo.agent("milestone", "add", "M-x", "Again", "--id", "MS-002")
    assert (repo.path / page).read_text() == "Why we gave up.\n"


def test_no_command_runs_if_its_result_could_not_be_logged(repo):
    repo.mission(command="touch ran")
    repo.write(LOG, "Half a thought")
    assert LOG in repo.agent("milestone", "validate", "M-x/MS-001", code=1).err
    assert not (repo.path / "ran").exists()


def test_it_works_from_a_subdirectory(repo):
    repo.mission(command="test -f README.md")
    below = Repo(repo.write("src/deep/file", "").parent)
    below.finish("M-x/MS-001")
    assert repo.state_of("M-x/MS-001") == "passed"
    assert repo.status() == "?? src/\n"


def test_it_works_on_an_unborn_branch_with_work_staged(tmp_path):
    repo = Repo.create(tmp_path / "new")
    repo.write("first", "")
    repo.git("add", "first")
    assert "git agent init" in repo.agent("list", code=3).err
    repo.agent("init", "--no-hooks")
    repo.ask("D-1")
    assert repo.status() == "A  first\n"


def test_it_works_on_a_detached_head(repo):
    start = repo.rev()
    repo.git("switch", "--quiet", "--detach")
    repo.ask("D-1")
    assert (repo.rev("main"), repo.rev("HEAD^")) == (start, start)


def test_a_commit_is_signed_if_git_signs_commits_or_is_not_made(repo, ana, tmp_path):
    signers = tmp_path / "signers"
    signers.write_text(f"{LEAD} {ana.public.read_text()}")
    settings = {"gpg.format": "ssh", "user.signingKey": ana.private, "commit.gpgSign": "true"}
    for key, value in {**settings, "gpg.ssh.allowedSignersFile": signers}.items():
        repo.git("config", key, value)
    repo.ask("D-1")
    repo.git("verify-commit", "HEAD")

    repo.git("config", "user.signingKey", tmp_path / "lost")
    repo.agent("decision", "approve", "D-1", code=3)
    assert (repo.state_of("D-1"), repo.status()) == ("open", "")


def test_it_works_with_autocrlf(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.mission()
    repo.finish("M-x/MS-001")
    assert b"\r\n" in (repo.path / LOG).read_bytes()
    assert "\r" not in repo.git("show", f"HEAD:{LOG}").out
    assert repo.status() == ""


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_it_says_why_not_in_the_middle_of(repo, operation):
    repo.ask("D-1")
    repo.git("branch", "side")
    repo.commit_file("README.md", "Ours.\n")
    repo.git("switch", "--quiet", "side")
    repo.commit_file("README.md", "Theirs.\n")
    repo.git(operation, "main", code=1)
    before = other_work(repo)

    assert f"git {operation} is in progress" in repo.agent("decision", "cancel", "D-1", code=1).err
    assert other_work(repo) == before
    assert repo.state_of("D-1") == "open"


def test_it_names_the_pattern_that_ignores_a_record(repo):
    repo.commit_file(".gitignore", "*.o\n.agent/\n")
    refusal = repo.agent("mission", "create", "T", "--milestone", "A", code=1)
    assert ".gitignore:2" in refusal.err


def test_a_link_is_followed_neither_to_write_nor_to_read(repo, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (repo.path / ".agent/missions").symlink_to(outside)
    assert "symbolic link" in repo.agent("mission", "create", "T", "--milestone", "A", code=1).err
    assert list(outside.iterdir()) == []
    assert by_hand.broken_rules(repo) == {"not-a-file"}

    (repo.path / ".agent/missions").unlink()
    repo.ask("D-1")
    record = repo.path / by_hand.decision("D-1")
    record.symlink_to(record.rename(outside / "D-1.json"))
    assert by_hand.broken_rules(repo) == {"not-a-file"}


def test_the_actor_is_as_then_the_variable_then_the_address(repo):
    def actor(*options, **env):
        created = repo.agent(
            "mission", "create", "T", "--milestone", "A", "--json", *options, env=env
        )
        return created.json["steps"][0]["actor"]

    assert actor("--as", "张三", GIT_AGENT_ACTOR=AGENT) == "张三"
    assert actor(GIT_AGENT_ACTOR=AGENT) == AGENT
    assert actor() == LEAD
