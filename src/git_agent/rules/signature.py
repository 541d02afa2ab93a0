"""Verify SSH signatures (OpenSSH's PROTOCOL.sshsig) in process, from keys and from passkeys.

The checker runs no command, and ssh-keygen would cost 10 ms for each verdict.
"""

import base64
import hashlib
import re
from functools import lru_cache

from git_agent.records.public_key import (
    PASSKEY_TYPE,
    identity_at,
    identity_of,
    wire_string,
    wire_strings,
)
from git_agent.rules.webauthn import PasskeyAssertion

NAMESPACE = "git-agent"
_ARMOUR = re.compile(r"\s*-----BEGIN SSH SIGNATURE-----([\w+/=\s]+)-----END SSH SIGNATURE-----\s*")
_MAGIC = b"SSHSIG"
_PREAMBLE = _MAGIC + (1).to_bytes(4)
_USER_PRESENT = 1


def signed_bytes(message: str, namespace: str = NAMESPACE, hash_name: str = "sha512") -> bytes:
    """Return what a key signs for a message. It is also the challenge for a passkey."""
    digest = hashlib.new(hash_name, message.encode()).digest()
    return _MAGIC + b"".join(
        map(wire_string, (namespace.encode(), b"", hash_name.encode(), digest))
    )


def armoured_signature(wire_key: bytes, signature: bytes, namespace: str = NAMESPACE) -> str:
    """Return a signature as `ssh-keygen -Y sign` would write it."""
    fields = (wire_key, namespace.encode(), b"", b"sha512", signature)
    body = base64.b64encode(_PREAMBLE + b"".join(map(wire_string, fields))).decode()
    lines = "".join(f"{body[start : start + 70]}\n" for start in range(0, len(body), 70))
    return f"-----BEGIN SSH SIGNATURE-----\n{lines}-----END SSH SIGNATURE-----\n"


@lru_cache(maxsize=4096)
def signing_key(message: str, armoured: str, namespace: str = NAMESPACE) -> bytes | None:
    """Return the identity of the key that signed this message, or None if none did."""
    from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm

    armour = _ARMOUR.fullmatch(armoured)
    if not armour:
        return None
    try:
        blob = base64.b64decode(armour[1])
        key, purpose, _, hash_name, signature = wire_strings(blob[len(_PREAMBLE) :])
        if not blob.startswith(_PREAMBLE) or purpose != namespace.encode():
            return None
        if hash_name not in (b"sha256", b"sha512"):
            return None
        identity = _identity(key, signature)
        _verify(key, signature, signed_bytes(message, namespace, hash_name.decode()))
    except (ValueError, IndexError, KeyError, InvalidSignature, UnsupportedAlgorithm):
        return None
    return identity


def named_key(armoured: str) -> bytes | None:
    """Return the identity of the key that a signature names, without verifying anything."""
    armour = _ARMOUR.fullmatch(armoured)
    if not armour:
        return None
    try:
        key, *_, signature = wire_strings(base64.b64decode(armour[1])[len(_PREAMBLE) :])
        return _identity(key, signature)
    except (ValueError, IndexError, KeyError):
        return None


def _identity(wire_key: bytes, signature: bytes) -> bytes:
    assertion = PasskeyAssertion.parse(signature)
    return identity_at(wire_key, assertion.origin) if assertion else identity_of(wire_key)


def _verify(wire_key: bytes, signature: bytes, signed: bytes) -> None:
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa, utils

    key_type, *parts = wire_strings(wire_key)
    if assertion := PasskeyAssertion.parse(signature):
        signed = assertion.signed_bytes(signed, application=parts[-1])
        signature = wire_string(PASSKEY_TYPE.encode()) + wire_string(assertion.proof)
    elif key_type.startswith(b"sk-"):
        # A hardware key signs its application, flags and counter too (PROTOCOL.u2f).
        signature, state = signature[:-5], signature[-5:]
        if not state[0] & _USER_PRESENT:
            raise ValueError("nobody touched the key")
        signed = hashlib.sha256(parts[-1]).digest() + state + hashlib.sha256(signed).digest()
    algorithm, proof = wire_strings(signature)
    if key_type == b"ssh-rsa":
        digest = {b"rsa-sha2-256": hashes.SHA256(), b"rsa-sha2-512": hashes.SHA512()}[algorithm]
        exponent, modulus = map(int.from_bytes, parts)
        public = rsa.RSAPublicNumbers(exponent, modulus).public_key()
        public.verify(proof, signed, padding.PKCS1v15(), digest)
    elif algorithm != key_type:
        raise ValueError("the signature is not of the key's type")
    elif b"ed25519" in key_type:
        ed25519.Ed25519PublicKey.from_public_bytes(parts[0]).verify(proof, signed)
    else:
        curve, digest = {
            b"nistp256": (ec.SECP256R1(), hashes.SHA256()),
            b"nistp384": (ec.SECP384R1(), hashes.SHA384()),
            b"nistp521": (ec.SECP521R1(), hashes.SHA512()),
        }[parts[0]]
        r, s = map(int.from_bytes, wire_strings(proof))
        point = ec.EllipticCurvePublicKey.from_encoded_point(curve, parts[1])
        point.verify(utils.encode_dss_signature(r, s), signed, ec.ECDSA(digest))
