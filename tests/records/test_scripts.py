"""Which files a command runs."""

import pytest

from git_agent.rules.scripts import scripts_of

FILES = {"t.sh", "ok", "grep", "src/q.py", "tests/check.py", "tests/t.sh", "tests/my test.sh"}


@pytest.mark.parametrize(
    ("command", "run"),
    [
        ("sh t.sh", "t.sh"),
        ("./t.sh src/q.py", "t.sh"),
        (". ./t.sh", "t.sh"),
        ("/bin/bash -euo pipefail t.sh >ok 2>&1", "t.sh"),
        ("sh <t.sh", "t.sh"),
        ("cat t.sh | sh", "t.sh"),
        ("true # it's a comment\nsh t.sh", "t.sh"),
        ("grep -q 3 src/q.py&&sh t.sh", "t.sh"),
        ("if ! sh t.sh; then exit 1; fi", "t.sh"),
        ('test "$(sh t.sh)" = 3', "t.sh"),
        ('"$PWD/t.sh"', "t.sh"),
        ("(cd tests && true); sh t.sh", "t.sh"),
        ("cd tests && sh t.sh", "tests/t.sh"),
        ("bash -ec 'cd tests; ./t.sh'", "tests/t.sh"),
        ("sh 'tests/my test.sh'", "tests/my test.sh"),
        ("CI=1 timeout 5s python3.12 -W error tests/check.py src/q.py", "tests/check.py"),
        ("python -m tests.check", "tests/check.py"),
        (".venv/bin/python -m pytest -q tests/check.py::test_it", "tests/check.py"),
        ("uv run --frozen tests/check.py", "tests/check.py"),
        ("poetry run python tests/check.py", "tests/check.py"),
        ("grep -q 3 src/q.py", None),
        ("grep run src/q.py", None),
        ("timeout 5 grep -q sh t.sh", None),
        ("test -f ok", None),
        ("python -m py_compile src/q.py", None),
        ("python -c 'import sys' src/q.py", None),
        ("python absent.py src/q.py", None),
        ("pytest tests", None),
        ("echo 'sh t.sh", None),
    ],
)
def test_a_script_is_told_from_what_a_command_inspects(command, run):
    assert scripts_of(command, FILES.__contains__) == ({run} if run else set())
