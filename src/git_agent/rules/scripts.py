"""Find the files that a shell command runs, as opposed to those that it only inspects."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from itertools import dropwhile, groupby, pairwise

_SHELL = re.compile(r"(a|ba|da|k|z)?sh|fish|\.|source")
_INTERPRETER = re.compile(
    r"(python|pypy|node|nodejs|deno|bun|tsx|ts-node|ruby|perl|php|lua|Rscript|julia|pwsh|tclsh|java)"
    r"[\d.]*"
)
_TEST_RUNNERS = {
    "pytest",
    "py.test",
    "unittest",
    "bats",
    "prove",
    "jest",
    "vitest",
    "mocha",
    "rspec",
}
_TAKE_A_PROGRAM_FILE = {"make", "gmake", "awk", "gawk", "psql"}
_WRAPPERS = {
    *("!", "{", "if", "then", "elif", "else", "while", "until", "do"),
    *("command", "env", "exec", "nice", "nohup", "sudo", "time", "timeout", "xvfb-run", "npx"),
}
_LAUNCHER = re.compile(
    r"(uv|poetry|pipenv|pdm|hatch|pixi|bundle|npm|pnpm|yarn|go|coverage) (run|exec)"
)
_SETTING = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?", re.DOTALL)
_SUBSTITUTION = re.compile(r"\$\(([^()]*)\)|`([^`]*)`")
_COMMENT = re.compile(r"""("(?:\\.|[^"\\])*"|'[^']*')|(?<!\S)#[^\n]*""")
_HERE = re.compile(r"^\$(PWD|\{PWD\}|\(pwd\))/")
_SEPARATORS = "();&|\n"


def scripts_of(command: str, is_file: Callable[[str], bool]) -> set[str]:
    """Return the paths, from the top of the work tree, of the files that the command runs."""
    return set(_scripts(command, "", is_file))


def _scripts(command: str, folder: str, is_file: Callable[[str], bool]) -> Iterator[str]:
    folders = [folder]

    def path_of(word: str) -> str:
        return posixpath.normpath(posixpath.join(folders[-1], _HERE.sub("", word)))

    piped: list[str] = []
    for is_separator, group in groupby(_words(command), lambda word: not word.strip(_SEPARATORS)):
        words = list(group)
        if is_separator:
            for mark in "".join(words):
                if mark == "(":
                    folders.append(folders[-1])
                elif mark == ")" and len(folders) > 1:
                    folders.pop()
            piped = piped if words == ["|"] else []
            continue
        for inner in _SUBSTITUTION.findall(" ".join(words)):
            yield from _scripts("".join(inner), folders[-1], is_file)
        program, *arguments = _unwrapped(words) or [""]
        if program == "cd" and arguments:
            folders[-1] = path_of(arguments[-1])
        elif inline := _inline_script(program, arguments):
            yield from _scripts(inline, folders[-1], is_file)
        else:
            run = _files_run(program, arguments + piped, lambda word: is_file(path_of(word)))
            yield from filter(is_file, map(path_of, run))
        piped = arguments if program == "cat" else []


def _words(command: str) -> Iterator[str]:
    # shlex would end a comment after its newline, and so join two commands.
    text = _COMMENT.sub(lambda found: found[1] or "", command.replace("\\\n", ""))
    lexer = shlex.shlex(text, posix=True, punctuation_chars=_SEPARATORS + "<>")
    lexer.whitespace, lexer.commenters, lexer.whitespace_split = " \t\r", "", True
    try:
        yield from lexer
    except ValueError:  # An open quote. The shell also runs only what comes before it.
        return


def _unwrapped(words: list[str]) -> list[str]:
    """Return the command that is left without the likes of `env X=1`, `timeout 5` and `uv run`."""
    while words := list(dropwhile(_SETTING.fullmatch, words)):
        if words[0] in _WRAPPERS or words[0] == "/usr/bin/env":
            words = words[1:]
        elif _LAUNCHER.fullmatch(" ".join(words[:2])):
            words = list(dropwhile(_SETTING.fullmatch, words[2:]))
            if words and "." in words[0]:
                return [posixpath.join(".", words[0]), *words[1:]]
        else:
            break
    return words


def _inline_script(program: str, arguments: list[str]) -> str | None:
    if _SHELL.fullmatch(posixpath.basename(program)):
        for option, script in pairwise(arguments):
            if re.fullmatch("-[a-z]*c[a-z]*", option):
                return script
            if "." in option:
                break
    return None


def _files_run(program: str, arguments: list[str], is_file: Callable[[str], bool]) -> Iterator[str]:
    name = posixpath.basename(program)
    if "/" in program:
        yield program
    if name in _TEST_RUNNERS:
        yield from (word.partition("::")[0] for word in arguments)
    elif name in _TAKE_A_PROGRAM_FILE and "-f" in arguments:
        yield from arguments[arguments.index("-f") + 1 :][:1]
    elif _SHELL.fullmatch(name) or _INTERPRETER.fullmatch(name):
        for index, word in enumerate(arguments):
            rest = arguments[index + 1 :]
            if word == "-m" and rest and name.startswith("py"):
                module = rest[0].replace(".", "/")
                yield from (f"{module}.py", f"{module}/__main__.py")
                yield from _files_run(rest[0], rest[1:], is_file)
                return
            if word in ("-c", "-e", "--eval", "--check") and not _SHELL.fullmatch(name):
                return
            # What follows the script is its input. A bare word before it is an option's value.
            if not word.startswith("-") and (is_file(word) or "." in word or "/" in word):
                yield word
                return
