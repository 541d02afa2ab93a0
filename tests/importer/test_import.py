import json
import os
import shutil

import jsonschema
import pytest

from git_agent.importer import agent_folder
from git_agent.records import layout
from support import foreign
from support.foreign import adr, as_bytes, write_to
from support.process import run_program
from support.repos import LEAD, Repo

FILES = foreign.agent_folder()
PRIVATE = {".env": "TOKEN=1\n", "runs/token.json": '{"token": 1}', "sessions/1.json": "{}"}
IDS = {"D-1", "D-2", "WP-1", "R-1", "H-1", "M-1"}


@pytest.fixture
def old(tmp_path):
    return write_to(tmp_path / "old", FILES)


def committed(repo):
    """The content of every file at HEAD."""
    rows = repo.git("ls-tree", "-r", "--name-only", "HEAD").out.split("\n")[:-1]
    return {name: (repo.path / name).read_bytes() for name in rows}


def assert_imported_whole(repo, answer):
    assert {row["id"] for row in answer["converted"]} == IDS
    assert set(map(as_bytes, FILES.values())) <= set(committed(repo).values())
    assert repo.json("verify")["findings"] == []
    assert repo.json("import", ".agent")["commit"] is None


def test_a_folder_comes_in_as_one_commit_and_a_second_run_changes_nothing(hooked, old):
    hooked.write("staged.txt", "mine")
    hooked.git("add", "staged.txt")
    start = hooked.rev()
    assert hooked.json("import", old, "--dry-run")["commit"] is None
    answer = hooked.json("import", old)

    assert (hooked.rev("HEAD~"), hooked.status()) == (start, "A  staged.txt\n")
    assert_imported_whole(hooked, answer)
    assert all(line["imported"] and line["actor"] == LEAD for line in hooked.json("log"))
    assert str(old) not in hooked.git("show").out
    assert hooked.agent("import", old).out.endswith("Nothing to change.\n")


def test_a_later_run_adds_what_is_new_and_changes_no_record(repo, old):
    repo.agent("import", old)
    write_to(old, {f"decisions/D-{n}.json": foreign.decision(f"D-{n}") for n in (2, 3)})
    answer = repo.json("import", old)

    assert [row["id"] for row in answer["converted"]] == ["D-3"]
    assert [row["id"] for row in answer["present"] if row["notes"]] == ["D-2"]
    assert repo.state_of("D-2") == "open"
    versions = {as_bytes(FILES["decisions/D-2.json"]), as_bytes(foreign.decision("D-2"))}
    assert versions <= set(committed(repo).values())


def test_an_unfinished_mission_is_carried_on_to_completion(hooked, old):
    hooked.agent("import", old)
    hooked.agent("decision", "approve", "D-2", "--option", "b: Later")
    hooked.agent("milestone", "attest", "M-1/MS-002", "VC-3", "-m", "It is fast.")
    hooked.agent("milestone", "pass", "M-1/MS-002")
    hooked.agent("milestone", "waive", "M-1/MS-003")
    hooked.agent("milestone", "validate", "M-1")
    hooked.agent("mission", "complete", "M-1")

    assert hooked.state_of("WP-1") == "released"
    assert hooked.json("import", old)["commit"] is None
    hooked.agent("verify")


@pytest.mark.parametrize("held", ["untracked", "staged", "tracked", "edited", "committed late"])
def test_in_place_loses_no_byte_and_leaves_a_clean_status(plain, held):
    if held == "committed late":
        plain.agent("init", "--no-hooks")
    write_to(plain.path / ".agent", FILES)
    if held == "edited":
        plain.write(".agent/decisions/D-2.json", "an earlier version")
    if held == "staged":
        plain.git("add", ".agent")
    elif held != "untracked":
        plain.commit()
        write_to(plain.path / ".agent", FILES)
        assert "git agent import" in plain.agent("init").text or held == "committed late"

    assert_imported_whole(plain, plain.json("import", ".agent"))
    assert plain.status() == ""


