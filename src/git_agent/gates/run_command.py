"""`git agent gate run`: run a command that a person has approved, and record that."""

import shlex
import shutil
from datetime import UTC, datetime

import click

from git_agent.board.entries import CommandExit
from git_agent.board.publishing import Sharing, change_board
from git_agent.board.remote import fetch_for_a_gate
from git_agent.command.console import Console
from git_agent.command.declare import ToolArgument, as_tool, operation
from git_agent.command.options import actor_option
from git_agent.errors import AgentError, CannotRun, Refused
from git_agent.gates.check import GateAnswer, GateChecker
from git_agent.gates.consume import consume_on_the_board
from git_agent.git.repository import Repository
from git_agent.git.transfer import Unreachable
from git_agent.guard.approval import gate_of, typed_here
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import ShellCommand
from git_agent.records.model import timestamp
from git_agent.records.vote import Question
from git_agent.text import command, listed
from git_agent.write.session import Session

_REASONS_SHOWN = 3


@as_tool(
    "runs commands",
    "Run a guarded command that `ask` got approved. This uses the approval up.",
    words=ToolArgument("command", "The program and its arguments, as `run` in ask's answer."),
)
@operation("run", context_settings={"allow_interspersed_args": False})
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
@actor_option
def run(console: Console, words: tuple[str, ...], actor: str | None) -> int:
    """Run a command if a signed approval covers it, in this folder and on this code.

    It records the use on the board first, and the exit code afterwards. It exits as the command
    does. If nothing ran, it exits with 1 for a shut gate, and 3 if the board is out of reach.
    """
    repo = console.repo
    asked = typed_here(repo, list(words))
    _learn_the_votes(repo)
    session = console.session(actor)

    def ask(checker: GateChecker) -> GateAnswer:
        answer = checker.read(gate_of(repo, asked, checker.tip, checker.authority.policy))
        if answer.decision:
            console.check_canceled()
            _require_the_program(repo, words[0])
        return answer

    answer = consume_on_the_board(session, ask).answer
    if answer.decision is None:
        raise _refusal(asked, answer)
    spent = ", and is now used up" * answer.is_for_one_use
    console.notice(f"{answer.decision.id} is approved by {listed(answer.approvers)}{spent}")
    code = console.run(words)
    notices = _record(session, answer.decision, code)
    console.answer({**answer.as_json(), "ok": not code, "exit_code": code, "notices": notices}, ())
    for notice in notices:
        console.notice(notice, "warning")
    return code


def _learn_the_votes(repo: Repository) -> None:
    repo.require_history()
    try:
        fetch_for_a_gate(repo)
    except Unreachable as failure:
        cause = f"nothing ran, since the approval may have been revoked or used: {failure.cause}"
        raise CannotRun(cause, *failure.hints) from None


def _require_the_program(repo: Repository, program: str) -> None:
    if not shutil.which(repo.folder / program if "/" in program else program):
        cause = f"{program} is no program that can be run here, so the approval was not used"
        raise CannotRun(cause, "install it or put it on PATH, and run this again")


def _refusal(asked: ShellCommand, answer: GateAnswer) -> Refused:
    line, reasons = shlex.join(asked.words), "; ".join(answer.reasons[-_REASONS_SHOWN:])
    cause = f"nothing ran, since no approval covers {line} in this folder and on this code"
    return Refused(f"{cause}: {reasons}", *answer.fixes, command("ask", "--command", line))


def _record(session: Session, decision: Decision, code: int) -> list[str]:
    """Put the exit code on the board, and return what went wrong. The command has run anyway."""
    try:
        question = Question.of(decision, session.read().authority.policy.project)
        entry = CommandExit(
            decision_id=decision.id,
            question=question.key,
            by=session.actor,
            at=timestamp(datetime.now(UTC)),
            exit_code=code,
        )
        return change_board(session.repo, lambda draft: draft.put(entry), Sharing.PUBLISH).notices
    except (AgentError, OSError) as error:
        return [f"the exit code was not recorded: {error}"]
