"""The commit hook: refuse an illegal hand edit, and declare a legal one."""

from dataclasses import replace
from pathlib import Path

from git_agent import limits
from git_agent.actions.session import actor_in
from git_agent.history.auditor import Auditor
from git_agent.records.trailers import trailer
from git_agent.repo.building import write_trial_commit
from git_agent.repo.checkout import operation_in_progress
from git_agent.repo.commits import read_commits
from git_agent.repo.git import as_text
from git_agent.repo.repository import Repository
from git_agent.rules.checker import Report
from git_agent.rules.finding import Finding, Illegal

_SCISSORS = " ------------------------ >8 ------------------------\n"


def complete(repo: Repository, file: Path) -> None:
    message = _without_comments(repo, file)
    merged = repo.git_dir / "MERGE_HEAD"
    parents = [
        *filter(None, [repo.head()]),
        *(merged.read_text().split() if merged.exists() else []),
    ]
    # The staged tree as a real commit, so that it is judged just as it will be when pushed.
    trial = write_trial_commit(repo, repo.git.run("write-tree"), parents, message)
    judged = Auditor.of(repo).trial(*read_commits(repo.git, [trial]))
    if judged.report is None:
        return
    findings = [one for one in judged.state.standing if one.commit == trial]
    findings = findings or _skipped_steps(repo, judged.report)
    if findings:
        raise Illegal(
            "the commit is refused; your changes are as you left them",
            [replace(finding, commit=None) for finding in findings],
        )
    # A file that is still illegal declares nothing, and an empty message must stay a way to abort.
    steps = judged.report.steps(actor_in(repo)) if message and not judged.state.held else []
    if undeclared := [f"--trailer={trailer(step)}" for step in steps if step.inferred]:
        placement = (
            "--no-divider",
            "--where=end",
            "--if-exists=addIfDifferent",
            "--if-missing=add",
        )
        repo.git.run("interpret-trailers", "--in-place", *placement, *undeclared, str(file))


def _without_comments(repo: Repository, file: Path) -> str:
    with file.open("rb") as stream:
        text = as_text(stream.read(2 * limits.MESSAGE_BYTES))
    return repo.git.run("stripspace", "--strip-comments", input=text.partition(_SCISSORS)[0])


def _skipped_steps(repo: Repository, report: Report) -> list[Finding]:
    """A merge, a squash, or a record taken whole from another commit may hold many steps."""
    if operation_in_progress(repo) or (repo.git_dir / "SQUASH_MSG").exists():
        return []
    if not (findings := report.skipped_steps()):
        return []
    tips = {*repo.refs("refs/heads/", "refs/remotes/").values(), repo.find_commit("ORIG_HEAD")}
    after, others = report.changes[0].after, [repo.snapshot(tip) for tip in tips]
    return [f for f in findings if all(one.file(f.path) != after.file(f.path) for one in others)]
