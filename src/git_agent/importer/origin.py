"""Locate the folder to import, and choose the converter for it."""

import hashlib
import os
import shlex
from pathlib import Path

from git_agent.errors import BadUsage, Refused
from git_agent.git import index
from git_agent.git.repository import Repository
from git_agent.history.digest_lookup import proposal_digest_of
from git_agent.importer import adr_folder, agent_folder
from git_agent.importer.gitignore import GitignoreExemption, ignored_in_root
from git_agent.importer.source import ParsedSource, Source, SourceFolder
from git_agent.records import gate_subject, layout
from git_agent.records.decision import Gate
from git_agent.records.snapshot import Snapshot
from git_agent.text import command, counted, one_line

ORIGINALS = f"{layout.ROOT}/imports/originals"
MOST_RECORDS = 5_000


class Origin:
    """The folder to import, and where it lies in relation to this repository."""

    def __init__(self, repo: Repository, typed: Path, here: Snapshot) -> None:
        self._repo, self._typed, self._here = repo, typed, here
        self._top = repo.require_work_tree()
        self.folder = SourceFolder(repo.git, typed.resolve())
        root = self.folder.root
        self.inside = root.relative_to(self._top) if root.is_relative_to(self._top) else None
        self.is_in_place = self.inside == Path(layout.ROOT)
        self.name = one_line(self.inside.as_posix() if self.inside else root.name) or "/"
        """The name that is committed, so it holds no absolute path."""
        self.notices: list[str] = []
        self._uncommitted = 0

    def read(self) -> ParsedSource:
        reasons = dict(self.folder.passed_over)
        if (
            self.is_in_place
            and not self._is_nested
            and not GitignoreExemption.needed_in(self._repo)
        ):
            ignored = ignored_in_root(self._repo).intersection(self.folder.paths)
            reasons |= dict.fromkeys(ignored, "git ignores it")
        paths = [path for path in self.folder.paths if not self._is_ours(path)]
        source = Source(
            [path for path in paths if path not in reasons],
            self.folder.read,
            self.folder.commit_times,
        )
        if self.is_in_place or agent_folder.is_one(source):
            parsed = agent_folder.read(source, self._here)
        else:
            parsed = self._read_adrs(source)
        parsed.reasons |= reasons
        if len(parsed.conversions) > MOST_RECORDS:
            cause = f"it holds more than the {MOST_RECORDS:,} records that one import takes"
            raise Refused(cause, "import a part of them at a time")
        return parsed

    def require_writable(self) -> None:
        root, folder = layout.ROOT, self._top / layout.ROOT
        if folder.is_symlink():
            cause = f"{root} is a symbolic link, so this repository cannot hold its files"
            outside, step = shlex.quote(str(folder.readlink())), f"rm {root}"
        elif self._is_nested:
            cause = f"{root} is a git repository of its own, so this one cannot hold its files"
            outside = shlex.quote(f"../{self._top.name}-agent")
            step = f"mv {root} {outside}"
        else:
            return
        if self._repo.snapshot(self._repo.head()).file(root):
            step += f" && git commit -m 'chore: unlink {root}' {root}"
        raise Refused(
            cause,
            f"from the top of the work tree: {step} && git agent import {outside}",
            f"all that is not a record stays in {outside}; copy back what you use",
        )

    def has_its_line_ends_converted(self, path: str) -> bool:
        """Tell whether git would rewrite CRLF here. `text=auto` and core.autocrlf leave it be."""
        text, eol = index.attributes(self._repo, path, "text", "eol")
        return text == "set" or (text == "unspecified" and eol != "unspecified")

    def original_of(self, path: str) -> str:
        """Return where a file's copy is kept. Another version of it gets a name of its own."""
        usual = Path(ORIGINALS, path)
        content, kept = self.folder.read(path), self._here.file(usual.as_posix())
        if kept and kept != self._repo.blob_cache.add(content):
            usual = usual.with_stem(f"{usual.stem}.{hashlib.sha256(content).hexdigest()[:8]}")
        return usual.as_posix()

    def lies_on_disk(self, path: str) -> bool:
        return os.path.lexists(self._top / path)

    @property
    def _is_nested(self) -> bool:
        return (self._top / layout.ROOT / ".git").exists()

    def _is_ours(self, path: str) -> bool:
        own = ("policy.toml", "imports", "changes", "verdicts", "redactions")
        return self.is_in_place and path.partition("/")[0] in own

    def _read_adrs(self, source: Source) -> ParsedSource:
        parsed = adr_folder.read(source, self._here, self._gate_of, self.folder.root.name)
        if not parsed.conversions:
            raise self._nothing_found(parsed)
        if self.inside is None:
            parsed.homes = dict.fromkeys(one.path for one in parsed.conversions)
        elif self._uncommitted:
            files = counted(self._uncommitted, "ADR")
            add = shlex.join(["git", "add", str(self._typed)])
            self.notices.append(f"decisions point at {files} not committed as read; {add}")
        return parsed

    def _gate_of(self, path: str) -> Gate:
        digest = gate_subject.proposal_digest(self.folder.read(path))
        if self.inside is None:
            return gate_subject.proposal(self.original_of(path), digest)
        where = (self.inside / path).as_posix()
        self._uncommitted += proposal_digest_of(self._repo, self._here.tree.file(where)) != digest
        return gate_subject.proposal(where, digest)

    def _nothing_found(self, parsed: ParsedSource) -> Exception:
        cause = f"{self._typed} is no {layout.ROOT} folder, and holds no ADR"
        nearby = (self._typed / layout.ROOT, self._typed / "..", self._typed / "../..")
        folders = (f for f in nearby if (f / "decisions").is_dir() or (f / "missions").is_dir())
        if folder := next((f for f in folders if f.resolve().name.endswith("agent")), None):
            return BadUsage(cause, command("import", str(folder)))
        reasons = (f"{path}: {why}" for path, why in list(parsed.reasons.items())[:5])
        return Refused(cause, *reasons, "give a folder of ADRs, such as docs/adr")
