"""What a gate is about: the one place where a `resource_ref` is parsed and spelled.

To give a new kind of gate a meaning, add a line to `Scheme`.
"""

import codecs
import hashlib
import posixpath
import re
import shlex
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from git_agent.records.decision import DEFAULT_OPTIONS, Action, Gate
from git_agent.text import same_name

# Other tools' records add a digest or an anchor to a path, or leave both out.
_NAMED_FILE = re.compile(
    r"(?:(proposal|adr)|file|path):(.+?)(?:@(?:sha256:)?[0-9a-f]{40,64}|#[\w.-]*)?"
)


COMMAND_LENGTH = 10_000
"""The most characters in a command that is asked about, since an approver must read it."""
_COMMAND = re.compile(r"command:(cd .+)@[0-9a-f]{64}", re.DOTALL)


class ShellCommand(NamedTuple):
    """A program with its arguments, and the folder that it runs in."""

    folder: str
    """From the top of the work tree."""
    words: tuple[str, ...]

    def __str__(self) -> str:
        return f"cd {shlex.quote(self.folder)} && {shlex.join(self.words)}"

    @classmethod
    def parse(cls, text: str) -> "ShellCommand | None":
        """Return the command that is spelled exactly so, if there is one."""
        try:
            _, folder, _, program, *arguments = shlex.split(text[:COMMAND_LENGTH])
        except ValueError:
            return None
        parsed = cls(folder, (program, *arguments))
        return parsed if str(parsed) == text else None


class _Form(NamedTuple):
    prefix: str
    action: Action | None
    """With any other action, the prefix means nothing. None where the action is not fixed."""
    separator: str = ""
    """What stands between the name and the version, if the scheme has both."""
    ref_prefix: str | None = None
    """If an approval lets a ref move, what makes the name into that ref."""
    is_yes_or_no: bool = True
    """Whether our hooks enforce the gate. They cannot act on an option of the asker's own."""
    is_spent_by_a_step: bool = False
    """Whether the commit that takes the approved step also marks the approval as used."""


class Scheme(Enum):
    """The kinds of gate, each written `prefix:name` or `prefix:name<separator>version`."""

    PROPOSAL = _Form("proposal", "architecture", "@", is_yes_or_no=False)
    MERGE = _Form("merge", "merge", "@", ref_prefix="refs/heads/")
    RELEASE = _Form("release", "release", "@", ref_prefix="refs/tags/")
    FORCE_PUSH = _Form("force-push", "destructive", "@", ref_prefix="")
    DELETE = _Form("delete", "destructive", "@", ref_prefix="")
    WAIVE = _Form("waive", "destructive", is_spent_by_a_step=True)
    CANCEL = _Form("cancel", "destructive", is_spent_by_a_step=True)
    SUPERSEDE = _Form("supersede", "destructive", is_spent_by_a_step=True)
    CONTRACT = _Form("contract", "destructive", is_spent_by_a_step=True)
    POLICY = _Form("policy", "credential", "..", is_spent_by_a_step=True)
    IMPORT = _Form("import", "credential", is_spent_by_a_step=True)
    REDACT = _Form("redact", "credential", is_spent_by_a_step=True)
    RESUME = _Form("resume", "external_side_effect")
    QUESTION = _Form("question", "architecture", is_yes_or_no=False)
    """A question in words alone, by their digest. Its answer informs, and allows nothing."""
    COMMAND = _Form("command", None, "@")
    """A shell command on some code. It takes its action from the guard that covers it."""
    NAMED = _Form("", None, is_yes_or_no=False)
    """Any other resource. Only its asker knows what it means."""

    @classmethod
    def of(cls, gate: Gate) -> "Scheme":
        """Return the scheme that a gate's action and prefix name, however its text goes on."""
        if (found := _COMMAND.fullmatch(gate.resource_ref)) and ShellCommand.parse(found[1]):
            return cls.COMMAND
        prefix, colon, _ = gate.resource_ref.partition(":")
        return _SCHEMES.get((prefix, gate.action), cls.NAMED) if colon else cls.NAMED

    def gate(self, name: str, version: str = "") -> Gate:
        form = self.value
        assert form.action, "a named resource takes its action from the asker"
        return Gate(
            action=form.action, resource_ref=f"{form.prefix}:{name}{form.separator}{version}"
        )


_SCHEMES = {(scheme.value.prefix, scheme.value.action): scheme for scheme in Scheme}


class GateSubject(NamedTuple):
    """A gate's `resource_ref`, parsed."""

    scheme: Scheme
    name: str
    """A path, ref, record id or digest. For a policy change, the digest of the old policy."""
    version: str = ""
    """The digest or tip that was asked about. For a policy change, the digest of the new policy."""

    @classmethod
    def of(cls, gate: Gate) -> "GateSubject":
        """Parse a gate. One that lacks the version that its scheme needs is a named resource."""
        scheme, rest = Scheme.of(gate), gate.resource_ref.partition(":")[2]
        if separator := scheme.value.separator:
            name, found, version = rest.rpartition(separator)
            if found:
                return cls(scheme, name, version)
        elif scheme is not Scheme.NAMED:
            return cls(scheme, rest)
        return cls(Scheme.NAMED, gate.resource_ref)

    @property
    def is_in_repository(self) -> bool:
        """Whether it is tied to one version of a file or of the code."""
        return self.scheme.value.separator == "@"

    @property
    def is_spent_by_a_step(self) -> bool:
        return self.scheme.value.is_spent_by_a_step

    @property
    def tip_and_code(self) -> tuple[str, str]:
        """For a force-push, the tip that it replaces and the digest of the new code."""
        tip, _, code = self.version.partition("..")
        return tip, code


