import os
import sys
import tempfile
from collections.abc import Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import click

from benchmark import board, pages, peers, projects, tables, workloads
from benchmark.floors import floors
from benchmark.mcp_client import served_write
from benchmark.projects import Size
from benchmark.tables import Results
from benchmark.timing import Job, Timed, medians

SIZES = {"usual": Size(1_000), "ten-times": Size(10_000), "long-past": Size(1_000, 80_000)}
PARTS = (*SIZES, "peers", "pages", "board")
_CONFIG = """\
[user]
name = Lead
email = lead@example.com
[gc]
auto = 0
[maintenance]
auto = false
"""


@click.command()
@click.argument("parts", type=click.Choice(PARTS), nargs=-1)
@click.option("--rounds", default=9, show_default=True, help="Long jobs get a third as many.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the projects here, for reuse.")
def main(parts: tuple[str, ...], rounds: int, keep: Path | None) -> None:
    """Print whole-process medians as Markdown tables. With no part named, measure all."""
    parts = parts or PARTS
    with tempfile.TemporaryDirectory() as folder:
        scratch, few = Path(folder), max(rounds // 3, 1)
        store = (keep or scratch / "projects").absolute()
        _isolate(scratch)
        names: list[str] = [name for name in ("usual", "ten-times") if name in parts]
        if sizes := {name: _measure(store, name, scratch / name, rounds, few) for name in names}:
            _print(tables.own(sizes))
        if "usual" in sizes:
            _print(tables.start_up(sizes["usual"]))
        if "long-past" in parts:
            jobs = workloads.after_a_long_past(_project(store, "long-past"), scratch)
            _print(tables.long_past(medians(jobs, few)))
        if "peers" in parts:
            _measure_the_peers(_project(store, "usual"), scratch / "peers", rounds, few)
        if "pages" in parts:
            _print(tables.pages(pages.medians(_project(store, "usual", is_signed=True), rounds)))
        if "board" in parts:
            _measure_the_board(scratch / "board", rounds)


def _print(table: Iterable[str]) -> None:
    click.echo("\n".join(table) + "\n")


def _measure(store: Path, name: str, scratch: Path, rounds: int, few: int) -> Results:
    project = _project(store, name)
    quick = workloads.everyday(project, scratch) | workloads.hooks(project, scratch)
    slow = workloads.replays(project)
    if name == "usual":
        quick |= floors(project)
        slow["signed verify"] = replace(
            slow["verify"], directory=_project(store, name, is_signed=True)
        )
    click.echo(f"Timing {name}", err=True)
    with served_write(workloads.copy(project, scratch / "served")) as served:
        return medians({**quick, "served write": served}, rounds) | medians(slow, few)


def _measure_the_peers(project: Path, scratch: Path, rounds: int, few: int) -> None:
    click.echo("Timing the peers", err=True)
    ours = workloads.everyday(project, scratch / "ours")
    check = ["git", "agent", "verify", f"HEAD~{peers.RECORDS}..HEAD"]
    with served_write(workloads.copy(project, scratch / "served")) as served:
        tools: dict[str, Mapping[str, Timed]] = {
            "git agent": {
                **{work: ours[work] for work in ("write", "list", "list after a write")},
                "served write": served,
                "check": Job(check, ours["list"].directory),
            },
            "backlog.md": peers.backlog(scratch / "backlog"),
            "lore-protocol": peers.lore(scratch / "lore"),
            "gitlint": peers.gitlint(scratch / "gitlint"),
        }
        jobs = {f"{tool}: {work}": job for tool in tools for work, job in tools[tool].items()}
        writes = {name: jobs.pop(name) for name in list(jobs) if name.endswith("write")}
        _print(tables.against_peers(medians(writes, rounds) | medians(jobs, few)))


def _measure_the_board(scratch: Path, rounds: int) -> None:
    click.echo("Timing the board", err=True)
    project, sizes = board.project(scratch), (100, 10_000)
    clones = {size: board.clone_with_a_board(project, size) for size in sizes}
    jobs = {
        f"{size} {read}": job for size in sizes for read, job in board.reads(clones[size]).items()
    }
    timed = medians(jobs, rounds)
    by_size = {size: {read: timed[f"{size} {read}"] for read in board.READS} for size in sizes}
    _print(tables.boards(by_size))
    _print(tables.transfers(board.transfers(clones[100])))


def _isolate(scratch: Path) -> None:
    (scratch / "gitconfig").write_text(_CONFIG)
    os.environ["GIT_CONFIG_GLOBAL"] = str(scratch / "gitconfig")
    os.environ["GIT_CONFIG_NOSYSTEM"] = "1"
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # An installed package has its bytecode, so a checkout must be let to write its own.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def _project(store: Path, name: str, *, is_signed: bool = False) -> Path:
    repo = store / (f"{name}-signed" if is_signed else name)
    if not repo.exists():
        click.echo(f"Building {repo.name}", err=True)
        # Elsewhere, since Linux counts this process's peak memory into that of its children.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(projects.build, repo, SIZES[name]._replace(is_signed=is_signed)).result()
    return repo


if __name__ == "__main__":
    main()
