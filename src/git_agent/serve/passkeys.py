"""Turn what a browser says of a passkey into OpenSSH's forms, which the checker reads."""

import base64
from collections.abc import Iterable
from typing import NamedTuple

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils
from pydantic import Base64Bytes, BaseModel

from git_agent.errors import BadUsage
from git_agent.records.passkey import Passkey, host_of
from git_agent.records.policy import Approver, Policy
from git_agent.records.public_key import passkey_line, wire_key_of, wire_string
from git_agent.rules.signature import NAMESPACE, armoured_signature, signed_bytes, signing_key
from git_agent.rules.webauthn import PasskeyAssertion

_STATE = slice(32, 37)
"""Where the flags and the counter are in the authenticator's data."""


class BrowserAssertion(BaseModel):
    """The response of `navigator.credentials.get`."""

    authenticator_data: Base64Bytes
    client_data: Base64Bytes
    signature: Base64Bytes


class Signed(NamedTuple):
    approver: str
    passkey: Passkey
    signature: str


def challenge_for(message: str, namespace: str = NAMESPACE) -> str:
    return base64.b64encode(signed_bytes(message, namespace)).decode()


def holders(policy: Policy, origin: str) -> list[Approver]:
    """Return the approvers who have a passkey for this origin."""
    return [one for one in policy.approver if any(key.origin == origin for key in one.passkeys)]


def signed_by(
    approvers: Iterable[Approver], said: BrowserAssertion, message: str, namespace: str = NAMESPACE
) -> Signed | None:
    """Return the signature, if the checker takes it for that of one of these approvers.

    An assertion does not say which key made it, so each of their passkeys is tried.
    """
    try:
        numbers = utils.decode_dss_signature(said.signature)
    except ValueError:
        return None
    proof = b"".join(wire_string(n.to_bytes(n.bit_length() // 8 + 1)) for n in numbers)
    state, extensions = said.authenticator_data[_STATE], said.authenticator_data[_STATE.stop :]
    for approver in approvers:
        for passkey in approver.passkeys:
            assertion = PasskeyAssertion(
                proof, state, passkey.origin.encode(), said.client_data, extensions
            )
            text = armoured_signature(wire_key_of(passkey.key), assertion.as_signature(), namespace)
            if signing_key(message, text, namespace) == passkey.identity:
                return Signed(approver.name, passkey, text)
    return None


def new_passkey(public_key: bytes, origin: str) -> Passkey:
    """Return a passkey for the policy, from the DER that `getPublicKey` gives."""
    try:
        key = serialization.load_der_public_key(public_key)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not (isinstance(key, ec.EllipticCurvePublicKey) and isinstance(key.curve, ec.SECP256R1)):
        raise BadUsage(
            "this passkey is not of the type P-256, which OpenSSH needs", "try another device"
        )
    form = serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
    return Passkey(key=passkey_line(key.public_bytes(*form), host_of(origin)), origin=origin)
