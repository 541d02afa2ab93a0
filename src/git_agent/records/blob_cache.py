"""Parse blobs into models, once for each version however many commits hold it."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from git_agent.records import codec, layout
from git_agent.records.codec import TooLarge, Unreadable
from git_agent.records.model import Model, sha256
from git_agent.records.policy import Policy
from git_agent.records.tree import REGULAR, File, Store

_PAGES_KEPT, _SHORT_PAGE_BYTES = 2_000, 8_000


Sift = Callable[[str, set[str], Callable[[set[str]], set[str]]], set[str]]
"""Returns those blobs that a named test returns. It may skip any that has failed it before."""


class NotAFile(Unreadable):
    pass


class Misplaced(Unreadable):
    pass


class BlobCache:
    def __init__(self, store: Store, object_format: str = "sha1") -> None:
        self.store = store
        self._object_format = object_format
        self.unwritten: dict[str, bytes] = {}
        """Blobs that exist only in memory until a commit needs them."""
        self._pages: dict[str, bytes] = {}
        """Markdown that was read ahead, since it has no model to keep."""
        self._parsed: dict[tuple[str, File], Model | Unreadable] = {}
        self._searched: dict[str, dict[str, bool]] = {}
        self.sift: Sift = lambda _, oids, test: test(oids)
        """`ProjectView` puts the cache here. No rule uses it."""

    def add(self, data: bytes) -> File:
        blob = b"blob %d\0%b" % (len(data), data)
        oid = hashlib.new(self._object_format, blob, usedforsecurity=False).hexdigest()
        self.unwritten[oid] = data
        return File(REGULAR, oid)

    def read(self, file: File) -> bytes:
        if not file.is_regular:
            raise NotAFile("it is a symbolic link or a submodule, and those are never followed")
        if file.oid in self.unwritten:
            return self.unwritten[file.oid]
        if file.oid in self._pages:
            return self._pages[file.oid]
        ((_, content),) = self.store.blobs([file.oid])
        if isinstance(content, int):
            raise TooLarge.of_size(content)
        return content

    def parse(self, path: str, file: File) -> Model | Unreadable:
        if (path, file) not in self._parsed:
            self._parsed[path, file] = self._attempt(path, file, None)
        return self._parsed[path, file]

    def prefetch(self, files: Iterable[tuple[str, File]]) -> None:
        """Read many files with one request to the store, in place of a round trip for each."""
        wanted = {
            file.oid: (path, file, place.model)
            for path, file in files
            if (path, file) not in self._parsed
            and file.is_regular
            and file.oid not in self.unwritten
            and file.oid not in self._pages
            and (place := layout.place_of(path))
        }
        if len(self._pages) > _PAGES_KEPT:
            self._pages.clear()
        for oid, content in self.store.blobs(wanted) if wanted else ():
            path, file, model = wanted[oid]
            if isinstance(content, bytes) and model:
                self._parsed[path, file] = self._attempt(path, file, content)
            elif isinstance(content, bytes) and len(content) < _SHORT_PAGE_BYTES:
                self._pages[oid] = content

    def search(self, files: Sequence[File], pattern: str, *, may_use_cache: bool) -> set[str]:
        """Return the ids of the JSON files that may match a pattern of lower-case ASCII words."""
        known = self._searched.setdefault(pattern, {})
        # JSON may spell a letter as an escape, so a file with such an escape counts too.
        words = re.compile(rf"{pattern}|\\u00[2-7]".encode())

        def matching(oids: set[str]) -> set[str]:
            new = oids - known.keys()
            in_memory = [(oid, self.unwritten[oid]) for oid in new & self.unwritten.keys()]
            for oid, content in chain(in_memory, self.store.blobs(new - self.unwritten.keys())):
                known[oid] = isinstance(content, bytes) and bool(words.search(content.lower()))
            return set(filter(known.__getitem__, oids))

        regular = {file.oid for file in files if file.is_regular}
        return self.sift(pattern, regular, matching) if may_use_cache else matching(regular)

    def _attempt(self, path: str, file: File, content: bytes | None) -> Model | Unreadable:
        try:
            return parse_file(path, self.read(file) if content is None else content)
        except Unreadable as problem:
            return problem.with_traceback(None)


def parse_file(path: str, content: bytes) -> Model:
    place = layout.place_of(path)
    assert place and place.model, f"{path} holds no model"
    text = codec.decode(content)
    if place.model is Policy:
        parsed: Model = codec.validate(Policy, codec.parse_toml(text), text)
        is_proposal = path.lower() != layout.POLICY
        home = layout.proposed_policy(sha256(text)) if is_proposal else layout.POLICY
    else:
        parsed = codec.validate(place.model, codec.parse_json(text), text)
        home = layout.path_of(parsed)
    if home != path:
        raise Misplaced(f"its content belongs at {home}")
    return parsed
