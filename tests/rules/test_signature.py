"""The verifier in process agrees with OpenSSH's own."""

import base64
import random
from hashlib import sha256, sha512

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from git_agent.git import ssh_keygen
from git_agent.records.public_key import fingerprint, key_identity, wire_string, wire_strings
from git_agent.rules.signature import NAMESPACE, signing_key
from support.keys import Key, openssh_accepts

MESSAGE = '{"prompt":"可以吗?"}'
_KINDS = ["ed25519 256", "rsa 2048", "ecdsa 256", "ecdsa 384", "ecdsa 521"]


def with_a_flipped_bit(signature, rng):
    begin, *body, end = signature.splitlines()
    blob = bytearray(base64.b64decode("".join(body)))
    blob[rng.randrange(len(blob))] ^= 1 << rng.randrange(8)
    return f"{begin}\n{base64.b64encode(blob).decode()}\n{end}\n"


@pytest.mark.parametrize("kind", _KINDS)
def test_it_accepts_and_refuses_what_ssh_keygen_does(kind, tmp_path):
    key = Key.create(tmp_path, "key", "-t", kind.split()[0], "-b", kind.split()[1])
    line, rng = key.public.read_text(), random.Random(kind)
    good = ssh_keygen.sign(MESSAGE, key.private, NAMESPACE)
    cases = [
        (MESSAGE + " ", good),
        (MESSAGE, ssh_keygen.sign(MESSAGE, key.private, "git")),
        (MESSAGE, good[:100] + good[-30:]),
        *((MESSAGE, with_a_flipped_bit(good, rng)) for _ in range(12)),
    ]

    assert openssh_accepts(key.public.read_text(), MESSAGE, good, tmp_path)
    assert signing_key(MESSAGE, good) == key_identity(line)
    for message, signature in cases:
        is_accepted = signing_key(message, signature) == key_identity(line)
        assert is_accepted == openssh_accepts(key.public.read_text(), message, signature, tmp_path)
    assert fingerprint(line) in ssh_keygen.ssh_keygen("-l", "-f", str(key.public))


@pytest.mark.parametrize("is_touched", [True, False])
def test_a_hardware_key_counts_only_if_it_was_touched(tmp_path, is_touched):
    """The token's part is done in software, as PROTOCOL.u2f lays it out."""
    token, kind = Ed25519PrivateKey.generate(), b"sk-ssh-ed25519@openssh.com"
    public = wire(kind, token.public_key().public_bytes_raw(), b"ssh:")
    header = wire(NAMESPACE.encode(), b"", b"sha512")
    signed = b"SSHSIG" + header + wire(sha512(MESSAGE.encode()).digest())
    state = bytes([is_touched]) + (7).to_bytes(4)
    proof = token.sign(sha256(b"ssh:").digest() + state + sha256(signed).digest())
    blob = b"SSHSIG\0\0\0\1" + wire(public) + header + wire(wire(kind, proof) + state)
    body = base64.b64encode(blob).decode()
    signature = f"-----BEGIN SSH SIGNATURE-----\n{body}\n-----END SSH SIGNATURE-----\n"
    key = Key("token", tmp_path / "token")
    key.public.write_text(f"{kind.decode()} {base64.b64encode(public).decode()}\n")

    assert not is_touched or openssh_accepts(key.public.read_text(), MESSAGE, signature, tmp_path)
    assert (signing_key(MESSAGE, signature) == key_identity(key.public.read_text())) == is_touched


def wire(*fields):
    return b"".join(map(wire_string, fields))


def respelled(key, change):
    fields = change(wire_strings(base64.b64decode(key.public.read_text().split()[1])))
    body = base64.b64encode(wire(*fields)).decode()
    return f"{fields[0].decode()} {body}"


def test_one_key_has_one_identity_however_it_is_spelled(ana, tmp_path):
    rsa = Key.create(tmp_path, "rsa", "-t", "rsa", "-b", "2048")
    padded = respelled(rsa, lambda fields: [*fields[:2], b"\0" + fields[2]])
    as_hardware = respelled(ana, lambda fields: [b"sk-ssh-ed25519@openssh.com", fields[1], b"ssh:"])

    assert key_identity(padded) == key_identity(rsa.public.read_text())
    assert key_identity(as_hardware) == key_identity(ana.public.read_text())
    with pytest.raises(ValueError, match="not one Ed25519"):
        key_identity(respelled(ana, lambda fields: [*fields, b"more"]))


def test_a_short_rsa_key_is_refused(tmp_path):
    weak = Key.create(tmp_path, "weak", "-t", "rsa", "-b", "1024")
    with pytest.raises(ValueError, match="2048 bits"):
        key_identity(weak.public.read_text())
