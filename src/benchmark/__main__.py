import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from benchmark import board, pages, peers, projects, tables, workloads
from benchmark.projects import Size
from benchmark.timing import Job, medians

SIZES = {"usual": Size(1_000), "ten-times": Size(10_000), "long-past": Size(1_000, 100_000)}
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
@click.option(
    "--size", "names", type=click.Choice(list(SIZES)), multiple=True, help="[default: all]"
)
@click.option("--rounds", default=15, show_default=True, help="Long jobs get a fifth as many.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the projects here, for reuse.")
@click.option("--peers/--no-peers", "with_peers", default=True, help="Time the peers on PATH.")
@click.option("--board-only", is_flag=True, help="Measure nothing but the board.")
@click.option("--board-commits", default=10_000, show_default=True, help="The large board's size.")
def main(
    names: tuple[str, ...],
    rounds: int,
    keep: Path | None,
    with_peers: bool,
    board_only: bool,
    board_commits: int,
) -> None:
    """Print whole-process medians as Markdown tables."""
    with tempfile.TemporaryDirectory() as folder:
        scratch, few = Path(folder), max(rounds // 5, 1)
        store = (keep or scratch / "projects").absolute()
        _isolate(scratch)
        _measure_the_board(scratch / "board", board_commits, rounds)
        if board_only:
            return
        results = {}
        for name in names or SIZES:
            plain, signed = (_project(store, name, is_signed) for is_signed in (False, True))
            click.echo(f"Timing {name}", err=True)
            results[name] = medians(workloads.quick(plain, scratch / name), rounds)
            results[name] |= medians(workloads.slow(plain, signed), few)
        click.echo("\n".join(tables.own(results)))
        click.echo("\n" + "\n".join(tables.start_up(next(iter(results.values())))))
        served = pages.medians(_project(store, "usual", True), rounds)
        click.echo("\n" + "\n".join(tables.pages(served)))
        if with_peers:
            tools = _tools(_project(store, "usual", False), scratch / "peers")
            timed = {name: medians(jobs, few) for name, jobs in tools.items() if jobs}
            click.echo("\n" + "\n".join(tables.against_peers(timed)))


def _measure_the_board(scratch: Path, commits: int, rounds: int) -> None:
    click.echo("Timing the board", err=True)
    project, sizes = board.project(scratch), (100, commits)
    clones = {size: board.clone_with_a_board(project, size) for size in sizes}
    jobs = {
        f"{size} {read}": job for size in sizes for read, job in board.reads(clones[size]).items()
    }
    timed = medians(jobs, rounds)
    by_size = {size: {read: timed[f"{size} {read}"] for read in board.READS} for size in sizes}
    click.echo("\n".join(tables.boards(by_size)) + "\n")
    click.echo("\n".join(tables.transfers(board.transfers(clones[100]))) + "\n")


def _isolate(scratch: Path) -> None:
    (scratch / "gitconfig").write_text(_CONFIG)
    os.environ["GIT_CONFIG_GLOBAL"] = str(scratch / "gitconfig")
    os.environ["GIT_CONFIG_NOSYSTEM"] = "1"
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # An installed package has its bytecode, so a checkout must be let to write its own.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def _project(store: Path, name: str, is_signed: bool) -> Path:
    repo = store / (f"{name}-signed" if is_signed else name)
    if not repo.exists():
        click.echo(f"Building {repo.name}", err=True)
        # Elsewhere, since Linux counts this process's peak memory into that of its children.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(projects.build, repo, SIZES[name]._replace(is_signed=is_signed)).result()
    return repo


def _tools(project: Path, scratch: Path) -> dict[str, dict[str, Job]]:
    ours = workloads.quick(project, scratch / "ours")
    reader = ours["list"].directory
    return {
        "git agent": {
            "list": Job(["git", "agent", "list", "decisions"], reader),
            "write": ours["write"],
            "check": Job(["git", "agent", "verify", f"HEAD~{peers.RECORDS}..HEAD"], reader),
        },
        "backlog.md": peers.backlog(scratch / "backlog"),
        "lore-protocol": peers.lore(scratch / "lore"),
        "gitlint": peers.gitlint(scratch / "gitlint"),
    }


if __name__ == "__main__":
    main()
