"""Read and write command-log.md. Each milestone has a section, so branches merge cleanly."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from git_agent.records.markdown import code_span, inline

_ENTRY_TIME = re.compile(r"^[-*] (\d{4}-\d\d-\d\dT[\d:.]+Z) ", re.M)
_HEADING = re.compile(r"^## ", re.M)


def blank(mission_id: str, milestone_ids: Iterable[str]) -> str:
    sections = "".join(f"\n## {name}\n" for name in ("Mission", *milestone_ids))
    return f"# Command log of {mission_id}\n{sections}"


def entry(time: str, actor: str, outcome: str, command: str) -> str:
    return f"- {time} {inline(actor)}, {outcome}: {code_span(command)}"


def entry_times(log: str) -> Counter[str]:
    return Counter(_ENTRY_TIME.findall(log))


def with_entries(log: str, milestone_id: str | None, entries: Iterable[str] = ()) -> str:
    """Add entries at the end of their section, which is added too if it is missing."""
    name = milestone_id or "Mission"
    heading = re.search(rf"^## {re.escape(name)}(?![\w.-]).*", log, re.M)
    if not heading:
        return with_entries(f"{log.rstrip()}\n\n## {name}\n", milestone_id, entries)
    following = _HEADING.search(log, heading.end())
    end = len(log[: following.start() if following else None].rstrip())
    added = "".join(f"\n{line}" for line in entries)
    continues_a_list = _ENTRY_TIME.match(log, log.rfind("\n", 0, end) + 1)
    gap = "" if continues_a_list or not added else "\n"
    return log[:end] + gap + added + (log[end:] or "\n")


def sections(log: str) -> dict[str, str]:
    """Split the log by heading. What precedes the first heading has the empty name."""
    found: dict[str, str] = {}
    for part in re.split(r"^(?=## )", log, flags=re.M):
        name = part[3:].partition("\n")[0].strip() if _HEADING.match(part) else ""
        found[name] = found.get(name, "") + part.rstrip("\n") + "\n"
    return found


def tidied(section: str) -> str:
    """Return a merged log with each entry once, and each run of entries in order of time."""
    lines: list[str] = []
    seen: set[str] = set()
    for are_entries, run in groupby(section.split("\n"), lambda x: bool(_ENTRY_TIME.match(x))):
        fresh = [line for line in run if not are_entries or line not in seen]
        seen.update(fresh)
        lines += sorted(set(fresh)) if are_entries else fresh
    return "\n".join(lines)
