"""Add lines to the trailers of a commit message.

`git interpret-trailers --trailer` would obey the project's `trailer.*` settings, which can rename
a key, change its separator, and run commands that add trailers of their own.
"""

from collections.abc import Iterable

from git_agent.git.repository import Repository


def with_trailers(repo: Repository, message: str, trailers: Iterable[str], *options: str) -> str:
    """Return the message with those of the trailers that it lacks at its end."""
    present = {line.rstrip() for line in message.split("\n")}
    if not (added := [line for line in dict.fromkeys(trailers) if line not in present]):
        return message
    text = message.rstrip()
    return text + _line_ends_after(repo, text, *options) + "\n".join(added) + "\n"


def _line_ends_after(repo: Repository, message: str, *git_options: str) -> str:
    """Return the line ends that put a new trailer in the message's block, or begin a block."""
    separators = f"trailer.separators=:{repo.setting('trailer.separators') or ''}"
    # Without --no-divider, a `---` line would be taken for the end of the message.
    parse = ("-c", separators, "interpret-trailers", "--parse", "--no-divider")
    return "\n" if repo.git.run(*git_options, *parse, input=f"{message}\n") else "\n\n"
