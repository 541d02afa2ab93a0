"""Read the assertions of a validation contract in any of its shapes, running no command."""

import re
from collections.abc import Iterator
from itertools import count

from git_agent.importer.coerce import Fields, id_from, keyed, listed, text_of
from git_agent.records.contract import Assertion

_PROGRAMS = re.compile(
    r"(?:node|npm|npx|pnpm|yarn|bun|deno|tsc|jest|vitest|eslint|python[\d.]*|pytest|tox|nox|uv|ruff"
    r"|mypy|poetry|go|cargo|make|just|cmake|ctest|bazel|mvn|gradle|dotnet|swift|bundle|rake|rspec"
    r"|ruby|php|composer|mix|git|docker|kubectl|terraform|sh|bash|grep|rg|curl|true|false)(?: |$)"
)
_SHELL = re.compile(
    r"^(?:[.~]{0,2}/|(?:bin|scripts?|tools)/|[\w./-]+\.(?:sh|py|js)\b"
    r"|\w+=\S|[\[!] )| --?[a-zA-Z]| && | \| "
)
_PROSE = re.compile(
    r"[^\x00-\x7f]|(?:^| )(?:the|that|sure|should|must|is|are|manually)(?= |$)", re.I
)
_SUCCESS = re.compile(r"\b(?:exit\D{0,12}0|pass(?:es|ed)?|succe\w+|ok|green)\b|^0$", re.I)
_JUDGEMENT = re.compile(r"review|manual|inspect", re.I)


def entries_in(fields: Fields) -> Iterator[tuple[str | None, Fields]]:
    """Yield each milestone's id and entry. The mission's own entries have the id None."""
    yield id_from("MS", fields.get("milestone_id")), {"assertions": fields.get("assertions")}
    yield None, {"assertions": fields.get("global_assertions")}
    for name, entry in _named(fields.get("milestones")):
        entry = {"assertions": entry} if isinstance(entry, list) else keyed(entry)
        yield id_from("MS", entry.get("milestone_id") or entry.get("id") or name), entry


def assertions_in(entries: list[Fields], described: list[str]) -> list[Assertion]:
    """Return the assertions. Add to `described` the ids of those whose `command` is prose."""
    assertions: dict[str, Assertion] = {}
    spare_ids = (f"VC-{number:03}" for number in count(1))
    for name, item in (pair for entry in entries for pair in _named(entry.get("assertions"))):
        fields = {"text": item} if isinstance(item, str) else keyed(item)
        id = id_from("VC", fields.get("id") or name)
        while id is None or id.lower() in assertions:
            id = next(spare_ids)
        assertions[id.lower()] = _assertion(id, fields, described)
    return list(assertions.values())


def is_command(text: str) -> bool:
    unquoted = re.sub(r""""[^"]*"|'[^']*'""", "''", text.strip())
    return bool(_PROGRAMS.match(unquoted) or _SHELL.search(unquoted)) and not _PROSE.search(
        unquoted
    )


def is_set(value: object) -> bool:
    return str(value).strip().lower() in ("true", "yes", "1")


def _assertion(id: str, fields: Fields, described: list[str]) -> Assertion:
    command, expected = text_of(fields, "command"), text_of(fields, "expected")
    text = text_of(fields, "text", "assertion", "description", "title") or command or id
    # `git diff`, expecting "independent review", exits 0 whatever the reviewer thinks.
    exit_decides = not expected or (_SUCCESS.search(expected) and not _JUDGEMENT.search(expected))
    if command and not (is_command(command) and exit_decides):
        text += (
            f" (Check: {command}. Expected: {expected}.)" if expected else f" (Check: {command}.)"
        )
        command = None
        described.append(id)
    is_advisory = str(fields.get("blocking")).strip().lower() in ("false", "no", "0")
    is_reviewed = is_set(fields.get("reviewed")) and not command
    return Assertion(
        id=id, text=text, command=command, blocking=not is_advisory, reviewed=is_reviewed
    )


def _named(items: object) -> list[tuple[str | None, object]]:
    """Return an object's entries with their keys, or an array's with none."""
    return list(items.items()) if isinstance(items, dict) else [(None, i) for i in listed(items)]
