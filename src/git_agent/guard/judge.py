"""Deciding whether a shell line may run, and saying why not."""

import shlex
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from git_agent import text
from git_agent.errors import CannotRun
from git_agent.git.default_branch import default_branch, published_tip
from git_agent.git.process import Git
from git_agent.git.repository import Repository
from git_agent.guard.patterns import GuardMatch, matches
from git_agent.guard.shell import words_to_run
from git_agent.names import POLICY
from git_agent.records.codec import Unreadable
from git_agent.records.policy import Policy


def reason_to_deny(top: str, line: str, folder: str) -> str | None:
    """Return why a work tree's policy denies a line that starts in `folder`, or None.

    An approval changes nothing here. Only `gate run` acts on one, since it records the use.
    """
    repo = Repository(Git.here().elsewhere(Path(top)))
    with closing(repo.store):
        guards = [guard for policy in _policies(repo) for guard in policy.guard]
    found = matches(line, Path(folder), [one for guard in guards for one in guard.commands])
    return _denial(found[0], Path(folder), Path(top)) if found else None


def _denial(match: GuardMatch, start: Path, top: Path) -> str:
    command, pattern = match.command, text.one_line(match.pattern)
    if not match.is_certain or command.folder is None:
        return (
            f'git agent cannot tell whether, or where, this line runs "{pattern}", which needs a '
            "person's approval. Write the command and its folder out plainly, on a line of its own."
        )
    folder, script = command.folder, command.source
    if not folder.resolve().is_relative_to(top.resolve()):  # git agent runs only in the project
        folder, script = top, f"cd {shlex.quote(str(folder))} && {script}"
    move = "" if folder == start else f"cd {shlex.quote(str(folder))} && "
    return (
        f'In this project "{pattern}" needs a person\'s approval. Ask for it with:\n'
        f"{move}git agent ask --command {shlex.quote(script)}\n"
        "Once it is approved, run it with:\n"
        f"{move}git agent gate run -- {shlex.join(words_to_run(script))}\n"
    )


def _policies(repo: Repository) -> Iterator[Policy]:
    """Yield the policies of the default branch, here and on the remote, and that of HEAD.

    So a commit adds a guard at once, and lifts none until it has landed.
    """
    default = default_branch(repo)
    tips = [default.tip if default else None, published_tip(repo), repo.head()]
    for tip in dict.fromkeys(filter(None, tips)):
        file = repo.snapshot(tip).file(POLICY)
        policy = repo.blob_cache.parse(POLICY, file) if file else None
        if isinstance(policy, Unreadable):
            raise CannotRun(f"{POLICY} in commit {tip[:7]}: {policy.cause}")
        if isinstance(policy, Policy):
            yield policy
