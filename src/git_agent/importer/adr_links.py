"""Work out which ADR supersedes which, whichever of the two says so."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from git_agent.importer.adr import PARSERS, Adr
from git_agent.importer.adr_status import PARTLY, SUPERSEDED_BY, SUPERSEDES
from git_agent.importer.document import Line

_CLAUSE_END = re.compile(r";|\b(?:amend|extend|relate|see\b|super[sc]ede)", re.I)
_NUMBERS = re.compile(
    r"(?:^\W*|\bADR[-_ #]*|(?:,|\band|&) #?)(\d{1,9})(?!\d|[-/.]\d\d?[-/.]\d)", re.I
)
_SUFFIX = re.compile(rf"(?:{'|'.join(map(re.escape, PARSERS))}|\.html)$")


class Links:
    """Resolves the links, names and numbers by which ADRs refer to each other."""

    def __init__(self, adrs: Sequence[Adr]) -> None:
        self._adrs = adrs
        self._by_path = {adr.path.lower(): adr for adr in adrs}
        self._by_path |= {adr.location.as_posix().lower(): adr for adr in adrs}
        self._by_name: dict[str | int | None, list[Adr]] = defaultdict(list)
        for adr in adrs:
            self._by_name[adr.name.lower()].append(adr)
            self._by_name[adr.number].append(adr)
        numbered = (same for key, same in self._by_name.items() if isinstance(key, int))
        self._is_numbered_by_folder = any(
            len({one.location.parent for one in same}) > 1 for same in numbered
        )

    def successors(self) -> dict[str, Adr]:
        """Return each successor by the path of the ADR it replaces. A proposal replaces none."""
        found: dict[str, Adr] = {}
        for adr in self._adrs:
            if adr.status.state in ("approved", "superseded"):
                for line in adr.predecessors:
                    if not PARTLY.search(_without_titles(line)):
                        found |= {old.path: adr for old in self._named(adr, line, SUPERSEDES)}
        for adr in self._adrs:
            named = (new for line in adr.status_lines for new in self._named(adr, line))
            if adr.status.state == "superseded" and (successor := next(named, None)):
                found[adr.path] = successor
            elif any(PARTLY.search(_without_titles(line)) for line in adr.status_lines):
                found.pop(adr.path, None)
        return found

    def _named(self, adr: Adr, line: Line, verb: re.Pattern[str] = SUPERSEDED_BY) -> Iterator[Adr]:
        opening = verb.search(line.text)
        if not opening and not re.match(r"\W*super[sc]eded", line.text, re.I):
            return
        clause = line.text[opening.end() :] if opening else line.text.partition(" ")[2]
        own, *others = _CLAUSE_END.split(clause)
        if re.fullmatch(r"\W*(?:none|nothing|n/a)\W*", own, re.I):
            return
        linked = [one for link in line.links if (one := self._linked(adr, link))]
        names = [_SUFFIX.sub("", name.rstrip(".")) for name in re.findall(r"[\w.-]+", own.lower())]
        keys: list[str | int] = [*names, *map(int, _NUMBERS.findall(own))]
        spelled = [one for key in keys if (one := self._only(adr, key))]
        # A line's links may also belong to another clause, such as "amends".
        is_mixed = bool(others) or len(linked) > 1
        chosen = (spelled or linked[:1]) if is_mixed else (linked or spelled)
        yield from (one for one in chosen if one is not adr)

    def _linked(self, adr: Adr, link: str) -> Adr | None:
        target = unquote(link.partition("#")[0]).lower().rstrip("/")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(adr.path.lower()), target))
        name = _SUFFIX.sub("", posixpath.basename(target))
        found = self._by_path.get(path) or self._by_path.get(_SUFFIX.sub("", path))
        return found or self._only(adr, name)

    def _only(self, adr: Adr, key: str | int) -> Adr | None:
        """Return the one ADR with this name or number, looking in the same folder first."""
        anywhere = self._by_name.get(key, [])
        matches = [one for one in anywhere if one.location.parent == adr.location.parent]
        if not (isinstance(key, int) and self._is_numbered_by_folder):
            matches = matches or anywhere
        return matches[0] if len(matches) == 1 else None


def _without_titles(line: Line) -> str:
    """Drop linked titles, so that `Supersedes 4. Split into parts` does not read as partial."""
    return re.sub(r"\b\d+\. [^(;]*", "", line.text)
