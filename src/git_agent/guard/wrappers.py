"""Programs that run another command, such as `sudo`, `env` and `bash -c`."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from git_agent.guard.words import UNKNOWN, Word, concatenated


class Inner(NamedTuple):
    """What a program runs: a command, or a script for a shell to parse."""

    runs: Sequence[Word] | Word
    chdir: Word | None = None


class _Syntax(NamedTuple):
    valued: str = ""
    """The options that take a value, other than those below."""
    operands: int = 0
    """How many arguments come before the command, such as the duration of `timeout`."""
    chdir: str = ""
    script: str = ""


_SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh", "fish")
_WRAPPERS = {
    **dict.fromkeys(("builtin", "busybox", "command", "coproc", "nohup", "setsid"), _Syntax()),
    # The parser takes these for programs when they follow `time`.
    **dict.fromkeys(("!", "{", "do", "then", "else"), _Syntax()),
    "bundle exec": _Syntax(),
    "caffeinate": _Syntax("-t -w"),
    "direnv exec": _Syntax(operands=1),
    "doas": _Syntax("-u -C"),
    "env": _Syntax("-u --unset -a --argv0 -P", chdir="-C --chdir", script="-S --split-string"),
    "exec": _Syntax("-a"),
    "flock": _Syntax("-w --timeout -E --conflict-exit-code", 1, script="-c --command"),
    "ionice": _Syntax("-c --class -n --classdata"),
    "nice": _Syntax("-n --adjustment"),
    "npx": _Syntax("-p --package", script="-c --call"),
    "pnpm exec": _Syntax(),
    "poetry run": _Syntax(),
    "stdbuf": _Syntax("-i -o -e --input --output --error"),
    "su": _Syntax("-s --shell -g --group", 1, script="-c --command"),
    "sudo": _Syntax(
        "-u --user -g --group -h --host -p --prompt -C --close-from -R --chroot -r --role "
        "-t --type -T --command-timeout -U --other-user",
        chdir="-D --chdir",
    ),
    "time": _Syntax("-f --format -o --output"),
    "timeout": _Syntax("-s --signal -k --kill-after", 1),
    "uv run": _Syntax("-p --python --with --project --extra --group", chdir="--directory"),
    "watch": _Syntax("-n --interval"),
    "xargs": _Syntax(
        "-a --arg-file -d --delimiter -E -I -L -n --max-args -P --max-procs -s --max-chars"
    ),
}


def commands_run_by(words: Sequence[Word], stdin: Word) -> Iterator[Inner]:
    """Yield what a command runs in its turn. `stdin` is the text that it is fed."""
    program, arguments = words[0].program, words[1:]
    if arguments and f"{program} {arguments[0].text}" in _WRAPPERS:
        program, arguments = f"{program} {arguments[0].text}", arguments[1:]
    if program in (*_SHELLS, "source", "."):
        yield from _run_by_shell(arguments, stdin)
    elif program == "eval":
        yield Inner(concatenated((word for word in arguments if word.text != "--"), " "))
    elif program == "trap" and arguments:
        yield Inner(arguments[0])
    elif program == "find":
        for index, word in enumerate(arguments, 1):
            if word.text in ("-exec", "-execdir", "-ok", "-okdir"):
                yield Inner(list(takewhile(lambda w: w.text not in (";", "+"), arguments[index:])))
    elif program == "command" and arguments and arguments[0].text in ("-v", "-V"):
        return
    elif program in _WRAPPERS:
        inner = _unwrapped(_WRAPPERS[program], arguments)
        if isinstance(inner.runs, Word) or not inner.runs:
            yield inner
        elif program == "watch":
            yield Inner(concatenated(inner.runs, " "))
        else:
            yield Inner([*inner.runs, UNKNOWN]) if program == "xargs" else inner


def _run_by_shell(arguments: Sequence[Word], stdin: Word) -> Iterator[Inner]:
    rest, letters = list(arguments), ""
    while rest and rest[0].text.startswith(("-", "+")):
        option = rest.pop(0).text
        letters += "" if option.startswith("--") else option
        if re.fullmatch(r"[-+]\w*[oO]|--rcfile|--init-file", option):
            del rest[:1]
    if "n" in letters or any(word.text in ("--version", "--help") for word in arguments[:1]):
        return
    if "c" in letters:
        yield Inner(rest[0] if rest else UNKNOWN)
    elif "s" in letters or not rest or rest[0].text == "/dev/stdin":
        yield Inner(stdin)
    else:
        yield Inner(rest)


def _unwrapped(syntax: _Syntax, arguments: Sequence[Word]) -> Inner:
    rest, operands, chdir = list(arguments), syntax.operands, None
    valued = f"{syntax.valued} {syntax.chdir} {syntax.script}".split()
    while rest:
        if rest[0].text.startswith("-"):
            name, value = _take_option(rest, valued)
            if name in syntax.script.split():
                return Inner(concatenated([value, *rest], " "), chdir)
            chdir = value if name in syntax.chdir.split() else chdir
        elif re.match(r"\w+=", rest[0].text):
            del rest[0]
        elif operands:
            del rest[0]
            operands -= 1
        else:
            break
    return Inner(rest, chdir)


def _take_option(rest: list[Word], valued: Sequence[str]) -> tuple[str | None, Word]:
    """Remove the first option and its value as getopt would, and return both if it has a value."""
    text, expands = rest.pop(0)
    if text.startswith("--"):
        name, _, attached = text.partition("=")
        forms = [(name, attached)]
    else:
        forms = [(f"-{letter}", text[end:]) for end, letter in enumerate(text[1:], 2)]
    for name, attached in forms:
        if name in valued:
            return name, rest.pop(0) if rest and not attached else Word(attached, expands)
    return None, UNKNOWN
