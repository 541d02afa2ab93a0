"""No ref changes what a governed name means, at the push hook or in our own commands."""

import pytest

from git_agent.errors import Refused
from git_agent.git.process import Git
from git_agent.git.repository import Repository

pytest_plugins = ["support.guarded"]


def test_the_hook_refuses_a_look_alike_and_lets_anyone_delete_one(guarded):
    tip = guarded.git("rev-parse", "main").out.strip()
    guarded.branch("x", {"src/a.py": "a = 'unapproved'\n"})
    refs = [f"refs/replace/{tip}", "refs/tags/origin/main", "refs/tags/main"]

    refusal = guarded.refusal(*(f"x:{ref}" for ref in refs))
    assert refusal.rules == {"ref-name"} and all(ref in refusal.text for ref in refs)

    for ref in refs:
        guarded.server.git("update-ref", ref, "refs/tags/unguarded")
    guarded.push(*(f":{ref}" for ref in refs))


def test_review_reads_the_branch_and_not_a_tag_of_its_name(guarded):
    guarded.branch("x", {".gitattributes": "src/a.py export-ignore\n"})
    guarded.git("tag", "origin/main")

    assert "merge-gate" in guarded.agent("review", "origin/main..HEAD", code=1).text


def test_a_name_means_its_own_ref_or_is_refused(repo):
    repo.git("remote", "add", "origin", repo.path)
    repo.git("fetch", "--quiet", "origin")
    repo.git("switch", "--quiet", "--create", "x")
    repo.commit_file("a.txt", "a\n")
    for name in ("origin/main", "main", "origin/gone", "refs/heads/gone", "MERGE_HEAD"):
        repo.git("update-ref", f"refs/tags/{name}", "HEAD")
    repo.git("tag", "--annotate", "-m", "The same commit", "x")
    ours = Repository(Git.here().elsewhere(repo.path))
    main, x = ours.commit("refs/heads/main"), ours.commit("x")

    assert main != x == ours.commit("tags/main")
    assert ours.commit("origin/main~0") == main
    assert ours.range("origin/main..x") == ([x], [main])
    assert ours.range("^origin/main") == ([], [main])
    assert ours.find_commit("refs/heads/gone") is ours.find_commit("MERGE_HEAD") is None
    with pytest.raises(Refused, match="refs/tags/main or refs/heads/main"):
        ours.range("main..x")
    with pytest.raises(Refused, match="refs/remotes/origin/gone is not here"):
        ours.commit("origin/gone")


def test_init_says_how_its_pipeline_gets_through_the_gate(guarded):
    told = guarded.agent("init", "--ci", "github", "--no-hooks")
    assert "--merge-into main" in told.err
    assert guarded.refusal().rules == {"merge-gate"}

    guarded.agent("decision", "request", "Add the pipeline?", "--merge-into", "main", "--id", "D-1")
    guarded.approve("D-1", key=guarded.bo)
    guarded.push()
