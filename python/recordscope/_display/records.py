"""A record or a batch, with its annotated bytes. Keys and values are shown only as the core
decodes them, which is what keeps secrets hidden."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any, Literal

from .._errors import DataError
from .._native import Batch, Record
from . import answers, values
from .markup import Html, cut, dim, facts, grid, join, lines, note, page, section, tag, verdict
from .values import count, field, label, span

_SHOWN_RECORDS = 10
_SHOWN_HEADERS = 20
_BYTES_ON_A_LINE = 16
_CALL = ("api", "api_version", "client_id", "connection", "frame")
_HEADER = ("max_timestamp", "timestamp_type", "partition_leader_epoch", "delete_horizon")
_PRODUCER = ("producer_id", "producer_epoch", "base_sequence", "transactional")
_RECORD = r"records\[\d+\]\."
_PART = re.compile(rf"(?:{_RECORD})?(key|value|headers)\b")


def record(record: Record) -> str:
    (key, key_fault), (value, value_fault) = _decoded(record, "key"), _decoded(record, "value")
    place = "" if record.offset is None else f"at offset {record.offset}"
    kind = "Control record" if record.control else "Tombstone" if value is None else "Record"
    faults = [fault for fault in (key_fault, value_fault) if fault]
    return page(
        verdict(_tone(faults), kind, f"{place} {_partition(record)}".strip()),
        answers.findings(faults),
        facts(
            [
                ("Time", values.moment(record.timestamp) if record.timestamp != -1 else None),
                *_named(record, ("transaction", *_CALL, "refused")),
                ("Key", key if isinstance(key, Html) else values.document(key)),
                ("Value", value if isinstance(value, Html) else values.document(value)),
                ("Headers", _headers(record)),
            ]
        ),
        _byte_map(record),
    )


def batch(batch: Batch) -> str:
    faults: list[Mapping[str, Any]] = []
    try:
        shown = [_row(record) for record in batch.records[:_SHOWN_RECORDS]]
    except DataError as error:
        shown, faults = [], [error.finding]
    offsets = batch.offsets_known and f"at offsets {span(batch.base_offset, batch.last_offset)}"
    about = [f"of {count(batch.record_count, 'record')}", offsets, _partition(batch)]
    stored = f"{values.size(batch.size)} at byte {batch.position}"
    container = "its message" if batch.api else cut(batch.file or "", 200)
    return page(
        verdict(
            _tone(faults) if batch.crc_valid else "error",
            "Control batch" if batch.control else "Batch",
            " ".join(part for part in about if part),
        ),
        answers.findings(faults),
        facts(
            [
                ("Stored", f"{stored} of {container}" if container else stored),
                ("Format", f"magic {batch.magic}, compression {batch.compression}"),
                ("Checksum", f"{batch.crc}, {'right' if batch.crc_valid else 'wrong'}"),
                *_named(batch, _CALL + _HEADER + (_PRODUCER if batch.producer_id != -1 else ())),
            ]
        ),
        section("Records", values.table(shown, total=batch.record_count)) if shown else None,
        _byte_map(batch),
    )


def _tone(faults: list[Mapping[str, Any]]) -> str:
    """A schema that was not given says nothing against the data."""
    return "error" if any(fault["code"] != "schema-needed" for fault in faults) else ""


def _partition(item: Record | Batch) -> str:
    if item.topic is None:
        return ""
    return f"of {cut(item.topic, 249)}" + ("" if item.partition is None else f"-{item.partition}")


def _named(item: Record | Batch, names: tuple[str, ...]) -> list[tuple[str, Html]]:
    pairs = ((name, getattr(item, name)) for name in names)
    return [
        (label(name).replace("Api", "API"), field(name, value))
        for name, value in pairs
        if value not in (None, -1)
    ]


def _decoded(record: Record, part: Literal["key", "value"]) -> tuple[Any, Mapping[str, Any] | None]:
    """What is not decoded is only measured here: the byte map shows as much as may be shown."""
    fault = None
    try:
        if not isinstance(value := record.decode(part), bytes):
            return value, None
    except DataError as error:
        fault = {**error.finding, "file": part, "first_offset": None}
        if fault["code"] == "schema-needed":
            fault["severity"] = "warning"
    except ConnectionError as error:
        fault = {"code": "schema-needed", "file": part, "message": str(error)}
    return dim(count(len(getattr(record, part) or b""), "byte")), fault


def _row(record: Record) -> dict[str, Any]:
    (key, key_fault), (value, value_fault) = _decoded(record, "key"), _decoded(record, "value")
    return {
        "offset": record.offset,
        "timestamp": None if record.timestamp == -1 else record.timestamp,
        "key": dim("null") if key is None else _as_data(key),
        "value": dim("null") if value is None else _as_data(value),
        "headers": [name for name, _ in record.headers[:_SHOWN_HEADERS]],
        "error": (value_fault or key_fault or {}).get("code"),
    }


def _as_data(value: Any) -> Html:
    return value if isinstance(value, Html) else tag("code", values.one_line(value, 80))


def _headers(record: Record) -> Html | None:
    headers = record.headers
    first = [(name, values.text_if_it_is(it)) for name, it in headers[:_SHOWN_HEADERS]]
    shown = [f"{cut(name, 80)}: {values.one_line(it)}" for name, it in first]
    rest = [f"and {len(headers) - len(shown):,} more"] if len(headers) > len(shown) else []
    return lines(shown + rest) if headers else None


def _byte_map(item: Record | Batch) -> Html:
    fields, total = json.loads(item._byte_map())
    if isinstance(item, Record):
        fields = [{**it, "path": re.sub(f"^{_RECORD}", "", it["path"])} for it in fields]
    heads = [tag("th", "byte", style="number"), *(tag("th", n) for n in ("hex", "field", "value"))]
    is_renumbered = isinstance(item, Batch) and item.api == "produce" and item.offsets_known
    remarks = [
        "Positions count from the start of the message." * bool(item.api),
        "Offsets are those that the broker assigned, not those that were sent." * is_renumbered,
        f"The first {len(fields)} of {total:,} fields; log.bytes() has all."
        * (total > len(fields)),
        "+ marks a position in the decompressed records." * any(f["decompressed"] for f in fields),
    ]
    body = grid(heads, map(_field_row, fields), style="hex")
    return section("Bytes", join(body, *(note(remark) for remark in remarks if remark)))


def _field_row(field: Mapping[str, Any]) -> Html:
    data, path = field["bytes"], field["path"]
    if data is None:
        digits = dim(f"{count(field['size'], 'byte')} hidden")
    else:
        starts = range(0, len(data), _BYTES_ON_A_LINE)
        rest = [f"… {field['size'] - len(data):,} more"] if field["size"] > len(data) else []
        digits = lines([bytes(data[at : at + _BYTES_ON_A_LINE]).hex(" ") for at in starts] + rest)
    meaning = cut(field["meaning"] or "", 300)
    part = _PART.match(path)
    return tag(
        "tr",
        tag(
            "td", tag("code", f"{'+' * field['decompressed']}{field['start']}"), style="number dim"
        ),
        tag("td", digits, style=part[1] if part else ""),
        tag("td", tag("code", cut(path, 100))),
        tag("td", tag("code", field["value"]), " ", meaning and dim(meaning), style="long"),
    )
