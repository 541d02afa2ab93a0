"""The commit hook: refuse an illegal hand edit, and declare a legal one."""

from dataclasses import replace
from pathlib import Path

from git_agent.history.auditor import Auditor
from git_agent.records import resolution
from git_agent.records.trailers import trailer
from git_agent.repo.actor import actor_in
from git_agent.repo.building import write_trial_commit
from git_agent.repo.commits import read_commits
from git_agent.repo.message_file import MessageFile
from git_agent.repo.repository import Repository
from git_agent.repo.stopped import Stopped
from git_agent.rules.checker import Report
from git_agent.rules.finding import Finding, Illegal


def complete(repo: Repository, path: Path) -> None:
    file, stopped = MessageFile(repo, path), Stopped.find(repo)
    # An amend looks just like a new commit from here, so it too is judged against HEAD.
    parents = [*filter(None, [repo.head()]), *(stopped.merged if stopped else [])]
    # The staged tree as a real commit, so that it is judged just as it will be when pushed.
    trial = write_trial_commit(repo, repo.git.run("write-tree"), parents, file.message)
    judged = Auditor.of(repo).trial(*read_commits(repo.git, [trial]))
    if judged.report is None:
        return
    findings = [one for one in judged.state.standing if one.commit == trial]
    if not findings and not stopped:  # a merge or a squash may hold many steps
        findings = _skipped_steps(repo, judged.report)
    if findings:
        raise Illegal(
            "the commit is refused; your changes are as you left them",
            [replace(finding, commit=None) for finding in findings],
            *(["to settle clashes between records: git agent resolve"] if stopped else []),
        )
    if file.aborts_the_commit():
        return
    # While an earlier illegal change stands, the steps lead from a state that no commit holds.
    steps = [] if judged.state.held else judged.report.steps(actor_in(repo))
    undeclared = [trailer(step) for step in steps if step.inferred]
    file.add_trailers([*undeclared, *(_dropped_notes(stopped, file.message) if stopped else [])])


def _dropped_notes(stopped: Stopped, message: str) -> list[str]:
    """`git commit -m` throws away the message in which `resolve` said what it did."""
    kept = resolution.parse(message)
    notes = (one for one in resolution.parse(stopped.message()) if one not in kept)
    return [note.trailer(actor) for note, actor in notes]


def _skipped_steps(repo: Repository, report: Report) -> list[Finding]:
    """A record that is taken whole from another commit may hold many steps."""
    if not (findings := report.skipped_steps()):
        return []
    tips = {*repo.refs("refs/heads/", "refs/remotes/").values(), repo.find_commit("ORIG_HEAD")}
    after, others = report.changes[0].after, [repo.snapshot(tip) for tip in tips]
    return [f for f in findings if all(one.file(f.path) != after.file(f.path) for one in others)]
