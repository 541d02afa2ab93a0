"""Input past a limit is refused under a cap on memory and processor time, and below it works."""

import sys
from itertools import pairwise

import pytest

from git_agent import limits
from support import by_hand
from support.process import run_program
from support.repos import LEAD
from support.samples import DECISION, DECISION_PATH, as_file

pytestmark = pytest.mark.cold  # so that the caps hold for the hooks too
CHAIN = 5_000


def capped(repo, *command):
    """The caps hold for each process of the command, the server's hook included."""
    script = 'ulimit -d 200000; ulimit -t 60; exec "$@"'
    return run_program(["sh", "-c", script, "sh", *command], repo.path)


def capped_agent(repo, *arguments):
    return capped(repo, sys.executable, "-m", "git_agent", *arguments)


def test_a_record_larger_than_the_memory_is_refused_unread(repo, server):
    with repo.write(DECISION_PATH, "").open("wb") as file:
        file.truncate(210_000_000)
    for one in (repo, server):
        one.git("config", "core.bigFileThreshold", "1m")
        one.git("config", "core.compression", "1")
    repo.commit()

    assert capped_agent(repo, "verify").expect(1).rules == {"too-large"}
    assert capped(repo, "git", "push", "--no-verify", "origin").expect(1).rules == {"too-large"}
    refusal = capped_agent(repo, "mission", "create", "--from", DECISION_PATH).expect(1)
    assert "more than the limit of 4,194,304 bytes" in refusal.err


def test_small_files_that_would_cost_much_are_refused(repo, server):
    policy = (repo.path / ".agent/policy.toml").read_text()
    repo.write(".agent/policy.toml", policy + "a." * 1_000_000 + "a = 1\n")
    repo.write(by_hand.decision("D-deep"), "[" * 1_000_000)
    repo.write(by_hand.decision("D-list"), '{"options": [' + "0," * 2_000_000 + "0]}")
    repo.write(by_hand.decision("D-keys"), "{" + ",".join(f'"{n}":0' for n in range(350_000)) + "}")
    repo.commit()

    pushed = capped(repo, "git", "push", "--no-verify", "origin").expect(1)
    assert pushed.text.count(f"nests deeper than {limits.NESTING} levels") == 2
    assert pushed.text.count("[unreadable]") == 2


def test_a_message_past_the_limit_is_refused(repo, server):
    repo.git("commit", "--allow-empty", "-qF-", input="chore: talk\n\n" + "word\n" * 300_000)
    assert repo.push(code=1).rules == {"message-too-long"}


def test_a_message_full_of_trailers_is_judged(repo):
    repo.ask("D-1")
    trailers = "".join(f"Agent-Decision: D-1 open -> open by {n}\n" for n in range(24_000))
    repo.git("commit", "--allow-empty", "-qF-", input=f"chore: talk\n\n{trailers}")
    capped_agent(repo, "verify").expect(0)


def test_one_milestone_too_many_is_refused(repo):
    plan = as_file({"title": "T", "milestones": ["Step"] * (limits.MILESTONES + 1)})
    refusal = repo.agent("mission", "create", "--from", "-", input=plan, code=1)
    assert f"at most {limits.MILESTONES}" in refusal.err


@pytest.mark.parametrize("last, code", [("D-end", 0), ("D-0", 1)], ids=["chain", "cycle"])
def test_a_long_chain_of_supersessions_is_judged(repo, last, code):
    repo.ask("D-end")
    ids = [f"D-{n}" for n in range(CHAIN)]
    for id, successor in zip(ids, [*ids[1:], last], strict=True):
        fields = {"decision_id": id, "status": "superseded", "superseded_by_decision_id": successor}
        resolved = {"resolved_by": LEAD, "resolved_at": by_hand.TIME}
        repo.write_json(by_hand.decision(id), DECISION | fields | resolved)
    repo.commit()

    findings = capped_agent(repo, "verify", "--json").expect(code).json["findings"]
    assert len(findings) == code * CHAIN


def test_a_long_chain_of_dependencies_is_judged(repo):
    repo.mission(milestones=1)
    (first,) = repo.read_json(by_hand.mission())["milestones"]
    ids = [f"MS-{n:03}" for n in range(1, CHAIN + 1)]
    chain = [first | {"milestone_id": id, "depends_on": [before]} for before, id in pairwise(ids)]
    repo.edit(by_hand.mission(), milestones=[first, *chain])
    repo.commit()
    assert capped_agent(repo, "show", "M-x", "--json").json["current_milestone_id"] == "MS-001"

    started = [one | {"status": "in_progress"} for one in chain]
    repo.edit(by_hand.mission(), milestones=[first | {"depends_on": ids[-1:]}, *started])
    repo.commit()
    findings = capped_agent(repo, "verify", "--json").expect(1).json["findings"]
    assert len(findings) == CHAIN
    assert {one["rule"] for one in findings} == {"milestone-dependencies", "milestone-start"}
