"""Coerce loose JSON into a record's schema, and note what did not fit."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from git_agent import limits
from git_agent.importer.dates import time_in
from git_agent.importer.source import Source
from git_agent.importer.vocabulary import StateWords
from git_agent.records import codec
from git_agent.records.codec import Unreadable
from git_agent.records.model import Model
from git_agent.text import clip, same_name

M = TypeVar("M", bound=Model)
Fields = dict[str, Any]


def fields_in(source: Source, path: str) -> Fields:
    data = codec.parse_json(source.text(path))
    if not isinstance(data, dict):
        raise Unreadable("it holds no JSON object")
    fields = keyed(data)
    version = fields.pop("schema_version", None)
    if isinstance(version, int) and version > 1:
        raise Unreadable(f"it is in format version {version}")
    return fields


def keyed(value: object) -> Fields:
    """Return an object's fields that have a value, under keys in our spelling."""
    items = value.items() if isinstance(value, dict) else ()
    fields = {_snake_case(key): item for key, item in items if item is not None}
    if len(fields) != sum(item is not None for _, item in items):
        raise Unreadable("it has two keys that differ only in spelling")
    return fields


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def text_of(fields: Mapping[str, Any], *keys: str) -> str | None:
    """Return the value of the first key that holds text."""
    values = (fields.get(key) for key in keys)
    return next((value for value in values if isinstance(value, str) and value.strip()), None)


def id_from(prefix: str, name: object) -> str | None:
    if not isinstance(name, str | int):
        return None
    tail = re.sub(rf"^{prefix}[-_]", "", str(name).strip(), flags=re.I)
    tail = re.sub(r"[^A-Za-z0-9._-]+", "-", tail).lstrip("._-")
    return f"{prefix}-{tail}"[: limits.ID_LENGTH] if tail else None


def pop_state(fields: Fields, words: StateWords, default: str, notes: list[str]) -> str:
    """Remove the status and return its state. An unclear one is noted, and gives the default."""
    said = fields.pop("status", None)
    state = words.clear(said)
    if state is None:
        notes.append(f'its status "{clip(str(said), 40)}" is unclear, so it is {default}')
    return state or default


def coerce(model: type[M], fields: Fields, fallback: Fields, notes: list[str]) -> M:
    lost: list[str] = []
    fitted = model.model_validate(coerce_fields(model, fields, fallback, lost))
    note_lost(lost, notes)
    return fitted.spelled_out()


def note_lost(lost: list[str], notes: list[str]) -> None:
    if lost:
        notes.append(f"does not fit the schema: {clip(', '.join(lost), 70)}")


def note_assumed(key: str, fields: Fields, value: str, notes: list[str]) -> None:
    """Note a value that was assumed because the schema has no word for unknown."""
    if not same_name(text_of(fields, key), value):
        notes.append(f"its {key} is unknown, which the schema cannot say, so it is {value}")


def coerce_fields(model: type[Model], fields: Fields, fallback: Fields, lost: list[str]) -> Fields:
    """Return the fields that the model accepts, over the fallback. Add the others to `lost`."""
    known = {field.alias or name: name for name, field in model.model_fields.items()}
    result = {"schema_version": 1, **fallback} if "schema_version" in known else dict(fallback)
    for key, value in fields.items():
        inner = model.model_fields[known[key]].annotation if key in known else None
        if isinstance(inner, type) and issubclass(inner, Model) and isinstance(value, dict):
            inner_lost: list[str] = []
            result[key] = coerce_fields(inner, keyed(value), fallback.get(key, {}), inner_lost)
            lost += (f"{key}.{name}" for name in inner_lost)
            continue
        if key in known and key.endswith("_at") and not _accepts(model, known[key], value):
            value = time_in(value)
        if key in known and value is not None and _accepts(model, known[key], value):
            result[key] = value
            continue
        lost.append(key)
        if key in known and isinstance(value, list):
            items = [item for item in value if _accepts(model, known[key], [item])]
            result |= {key: items} if items and _accepts(model, known[key], items) else {}
    return result


def _accepts(model: type[Model], name: str, value: object) -> bool:
    try:
        _adapter(model, name).validate_python(value)
    except ValidationError:
        return False
    return True


@cache
def _adapter(model: type[Model], name: str) -> TypeAdapter[Any]:
    return TypeAdapter(model.model_fields[name].rebuild_annotation())


def _snake_case(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]+", "_", key.strip()).lower()
