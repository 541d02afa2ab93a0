"""Convert a folder of ADRs into architecture decisions that point at their files."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

from git_agent.importer.adr import PARSERS, Adr
from git_agent.importer.adr_reasoning import (
    choice_in,
    option_named,
    options_in,
    outcome_in,
    rationale_in,
)
from git_agent.importer.adr_status import PARTLY, SUPERSEDED_BY, SUPERSEDES
from git_agent.importer.dates import time_in
from git_agent.importer.decisions import settle_successions, with_verdict
from git_agent.importer.document import Line
from git_agent.importer.source import Conversion, ParsedSource, Source
from git_agent.records import gate_subject
from git_agent.records.codec import Unreadable
from git_agent.records.decision import Decision, Gate
from git_agent.records.gate_subject import Scheme
from git_agent.records.import_manifest import UNKNOWN, UNKNOWN_TIME
from git_agent.records.model import sha256
from git_agent.records.snapshot import Snapshot
from git_agent.text import clip


def read(source: Source, here: Snapshot, gate_of: Callable[[str], Gate], name: str) -> ParsedSource:
    """Convert every ADR, and give a reason for every other file. `name` is the folder's."""
    parsed = ParsedSource()
    adrs = list(_adrs(source, name, parsed))
    gates = {adr.path: gate_of(adr.path) for adr in adrs}
    ids, successors = _ids(adrs, gates, here), Links(adrs).successors()
    for adr in adrs:
        successor = ids[successors[adr.path].path] if adr.path in successors else None
        links = {"decision_id": ids[adr.path], "gate": gates[adr.path]}
        parsed.conversions.append(_convert(adr, source, links, successor))
    settle_successions(parsed.conversions, here)
    return parsed


def _adrs(source: Source, name: str, parsed: ParsedSource) -> Iterator[Adr]:
    # Documents come first, since only the first few reasons are shown when nothing is found.
    for path in sorted(source.paths, key=lambda path: not _is_document(path)):
        try:
            adr = Adr.parse(path, source.text(path) if _is_document(path) else "")
        except Unreadable as problem:
            parsed.reasons[path] = problem.cause
            continue
        if reason := adr.why_not_a_record(name):
            parsed.reasons[path] = reason
        else:
            yield adr


def _is_document(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in PARSERS


def _convert(
    adr: Adr, source: Source, links: dict[str, object], successor: str | None
) -> Conversion:
    state, note = adr.status
    if successor and state != "superseded":
        state, note = "superseded", f"{successor} says that it supersedes this one"
    notes = [note] if note else []
    outcome = outcome_in(adr.sections)
    options, choice = options_in(adr.sections), choice_in(outcome.partition("\n")[0])
    chosen = choice and (option_named(choice, options) or choice)
    if chosen and chosen not in options:
        options.append(chosen)
    elif not chosen:  # The listed options are then the ones that the ADR turns down.
        chosen = "approve"
        options = list(dict.fromkeys([chosen, *(options or ["reject", "revise"])]))
    dated = time_in(adr.date) or time_in(adr.name)
    created = dated or source.first_seen(adr.path)
    if adr.date and not time_in(adr.date):
        instead = "its name's" if dated else "unknown" if created == UNKNOWN_TIME else "git's"
        notes.append(f'its date "{clip(adr.date, 40)}" is not one clear day, so it is {instead}')
    decided = dated or source.last_seen(adr.path)
    fields = {
        "schema_version": 1,
        "type": "architecture",
        "requested_by": adr.authors or UNKNOWN,
        "prompt": adr.title,
        "options": options,
        "selected_option": chosen if state == "approved" else None,
        "resolved_by": adr.deciders,
        "resolved_at": decided,
        "rationale": rationale_in(adr.passages, outcome),
        "superseded_by_decision_id": successor,
        "created_at": created,
        "updated_at": decided,
    }
    return Conversion(adr.path, with_verdict(fields | links, state, notes), notes)


def _ids(adrs: Sequence[Adr], gates: dict[str, Gate], here: Snapshot) -> dict[str, str]:
    """Return an id for each path. An ADR imported before keeps its id, even if edited or moved."""
    decisions = here.all(Decision)
    taken = {decision.id.lower() for decision in decisions}
    known: dict[tuple[str, ...], str] = {}
    for decision in decisions:
        if decision.id in here.imported and (
            found := gate_subject.name_and_version(decision.gate, Scheme.PROPOSAL)
        ):
            marks = _marks(*found, decision.prompt)
            is_in_place = here.tree.file(found[0]) and not here.file(found[0])
            known |= dict.fromkeys(marks[:1] if is_in_place else marks, decision.id)
    wanted = {
        adr.path: _marks(
            *gate_subject.name_and_version(gates[adr.path], Scheme.PROPOSAL) or ("", ""), adr.title
        )
        for adr in adrs
    }
    ids: dict[str, str] = {}
    claimed: set[str] = set()
    for rank in range(3):
        for path, marks in wanted.items():
            if path not in ids and (id := known.get(marks[rank])) and id not in claimed:
                ids[path] = id
                claimed.add(id)
    for adr in adrs:
        if adr.path not in ids:
            id = _id_for(adr.name)
            while id.lower() in taken:
                id = f"{_id_for(adr.name)}-{sha256(id + gates[adr.path].resource_ref)[:6]}"
            ids[adr.path] = id
            taken.add(id.lower())
    return ids


def _marks(path: str, digest: str, title: str) -> list[tuple[str, ...]]:
    """Return what an ADR is recognised by, the surest first."""
    return [("path", path), ("content", digest), ("name", PurePosixPath(path).name, title)]


def _id_for(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    slug = "-".join(re.findall("[a-z0-9]+", plain.lower())) or "adr"
    return "D-" + (slug if len(slug) <= 40 else slug[:41].rpartition("-")[0] or slug[:40])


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
