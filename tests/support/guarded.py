"""A project with approvers and protected refs, and a server that has the push hook."""

import json
import tomllib
from dataclasses import dataclass

import pytest

from git_agent.git import ssh_keygen
from git_agent.records import codec, layout
from git_agent.records.decision import Decision
from git_agent.records.layout import POLICY
from git_agent.records.vote import Question, Statement, Vote
from git_agent.rules.signature import NAMESPACE
from support.keys import Key
from support.prepared import built_once
from support.repos import AGENT, Repo

_PROTECTIONS = """
[[protect]]
ref = "main"
paths = ["src/", "vendor/lib/", "*.sql"]

[[protect]]
ref = "stable/*"

[[protect]]
ref = "refs/tags/v*"
"""


@dataclass
class Guarded(Repo):
    """Ana and Bo approve anything, Cy only architecture, and Eve nothing."""

    server: Repo
    ana: Key
    bo: Key
    cy: Key
    eve: Key

    @property
    def policy(self):
        return (self.path / POLICY).read_text()

    def request(self, id, *subject, code=0):
        asking = ("decision", "request", "May I?", *subject, "--id", id, "--as", AGENT)
        return self.agent(*asking, code=code)

    def approve(self, id, *options, key=None, code=0):
        file = (key or self.ana).private
        return self.agent("decision", "approve", id, "--key", file, *options, code=code)

    def allow(self, id, *subject):
        self.request(id, *subject)
        self.approve(id)

    def amend(self, *command, code=0):
        return self.agent("policy", *command, "--sign-with", self.ana.private, code=code)

    def branch(self, name, files, start="main"):
        self.git("switch", "--quiet", "--create", name, start)
        for path, content in files.items():
            self.write(path, content)
        self.commit("feat: work")

    def approved_branch(self, name, files, start="main"):
        """Its decision is D-NAME."""
        self.branch(name, files, start)
        self.allow(f"D-{name}", "--merge-into", "main")

    def refusal(self, *args):
        return self.push(*(args or ["HEAD:main"]), code=1)

    def vote_by_hand(self, id, key, **claims):
        """Sign and write an approval without the tool, which would refuse most of these."""
        decision = Decision.model_validate(self.read_json(layout.decision(id)))
        said = {
            "question": Question.of(decision, tomllib.loads(self.policy)["project"]),
            "round": 0,
            "verdict": "approve",
            "option": "approve",
            "approver": key.name,
            "at": "2026-03-01T09:30:00Z",
        }
        statement = Statement.model_validate(said | claims)
        signature = ssh_keygen.sign(statement.canonical(), key.private, NAMESPACE)
        self.put_vote({"schema_version": 1, "statement": statement, "signature": signature})

    def put_vote(self, fields):
        """Write it where it belongs, and make its decision say the same."""
        vote = Vote.model_validate(fields)
        said = vote.statement
        self.write(layout.path_of(vote), codec.dump(vote))
        self.edit(
            layout.decision(said.question.decision_id),
            status="approved",
            selected_option=said.option,
            resolved_by=said.approver,
            resolved_at=said.at,
        )

    def printed_vote(self, id, *options):
        return json.loads(self.approve(id, "--print", "--json", *options).out)


@pytest.fixture(scope="session")
def _team(tmp_path_factory, ana, bo):
    folder = tmp_path_factory.mktemp("keys")
    return ana, bo, Key.create(folder, "cy@example.com"), Key.create(folder, "eve@example.com")


@pytest.fixture
@built_once
def guarded(tmp_path, repo, _team):
    ana, bo, cy, _ = _team
    repo.write("src/a.py", "a = 1\n")
    repo.commit_file("src/b.py", "b = 1\n")
    repo.git("tag", "unguarded")
    approvers = f'{ana.as_approver}{bo.as_approver}{cy.as_approver}actions = ["architecture"]\n'
    policy = (repo.path / POLICY).read_text() + approvers + _PROTECTIONS
    repo.commit_file(POLICY, policy, "chore: guard the project")
    server = repo.clone(tmp_path / "server.git", "--bare")
    server.agent("hooks", "install", "--server")
    repo.git("remote", "add", "--fetch", "origin", server.path)
    return Guarded(repo.path, server, *_team)
