from concurrent.futures import ThreadPoolExecutor

from support.process import run_program
from support.repos import AGENT

pytest_plugins = ["support.guarded"]
DEPLOY = ("--action", "external_side_effect", "--resource", "deploy")


def why_shut(repo, *subject):
    return "; ".join(repo.json("gate", "check", *(subject or DEPLOY), code=1)["reasons"])


def test_a_gate_opens_for_its_own_action_and_resource_alone(guarded):
    assert why_shut(guarded) == "nobody has asked for it"
    guarded.request("D-1", *DEPLOY)
    assert why_shut(guarded) == "D-1 is open"
    guarded.approve("D-1")

    assert guarded.json("gate", "check", *DEPLOY, "--consume")["commit"] is None
    assert guarded.json("gate", "check", *DEPLOY)["decision"] == "D-1"
    assert why_shut(guarded, "--action", "destructive", "--resource", "deploy")
    assert why_shut(guarded, "--action", "external_side_effect", "--resource", "deploy2")


def test_the_latest_answer_to_the_same_question_is_the_one_that_counts(guarded):
    guarded.allow("D-1", *DEPLOY)
    guarded.request("D-2", *DEPLOY)
    guarded.agent("decision", "reject", "D-2", "--key", guarded.bo.private)
    assert "D-1 is overruled: bo@example.com rejected D-2" in why_shut(guarded)

    guarded.allow("D-3", *DEPLOY)
    assert guarded.json("gate", "check", *DEPLOY)["decision"] == "D-3"


def test_an_unsigned_verdict_opens_nothing_nor_does_a_key_that_a_branch_enrols(repo, ana):
    gate = ("--action", "architecture", "--resource", "queue-D-1")
    repo.ask("D-1")
    repo.agent("decision", "approve", "D-1")
    assert "unsigned" in why_shut(repo, *gate)

    repo.git("switch", "--quiet", "--create", "x")
    repo.agent("policy", "add-approver", ana.name, "--key", ana.public)
    repo.agent("decision", "request", "May I?", *DEPLOY, "--id", "D-2", "--as", AGENT)
    repo.agent("decision", "approve", "D-2", "--key", ana.private)
    assert "the default branch lists no approver" in why_shut(repo)

    repo.git("branch", "--force", "main")
    repo.agent("gate", "check", *DEPLOY)
    assert "D-1 is unsigned" in why_shut(repo, *gate)


def test_an_illegal_or_an_expired_approval_opens_nothing(guarded):
    guarded.request("D-1", *DEPLOY)
    guarded.approve_by_hand("D-1")
    guarded.commit()
    guarded.request("D-2", *DEPLOY)
    guarded.vote_by_hand("D-2", guarded.ana, expires_at="2026-03-02T00:00:00Z")
    guarded.commit()

    assert why_shut(guarded) == "D-1 is open; the approval of D-2 expired at 2026-03-02T00:00:00Z"


def test_an_imported_approval_opens_nothing(guarded, tmp_path):
    old = guarded.clone(tmp_path / "old")
    old.agent("decision", "request", "May I?", *DEPLOY, "--id", "D-1", "--as", AGENT)
    old.approve_by_hand("D-1")
    guarded.agent("import", old.path / ".agent", "--sign-with", guarded.ana.private)

    assert "imported" in why_shut(guarded)


def test_what_the_default_branch_takes_back_is_shut_on_every_branch(guarded):
    for id in ("D-1", "D-2"):
        guarded.allow(id, *DEPLOY)
    guarded.git("branch", "behind")
    guarded.request("D-3", "--action", "lifestyle", "--resource", "rest")
    assert guarded.agent("decision", "revoke", "D-1", code=1).rules == {"bad-signature"}
    guarded.agent("decision", "revoke", "D-1", "--key", guarded.bo.private)
    guarded.agent("decision", "supersede", "D-2", "--by", "D-3", "--key", guarded.bo.private)
    guarded.git("rm", "--quiet", ".agent/verdicts/D-1/revoke-*")
    guarded.commit()

    assert why_shut(guarded) == "D-1 was revoked by bo@example.com; D-2 is superseded"
    guarded.git("switch", "--quiet", "behind")
    assert why_shut(guarded) == (
        "D-1 was revoked by bo@example.com; D-2 is superseded on the default branch"
    )


def test_an_approval_for_one_use_lets_one_of_two_racing_scripts_through(guarded):
    guarded.request("D-1", *DEPLOY)
    guarded.approve("D-1", "--once", "--expires", "1h")
    guarded.git("branch", "behind")
    script = ["git", "agent", "gate", "check", *DEPLOY, "--consume"]
    with ThreadPoolExecutor() as pool:
        codes = list(pool.map(lambda _: run_program(script, guarded.path).code, range(2)))

    assert sorted(codes) == [0, 1]
    guarded.git("switch", "--quiet", "behind")
    assert why_shut(guarded) == "D-1 has been used already"


def test_a_proposal_goes_stale_by_an_edit_and_not_by_its_line_ends(guarded):
    plan = ("--proposal", "plan.md")
    guarded.commit_file("plan.md", "Use\nPostgres.\n")
    guarded.allow("D-1", *plan)
    guarded.write("plan.md", "\ufeffUse\r\nPostgres.\r\n")
    guarded.agent("gate", "check", *plan)
    guarded.commit()
    guarded.agent("gate", "check", *plan)

    stale = "D-1 is stale: plan.md changed since it was asked"
    guarded.write("plan.md", "Use\nMySQL.\n")
    assert why_shut(guarded, *plan) == stale
    guarded.commit()
    assert why_shut(guarded, *plan) == stale
    named = guarded.json("show", "D-1")["gate"]["resource_ref"]
    assert why_shut(guarded, "--action", "architecture", "--resource", named) == stale


def test_a_release_is_read_from_the_default_branch_and_names_the_code_that_differs(guarded):
    release = ("--release", "v1")
    guarded.git("switch", "--quiet", "--create", "x")
    guarded.allow("D-1", *release)
    assert "not on the default branch" in why_shut(guarded, *release)
    guarded.git("branch", "--force", "main")
    guarded.git("switch", "--quiet", "--detach", "origin/main")
    guarded.agent("gate", "check", *release)

    guarded.git("tag", "refs/tags/v1")
    guarded.commit_file("src/a.py", "a = 2\n")
    assert why_shut(guarded, *release) == "D-1 is stale: src/a.py changed since it was asked"


def test_a_clone_that_cannot_see_every_revocation_never_passes(guarded, tmp_path):
    guarded.allow("D-1", *DEPLOY)
    guarded.git("branch", "x")
    shallow = guarded.clone(tmp_path / "shallow", "--no-local", "--depth=1")
    narrow = guarded.clone(tmp_path / "narrow", "--single-branch", "--branch=x")

    assert "shallow" in shallow.agent("gate", "check", *DEPLOY, code=3).err
    offline = narrow.agent("gate", "check", *DEPLOY, "--offline", code=3)
    assert "default branch is not known" in offline.err
