"""A manifest exempts records from the guards, so these try to make one exempt too much."""

import pytest

from git_agent.records import codec, layout
from git_agent.records.decision import Decision
from git_agent.records.import_manifest import ImportManifest
from git_agent.rules.imports import entry_for
from support import foreign

CONTRACT = ".agent/missions/M-1/validation-contract.json"


@pytest.fixture
def old(tmp_path):
    return foreign.write_to(tmp_path / "old", foreign.agent_folder())


def write_manifest(repo, *entries):
    manifest = ImportManifest(schema_version=1, source="old", records=list(entries))
    repo.write(layout.path_of(manifest), codec.dump(manifest))


def listing(repo, id):
    return entry_for(id, Decision.model_validate(repo.read_json(layout.decision(id))), None)


def amend(repo):
    repo.commit("chore: squashed", "--amend")
    return repo.agent("verify", code=None)


def test_a_hand_written_manifest_launders_nothing_once_there_is_an_approver(signed, server):
    signed.ask("D-1")
    signed.approve_by_hand("D-1")
    write_manifest(signed, listing(signed, "D-1"))
    signed.commit("chore: import", "--amend")

    assert signed.push(code=1).rules == {"import-unapproved"}
    assert signed.json("list", "decisions") == []


def test_a_record_that_was_voted_on_here_cannot_be_listed(signed, ana):
    signed.ask("D-1")
    signed.agent("decision", "approve", "D-1", "--key", ana.private)
    write_manifest(signed, listing(signed, "D-1"))
    signed.commit()

    assert "has a history of its own here" in signed.agent("verify", code=1).text


def test_a_successor_may_be_missing_only_in_an_import(repo, old):
    gone = foreign.decision("D-3", status="superseded", superseded_by_decision_id="D-9")
    repo.agent("import", foreign.write_to(old, {"decisions/D-3.json": gone}))
    assert repo.state_of("D-3") == "superseded"
    assert "D-9" in repo.agent("show", "D-3").out

    repo.write_json(layout.decision("D-4"), repo.json("show", "D-3") | {"decision_id": "D-4"})
    repo.commit()
    assert repo.agent("verify", code=1).rules == {"decision-successor"}


def test_a_manifest_cannot_reserve_an_exemption_for_later(repo):
    write_manifest(repo, {"id": "M-x/MS-001", "status": "passed", "digest": "0" * 64})
    repo.commit()
    assert "adds no such record" in repo.agent("verify", code=1).text


@pytest.mark.parametrize(
    ("path", "changes", "rule"),
    [
        (".agent/decisions/D-1.json", {"selected_option": "b: Later"}, "import-unapproved"),
        (CONTRACT, {"assertions": []}, "contract-weakened"),
    ],
)
def test_an_approved_import_cannot_arrive_with_other_content(signed, ana, old, path, changes, rule):
    signed.agent("import", old, "--sign-with", ana.private)
    signed.edit(path, **changes)
    assert amend(signed).rules == {rule}


def test_an_approved_import_cannot_bring_a_milestone_further_than_it_was(signed, ana, old):
    signed.agent("import", old, "--sign-with", ana.private)
    mission = signed.read_json(layout.mission("M-1"))
    mission["milestones"][1]["status"] = "passed"
    signed.write_json(layout.mission("M-1"), mission)
    assert amend(signed).rules == {"milestone-evidence"}


def test_an_import_survives_a_squash_with_the_work_that_follows(signed, server, ana, old):
    signed.git("switch", "--quiet", "--create", "topic")
    signed.agent("import", old, "--sign-with", ana.private)
    signed.agent("decision", "approve", "D-2", "--option", "a: Now", "--key", ana.private)
    signed.agent("milestone", "attest", "M-1/MS-002", "VC-3", "-m", "It is fast.")
    signed.agent("milestone", "pass", "M-1/MS-002")
    signed.git("switch", "--quiet", "main")
    signed.git("merge", "--squash", "topic")
    signed.commit("feat: take the old records in")

    signed.push()
    assert signed.json("log", "D-1")[0]["imported"]


def test_two_branches_may_import_overlapping_sets(repo, old):
    repo.git("switch", "--quiet", "--create", "topic")
    repo.agent("import", old)
    repo.git("switch", "--quiet", "main")
    repo.agent("import", foreign.write_to(old, {"decisions/D-3.json": foreign.decision("D-3")}))
    repo.git("merge", "--no-edit", "topic")
    repo.agent("verify")


def test_an_imported_approval_opens_no_gate_and_allows_no_step(signed, ana, old):
    waiver = {"action": "destructive", "resource_ref": "waive:M-1/MS-002"}
    foreign.write_to(old, {"decisions/D-3.json": foreign.decision("D-3", gate=waiver)})
    signed.agent("import", old, "--sign-with", ana.private)

    gate = ("gate", "check", "--action", "release", "--resource", "cache-rollout")
    assert "imported" in signed.agent(*gate, code=1).text
    waive = ("milestone", "waive", "M-1/MS-002", "--decision", "D-3")
    assert "imported" in signed.agent(*waive, code=1).text
