import shlex
from pathlib import Path

import pytest

from git_agent.actions.redaction import Redactor

ENVIRONMENT = {
    "HOME": "/home/ana",
    "DEPLOY_TOKEN": "s3cr3t",
    "DATABASE": "orders-production",
    "CI": "true",
}
redactor = Redactor(Path("/home/ana/my project"), ENVIRONMENT)


@pytest.mark.parametrize(
    ("typed", "committed"),
    [
        ("pytest '/home/ana/my project/tests/a.py::test'", "pytest ./tests/a.py::test"),
        ("ls '/home/ana/my project' /home/ana", "ls . '~'"),
        ("cat /home/ana/notes /home/anatol/x", "cat '~/notes' .../x"),
        ("/usr/bin/cc -I/usr/include --out=/tmp/a/b", ".../cc -I.../include --out=.../b"),
        ("sh -c 'make >/tmp/a/log 2>/dev/null'", "sh -c 'make >.../log 2>/dev/null'"),
        ("x --path /usr/a:/tmp/b/c file:///tmp/a/b", "x --path .../a:.../c file://.../b"),
        ("cat '/tmp/big client/plans/a.txt'", "cat .../a.txt"),
        ("sh -c '/usr/bin/cp \"/tmp/a b/c\" d/e'", "sh -c '.../cp \".../c\" d/e'"),
        ("cat //tmp/a/b", "cat .../b"),
        ("env 'KEY=two words' make", "env KEY=... make"),
        ("sh -c 'KEY=\"a b\" make test'", "sh -c 'KEY=... make test'"),
        ("deploy xs3cr3t orders-production", "deploy 'x$DEPLOY_TOKEN' '$DATABASE'"),
        ("login --password hunter2 --api-key=abc", "login --password ... --api-key=..."),
        ("sh -c 'login --token abc now'", "sh -c 'login --token ... now'"),
        ("curl -H 'Authorization: Bearer abc'", "curl -H 'Authorization: Bearer ...'"),
        ("git clone https://bo:pw@example.com/a", "git clone https://...@example.com/a"),
    ],
)
def test_this_machine_stays_out_of_a_command(typed, committed):
    assert redactor.command(shlex.split(typed)) == committed


@pytest.mark.parametrize(
    "typed",
    [
        "sed s/usr/tmp/ src/usr/a ./tmp/b ../usr/c",
        "curl https://example.com/usr/a http://home/a /api/users",
        "pytest -k true --maxfail=1",
    ],
)
def test_what_only_looks_like_it_is_kept(typed):
    assert redactor.command(shlex.split(typed)) == typed


def test_prose_loses_only_the_work_tree_and_the_home():
    text = "GET /usr/1 is in /home/ana/my project/api.py, and /home/ana/notes"
    assert redactor.prose(text) == "GET /usr/1 is in ./api.py, and ~/notes"
