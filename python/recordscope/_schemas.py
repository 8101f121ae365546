"""Where schemas come from, and decoding one key or value with them."""

from __future__ import annotations

import builtins
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _native, _pickling, _places
from ._answers import load_all
from ._options import DecodeOptions, SchemaFiles
from ._places import Place as Place
from ._reports import Finding, SchemaInfo
from ._rows import Rows

if TYPE_CHECKING:
    from typing_extensions import Unpack

Payload = bytes | bytearray | memoryview | None

_MAX_VARIANTS = 256
_FILES = frozenset(SchemaFiles.__annotations__)


class OwnChoices(DecodeOptions, SchemaFiles, total=False):
    pass


class Choices(OwnChoices, total=False):
    schemas: SchemaSource


class Schemas:
    """Schemas that are loaded and compiled once, for any number of calls and threads.

    places: folders or files of schemas, `_schemas` partitions, and registries' URLs; also a
        schema as text or a dict, or a dict of them by id or subject, as in `{7: text}`.
    storage_options: for a place that is an fsspec URL, such as `s3://bucket/schemas`.
    key_schema, value_schema: a schema's file, text or dict, for data with no id or an unknown one.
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

    def __init__(
        self,
        *places: Place | Mapping[Any, Any],
        storage_options: Mapping[str, Any] | None = None,
        **choices: Unpack[OwnChoices],
    ) -> None:
        self._choices = _places.sort(places, storage_options) | _given(choices)
        self._pickles_credentials = False
        # Those of the last poll that had messages.
        self._polled_topics: builtins.list[str] = []
        self._engine = _native.Payloads(self._choices)
        self._variants: dict[frozenset[tuple[str, Any]], Schemas] = {}

    def __repr__(self) -> str:
        # Not the places themselves: a URL may hold a password.
        count = len(self._choices["schemas"]) + len(self._choices["texts"])
        return f"<recordscope.Schemas from {count} place(s)>"

    def __copy__(self) -> Schemas:
        other = object.__new__(Schemas)
        other.__dict__.update(self.__dict__)
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        """With the files' texts, since the other process may be on another machine."""
        texts, named = self._engine.texts()
        registries = list(filter(_places.is_registry, self._choices["schemas"]))
        choices = self._choices | {"schemas": registries, "texts": texts}
        for option, file in zip(
            ("key_schema", "value_schema", "reader_schema"), named, strict=True
        ):
            choices |= zip((option, f"{option}_text"), file or (), strict=False)
        keeps = self._pickles_credentials
        return _unpickled, (choices if keeps else _pickling.public_choices(choices), keeps)

    def list(self) -> Rows[SchemaInfo]:
        """The schemas that it was given, and those that a registry has been asked for so far."""
        return Rows(load_all(SchemaInfo, self._engine.list()), SchemaInfo)

    @property
    def findings(self) -> builtins.list[Finding]:
        """The damage in a `_schemas` partition, where schemas may have been lost."""
        return load_all(Finding, self._engine.findings())

    def _changed(self, choices: dict[str, Any]) -> Schemas:
        """A copy with other choices. Only a new file means loading again."""
        if not _FILES.isdisjoint(choices):
            return self._reloaded(choices)
        other = self.__copy__()
        other._choices, other._variants = self._choices | choices, {}
        other._engine = self._engine.changed(other._choices) if choices else self._engine.renewed()
        return other

    def _reloaded(self, choices: dict[str, Any]) -> Schemas:
        other = self.__copy__()
        other._choices, other._variants = self._choices | choices, {}
        other._engine = _native.Payloads(other._choices)
        return other

    def _variant(self, choices: dict[str, Any]) -> Schemas:
        """The same, but remembered, for calls that come once for each payload."""
        if (variant := self._variants.get(key := frozenset(choices.items()))) is None:
            if len(self._variants) >= _MAX_VARIANTS:
                self._variants.clear()
            variant = self._variants[key] = self._changed(choices)
        return variant


SchemaSource = Schemas | Place | Mapping[Any, Any] | Iterable[Place | Mapping[Any, Any]] | None


def _given(choices: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in choices.items() if value is not None}
    for name in _FILES.intersection(given):
        given |= _places.named(name, given[name])
    return given


def _unpickled(choices: dict[str, Any], keeps_credentials: bool) -> Schemas:
    schemas = _NO_SCHEMAS._reloaded(choices)
    schemas._pickles_credentials, schemas._polled_topics = keeps_credentials, []
    return schemas


_NO_SCHEMAS = Schemas()


def _loaded(choices: Mapping[str, Any]) -> tuple[Schemas, dict[str, Any]]:
    """The `schemas` among `choices`, and the others."""
    others = _given(choices)
    schemas, storage = others.pop("schemas", None), others.pop("storage_options", None)
    if schemas is None:
        # What the shared one remembers would hide a later change to a file.
        schemas = _NO_SCHEMAS if _FILES.isdisjoint(others) else Schemas()
    elif not isinstance(schemas, Schemas):
        schemas = Schemas(*each_place(schemas), storage_options=storage)
    return schemas, others


def each_place(places: Any) -> tuple[Any, ...]:
    return (places,) if isinstance(places, str | os.PathLike | Mapping) else tuple(places)


def for_log(choices: Mapping[str, Any]) -> Schemas:
    return Schemas._changed(*_loaded(choices))


def for_payload(choices: Mapping[str, Any]) -> Schemas:
    return Schemas._variant(*_loaded(choices))


def plain_bytes(payload: Payload) -> bytes | None:
    if payload is None or isinstance(payload, bytes):
        return payload
    try:
        return memoryview(payload).tobytes()
    except TypeError:
        raise TypeError(f"a payload is bytes, text or None, not {type(payload).__name__}") from None


def header_list(headers: Any) -> list[tuple[str, bytes | None]]:
    return [(name, as_bytes(value)) for name, value in header_pairs(headers)]


def header_pairs(headers: Any) -> list[Any]:
    """From a dict, pairs, or the structs of `key` and `value` that our tables and Spark's have."""
    if isinstance(headers, Mapping):
        return list(headers.items())
    listed = () if headers is None else headers
    return [(it["key"], it["value"]) if isinstance(it, Mapping) else it for it in listed]


def as_bytes(value: Any) -> bytes | None:
    return value.encode() if isinstance(value, str) else plain_bytes(value)
