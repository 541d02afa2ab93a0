"""Refuse to commit a secret, since history cannot take one back."""

from collections.abc import Iterable, Iterator, Mapping

from git_agent.errors import Refused
from git_agent.records import layout, markdown
from git_agent.records.codec import Unreadable
from git_agent.records.model import Model
from git_agent.records.policy import Policy
from git_agent.records.secret_detector import find_secrets, masked
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File

Field = tuple[str, str]
"""The name of a field, and its text."""


def require_no_secret(stored: Snapshot, fields: Iterable[Field]) -> None:
    """Refuse a secret that the records do not hold yet.

    One that they hold may be copied, as a vote copies its question. Refusing that would stop the
    work and protect nothing.
    """
    for name, text in fields:
        for secret in find_secrets(text):
            if not _holds(stored, secret.value.removesuffix("...")):  # a copy may be cut short
                raise Refused(
                    f"{masked(name)} holds what looks like a secret ({secret.kind}), "
                    "so nothing was written",
                    "take it out, or name a variable in its place, such as $TOKEN",
                )


def added_fields(before: Snapshot, after: Snapshot, code: Mapping[str, File]) -> Iterator[Field]:
    """Yield the text that a commit would add. `code` is what it writes outside .agent."""
    files = {path: after.file(path) for path in before.changed_paths(after)} | dict(code)
    # Records come first, so that a refusal names the field and not a page's copy of it.
    for path in sorted(files, key=lambda path: not path.endswith(".json")):
        old = {text for _, text in _fields(before, path, before.tree.file(path))}
        fields = _fields(after, path, files[path])
        yield from ((name, text) for name, text in fields if text not in old)


def fields_of(value: object, name: str = "") -> Iterator[Field]:
    """Yield each string in JSON data, named like `events.0.message`."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from fields_of(inner, f"{name}.{key}" if name else str(key))


def _fields(snapshot: Snapshot, path: str, file: File | None) -> Iterator[Field]:
    if file is None:
        return
    parsed = snapshot.parse(path)
    if isinstance(parsed, Model) and not isinstance(parsed, Policy):
        yield from ((f"`{name}` of {path}", text) for name, text in fields_of(parsed.as_json()))
        return
    text = _text(snapshot, file)
    if layout.place_of(path) and path.endswith(".md"):
        text = markdown.unescaped(text)
    # By paragraph, because a private key spans lines.
    yield from ((path, paragraph.strip()) for paragraph in text.split("\n\n"))


def _holds(stored: Snapshot, value: str) -> bool:
    return any(
        secret.value.startswith(value)
        for path, file in stored.records.files()
        for _, text in _fields(stored, path, file)
        if value in text
        for secret in find_secrets(text)
    )


def _text(snapshot: Snapshot, file: File) -> str:
    try:
        return snapshot.blob_cache.read(file).decode(errors="surrogateescape")
    except Unreadable:
        return ""
