"""`git agent policy`: show the policy, change it, and try a draft of it."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import Any, BinaryIO

import click
from pydantic import ValidationError

from git_agent import limits
from git_agent.command.console import Console
from git_agent.command.declare import Callback, group, person_only
from git_agent.command.options import (
    KEY_FILE,
    actor_option,
    id_option,
    message_option,
    sign_with_option,
)
from git_agent.command.presenter import presenter
from git_agent.command.writes import report, writes
from git_agent.errors import BadUsage, Refused
from git_agent.git.default_branch import default_branch
from git_agent.git.ssh_keygen import read_public_key
from git_agent.policy import changes, edit_text, keys
from git_agent.policy.changes import Amendment
from git_agent.policy.text import policy_lines, trial_lines
from git_agent.policy.trial import trial
from git_agent.records import codec
from git_agent.records.decision import ACTIONS
from git_agent.records.passkey import Passkey
from git_agent.records.policy import USUAL_GUARD_ACTION, last_day
from git_agent.records.public_key import key_identity, passkey_host
from git_agent.write.draft import Outcome
from git_agent.write.session import Session

_ACTION = click.Choice(ACTIONS, case_sensitive=False)
_COPY_THE_PASSKEY = "copy the whole command from the Passkeys page of git agent serve"


@group("policy")
def policy_group() -> None:
    """Say who may approve what, and which refs need an approval.

    Once the policy lists an approver, a change to it needs a signed approval. With --sign-with,
    the request, the approval and the change are one commit. Without, a command only asks; run
    `git agent policy apply` once it is approved.
    """


def _amends(describe: Callable[..., Amendment]) -> Callback:
    """Make a command of a function that describes a change to the policy."""

    @person_only
    @sign_with_option
    @message_option("The reason.")
    @id_option
    @actor_option
    @wraps(describe)
    def run(
        console: Console,
        actor: str | None,
        key_file: Path | None,
        message: str,
        new_id: str | None,
        **options: Any,
    ) -> None:
        session = console.session(actor)
        amendment = describe(**options)
        amendment = replace(amendment, question=f"{amendment.question}\n{message}".strip())
        outcome = changes.amend(session, amendment, key_file, presenter(console), new_id)
        report(console, replace(outcome, notices=[*outcome.notices, *amendment.notices]))

    return run


@policy_group.command()
def show(console: Console) -> None:
    """Print the policy in force, which is the default branch's."""
    project = console.project()
    own = console.read(project).legal
    authority = project.auditor.authority_over(project.tip())
    console.answer(authority.policy.spelled_out().as_json, policy_lines(authority.policy))
    if own.policy_digest != authority.policy_digest:
        console.notice("this branch's own policy differs, and only the default branch's counts")


@policy_group.command("add-approver")
@click.argument("name")
@click.option("--key", type=KEY_FILE, help="Their public key, a .pub file.")
@click.option("--passkey", metavar="KEY", help="Their passkey, as `git agent serve` shows it.")
@click.option("--origin", metavar="URL", help="The address of the pages where the passkey signs.")
@click.option(
    "--action", "actions", type=_ACTION, multiple=True, help="What they approve. [default: all]"
)
@click.option(
    "--path",
    "paths",
    metavar="GLOB",
    multiple=True,
    help="Let them approve only merges that lie wholly inside these paths.",
)
@click.option(
    "--until",
    metavar="DATE",
    type=last_day,
    help="The last day, in UTC, that their approvals count.",
)
@_amends
def add_approver(
    name: str,
    key: Path | None,
    passkey: str | None,
    origin: str | None,
    actions: tuple[str, ...],
    paths: tuple[str, ...],
    until: str | None,
) -> Amendment:
    """List an approver, or give one another key, a passkey or other limits."""
    add = partial(
        edit_text.add_approver, name=name.strip(), actions=actions, paths=paths, until=until
    )
    limits = [f" merges in {' '.join(paths)}"] * bool(paths) + [f" until {until}"] * bool(until)
    question = f"Let {name} approve{''.join(limits)}"
    if passkey and origin and not key:
        listed = _passkey(passkey, origin)
        question += f" with a passkey at {listed.origin}?"
        return Amendment("add a passkey", question, partial(add, key=listed))
    if not key or passkey or origin or passkey_host(line := read_public_key(key)):
        hint = "git agent serve makes a passkey, and shows the whole command"
        raise BadUsage("give an SSH key as --key FILE, or --passkey KEY with --origin URL", hint)
    return Amendment("add an approver", f"{question}?", partial(add, key=line), keys.warnings(key))


@policy_group.command("remove-approver")
@click.argument("name")
@click.option("--key", type=KEY_FILE, help="Remove only this public key of theirs.")
@click.option("--passkey", metavar="KEY", help="Remove only this passkey, as the policy spells it.")
@_amends
def remove_approver(name: str, key: Path | None, passkey: str | None) -> Amendment:
    """Stop an approver's new verdicts and unused approvals."""
    if key and passkey is not None:
        raise BadUsage("--key and --passkey each name a key", "remove one at a time")
    line = read_public_key(key) if key else None if passkey is None else _key_line(passkey)
    edit = partial(edit_text.remove_approver, name=name, key=line)
    if line:
        return Amendment("remove a key", f"Remove a key of {name}?", edit)
    return Amendment("remove an approver", f"Remove the approver {name}?", edit)


