"""Builds batches. A dict with more than a record's own fields becomes a line of `build`."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import UUID

from . import _native
from ._frames import Tabular, as_table, cells
from ._keywords import microseconds, take
from ._native import Record
from ._options import BuildOptions, EncodeOptions
from ._schemas import Choices, for_log, header_pairs

if TYPE_CHECKING:
    from typing_extensions import Unpack

_RECORD_FIELDS = {"key", "value", "headers", "marker"}
# The extension reads a dict of these itself.
_OWN_FIELDS = {"key", "value", "headers", "offset", "timestamp", "topic"}
_OWN_FIELDS |= {"key_schema_id", "value_schema_id"}
# A dict with one of these is a line of a listing, whose bytes are encoded already.
_LISTED_FIELDS = {"crc", "key_format", "value_format", "header_format"}
# A dict with one of these is a row of a table, whose key and value may have been decoded.
_TABLE_COLUMNS = {"raw_key", "raw_value", "undecoded_key", "undecoded_value", "error_message"}
# What a table says of a record, and no record stores.
_REMARKS = {"partition", "error", "transaction", "api", "api_version", "client_id", "refused"}
_REMARKS |= {"timestamp_type", "producer_id", "producer_epoch", "sequence", "size"}
_BUFFERS = bytes | bytearray | memoryview


class _Building(Choices, BuildOptions, EncodeOptions, total=False):
    pass


def build(records: Any, **options: Unpack[_Building]) -> bytes:
    """The bytes of a segment, or `RefusalError` where Kafka's own builder refuses.

    `records` may be a table of pyarrow, Polars or pandas. Each item or row is one of:

        a Record or a Batch
        {"key": ..., "value": ..., "headers": ..., "offset": ..., "timestamp": ...}, in which
            bytes stay as they are and None is null; the rest is encoded with `schemas`, and
            without those, str is UTF-8 and anything else JSON
        {"records": [...]}, with any fields of a batch
        anything else, as a record's value

    magic, compression: override each item's own, which default to 2 and "none".
    timestamp: that of records without one; by default now.
    batch_size: the bytes that records are gathered to; by default 16 KiB.
    schemas, topic, schema_id, to: as in `encode`. A row's own topic and schema ids count too.
    """
    if isinstance(records, str | _BUFFERS | Mapping):
        raise TypeError(f"give a list of records, not one {type(records).__name__}")
    rest: dict[str, Any] = dict(options)
    choices = take(rest, Choices)
    encodes = bool(choices.keys() - {"topic", "partition"})
    if isinstance(records, Tabular) and not isinstance(records, Iterable):
        records = records.to_arrow()
    if are_rows := hasattr(records, "columns"):
        records = _rows(records, encodes)
    simplify = partial(_item, encodes=encodes)
    return _native.build(iter(records), simplify, for_log(choices)._engine, rest, are_rows)


def _rows(frame: Any, encodes: bool) -> Iterable[Any]:
    """A table as dicts. What is to be encoded stays in Arrow's memory, with exact types."""
    names = list(frame.column_names if hasattr(type(frame), "column_names") else frame.columns)
    if encodes and _RECORD_FIELDS.union(_TABLE_COLUMNS).isdisjoint(names):
        if not hasattr(frame, "iloc"):
            return ({"value": row} for row in _native.cells(frame, whole=True))
        if all(as_table(frame[name]) is not None for name in names):
            return ({"value": it} for it in _native.cells(frame.reset_index(drop=True), whole=True))

    def column(name: str) -> Iterable[Any]:
        is_typed = name in ("key", "value") and (encodes or f"{name}_schema_id" in names)
        table = as_table(frame[name]) if is_typed else None
        return cells(frame[name]) if table is None else _native.cells(table, whole=False)

    return (dict(zip(names, row, strict=True)) for row in zip(*map(column, names), strict=True))


def _milliseconds(moment: Any) -> Any:
    return microseconds(moment) // 1000 if isinstance(moment, datetime) else moment