def name_in(gate: Gate, scheme: Scheme) -> str | None:
    """Return the name of the gate's subject, if the gate has this scheme."""
    subject = GateSubject.of(gate)
    return subject.name if subject.scheme is scheme else None


def name_and_version(gate: Gate, scheme: Scheme) -> tuple[str, str] | None:
    """Return both parts of the gate's subject, if the gate has this scheme."""
    subject = GateSubject.of(gate)
    return (subject.name, subject.version) if subject.scheme is scheme else None


def policy_digests(gate: Gate) -> tuple[str, str] | None:
    """Return the digests of the old and the new policy, if the gate is about a policy change."""
    return name_and_version(gate, Scheme.POLICY)


def resumed(gate: Gate) -> str | None:
    """Return the mission that an approval of this gate lets go on."""
    return name_in(gate, Scheme.RESUME)


def ref_of(gate: Gate) -> str | None:
    """Return the ref that an approval of this gate lets someone move."""
    subject = GateSubject.of(gate)
    prefix = subject.scheme.value.ref_prefix
    return None if prefix is None else prefix + subject.name


def named_path(gate: Gate) -> tuple[str, bool]:
    """Read any resource as a path. Return it, and whether that file is the proposal itself."""
    name = gate.resource_ref.strip()
    found = _NAMED_FILE.fullmatch(name)
    return posixpath.normpath(found[2] if found else name), bool(found and found[1])


def are_akin(one: Gate, other: Gate) -> bool:
    """Return whether two gates differ at most in what follows their last `@`."""
    (subject, at, _), (others, _, _) = (g.resource_ref.rpartition("@") for g in (one, other))
    return bool(at) and (one.action, subject) == (other.action, others)


def is_yes_or_no(gate: Gate) -> bool:
    return Scheme.of(gate).value.is_yes_or_no


def can_open(gate: Gate, option: str | None) -> bool:
    """Return whether an approval that selects this option could open the gate.

    An option of the asker's own may mean "do not", and no program can tell.
    """
    return option is None or same_name(option, "approve") or not is_yes_or_no(gate)


def own_options(options: Iterable[str]) -> list[str]:
    """Return the options other than approve, reject and revise."""
    return [one for one in options if one.strip().casefold() not in DEFAULT_OPTIONS]


def waiver(milestone: str) -> Gate:
    return Scheme.WAIVE.gate(milestone)


def ending(verb: str, mission: str) -> Gate:
    """Return the gate for giving a mission up. `verb` is cancel or supersede."""
    return _SCHEMES[verb, "destructive"].gate(mission)


def resumption(mission_id: str) -> Gate:
    return Scheme.RESUME.gate(mission_id)


def question(prompt: str) -> Gate:
    """Return the gate for mere words. Their spacing and letter case do not make a new subject."""
    words = " ".join(prompt.casefold().split()).encode(errors="surrogateescape")
    return Scheme.QUESTION.gate(hashlib.sha256(words).hexdigest()[:12])


def proposal(path: str, digest: str) -> Gate:
    return Scheme.PROPOSAL.gate(path, digest)


def proposal_digest(content: bytes) -> str:
    """Hash a proposal, less any byte order mark or CRLF that an editor or a checkout added."""
    if b"\0" not in content:
        content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()


def merge(branch: str, change_digest: str) -> Gate:
    return Scheme.MERGE.gate(branch, change_digest)


def release(tag: str, code_digest: str) -> Gate:
    return Scheme.RELEASE.gate(tag, code_digest)


def force_push(ref: str, tip: str, code_digest: str) -> Gate:
    return Scheme.FORCE_PUSH.gate(ref, f"{tip}..{code_digest}")


def deletion(ref: str, tip: str) -> Gate:
    return Scheme.DELETE.gate(ref, tip)


def command(action: Action, what: ShellCommand, code_digest: str) -> Gate:
    return Gate(action=action, resource_ref=f"command:{what}@{code_digest}")


def command_in(gate: Gate) -> ShellCommand | None:
    """Return the command that an approval of this gate lets someone run."""
    name = name_in(gate, Scheme.COMMAND)
    return ShellCommand.parse(name) if name else None


def policy_change(old_digest: str, new_digest: str) -> Gate:
    return Scheme.POLICY.gate(old_digest, new_digest)


def import_of(manifest_digest: str) -> Gate:
    return Scheme.IMPORT.gate(manifest_digest)


def redaction(digest: str) -> Gate:
    return Scheme.REDACT.gate(digest)
