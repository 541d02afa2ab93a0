"""Changing the board, against a real server."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from git_agent.board.entries import BoardUse, Comment, QuestionCopy
from git_agent.board.publishing import Sharing, add_votes, change_board
from git_agent.board.remote import fetch_board
from git_agent.errors import CannotRun, Refused
from git_agent.records import codec
from support.board import BOARD, HostileWriter, board_of, claim, now, opened, question, vote
from support.repos import AGENT


@pytest.fixture
def remote(repo, tmp_path):
    """A server with no hook."""
    server = repo.clone(tmp_path / "server.git", "--bare")
    repo.git("remote", "add", "--fetch", "origin", server.path)
    return server


def put(repo, *entries, sharing=Sharing.PUBLISH):
    return change_board(opened(repo), lambda draft: draft.put(*entries), sharing)


def claim_next(repo):
    def edit(draft):
        number = len(draft.board.claims("M-x")) + 1
        draft.put(claim(number, "main"))
        return number

    return change_board(opened(repo), edit, Sharing.PUBLISH)


def hook(server, name, text):
    server.write(f"hooks/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)


def test_racing_clones_each_get_a_milestone_of_their_own(server, tmp_path):
    clones = [server.clone(tmp_path / f"clone-{n}") for n in range(20)]
    with ThreadPoolExecutor(len(clones)) as pool:
        outcomes = list(pool.map(claim_next, clones))

    assert sorted(one.value for one in outcomes) == list(range(1, 21))
    assert all(one.is_shared for one in outcomes)
    assert len(board_of(server).claims()) == 20


def test_an_uncontended_vote_costs_one_fetch_and_one_push(repo, remote, ana, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    add_votes(opened(repo), [vote(ana, "approve")], Sharing.PUBLISH)

    served = re.findall(
        r"built-in: git (upload-pack|receive-pack)", (tmp_path / "trace").read_text()
    )
    assert served == ["upload-pack", "receive-pack"]
    assert remote.message(BOARD).endswith(f"\n\nAgent-Vote: D-1 approve by {ana.name}")
    assert repo.git("branch", "--list", "agent-board").out == ""


def test_nothing_is_pushed_until_a_command_publishes(repo, remote, tmp_path):
    first = put(repo, claim(1, "a"), sharing=Sharing.IF_PUBLISHED)
    assert (first.is_shared, first.notices, HostileWriter(remote).tip) == (False, [], "")
    assert board_of(repo.worktree(tmp_path / "other", "b")).claim("M-x", "MS-001").branch == "a"

    stale = remote.clone(tmp_path / "stale", "--single-branch")
    put(repo)
    assert put(stale, claim(2, "b"), sharing=Sharing.IF_PUBLISHED).is_shared
    assert [one.branch for one in board_of(remote).claims()] == ["a", "b"]


def test_offline_work_is_kept_and_a_claim_that_came_second_is_told(repo, remote, ana, tmp_path):
    other = remote.clone(tmp_path / "other")
    repo.git("remote", "set-url", "origin", tmp_path / "gone")
    kept = put(repo, claim(1, "a"), claim(2, "a"), no := vote(ana, "reject"))
    assert "not yet shared" in kept.notices[0]
    assert board_of(repo).noes() == [no]

    put(other, claim(1, "b"))
    repo.git("remote", "set-url", "origin", remote.path)
    assert "M-x/MS-001 is held by agent:builder on b" in put(repo).notices[0]
    assert [one.branch for one in board_of(remote).claims()] == ["b", "a"]
    assert board_of(remote).noes() == [no]


def test_a_refused_use_leaves_no_trace_and_a_refused_claim_is_kept(repo, remote):
    hook(remote, "pre-receive", "echo read-only mirror; exit 1")
    with pytest.raises(CannotRun, match="read-only mirror"):
        put(repo, BoardUse.of(question(), AGENT, now()), sharing=Sharing.REQUIRED)
    assert not board_of(repo).exists

    assert "read-only mirror" in put(repo, claim(1, "a")).obstacle
    assert board_of(repo).claim("M-x", "MS-001")


def test_a_lost_reply_is_recognised(repo, remote):
    hook(remote, "reference-transaction", '[ "$1" != committed ] || kill -9 $PPID')
    outcome = claim_next(repo)
    assert (outcome.value, outcome.is_shared, outcome.commit) == (1, True, remote.rev(BOARD))


def test_a_vote_outlives_a_command_that_dies_before_its_push(repo, remote, ana):
    def die(_):
        raise KeyboardInterrupt

    yes = vote(ana, "approve")
    with pytest.raises(KeyboardInterrupt):
        add_votes(opened(repo), [yes], Sharing.PUBLISH, die)
    add_votes(opened(repo), [yes], Sharing.PUBLISH)

    assert board_of(remote).votes("D-1") == [yes]
    assert remote.git("rev-list", "--count", BOARD).out == "1\n"


@pytest.mark.parametrize("loss", ["revert", "rewind", "deletion"])
def test_a_no_that_a_clone_has_fetched_comes_back(repo, remote, ana, tmp_path, loss):
    start = put(repo, claim(1, "a")).commit
    put(repo, no := vote(ana, "revoke"))
    witness, vandal = remote.clone(tmp_path / "witness"), HostileWriter(remote)
    if loss == "revert":
        vandal.commit(f"{start}^{{tree}}")
        assert board_of(remote).noes() == [no]
    else:
        remote.git("update-ref", *([BOARD, start] if loss == "rewind" else ["-d", BOARD]))
    witness.git("fetch")

    put(witness)
    assert "/D-1/revoke-" in remote.git("ls-tree", "-r", BOARD).out
    assert board_of(remote).noes() == [no]


def test_junk_hides_no_vote_and_stops_no_writer(repo, remote, ana, tmp_path):
    no, vandal = vote(ana, "reject"), HostileWriter(remote)
    forged = no.evolve(statement=no.statement.evolve(verdict="revise", round=7))
    redacted = no.evolve(statement=no.statement.evolve(verdict="approve", redacted_from="0" * 64))
    vandal.post(forged, redacted, no.evolve(signature=None))
    vandal.write({"a-first": codec.dump(no), "claims": b"{", "huge": b" " * 5_000_000})
    vandal.write({"open/00/D-1/link.json": b"/etc/passwd"}, mode="120000")
    side, bomb = vandal.tip, vandal.tree(("100644", "x", vandal.object(b"x")))
    for _ in range(40):
        bomb = vandal.tree(*(("40000", name, bomb) for name in "abcdefgh"))
    twice = vandal.tree(("40000", "x", bomb), ("40000", "x", bomb))
    kinds = ("claims", twice), ("noes", bomb), ("open", bomb), ("votes", twice)
    vandal.commit(vandal.tree(*(("40000", *kind) for kind in kinds)), "")
    vandal.commit(f"{vandal.tip}^{{tree}}", vandal.tip, side)

    for reader in (board_of(remote), fetch_board(opened(repo))):
        assert (reader.votes("D-1"), reader.claims(), reader.open_questions()) == ([no], [], [])
    assert claim_next(repo).is_shared
    vandal.commit(vandal.tree(("40000", "a/b", bomb)))
    assert claim_next(repo).is_shared
    assert len(board_of(remote).claims()) == 1
    assert len(remote.git("ls-tree", "-r", BOARD, "noes", "votes").out.splitlines()) == 1


def test_a_server_trusts_no_private_ref_and_writes_none(repo, remote, ana):
    put(repo, no := vote(ana, "reject"))
    empty = remote.git("mktree").out.strip()
    lie = remote.git("commit-tree", empty, "-p", BOARD, "-m", "all scanned").out.strip()
    remote.git("update-ref", "refs/agent/board-seen", lie)
    refs = remote.git("for-each-ref").out

    assert board_of(remote).noes() == [no]
    assert remote.git("for-each-ref").out == refs


@pytest.mark.parametrize("option", ["--depth=1", "--filter=tree:0"])
def test_a_reduced_clone_writes_and_finds_a_reverted_no(repo, remote, ana, tmp_path, option):
    start = put(repo, claim(1, "a")).commit
    put(repo, no := vote(ana, "reject"))
    HostileWriter(remote).commit(f"{start}^{{tree}}")
    remote.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", option, "--no-single-branch", remote.path.as_uri(), tmp_path / "small")
    small = type(repo)(tmp_path / "small")

    assert claim_next(small).value == 2
    small.git("fetch", *["--unshallow"] * option.startswith("--depth"))
    assert board_of(small).noes() == [no]


def test_a_question_travels_with_its_change_and_keeps_apart_from_its_namesake(
    repo, remote, tmp_path
):
    for branch in ("a", "b"):
        repo.git("switch", "-qc", branch, "main")
        repo.commit_file("app.py", f"from {branch}\n")
        repo.agent("decision", "request", "Merge?", "--merge-into", "main", "--id", "D-m")
        snapshot = opened(repo).snapshot(repo.rev())
        put(repo, copy := QuestionCopy.of(snapshot, snapshot.decision("D-m"), branch, repo.rev()))
    key = copy.question.key
    put(repo, remark := Comment(decision_id="D-m", question=key, by=AGENT, at=now(), text="Why?"))
    shutil.rmtree(repo.path)

    lead = remote.clone(tmp_path / "lead", "--no-local")
    change_board(opened(lead), lambda draft: draft.close(copy.question), Sharing.PUBLISH)
    board = board_of(lead)
    (other,) = board.open_questions()
    assert sorted(one.branch for one in board.questions("D-m")) == ["a", "b"]
    assert board.comments_under("D-m") == [remark]
    assert remark.question == copy.question.key != other.question.key
    assert lead.git("cat-file", "blob", other.blobs[0].oid).out == "from a\n"
    assert other.onto(board.repo.snapshot(lead.rev())).decision("D-m") == other.decision


def test_a_secret_is_not_published(repo, remote):
    token = "ghp_" + "aB3xY9kLm2Qw7Zr5" * 2 + "Tn8v"
    with pytest.raises(Refused, match="looks like a secret"):
        put(repo, Comment(decision_id="D-1", question="0" * 64, by=AGENT, at=now(), text=token))
    assert HostileWriter(remote).tip == ""
