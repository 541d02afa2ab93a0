"""`git agent doctor`: what enforces each gate here, and the command for each thing missing."""

from collections.abc import Iterator, Sequence

import click

from git_agent import style
from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.gates.enforcement import Enforcement
from git_agent.policy.text import enforcement_lines
from git_agent.setup.diagnosis import Diagnosis, SetupCheck
from git_agent.text import counted, one_line, same_line

_COLOURS = {"ok": "green", "missing": "red", "unknown": "yellow"}


@operation("doctor")
def doctor_command(console: Console) -> int:
    """Say what enforces each gate here, and how to add what is missing.

    It changes nothing, and goes by what was last fetched. With a token it also reads the forge's
    branch rules. Exits 1 if something is missing.
    """
    diagnosis = Diagnosis(console.repo)
    gates, checks = diagnosis.gates(), list(diagnosis.checks())
    is_ok = not any(one.state == "missing" for one in checks)
    data = {
        "ok": is_ok,
        "gates": [one.as_json() for one in gates],
        "checks": [one.as_json() for one in checks],
    }
    console.answer(data, _lines(gates, checks))
    return 0 if is_ok else 1


def _lines(gates: Sequence[Enforcement], checks: Sequence[SetupCheck]) -> Iterator[str]:
    yield style.strong("Gates, and what enforces them")
    yield from enforcement_lines(gates)
    yield ""
    for one in checks:
        yield f"{click.style(f'{one.state:7}', fg=_COLOURS[one.state])}  {one_line(one.message)}"
        if one.fix:
            yield f"{'':9}{style.faint('fix:')} {same_line(one.fix)}"
    missing, unknown = (sum(one.state == s for one in checks) for s in ("missing", "unknown"))
    found = f"{counted(missing, 'thing')} missing" if missing else "Nothing is missing"
    yield f"\n{found}{f'; {unknown} could not be checked from here' if unknown else ''}."
