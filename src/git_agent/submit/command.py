"""`git agent submit`: take this branch's work through its checks and approvals, and land it."""

import shlex
import time
from collections.abc import Iterator

import click

from git_agent import style
from git_agent.board.entries import Comment
from git_agent.command.console import Console
from git_agent.command.declare import ToolArgument, as_tool, operation
from git_agent.command.options import actor_option, message_option
from git_agent.command.writes import outcome_lines
from git_agent.decisions.wait import (
    DEFAULT_SECONDS,
    TOOL_TIMEOUT,
    WaitOptions,
    result_lines,
    wait_for_news,
    waiting_options,
)
from git_agent.errors import CannotRun, Refused
from git_agent.git.branches import Branch
from git_agent.missions import runner
from git_agent.missions.progress import unfinished_missions
from git_agent.missions.validation_commands import runner_for
from git_agent.rules.mission import lack_of_evidence
from git_agent.submit.questions import ANSWERABLE_IN_WORDS
from git_agent.submit.submission import Submission, SubmitResult
from git_agent.text import command, listed, one_line
from git_agent.write.comment_text import comment_lines
from git_agent.write.draft import Outcome

_SUCCESSES = ("landed", "ready", "pull_request")


@as_tool(
    "runs commands",
    """Check and pass your milestone, ask for the approvals that it needs, push, and wait.

    Commit first. With `land`, it also merges the default branch and lands there. If `outcome` is
    `timeout`, call this again: nothing is asked twice. After a no, change the code and call again.
    """,
    id=ToolArgument(help="Such as M-x/MS-001. The default is this branch's milestone, if any."),
    seconds=TOOL_TIMEOUT,
)
@operation("submit")
@click.argument("id", metavar="[M/MS]", required=False)
@message_option("What the approver should know. It is also the milestone's closing note.")
@click.option("--land", is_flag=True, help="Also bring the branch up to date, and land it.")
@waiting_options
@actor_option
def submit_command(
    console: Console,
    id: str | None,
    message: str,
    land: bool,
    seconds: float | None,
    no_wait: bool,
    actor: str | None,
) -> int:
    """Check this branch's work, get it approved, and land it.

    This runs the checks of the branch's milestone, if it has one, and passes it. It asks for the
    approvals that the policy needs, pushes the branch, and waits. If the default branch takes only
    pull requests, --land leaves the branch ready for one. It exits as `wait` does: 0 once nothing
    is lacking, 1 for a no or a failed check, and 3 on a timeout. Run the same line again to go on.
    """
    deadline = time.monotonic() + (DEFAULT_SECONDS if seconds is None else seconds)
    notices: list[str] = []
    commits: list[str | None] = []

    def tell(text: str) -> None:
        if text not in notices:
            notices.append(text)
            console.notice(text)

    def show(outcome: Outcome) -> None:
        commits.append(outcome.commit)
        console.say(*outcome_lines(outcome))

    session = console.session(actor)
    checks = runner_for(console, session, runner.DEFAULT_SECONDS)
    submission = Submission(session, id, message.strip(), land, checks, show, tell)
    topic, progress = submission.topic, submission.advance()
    while not (said := submission.new_comments(progress.standing)) and progress.outcome == "open":
        if no_wait or (left := deadline - time.monotonic()) <= 0:
            break
        for step in _for_people(progress, topic.branch, topic.has_remote):
            tell(f"waiting for a person to run: {step}")
        options = WaitOptions(left, topic.has_remote, tell, console.sleep, topic.refspecs)
        if wait_for_news(console.repo, submission.has_news, options):
            progress = submission.advance()
    outcome = progress.outcome
    if outcome == "open":
        outcome = "commented" if said else "open" if no_wait else "timeout"
    _answer(console, submission, progress, outcome, said, {"commits": commits, "notices": notices})
    if progress.standing.refusal:
        return Refused.exit_code
    return CannotRun.exit_code if outcome in ("timeout", "commented") else 0


