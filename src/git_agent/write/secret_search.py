"""Find where the records hold a secret."""

import json
import re
from collections.abc import Collection, Iterable, Iterator

from git_agent.records import markdown
from git_agent.records.redaction import Cut, Redaction, Span, text_digest
from git_agent.records.secret_detector import find_secrets, masked
from git_agent.records.snapshot import Snapshot
from git_agent.rules.redaction import Passage, can_redact, cut_passages, passages, without
from git_agent.text import clip, one_line, same_line

SHORTEST = 6
"""A shorter text is more likely a coincidence than a copy of the secret."""
_CONTEXT = 60
_CLIPPED = 200


def plan_redaction(snapshot: Snapshot, salt: str, secret: str | None) -> Redaction:
    """Return the cuts that remove the secret or, with none given, all that the detector finds."""
    paths = sorted(path for path, _ in snapshot.records.files() if can_redact(path))
    texts = [passage for path in paths for passage in passages(snapshot, path)]
    detected = {} if secret else {passage: find_secrets(passage.text) for passage in texts}
    values = {secret} if secret else {one.value for found in detected.values() for one in found}
    spellings = _spellings(values)
    cuts = {}
    for passage in texts:
        spans = [(one.start, one.end) for one in detected.get(passage, ())]
        if spans := _joined([*spans, *_copies(passage.text, spellings)]):
            digest = text_digest(salt, passage.path, passage.text)
            cuts[digest] = Cut(path=passage.path, text=digest, spans=spans)
    return Redaction(schema_version=2, salt=salt, cuts=list(cuts.values()))


def beyond_redaction(snapshot: Snapshot, secret: str | None) -> list[str]:
    """Return the files under .agent that hold a secret, and that no redaction can change."""
    paths = sorted(path for path, _ in snapshot.records.files() if not can_redact(path))
    texts = {path: snapshot.text(path) or "" for path in paths}
    if secret:
        return [path for path in paths if any(_copies(texts[path], _spellings([secret])))]
    return [path for path in paths if find_secrets(texts[path])]


def describe(snapshot: Snapshot, redaction: Redaction) -> list[str]:
    """Return a line for each cut, which shows the text around it and never what is removed."""
    found = list(cut_passages(snapshot, redaction))
    lines = [_described(passage, spans) for passage, spans in found]
    shown = {text_digest(redaction.salt, one.path, one.text) for one, _ in found}
    unseen = sorted({cut.path for cut in redaction.cuts if cut.text not in shown})
    return [
        *lines,
        *(f"Redact text of {path} that is NOT SHOWN: it is not here" for path in unseen),
    ]


def _described(passage: Passage, spans: list[Span]) -> str:
    kinds = {(one.start, one.end): one.kind for one in find_secrets(passage.text)}
    what = ", ".join(
        kinds.get((start, end), f"{end - start} characters of no known form")
        for start, end in spans
    )
    start = max(0, spans[0][0] - _CONTEXT)
    text = clip(same_line(masked(without(passage.text, spans))[start:]), 300)
    return f"Redact {passage.name} of {passage.path} ({what}), leaving: {'...' * (start > 0)}{text}"


def _spellings(values: Iterable[str]) -> set[str]:
    """Return each value as a record, a page or a gate would spell it, and each of its lines."""
    parts = {part.strip() for value in values for part in (value, *value.splitlines())}
    return {
        spelling
        for part in parts
        if len(part) >= SHORTEST
        for spelling in (part, one_line(part), markdown.inline(part), json.dumps(part)[1:-1])
    }


def _copies(text: str, spellings: Collection[str]) -> Iterator[Span]:
    for spelling in spellings:
        for found in re.finditer(re.escape(spelling[:SHORTEST]), text):
            copy = text[found.start() : found.start() + len(spelling)]
            # A run's event keeps only the beginning of a long question or command.
            is_cut_short = len(text) >= _CLIPPED and spelling.startswith(copy.removesuffix("..."))
            if copy == spelling or is_cut_short:
                yield found.start(), found.start() + len(copy)


def _joined(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
