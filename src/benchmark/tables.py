"""The results, as Markdown."""

from collections.abc import Callable, Iterator, Mapping

from benchmark.floors import STAGES
from benchmark.timing import Measurement
from benchmark.workloads import READS

Results = Mapping[str, Measurement]


def own(sizes: Mapping[str, Results]) -> Iterator[str]:
    rows: dict[str, Callable[[Results], str]] = {
        "F": lambda r: _time(r["F"].seconds),
        "`-h`": _cost_of("-h"),
        **{f"`{read}`, repeated": _cost_of(read) for read in READS},
        **{f"`{read}`, right after a write": _cost_of(f"{read} after a write") for read in READS},
        "a write (`decision request`)": _cost_of("write"),
        "that write through a running MCP server": _cost_of("served write"),
        "hooks' added cost on an ordinary commit": lambda r: _in_f(
            r["hooked commit"].seconds - r["commit"].seconds, r
        ),
        "the pre-shell hook on an unguarded command": _cost_of("unguarded command"),
        "the push hook on one commit": _cost_of("push hook"),
        "`git log --raw`": lambda r: _time(r["git log --raw"].seconds),
        "`verify`, against `git log --raw`": _ratio("verify", "git log --raw"),
        "signed `verify`, against unsigned": _ratio("signed verify", "verify"),
        "the first read in a fresh clone": lambda r: _time(r["first read"].seconds),
        "peak memory": lambda r: f"{max(m.megabytes for n, m in r.items() if _is_ours(n)):.0f} MB",
    }
    yield from _table(["Work", *sizes], {n: list(map(c, sizes.values())) for n, c in rows.items()})


def long_past(results: Results) -> Iterator[str]:
    count = "git rev-list --count"
    rows = {
        f"`{job}`, against `{count}`": [_ratio(job, count)(results)] for job in ("verify", "review")
    }
    yield from _table(
        ["After a long past", "Time"], {f"`{count}`": [_time(results[count].seconds)]} | rows
    )


def start_up(results: Results) -> Iterator[str]:
    yield from _table(["Importing", "Time"], {name: [_cost_of(name)(results)] for name in STAGES})


def against_peers(results: Results) -> Iterator[str]:
    """Each job is named `TOOL: WORK`. A peer's cell also gives our time as a share of theirs."""
    tools = list(dict.fromkeys(job.partition(": ")[0] for job in results))
    works = {
        "list 1,000 records": ("list", "list"),
        "list them right after a write": ("list after a write", "list"),
        "add one": ("write", "write"),
        "add one, through our MCP server": ("served write", "write"),
        "check 1,000 commits": ("check", "check"),
    }

    def cells(own_work: str, work: str) -> Iterator[str]:
        ours = results[f"{tools[0]}: {own_work}"].seconds
        yield _time(ours)
        for theirs in (results.get(f"{tool}: {work}") for tool in tools[1:]):
            yield f"{_time(theirs.seconds)} ({ours / theirs.seconds:.2f})" if theirs else ""

    yield from _table(["Work", *tools], {name: list(cells(*one)) for name, one in works.items()})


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
    return job not in ("git log --raw", "commit")


def _cost_of(job: str) -> Callable[[Results], str]:
    return lambda results: _in_f(results[job].seconds, results)


def _ratio(job: str, yardstick: str) -> Callable[[Results], str]:
    def cell(results: Results) -> str:
        if job not in results:
            return ""
        seconds = results[job].seconds
        return f"{seconds / results[yardstick].seconds:.1f}× ({_time(seconds)})"

    return cell


def _in_f(seconds: float, results: Results) -> str:
    return f"{seconds / results['F'].seconds:.2f} F ({_time(seconds)})"


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def _table(header: list[str], rows: Mapping[str, list[str]]) -> Iterator[str]:
    yield f"| {' | '.join(header)} |"
    yield "|---" * len(header) + "|"
    yield from (f"| {' | '.join([name, *cells])} |" for name, cells in rows.items())