def _answer(
    console: Console,
    submission: Submission,
    progress: SubmitResult,
    outcome: str,
    said: list[Comment],
    details: dict[str, object],
) -> None:
    standing, topic = progress.standing, submission.topic
    reason, steps = _reason(progress, topic.branch), list(_next_steps(submission, progress))
    if outcome == "commented":
        steps.insert(
            0, f"reply with {command('decision', 'comment', said[-1].decision_id, 'TEXT')}"
        )
    main = standing.refusal or next(iter(standing.answers), None)
    data = {
        "ok": outcome in _SUCCESSES,
        "outcome": outcome,
        "reason": reason,
        "id": main.decision.id if main else None,
        "milestone": progress.milestone,
        "branch": topic.branch.name,
        "landed": outcome == "landed",
        "shared": submission.is_shared,
        "decisions": [one.decision.as_json() for one in standing.answers],
        "reviews": [f"{one.subject} {one.assertion.id}" for one in standing.reviews],
        "comments": [one.as_shown() for one in said],
        "next": steps,
        **details,
    }
    lines = list(result_lines(standing.refusal)) if standing.refusal else [one_line(reason)]
    hints = (f"{style.faint('next:')} {one_line(one)}" for one in steps)
    console.answer(data, [*lines, *comment_lines(said), *hints])


def _reason(progress: SubmitResult, branch: Branch) -> str:
    standing, into = progress.standing, progress.destination
    what = progress.milestone or branch.name
    if no := standing.refusal:
        why = no.decision.rationale
        return f"{no.reason}: {why}" if why and why not in no.reason else no.reason
    match progress.outcome:
        case "landed" if not progress.milestone:
            return f"This branch's work is all on {into.label}."
        case "landed":
            return f"{what} has landed on {into.label}."
        case "pull_request":
            return f"{what} is ready for a pull request from {branch.remote_name} into {into.name}."
        case "ready":
            return f"{what} is ready to land."
    reviews = [f"a review of {one.assertion.id}" for one in standing.reviews]
    return f"{what} waits for {listed([*standing.open_ids, *reviews])}."


def _for_people(progress: SubmitResult, branch: Branch, is_pushed: bool) -> Iterator[str]:
    if ids := progress.standing.open_ids:
        yield command("approve", *ids)
    place = ("--branch", branch.published, "--push") if is_pushed else ("--branch", branch.name)
    for check in progress.standing.reviews:
        yield f"{lack_of_evidence(*check)[1]} {shlex.join(place)}"


def _next_steps(submission: Submission, progress: SubmitResult) -> Iterator[str]:
    topic, no = submission.topic, progress.standing.refusal
    if no:
        yield "change the code, commit, and run the same line again"
        if no.outcome not in ANSWERABLE_IN_WORDS:
            again = command("ask", "TEXT", "--merge-into", progress.destination.name)
            is_known = submission.session.read().snapshot.decision(no.decision.id)
            refresh = command("decision", "refresh", no.decision.id) if is_known else again
            yield f"only if the approver wants to be asked again: {refresh}"
        else:
            yield "if the code needs no change, say why with -m"
    elif progress.outcome == "open":
        if topic.is_on_a_fork and not submission.is_shared:
            yield f"to show the approver, open a pull request from {topic.branch.published}"
        people = _for_people(progress, topic.branch, topic.has_remote)
        yield from (f"a person runs: {step}" for step in people)
        yield "run the same line again to go on; it asks nothing twice"
    elif progress.outcome == "ready":
        yield command("submit", "--land")
    elif progress.outcome == "pull_request":
        yield "open the pull request; once it is merged, the same line says what comes next"
    else:
        yield from _after_landing(submission, progress)


def _after_landing(submission: Submission, progress: SubmitResult) -> Iterator[str]:
    repo, into = submission.repo, progress.destination
    active = [one for one in unfinished_missions(repo.snapshot(into.tip)) if one.status == "active"]
    done = [one for one in active if all(milestone.is_done for milestone in one.milestones)]
    for mission in done:
        steps = [command("mission", "complete", mission.id), command("submit", "--land")]
        if repo.head() != into.tip:
            create = ("--no-track", "--create", f"{mission.id}-complete", into.label)
            steps.insert(0, shlex.join(["git", "switch", *create]))
        yield " && ".join(steps)
    if len(done) < len(active):
        yield command("next", "--start")
