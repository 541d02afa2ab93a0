"""Keeping this machine's folders out of the notes of runs and handoffs."""

import re
from pathlib import Path

from git_agent.git.repository import Repository

_PATH_START = r"(?:(?<![\w./~}*)\]-])|(?<=^-\w)|(?<=\s-\w)|(?<=file://))"
_PATH_END = r"""(?![^/\s'"`:;,|&<>()\]}])"""


def shorten_paths(repo: Repository, text: str) -> str:
    """Write the work tree as `.` and the home folder as `~`. Any other path may be a route."""
    top, environment = repo.require_work_tree(), repo.git.environment
    # The shell's spelling differs where a symbolic link leads to the work tree.
    here = Path(environment.get("PWD", "/"))
    spellings = {str(top), *(str(one) for one in (here, *here.parents) if one.resolve() == top)}
    for spelling in sorted(spellings, key=len, reverse=True):
        text = _replace_folder(text, spelling, ".")
    return _replace_folder(text, environment.get("HOME", ""), "~")


def _replace_folder(text: str, folder: str, short: str) -> str:
    if not folder.strip("/"):
        return text
    return re.sub(f"{_PATH_START}{re.escape(folder.rstrip('/'))}{_PATH_END}", short, text)
