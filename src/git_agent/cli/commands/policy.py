from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import Any, BinaryIO

import click

from git_agent import limits
from git_agent.actions import keys, policies
from git_agent.actions.draft import Outcome
from git_agent.actions.policies import Amendment
from git_agent.actions.session import Session
from git_agent.cli.console import Console
from git_agent.cli.framework import Callback, group
from git_agent.cli.presenting import present, sign_with_option
from git_agent.cli.writing import id_option, message_option, writes
from git_agent.errors import BadUsage, Refused
from git_agent.queries.policy_trial import trial
from git_agent.records import codec, policy_text
from git_agent.records.decision import ACTIONS
from git_agent.render.policy import policy_lines, trial_lines
from git_agent.repo.default_branch import default_branch
from git_agent.repo.ssh_keygen import read_public_key

_ACTION = click.Choice(ACTIONS, case_sensitive=False)
_KEY_FILE = click.Path(dir_okay=False, path_type=Path)


@group("policy")
def main() -> None:
    """Say who may approve what, and which refs need an approval.

    Once the policy lists an approver, a change to it needs a signed approval. With --sign-with,
    the request, the approval and the change are one commit. Without, a command only asks; run
    `git agent policy apply` once it is approved.
    """


def _amends(describe: Callable[..., Amendment]) -> Callback:
    @sign_with_option
    @message_option("The reason.")
    @id_option
    @writes
    @wraps(describe)
    def run(
        session: Session, key_file: Path | None, message: str, new_id: str | None, **options: Any
    ) -> Outcome:
        amendment = describe(**options)
        amendment = replace(amendment, question=f"{amendment.question}\n{message}".strip())
        outcome = policies.amend(session, amendment, key_file, present, new_id)
        return replace(outcome, notices=[*outcome.notices, *amendment.notices])

    return run


@main.command()
def show(console: Console) -> None:
    """Print the policy in force, which is the default branch's."""
    project = console.project()
    own = console.read(project).legal
    authority = project.auditor.authority_over(project.tip())
    console.answer(authority.policy.spelled_out().as_json, policy_lines(authority.policy))
    if own.policy_digest != authority.policy_digest:
        console.notice("this branch holds another policy, which counts for nothing")


@main.command("add-approver")
@click.argument("name")
@click.option("--key", type=_KEY_FILE, required=True, help="Their public key, a .pub file.")
@click.option(
    "--action", "actions", type=_ACTION, multiple=True, help="What they approve. [default: all]"
)
@_amends
def add_approver(name: str, key: Path, actions: tuple[str, ...]) -> Amendment:
    """List an approver, or give one another key."""
    line = read_public_key(key)
    edit = partial(policy_text.add_approver, name=name.strip(), key=line, actions=actions)
    return Amendment("add an approver", f"Let {name} approve?", edit, keys.warnings(key))


@main.command("remove-approver")
@click.argument("name")
@click.option("--key", type=_KEY_FILE, help="Remove only this public key of theirs.")
@_amends
def remove_approver(name: str, key: Path | None) -> Amendment:
    """Stop an approver's new verdicts and unused approvals."""
    line = read_public_key(key) if key else None
    edit = partial(policy_text.remove_approver, name=name, key=line)
    if key:
        return Amendment("remove a key", f"Remove a key of {name}?", edit)
    return Amendment("remove an approver", f"Remove the approver {name}?", edit)


@main.command()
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
    edit = partial(policy_text.protect, ref=ref, paths=paths, quorum=quorum)
    return Amendment("protect a ref", f"Protect {ref}?", edit)


@main.command()
@click.argument("ref", metavar="REF-GLOB")
@_amends
def unprotect(ref: str) -> Amendment:
    """Remove the protections that are spelled like this."""
    edit = partial(policy_text.unprotect, ref=ref)
    return Amendment("unprotect a ref", f"Stop protecting {ref}?", edit)


@main.command()
@click.argument("action", type=_ACTION, metavar="ACTION")
@click.argument("number", type=click.IntRange(1))
@_amends
def quorum(action: str, number: int) -> Amendment:
    """Set how many approvers an action needs."""
    edit = partial(policy_text.set_quorum, action=action, quorum=number)
    return Amendment("set a quorum", f"Set the quorum for {action} to {number}?", edit)


@main.command()
@click.argument("file", type=click.File("rb"))
@_amends
def propose(file: BinaryIO) -> Amendment:
    """Replace the whole policy with FILE.

    FILE may be .agent/policy.toml itself, edited in place.
    """
    content = _content(file)
    policies.parsed(content, file.name)
    text = codec.decode(content)
    return Amendment("replace the policy", "Replace the policy?", lambda _: text)


@main.command()
@click.argument("id", required=False)
@writes
def apply(session: Session, id: str | None) -> Outcome:
    """Make a change that has been approved. This takes no key."""
    return policies.apply(session, id)


@main.command("try")
@click.argument("file", type=click.File("rb"))
@click.argument("span", metavar="[RANGE]", required=False)
@click.option("--into", metavar="BRANCH", help="Where it is pushed. [default: the default branch]")
def try_(console: Console, file: BinaryIO, span: str | None, into: str | None) -> None:
    """Judge a range as one push, under the draft policy FILE.

    RANGE is what HEAD adds to the default branch, unless one is given. Nothing is written.
    """
    draft, default = policies.parsed(_content(file), file.name), default_branch(console.repo)
    if default is None and not (span and into):
        raise BadUsage("no default branch is known here", "give a RANGE, and --into BRANCH")
    name = into.removeprefix("refs/heads/") if into else default and default.name
    span = span or f"{default and default.tip}..HEAD"
    result = trial(console.repo, draft, span, f"refs/heads/{name}")
    console.answer(result.as_json, trial_lines(result))
    if result.findings:
        raise click.exceptions.Exit(Refused.exit_code)


def _content(file: BinaryIO) -> bytes:
    return file.read(limits.RECORD_BYTES + 1)
