"""Generating docs/cli.md."""

from collections.abc import Iterator

from reference.commands import COMMON_OPTIONS, EXIT_CODES, Entry, sections
from reference.markdown import prose, table


def lines() -> Iterator[str]:
    yield from ("# Commands", "", COMMON_OPTIONS, "")
    found = sections()
    yield from table(("Purpose", "Commands"), [(title, _links(found[title])) for title in found])
    yield from table(("Exit code", "Meaning"), EXIT_CODES.items())
    for entries in found.values():
        for entry in entries:
            yield from _entry(entry)


def _links(entries: list[Entry]) -> str:
    return ", ".join(f"[{one.name}](#{one.name})" for one in entries if " " not in one.name)


def _entry(entry: Entry) -> Iterator[str]:
    yield from (f"{'###' if ' ' in entry.name else '##'} {entry.name}", "")
    if entry.usage:
        yield from ("```", entry.usage, "```", "")
    for text, is_verbatim in entry.paragraphs:
        yield from ("```", text, "```", "") if is_verbatim else (prose(text), "")
    if entry.options:
        rows = [(f"`{flags}`", meaning) for flags, meaning in entry.options]
        yield from table(("Option", "Meaning"), rows)
