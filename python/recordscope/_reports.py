"""Answers, in the shape that the command line's `--json` gives them."""

from __future__ import annotations

import base64
import json
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

from ._rows import Rows, declared

_A = TypeVar("_A", bound="Answer")


class Answer(dict[str, Any]):
    """A dict whose items are attributes too."""

    __slots__ = ()
    # The fields that a table shows as times.
    _TIMES: ClassVar[tuple[str, ...]] = ()

    if not TYPE_CHECKING:  # so that a type checker still catches a misspelt attribute

        def __getattr__(self, name):
            try:
                return self[name]
            except KeyError:
                raise AttributeError(f"{type(self).__name__} has no field {name!r}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.items())
        return f"{type(self).__name__}({fields})"

    def _repr_html_(self) -> str:
        from ._display import answers

        return answers.answer(self)


class Finding(Answer):
    """One thing that is wrong or worth knowing: where it is, what it means and what to do."""

    __slots__ = ()
    code: str
    severity: Literal["warning", "error"]
    file: str | None
    start: int | None
    end: int | None
    first_offset: int | None
    last_offset: int | None
    message: str
    fix: str
    kafka: str | None

    @property
    def blame(self) -> Literal["record", "consumer", "reader"] | None:
        """Whose failure it is. Only findings about payloads and error messages have this item."""
        return self.get("blame")

    def __str__(self) -> str:
        place = [
            self.file and repr(self.file),
            self.start is not None and f"byte {self.start}",
            self.first_offset is not None and f"offset {self.first_offset}",
        ]
        where = f" ({', '.join(part for part in place if part)})" if any(place) else ""
        return f"{self.code}{where}: {self.message} {self.fix}"


class PartitionSummary(Answer):
    """One partition in a folder. Its high watermark is from a checkpoint, which may be stale."""

    __slots__ = ()
    topic: str | None
    partition: int | None
    folder: str
    log_start_offset: int
    high_watermark: int | None
    log_end_offset: int
    segments: int
    size: int
    leftovers: list[str]


class Report(Answer):
    """What an input is, and what is wrong with it. Its counts include control records.

    `form` has the layers that were taken off, such as `["gzip", "tar"]`. Only a capture has
    `traffic`, a lone request or response `messages`, and a folder `partitions` and `leftovers`.
    """

    __slots__ = ()
    kind: str
    form: list[str]
    batches: int
    records: int
    first_offset: int | None
    last_offset: int | None
    files: int
    size: int
    min_timestamp: int | None
    max_timestamp: int | None
    min_leader_epoch: int | None
    max_leader_epoch: int | None
    control_records: int
    transactional_records: int
    tombstones: int
    null_keys: int
    records_with_headers: int
    codecs: list[Any]
    profiles: list[Any]
    largest_records: list[Any]
    busiest_keys: list[Any]
    busiest_producers: list[Any]
    traffic: Any
    messages: Rows[Answer]
    partitions: Rows[PartitionSummary]
    leftovers: list[str]
    findings: Rows[Finding]


class Field(Answer):
    """A named span of bytes, such as `records[2].headers[0].name`."""

    __slots__ = ()
    start: int
    end: int
    path: str
    value: int | str | bytes
    meaning: str | None
    batch: int


class ConvertReport(Answer):
    """What `convert` or `cut` wrote. `lost` counts what is gone, and `findings` explain it."""

    __slots__ = ()
    batches: int
    records: int
    input_size: int
    output_size: int
    refused: bool
    lost: Any
    findings: Rows[Finding]


class Verdict(Answer):
    """What one client gets from one broker."""

    __slots__ = ()
    outcome: Literal["unchanged", "converted", "fails"]
    magic: int | None
    first_failing_offset: int | None
    broker: str
    client: str | None
    fetch_version: int
    failure: Any
    findings: Rows[Finding]
    size: int
    converted_size: int | None
    lost: Any


class Matrix(Answer):
    """What many clients get from many brokers. Each cell names its `brokers` and `clients`."""

    __slots__ = ()
    matrix: list[Any]
    header_names: list[str]
    findings: Rows[Finding]


class Explanation(Answer):
    """What a payload, an error message or a topic is, and why a consumer fails on it.

    Only a payload has a `value`, a message `errors`, and a topic `profiles`, `groups` and `skips`.
    A topic has a `verdict` on a number of `payloads`, where the others have `blame`.
    """

    __slots__ = ()
    kind: Literal["payload", "message", "topic"]
    form: list[str]
    framing: str | None
    format: str | None
    schema_id: int | str | None
    cause: str | None
    blame: Literal["record", "consumer", "reader"] | None
    other_causes: list[str]
    findings: Rows[Finding]
    value: Any
    message_indexes: list[int] | None
    message_type: str | None
    schema: Any
    other_schemas: list[Any]
    unknown_fields: Any
    outline: Any
    errors: list[Any]
    skip_command: str | None
    records: int
    verdict: Literal["pills", "consumer", "unknown", "damaged", "sound"]
    payloads: int
    has_schemas: bool
    profiles: list[Any]
    groups: list[Any]
    skips: list[Any]


class ReframeReport(Answer):
    """What `reframe` did. `findings` name each record that it could not repair."""

    __slots__ = ()
    records: int
    changed: int
    unchanged: int
    unrepaired: int
    unchecked: int
    refused: bool
    schema_id: int | str | None
    headers: list[tuple[str, bytes]]
    registrations: list[Any]
    findings: Rows[Finding]


# The keys in these are data, not fields.
_DATA = {"headers", "value", "unknown_fields", "fields"}


def _nested(name: str, value: Any) -> Any:
    if name in _DATA:
        return value
    if name == "findings":
        return [Finding(finding) for finding in value]
    if isinstance(value, list):
        return [_nested(name, item) for item in value]
    if isinstance(value, dict):
        return _fill(Answer, value)
    return value


@cache
def _lists(kind: type) -> dict[str, tuple[bool, type[Answer]]]:
    """The fields that are declared as lists of answers: whether as a table, and of which."""
    found = {name: declared(kind, it) for name, it in kind.__annotations__.items()}
    return {
        name: (first == "Rows", item)
        for name, (first, item) in found.items()
        if isinstance(item, type) and issubclass(item, Answer)
    }


def _fill(kind: type[_A], fields: dict[str, Any]) -> _A:
    lists = _lists(kind)
    for name, value in fields.items():
        if name in lists:
            is_table, item = lists[name]
            items = [_fill(item, each) for each in value]
            fields[name] = Rows(items, item, item._TIMES) if is_table else items
        elif isinstance(value, list | dict):
            fields[name] = _nested(name, value)
    return kind(fields)


def load(kind: type[_A], text: str | bytes) -> _A:
    return _fill(kind, json.loads(text))


def load_findings(text: str) -> list[Finding]:
    return [Finding(finding) for finding in json.loads(text)]


def load_field(line: bytes) -> Field:
    field = Field(json.loads(line))
    if isinstance(field["value"], dict) and field["value"].keys() == {"base64"}:
        field["value"] = base64.b64decode(field["value"]["base64"])
    return field
