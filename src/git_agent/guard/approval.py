"""The gate that a shell command must pass: its action, its folder and the code that it runs on."""

import shlex
from pathlib import Path

from git_agent.errors import Refused
from git_agent.git import index
from git_agent.git.repository import Repository
from git_agent.guard.patterns import matches
from git_agent.records import gate_subject, layout
from git_agent.records.decision import Action, Gate
from git_agent.records.gate_subject import ShellCommand
from git_agent.records.policy import USUAL_GUARD_ACTION, Policy
from git_agent.text import listed


def typed_here(repo: Repository, words: list[str]) -> ShellCommand:
    """Return a command that runs in the folder where ours was given."""
    folder = repo.folder.resolve().relative_to(repo.require_work_tree())
    return ShellCommand(folder.as_posix(), tuple(words))


def gate_of(repo: Repository, command: ShellCommand, tip: str, policy: Policy) -> Gate:
    """Return the gate for running a command on a commit. The work tree must hold just that code."""
    if changed := sorted(filter(layout.is_code, index.status(repo, untracked="all"))):
        cause = "an approval covers committed code, and the command would also run on"
        raise Refused(f"{cause} {listed(changed)}", "commit, stash or remove that, or ignore it")
    return gate_subject.command(action_of(command, policy), command, repo.snapshot(tip).code_digest)


def action_of(command: ShellCommand, policy: Policy) -> Action:
    """Return the action of the guard that covers a command.

    Of several guards a later one counts only if it is as strict, so adding one weakens nothing.
    """
    line, actions = shlex.join(command.words), dict[str, Action]()
    for guard in policy.guard:
        for source in {match.command.source for match in matches(line, Path(), guard.commands)}:
            if source not in actions or _is_as_strict(policy, guard.action, actions[source]):
                actions[source] = guard.action
    if len(needed := set(actions.values())) > 1:
        cause = f"this line runs commands of several actions: {', '.join(sorted(needed))}"
        raise Refused(cause, "ask for each command on its own")
    return needed.pop() if needed else USUAL_GUARD_ACTION


def _is_as_strict(policy: Policy, action: Action, other: Action) -> bool:
    adds_nobody = all(one in policy.entitled(other) for one in policy.entitled(action))
    return adds_nobody and policy.quorum.get(action, 1) >= policy.quorum.get(other, 1)
