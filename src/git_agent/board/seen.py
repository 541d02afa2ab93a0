"""Every vote and use in the board's whole history, gathered into one tree.

A clone keeps that tree under a private ref, in a commit whose parents are the tips that it has
scanned. So a read scans only new commits, and a rewind takes nothing away.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress

from git_agent.board import layout
from git_agent.git.commits import new_blobs, parents_by_commit, read_commits
from git_agent.git.process import GitFailed
from git_agent.git.refs import move_ref
from git_agent.git.repository import Repository
from git_agent.git.write_folder import write_folder
from git_agent.names import PRIVATE_REFS
from git_agent.records.tree import REGULAR, File, Folder

SEEN_REF = f"{PRIVATE_REFS}board-seen"


def gather(repo: Repository, tips: Collection[str], kept: str | None) -> Folder:
    """Return the votes and uses of these tips' history, with those that the commit `kept` holds."""
    scanned = read_commits(repo.git, [kept])[0].parents if kept else ()
    known = Folder(repo.store, kept)
    if set(tips) <= set(scanned):
        return known
    found = {path: file for path, file in _scan(repo, tips, scanned) if not known.file(path)}
    union = known.with_entries(found) if found else known
    if repo.work_tree and (new := parents_by_commit(repo.git, tips, scanned)):
        parents = {oid for own in new.values() for oid in own}
        # Where a shallow clone cuts the history off, more of it may turn up later.
        is_whole = new.keys().isdisjoint(repo.shallow_ends())
        if is_whole or found:
            _keep(repo, kept, union, {*scanned, *new} - parents if is_whole else scanned)
    return union


def _scan(
    repo: Repository, tips: Collection[str], scanned: Collection[str]
) -> Iterator[tuple[str, File]]:
    """Yield each vote and use that these commits bring, with each path that belongs to it.

    A blob is judged by its content alone. Git lists each object once, under whichever name it
    meets first, so going by names would let a junk name hide a real vote.
    """
    for oid, content in new_blobs(repo.git, tips, scanned):
        file = File(REGULAR, oid)
        if b'"question"' in content:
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
    from git_agent.git.write_objects import write_trial_commit  # tempfile, which is slow to import

    with suppress(GitFailed):
        message = "Keep the votes and uses seen on the board\n"
        commit = write_trial_commit(repo, write_folder(repo, union, {}), sorted(scanned), message)
        move_ref(repo, SEEN_REF, kept, commit, "git agent: read the board")
