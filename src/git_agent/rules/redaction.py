"""Apply signed redactions. They change frozen records, so other rules judge from after them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from git_agent.records import codec, gate_subject, layout
from git_agent.records.change_set import ChangeSet
from git_agent.records.codec import Unreadable
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import Scheme
from git_agent.records.import_manifest import ImportManifest
from git_agent.records.model import Model
from git_agent.records.policy import Policy
from git_agent.records.redaction import Redaction, Span, text_digest
from git_agent.records.secret_detector import MASK
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Vote
from git_agent.rules.change import Change
from git_agent.rules.spending import newly_used, spending_objection


def after_redactions(change: Change) -> Change:
    """Return the change as if `before` already lacked what a signed redaction in it removes."""
    approved = [
        redaction
        for decision in newly_used(change)
        if (redaction := redaction_of(decision, change.after))
        and change.authority.policy.needs_signatures
        and not spending_objection(change, decision)
    ]
    if not approved:
        return change
    before, *others = (redacted(one, approved) for one in (change.before, *change.other_parents))
    return replace(change, before=before, other_parents=tuple(others))


def redaction_of(decision: Decision, snapshot: Snapshot) -> Redaction | None:
    digest = gate_subject.name_in(decision.gate, Scheme.REDACT)
    return snapshot.load(Redaction, layout.redaction(digest)) if digest else None


def redactions_made(snapshot: Snapshot) -> list[Redaction]:
    """Return the redactions whose approval is marked as used, valid or not."""
    return [
        redaction
        for redaction in snapshot.all(Redaction)
        for decision in snapshot.decisions_about(gate_subject.redaction(redaction.digest))
        if snapshot.is_used(decision.id)
    ]


# These are named by the digest of their content, so a changed one would be another file.
_UNCHANGEABLE = (Policy, ChangeSet, ImportManifest, Redaction)

Rewrite = Callable[[str, str], str]
"""Takes the name of a field or a line, and its text. Returns the new text."""


class Passage(NamedTuple):
    path: str
    name: str
    text: str


def can_redact(path: str) -> bool:
    place = layout.place_of(path)
    return place is not None and place.model not in _UNCHANGEABLE


def passages(snapshot: Snapshot, path: str) -> list[Passage]:
    """Return each field of a record, or each line of a page."""
    found = []

    def collect(name: str, text: str) -> str:
        found.append(Passage(path, name, text))
        return text

    _rewritten(snapshot, path, collect)
    return found


def cut_passages(snapshot: Snapshot, redaction: Redaction) -> Iterator[tuple[Passage, list[Span]]]:
    spans = {cut.text: cut.spans for cut in redaction.cuts}
    for path in redaction.paths:
        for passage in passages(snapshot, path):
            if found := spans.get(text_digest(redaction.salt, path, passage.text)):
                yield passage, found


def redacted(snapshot: Snapshot, redactions: Sequence[Redaction]) -> Snapshot:
    """Return the snapshot without the text that the redactions name."""
    pending = list(redactions)
    # A later redaction names a text as an earlier one left it, so take whichever fits next.
    while fitting := next((one for one in pending if any(cut_passages(snapshot, one))), None):
        pending.remove(fitting)
        for path in fitting.paths:
            snapshot = _with_cuts(snapshot, fitting, path)
    return snapshot


def without(text: str, spans: Sequence[Span]) -> str:
    for start, end in reversed(spans):
        text = text[:start] + MASK + text[end:]
    return text


def _with_cuts(snapshot: Snapshot, redaction: Redaction, path: str) -> Snapshot:
    spans = {cut.text: cut.spans for cut in redaction.cuts if cut.path == path}

    def cut(_: str, text: str) -> str:
        return without(text, spans.get(text_digest(redaction.salt, path, text), ()))

    content = _rewritten(snapshot, path, cut)
    if content is None:
        return snapshot
    result = snapshot.with_files({path: snapshot.blob_cache.add(content)})
    return snapshot if result.problem(path) else result


def _rewritten(snapshot: Snapshot, path: str, rewrite: Rewrite) -> bytes | None:
    """Return a file's new content, or None if it stays as it is or would no longer be valid."""
    file, stored = snapshot.file(path), snapshot.parse(path)
    if not file or not can_redact(path) or isinstance(stored, Unreadable):
        return None
    try:
        if stored:
            return _rewritten_record(stored, rewrite)
        return _rewritten_page(snapshot.blob_cache.read(file), rewrite)
    except Unreadable:
        return None


def _rewritten_record(stored: Model, rewrite: Rewrite) -> bytes | None:
    def visit(value: Any, name: str) -> Any:
        if isinstance(value, dict):
            return {key: visit(inner, f"{name}.{key}") for key, inner in value.items()}
        if isinstance(value, list):
            return [visit(inner, f"{name}.{index}") for index, inner in enumerate(value)]
        is_text = isinstance(value, str) and not name.endswith(".signature")
        return rewrite(name[1:], value) if is_text else value

    old = stored.as_json()
    new = visit(old, "")
    if new == old:
        return None
    if isinstance(stored, Vote):
        new["statement"]["redacted_from"] = stored.statement.digest
    return codec.dump(codec.validate(type(stored), new, ""))


def _rewritten_page(content: bytes, rewrite: Rewrite) -> bytes | None:
    lines = []
    for number, line in enumerate(content.splitlines(keepends=True), 1):
        bare = line.rstrip(b"\r\n")
        text = rewrite(f"line {number}", bare.decode(errors="surrogateescape"))
        lines.append(text.encode(errors="surrogateescape") + line[len(bare) :])
    return new if (new := b"".join(lines)) != content else None
