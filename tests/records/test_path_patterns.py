"""Exemptions that free nothing are pointed out, and go on freeing nothing."""

import json

import pytest

from git_agent.records.path_patterns import idle_exemptions, matches

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("patterns", "path", "advice"),
    [
        (["*", "!docs/"], "docs/a.md", ["/*", "!docs/"]),
        (["**", "!/docs"], "docs/a.md", ["/*", "!/docs"]),
        (["*", "!*.md"], "docs/a.md", ["/*", "!*.md"]),
        (["*", "!README.md"], "README.md", ["/*", "!README.md"]),
        (["src/**", "!src/gen/"], "src/gen/a.py", ["src/**", "!src/gen/**"]),
        (["*.md", "!docs/"], "docs/a.md", ["*.md", "!docs/**"]),
        (["!docs/**", "*"], "docs/a.md", ["*", "!docs/**"]),
    ],
)
def test_an_idle_exemption_still_gates_and_its_advice_frees_the_file(patterns, path, advice):
    (warning,) = idle_exemptions(patterns, [path])
    assert json.loads(warning.partition("; write ")[2]) == advice
    assert matches(patterns, path) and not matches(advice, path)
    assert not list(idle_exemptions(advice, [path]))


@pytest.mark.parametrize(
    "patterns",
    [["src/", "!src/gen/"], ["src/", "!*.md"], ["*", "!docs/**", "docs/a.md"], ["/*", "![ab].md"]],
)
def test_an_exemption_that_works_or_has_no_gated_file_yet_gets_no_warning(patterns):
    assert not list(idle_exemptions(patterns, ["docs/a.md", "src/a.py"]))
