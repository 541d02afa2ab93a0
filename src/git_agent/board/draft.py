"""One commit of the board in the making."""

from collections.abc import Iterator
from functools import cached_property

from git_agent.board import layout
from git_agent.board.board import Board
from git_agent.board.entries import (
    BoardUse,
    Claim,
    CommandExit,
    Comment,
    Entry,
    QuestionCopy,
    is_authentic,
    path_of,
    question_path,
    trailer,
)
from git_agent.board.trees import not_in
from git_agent.errors import Refused
from git_agent.git.write_folder import write_folder
from git_agent.git.write_objects import write_commit
from git_agent.records import codec, trailers
from git_agent.records.secret_guard import fields_of, require_no_secret
from git_agent.records.tree import REGULAR, File, Folder
from git_agent.records.vote import Question, Vote
from git_agent.rules.tally import key_of

_MOST_TRAILERS = 200
_MODELS: dict[str, type[Entry]] = {
    layout.CLAIMS: Claim,
    layout.QUESTIONS: QuestionCopy,
    layout.COMMENTS: Comment,
    layout.EXITS: CommandExit,
    layout.VOTES: Vote,
    layout.NOES: Vote,
    layout.USES: BoardUse,
}


class BoardDraft:
    """The changes that an edit makes. `board` stays as it was before them."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self._files: dict[str, File | None] = {}
        self._entries: dict[str, Entry] = {}

    def put(self, *entries: Entry) -> None:
        """Add entries. A claim replaces the milestone's last, and a question is listed as open."""
        for entry in entries:
            if isinstance(entry, Vote) and not self._is_new(entry):
                continue
            file = self._blob_of(entry)
            self._add(path_of(entry, file), file, entry)
            if isinstance(entry, QuestionCopy):
                self._list_as_open(entry, file)

    def close(self, question: Question) -> None:
        """Take a question off the list of open ones. Its copy stays."""
        self._files[question_path(layout.OPEN, question)] = None

    def drop(self, claim: Claim) -> None:
        """Remove the claim of a milestone whose end has reached the default branch."""
        self._files[layout.file(layout.CLAIMS, claim.mission_id, claim.milestone_id)] = None

    def commit_locally(self) -> str | None:
        """Return a commit of these changes on the local branch, or None if they change nothing."""
        board = self.board
        changes = {path: new for path, new in self._files.items() if board.tree.file(path) != new}
        return self._commit(board.local_tip, Folder(board.base.store, board.local_tip), changes)

    def commit_to_share(self) -> str | None:
        """Return a commit for the remote, which also brings all that the remote lacks."""
        return self._commit(self.board.base.oid, self.board.base, self._carried | self._files)

    def carried(self) -> list[Entry]:
        """Return the entries that a push brings along, since the remote lacks or has lost them."""
        return [self._entries[path] for path in self._carried if path in self._entries]

    @cached_property
    def _carried(self) -> dict[str, File | None]:
        board = self.board
        return dict(self._valid(board.unshared | not_in(board.base, board.binding, layout.BINDING)))

    def _is_new(self, vote: Vote) -> bool:
        id = vote.statement.question.decision_id
        if not is_authentic(vote):
            cause = f"the vote on {id} has no signature over its content, so it does not count"
            raise Refused(cause, "an approver signs it again, with --key FILE")
        # Anyone can respell an ECDSA signature, so its bytes make no vote a new one.
        alike = (known for known in self.board.votes(id) if known.statement == vote.statement)
        return all(key_of(known) != key_of(vote) for known in alike)

    def _blob_of(self, entry: Entry) -> File:
        repo = self.board.repo
        # A vote's question is only a copy, and refusing it would keep a no from binding.
        said = {"rationale": entry.statement.rationale} if isinstance(entry, Vote) else None
        require_no_secret(repo.snapshot(None), fields_of(said or entry.as_json()))
        content = codec.dump(entry if said else entry.spelled_out())
        try:
            codec.decode(content)
        except codec.TooLarge as problem:
            raise Refused(f"this is too large for the board: {problem.cause}") from None
        return repo.blob_cache.add(content)

    def _add(self, path: str, file: File, entry: Entry) -> None:
        self._files[path], self._entries[path] = file, entry

    def _list_as_open(self, copy: QuestionCopy, file: File) -> None:
        id = copy.decision.id
        for earlier in self.board.questions(id):
            if earlier.branch == copy.branch:
                self.close(earlier.question)
        self._files[question_path(layout.OPEN, copy.question)] = file
        # The blobs travel with the board. One that is too large to be shown is left behind.
        for oid, content in self.board.repo.store.blobs({one.oid for one in copy.blobs}):
            if isinstance(content, bytes):
                self._files[f"{layout.folder(layout.FILES, id)}/{oid}"] = File(REGULAR, oid)

    def _valid(self, files: dict[str, File]) -> Iterator[tuple[str, File | None]]:
        """Yield all but the junk, such as a forged vote that this clone has seen."""
        for path, file in files.items():
            if (model := _MODELS.get(layout.kind_of(path))) is None:
                yield path, file
                continue
            for entry, _ in self.board.read(model, [file]):
                if not isinstance(entry, Vote) or is_authentic(entry):
                    self._entries.setdefault(path, entry)
                    yield path, file

    def _commit(
        self, parent: str | None, base: Folder, files: dict[str, File | None]
    ) -> str | None:
        changes = {path: file for path, file in files.items() if base.file(path) != file}
        if not changes:
            return None
        added = (self._entries[path] for path in changes if changes[path] and path in self._entries)
        lines = list(dict.fromkeys(map(trailer, added)))
        message = trailers.compose(f"chore(board): {_summary(lines)}", [], lines[:_MOST_TRAILERS])
        repo = self.board.repo
        tree = write_folder(repo, base.with_entries(changes), repo.blob_cache.unwritten)
        return write_commit(repo, tree, [parent] if parent else [], message)


def _summary(lines: list[str]) -> str:
    """Return words such as `record a claim on M-queue/MS-001` for a commit's trailers."""
    if len(lines) != 1:
        return f"record {len(lines)} entries" if lines else "tidy up"
    key, id, *_ = lines[0].split()
    return f"record a {key.removeprefix('Agent-').removesuffix(':').lower()} on {id}"
