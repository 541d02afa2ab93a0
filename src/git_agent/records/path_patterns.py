"""Which paths a protection gates. Patterns read as in .gitignore, and every doubt gates more."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_PLAIN = re.compile(r"[\w.*/-]*[\w*][\w.*/-]*")


def usable(pattern: str) -> str:
    """A pattern that can match nothing would leave its gate open, and nobody would know."""
    if pattern != pattern.strip() or {".", ".."} & set(pattern.lstrip("!").split("/")):
        raise ValueError(f"{pattern!r} matches no path; write it like src/auth/, from the top")
    if re.search(r"\\\w", pattern):
        raise ValueError(f"{pattern!r} matches no path; separate folders with /")
    try:
        is_pattern = _PLAIN.fullmatch(pattern) or _spec(pattern).patterns[0].include is not None
    except (ValueError, re.error):
        is_pattern = False
    if not is_pattern:
        raise ValueError(f"{pattern!r} is not a pattern as in .gitignore")
    return pattern


def matches(patterns: list[str], path: str) -> bool:
    # pathspec's wildcards stop at a newline, and git's do not.
    path = path.replace("\n", " ")
    # On many file systems, SRC/auth is checked out over src/auth.
    folded = [pattern.casefold() for pattern in patterns]
    return _matches(patterns, path) or _matches(folded, path.casefold())


def _matches(patterns: list[str], path: str) -> bool:
    """A submodule or a link may stand where a gated folder would, or one of its parents."""
    spec, as_folder = _spec(*patterns), f"{path}/"
    is_parent = any(pattern.lstrip("/").startswith(as_folder) for pattern in patterns)
    return is_parent or spec.match_file(path) or spec.match_file(as_folder)


@cache
def _spec(*patterns: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # 40 ms that most commands do not need

    return GitIgnoreSpec.from_lines(patterns)
