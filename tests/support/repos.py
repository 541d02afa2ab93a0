"""A repository, and the things that a user does in one."""

import json
from dataclasses import dataclass
from pathlib import Path

from support.process import run_agent, run_program

AGENT = "agent:builder"
LEAD = "ana@example.com"
"""git's user.email, and so the actor wherever no other is named."""


@dataclass
class Repo:
    path: Path

    @classmethod
    def create(cls, path, *options):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "--quiet", *options)
        return repo

    def git(self, *args, code=0, env=None, input=""):
        """`code` is the exit code to expect, or None for any."""
        return run_program(["git", *args], self.path, env, input).expect(code)

    def agent(self, *args, code=0, env=None, input=""):
        return run_agent(args, self.path, env, input).expect(code)

    def json(self, *args, code=0):
        return self.agent(*args, "--json", code=code).json

    def clone(self, path, *options, hooks=False):
        self.git("clone", "--quiet", *options, self.path, path)
        clone = Repo(path)
        if hooks:
            clone.agent("hooks", "install")
        return clone

    def worktree(self, path, branch):
        self.git("worktree", "add", "--quiet", "-b", branch, path)
        return Repo(path)

    def rev(self, revision="HEAD"):
        return self.git("rev-parse", revision).out.strip()

    def message(self, revision="HEAD"):
        return self.git("log", "-1", "--format=%B", revision).out.strip()

    def status(self):
        return self.git("status", "--porcelain").out

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def read_json(self, name):
        return json.loads((self.path / name).read_text(encoding="utf-8"))

    def write_json(self, name, data):
        return self.write(name, json.dumps(data, indent=2, ensure_ascii=False) + "\n")

    def edit(self, name, **changes):
        """Change fields of a JSON file by hand."""
        return self.write_json(name, {**self.read_json(name), **changes})

    def commit(self, message="chore: work", *options, code=0):
        """Stage everything and commit it, through the hooks unless told --no-verify."""
        self.git("add", "--all")
        return self.git("commit", "--quiet", "-m", message, *options, code=code)

    def commit_file(self, name, content, message="feat: change the code"):
        self.write(name, content)
        self.commit(message)
        return self.rev()

    def push(self, *args, code=0):
        """Past the client's own hook, so that it is the server that answers."""
        return self.git("push", "--no-verify", "origin", *(args or ["HEAD"]), code=code)

    def state_of(self, id):
        return self.json("show", id)["status"]

    def ask(self, id, *options, prompt="Use Postgres?"):
        """An open decision of the agent's."""
        gate = ("--action", "architecture", "--resource", f"queue-{id}")
        return self.agent("decision", "request", prompt, *gate, "--id", id, "--as", AGENT, *options)

    def approve_by_hand(self, id, by=LEAD):
        """Edit the file as an approval would, and commit nothing."""
        self.edit(
            f".agent/decisions/{id}.json",
            status="approved",
            selected_option="approve",
            resolved_by=by,
            resolved_at="2026-03-01T09:30:00Z",
        )

    def mission(self, id="M-x", milestones=2, command="true", activate=True, **plan):
        """A mission of independent milestones, each with one blocking assertion."""
        assertions = [{"text": "It works", "command": command}]
        planned = [{"title": f"Step {n + 1}", "assertions": assertions} for n in range(milestones)]
        return self.plan(
            {"id": id, "title": "Move the queue", "milestones": planned, **plan}, activate
        )

    def plan(self, plan, activate=True):
        file = self.path.parent / f"{self.path.name}-plan.json"
        file.write_text(json.dumps(plan))
        id = self.json("mission", "create", "--from", file, "--as", AGENT)["id"]
        if activate:
            self.agent("mission", "activate", id, "--as", AGENT)
        return id

    def finish(self, milestone):
        self.agent("milestone", "start", milestone, "--as", AGENT)
        self.agent("milestone", "pass", milestone, "--as", AGENT)
