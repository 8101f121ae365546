"""Python's values and headers on their way to the encoder."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, MutableMapping
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from . import _native
from ._schemas import for_payload

# Without a zone, and in UTC.
EPOCHS = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=timezone.utc)
_MICROSECOND = timedelta(microseconds=1)
_NANOS = {"D": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_BASES: list[tuple[Any, Any]] = [
    (str, str.__str__),
    (float, float),
    (bytes | bytearray | memoryview, bytes),
    (Mapping, dict),
    (list | tuple, list),
]


def simplified(value: Any) -> tuple[str, Any]:
    """What kind of value it is, and its content as a built-in type. Times are nanoseconds."""
    if isinstance(value, Decimal):
        return ("decimal", str(value)) if value.is_finite() else ("other", str(value))
    if isinstance(value, UUID):
        return "uuid", value.bytes
    if type(value).__name__ in ("NAType", "NaTType"):
        return "builtin", None
    if isinstance(value, date | time | timedelta):
        return _temporal(value)
    if isinstance(value, Enum):
        return "builtin", str.__str__(value) if isinstance(value, str) else value.name
    if type(value).__module__ == "numpy":
        return _numpy(value)
    if isinstance(value, int):
        return ("integer", int(value)) if abs(value) < 2**127 else ("decimal", str(value))
    for kinds, plain in _BASES:
        if isinstance(value, kinds):
            return "builtin", plain(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return "builtin", {it.name: getattr(value, it.name) for it in dataclasses.fields(value)}
    return "other", f"a value of the type {type(value).__name__}"


def _temporal(value: date | time | timedelta) -> tuple[str, Any]:
    # pandas' own types have the nanoseconds too.
    if isinstance(value, datetime):
        has_zone = value.tzinfo is not None
        nanos = (value - EPOCHS[has_zone]) // _MICROSECOND * 1000 + getattr(value, "nanosecond", 0)
        return "instant" if has_zone else "local", nanos
    if isinstance(value, timedelta):
        return "duration", value // _MICROSECOND * 1000 + getattr(value, "nanoseconds", 0)
    if isinstance(value, date):
        return "date", (value - EPOCHS[0].date()).days
    if value.tzinfo:
        return "other", "a time of day with a zone"
    return "time", (datetime.combine(EPOCHS[0], value) - EPOCHS[0]) // _MICROSECOND * 1000


def _numpy(value: Any) -> tuple[str, Any]:
    if value.ndim:
        return "builtin", list(value)
    if value.dtype.kind not in "Mm":
        plain = value.item()
        return ("integer" if type(plain) is int else "builtin"), plain
    if str(value) == "NaT":
        return "builtin", None
    own = value.dtype.name.partition("[")[2][:-1]
    unit = own if own in _NANOS else "s" if own in ("m", "h", "W", "M", "Y") else "ns"
    count = int(value.astype(f"{value.dtype.kind}8[{unit}]").astype("int64"))
    if value.dtype.kind == "m":
        return "duration", count * _NANOS[unit]
    return ("date", count) if unit == "D" else ("either", count * _NANOS[unit])


def engine_for(schemas: Any, part: str | None, choices: dict[str, Any] | None) -> _native.Payloads:
    """What `encode` does with anything but a `Schemas` alone."""
    return for_payload({"schemas": schemas, "part": part, **(choices or {})})._engine


def put_headers(headers: Any, own: list[tuple[str, bytes]]) -> None:
    """Adds a framing's headers to a record's, in place of any with the same names."""
    if isinstance(headers, MutableMapping):
        headers.update(own)
    elif isinstance(headers, list):
        names = dict(own)
        headers[:] = [it for it in headers if it[0] not in names] + own
    else:
        raise TypeError("this framing has the id in a header; give a list or a dict as headers=")
