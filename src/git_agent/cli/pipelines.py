"""The options of `init` that set up CI."""

from functools import wraps
from typing import Any

import click

from git_agent.actions.pipelines import FORGES, Pipeline
from git_agent.cli.framework import Callback


def takes_pipeline(action: Callback) -> Callback:
    """Adds --ci and --from, as one `pipeline` argument that is None without them."""

    @click.option("--ci", type=click.Choice(list(FORGES)), help="Also commit a review pipeline.")
    @click.option(
        "--from",
        "source",
        metavar="SOURCE",
        help="The URL or path that CI installs git agent from. [default: the CI variable "
        "GIT_AGENT_SOURCE]",
    )
    @wraps(action)
    def run(*args: Any, ci: str | None, source: str | None, **rest: Any) -> Any:
        if source is not None and ci is None:
            raise click.UsageError("--from needs --ci")
        return action(*args, pipeline=Pipeline(ci, source) if ci else None, **rest)

    return run
