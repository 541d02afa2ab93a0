"""The verifier in process agrees with OpenSSH's own."""

import base64
import random
import subprocess

import pytest

from git_agent.records.public_key import fingerprint, key_identity, wire_string, wire_strings
from git_agent.repo import ssh_keygen
from git_agent.rules.signature import NAMESPACE, signing_key
from support.keys import Key

MESSAGE = '{"prompt":"可以吗?"}'
_KINDS = ["ed25519 256", "rsa 2048", "ecdsa 256", "ecdsa 384", "ecdsa 521"]


def openssh_accepts(key, message, signature, folder):
    (folder / "signers").write_text(f"someone {key.public.read_text()}")
    (folder / "signature").write_text(signature)
    verify = ["-Y", "verify", "-f", "signers", "-I", "someone", "-n", NAMESPACE, "-s", "signature"]
    done = subprocess.run(
        ["ssh-keygen", *verify], cwd=folder, input=message.encode(), capture_output=True
    )
    return done.returncode == 0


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

    assert openssh_accepts(key, MESSAGE, good, tmp_path)
    assert signing_key(MESSAGE, good) == key_identity(line)
    for message, signature in cases:
        is_accepted = signing_key(message, signature) == key_identity(line)
        # OpenSSH also takes version 0 for version 1, which nothing writes.
        assert not is_accepted or openssh_accepts(key, message, signature, tmp_path)
    assert fingerprint(line) in ssh_keygen.ssh_keygen("-l", "-f", str(key.public))


def respelled(key, change):
    fields = change(wire_strings(base64.b64decode(key.public.read_text().split()[1])))
    body = base64.b64encode(b"".join(map(wire_string, fields))).decode()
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
