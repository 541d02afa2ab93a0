"""A merge, rebase, cherry-pick, revert or `am` that git has stopped in the middle of."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from git_agent.git.checkout import operation_in_progress
from git_agent.git.message_file import with_trailers_above_comments
from git_agent.git.process import as_bytes, as_text, nul_terminated
from git_agent.git.repository import Repository
from git_agent.git.resolve_journal import ResolveJournal, replace_file
from git_agent.git.write_objects import write_commit, write_tree
from git_agent.names import ROOT
from git_agent.records import resolve_notes
from git_agent.records.tree import File

_PICKED = {"rebase": "REBASE_HEAD", "cherry-pick": "CHERRY_PICK_HEAD"}
# Which of these becomes the commit's message depends on how the user goes on.
_MESSAGES = (
    *("MERGE_MSG", "rebase-apply/final-commit", "rebase-merge/message"),
    *("rebase-merge/message-squash", "rebase-merge/message-fixup"),
)
_TODO_LISTS = ("rebase-merge/git-rebase-todo", "sequencer/todo")
_PICK = re.compile(r"^((?:p|pick|r|reword|e|edit|s|squash|f|fixup)(?: -[Cc])? )([0-9a-f]+)\b", re.M)
# A squash indents its commits' messages. Their notes are about earlier merges, not this one.
_QUOTED_NOTE = re.compile(rf"^    {resolve_notes.KEY}:.*\n", re.M)
_SQUASHED = re.compile(r"^commit ([0-9a-f]{40,64})\b", re.M)


@dataclass
class StoppedOperation:
    repo: Repository
    name: str | None
    """None where git keeps no mark, as after `merge --squash` or `stash pop`."""
    _edited: dict[str, str] = field(default_factory=dict)
    """The texts that `settle` will write to git's own files."""

    @classmethod
    def find(cls, repo: Repository) -> "StoppedOperation | None":
        name = operation_in_progress(repo)
        stopped = cls(repo, None if name == "bisect" else name)
        return stopped if stopped.name or stopped.squashed or stopped.conflicts else None

    @cached_property
    def merged(self) -> list[str]:
        """The parents of the coming commit besides HEAD."""
        return self._read("MERGE_HEAD").split()

    @cached_property
    def squashed(self) -> str | None:
        newest = _SQUASHED.search(self._read("SQUASH_MSG"))
        return newest[1] if newest and not self.name else None

    @cached_property
    def picked(self) -> str | None:
        mark = _PICKED.get(self.name or "")
        return self.repo.find_commit(mark) if mark and not self.merged else None

    @cached_property
    def stages(self) -> list[dict[str, File]]:
        """Return the index under .agent: merged files, then base, ours and theirs."""
        stages: list[dict[str, File]] = [{}, {}, {}, {}]
        for row in self.repo.git.run("ls-files", "--stage", "-z", "--", ROOT).split("\0")[:-1]:
            details, _, path = row.partition("\t")
            mode, oid, stage = details.split()
            stages[int(stage)][path] = File(mode, oid)
        return stages

    @property
    def conflicts(self) -> set[str]:
        return {path for stage in self.stages[1:] for path in stage}

    @property
    def unapplied_patch(self) -> Path | None:
        """Return the patch of which `git am` has applied nothing.

        Without --3way, `am` gives up on the whole patch, the code included.
        """
        is_untouched = self.name == "am" and self._stages_nothing()
        return self.repo.git_dir / "rebase-apply/patch" if is_untouched else None

    def conflicts_left(self) -> list[str]:
        rows = self.repo.git.run("ls-files", "--unmerged", "-z").split("\0")[:-1]
        return sorted({row.partition("\t")[2] for row in rows})

    def way_on(self) -> str:
        if not self.name:
            return "git commit"
        return f"git {self.name} {'--skip' if self.is_empty() else '--continue'}"

    def way_back(self) -> str:
        return f"git {self.name} --abort" if self.name else "git reset --merge"

    def is_empty(self) -> bool:
        """Tell whether nothing is left of the commit that git is applying."""
        return bool(self.name) and not self.merged and self._stages_nothing()

    def commit_nothing(self, message: str) -> str:
        head = self.repo.commit("HEAD")
        commit = write_commit(self.repo, f"{head}^{{tree}}", [head], message)
        self.repo.git.run("update-ref", "-m", "git agent: resolve", "HEAD", commit, head)
        return commit

    def settle(self, files: Mapping[str, File | None]) -> None:
        """Stage these files, and write the edited message and picks."""
        texts = {name: [self._on_disk(name), text] for name, text in self._edited.items()}
        journal = ResolveJournal(self.repo.head(), dict(files), texts)
        journal.write(self.repo)
        self.finish(journal)

    @cached_property
    def unfinished(self) -> ResolveJournal | None:
        """What is left of a `settle` that was killed after it had staged its files."""
        journal = ResolveJournal.read(self.repo)
        if not journal or journal.head != self.repo.head():
            return None
        if any(self.stages[0].get(path) != file for path, file in journal.files.items()):
            return None
        texts = journal.texts.items()
        left = {name: [old, new] for name, (old, new) in texts if self._on_disk(name) == old != new}
        return journal._replace(texts=left) if left else None

    def finish(self, journal: ResolveJournal) -> None:
        self._stage(journal.files)
        for name, (_, text) in journal.texts.items():
            replace_file(self.repo.git_dir / name, as_bytes(text))

    def _stage(self, files: Mapping[str, File | None]) -> None:
        """Write these files to the index and the work tree, and leave every other path alone."""
        git = self.repo.git
        write_tree(self.repo, None, {path: file for path, file in files.items() if file})
        if gone := [path for path, file in files.items() if not file]:
            options = ("--force", "--quiet", "--sparse", "--ignore-unmatch", "--pathspec-file-nul")
            git.run("rm", *options, "--pathspec-from-file=-", input=nul_terminated(gone))
        kept = {path: file for path, file in files.items() if file}
        rows = (f"{file.mode} {file.oid}\t{path}" for path, file in kept.items())
        git.run("update-index", "-z", "--index-info", input=nul_terminated(rows))
        git.run("checkout-index", "--force", "--index", "-z", "--stdin", input=nul_terminated(kept))

    def message(self) -> str:
        """Return the coming commit's message, with the edits that a killed `settle` still owes."""
        owed = self.unfinished.texts if self.unfinished else {}
        texts = (owed[name][1] if name in owed else self._read(name) for name in self._messages())
        return _QUOTED_NOTE.sub("", next(texts, ""))

    def reword(self, edit: Callable[[str], str], trailers: Sequence[str]) -> None:
        for name in self._messages():
            text = edit(self._read(name))
            self._edited[name] = with_trailers_above_comments(self.repo, text, trailers)

    def coming_picks(self) -> list[str]:
        """Return the commits that git will apply after this one."""
        found = (pick[2] for name in _TODO_LISTS for pick in _PICK.finditer(self._read(name)))
        commits = self.repo.git.run("rev-parse", *found).split()
        return [commit for commit in commits if commit != self.picked]

    def replace_picks(self, copies: Mapping[str, str]) -> None:
        def replaced(pick: re.Match[str]) -> str:
            return pick[1] + next(
                (new for old, new in copies.items() if old.startswith(pick[2])), pick[2]
            )

        for name in filter(self._read, _TODO_LISTS):
            self._edited[name] = _PICK.sub(replaced, self._read(name))

    def _stages_nothing(self) -> bool:
        return not self.repo.git.run("diff-index", "--cached", "--name-only", "HEAD")

    def _messages(self) -> list[str]:
        names = ("SQUASH_MSG",) if self.squashed else _MESSAGES
        return [name for name in names if (self.repo.git_dir / name).exists()]

    def _read(self, name: str) -> str:
        return self._edited.get(name) or self._on_disk(name)

    def _on_disk(self, name: str) -> str:
        file = self.repo.git_dir / name
        return as_text(file.read_bytes()) if file.exists() else ""
