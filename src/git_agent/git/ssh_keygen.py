"""Sign through ssh-keygen, so that ssh-agent and hardware keys work."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from git_agent.errors import BadUsage, CannotRun, Refused
from git_agent.records import codec
from git_agent.records.public_key import key_identity

_KEY_FILE_BYTES = 64 * 1024


def read_public_key(file: Path) -> str:
    """Return the key in a .pub file, without its comment. Refuse a private key."""
    line = _read_key_file(file)
    try:
        key_identity(line)
    except ValueError as error:
        hint = f"{shlex.join(['ssh-keygen', '-y', '-f', str(file)])} prints a key's public half"
        raise BadUsage(f"{file}: {error}", hint) from None
    return " ".join(line.split()[:2])


def public_half(file: Path) -> str:
    """Return the public key of a private key file, or of a .pub file for ssh-agent."""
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


def generate(file: Path, comment: str) -> None:
    """Create a key pair, and keep it only if the private key has a passphrase."""
    public = file.with_name(f"{file.name}.pub")
    if taken := next(filter(os.path.lexists, (public, file)), None):
        raise Refused(f"{taken} exists already", f"use it: --key {public}", "or: --new-key FILE")
    if not sys.stdin.isatty() and os.environ.get("SSH_ASKPASS_REQUIRE") != "force":
        cause = "a new key needs a passphrase, and there is no terminal to ask for one"
        raise CannotRun(cause, "run this in a terminal", "or give a key that you have: --key FILE")
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        made = Path(scratch, "key")
        ssh_keygen("-q", "-t", "ed25519", "-C", comment, "-f", str(made))
        if is_unlocked(made):
            cause = "the passphrase is empty, so any agent that runs as you could sign"
            raise Refused(f"{cause}; no key was kept", "run this again, and give one")
        # A link, unlike a rename, never replaces a file.
        file.hardlink_to(made)
        public.hardlink_to(made.with_suffix(".pub"))


def is_unlocked(file: Path) -> bool:
    """Tell whether this is a private key that signs with no passphrase and no touch."""
    command = ["ssh-keygen", "-y", "-P", "", "-f", str(file)]
    if not file.is_file() or not shutil.which(command[0]):
        return False
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    return done.returncode == 0 and not done.stdout.startswith(b"sk-")


def ssh_keygen(*args: str) -> str:
    """Run ssh-keygen. Unless stdin is a terminal, it fails where it would prompt."""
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
        raise CannotRun(cause, "a key with a passphrase needs a terminal, or ssh-add -c FILE first")
    return done.stdout


def _read_key_file(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return codec.decode(stream.read(_KEY_FILE_BYTES)).strip()
    except (OSError, codec.Unreadable) as error:
        cause = f"cannot read the key {file}: {getattr(error, 'strerror', error)}"
        raise BadUsage(cause, "give an SSH key's file") from None
