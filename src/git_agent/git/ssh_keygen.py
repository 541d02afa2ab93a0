"""Sign through ssh-keygen, so that ssh-agent and hardware keys work."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from git_agent.errors import BadUsage, CannotRun, Refused
from git_agent.git import config
from git_agent.git.repository import Repository
from git_agent.records import codec
from git_agent.records.public_key import key_identity

_KEY_FILE_BYTES = 64 * 1024
_SSH_KEYGEN = "ssh-keygen"
_WITHOUT_THE_PROGRAM = "to sign without that program: git -c gpg.ssh.program=ssh-keygen agent ..."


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


def signing_program(repo: Repository, key_file: Path) -> str:
    """Return gpg.ssh.program for a public key, or for the key that git signs commits with.

    A password manager's program knows no other private key, so ssh-keygen signs with those.
    """
    programs = config.paths(repo, "gpg.ssh.program")
    if not programs:
        return _SSH_KEYGEN
    top, gits_keys = repo.git.directory, config.paths(repo, "user.signingKey")[-1:]
    is_gits = any(os.path.realpath(top / key) == os.path.realpath(key_file) for key in gits_keys)
    if not is_gits and "PRIVATE KEY" in _read_key_file(key_file):
        return _SSH_KEYGEN
    return str(top / programs[-1]) if "/" in programs[-1] else programs[-1]


def sign(message: str, key_file: Path, namespace: str, program: str = _SSH_KEYGEN) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        # A file, since ssh-keygen may need stdin for a passphrase.
        file = Path(scratch, "statement")
        file.write_bytes(message.encode())
        # Another program may understand only the arguments that git gives it.
        quiet = ["-q"] if program == _SSH_KEYGEN else []
        arguments = ("-Y", "sign", "-n", namespace, "-f", str(key_file), str(file))
        ssh_keygen(*quiet, *arguments, program=program)
        if not file.with_suffix(".sig").exists():
            raise CannotRun(f"{program} made no signature", _WITHOUT_THE_PROGRAM)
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
    return unlocked_public_key(file) is not None


def unlocked_public_key(file: Path) -> str | None:
    """Return the public half of a private key that `is_unlocked`, and None for any other file."""
    if not (file.is_file() and os.access(file, os.R_OK)):
        return None
    with file.open("rb") as stream:
        content = stream.read(_KEY_FILE_BYTES)
    # ssh-keygen ignores a file that others can read, though an agent could use a copy of it.
    name = "/dev/stdin" if file.stat().st_mode & 0o077 else str(file)
    lines = _output_of("ssh-keygen", "-y", "-P", "", "-f", name, input=content)
    return lines[0] if lines and not lines[0].startswith("sk-") else None


def keys_in_ssh_agent() -> list[str]:
    return _output_of("ssh-add", "-L")


def _output_of(*command: str, input: bytes = b"") -> list[str]:
    """Return a program's lines, or none if it fails or is absent."""
    if not shutil.which(command[0]):
        return []
    done = subprocess.run(command, input=input, capture_output=True)
    return [] if done.returncode else done.stdout.decode(errors="replace").splitlines()


def ssh_keygen(*args: str, program: str = _SSH_KEYGEN) -> str:
    """Run ssh-keygen. Unless stdin is a terminal, it fails where it would prompt."""
    may_prompt = sys.stdin.isatty()
    try:
        done = subprocess.run(
            [program, *args],
            env=None if may_prompt else {"SSH_ASKPASS_REQUIRE": "never", **os.environ},
            stdin=None if may_prompt else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if may_prompt else subprocess.PIPE,
            start_new_session=not may_prompt,
            text=True,
            errors="replace",
        )
    except FileNotFoundError:
        hint = "install OpenSSH 8.2 or later" if program == _SSH_KEYGEN else _WITHOUT_THE_PROGRAM
        raise CannotRun(f"{program} is not on PATH", hint) from None
    if done.returncode:
        cause = f"{program} failed: {(done.stderr or 'see above').strip()}"
        hint = "a key with a passphrase needs a terminal, or ssh-add -c FILE first"
        raise CannotRun(cause, hint if program == _SSH_KEYGEN else _WITHOUT_THE_PROGRAM)
    return done.stdout


def _read_key_file(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return codec.decode(stream.read(_KEY_FILE_BYTES)).strip()
    except (OSError, codec.Unreadable) as error:
        cause = f"cannot read the key {file}: {getattr(error, 'strerror', error)}"
        raise BadUsage(cause, "give an SSH key's file") from None
