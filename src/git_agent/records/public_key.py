"""OpenSSH public keys, as a policy lists them."""

import base64
from functools import cache

KEY_TYPES = (
    "ssh-ed25519",
    "ssh-rsa",
    "ecdsa-sha2-nistp256",
    "ecdsa-sha2-nistp384",
    "ecdsa-sha2-nistp521",
    "sk-ssh-ed25519@openssh.com",
    "sk-ecdsa-sha2-nistp256@openssh.com",
)


def wire_string(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data


def wire_strings(data: bytes) -> list[bytes]:
    """Split a run of length-prefixed strings (RFC 4251, section 5)."""
    strings, start = [], 0
    while start < len(data):
        end = start + 4 + int.from_bytes(data[start : start + 4])
        if end > len(data):
            raise ValueError("the key or signature is cut short")
        strings.append(data[start + 4 : end])
        start = end
    return strings


def identity_of(wire_key: bytes) -> bytes:
    """The same for every spelling of one key: RSA numbers may be padded with zeros."""
    return b"".join(wire_string(part.lstrip(b"\0")) for part in wire_strings(wire_key))


@cache
def key_identity(line: str) -> bytes:
    """The identity of the key on one line of a .pub file."""
    if "PRIVATE KEY" in line:
        raise ValueError("this is a private key; give the public one, from the .pub file")
    key_type, body, *_ = [*line.split(), "", ""]
    if key_type not in KEY_TYPES or len(line.strip().splitlines()) != 1:
        raise ValueError("this is not one Ed25519, RSA or ECDSA key in OpenSSH's public form")
    wire_key = base64.b64decode(body, validate=True)
    if not wire_key.startswith(wire_string(key_type.encode())):
        raise ValueError(f"the key's data is not of type {key_type}")
    return identity_of(wire_key)
