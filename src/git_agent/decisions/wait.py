"""Block until a verdict arrives."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import click

from git_agent import style
from git_agent.board.remote import fetch_with_board
from git_agent.command.console import Console
from git_agent.command.declare import Callback, ToolArgument, as_tool, operation
from git_agent.command.times import Seconds
from git_agent.decisions.watch import WaitResult, Watch
from git_agent.errors import CannotRun
from git_agent.git import transfer
from git_agent.git.branches import branch_named
from git_agent.git.default_branch import remote_of
from git_agent.git.repository import Repository
from git_agent.names import BOARD
from git_agent.records.decision import DEFAULT_OPTIONS
from git_agent.text import one_line
from git_agent.write.comment_text import comment_lines

DEFAULT_SECONDS = 100
TOOL_TIMEOUT = ToolArgument("timeout", "In seconds.", default=45, type=click.FloatRange(0, 3_600))
# Each is a least and a most.
_LOOK_SECONDS = (0.2, 2)
_FETCH_SECONDS = (1, 30)
_TRANSFER_SECONDS = (10, 600)


@dataclass(frozen=True)
class WaitOptions:
    seconds: float | None = None
    fetch: bool = False
    on_trouble: Callable[[str], None] = lambda cause: None
    pause: Callable[[float], None] = time.sleep
    refspecs: Sequence[str] = ()
    """Patterns to fetch besides those that git is set to."""


def wait(repo: Repository, typed: str, options: WaitOptions) -> WaitResult:
    """Poll until the wait ends. Polls and fetches grow rarer as the wait grows longer."""
    began = time.monotonic()
    deadline = math.inf if options.seconds is None else began + options.seconds
    fetcher = _Fetcher(repo, _remotes(repo) if options.fetch else [], options)
    fetcher.fetch(deadline)
    watch, fetch_due, is_fresh = Watch(repo, typed), time.monotonic() + _FETCH_SECONDS[0], True
    while True:
        ending, now = watch.look(), time.monotonic()
        is_late = ending.outcome == "expired" if ending else now >= deadline
        # A verdict may have reached the remote in time, but after the last fetch.
        if (ending and not is_late) or (is_late and is_fresh):
            return ending or watch.timeout()
        if not is_late:
            options.pause(min(_interval(now - began, *_LOOK_SECONDS), deadline - now))
        if is_fresh := is_late or time.monotonic() >= fetch_due:
            fetcher.fetch(deadline)
            fetch_due = time.monotonic() + _interval(now - began, *_FETCH_SECONDS)


def wait_for_news(repo: Repository, has_news: Callable[[], bool], options: WaitOptions) -> bool:
    """Poll as `wait` does until `has_news`, and return whether that came in time."""
    began = time.monotonic()
    deadline = math.inf if options.seconds is None else began + options.seconds
    fetcher = _Fetcher(repo, _remotes(repo) if options.fetch else [], options)
    while not has_news():
        if (now := time.monotonic()) >= deadline:
            return False
        pace = _FETCH_SECONDS if options.fetch else _LOOK_SECONDS
        options.pause(min(_interval(now - began, *pace), deadline - now))
        fetcher.fetch(deadline)
    return True


@dataclass
class _Fetcher:
    repo: Repository
    remotes: list[str]
    options: WaitOptions
    troubled: set[str] = field(default_factory=set)

    def fetch(self, deadline: float) -> None:
        """Fetch each remote.

        Report a failure once and go on, since a network may be down for a while.
        """
        for remote in self.remotes:
            left = max(deadline - time.monotonic(), _TRANSFER_SECONDS[0])
            seconds = min(left, _TRANSFER_SECONDS[1])
            try:
                fetch_with_board(self.repo, remote, *self.options.refspecs, seconds=seconds)
            except transfer.Unreachable as error:
                if remote not in self.troubled:
                    self.options.on_trouble(f"{error.cause}; still trying")
                self.troubled.add(remote)


def _interval(waited: float, shortest: float, longest: float) -> float:
    return min(longest, max(shortest, waited / 10))


def _remotes(repo: Repository) -> list[str]:
    head = repo.head_ref()
    wanted = {remote_of(repo), branch_named(repo, head).remote if head else None}
    if remotes := [remote for remote in repo.remotes() if remote in wanted]:
        return remotes
    raise CannotRun("there is no remote to fetch from", "leave out --fetch")


def waiting_options(callback: Callback) -> Callback:
    """Add --timeout and --no-wait."""
    limit = f"Give up after so long, as 90 or 2h. [default: {DEFAULT_SECONDS}]"
    at_once = "Publish, and exit 0 if there is no verdict yet."
    callback = click.option("--no-wait", is_flag=True, help=at_once)(callback)
    return click.option("--timeout", "seconds", type=Seconds(), help=limit)(callback)


@as_tool(
    "fetches",
    """Wait for the verdict on a decision or a waitpoint. Go on only if `ok` is true.

    If `outcome` is `timeout`, there is no verdict yet: call this again. If it is `commented`, first
    read `comments`, and reply with `decision_comment`. If it is `answered`, read `answer`.
    """,
    seconds=TOOL_TIMEOUT,
    fetch=ToolArgument(help="Whether to keep fetching. [default: if there is a remote]"),
)
@operation("wait")
@click.argument("id")
@click.option("--fetch", is_flag=True, default=None, help="Keep fetching while it waits.")
@click.option("--timeout", "seconds", type=Seconds(), help="Give up after so long, as 90 or 2h.")
def wait_command(console: Console, id: str, fetch: bool | None, seconds: float | None) -> int:
    """Block until a decision, or a waitpoint's, has a verdict.

    It watches the board, this branch, its upstream and the default branch. Exits 0 for a valid
    approval or the answer to a question in words, 1 for any other verdict, and 3 on a timeout or a
    new comment.
    """
    warnings: list[str] = []

    def warn(cause: str) -> None:
        warnings.append(cause)
        console.notice(cause, "warning")

    if fetch is None:
        fetch = console.is_tool and bool(console.repo.remotes())
    ending = wait(console.repo, id, WaitOptions(seconds, fetch, warn, console.sleep))
    console.answer(
        ending.as_json,
        result_lines(ending),
        for_tool=lambda: {**ending.as_json(), "warnings": warnings},
    )
    if ending.place not in ("HEAD", BOARD) and not console.wants_json:
        console.notice(f"that is on {ending.place}; merge it, or rebase onto it, to go on")
    return ending.exit_code


def result_lines(ending: WaitResult) -> Iterator[str]:
    decision = ending.decision
    yield from comment_lines(ending.comments)
    if ending.outcome == "answered":
        by = one_line(decision.resolved_by or "")
        remark = "" if ending.is_ok else ", in words that allow nothing"
        yield f"{style.strong(decision.id)} {style.state('answered')} by {by}{remark}"
        yield style.indented(decision.rationale)
        return
    if ending.outcome != decision.status:
        yield f"{style.state(ending.outcome)}: {one_line(ending.reason)}"
        return
    line = f"{style.strong(decision.id)} {style.state(decision.status)}"
    line += "".join(f", {style.state(one.kind)}" for one in ending.objections)
    line += f" by {one_line(decision.resolved_by)}" if decision.resolved_by else ""
    is_choice = decision.selected_option not in (None, *DEFAULT_OPTIONS)
    yield f"{line}: {one_line(decision.selected_option or '')}" if is_choice else line
    if decision.rationale:
        yield style.indented(decision.rationale)
