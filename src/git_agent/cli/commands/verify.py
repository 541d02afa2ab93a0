from collections.abc import Iterator

import click

from git_agent.cli.console import Console
from git_agent.cli.framework import command
from git_agent.queries.verify import Verification, verify
from git_agent.render.findings import finding_lines, hint_lines
from git_agent.text import counted


@command("verify")
@click.argument("revisions", metavar="[RANGE]", required=False)
def main(console: Console, revisions: str | None) -> int:
    """Judge every commit since init, or those of a range.

    Exits 1 if they bring an illegal change that still stands at the tip.
    """
    project = console.project()
    tips, excluded = console.repo.range(revisions) if revisions else ([project.tip()], [])
    result = verify(project, tips, excluded)
    console.answer(result.as_json, _lines(result))
    return 1 if result.findings else 0


def _lines(result: Verification) -> Iterator[str]:
    yield from finding_lines(result.findings)
    found = counted(len(result.findings), "illegal change") if result.findings else "all legal"
    yield f"Checked {counted(result.commits, 'commit')}: {found}."
    if any(one.fix != "git agent resolve" for one in result.findings):
        yield from hint_lines(["git agent repair returns those files to their last legal content"])
