"""Generating docs/git-agent.1, which `git agent --help` shows."""

import re
from collections.abc import Iterable, Iterator

from reference.commands import COMMON_OPTIONS, EXIT_CODES, Entry, sections

_DESCRIPTION = (
    "Each change to a decision or a mission is a commit. The files under `.agent/` say what is "
    "true now, the commit's trailers say what happened and who did it, and hooks refuse a step "
    "that is not legal. `git agent demo` shows this in a scratch repository."
)


def lines() -> Iterator[str]:
    yield from ('.TH GIT-AGENT 1 "" git-agent "Git Manual"', ".nh", ".ad l")
    yield from (".SH NAME", r"git-agent \- keep coding agents' decisions and missions as commits")
    yield from (".SH SYNOPSIS", _roff("`git agent` COMMAND [OPTIONS] [ARGS]..."))
    yield from (".SH DESCRIPTION", _roff(_DESCRIPTION), ".PP", _roff(COMMON_OPTIONS))
    for title, entries in sections().items():
        yield f'.SH "{title.upper()}"'
        for entry in entries:
            yield from _entry(entry)
    yield '.SH "EXIT STATUS"'
    yield from _definitions(EXIT_CODES.items())
    yield from ('.SH "SEE ALSO"', _roff("`git`(1), `githooks`(5), `git-interpret-trailers`(1)"))


def _entry(entry: Entry) -> Iterator[str]:
    yield f".SS {_roff(entry.usage or f'git agent {entry.name}')}"
    for text, is_verbatim in entry.paragraphs:
        yield from (".PP", ".nf", _roff(text), ".fi") if is_verbatim else (".PP", _roff(text))
    yield from _definitions(entry.options)


def _definitions(rows: Iterable[tuple[str, str]]) -> Iterator[str]:
    for term, meaning in rows:
        yield from (".TP", _roff(f"`{term}`").replace("|", r"|\:"), _roff(meaning) or r"\&")


def _roff(text: str) -> str:
    """Escape text for roff, and set `code` in bold."""
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace('"', r"\(dq")
    return re.sub(r"(?m)^\.", r"\\&.", re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text))
