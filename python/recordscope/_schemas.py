"""Where schemas come from, and decoding one key or value with them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from copy import copy
from typing import TYPE_CHECKING, Any, Literal, TypedDict
from uuid import UUID

from . import _filters, _native
from ._reports import Finding, load_findings
from ._sources import Pasted

if TYPE_CHECKING:
    from typing_extensions import Unpack

    _Part = Literal["key", "value"]
    _Format = Literal[
        "text", "json", "int32", "int64", "float64", "uuid", "msgpack", "cbor", "bytes", "schema"
    ]
    _Consumer = Literal["avro", "protobuf", "json-schema", "string"]

Place = str | os.PathLike[str]
Payload = bytes | bytearray | memoryview | None
Headers = Mapping[str, bytes | None] | Iterable[tuple[str, bytes | None] | Mapping[str, Any]] | None
SchemaId = int | str | UUID

_MAX_VARIANTS = 256
_FILES = {"key_schema", "value_schema", "reader_schema"}


class Choices(TypedDict, total=False):
    key_schema: Place | None
    value_schema: Place | None
    key_format: _Format | None
    value_format: _Format | None
    message_type: str | None
    reader_schema: Place | None
    reader_schema_id: SchemaId | None
    expect: _Consumer | None
    validate: bool
    debezium_times: bool
    show_secrets: bool


class Schemas:
    """Schemas that are loaded and compiled once, for any number of calls and threads.

    places: folders or files of schemas, `_schemas` partitions, and registries' URLs.
    key_schema, value_schema: a schema file, for data with no id or an unknown one.
    key_format, value_format: what they are, in place of what the subjects or a sample suggest.
    message_type: the Protobuf message, where the data does not say; by default the first.
    reader_schema, reader_schema_id: give what a consumer with that schema file, or with that
        version of the schema, gets.
    expect: the consumer's deserializer; what it cannot read is an error.
    validate: check JSON against its JSON Schema.
    debezium_times: show Debezium's dates and times as such, and not as numbers.
    show_secrets: show SASL credentials, delegation tokens and sensitive settings.
    """

    __module__ = "recordscope"

    def __init__(self, *places: Place, **choices: Unpack[Choices]) -> None:
        _filters.check_names(choices, Choices.__annotations__)
        self._choices: dict[str, Any] = {"schemas": [_located(place) for place in places]}
        self._choices |= _given(choices)
        self._engine = _native.Payloads(self._choices)
        self._variants: dict[frozenset[tuple[str, Any]], Schemas] = {}

    def __repr__(self) -> str:
        # Not the places themselves: a URL may hold a password.
        return f"<recordscope.Schemas from {len(self._choices['schemas'])} place(s)>"

    @property
    def findings(self) -> list[Finding]:
        """The damage in a `_schemas` partition, where schemas may have been lost."""
        return load_findings(self._engine.findings())

    def _changed(self, choices: dict[str, Any]) -> Schemas:
        """A copy with other choices. Only a new file means loading again."""
        other = copy(self)
        other._choices, other._variants = self._choices | choices, {}
        if choices.keys() & _FILES:
            other._engine = _native.Payloads(other._choices)
        else:
            other._engine = self._engine.changed(choices)
        return other

    def _variant(self, choices: dict[str, Any]) -> Schemas:
        """The same, but remembered, for calls that come once for each payload."""
        if (variant := self._variants.get(key := frozenset(choices.items()))) is None:
            if len(self._variants) >= _MAX_VARIANTS:
                self._variants.clear()
            variant = self._variants[key] = self._changed(choices)
        return variant


SchemaSource = Schemas | Place | Iterable[Place] | None


def _located(place: Place) -> str:
    """Absolute, since it may be read again after the working directory has changed."""
    path = os.fspath(place)
    if "://" in path:
        return path
    os.stat(path)
    return os.path.abspath(path)


def _given(choices: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in choices.items() if value is not None}
    return given | {name: _located(given[name]) for name in given.keys() & _FILES}


_NO_SCHEMAS = Schemas()


def _loaded(schemas: SchemaSource, choices: dict[str, Any]) -> Schemas:
    if isinstance(schemas, Schemas):
        return schemas
    if schemas is None:
        # What the shared one remembers would hide a later change to a file.
        return Schemas() if choices.keys() & _FILES else _NO_SCHEMAS
    return Schemas(schemas) if isinstance(schemas, str | os.PathLike) else Schemas(*schemas)


def for_log(schemas: SchemaSource, choices: Mapping[str, Any], **context: Any) -> Schemas:
    _filters.check_names(choices, Choices.__annotations__)
    given = _given({**choices, **context})
    return _loaded(schemas, given)._changed(given)


def for_payload(schemas: SchemaSource, choices: Mapping[str, Any], **context: Any) -> Schemas:
    _filters.check_names(choices, Choices.__annotations__)
    given = _given({**choices, **context})
    return _loaded(schemas, given)._variant(given)


def is_text(payload: object) -> bool:
    return isinstance(payload, str | Pasted)


def plain_bytes(payload: Payload) -> bytes | None:
    if payload is None or isinstance(payload, bytes):
        return payload
    try:
        return memoryview(payload).tobytes()
    except TypeError:
        raise TypeError(f"a payload is bytes, text or None, not {type(payload).__name__}") from None


def header_list(headers: Headers) -> list[tuple[str, bytes | None]]:
    return [(name, _header_bytes(value)) for name, value in header_pairs(headers)]


def header_pairs(headers: Any) -> list[Any]:
    """From a dict, pairs, or the structs of `key` and `value` that our tables and Spark's have."""
    if isinstance(headers, Mapping):
        return list(headers.items())
    listed = () if headers is None else headers
    return [(it["key"], it["value"]) if isinstance(it, Mapping) else it for it in listed]


def _header_bytes(value: Any) -> bytes | None:
    return value.encode() if isinstance(value, str) else plain_bytes(value)


def engine_for(schemas: SchemaSource, choices: Mapping[str, Any], part: str) -> _native.Payloads:
    """What `decode` uses unless it is given just a `Schemas`."""
    return for_payload(schemas, choices, part=part if choices else None)._engine
