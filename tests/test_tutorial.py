"""docs/tutorial.md, typed into one shell."""

import re
from pathlib import Path

from support.process import run_program

TUTORIAL = Path(__file__).parents[1] / "docs/tutorial.md"
EXAMPLE = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ |```).*\n)*)", re.M)
END = "<end of a command, exit code"


def as_pattern(shown):
    """`...` is anything, and one short commit id is as good as another."""
    parts = (re.escape(part.strip()) for part in shown.split("..."))
    return re.sub(r"\b[0-9a-f]{7}\b", "[0-9a-f]{7}", ".*".join(parts))


def test_every_command_prints_what_the_page_shows(tmp_path):
    examples = EXAMPLE.findall(TUTORIAL.read_text())
    script = "".join(f'{command} 2>&1\necho "{END} $?>"\n' for command, _ in examples)
    results = re.findall(
        rf"(.*?){END} (\d+)>", run_program(["sh", "-c", script], tmp_path).out, re.S
    )

    assert len(examples) > 30
    for (command, shown), (printed, code) in zip(examples, results, strict=True):
        assert re.fullmatch(as_pattern(shown), printed.strip(), re.S), f"{command}\n{printed}"
        names_a_rule = re.search(r"\[[a-z-]+\]", shown) is not None
        assert int(code) == (1 if names_a_rule else 0), f"{command}\n{printed}"