@pytest.mark.parametrize(
    ("file", "rule"),
    [(".gitignore", ".agent/"), (".git/info/exclude", ".*"), (".agent/.gitignore", "*")],
)
def test_an_ignored_folder_gives_up_its_records_and_nothing_else(plain, file, rule):
    write_to(plain.path / ".agent", FILES | PRIVATE)
    plain.write(file, rule)
    plain.commit("chore: ignore it", "--allow-empty")
    assert "git agent import .agent" in plain.agent("init", code=1).text
    answer = plain.json("import", ".agent")

    assert_imported_whole(plain, answer)
    assert plain.status() == ""
    assert {row["path"] for row in answer["left"]} >= {".env", "runs/token.json", "sessions/"}
    assert not {f".agent/{name}" for name in PRIVATE} & committed(plain).keys()
    plain.ask("D-new")


def test_a_part_that_is_ignored_on_purpose_stays_out(repo):
    repo.commit_file(".gitignore", ".agent/runs/\n")
    write_to(repo.path / ".agent", FILES)
    left = repo.json("import", ".agent")["left"]
    assert left == [{"path": "runs/R-1.json", "at": None, "reason": "git ignores it"}]


@pytest.mark.parametrize("kind", ["nested", "tracked", "link"])
def test_a_repository_or_a_link_at_agent_is_told_commands_that_work(plain, tmp_path, kind):
    nested = Repo.create(tmp_path / "shared" if kind == "link" else plain.path / ".agent")
    write_to(nested.path, FILES)
    nested.commit("old", "--date=2025-05-05T05:05:05Z")
    if kind == "link":
        (plain.path / ".agent").symlink_to(nested.path)
    elif kind == "tracked":
        plain.commit()
    hint = plain.json("import", ".agent", code=1)["error"]["hints"][0]
    run_program(["sh", "-c", hint.partition(": ")[2]], plain.path).expect(0)

    assert plain.json("show", "R-1")["started_at"] == "2025-05-05T05:05:05.000Z"
    assert plain.status() == ""


def test_in_place_a_broken_file_stays_to_be_mended_and_crlf_is_no_edit(repo):
    repo.commit_file(".gitattributes", "* text\n")
    contract = "missions/M-1/validation-contract.json"
    write_to(repo.path / ".agent", FILES | {contract: "{"})
    repo.agent("import", ".agent")
    assert repo.status() == f"?? .agent/{contract}\n"

    write_to(repo.path / ".agent", {contract: FILES[contract]})
    assert [row["id"] for row in repo.json("import", ".agent")["converted"]] == ["M-1"]
    assert set(map(as_bytes, FILES.values())) <= set(committed(repo).values())
    repo.git("add", "--renormalize", ".")
    assert repo.status() == ""


def commit_valid_records(repo):
    for one in agent_folder.read(foreign.source(FILES), foreign.empty_project()).conversions:
        repo.write_json(layout.path_of(one.record), one.record.as_json())
    repo.edit(".agent/waitpoints/WP-1.json", status="blocked")
    repo.write_json(layout.contract("M-1"), foreign.CONTRACT)
    repo.write_json(".agent/decisions/copy.json", repo.read_json(layout.decision("D-1")))
    repo.commit()


@pytest.mark.parametrize("is_set_up", [False, True])
def test_valid_records_from_before_init_are_marked_and_owe_no_evidence(plain, is_set_up):
    commit_valid_records(plain)
    if is_set_up:
        plain.agent("init")
        plain.ask("D-ours")

    assert sorted(row["id"] for row in plain.json("import", ".agent")["converted"]) == sorted(IDS)
    marked = {line["id"] for line in plain.json("log") if line.get("imported")}
    assert marked == IDS | {f"M-1/MS-00{n}" for n in (1, 2, 3)}
    assert plain.json("import", ".agent")["commit"] is None
    assert plain.state_of("WP-1") == "pending"
    assert plain.read_json(layout.contract("M-1"))["assertions"][0]["id"] == "VC-G"
    assert "MS-001" not in plain.agent("mission", "complete", "M-1", code=1).text
    plain.agent("verify")


