import pytest

from support.repos import AGENT, Repo
from support.reviews import HOSTILE, LINES, ask_to_merge, branch, on_main, propose

MERGES = {
    "merge": [("merge", "--quiet", "--no-ff", "--no-edit", "topic")],
    "squash": [("merge", "--quiet", "--squash", "topic"), ("commit", "--quiet", "-m", "feat: all")],
    "rebase": [("rebase", "--quiet", "main", "topic"), ("switch", "--quiet", "-C", "main")],
}


def behind(repo, *arguments):
    answer = repo.json("why", *arguments)
    return {one["id"]: one["stands"] for one in answer["decisions"] + answer["milestones"]}


def links(repo, place):
    return {one["id"]: one["link"] for one in repo.json("why", place)["decisions"]}


@pytest.mark.parametrize("method", MERGES)
def test_a_line_leads_to_its_approval_and_milestone_however_it_was_merged(signed, ana, method):
    signed.commit_file("app.py", LINES)
    signed.mission()
    branch(signed)
    signed.agent("milestone", "start", "M-x/MS-002")
    signed.commit_file("app.py", LINES + "first\n")
    signed.commit_file("app.py", LINES + "first\nsecond\n")
    signed.agent("milestone", "pass", "M-x/MS-002")
    ask_to_merge(signed)
    signed.agent("decision", "approve", "D-m", "--key", ana.private)
    on_main(signed, "README.md", "Moved on.\n")
    signed.git("switch", "--quiet", "main")
    for command in MERGES[method]:
        signed.git(*command)
    signed.git("mv", "app.py", "队列.py")
    signed.commit_file("队列.py", LINES + "first\nsecond\nlater\n")

    both = {"D-m": True, "M-x/MS-002": True}
    assert behind(signed, "队列.py:21") == behind(signed, "队列.py") == both
    assert behind(signed, "队列.py:20") == behind(signed, "队列.py:23") == {}


def test_a_line_leads_to_an_approval_that_was_rebased_over_the_same_file(signed, ana):
    signed.commit_file("app.py", LINES)
    branch(signed)
    signed.commit_file("app.py", LINES + "first\n")
    signed.commit_file("app.py", LINES + "first\nsecond\n")
    ask_to_merge(signed)
    signed.agent("decision", "approve", "D-m", "--key", ana.private)
    on_main(signed, "app.py", "above\n" + LINES)
    signed.git("rebase", "--quiet", "main", "topic")
    signed.commit_file("app.py", "above\n" + LINES + "first\nsecond\nlater\n")

    found = [links(signed, f"app.py:{line}") for line in (1, 22, 23, 24)]
    assert found == [{}, {"D-m": "merge"}, {"D-m": "merge"}, {}]


def test_it_says_why_a_decision_or_a_milestone_no_longer_stands(repo):
    repo.mission()
    repo.agent("milestone", "start", "M-x/MS-001")
    repo.commit_file("plan.md", "Plan.\n")
    propose(repo, "D-1", "plan.md", HOSTILE)
    repo.agent("decision", "approve", "D-1")
    standing = repo.rev()

    repo.commit_file("plan.md", "Another plan.\n")
    repo.agent("mission", "cancel", "M-x")
    assert behind(repo, "plan.md") == {"D-1": False, "M-x/MS-001": False}
    assert behind(repo, "plan.md:1", "--at", standing) == {"D-1": True, "M-x/MS-001": True}

    repo.ask("D-2")
    repo.agent("decision", "supersede", "D-1", "--by", "D-2")
    told = repo.agent("why", "plan.md").out
    assert "It does not stand: D-1 is superseded by D-2, which is open." in told
    assert "It does not stand: M-x is canceled." in told and "\x1b" not in told


def test_a_decision_is_tied_to_a_file_by_its_resource_its_proposal_or_a_commit(repo):
    repo.ask("D-cited")
    repo.write("plan.md", "The queue moves to `src/db/pool.py`. Keep old/src/db/other.py.\n")
    repo.commit_file("src/db/other.py", "")
    repo.commit_file("src/db/pool.py", "pool\n", "feat: add the pool\n\nAs D-cited says.")
    propose(repo, "D-plan", "plan.md")
    for id, resource in {"D-dir": "file:src/db", "D-near": "src/d"}.items():
        gate = ("--action", "architecture", "--resource", resource)
        repo.agent("decision", "request", "So?", *gate, "--id", id, "--as", AGENT)

    expected = {"D-dir": "resource", "D-plan": "mention", "D-cited": "commit"}
    assert links(Repo(repo.path / "src"), "db/pool.py") == expected
    assert links(repo, "src/db/other.py") == {"D-dir": "resource"}


def test_an_imported_adr_stands_until_a_later_one_supersedes_it(repo):
    adr = "# {}\n\nDate: 2024-03-01\n\n## Status\n\n{}\n\n## Decision\n\nIn src/queue.py.\n"
    repo.write("adr/0001-redis.md", adr.format("1. Redis", "Superseded by [2](0002-postgres.md)"))
    repo.write("adr/0002-postgres.md", adr.format("2. Postgres", "Accepted"))
    repo.commit_file("src/queue.py", "queue\n")
    repo.agent("import", "adr")

    (own,) = repo.json("why", "adr/0002-postgres.md")["decisions"]
    assert (own["link"], own["imported"], own["stands"]) == ("proposal", True, True)
    assert list(behind(repo, "src/queue.py:1").values()) == [True, False]


def test_lines_are_the_work_trees_and_mistakes_are_explained(repo):
    first = repo.commit_file("a:1", "one\n")
    repo.write("a:1", "new\none\n")

    assert repo.json("why", "a:1")["line"] is None
    assert repo.json("why", "a:1:2:7:")["commit"] == first
    assert "is not committed yet" in repo.agent("why", "a:1:1").out
    assert "has only 2 lines" in repo.agent("why", "a:1:9", code=1).err
    assert "counted from 1" in repo.agent("why", "README.md:0", code=2).err
    assert "no commit here has a file" in repo.agent("why", "missing.py", code=1).err
    assert "is a folder" in repo.agent("why", ".agent", code=2).err
