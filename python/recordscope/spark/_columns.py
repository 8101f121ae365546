"""Our table's columns under the names and in the types that Spark has."""

from __future__ import annotations

from typing import Any

import pyarrow as pa  # type: ignore[import-untyped,unused-ignore]
import pyarrow.compute as pc  # type: ignore[import-untyped,unused-ignore]

# Spark's name, and ours. The first seven are those of its Kafka source, in its order.
KAFKA = {
    "key": "raw_key",
    "value": "raw_value",
    **{name: name for name in ("topic", "partition", "offset", "timestamp")},
    "timestampType": "timestamp_type",
}
HEADERS = {"headers": "headers"}
DECODED = {
    "decoded_key": "key",
    "decoded_value": "value",
    **{name: name for name in ("key_schema_id", "value_schema_id", "error", "error_message")},
}
OURS = KAFKA | HEADERS | DECODED

# In the order of the numbers that Kafka gives them, from -1.
_TIMESTAMP_TYPES = pa.array(["none", "create", "log_append"], pa.large_string())
# About the last that microseconds reach.
_LAST_MILLISECOND = 9.2e15
_WIDER = {
    pa.large_string(): pa.string(),
    pa.large_binary(): pa.binary(),
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
}


def for_spark(rows: Any, names: list[str]) -> Any:
    """A record batch of ours as Spark's columns `names`."""
    columns = [rows[OURS[name]] for name in names]
    if "timestampType" in names:
        numbers = pc.index_in(columns[at := names.index("timestampType")], _TIMESTAMP_TYPES)
        columns[at] = pc.subtract(numbers, pa.scalar(1, pa.int32()))
    if "timestamp" in names:
        milliseconds = columns[at := names.index("timestamp")].cast(pa.int64())
        fits = pc.less_equal(pc.abs(milliseconds.cast(pa.float64(), safe=False)), _LAST_MILLISECOND)
        columns[at] = pc.if_else(fits, columns[at], None)
    if "headers" in names:
        own = columns[at := names.index("headers")]
        is_empty = pc.equal(pc.list_value_length(own), 0)
        columns[at] = pc.if_else(is_empty, pa.scalar(None, own.type), own)
    # Not safe, because Spark's times end at microseconds.
    return pa.record_batch([it.cast(_nearest(it.type), safe=False) for it in columns], names)


def without_milliseconds(schema: Any) -> Any:
    """Has payloads read in microseconds, so that a time past those is a fault and does not wrap."""
    return pa.schema(_finer(it) if it.name in ("key", "value") else it for it in schema)


def _finer(field: Any) -> Any:
    kind = field.type
    if pa.types.is_struct(kind):
        kind = pa.struct([_finer(part) for part in kind])
    elif pa.types.is_map(kind):
        kind = pa.map_(kind.key_field, _finer(kind.item_field))
    elif pa.types.is_large_list(kind):
        kind = pa.large_list(_finer(kind.value_field))
    elif pa.types.is_timestamp(kind) and kind.unit == "ms":
        kind = pa.timestamp("us", kind.tz)
    return field.with_type(kind)


def _nearest(kind: Any) -> Any:
    if pa.types.is_struct(kind):
        return pa.struct([(part.name, _nearest(part.type)) for part in kind])
    if pa.types.is_map(kind):
        return pa.map_(_nearest(kind.key_type), _nearest(kind.item_type))
    if pa.types.is_large_list(kind):
        return pa.list_(_nearest(kind.value_type))
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    if pa.types.is_duration(kind):
        return pa.duration("us")
    return pa.string() if pa.types.is_time(kind) else _WIDER.get(kind, kind)
