"""Builds batches. Dicts become the lines of the `build` command, so both take the same fields."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from . import _native
from ._frames import rows
from ._keywords import microseconds
from ._native import Batch, Record
from ._schemas import header_pairs

_RECORD_FIELDS = {"key", "value", "headers", "marker"}
# A dict with one of these is a line of a listing, whose bytes are encoded already.
_LISTED_FIELDS = {"crc", "key_format", "value_format", "header_format"}
# A dict with one of these is a row of a table, whose key and value may have been decoded.
_TABLE_COLUMNS = {"raw_key", "raw_value", "undecoded_key", "undecoded_value", "error_message"}
_BUFFERS = bytes | bytearray | memoryview
_to_json = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode


def build(
    records: Iterable[Any],
    *,
    magic: int | None = None,
    compression: str | None = None,
    timestamp: int | str | datetime | None = None,
) -> bytes:
    """The bytes of a segment, or `RefusalError` where Kafka's own builder refuses.

    `records` may be a table of pyarrow, Polars or pandas. Each item or row is one of:

        a Record or a Batch
        {"key": ..., "value": ..., "headers": ..., "offset": ..., "timestamp": ...}, in which
            bytes stay as they are, str is UTF-8, None is null, and anything else is JSON
        {"records": [...]}, with any fields of a batch
        anything else, as a record's value

    `magic` and `compression` override each item's own, which default to 2 and "none".
    Records without a timestamp get `timestamp`, by default now.
    """
    if isinstance(records, str | _BUFFERS | Mapping):
        raise TypeError(f"give a list of records, not one {type(records).__name__}")
    if hasattr(records, "columns"):
        records = rows(records)
    options = {"magic": magic, "compression": compression, "timestamp": timestamp}
    return _native.build(map(_item, records), options)


def _milliseconds(time: Any) -> Any:
    return microseconds(time) // 1000 if isinstance(time, datetime) else time


def _item(item: Any) -> Record | Batch | str:
    if isinstance(item, Record | Batch):
        return item
    if not (isinstance(item, Mapping) and isinstance(item.get("records"), list | tuple)):
        return _to_json(_record(item))
    records = item["records"] if "crc" in item else list(map(_record, item["records"]))
    return _to_json({name: _milliseconds(item[name]) for name in item} | {"records": records})


def _record(item: Any) -> dict[str, Any]:
    if isinstance(item, Record):
        names = "offset", "timestamp", "key", "value", "headers"
        item = {name: getattr(item, name) for name in names}
    elif _is_table_row(item):
        item = _undecoded(item)
    elif not (isinstance(item, Mapping) and item.keys() & _RECORD_FIELDS):
        item = {"value": item}
    if item.keys() & _LISTED_FIELDS:
        return dict(item)
    return {
        **item,
        "timestamp": _milliseconds(item.get("timestamp")),
        "key": _encoded(item.get("key")),
        "value": _encoded(item.get("value")),
        "headers": [(name, _encoded(value)) for name, value in header_pairs(item.get("headers"))],
        "key_format": "base64",
        "value_format": "base64",
        "header_format": "base64",
    }


def _is_table_row(item: Any) -> bool:
    """Someone's own document may have an `error_message` too, but then no field of a record."""
    if not isinstance(item, Mapping) or item.keys().isdisjoint(_TABLE_COLUMNS):
        return False
    return not item.keys().isdisjoint(_RECORD_FIELDS | {"raw_key", "raw_value"})


def _undecoded(row: Mapping[str, Any]) -> dict[str, Any]:
    """The row with the bytes that its record had."""
    item = {name: cell for name, cell in row.items() if name not in _TABLE_COLUMNS}
    for part in "key", "value":
        kept = [
            it for name in ("raw", "undecoded") if (it := row.get(f"{name}_{part}")) is not None
        ]
        is_plain = isinstance(row.get(part), str | bytes | None)
        if kept:
            item[part] = kept[0]
        elif not is_plain or row.get(f"{part}_schema_id") is not None:
            problem = f"the table's {part}s are decoded, so their bytes are not in it"
            raise ValueError(f"{problem}; make it with decode=False")
    return item


def _encoded(value: Any) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str | _BUFFERS):
        value = _to_json(value)
    return base64.b64encode(value.encode() if isinstance(value, str) else bytes(value)).decode()
