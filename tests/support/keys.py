"""Real SSH keys, made by ssh-keygen."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.process import needs


@dataclass(frozen=True)
class Key:
    name: str
    private: Path

    @classmethod
    def create(cls, folder, name, *options):
        needs("ssh-keygen")
        private = folder / name.partition("@")[0]
        options = options or ("-t", "ed25519")
        command = ["ssh-keygen", "-q", "-N", "", "-C", name, "-f", private, *options]
        subprocess.run(command, check=True)
        return cls(name, private)

    @property
    def public(self):
        return self.private.with_name(f"{self.private.name}.pub")

    @property
    def as_approver(self):
        """Its table in the policy."""
        line = self.public.read_text().strip()
        return f'\n[[approver]]\nname = "{self.name}"\nkeys = ["{line}"]\n'


def openssh_accepts(public_key, message, signature, folder):
    needs("ssh-keygen")
    (folder / "signers").write_text(f"someone {public_key}")
    (folder / "signature").write_text(signature)
    verify = [
        "-Y",
        "verify",
        "-f",
        "signers",
        "-I",
        "someone",
        "-n",
        "git-agent",
        "-s",
        "signature",
    ]
    done = subprocess.run(
        ["ssh-keygen", *verify], cwd=folder, input=message.encode(), capture_output=True
    )
    return done.returncode == 0
