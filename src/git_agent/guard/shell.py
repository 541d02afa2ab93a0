"""Finding every simple command that a shell line runs, and the folder that it runs in."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from git_agent import limits
from git_agent.guard.words import UNKNOWN, Word, concatenated, source_of, word_of
from git_agent.guard.wrappers import commands_run_by

_BASH = Language(tree_sitter_bash.language())
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution", "function_definition")
_BACKTICKS = re.compile(r"\\.|`((?:\\.|[^`\\])*+)`", re.S)


class SimpleCommand(NamedTuple):
    words: Sequence[Word]
    """The program and its arguments."""
    source: str
    """The command as it was typed, with any `sudo` or `VAR=1` before it."""
    folder: Path | None
    """None after a `cd` whose target is known only as the line runs."""


def simple_commands(line: str, folder: Path) -> list[SimpleCommand]:
    """Return the commands of a line in order: a wrapper, and then what it runs.

    What cannot be parsed, or is past the limits, is returned as a command of one unknown word.
    """
    walker = _Walker(folder)
    walker.script(line)
    return walker.found


def words_to_run(line: str) -> list[str]:
    """Return the program and arguments that do what a line says: its own words, or `sh -c LINE`."""
    line = line.strip()
    root = Parser(_BASH).parse(line.encode(errors="replace")).root_node
    if not root.has_error and [child.type for child in root.children] == ["command"]:
        command = root.children[0]
        settings = [one for one in command.children if one.type == "variable_assignment"]
        words = [*map(_assignment, settings), *_words(command)]
        needs_a_shell = command.child_by_field_name("redirect") or _has_a_tilde(command)
        if not needs_a_shell and not any(word.expands for word in words):
            return ["env"] * bool(settings) + [word.text for word in words]
    return ["sh", "-c", line]


def _has_a_tilde(node: Node) -> bool:
    if node.type == "word":
        return re.search("(^|[=:])~", source_of(node)) is not None
    return any(map(_has_a_tilde, node.named_children))


def _assignment(node: Node) -> Word:
    return concatenated(map(word_of, node.children))


class _Walker:
    def __init__(self, folder: Path) -> None:
        self.found: list[SimpleCommand] = []
        self._folder: Path | None = folder
        self._pushed: list[Path | None] = []
        self._depth = 0

    def script(self, text: str) -> None:
        if len(text) > limits.MESSAGE_BYTES or self._depth > limits.NESTING:
            self.found.append(SimpleCommand([UNKNOWN], text, self._folder))
            return
        root = Parser(_BASH).parse(f"{text}\n".encode(errors="replace")).root_node
        if root.has_error:
            self.found.append(SimpleCommand([UNKNOWN], text, self._folder))
        self._depth += 1
        self._visit(root)
        self._depth -= 1

    def _visit(self, node: Node, redirects: Sequence[Node] = ()) -> None:
        children, text = node.named_children, source_of(node)
        if node.type == "command":
            self._command(node, [*node.children_by_field_name("redirect"), *redirects])
        elif node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
            own = [child for child in children if child != body]
            self._visit(body, [*own, *redirects])
            for redirect in own:
                self._visit(redirect)
        elif node.type == "command_substitution" and text.startswith("`") and "\\`" in text:
            self._backticks(text)
        elif node.type in _SUBSHELLS:
            with self._subshell():
                for child in children:
                    self._visit(child)
        else:
            if node.type == "heredoc_redirect" and (heredoc := _heredoc(node)).expands:
                self._backticks(heredoc.text)
            for child in children:
                # The grammar gives a whole list or pipeline the redirects of its last command.
                last = redirects if child == children[-1] else ()
                if node.type == "pipeline" and child.type == "command":
                    with self._subshell():
                        self._visit(child, last)
                else:
                    self._visit(child, last)

    def _backticks(self, text: str) -> None:
        """Visit backticks where the grammar does not: nested ones, and those in a heredoc."""
        for script in filter(None, _BACKTICKS.findall(text)):
            with self._subshell():
                self.script(re.sub(r"\\([$`\\])", r"\1", script))

    def _command(self, node: Node, redirects: Sequence[Node]) -> None:
        for child in node.named_children:
            self._visit(child)
        late = [argument for redirect in redirects for argument in _arguments_after(redirect)]
        words = [*_words(node), *map(word_of, late)]
        self._run(words, " ".join(map(source_of, [node, *late])), _stdin(redirects))

    def _run(self, words: Sequence[Word], source: str, stdin: Word) -> None:
        if not words:
            return
        self.found.append(SimpleCommand(words, source, self._folder))
        program = words[0].text
        if program == "popd":
            self._folder = self._pushed.pop() if self._pushed else None
        elif program in ("cd", "pushd"):
            self._pushed += [self._folder] if program == "pushd" else []
            targets = (word for word in words[1:] if word.text not in ("-L", "-P", "--"))
            self._enter(next(targets, Word("~")))
        for inner in commands_run_by(words, stdin):
            before = self._folder
            if isinstance(inner.runs, Word):
                if inner.chdir:
                    self._enter(inner.chdir)
                self.script(inner.runs.text)
            else:
                # `source` holds the option that moves it, so it is asked for where it was typed.
                self._run(inner.runs, source, stdin)
            if program not in ("eval", "builtin", "command", "time"):
                self._folder = before

    def _enter(self, target: Word) -> None:
        path = Path(os.path.expanduser(target.text))  # noqa: PTH111 (pathlib raises for ~nobody)
        if target.expands or target.text == "-" or not (self._folder or path.is_absolute()):
            self._folder = None
        else:
            self._folder = Path(os.path.normpath((self._folder or path) / path))

    @contextmanager
    def _subshell(self) -> Iterator[None]:
        before = self._folder, list(self._pushed)
        yield
        self._folder, self._pushed = before


def _words(command: Node) -> list[Word]:
    """Return a command's words, joining those that the grammar splits, as at a continued line."""
    nodes = [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]
    text, start = command.text or b"", command.start_byte
    words: list[Word] = []
    end = None
    for node in nodes:
        word = word_of(node)
        if end is not None and not text[end - start : node.start_byte - start].replace(
            b"\\\n", b""
        ):
            last = words.pop()
            word = word if last.text == "$" else concatenated([last, word])
        words.append(word)
        end = node.end_byte
    return words


def _arguments_after(redirect: Node) -> list[Node]:
    """Return the `apply` of `terraform >log apply`, which the grammar puts in the redirect."""
    targets = redirect.children_by_field_name("destination")
    return [*targets[1:], *redirect.children_by_field_name("argument")]


def _stdin(redirects: Sequence[Node]) -> Word:
    for redirect in reversed(redirects):
        if redirect.type == "heredoc_redirect":
            return _heredoc(redirect)
        if redirect.type == "herestring_redirect":
            return word_of(redirect.named_children[-1])
    return UNKNOWN


def _heredoc(redirect: Node) -> Word:
    parts = {child.type: source_of(child) for child in redirect.children}
    is_quoted = any(quote in parts.get("heredoc_start", "") for quote in "'\"\\")
    return Word(parts.get("heredoc_body", ""), expands=not is_quoted)
