"""Match paths against a protection's patterns. They read as in .gitignore; a doubt gates more."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal
from unicodedata import normalize

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


ALWAYS_GATED = (
    *("/.github/workflows/", "/.github/actions/", "/.gitea/workflows/", "/.gitea/actions/"),
    *("/.forgejo/workflows/", "/.forgejo/actions/", "action.yml", "action.yaml"),
    *("*.gitlab-ci.yml", "/.gitlab/ci/", "/.gitlab/*.yml", "/.gitlab/*.yaml"),
    *(".gitattributes", "/.gitmodules"),
)
"""What CI runs, and what decides the content of a checkout. Either could undo any other gate."""

_PLAIN = re.compile(r"[\w.*/-]*[\w*][\w.*/-]*")


def usable(pattern: str) -> str:
    """Refuse a pattern that can match nothing, which would leave its gate open unnoticed."""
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


def matches(patterns: Sequence[str], path: str) -> bool:
    """Say whether the patterns match the path, or one that it could be checked out over."""
    composed = [folded(pattern) for pattern in patterns]
    # Only as NFD does cafe* match café. A bracket needs its letters in one piece.
    decomposed = [one if "[" in one else folded(one, "NFD") for one in composed]
    return (
        matches_as_spelled(patterns, path)
        or matches_as_spelled(composed, folded(path))
        or (not path.isascii() and matches_as_spelled(decomposed, folded(path, "NFD")))
    )


def matches_as_spelled(patterns: Sequence[str], path: str) -> bool:
    """Say whether they match the path, or a folder that a link or submodule there would replace."""
    # pathspec's wildcards stop at a newline, and git's do not.
    path = path.replace("\n", " ")
    spec, as_folder = _spec(*patterns), f"{path}/"
    is_parent = any(pattern.lstrip("/").startswith(as_folder) for pattern in patterns)
    return is_parent or spec.match_file(path) or spec.match_file(as_folder)


def grants(patterns: Sequence[str], path: str) -> bool:
    """Say whether patterns that give someone a right cover the path. Here a doubt covers less."""
    is_listed = _spec(*patterns).match_file(path) and _spec(*map(folded, patterns)).match_file(
        folded(path)
    )
    return is_listed and "\n" not in path and not matches(ALWAYS_GATED, path)


def idle_exemptions(patterns: Sequence[str], paths: Sequence[str]) -> Iterator[str]:
    """Yield a warning for each `!pattern` that names gated files and exempts none of them.

    It is tried on these paths, and on one made from itself, since its files may not exist yet.
    """
    for pattern in (one for one in patterns if one.startswith("!")):
        example = re.sub(r"[*?]+|(?<=/)$", "x", pattern[1:]).lstrip("/")
        others = [one for one in patterns if one != pattern]
        named = _spec(pattern[1:]).match_files([example, *paths])
        gated = [str(path) for path in named if matches(others, str(path))]
        if gated and all(matches(patterns, path) for path in gated):
            # `*` matches each file itself, which outranks an exemption of its folder.
            anchored = ["/*" if one in ("*", "**") else one for one in others]
            inside = pattern.rstrip("/") + "/**"
            rewrites = ([*others, pattern], [*anchored, pattern], [*others, inside])
            working = (one for one in rewrites if not any(matches(one, path) for path in gated))
            fix = next((f"; write {json.dumps(one, ensure_ascii=False)}" for one in working), "")
            yield f"{pattern} exempts nothing, since another pattern still gates its files{fix}"


@cache
def _spec(*patterns: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # 40 ms that most commands do not need

    return GitIgnoreSpec.from_lines(patterns)


# HFS+ passes over these, as git's core.protectHFS knows.
_IGNORABLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")


def folded(name: str, form: Literal["NFC", "NFD"] = "NFC") -> str:
    """Return the name in one letter case and one Unicode form, without ignorable characters."""
    return normalize(form, normalize("NFD", _IGNORABLE.sub("", name)).casefold())
