"""The layers of docs/architecture.md, as the source really imports them."""

import ast
import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import git_agent
from support.process import run_program

PACKAGE = Path(git_agent.__file__).parent
LAYERS = (
    {"__init__", "clock", "dates", "errors", "limits", "names", "text"},
    {"style"},
    *(
        {name}
        for name in ("records", "rules", "git", "hooks", "board", "history", "write", "command")
    ),
    {"guard", "forge"},
    *({name} for name in ("gates", "decisions", "log", "missions", "runs", "policy", "merge")),
    *({name} for name in ("submit", "setup", "importer", "review", "views", "serve", "mcp", "cli")),
)
RANK = {name: rank for rank, names in enumerate((*LAYERS, {"__main__"})) for name in names}


def imports_of(file):
    """Those inside functions too, each as far as it may name a module."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


IMPORTS = {
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts): set(imports_of(file))
    for file in PACKAGE.rglob("*.py")
}


def part_of(module):
    return module.split(".")[1]


def parts_that_import(*libraries):
    return {part_of(module) for module, names in IMPORTS.items() if names & set(libraries)}


def test_imports_point_only_downward():
    upward = [
        (module, name)
        for module, names in IMPORTS.items()
        for name in names & IMPORTS.keys()
        if part_of(name) != part_of(module) and RANK[part_of(name)] >= RANK[part_of(module)]
    ]
    assert upward == []


def test_no_modules_import_each_other():
    graph = {module: names & IMPORTS.keys() for module, names in IMPORTS.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(IMPORTS)


def test_only_the_repository_layer_knows_the_git_libraries():
    assert parts_that_import("pygit2", "git") == {"git"}


def test_only_the_git_package_runs_git():
    outside = (file for file in PACKAGE.rglob("*.py") if file.parent != PACKAGE / "git")
    call = re.compile(r"git\.(run|ask|start|fields|piped)\(")
    assert [file.name for file in outside if call.search(file.read_text("utf-8"))] == []


def test_gates_judge_without_the_cache():
    cached = {f"git_agent.history.{name}" for name in ("project", "cache", "log_index")}
    gates = {name for name in IMPORTS if part_of(name) == "gates" and "command" not in name}
    assert [name for name in (*gates, "git_agent.history.auditor") if IMPORTS[name] & cached] == []
    judges = (file for part in ("rules", "gates") for file in (PACKAGE / part).rglob("*.py"))
    sifted = re.compile("unsettled_or_waivers|may_use_cache")
    assert [file.name for file in judges if sifted.search(file.read_text("utf-8"))] == []


def test_only_the_signer_can_make_a_signature():
    """It takes a sheet and shows it, so no command signs unseen."""
    sources = {file.name: file.read_text("utf-8") for file in PACKAGE.rglob("*.py")}
    assert {name for name, text in sources.items() if "ssh_keygen.sign(" in text} == {"signer.py"}
    assert not any("git_agent.git.ssh_keygen.sign" in names for names in IMPORTS.values())


def test_the_checker_reads_no_clock_and_runs_no_command():
    assert not parts_that_import("subprocess", "os", "time", "random") & {"rules", "records"}
    sources = [file for part in ("rules", "records") for file in (PACKAGE / part).rglob("*.py")]
    assert [file.name for file in sources if "datetime.now" in file.read_text("utf-8")] == []


def imported_by(repo, command):
    python = [sys.executable, "-X", "importtime", "-m", "git_agent"]
    report = run_program([*python, *command.split()], repo.path).expect(0).err
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "click" in imported
    assert not imported & {"pygit2", "git", "rich", "jinja2", "cryptography", "importlib.metadata"}
    return imported


@pytest.mark.parametrize("command", ["list decisions --status open --json", "log", "search Post"])
def test_a_write_leaves_the_cache_ready_for_a_read_of_many_records(repo, command):
    repo.mission()
    repo.ask("D-1")

    assert "pydantic" not in imported_by(repo, command)


@pytest.mark.parametrize("command", ["show D-1", "status --json", "inbox --json"])
def test_a_read_loads_no_checker_and_when_repeated_no_model(repo, command):
    repo.ask("D-1")

    assert "git_agent.rules.checker" not in imported_by(repo, command)
    assert "pydantic" not in imported_by(repo, command)


def test_a_request_loads_nothing_that_signs_or_merges(repo):
    imported = imported_by(repo, "decision request Why? --action architecture --resource queue")

    spared = ("write.signer", "write.sheet", "decisions.verdicts", "history.merge_solver")
    assert not imported & {f"git_agent.{name}" for name in spared}
