"""Read the examples of the manual, and type them into a shell.

A comment `<!-- scene: NAME -->` starts an example in the fixture `NAME_scene`. Each `console` block
up to the next such comment is part of it, and a block such as `toml plan.toml` is saved under that
name for the next command. A command's prompt says who types it, and `# exits N` gives an exit code
other than 0. The lines below a command are excerpts of its output, with `...` for what is left out.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

from support.process import HOOK_PYTHON, run_program

_SCENE = re.compile(r"<!-- scene: (\w+) -->")
_COMMAND = re.compile(r"^(\w*)\$ ((?:.*\\\n)*.*)\n((?:(?!\w*\$ ).*\n)*)", re.M)
_RANDOM_ID = re.compile(r"(D-\d[a-z]\d[a-z]\d[a-z])\b")
"""How the manual spells an id that is random, such as D-7k3q9x."""
_AGENTS = {"agent": "agent:builder", "a": "agent:a", "b": "agent:b", "c": "agent:c"}


@dataclass
class Command:
    prompt: str
    line: str
    shown: str
    files: dict


@dataclass
class Example:
    page: str
    scene: str
    commands: list = field(default_factory=list)


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def examples_in(page):
    examples, files = [], {}
    for token in parse(page):
        if token.type == "html_block" and (scene := _SCENE.match(token.content)):
            examples.append(Example(page.name, scene[1]))
        elif token.info == "console":
            assert examples, f"{page.name} has a console block before any scene"
            for parts in _COMMAND.findall(token.content):
                examples[-1].commands.append(Command(*parts, files))
                files = {}
        elif " " in token.info:
            files[token.info.split()[1]] = token.content
    return examples


def play(example, folders):
    """Type each command in the folder of its prompt, and check what it prints."""
    path = f"{Path(HOOK_PYTHON['program']).parent}{os.pathsep}{os.environ['PATH']}"
    ids = {}
    for command in example.commands:
        line, shown = (
            _RANDOM_ID.sub(lambda id: ids.get(id[0], id[0]), text)
            for text in (command.line, command.shown)
        )
        if line.startswith("cd "):
            folders[command.prompt] /= line.removeprefix("cd ")
            continue
        folder, env = folders[command.prompt], {"PATH": path}
        if command.prompt in _AGENTS:
            env["GIT_AGENT_ACTOR"] = _AGENTS[command.prompt]
        for name, content in command.files.items():
            (folder / name).write_text(content, encoding="utf-8")
        result = run_program(["sh", "-c", f"exec 2>&1\n{line}"], folder, env).expect(None)
        expected = re.search(r"# exits (\d+)", line)
        found = re.search(_pattern(shown), " ".join(result.out.split()))
        report = f"{command.prompt}$ {line}\nexit code {result.code}\n{result.out}"
        assert found and result.code == (int(expected[1]) if expected else 0), report
        ids.update({f"D-{name[1:]}": id for name, id in found.groupdict().items()})


def _pattern(shown):
    """Any spacing will do, and so will any short commit id or random id."""
    pattern, seen = "", set()
    for part in _RANDOM_ID.split(" ".join(shown.split())):
        if _RANDOM_ID.fullmatch(part):
            name = f"D{part[2:]}"
            pattern += f"(?P={name})" if name in seen else rf"(?P<{name}>D-\w+)"
            seen.add(name)
        else:
            text = ".*".join(map(re.escape, re.split(r" ?\.\.\. ?", part)))
            pattern += re.sub(r"\b[0-9a-f]{7}\b", "[0-9a-f]{7}", text)
    return pattern
