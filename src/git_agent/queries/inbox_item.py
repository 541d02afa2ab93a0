"""One open question in the inbox, and the commands that answer it from here."""

import shlex
from typing import NamedTuple

from git_agent.queries.status import Question
from git_agent.repo.tips import Tip
from git_agent.text import command


class Item(NamedTuple):
    question: Question
    tips: list[Tip]
    """Where it is open, with the place to answer it first."""
    excuse: str | None
    """Why this person may not, or need not, answer it."""

    @property
    def since(self) -> str:
        return self.question.standing.decision.created_at

    @property
    def commands(self) -> dict[str, str]:
        decision, tip = self.question.standing.decision, self.tips[0]
        choice = ["--option", "OPTION"] if len(decision.approvable_options) != 1 else []
        return {
            "approve": _command_at(tip, "approve", decision.id, *choice),
            "reject": _command_at(tip, "reject", decision.id),
            "revise": _command_at(tip, "revise", decision.id),
        }

    def as_json(self) -> dict[str, object]:
        stale = self.question.standing.stale
        return {
            "kind": "decision",
            **self.question.as_json(),
            "stale": stale.as_json() if stale else None,
            "branch": self.tips[0].branch,
            "refs": [tip.label for tip in self.tips],
            "commands": self.commands,
            "not_for_you": self.excuse,
        }


def _command_at(tip: Tip, *words: str) -> str:
    answer = ("decision", *words)
    if tip.kind == "detached":
        return shlex.join(["git", "-C", tip.label, "agent", *answer])
    if tip.kind == "request":  # no forge takes a push to these refs
        name = "-".join(part for part in tip.label.split("/") if part not in ("refs", "head"))
        fork = shlex.join(["git", "branch", "--no-track", name, tip.label])
        return f"{fork} && {command(*answer, '--branch', name)}"
    return command(*answer, "--branch", tip.label, *(["--push"] if tip.kind == "remote" else []))
