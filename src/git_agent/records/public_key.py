"""OpenSSH public keys, as a policy lists them."""

import base64
import hashlib
from functools import cache

# Each with the number of fields that follow its name.
_FIELDS = {
    "ssh-ed25519": 1,
    "ssh-rsa": 2,
    "ecdsa-sha2-nistp256": 2,
    "ecdsa-sha2-nistp384": 2,
    "ecdsa-sha2-nistp521": 2,
    "sk-ssh-ed25519@openssh.com": 2,
    "sk-ecdsa-sha2-nistp256@openssh.com": 3,
}
PASSKEY_TYPE = "sk-ecdsa-sha2-nistp256@openssh.com"
_RSA_BITS = 2048
_NOT_A_KEY = "this is not one Ed25519, RSA or ECDSA key in OpenSSH's public form"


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
    """Return the number that identifies a key, however the key is padded or wrapped."""
    name, *fields = wire_strings(wire_key) or [b""]
    if _FIELDS.get(name.decode(errors="replace")) != len(fields):
        raise ValueError(_NOT_A_KEY)
    if name == b"ssh-rsa":
        if int.from_bytes(fields[1]).bit_length() < _RSA_BITS:
            raise ValueError(f"an RSA key needs {_RSA_BITS} bits or more")
        return fields[1].lstrip(b"\0")
    if b"ed25519" in name:
        point, is_whole = fields[0], len(fields[0]) == 32
    else:
        point, is_whole = fields[1], fields[1].startswith(b"\x04")  # uncompressed, as in OpenSSH
    if not is_whole:
        raise ValueError(_NOT_A_KEY)
    return point


def identity_at(wire_key: bytes, origin: bytes) -> bytes:
    """Return the identity of a passkey as it signs on the pages of one web origin.

    It equals no key's own identity, so the same key counts for nothing at another origin, or in a
    form of signature that names none.
    """
    return b"".join(map(wire_string, (identity_of(wire_key), wire_strings(wire_key)[-1], origin)))


@cache
def key_identity(line: str) -> bytes:
    """Return the identity of the key on one line of a .pub file."""
    return identity_of(wire_key_of(line))


def passkey_line(point: bytes, host: str) -> str:
    """Return the .pub line of a passkey, from its uncompressed P-256 point and its RP id."""
    fields = (PASSKEY_TYPE.encode(), b"nistp256", point, host.encode())
    return f"{PASSKEY_TYPE} {base64.b64encode(b''.join(map(wire_string, fields))).decode()}"


def passkey_host(line: str) -> str | None:
    """Return the host that a passkey was made for, or None if this is an SSH key."""
    name, *fields = wire_strings(wire_key_of(line))
    is_passkey = name == PASSKEY_TYPE.encode() and not fields[-1].startswith(b"ssh:")
    return fields[-1].decode(errors="replace") if is_passkey else None


def fingerprint(line: str) -> str:
    """Return a key's fingerprint as `ssh-keygen -l` prints it."""
    digest = hashlib.sha256(wire_key_of(line)).digest()
    return f"SHA256:{base64.b64encode(digest).decode().rstrip('=')}"


def wire_key_of(line: str) -> bytes:
    if "PRIVATE KEY" in line or line.startswith("PuTTY-User-Key-File"):
        raise ValueError("this is a private key; give the public one, from the .pub file")
    key_type, body, *_ = [*line.split(), "", ""]
    if key_type not in _FIELDS or len(line.strip().splitlines()) != 1:
        raise ValueError(_NOT_A_KEY)
    try:
        wire_key = base64.b64decode(body, validate=True)
    except ValueError:
        raise ValueError("the key's data is damaged or cut short") from None
    if not wire_key.startswith(wire_string(key_type.encode())):
        raise ValueError(f"the key's data is not of type {key_type}")
    return wire_key
