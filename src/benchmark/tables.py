"""The results, as Markdown."""

from collections.abc import Callable, Iterator, Mapping

from benchmark.floors import STAGES
from benchmark.timing import Measurement
from benchmark.workloads import READS

Results = Mapping[str, Measurement]


def own(sizes: Mapping[str, Results]) -> Iterator[str]:
    rows: dict[str, Callable[[Results], str]] = {
        "P": lambda r: _time(r["python"].seconds),
        "hooks' added cost on an ordinary commit": lambda r: _in_p(
            r["hooked commit"].seconds - r["commit"].seconds, r
        ),
        "the pre-shell hook on an unguarded command": _cost_of("unguarded command"),
        **{f"`{read}`": _cost_of(read) for read in READS},
        "`list` right after a write": _cost_of("list after a write"),
        "`decision request`": _cost_of("write"),
        "the push hook on one commit": _cost_of("push hook"),
        "`git log --raw`": lambda r: _time(r["git log --raw"].seconds),
        "`verify`, against `git log --raw`": _ratio("verify", "git log --raw"),
        "signed `verify`, against unsigned": _ratio("signed verify", "verify"),
        "the first read in a fresh clone": lambda r: _time(r["first read"].seconds),
        "peak memory": lambda r: f"{max(m.megabytes for n, m in r.items() if _is_ours(n)):.0f} MB",
    }
    yield from _table(["Work", *sizes], {n: list(map(c, sizes.values())) for n, c in rows.items()})


def start_up(results: Results) -> Iterator[str]:
    yield from _table(["Importing", "Time"], {name: [_cost_of(name)(results)] for name in STAGES})


def against_peers(tools: Mapping[str, Results]) -> Iterator[str]:
    works = {"list": "list 1,000 records", "write": "add one", "check": "check 1,000 commits"}
    cells = {
        label: [_time(tool[work].seconds) if work in tool else "" for tool in tools.values()]
        for work, label in works.items()
    }
    yield from _table(["Work", *tools], cells)


def pages(seconds: Mapping[str, float]) -> Iterator[str]:
    yield from _table(["Page of `serve`", "Time"], {n: [_time(s)] for n, s in seconds.items()})


def boards(sizes: Mapping[int, Results]) -> Iterator[str]:
    small, *_, large = sizes.values()
    rows = {
        f"`{job}`": [
            *(_time(results[job].seconds) for results in sizes.values()),
            f"{large[job].seconds / small[job].seconds:.2f}×",
        ]
        for job in small
    }
    yield from _table(["Work", *(f"{size:,} board commits" for size in sizes), "Ratio"], rows)


def transfers(counts: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    rows = {
        f"`{job}`": [str(one["upload-pack"]), str(one["receive-pack"])]
        for job, one in counts.items()
    }
    yield from _table(["Uncontended", "Fetches", "Pushes"], rows)


def _is_ours(job: str) -> bool:
    return job not in ("git log --raw", "commit", "python")


def _cost_of(job: str) -> Callable[[Results], str]:
    return lambda results: _in_p(results[job].seconds, results)


def _ratio(job: str, yardstick: str) -> Callable[[Results], str]:
    return lambda r: f"{r[job].seconds / r[yardstick].seconds:.1f}× ({_time(r[job].seconds)})"


def _in_p(seconds: float, results: Results) -> str:
    return f"{seconds / results['python'].seconds:.1f} P ({_time(seconds)})"


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def _table(header: list[str], rows: Mapping[str, list[str]]) -> Iterator[str]:
    yield f"| {' | '.join(header)} |"
    yield "|---" * len(header) + "|"
    yield from (f"| {' | '.join([name, *cells])} |" for name, cells in rows.items())
