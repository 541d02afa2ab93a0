"""The two push hooks: from git's lines on stdin to one ruling for each ref."""

from collections.abc import Iterable
from datetime import UTC, datetime

from git_agent.history.auditor import Auditor
from git_agent.history.push import Destination, RefUpdate
from git_agent.repo import default_branch
from git_agent.repo.git import as_text
from git_agent.repo.repository import Repository
from git_agent.rules.finding import Illegal


def before_receive(repo: Repository, stdin: bytes) -> None:
    updates = [RefUpdate(ref, _oid(old), _oid(new)) for old, new, ref in _rows(stdin)]
    _enforce(Destination.on_server(repo), updates)


def before_push(repo: Repository, remote: str, stdin: bytes) -> None:
    """The server is known only by what was fetched from it, so its own hook has the last word."""
    name, tips = default_branch.name_and_tips(repo, remote)
    space = f"refs/remotes/{remote}/"
    fetched = {
        f"refs/heads/{ref[len(space) :]}": tips[ref] for ref in tips if ref.startswith(space)
    }
    updates = []
    for *_, new, ref, old in _rows(stdin):
        if not _oid(old):
            fetched.pop(ref, None)
        elif repo.find_commit(old):
            fetched[ref] = old
        updates.append(RefUpdate(ref, fetched.get(ref), _oid(new)))
    default_ref = f"refs/heads/{name}"
    auditor = Auditor(repo, fetched.get(default_ref))
    _enforce(
        Destination(auditor, [default_ref], list(fetched.values()), datetime.now(UTC)), updates
    )


def _enforce(destination: Destination, updates: Iterable[RefUpdate]) -> None:
    refused = [ruling for ruling in map(destination.judge, updates) if ruling.findings]
    if refused:
        findings = {(one, one.commit): one for ruling in refused for one in ruling.findings}
        refs = ", ".join(ruling.update.ref for ruling in refused)
        hint = "amend the commit, or run git agent repair, and push again"
        raise Illegal(f"git agent refuses the push to {refs}", list(findings.values()), hint)


def _rows(stdin: bytes) -> list[list[str]]:
    return [line.split(" ") for line in as_text(stdin).split("\n") if line]


def _oid(text: str) -> str | None:
    return text if text.strip("0") else None
