"""Spark's options, which are all text, as the keywords of `open` and `Log.table`."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from .. import _native
from .._listing import expanded, is_url


def _flag(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError("it is true or false")
    return text.lower() == "true"


def _positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError("it must be at least 1")
    return int(text)


def _time(text: str) -> int | str:
    """Read once, so that "2h ago" is the same in every task. A small number looks like seconds."""
    milliseconds = _native.time(text)
    return milliseconds if milliseconds >= 10**10 else text


def _place(text: str) -> str:
    """Executors have another working directory."""
    return text if is_url(text) else os.path.abspath(expanded(text))


def _offsets(text: str, is_start: bool) -> str:
    """Spark's JSON of offsets as a condition. The end is exclusive; -2 is earliest, -1 latest."""
    whole, none = ("earliest", "latest") if is_start else ("latest", "earliest")
    if text.strip().lower() == whole:
        return ""
    topics = json.loads(text) if text.lstrip().startswith("{") else None
    if not isinstance(topics, dict) or not all(isinstance(it, dict) for it in topics.values()):
        raise ValueError(f'it is "{whole}", or JSON such as {{"orders": {{"0": 23}}}}')
    terms = []
    for topic, partitions in topics.items():
        for partition, offset in partitions.items():
            if offset == (-2 if is_start else -1):
                continue
            if type(offset) is not int or offset < 0:
                raise ValueError(f"{offset!r} is no offset, and a batch query cannot take {none}")
            name = topic.replace("'", "''")
            own = f"topic is null or (topic = '{name}' and partition = {int(partition)})"
            terms.append(f"not (({own}) and offset {'<' if is_start else '>='} {offset})")
    return " and ".join(terms)


_Readers = dict[str, Callable[[str], Any]]
_OWN: _Readers = {
    "path": str,
    "include_headers": _flag,
    "decode": _flag,
    "split_size": _positive,
    "sample_size": _positive,
    "storage_options": json.loads,
}
_OPENING: _Readers = {
    "schemas": lambda text: [_place(place.strip()) for place in text.split(",")],
    **dict.fromkeys(("key_schema", "value_schema", "reader_schema"), _place),
    **dict.fromkeys(("key_format", "value_format", "message_type", "expect", "on_error"), str),
    **dict.fromkeys(("validate", "debezium_times", "ignore_crc", "show_secrets"), _flag),
    "reader_schema_id": lambda text: int(text) if text.isdigit() else text,
    "max_batch_size": _positive,
}
_FILTERS: _Readers = {
    **dict.fromkeys(("from_offset", "to_offset"), int),
    "partition": lambda text: [int(number) for number in text.split(",")],
    **dict.fromkeys(("since", "until"), _time),
    **dict.fromkeys(("topic", "isolation", "api", "client_id", "key", "header", "grep"), str),
    "where": str,
    "include_deleted": _flag,
    "starting_offsets": partial(_offsets, is_start=True),
    "ending_offsets": partial(_offsets, is_start=False),
}
# Spark ignores case, and its own options have no underscores: `includeHeaders`.
_NAMES = {name.replace("_", ""): name for name in (*_OWN, *_OPENING, *_FILTERS)}
_NAMES["kafka.isolation.level"] = "isolation"


@dataclass
class Options:
    path: str = ""
    include_headers: bool = False
    decode: bool = False
    split_size: int = 128 << 20
    sample_size: int | None = None
    storage_options: dict[str, Any] = field(default_factory=dict)
    opening: dict[str, Any] = field(default_factory=dict)
    filters: dict[str, Any] = field(default_factory=dict)


def read_options(given: Mapping[str, str]) -> Options:
    # As in Spark's own Kafka source, and unlike a table.
    options = Options(filters={"isolation": "read_uncommitted"})
    for spelling, text in given.items():
        name = _NAMES.get(spelling.lower().replace("_", ""))
        if name is None:
            known = ", ".join((*_OWN, *_OPENING, *_FILTERS))
            raise ValueError(f"there is no option {spelling!r}; there are {known}")
        try:
            value = (_OWN | _OPENING | _FILTERS)[name](text)
        except ValueError as error:
            raise ValueError(f"option {name!r}: {error}") from None
        if name in _OWN:
            setattr(options, name, value)
        else:
            (options.filters if name in _FILTERS else options.opening)[name] = value
    conditions = [options.filters.pop(it, "") for it in ("starting_offsets", "ending_offsets")]
    if any(conditions):
        conditions.append(options.filters.get("where", ""))
        options.filters["where"] = " and ".join(f"({it})" for it in conditions if it)
    if not options.path:
        raise ValueError("give load() one path, URL or glob")
    return options
