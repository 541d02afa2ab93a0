"""Copy the source's own files into the commit, byte for byte, unless one holds a credential."""

import hashlib
import re
from collections.abc import Mapping

from git_agent.errors import Refused
from git_agent.git.process import as_text
from git_agent.importer.origin import ORIGINALS, Origin
from git_agent.importer.summary import FileRow
from git_agent.importer.triage import Triage
from git_agent.records import layout
from git_agent.records.codec import Unreadable
from git_agent.records.import_manifest import ImportManifest
from git_agent.records.model import Model
from git_agent.records.secret_detector import find_secrets
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File

_ATTRIBUTES = f"{ORIGINALS}/.gitattributes"
_MISSION_FOLDER = re.compile(r"missions/[^/]*/(?!handoffs/)", re.I)


class Copies:
    """Chooses where each copied file goes, and notes why any other is left out."""

    def __init__(
        self, here: Snapshot, origin: Origin, records: Triage, refused: Mapping[str, str]
    ) -> None:
        self.files: dict[str, File | None] = {}
        self.digests: dict[str, str] = {}
        self.in_the_way: set[str] = set()
        """The source's files at paths that the commit writes. It keeps all their content."""
        self.kept: list[FileRow] = []
        self.left = dict(records.reasons)
        self._here, self._origin, self._refused = here, origin, refused
        self._new = {_unit(one.path) for one in records.new}
        standing = [*(one.path for one in records.adopted), *(row.path for row in records.present)]
        self._failed = set(map(_unit, records.reasons)) - self._new - set(map(_unit, standing))
        self._copied = {pair for one in here.all(ImportManifest) for pair in one.files.items()}

    def add(self, path: str, home: str | None) -> None:
        own = f"{layout.ROOT}/{path}" if self._origin.is_in_place else None
        if own and not home and (_unit(path) in self._failed or own in self._refused):
            why = self.left.get(path) or self._refused.get(own, "its mission was not imported")
            self.left[path] = f"{why}; mend it and import again"
            return
        try:
            if not self._is_here(path, home, own):
                self._copy(path, home, own)
            self.left.pop(path, None)
        except Unreadable as problem:
            self.left[path] = problem.cause

    def _is_here(self, path: str, home: str | None, own: str | None) -> bool:
        here = self._here
        if own and here.file(own) and (own == home or isinstance(here.parse(own), Model)):
            return True
        if own and _unit(path) in self._new:
            return False
        content = self._origin.folder.read(path)
        is_at_home = home is not None and here.file(home) == here.blob_cache.add(content)
        return is_at_home or (path, hashlib.sha256(content).hexdigest()) in self._copied

    def _copy(self, path: str, home: str | None, own: str | None) -> None:
        here, origin, content = self._here, self._origin, self._origin.folder.read(path)
        file = here.blob_cache.add(content)
        text = as_text(content)
        if not (own and here.file(own) == file) and (secrets := find_secrets(text)):
            line = text.count("\n", 0, secrets[0].start) + 1
            cause = f"{origin.name}/{path}:{line} holds what looks like a secret"
            raise Refused(f"{cause}, so nothing was written", "take it out, and import again")
        if own:
            self.files.setdefault(own, None)
            self.in_the_way.add(own)
        at = home if home and (home == own or self._is_free(home)) else origin.original_of(path)
        if at == home and b"\r\n" in content and origin.has_its_line_ends_converted(at):
            # Or git would show the page as modified from the start.
            self.files[at] = here.blob_cache.add(content.replace(b"\r\n", b"\n"))
            at = origin.original_of(path)
        if at != home and not here.file(_ATTRIBUTES):
            self.files[_ATTRIBUTES] = here.blob_cache.add(b"* -text -filter\n")
        self.files[at], self.digests[path] = file, hashlib.sha256(content).hexdigest()
        what = "a page" if at == home and at.endswith(".md") else "the original"
        self.kept.append(FileRow(path, at, self.left.get(path, what)))

    def _is_free(self, home: str) -> bool:
        """Tell whether a path is unused, and outside any mission of ours with the same id."""
        mission = home.split("/")[2] if home.startswith(f"{layout.ROOT}/missions/") else None
        is_foreign = self._here.mission(mission) and mission not in self._here.imported
        is_taken = self._here.file(home) or self._origin.lies_on_disk(home) or home in self.files
        return not is_foreign and not is_taken and home not in self._refused


def _unit(path: str) -> str:
    """Return what is converted as a whole: a file, or the folder of a mission."""
    folder = _MISSION_FOLDER.match(path)
    return folder[0] if folder else path
