"""The base of every stored model, and the field types that they share."""

import hashlib
import json
import re
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal, Self, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    FailFast,
    Field,
    model_validator,
)

from git_agent import dates, limits
from git_agent.records.lifecycle import RECORDED, Lifecycle

ID_TAIL = "[A-Za-z0-9][A-Za-z0-9._-]*"
_MOST_KEYS = 1_000
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:[0-5]\d)")


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def instant(time: str) -> datetime:
    return datetime.fromisoformat(time)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def prefixed(prefix: str, typed: str) -> str:
    """Return a typed id with the prefix of its kind, whether or not it had one."""
    has_prefix = typed.upper().startswith(f"{prefix}-")
    return f"{prefix}-{typed[len(prefix) + 1 :] if has_prefix else typed}"


def no_items() -> list[Any]:
    """Return an empty list. Given `list` itself, pydantic spends 5 ms to learn its signature."""
    return []


def _unambiguous_time(text: str) -> str:
    """Validate a time. RFC 3339 is kept as it is, so a record is written back as it was read."""
    try:
        is_standard = _RFC_3339.fullmatch(text)
        moment = instant(text) if is_standard else dates.parse_iso(text)
        moment.astimezone(UTC)  # It may lie outside the calendar there.
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is not a time such as 2026-03-01T09:30:00Z") from None
    if moment.tzinfo is None:
        raise ValueError(f"{text!r} names no time zone; write it like 2026-03-01T09:30:00Z")
    return text if is_standard else timestamp(moment)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _distinct(values: list[str]) -> list[str]:
    if len(set(values)) != len(values):
        raise ValueError("must not list the same value twice")
    return values


def _as_keyword(value: object) -> object:
    if not isinstance(value, str):
        return value
    return value.strip().lower().replace(" ", "_").replace("-", "_")


def _id_field(prefix: str) -> Any:
    return Field(pattern=f"^{prefix}-{ID_TAIL}$", max_length=limits.ID_LENGTH)


AnyCase = BeforeValidator(_as_keyword)
Distinct = AfterValidator(_distinct)
Text = Annotated[str, Field(min_length=1), AfterValidator(_not_blank)]
Time = Annotated[
    str, Field(json_schema_extra={"format": "date-time"}), AfterValidator(_unambiguous_time)
]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
ObjectId = Annotated[str, Field(pattern="^[0-9a-f]{40,64}$")]
Version = Literal[1]
SinceFormat2 = Field(exclude_if=lambda value: not value)
"""Marks a field that is left out while empty, which keeps format-1 signatures valid."""
DecisionId = Annotated[str, _id_field("D")]
MissionId = Annotated[str, _id_field("M")]
MilestoneId = Annotated[str, _id_field("MS")]
AssertionId = Annotated[str, _id_field("VC")]
WaitpointId = Annotated[str, _id_field("WP")]
RunId = Annotated[str, _id_field("R")]
HandoffId = Annotated[str, _id_field("H")]
ConversationId = Annotated[str, _id_field("C")]


class Model(BaseModel):
    # A length limit also makes pydantic refuse lone surrogates, which no file could hold.
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        serialize_by_alias=True,
        str_max_length=limits.RECORD_BYTES,
    )

    newest_version: ClassVar[int] = 1

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        # Only one problem is reported, and a million of them would fill the memory.
        for field in cls.model_fields.values():
            if get_origin(field.annotation) is list:
                field.metadata.insert(0, FailFast())

    @model_validator(mode="before")
    @classmethod
    def _keys_in_any_case(cls, data: object) -> object:
        if not isinstance(data, dict) or cls.model_config["extra"] == "allow":
            return data
        if len(data) > _MOST_KEYS:
            raise ValueError(f"has {len(data):,} keys, and most of them are unknown")
        if "".join(map(str, data)).islower():
            return data
        lowered = {str(key).lower(): value for key, value in data.items()}
        if len(lowered) != len(data):
            raise ValueError("has two keys that differ only in letter case")
        return lowered

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)

    def evolve(self, **changes: object) -> Self:
        """Return a validated copy with some fields changed."""
        return self.model_validate({**self.as_json(), **changes})

    def spelled_out(self) -> Self:
        """Return a copy that writes every default, so a later step changes lines and adds none."""
        return self.model_validate(self.model_dump())

    def canonical(self) -> str:
        """Return the one spelling that is signed and hashed."""
        fields = self.model_dump(mode="json")
        return json.dumps(fields, sort_keys=True, separators=(",", ":"), ensure_ascii=False)

    def differences(self, other: Self) -> list[str]:
        mine, theirs = vars(self), vars(other)
        return [name for name in type(self).model_fields if mine[name] != theirs[name]]


class Extended(Model):
    """A stored file that says version 2 exactly when it uses a field that format 1 lacks."""

    newest_version: ClassVar[int] = 2

    schema_version: Literal[1, 2]

    @property
    def needs_format_2(self) -> bool:
        raise NotImplementedError

    @model_validator(mode="after")
    def _lowest_version(self) -> Self:
        vars(self)["schema_version"] = 2 if self.needs_format_2 else 1
        return self


class Record(Model):
    """Something with an id and a life cycle, whose changes are declared in trailers."""

    lifecycle: ClassVar[Lifecycle]
    immutable: ClassVar[frozenset[str]] = frozenset()
    headline_field: ClassVar[str] = "title"

    @property
    def id(self) -> str:
        return str(getattr(self, f"{self.lifecycle.kind}_id"))

    @property
    def state(self) -> str:
        return str(vars(self).get("status", RECORDED))

    @property
    def round(self) -> int:
        """How often it has been reopened after its end."""
        return int(vars(self).get("reopened", 0))

    @property
    def is_over(self) -> bool:
        """Whether nothing but a supersession can still happen to it."""
        return self.lifecycle.is_final(self.state)

    @property
    def headline(self) -> str:
        """What the record is about, for a list."""
        return str(getattr(self, self.headline_field) or "")

    def actor_of(self, source: str, target: str) -> str | None:
        """Return who took a step, if the record itself says so."""
        return None
