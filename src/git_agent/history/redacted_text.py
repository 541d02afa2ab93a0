"""Hide redacted secrets in text that is read from old commits, which still hold them."""

from collections.abc import Sequence

from git_agent.git.commits import commit_ids, read_commits
from git_agent.git.repository import Repository
from git_agent.names import REDACTIONS
from git_agent.records.redaction import Redaction
from git_agent.records.secret_detector import MASK
from git_agent.rules.redaction import cut_passages
from git_agent.text import one_line

_SHORTEST_PREFIX = 3


def redacted_secrets(repo: Repository, tips: Sequence[str]) -> list[str]:
    """Return the texts that the redactions in these commits' history removed, longest first."""

    oids = commit_ids(repo.git, tips, [], "--full-history", "--", REDACTIONS)
    secrets = {
        one_line(passage.text[start:end])
        for commit in read_commits(repo.git, oids)
        for redaction in repo.snapshot(commit.oid).all(Redaction)
        for parent in commit.parents
        for passage, spans in cut_passages(repo.snapshot(parent), redaction)
        for start, end in spans
    }
    return sorted(filter(None, secrets), key=len, reverse=True)


def hide(text: str, secrets: Sequence[str]) -> str:
    """Mask each secret, and the start of one where the text was cut short."""
    for secret in secrets:
        text = text.replace(secret, MASK)
        if text.endswith("..."):
            sizes = range(min(len(secret), len(text)), _SHORTEST_PREFIX - 1, -1)
            if size := next((n for n in sizes if text.endswith(f"{secret[:n]}...")), 0):
                text = text[: -size - len("...")] + MASK
    return text
