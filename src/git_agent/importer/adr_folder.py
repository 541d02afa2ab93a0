"""Convert a folder of ADRs into architecture decisions that point at their files."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath

from git_agent.importer.adr import PARSERS, Adr
from git_agent.importer.adr_links import Links
from git_agent.importer.adr_reasoning import (
    choice_in,
    option_named,
    options_in,
    outcome_in,
    rationale_in,
)
from git_agent.importer.dates import time_in
from git_agent.importer.decisions import settle_successions, with_verdict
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
