"""The commit hook: refuse an illegal hand edit, and declare a legal one."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from git_agent.errors import Refused
from git_agent.gates import board_guard
from git_agent.git import index
from git_agent.git.actor import actor_in, running_agent
from git_agent.git.commits import read_commits
from git_agent.git.message_file import MessageFile
from git_agent.git.repository import Repository
from git_agent.git.stopped_operation import StoppedOperation
from git_agent.git.write_objects import write_trial_commit
from git_agent.history.auditor import Auditor
from git_agent.records import layout, resolve_notes
from git_agent.records.decision import Decision
from git_agent.records.mission import Milestone
from git_agent.records.trailers import trailer
from git_agent.rules import authority
from git_agent.rules.checker import Report
from git_agent.rules.decision import gives_verdict
from git_agent.rules.finding import Finding, Illegal
from git_agent.rules.message import named_in_record
from git_agent.text import command, restore


def complete(repo: Repository, path: Path) -> None:
    file, stopped = MessageFile(repo, path), StoppedOperation.find(repo)
    # An amend looks just like a new commit from here, so it too is judged against HEAD.
    parents = [*filter(None, [repo.head()]), *(stopped.merged if stopped else [])]
    # The staged tree as a real commit, so that it is judged just as it will be when pushed.
    trial = write_trial_commit(repo, index.staged_tree(repo), parents, file.message)
    auditor = Auditor.of(repo)
    judged = auditor.trial(*read_commits(repo.git, [trial]))
    if judged.report is None:
        return
    findings = [one for one in judged.state.unrepaired if one.commit == trial]
    if len(parents) > 1:
        findings += board_guard.check_code(repo, trial, parents[:1])
    if not findings and not stopped:  # a merge or a squash may hold many steps
        findings = _skipped_steps(repo, judged.report)
        change = judged.report.changes[0]
        change = replace(change, authority=auditor.trunk_authority or change.authority)
        findings = findings or authority.check_commit(change, datetime.now(UTC))
    if findings:
        raise Illegal(
            "the commit is refused; your changes are as you left them",
            [replace(finding, commit=None) for finding in findings],
            *(["to settle clashes between records: git agent resolve"] if stopped else []),
        )
    if not stopped and (agent := running_agent()):
        _refuse_verdicts_by_name(repo, judged.report, agent)
    if file.aborts_the_commit():
        return
    # While an earlier illegal change stands, the steps lead from a state that no commit holds.
    steps = [] if judged.state.held else judged.report.steps(actor_in(repo))
    steps = [step for step in steps if step.inferred]
    if stopped:  # Whoever squashes or picks a milestone's steps did not take them.
        milestones = {
            one.id: one for one in judged.report.changes[0].moves_of(Milestone) if one.is_step
        }
        steps = [
            one._replace(actor=named_in_record(milestones[one.id], one))
            if one.id in milestones
            else one
            for one in steps
        ]
    undeclared = [trailer(step) for step in steps if step.actor]
    file.add_trailers([*undeclared, *(_dropped_notes(stopped, file.message) if stopped else [])])


def _dropped_notes(stopped: StoppedOperation, message: str) -> list[str]:
    """Return the trailers that `resolve` wrote and `git commit -m` has thrown away."""
    kept = resolve_notes.parse(message)
    notes = (one for one in resolve_notes.parse(stopped.message()) if one not in kept)
    return [note.trailer(actor) for note, actor in notes]


def _skipped_steps(repo: Repository, report: Report) -> list[Finding]:
    """Return findings for skipped steps, except in records copied whole from another commit."""
    findings = report.skipped_steps()
    edited = _edited_by_hand(repo, report, [finding.path for finding in findings])
    return [finding for finding in findings if finding.path in edited]


def _refuse_verdicts_by_name(repo: Repository, report: Report, agent: str) -> None:
    """Refuse an agent's hand-written verdict, whose trailer would name a person."""
    change = report.changes[0]
    if change.authority.policy.needs_signatures:
        return
    answered = (move.id for move in change.moves_of(Decision) if gives_verdict(move))
    ids = {layout.decision(id): id for id in answered}
    for path in _edited_by_hand(repo, report, list(ids)):
        cause = f"{agent} is an agent, and only a person gives a verdict on {ids[path]}"
        wait = f"then wait for the answer: {command('wait', ids[path])}"
        raise Refused(cause, f"drop the edit: {restore(path)}", wait)


def _edited_by_hand(repo: Repository, report: Report, paths: list[str]) -> list[str]:
    """Return the paths whose staged content is on no branch."""
    if not paths:
        return []
    tips = {*repo.refs("refs/heads/", "refs/remotes/").values(), repo.find_commit("ORIG_HEAD")}
    after, others = report.changes[0].after, [repo.snapshot(tip) for tip in tips]
    return [path for path in paths if all(one.file(path) != after.file(path) for one in others)]
