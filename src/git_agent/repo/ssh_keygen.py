"""Signing through ssh-keygen, so that ssh-agent and hardware keys work."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from git_agent.errors import BadUsage, CannotRun
from git_agent.records import codec
from git_agent.records.public_key import key_identity

_KEY_FILE_BYTES = 64 * 1024


def read_public_key(file: Path) -> str:
    """The line of a .pub file. A private key is refused, so that none is ever committed."""
    line = _read_key_file(file)
    try:
        key_identity(line)
    except ValueError as error:
        hint = f"ssh-keygen -y -f {file} prints a private key's public half"
        raise BadUsage(f"{file}: {error}", hint) from None
    return line


def public_half(file: Path) -> str:
    """Of a private key, or of one that ssh-agent holds and a .pub file names."""
    if "PRIVATE KEY" not in _read_key_file(file):
        return read_public_key(file)
    beside = file.with_name(f"{file.name}.pub")
    return read_public_key(beside) if beside.exists() else ssh_keygen("-y", "-f", str(file)).strip()


def sign(message: str, key_file: Path, namespace: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        # A file, since ssh-keygen may need stdin for a passphrase.
        file = Path(scratch, "statement")
        file.write_bytes(message.encode())
        ssh_keygen("-q", "-Y", "sign", "-n", namespace, "-f", str(key_file), str(file))
        return file.with_suffix(".sig").read_text()


def ssh_keygen(*args: str) -> str:
    """With no terminal on stdin it gets none at all, so it fails where it would prompt."""
    may_prompt = sys.stdin.isatty()
    try:
        done = subprocess.run(
            ["ssh-keygen", *args],
            env=None if may_prompt else {"SSH_ASKPASS_REQUIRE": "never", **os.environ},
            stdin=None if may_prompt else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if may_prompt else subprocess.PIPE,
            start_new_session=not may_prompt,
            text=True,
            errors="replace",
        )
    except FileNotFoundError:
        raise CannotRun("ssh-keygen is not on PATH", "install OpenSSH 8.2 or later") from None
    if done.returncode:
        cause = f"ssh-keygen failed: {(done.stderr or 'see above').strip()}"
        raise CannotRun(cause, "a key with a passphrase needs a terminal, or ssh-add first")
    return done.stdout


def _read_key_file(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return codec.decode(stream.read(_KEY_FILE_BYTES)).strip()
    except (OSError, codec.Unreadable) as error:
        raise BadUsage(f"cannot read the key {file}: {error}", "give an SSH key's file") from None
