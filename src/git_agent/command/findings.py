"""Findings and errors, for a terminal or a pusher."""

from collections.abc import Iterable, Iterator, Sequence

from click import style as paint

from git_agent import style
from git_agent.errors import AgentError
from git_agent.rules.finding import Finding
from git_agent.rules.message import FALSE_TRAILER, MALFORMED_TRAILER, MESSAGE_TOO_LONG
from git_agent.text import one_line, printable, same_line

_SHOWN = 50
# These name a file only because a forge's annotation needs one.
_ABOUT_THE_MESSAGE = (MESSAGE_TOO_LONG, MALFORMED_TRAILER, FALSE_TRAILER)


def finding_lines(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings[:_SHOWN]:
        line = f"{one_line(finding.path)}:{finding.line or 1}"
        where = "commit message" if finding.rule in _ABOUT_THE_MESSAGE else line
        commit = f"{style.commit(finding.commit)} " if finding.commit else ""
        rule = paint(f"[{finding.rule.id}]", fg="red")
        yield f"{commit}{style.strong(where)}: {rule} {style.brief(finding.cause, 2000)}"
        yield f"  {style.faint('fix:')} {same_line(str(finding.fix))}"
    if len(findings) > _SHOWN:
        yield f"and {len(findings) - _SHOWN} more; --json lists them all"


def error_lines(error: AgentError) -> Iterator[str]:
    yield from finding_lines(getattr(error, "findings", ()))
    yield f"{paint('error:', fg='red', bold=True)} {printable(error.cause)}"
    yield from hint_lines(error.hints)


def hint_lines(hints: Iterable[str]) -> Iterator[str]:
    return (f"{paint('hint:', fg='yellow')} {same_line(hint)}" for hint in hints)
