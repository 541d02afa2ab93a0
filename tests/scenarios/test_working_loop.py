"""docs/working-loop.md, played through: three agents in worktrees, and a lead in her own clone."""

import shlex
from dataclasses import dataclass

from support.repos import Repo


def milestone(title, check, *needs):
    assertions = [{"text": f"{title} works", "command": check}]
    return {"title": title, "depends_on": needs, "assertions": assertions}


PLAN = {
    "id": "M-queue",
    "title": "Move the job queue to Postgres",
    "milestones": [
        milestone("Schema", "test -f schema.sql"),
        milestone("Workers", "grep -q retry worker.py", "Schema"),
        milestone("Dashboard", "test -f dashboard.html", "Schema"),
        milestone("Load test", "test -f load.txt", "Workers"),
        milestone("Cut over", "test -f cutover.md", "Dashboard", "Load test"),
    ],
}


@dataclass
class Agent(Repo):
    """Its worktree has the same name as its branch."""

    def agent(self, *args, **options):
        return super().agent(*args, env={"GIT_AGENT_ACTOR": f"agent:{self.path.name}"}, **options)

    def take_next(self):
        id = self.json("next", "--fetch")[0]["id"]
        self.agent("milestone", "start", id)
        return id

    def catch_up(self, branch="main"):
        self.git("pull", "--quiet", "--no-rebase", "origin", branch)

    def land(self):
        self.catch_up()
        self.push("HEAD", "HEAD:main")


def test_three_agents_and_a_lead_take_a_mission_to_completion(signed, server, ana, tmp_path):
    signed.plan(PLAN)
    signed.push()
    a, b, c = (Agent(signed.worktree(tmp_path / name, name).path) for name in "abc")
    lead = server.clone(tmp_path / "lead", hooks=True)
    lead.git("config", "agent.signingKey", ana.private)

    def answer(verdict, *options):
        (item,) = lead.json("inbox", "--fetch")
        lead.agent(*shlex.split(item["commands"][verdict])[2:], *options)
        assert lead.json("inbox") == []

    # One milestone is ready, and only one agent gets it.
    assert a.take_next() == "M-queue/MS-001"
    assert b.json("next") == []
    a.commit_file("schema.sql", "create table jobs ();\n")
    a.agent("milestone", "pass", "M-queue/MS-001")
    a.land()

    # Two go on side by side. One fails its validation, asks for a way round, and is told no.
    b.catch_up()
    c.catch_up()
    assert (b.take_next(), c.take_next()) == ("M-queue/MS-002", "M-queue/MS-003")
    b.agent("run", "start", "--id", "R-b")
    b.commit_file("worker.py", "work()\n")
    b.agent("run", "exec", "--", "grep", "-q", "retry", "worker.py", code=1)
    b.agent("milestone", "validate", "M-queue/MS-002", code=1)
    gate = ("--action", "architecture", "--resource", "retries", "--mission", "M-queue")
    b.agent("decision", "request", "Drop failed jobs?", *gate, "--id", "D-drop")
    b.push()
    answer("reject", "-m", "Every job must be retried.")
    assert "Every job must be retried." in b.agent("wait", "D-drop", "--fetch", code=1).out

    # It hands off, and the next agent learns everything from the repository.
    b.catch_up("b")
    b.agent("handoff", "create", "--next", "Add retries", "--id", "H-1")
    b.agent("run", "finish", "--status", "failed")
    b.push()
    c.commit_file("dashboard.html", "")
    c.agent("milestone", "pass", "M-queue/MS-003")
    c.land()
    a.catch_up("b")
    briefing = a.agent("resume").out
    for fact in ("Every job must be retried.", "Workers works (exit 1", "Add retries"):
        assert fact in briefing
    assert briefing.endswith("Next: git agent handoff accept H-1\n")
    a.agent("handoff", "accept", "H-1")
    a.commit_file("worker.py", "retry(work)\n")
    a.agent("milestone", "pass", "M-queue/MS-002")
    a.agent("run", "finish")
    a.land()

    # A waiver takes the lead's signature.
    c.catch_up()
    c.agent("milestone", "waive", "M-queue/MS-004", code=1)
    c.agent("milestone", "waive", "M-queue/MS-004", "--request", "--id", "D-waive")
    c.push()
    answer("approve")
    c.agent("wait", "D-waive", "--fetch")
    c.catch_up("c")
    c.agent("milestone", "waive", "M-queue/MS-004")
    assert c.take_next() == "M-queue/MS-005"
    c.commit_file("cutover.md", "")
    c.agent("milestone", "pass", "M-queue/MS-005")
    c.agent("mission", "complete", "M-queue")
    c.agent("conversation", "create", "The queue", "--link", "M-queue", "--link", "D-drop")
    c.land()

    assert server.json("verify")["findings"] == []
    mission = server.json("show", "M-queue")
    assert mission["status"] == "completed"
    assert [one["status"] for one in mission["milestones"]] == [*["passed"] * 3, "waived", "passed"]
    assert "rejected" in [one.get("status") for one in server.json("show", "R-b")["events"]]
    assert [one.status() for one in (a, b, c, lead)] == [""] * 4
