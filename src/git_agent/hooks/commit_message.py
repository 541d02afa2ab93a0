"""The commit hook: refuse an illegal hand edit, and declare a legal one."""

from dataclasses import replace
from pathlib import Path

from git_agent.actions.session import actor_in
from git_agent.history.auditor import Auditor
from git_agent.hooks.message_file import MessageFile
from git_agent.records.trailers import trailer
from git_agent.repo.building import write_trial_commit
from git_agent.repo.checkout import operation_in_progress
from git_agent.repo.commits import read_commits
from git_agent.repo.repository import Repository
from git_agent.rules.checker import Report
from git_agent.rules.finding import Finding, Illegal


def complete(repo: Repository, path: Path) -> None:
    file = MessageFile(repo, path)
    # The staged tree as a real commit, so that it is judged just as it will be when pushed.
    trial = write_trial_commit(repo, repo.git.run("write-tree"), _parents(repo), file.message)
    judged = Auditor.of(repo).trial(*read_commits(repo.git, [trial]))
    if judged.report is None:
        return
    findings = [one for one in judged.state.standing if one.commit == trial]
    if findings := findings or _skipped_steps(repo, judged.report):
        raise Illegal(
            "the commit is refused; your changes are as you left them",
            [replace(finding, commit=None) for finding in findings],
        )
    # While an earlier illegal change stands, the steps lead from a state that no commit holds.
    if judged.state.held or file.aborts_the_commit():
        return
    steps = judged.report.steps(actor_in(repo))
    if undeclared := [trailer(step) for step in steps if step.inferred]:
        file.add_trailers(undeclared)


def _parents(repo: Repository) -> list[str]:
    """An amend looks just like a new commit from here, so it too is judged against HEAD."""
    merged = repo.git_dir / "MERGE_HEAD"
    return [*filter(None, [repo.head()]), *(merged.read_text().split() if merged.exists() else [])]


def _skipped_steps(repo: Repository, report: Report) -> list[Finding]:
    """A merge, a squash, or a record taken whole from another commit may hold many steps."""
    if operation_in_progress(repo) or (repo.git_dir / "SQUASH_MSG").exists():
        return []
    if not (findings := report.skipped_steps()):
        return []
    tips = {*repo.refs("refs/heads/", "refs/remotes/").values(), repo.find_commit("ORIG_HEAD")}
    after, others = report.changes[0].after, [repo.snapshot(tip) for tip in tips]
    return [f for f in findings if all(one.file(f.path) != after.file(f.path) for one in others)]
