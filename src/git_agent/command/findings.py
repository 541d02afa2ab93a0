"""Formatting findings and errors for a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import click

from git_agent import style
from git_agent.errors import AgentError
from git_agent.text import one_line, printable, same_line

if TYPE_CHECKING:
    from git_agent.rules.finding import Finding

_SHOWN = 50


def finding_lines(findings: "Sequence[Finding]") -> Iterator[str]:
    """Yield each finding's place, rule and cause, and then its fix."""
    for finding in findings[:_SHOWN]:
        commit = f"{style.commit(finding.commit)} " if finding.commit else ""
        rule = click.style(f"[{finding.rule.id}]", fg="red")
        yield f"{commit}{style.strong(_place(finding))}: {rule} {style.brief(finding.cause, 2000)}"
        yield f"  {style.faint('fix:')} {same_line(str(finding.fix))}"
    if len(findings) > _SHOWN:
        yield f"and {len(findings) - _SHOWN} more; --json lists them all"


def _place(finding: "Finding") -> str:
    # Imported late, because an error with no findings should not wait for the rules to load.
    from git_agent.rules.message import FALSE_TRAILER, MALFORMED_TRAILER, MESSAGE_TOO_LONG

    # These name a file only because a forge's annotation needs one.
    if finding.rule in (MESSAGE_TOO_LONG, MALFORMED_TRAILER, FALSE_TRAILER):
        return "commit message"
    return f"{one_line(finding.path)}:{finding.line or 1}"


def error_lines(error: AgentError) -> Iterator[str]:
    yield from finding_lines(getattr(error, "findings", ()))
    yield f"{click.style('error:', fg='red', bold=True)} {printable(error.cause)}"
    yield from hint_lines(error.hints)


def hint_lines(hints: Iterable[str]) -> Iterator[str]:
    return (f"{click.style('hint:', fg='yellow')} {same_line(hint)}" for hint in hints)