@policy_group.command()
@click.argument("ref", metavar="REF-GLOB")
@click.option(
    "--path",
    "paths",
    metavar="GLOB",
    multiple=True,
    help="Gate only these paths, as .gitignore spells them. [default: all code]",
)
@click.option("--quorum", type=click.IntRange(1), default=1, help="How many must approve.")
@_amends
def protect(ref: str, paths: tuple[str, ...], quorum: int) -> Amendment:
    """Gate the merges, tags and rewrites of some refs."""
    edit = partial(edit_text.protect, ref=ref, paths=paths, quorum=quorum)
    return Amendment("protect a ref", f"Protect {ref}?", edit)


@policy_group.command()
@click.argument("ref", metavar="REF-GLOB")
@_amends
def unprotect(ref: str) -> Amendment:
    """Remove the protections that are spelled like this."""
    edit = partial(edit_text.unprotect, ref=ref)
    return Amendment("unprotect a ref", f"Stop protecting {ref}?", edit)


@policy_group.command()
@click.argument("patterns", metavar="PATTERN...", nargs=-1, required=True)
@click.option(
    "--action",
    type=_ACTION,
    default=USUAL_GUARD_ACTION,
    show_default=True,
    help="Says who may approve, and how many must.",
)
@_amends
def guard(patterns: tuple[str, ...], action: str) -> Amendment:
    """Make shell commands need an approval.

    Quote each PATTERN, as in 'terraform apply*'. It covers the program and all its arguments.
    """
    edit = partial(edit_text.guard, patterns=patterns, action=action)
    notices = [
        f"{shlex.quote(one)} covers no further arguments; for those, end the pattern with *"
        for one in patterns
        if not one.endswith("*")
    ]
    return Amendment("guard commands", f"Guard {', '.join(patterns)}?", edit, notices)


@policy_group.command()
@click.argument("pattern")
@_amends
def unguard(pattern: str) -> Amendment:
    """Remove the guard that is spelled like this."""
    edit = partial(edit_text.unguard, pattern=pattern)
    return Amendment("unguard a command", f"Stop guarding {pattern}?", edit)


@policy_group.command()
@click.argument("action", type=_ACTION, metavar="ACTION")
@click.argument("number", type=click.IntRange(1))
@_amends
def quorum(action: str, number: int) -> Amendment:
    """Set how many approvers an action needs."""
    edit = partial(edit_text.set_quorum, action=action, quorum=number)
    return Amendment("set a quorum", f"Set the quorum for {action} to {number}?", edit)


@policy_group.command()
@click.argument("file", type=click.File("rb"))
@_amends
def propose(file: BinaryIO) -> Amendment:
    """Replace the whole policy with FILE.

    FILE may be .agent/policy.toml itself, edited in place.
    """
    content = _content(file)
    changes.parsed(content, file.name)
    text = codec.decode(content)
    return Amendment("replace the policy", "Replace the policy?", lambda _: text)


@policy_group.command()
@click.argument("id", required=False)
@person_only
@writes
def apply(session: Session, id: str | None) -> Outcome:
    """Make a change that has been approved. This takes no key."""
    return changes.apply(session, id)


@policy_group.command("try")
@click.argument("file", type=click.File("rb"))
@click.argument("span", metavar="[RANGE]", required=False)
@click.option("--into", metavar="BRANCH", help="Where it is pushed. [default: the default branch]")
def try_(console: Console, file: BinaryIO, span: str | None, into: str | None) -> None:
    """Judge a range as one push, under the draft policy FILE.

    RANGE is what HEAD adds to the default branch, unless one is given. Nothing is written.
    """
    draft, default = changes.parsed(_content(file), file.name), default_branch(console.repo)
    if default is None and not (span and into):
        raise BadUsage("no default branch is known here", "give a RANGE, and --into BRANCH")
    name = into.removeprefix("refs/heads/") if into else default and default.name
    span = span or f"{default and default.tip}..HEAD"
    result = trial(console.repo, draft, span, f"refs/heads/{name}")
    for warning in (text for one in result.reach for text in one.warnings):
        console.notice(warning, "warning")
    console.answer(result.as_json, trial_lines(result))
    if result.findings:
        raise click.exceptions.Exit(Refused.exit_code)


def _key_line(text: str) -> str:
    try:
        key_identity(text)
    except ValueError as error:
        raise BadUsage(f"--passkey: {error}", _COPY_THE_PASSKEY) from None
    return " ".join(text.split()[:2])


def _passkey(text: str, origin: str) -> Passkey:
    try:
        return Passkey(key=_key_line(text), origin=origin)
    except ValidationError as error:
        raise BadUsage(codec.explain(error)[0], _COPY_THE_PASSKEY) from None


def _content(file: BinaryIO) -> bytes:
    return file.read(limits.RECORD_BYTES + 1)
