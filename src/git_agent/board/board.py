"""The board as one repository knows it. Reading it never reaches the network.

The models are imported where they are first needed, because a cached `list` only asks for names.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from git_agent.board import layout, seen
from git_agent.board.trees import LenientStore, files_under, not_in
from git_agent.git.default_branch import remote_of
from git_agent.git.repository import Repository
from git_agent.names import BOARD, BOARD_REF
from git_agent.records.tree import File, Folder

if TYPE_CHECKING:
    from git_agent.board.entries import BoardUse, Claim, CommandExit, Comment, Entry, QuestionCopy
    from git_agent.records.decision import Decision
    from git_agent.records.vote import Question, Vote

E = TypeVar("E", bound="Entry")


class Board:
    """The remote's board as last fetched, with what this clone has not shared yet laid over it.

    It reads the refs once, so make a new one after a fetch or a write.
    """

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        name = remote_of(repo)
        # A server's board is its own branch, whatever remotes it has.
        self.remote = name if repo.work_tree and name in repo.remotes() else None
        self.tracking_ref = f"refs/remotes/{name}/{BOARD}"
        refs = repo.refs(BOARD_REF, self.tracking_ref, seen.SEEN_REF)
        self.remote_tip = refs.get(self.tracking_ref) if self.remote else None
        self.local_tip = refs.get(BOARD_REF)
        # On a server, a push could have written the private ref.
        self._kept = refs.get(seen.SEEN_REF) if repo.work_tree else None
        self._store = LenientStore(repo.store)

    @property
    def tips(self) -> list[str]:
        return list(filter(None, (self.remote_tip, self.local_tip)))

    @property
    def exists(self) -> bool:
        return bool(self.remote_tip or self.local_tip or self._kept)

    @property
    def is_published(self) -> bool:
        """Whether the remote has a board, or had one that this clone saw."""
        return bool(self.remote_tip or (self.remote and self._kept and not self.local_tip))

    def votes(self, decision_id: str) -> "list[Vote]":
        """Return the votes under an id that some key has signed. The policy says which count."""
        from git_agent.board.entries import is_authentic
        from git_agent.records.vote import Vote

        kinds = (layout.VOTES, layout.NOES)
        found = (vote for kind in kinds for vote in self._about(Vote, kind, decision_id))
        return list(filter(is_authentic, found))

    def noes(self, topic: str | None = None) -> "list[Vote]":
        """Return the noes that may bear on a gate's topic, a mission or a waitpoint, or else all.

        Their signatures are left for the caller to verify, since most will not matter to it.
        """
        files = files_under(self.binding.folder(layout.NOES)) if topic is None else self._on(topic)
        return [vote for vote in self._signed(files) if vote.statement.verdict != "approve"]

    def approvals(self, topic: str) -> "list[Vote]":
        """As `noes`, for the approvals that choose an option for a gate, or resume a mission."""
        return [one for one in self._signed(self._on(topic)) if one.statement.verdict == "approve"]

    def _on(self, topic: str) -> set[File]:
        paths = (layout.folder(layout.TOPICS, one) for one in (topic, layout.ANY_TOPIC))
        return {file for path in paths for file in files_under(self.binding.folder(path), 1)}

    def _signed(self, files: set[File]) -> "list[Vote]":
        from git_agent.records.vote import Vote

        found = (vote for vote, _ in self.read(Vote, sorted(files)))
        return [vote for vote in found if vote.signature and not vote.statement.redacted_from]

    def uses(self, question: "Question") -> "list[BoardUse]":
        from git_agent.board.entries import BoardUse

        found = self._about(BoardUse, layout.USES, question.decision_id)
        return [use for use in found if use.question == question.key]

    def claim(self, mission_id: str, milestone_id: str) -> "Claim | None":
        """Return the claim that holds a milestone, unless it has been released."""
        claim = self.last_claim(mission_id, milestone_id)
        return claim if claim and not claim.released else None

    def last_claim(self, mission_id: str, milestone_id: str) -> "Claim | None":
        return self._claim_at(self.tree, layout.file(layout.CLAIMS, mission_id, milestone_id))

    def claims(self, mission_id: str | None = None) -> "list[Claim]":
        """Return the claims that are held, in one mission or in all."""
        from git_agent.board.entries import Claim

        kind = layout.CLAIMS
        found = self._about(Claim, kind, mission_id) if mission_id else self._all(Claim, kind)
        return [claim for claim in found if not claim.released]

    def questions(self, decision_id: str) -> "list[QuestionCopy]":
        """Return each question that was published under this exact id, open or not."""
        from git_agent.board.entries import QuestionCopy

        return self._about(QuestionCopy, layout.QUESTIONS, decision_id)

    def open_questions(self, decision_id: str | None = None) -> "list[QuestionCopy]":
        """Return the questions that nobody has closed. Votes may have settled one since."""
        from git_agent.board.entries import QuestionCopy, question_path

        def path_of(copy: QuestionCopy, _: File) -> str:
            return question_path(layout.OPEN, copy.question)

        if decision_id:
            files = files_under(self.tree.folder(layout.folder(layout.OPEN, decision_id)), 1)
        else:
            files = files_under(self.tree.folder(layout.OPEN))
        return self._placed(QuestionCopy, self.tree, files, path_of)

    def decision_ids(self, *kinds: str) -> set[str]:
        """Return the names that questions, or other kinds, are filed under, without reading any."""
        names: set[str] = set()
        for kind in kinds or [layout.QUESTIONS]:
            folder = self._root_of(kind).folder(kind)
            folder.read_folders(folder.entries)
            shards = {one.oid or id(one): one for one in map(folder.folder, folder.entries)}
            names.update(name for shard in shards.values() for name in shard.entries)
        return names

    def comments_under(self, decision_id: str) -> "list[Comment]":
        """Return the comments on any question with this id, oldest first."""
        from git_agent.board.entries import Comment
        from git_agent.records.model import instant

        found = self._about(Comment, layout.COMMENTS, decision_id)
        return sorted(found, key=lambda one: instant(one.at))

    def thread(self, decision: "Decision", project: str) -> "list[Comment]":
        """Return the comments on a decision and on its earlier versions, oldest first."""
        from git_agent.records.vote import Question

        found = self.comments_under(decision.id) if self.exists else []
        copies = self.questions(decision.id) if found else []
        earlier = (one.decision for one in copies if one.decision.created_at == decision.created_at)
        keys = {Question.of(one, project).key for one in (decision, *earlier)}
        return [one for one in found if one.question in keys]

    def exits(self, question: "Question") -> "list[CommandExit]":
        """Return how each run of an approved command ended, oldest first."""
        from git_agent.board.entries import CommandExit
        from git_agent.records.model import instant

        found = self._about(CommandExit, layout.EXITS, question.decision_id)
        about_it = (one for one in found if one.question == question.key)
        return sorted(about_it, key=lambda one: instant(one.at))

    def version_of(self, kind: str, id: str | None = None) -> str:
        """Return a name that changes with the entries of a kind, under one id or under all."""
        node = self._root_of(kind).find(layout.folder(kind, id) if id else kind)
        return "-" if node is None else node.oid or " ".join(self.tips)

    @cached_property
    def binding(self) -> Folder:
        """Every vote and use that the board ever held, as far as this repository has seen."""
        return seen.gather(self.repo, self.tips, self._kept)

    def recall_earlier_tips(self) -> None:
        """Also count what a plain `git fetch` brought, and a later one took away unread."""
        earlier = self.repo.earlier_values(self.tracking_ref) if self.remote_tip else ()
        self.binding = seen.gather(self.repo, [*self.tips, *earlier], self._kept)

    @cached_property
    def base(self) -> Folder:
        """The tree that the next shared commit builds on."""
        return Folder(self._store, self.remote_tip or self.local_tip)

    @cached_property
    def tree(self) -> Folder:
        return self.base.with_entries(self.unshared)

    @cached_property
    def unshared(self) -> dict[str, File]:
        """The files of the local branch that belong on the remote's board, and are not there."""
        return {path: file for path, file in self._local.items() if not self._winner_at(path)}

    @property
    def lost_claims(self) -> "list[Claim]":
        """The remote's claims that beat one made here while the remote was out of reach."""
        return list(filter(None, map(self._winner_at, self._local)))

    @cached_property
    def _local(self) -> dict[str, File]:
        local, remote = self.local_tip, self.remote_tip
        if not local or not remote or self.repo.is_ancestor(local, remote):
            return {}
        return not_in(self.base, Folder(self._store, local), layout.KINDS)

    def _winner_at(self, path: str) -> "Claim | None":
        if layout.kind_of(path) != layout.CLAIMS:
            return None
        ours = self._claim_at(Folder(self._store, self.local_tip), path)
        theirs = self._claim_at(self.base, path)
        return None if ours and theirs and ours.may_replace(theirs) else theirs

    def _claim_at(self, root: Folder, path: str) -> "Claim | None":
        from git_agent.board.entries import Claim, path_of

        file = root.file(path)
        found = self.read(Claim, [file] if file and file.is_regular else [])
        return next((claim for claim, file in found if path_of(claim, file) == path), None)

    def read(self, model: type[E], files: Iterable[File]) -> Iterator[tuple[E, File]]:
        """Yield each of the files that holds such an entry."""
        from git_agent.board.entries import parse

        by_oid = {file.oid: file for file in files}
        for oid, content in self.repo.store.blobs(by_oid):
            if entry := parse(model, content):
                yield entry, by_oid[oid]

    def _root_of(self, kind: str) -> Folder:
        return self.binding if kind in (*layout.BINDING, layout.TOPICS) else self.tree

    def _about(self, model: type[E], kind: str, id: str) -> list[E]:
        root = self._root_of(kind)
        return self._placed(model, root, files_under(root.folder(layout.folder(kind, id)), 1))

    def _all(self, model: type[E], kind: str) -> list[E]:
        root = self._root_of(kind)
        return self._placed(model, root, files_under(root.folder(kind)))

    def _placed(
        self,
        model: type[E],
        root: Folder,
        files: Iterable[File],
        path_of: Callable[[E, File], str] | None = None,
    ) -> list[E]:
        """Return the entries that lie at their own paths, in the order of those."""
        from git_agent.board import entries

        home = path_of or entries.path_of
        found = ((home(entry, file), entry, file) for entry, file in self.read(model, files))
        placed = {path: entry for path, entry, file in found if root.file(path) == file}
        return [placed[path] for path in sorted(placed)]
