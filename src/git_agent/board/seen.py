"""Every vote and use in the board's whole history, gathered into one tree.

A clone keeps that tree under a private ref, in a commit whose parents are the tips that it has
scanned. So a read scans only new commits, and a rewind takes nothing away.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress

from git_agent.board import layout
from git_agent.git import partial_clone
from git_agent.git.process import GitFailed
from git_agent.git.repository import Repository
from git_agent.git.write_folder import write_folder
from git_agent.git.write_objects import write_trial_commit
from git_agent.names import PRIVATE_REFS
from git_agent.records.tree import REGULAR, File, Folder

SEEN_REF = f"{PRIVATE_REFS}board-seen"
_BLOBS = ("--objects", "--no-object-names", "--filter=object:type=blob")


def gather(repo: Repository, tips: Collection[str], kept: str | None) -> Folder:
    """Return the votes and uses of these tips' history, with those that the commit `kept` holds."""
    scanned = repo.git.run("rev-parse", f"{kept}^@").split() if kept else []
    known = Folder(repo.store, kept)
    revisions = "\n".join([*tips, *(f"^{oid}" for oid in scanned)])
    is_scanned = set(tips) <= set(scanned)
    listing = (
        "" if is_scanned else repo.git.run("rev-list", "--parents", "--stdin", input=revisions)
    )
    if not listing:
        return known
    found = {path: file for path, file in _scan(repo, revisions) if not known.file(path)}
    union = known.with_entries(found) if found else known
    if repo.work_tree:
        rows = [line.split() for line in listing.split("\n")]
        new, parents = {row[0] for row in rows}, {oid for row in rows for oid in row[1:]}
        # Where a shallow clone cuts the history off, more of it may turn up later.
        is_whole = new.isdisjoint(repo.shallow_ends())
        if is_whole or found:
            _keep(repo, kept, union, {*scanned, *new} - parents if is_whole else scanned)
    return union


def _scan(repo: Repository, revisions: str) -> Iterator[tuple[str, File]]:
    """Yield each vote and use that these commits bring, with each path that belongs to it.

    A blob is judged by its content alone. Git lists each object once, under whichever name it
    meets first, so going by names would let a junk name hide a real vote.
    """
    partial_clone.fetch_everything(repo.git, revisions)
    listing = ("rev-list", *_BLOBS, "--filter-provided-objects", "--stdin")
    for oid, content in repo.store.blobs(repo.git.run(*listing, input=revisions).split()):
        file = File(REGULAR, oid)
        if isinstance(content, bytes) and b'"question"' in content:
            yield from ((path, file) for path in _paths_of(content, file))


def _paths_of(content: bytes, file: File) -> Iterator[str]:
    from git_agent.board import entries  # pydantic, which a cached read can do without
    from git_agent.records.vote import Vote

    if vote := entries.parse(Vote, content):
        yield entries.path_of(vote, file)
        yield from (layout.file(layout.TOPICS, one, file.oid) for one in entries.topics_of(vote))
    elif use := entries.parse(entries.BoardUse, content):
        yield entries.path_of(use, file)


def _keep(repo: Repository, kept: str | None, union: Folder, scanned: Collection[str]) -> None:
    """Move the private ref, unless the repository is read-only or another reader came first."""
    with suppress(GitFailed):
        message = "Keep the votes and uses seen on the board\n"
        commit = write_trial_commit(repo, write_folder(repo, union, {}), sorted(scanned), message)
        repo.git.run("update-ref", SEEN_REF, commit, kept or "")