def test_marking_older_records_takes_a_signature_and_passes_a_server(plain, ana, tmp_path):
    commit_valid_records(plain)
    plain.agent("init", "--approver", "ana", "--key", ana.public)
    server = Repo.create(tmp_path / "server", "--bare")
    server.agent("hooks", "install", "--server")
    plain.git("remote", "add", "origin", server.path)
    plain.push()
    plain.agent("import", ".agent", code=1)

    plain.git("switch", "--quiet", "--create", "topic")
    plain.agent("import", ".agent", "--sign-with", ana.private)
    plain.git("switch", "--quiet", "main")
    plain.git("merge", "--no-ff", "--no-edit", "topic")
    plain.push()
    assert [line["imported"] for line in server.json("log", "D-1")] == [True]


def test_a_failed_commit_puts_every_file_back(repo):
    write_to(repo.path / ".agent", FILES)
    repo.git("add", ".agent/decisions")
    status = repo.status()
    repo.write(".git/hooks/reference-transaction", "#!/bin/sh\nexit 1\n").chmod(0o755)
    repo.agent("import", ".agent", code=3)

    assert repo.status() == status
    assert all((repo.path / ".agent" / p).read_bytes() == as_bytes(FILES[p]) for p in FILES)


def test_files_that_a_killed_import_had_set_aside_come_back(repo):
    write_to(repo.path / f".git/agent-import/{'1' * 40}/.agent", FILES)
    assert_imported_whole(repo, repo.json("import", ".agent"))


def test_links_are_not_followed_and_no_command_is_run(repo, old, tmp_path):
    write_to(tmp_path / "outside", {"D-9.json": foreign.decision("D-9")})
    (old / "decisions/D-9.json").symlink_to(tmp_path / "outside/D-9.json")
    (old / "handoffs").symlink_to(tmp_path / "outside")
    os.mkfifo(old / "decisions/D-8.json")
    contract = {"assertions": [{"command": f"sh -c 'touch {tmp_path}/ran'"}]}
    write_to(old, {"missions/M-1/validation-contract.json": contract})
    answer = repo.json("import", old)

    assert [row["path"] for row in answer["left"]] == ["decisions/D-9.json", "handoffs"]
    assert "D-9" not in repo.git("show").out
    assert not (tmp_path / "ran").exists()


def test_a_credential_stops_the_import_before_it_is_in_history(repo, old):
    write_to(old, {"missions/M-1/command-log.md": "# Log\nexport T=ghp_" + "a1" * 18})
    start = repo.rev()
    assert "command-log.md:2" in repo.agent("import", old, code=1).text
    assert repo.rev() == start


def test_a_broken_or_clashing_file_is_kept_and_the_rest_go_in(repo, old):
    repo.ask("D-1")
    repo.mission("M-1")
    write_to(old, {"decisions/D-5.json": "{\n oops", "runs/R-1-copy.json": {"run_id": "R-1"}})
    answer = repo.json("import", old)
    reasons = {row["path"]: row["reason"] for row in answer["kept"]}

    assert reasons["decisions/D-5.json"].startswith("line 2: broken JSON")
    assert reasons["runs/R-1-copy.json"] == "runs/R-1.json has the same id"
    assert [row["id"] for row in answer["present"] if row["notes"]] == ["D-1", "M-1"]
    assert "Move the queue" in (repo.path / ".agent/missions/M-1/mission-plan.md").read_text()
    repo.agent("verify")


def test_with_an_approver_an_import_is_asked_for_and_then_made(signed, server, ana, old):
    assert "--sign-with" in signed.agent("import", old, code=1).text
    digest = signed.json("import", old, "--dry-run")["digest"]
    asked = signed.json("import", old, "--request", "--as", "agent:builder")
    assert (asked["imported"], asked["record"]["gate"]["resource_ref"]) == (
        False,
        f"import:{digest}",
    )

    signed.agent("decision", "approve", asked["id"], "--key", ana.private, "--allow-unseen")
    assert signed.json("import", old)["imported"]
    signed.push()


