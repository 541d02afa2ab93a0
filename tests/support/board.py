"""Entries for the board, and a writer who pushes anything there with plain git."""

import os
import subprocess
from datetime import UTC, datetime

from git_agent.board.board import Board
from git_agent.board.entries import Claim, path_of
from git_agent.board.publishing import Sharing, add_votes
from git_agent.git import ssh_keygen
from git_agent.git.process import Git
from git_agent.git.repository import Repository
from git_agent.records import codec
from git_agent.records.decision import Gate
from git_agent.records.model import timestamp
from git_agent.records.tree import REGULAR, File
from git_agent.records.vote import Question, Statement, Vote
from git_agent.rules.signature import NAMESPACE

BOARD = "refs/heads/agent-board"


def opened(repo):
    return Repository(Git.here().elsewhere(repo.path))


def board_of(repo):
    return Board(opened(repo))


def now():
    return timestamp(datetime.now(UTC))


def claim(number, branch, **fields):
    milestone = {"mission_id": "M-x", "milestone_id": f"MS-{number:03}"}
    return Claim(**milestone, branch=branch, actor="agent:builder", at=now(), **fields)


def question(id="D-1", project="test"):
    return Question(
        project=project,
        decision_id=id,
        requested_by="agent:builder",
        prompt="May I?",
        options=["approve", "reject", "revise"],
        gate=Gate(action="destructive", resource_ref="db"),
        mission_id=None,
    )


def vote(key, verdict, asked=None, **fields):
    said = {"round": 0, "option": verdict, "approver": key.name, "at": now()} | fields
    statement = Statement(question=asked or question(), verdict=verdict, **said)
    signature = ssh_keygen.sign(statement.canonical(), key.private, NAMESPACE)
    return Vote(schema_version=1, statement=statement, signature=signature)


class HostileWriter:
    """Writes straight into a server's board, as anyone who may push could."""

    def __init__(self, server):
        self.server = server

    @property
    def tip(self):
        return self.server.git("rev-parse", "-q", "--verify", BOARD, code=None).out.strip()

    def object(self, content, kind="blob"):
        command = ["git", "hash-object", "-w", "--literally", "--stdin", "-t", kind]
        done = subprocess.run(command, cwd=self.server.path, input=content, capture_output=True)
        return done.stdout.decode().strip()

    def tree(self, *entries):
        """Each entry is a mode, a name and an object, and nothing checks them."""
        rows = (f"{mode} {name}\0".encode() + bytes.fromhex(oid) for mode, name, oid in entries)
        return self.object(b"".join(rows), "tree")

    def commit(self, tree, *parents):
        flags = (word for parent in parents or [self.tip] if parent for word in ("-p", parent))
        commit = self.server.git("commit-tree", tree, *flags, "-m", "junk").out.strip()
        self.server.git("update-ref", BOARD, commit)
        return commit

    def write(self, files, mode=REGULAR):
        """Add a commit with these paths and contents."""
        index = {"GIT_INDEX_FILE": os.fspath(self.server.path / "hostile-index")}
        self.server.git("read-tree", self.tip or "--empty", env=index)
        rows = "".join(f"{mode} {self.object(data)}\t{path}\n" for path, data in files.items())
        self.server.git("update-index", "--index-info", env=index, input=rows)
        return self.commit(self.server.git("write-tree", env=index).out.strip())

    def post(self, *entries):
        """Add entries at their proper paths, whether or not they are valid."""
        contents = {codec.dump(entry): entry for entry in entries}
        files = {data: File(REGULAR, self.object(data)) for data in contents}
        return self.write({path_of(contents[data], file): data for data, file in files.items()})


def question_in(repo, id):
    snapshot = opened(repo).snapshot(repo.rev())
    return Question.of(snapshot.decision(id), snapshot.policy.project)


def post_vote(repo, id, key, verdict="approve", **fields):
    """Sign a vote on a decision of HEAD, and put it on the board and nowhere else."""
    signed = vote(key, verdict, question_in(repo, id), **fields)
    assert not add_votes(opened(repo), [signed], Sharing.PUBLISH).obstacle
    return signed
