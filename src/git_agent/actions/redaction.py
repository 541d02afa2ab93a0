"""Keeping this machine out of what a run commits: its paths, its environment and its secrets."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from git_agent.repo.repository import Repository

HIDDEN = "..."
_SECRET = r"(?:token|secret|passw(?:or)?d|pass|credentials?|api[-_]?key|key|auth(?:orization)?)"
_SECRET_NAME = re.compile(rf"(?:^|[-_]){_SECRET}(?:$|[-_])|(?:token|secret|password)$", re.I)
_SECRET_OPTION = re.compile(rf"--?(?:[\w-]*[-_])?{_SECRET}", re.I)
_VALUE = r"""(?:"[^"]*+"|'[^']*+'|[^\s;&|'"]++)"""
_BEFORE_A_SECRET = re.compile(
    r"(?<![\w$-])((?-i:[A-Z_][A-Z0-9_]*+)="  # a variable
    rf"|[\w-]{{0,40}}?{_SECRET}=|--(?:[\w-]{{0,40}}-)?{_SECRET} +(?!-)"
    rf"|(?:authorization|x-[\w-]{{0,40}}?{_SECRET}): *(?:bearer +|basic +|token +)?){_VALUE}",
    re.I,
)
_ASSIGNMENT = re.compile(rf"([A-Z_][A-Z0-9_]*+=|(?i:[\w-]{{0,40}}?{_SECRET}=)).+", re.S)
_USER_IN_URL = re.compile(r"(?<=://)[^/\s@]++@")
_PATH_START = r"(?:(?<![\w./~}*)\]-])|(?<=^-\w)|(?<=\s-\w)|(?<=file://))"
_DELIMITERS = "'\"`:;,|&<>()\n"
_PATH_END = rf"(?![^/\s{_DELIMITERS}\]}}])"
_DEVICES = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/zero", "/dev/tty")
# A shorter value, such as `true` or `xterm`, is more likely a coincidence.
_SHORTEST_VALUE, _SHORTEST_SECRET = 12, 4


@dataclass(frozen=True)
class Redactor:
    work_tree: Path
    environment: Mapping[str, str]

    @classmethod
    def of(cls, repo: Repository) -> "Redactor":
        return cls(repo.require_work_tree(), repo.git.environment)

    def command(self, words: Sequence[str]) -> str:
        """A shell line that says what ran, though it may not run again as it stands."""
        return shlex.join(map(self._argument, ["", *words], words))

    def prose(self, text: str) -> str:
        """Someone's own words, where `/data/users` may well be a route and not a folder."""
        return _replace_folder(self._from_top(text), self.environment.get("HOME", ""), "~")

    def _argument(self, earlier: str, word: str) -> str:
        if _SECRET_OPTION.fullmatch(earlier) and not word.startswith("-"):
            return HIDDEN
        # After -c comes a script, where a space ends a value or a path. Elsewhere it does not.
        is_script = re.fullmatch(r"-\w*c", earlier)
        if not is_script and (assignment := _ASSIGNMENT.fullmatch(word)):
            return assignment[1] + HIDDEN
        word = _USER_IN_URL.sub(f"{HIDDEN}@", _BEFORE_A_SECRET.sub(rf"\1{HIDDEN}", word))
        for value, name in self._values:
            word = word.replace(value, f"${name}")
        opening = "(?<=['\"])" if is_script else "(?:^|(?<=['\"=]))"
        spaced, plain = rf"{opening}{self._root}[^{_DELIMITERS}]*+", rf"[^\s{_DELIMITERS}]*+"
        return re.sub(f"{spaced}|{_PATH_START}{self._root}{plain}", _last_name, self.prose(word))

    def _from_top(self, text: str) -> str:
        tops = {str(self.work_tree), self._top_as_typed}
        for top in sorted(tops, key=len, reverse=True):
            text = _replace_folder(text, top, ".")
        return text

    @cached_property
    def _top_as_typed(self) -> str:
        """The shell's spelling differs where a symbolic link leads to the work tree."""
        here = Path(self.environment.get("PWD", "/"))
        tops = (one for one in (here, *here.parents) if one.resolve() == self.work_tree)
        return str(next(tops, self.work_tree))

    @cached_property
    def _values(self) -> list[tuple[str, str]]:
        """Those that a shell may have put into an argument, longest first."""
        telling = (
            (value, name)
            for name, value in self.environment.items()
            if len(value) >= (_SHORTEST_SECRET if _SECRET_NAME.search(name) else _SHORTEST_VALUE)
            and not re.match(self._root, value)
        )
        return sorted(telling, key=lambda pair: -len(pair[0]))

    @cached_property
    def _root(self) -> str:
        """How a local path begins. `/api/users` is none, since no such folder is at the root."""
        folders = "|".join(re.escape(entry.name) for entry in Path("/").iterdir())
        return f"(?:(?<!:)/)?/(?:{folders}){_PATH_END}"


def _last_name(path: re.Match[str]) -> str:
    return path[0] if path[0] in _DEVICES else f"{HIDDEN}/{PurePosixPath(path[0]).name}"


def _replace_folder(text: str, folder: str, short: str) -> str:
    if not folder.strip("/"):
        return text
    return re.sub(f"{_PATH_START}{re.escape(folder.rstrip('/'))}{_PATH_END}", short, text)