def _item(item: Any, encodes: bool) -> dict[str, Any] | str:
    """A dict that the extension reads, or else a line."""
    if isinstance(item, Mapping) and isinstance(records := item.get("records"), list | tuple):
        if "crc" not in item:
            records = [_line(_record(it, encodes), encodes) for it in records]
        return _to_json({name: _milliseconds(item[name]) for name in item} | {"records": records})
    record = _record(item, encodes)
    numbers = [record.get("offset"), record.get("timestamp")]
    is_plain = all(it is None or (type(it) is int and -1 <= it < 2**63) for it in numbers)
    if (
        is_plain
        and record.keys() <= _OWN_FIELDS
        and all(type(it[0]) is str for it in record["headers"])
    ):
        return record
    return _to_json(_line(record, encodes))


def _record(item: Any, encodes: bool) -> dict[str, Any]:
    if isinstance(item, Record):
        names = "offset", "timestamp", "key", "value", "headers"
        item = {name: getattr(item, name) for name in names}
    elif _is_table_row(item):
        item = _undecoded(item, encodes)
    elif not (isinstance(item, Mapping) and item.keys() & _RECORD_FIELDS):
        item = {"value": item}
    if item.keys() & _LISTED_FIELDS:
        return dict(item)
    is_cell = any(isinstance(item.get(part), _native.Cell) for part in ("key", "value"))
    remarks = _REMARKS if is_cell else {"partition"}
    return {name: it for name, it in item.items() if name not in remarks} | {
        "timestamp": _milliseconds(item.get("timestamp")),
        "headers": [(name, _bytes(value)) for name, value in header_pairs(item.get("headers"))],
    }


def _line(record: dict[str, Any], encodes: bool) -> dict[str, Any]:
    if record.keys() & _LISTED_FIELDS:
        return record
    if any(isinstance(it, _native.Cell) for it in record.values()):
        others = ", ".join(sorted(record.keys() - _OWN_FIELDS)) or "its offset or timestamp"
        raise ValueError(f"a record has no place for this in the table: {others}")
    line = record | {"headers": [(name, _base64(it)) for name, it in record["headers"]]}
    for part in "key", "value":
        if not encodes or isinstance(record.get(part), _BUFFERS):
            line |= {part: _base64(record.get(part)), f"{part}_format": "base64"}
    return line | {"header_format": "base64"}


def _is_table_row(item: Any) -> bool:
    """Someone's own document may have an `error_message` too, but then no field of a record."""
    if not isinstance(item, Mapping) or item.keys().isdisjoint(_TABLE_COLUMNS):
        return False
    return not item.keys().isdisjoint(_RECORD_FIELDS | {"raw_key", "raw_value"})


def _undecoded(row: Mapping[str, Any], encodes: bool) -> dict[str, Any]:
    """The row with the bytes that its record had, where it has kept them."""
    item = {name: cell for name, cell in row.items() if name not in _TABLE_COLUMNS | _REMARKS}
    for part in "key", "value":
        kept = [
            it for name in ("raw", "undecoded") if (it := row.get(f"{name}_{part}")) is not None
        ]
        is_plain = isinstance(row.get(part), str | bytes | _native.Cell | None)
        if kept:
            item |= {part: kept[0], f"{part}_schema_id": None}
        elif not (is_plain or encodes):
            problem = f"the table's {part}s are decoded, so their bytes are not in it"
            raise ValueError(f"{problem}; give schemas=, or make it with decode=False")
    return item


def _bytes(value: Any) -> bytes | None:
    if value is None:
        return None
    if not isinstance(value, str | _BUFFERS):
        value = _to_json(value)
    return value.encode() if isinstance(value, str) else bytes(value)


def _base64(value: Any) -> str | None:
    return None if value is None else base64.b64encode(_bytes(value) or b"").decode()


def _as_shown(value: Any) -> str | None:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | UUID):
        return str(value)
    if isinstance(value, _BUFFERS):
        return _base64(value)
    raise TypeError(f"JSON has no {type(value).__name__}")


_to_json = json.JSONEncoder(
    separators=(",", ":"), ensure_ascii=False, allow_nan=False, default=_as_shown
).encode
