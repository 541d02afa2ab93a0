"""A passkey counts only with a person's consent, at the origin that the policy lists."""

import tomllib

import pytest
from pydantic import ValidationError

from git_agent.policy.edit_text import add_approver, remove_approver
from git_agent.records.passkey import Passkey, web_origin
from git_agent.records.policy import Policy
from git_agent.rules.signature import named_key, signing_key
from support.keys import openssh_accepts
from support.passkeys import ORIGIN, SoftwarePasskey

pytestmark = pytest.mark.quick

MESSAGE = '{"prompt":"可以吗?"}'
EMPTY = '# Ours.\nformat = 1\nproject = "p"\n'
PASSKEY = SoftwarePasskey()
ENROLLED = add_approver(EMPTY, "ana", Passkey(key=PASSKEY.line, origin=ORIGIN))


def policy_of(text):
    return Policy.model_validate(tomllib.loads(text))


def signer_of(signature, message=MESSAGE):
    key = signing_key(message, signature)
    holder = key and policy_of(ENROLLED).holder_of(key)
    return holder and holder.name


@pytest.mark.parametrize(
    "options",
    [{}, {"flags": 0x1D}, {"flags": 0x85, "extensions": b"\xa0"}, {"is_mirrored": True}],
    ids=["plain", "synced", "with extensions", "with n - s"],
)
def test_the_checker_and_openssh_accept_a_passkey(options, tmp_path):
    signature = PASSKEY.signature(MESSAGE, **options)

    assert signer_of(signature) == "ana"
    assert named_key(signature) == signing_key(MESSAGE, PASSKEY.signature(MESSAGE))
    assert openssh_accepts(PASSKEY.line, MESSAGE, signature, tmp_path)
    assert signer_of(signature, f"{MESSAGE} ") is None


@pytest.mark.parametrize(
    "options",
    [
        {"flags": 0x01},
        {"flags": 0x04},
        {"flags": 0x45},
        {"flags": 0x85},
        {"origin": "http://localhost:7434"},
        {"crossOrigin": True},
        {"topOrigin": "https://example.com"},
        {"type": "webauthn.create"},
        {"namespace": b"git-agent-sign-in"},
        {"padding": "[" * 5_000},
    ],
    ids=lambda options: str(options)[:40],
)
def test_anything_less_than_consent_on_the_enrolled_page_is_nobodys_word(options):
    assert signer_of(PASSKEY.signature(MESSAGE, **options)) is None


def test_a_passkey_cannot_sign_in_the_form_that_names_no_origin(tmp_path):
    signature = PASSKEY.plain_signature(MESSAGE)

    assert openssh_accepts(PASSKEY.line, MESSAGE, signature, tmp_path)
    assert signer_of(signature) is None
    with pytest.raises(ValidationError, match="listed twice"):
        policy_of(add_approver(ENROLLED, "ana", PASSKEY.line))


def test_passkeys_are_listed_once_in_format_2_and_removed_one_by_one():
    second = Passkey(key=SoftwarePasskey().line, origin=ORIGIN)
    both = add_approver(ENROLLED, "ana", second)

    assert policy_of(ENROLLED).lowest_format == 2
    assert add_approver(both, "ana", second) == both
    assert policy_of(remove_approver(both, "ana", PASSKEY.line)).approver[0].passkeys == [second]
    with pytest.raises(ValidationError, match="made for localhost"):
        Passkey(key=PASSKEY.line, origin="https://example.com")


def test_an_origin_is_spelled_as_a_browser_does():
    assert web_origin("HTTPS://Agent.Example.com:443/") == "https://agent.example.com"
    for url in ("http://example.com", "https://127.0.0.1", "https://a.b/c", "localhost:7433"):
        with pytest.raises(ValueError, match="passkeys do not work at"):
            web_origin(url)
