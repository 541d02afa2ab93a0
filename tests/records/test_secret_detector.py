import base64
import shlex

import pytest

from git_agent.records.secret_detector import find_secrets, masked

PASSWORD = "hunter" + "22"
JWT = ".".join(base64.b64encode(part).decode() for part in (b'{"alg":1}', b'{"sub":2}', b"signed"))
TOKENS = [
    *("AKIA" + "Q7" * 8, "ghp_" + "a1" * 18, "github_pat_" + "a1" * 41, "glpat-" + "a1" * 10),
    *("xoxb-" + "123-456-a1b2", "sk_live_" + "a1" * 12, "sk-ant-" + "a1" * 45, "npm_" + "a1" * 18),
    *("pypi-AgEIcHlwaS5vcmc" + "a1" * 40, "SG." + "a" * 22 + "." + "b" * 43, "sq0csp-" + "a" * 43),
    *("AIza" + "a" * 35, "hf_" + "a" * 34, JWT),
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:5])
def test_a_token_is_found_whole(token):
    assert masked(f"use {token}, then stop") == "use [redacted], then stop"


@pytest.mark.parametrize(
    "form",
    [
        "curl -u a:% https://example.com --proxy-user b:%",
        "curl -sSu 'a:%'",
        "curl -X POST \\\n  --user=a:%",
        "mysql -h db -p% orders",
        "docker login -u a -p %",
        "sshpass -p % ssh host",
        "redis-cli -a % ping",
        "curl -H 'Cookie: theme=%; session=%'",
        "curl -b session=%",
        "curl -H 'Authorization: Bearer %' -H 'PRIVATE-TOKEN: %' -H 'api-key: %'",
        """curl -d '{"user":"a","password":"%"}'""",
        r'curl -d "{\"client_secret\": \"%\"}"',
        shlex.join(["sh", "-c", "mysql -p'%'"]),
        "login --password % --api-key=% --oauth2-bearer % --pwd %",
        "aws configure set aws_secret_access_key %",
        "PGPASSWORD=% psql",
        "redis://:%@db/0",
        "db:\r\n  password: %\r\n",
    ],
)
def test_a_password_is_found_by_its_place(form):
    assert masked(form.replace("%", PASSWORD)) == form.replace("%", "[redacted]")
    assert find_secrets(form.replace("%", "$TOKEN")) == []
    assert find_secrets(form.replace("%", "[redacted]")) == []


def test_one_letter_is_a_password_too():
    assert [one.value for one in find_secrets("curl -u a:b; mysql -pX")] == ["b", "X"]


def test_the_whole_body_of_a_private_key_is_found():
    key = "-----BEGIN OPENSSH PRIVATE " + "KEY-----\n%\n-----END OPENSSH PRIVATE KEY-----"
    assert masked(key.replace("%", "b3Bl" * 17 + "\nAAAA==")) == key.replace("%", "[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "Rotate the password, and keep the token secret.",
        "Password: ask Ana. The token: expired",
        "Add a --password flag, since --token is ignored",
        "Authorization: Bearer tokens are checked by the proxy",
        "The file begins with -----BEGIN RSA PRIVATE KEY-----",
        "docker run -u 1000:1000 --name mysql -p3306:3306 mysql && mkdir -pv out",
        "mysql -p orders",
        "postgres://user:password@localhost:5432/db and ssh://git@example.com:22/a",
        'token=${{ secrets.TOKEN }} password="$(cat file)" api_key=<key> secret=os.environ["S"]',
        "AKIAIOSFODNN7EXAMPLE",
        "secret:prod-db1 sha256:" + "0123456789abcdef" * 4,
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + "eyJk3/Z+" * 5,
    ],
)
def test_prose_references_and_digests_are_no_secrets(text):
    assert find_secrets(text) == []
