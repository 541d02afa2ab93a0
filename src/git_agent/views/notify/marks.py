"""Remember who has been told of what, in a file that all worktrees and later runs share."""

from collections.abc import Callable, Iterable

from git_agent.git.lock import locked
from git_agent.git.repository import Repository
from git_agent.records.model import sha256
from git_agent.views.attestations import WantedAttestation
from git_agent.views.inbox import InboxItem

Item = InboxItem | WantedAttestation


def tell_once(
    repo: Repository, reader: str, items: Iterable[Item], tell: Callable[[Item], bool]
) -> bool:
    """Call `tell` for each item that is new to a reader. Stop, and return False, if it fails."""
    folder = repo.common_dir / "agent-notified"
    with repo.shared_permissions():
        folder.mkdir(exist_ok=True)
    file = folder / sha256(reader)  # An address holds a secret.
    with locked(repo, file), file.open("a", buffering=1) as marks:
        told = set(file.read_text(errors="replace").split())
        for item in items:
            if (key := _key_of(item)) not in told:
                if not tell(item):
                    return False
                marks.write(f"{key}\n")
    return True


def _key_of(item: Item) -> str:
    """Name a question so that it is new again after a revision, but not after each new commit."""
    if isinstance(item, WantedAttestation):
        return sha256(f"{item.check.subject} {item.check.assertion.id} {item.since}")
    standing = item.question.standing
    decision = standing.decision
    # With no approver, no vote counts the rounds.
    round = standing.tally.round if item.is_signed else decision.prompt
    return sha256(f"{decision.id} {decision.created_at} {round}")
