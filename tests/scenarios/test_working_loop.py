"""docs/working-loop.md, typed line by line: three agents in worktrees, and a lead in her clone."""

import os
import re
import shlex
from pathlib import Path

from support.process import HOOK_PYTHON, run_program

GUIDE = Path(__file__).parents[2] / "docs/working-loop.md"
EXAMPLE_ID = "D-7k3q9x"
EXAMPLE = re.compile(r"^(\w+)\$ ((?:.*\\\n)*.*)\n((?:(?!\w+\$ |```).*\n)*)", re.M)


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


def type_in(repo, line, env):
    code = 1 if line.endswith("# exits 1") else 0
    if line.startswith("git agent "):
        words = shlex.split(line.replace("\\\n", ""), comments=True)
        return repo.agent(*words[2:], env=env, code=code)
    path = f"{Path(HOOK_PYTHON['program']).parent}{os.pathsep}{os.environ['PATH']}"
    return run_program(["sh", "-c", line], repo.path, {"PATH": path, **env}).expect(code)


def test_three_agents_and_a_lead_take_a_mission_to_completion(signed, server, ana, tmp_path):
    signed.agent("policy", "protect", "main", "--path", "*.sql", "--sign-with", ana.private)
    signed.plan(PLAN)
    signed.push()
    agents = {name: signed.worktree(tmp_path / name, name) for name in "abc"}
    lead = server.clone(tmp_path / "lead", hooks=True)
    lead.git("config", "agent.signingKey", ana.private)
    places = agents | {"lead": lead, "server": server}

    id = EXAMPLE_ID
    for who, line, shown in EXAMPLE.findall(GUIDE.read_text(encoding="utf-8")):
        env = {"GIT_AGENT_ACTOR": f"agent:{who}"} if who in agents else {}
        printed = type_in(places[who], line.replace(EXAMPLE_ID, id), env).text
        if EXAMPLE_ID in shown:
            id = re.search(r"D-\w+", printed)[0]
        for excerpt in shown.split("...\n"):
            assert excerpt.replace(EXAMPLE_ID, id) in printed, line

    mission = server.json("show", "M-queue")
    assert mission["status"] == "completed"
    assert [one["status"] for one in mission["milestones"]] == [*["passed"] * 3, "waived", "passed"]
    assert "rejected" in [one.get("status") for one in server.json("show", "R-b")["events"]]
    assert lead.json("inbox", "--fetch") == []
    assert [one.status() for one in (*agents.values(), lead)] == [""] * 4