def test_one_signature_of_two_commits_only_the_request(signed, ana, bo, old):
    signed.agent("policy", "add-approver", bo.name, "--key", bo.public, "--sign-with", ana.private)
    signed.agent("policy", "quorum", "credential", "2", "--sign-with", ana.private)
    first = signed.json("import", old, "--sign-with", ana.private, "--as", "agent:builder")
    assert (first["imported"], first["record"]["status"]) == (False, "open")
    assert signed.json("import", old, "--sign-with", bo.private)["imported"]
    signed.agent("verify")


def test_adrs_point_at_their_files_and_keep_their_ids_when_edited_or_moved(repo):
    write_to(repo.path / "doc/adr", {"0001-a.md": adr(), "0002-b.md": adr("Proposed", "B")})
    repo.commit("docs: decide", "--date=2025-05-05T05:05:05Z")
    repo.agent("import", "doc/adr")
    shown = repo.json("show", "D-0001")
    assert shown["gate"]["resource_ref"].startswith("proposal:doc/adr/0001-a.md@")
    assert shown["resolved_at"] == "2025-05-05T05:05:05.000Z"

    repo.git("mv", "doc", "docs")
    new = {"0002-b.md": adr("Accepted", "B"), "0003-c.md": adr("Accepted\n\nSupersedes 1", "C")}
    write_to(repo.path / "docs/adr", new)
    repo.commit()
    answer = repo.json("import", "docs")
    assert [row["id"] for row in answer["converted"]] == ["D-0003-c"]
    assert [row["id"] for row in answer["present"] if row["notes"]] == ["D-0001-a", "D-0002-b"]


def test_every_file_that_is_left_out_is_listed_with_its_reason(repo):
    pictures = {f"img/{number}.png": b"\x89PNG" for number in range(5)}
    write_to(
        repo.path / "adr", {"0001-a.rst": ":Status: Accepted", "template.md": adr()} | pictures
    )
    out = repo.agent("import", "adr").out

    assert repo.state_of("D-0001-a") == "approved"
    assert "  template.md\n      a template\n" in out
    assert "".join(f"  {name}\n" for name in pictures) + "      it is not Markdown" in out


def test_adrs_from_outside_are_copied_so_that_the_decision_can_point_at_them(repo, tmp_path):
    folder = write_to(tmp_path / "adr", {"0001-a.md": adr().replace("\n", "\r\n")})
    repo.agent("import", folder)
    path = repo.json("show", "D-0001-a")["gate"]["resource_ref"][9:].rpartition("@")[0]

    assert (repo.path / path).read_bytes() == (folder / "0001-a.md").read_bytes()
    assert repo.json("import", folder)["commit"] is None


def test_a_folder_with_nothing_to_import_is_an_error_that_leads_somewhere(repo):
    assert "holds no ADR" in repo.agent("import", "README.md", code=1).text
    write_to(repo.path / ".agent", FILES)
    assert repo.json("import", ".", code=2)["error"]["hints"] == ["git agent import .agent"]


def test_the_real_agent_folder_imports_in_place_and_passes_its_schemas(hooked, shared):
    sample = shared / "samples/cortex-agent/agent"
    shutil.copytree(sample, hooked.path / ".agent", dirs_exist_ok=True)
    answer = hooked.json("import", ".agent")

    assert len(answer["missing"]["decisions/index.json"]) == 45
    originals = {file.read_bytes() for file in sample.rglob("*") if file.is_file()}
    assert originals <= set(committed(hooked).values())
    numbers = {"decision": 1, "waitpoint": 1, "run": 1, "handoff": 4, "mission": 3}
    for kind, number in numbers.items():
        schema = json.loads((shared / f"spec/cortex-agent/{kind}.schema.json").read_text())
        records = hooked.json("list", kind)
        assert len(records) == number
        for record in records:
            jsonschema.validate(record, schema)
    hooked.agent("verify")
    hooked.agent("status")


def test_the_real_adr_folders_import(repo, shared):
    for name, number, approved in (("govuk-aws", 38, 29), ("madr", 19, 0), ("log4brains", 17, 16)):
        states = [
            row["status"] for row in repo.json("import", shared / "samples/adr" / name)["converted"]
        ]
        assert (len(states), states.count("approved")) == (number, approved)
    repo.agent("verify")
