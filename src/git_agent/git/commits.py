"""Walk history with a fixed number of git processes, however long it is."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from git_agent import limits
from git_agent.git import partial_clone
from git_agent.git.process import Git, GitFailed, as_text
from git_agent.names import BOARD, PRIVATE_REFS, ROOT
from git_agent.records.tree import File

_FORMAT = "--format=%H%x00%T%x00%P%x00%ae%x00%at%x00%B%x00"
_NO_FILE = "000000"

ALL_CODE = (f"--exclude={PRIVATE_REFS}*", f"--exclude=*/{BOARD}", "--all")
"""Options that select every ref but the board, which can be long and holds no record."""


class Commit(NamedTuple):
    oid: str
    tree: str
    parents: tuple[str, ...]
    author: str
    time: int
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def _revisions(include: Iterable[str], exclude: Iterable[str]) -> str:
    """Return revisions for stdin, since a server may have more refs than a command line holds."""
    return "".join([*(f"{tip}\n" for tip in include), *(f"^{tip}\n" for tip in exclude)])


def _buffered(git: Git) -> Git:
    """Return a git that writes to a pipe in blocks. It would otherwise flush after each commit."""
    return git.with_variables(GIT_FLUSH="0")


def commit_ids(git: Git, include: Iterable[str], exclude: Iterable[str], *args: str) -> list[str]:
    """Return the ids that `git rev-list` gives.

    Excluded commits that this repository lacks are passed over.
    """
    revisions = _revisions(include, exclude)
    if "--" in args:
        partial_clone.fetch_trees(git, revisions)
    options = ("--ignore-missing", "--stdin", *args)
    return _buffered(git).run("rev-list", *options, input=revisions).split()


def parents_by_commit(
    git: Git, include: Iterable[str], exclude: Iterable[str]
) -> dict[str, list[str]]:
    """Return the parents of each commit in a range, without reading any message."""
    listing = _buffered(git).run(
        "rev-list", "--parents", "--stdin", input=_revisions(include, exclude)
    )
    return {row[0]: row[1:] for row in map(str.split, listing.splitlines())}


def new_blobs(
    git: Git, include: Iterable[str], exclude: Iterable[str]
) -> Iterator[tuple[str, bytes]]:
    """Yield the id and content of each blob that a range brings, unless it is too large a record.

    Git opens each tree once, however many names it has, and works ahead of the caller.
    """
    revisions = _revisions(include, exclude)
    partial_clone.fetch_everything(git, revisions)
    filters = ("--filter=object:type=blob", f"--filter=blob:limit={limits.RECORD_BYTES + 1}")
    listing = ("--objects", *filters, "--filter-provided-objects", "--no-object-names", "--stdin")
    with (
        git.piped("rev-list", *listing, input=revisions) as oids,
        git.piped("cat-file", "--batch", "--buffer", input=oids) as blobs,
    ):
        for header in blobs:
            oid, *_, size = as_text(header).split()
            if not size.isdigit():
                raise GitFailed(["cat-file"], header)
            yield oid, blobs.read(int(size) + 1)[:-1]


def walk(git: Git, include: Iterable[str], exclude: Iterable[str], *args: str) -> Iterator[Commit]:
    """Yield commits, parents before their children, whatever their dates."""
    revisions = _revisions(include, exclude)
    partial_clone.fetch_records(git, revisions)
    return _list(git, revisions, "--topo-order", "--reverse", *args)


def read_commits(git: Git, oids: Sequence[str]) -> list[Commit]:
    return list(_list(git, _revisions(oids, []), "--no-walk=unsorted")) if oids else []


def _list(git: Git, revisions: str, *args: str) -> Iterator[Commit]:
    options = ("--no-commit-header", "--encoding=UTF-8", _FORMAT, "--ignore-missing", "--stdin")
    fields = _buffered(git).fields(
        "rev-list", *options, *args, input=revisions, longest=limits.MESSAGE_BYTES
    )
    texts = (field.decode(errors="replace") for field in fields)
    for oid, tree, parents, author, time, message in zip(*[texts] * 6, strict=True):
        yield Commit(oid.strip(), tree, tuple(parents.split()), author, int(time or 0), message)


def record_changes(git: Git, commits: Sequence[Commit]) -> Iterator[dict[str, File | None]]:
    """Yield, for each commit, the files under .agent that differ from its first parent."""
    pairs = "".join(" ".join((commit.oid, *commit.parents[:1])) + "\n" for commit in commits)
    options = ("-r", "-z", "--root", "--always", "--no-renames", "--ignore-submodules=none")
    fields = map(
        as_text, _buffered(git).fields("diff-tree", "--stdin", *options, "--", ROOT, input=pairs)
    )
    changes: dict[str, File | None] | None = None
    for field in fields:
        if changes is not None and field.startswith(":"):
            _, mode, _, oid, _ = field.split()
            changes[next(fields)] = None if mode == _NO_FILE else File(mode, oid)
            continue
        if changes is not None:
            yield changes
        changes = {}
    if changes is not None:
        yield changes
