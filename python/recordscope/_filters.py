"""The keywords that select records."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta, timezone
from numbers import Integral
from typing import Any, Literal, TypedDict

from . import _native

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MILLISECOND = timedelta(milliseconds=1)


class View(TypedDict, total=False):
    """The filters that leave whole batches, which is all that `convert` and `reframe` take."""

    topic: str | None
    partition: int | None
    api: str | None
    client_id: str | None
    isolation: Literal["read_uncommitted", "read_committed", "skip_aborted"] | None
    include_deleted: bool


class Filters(View, total=False):
    """Conditions that must all hold. `Log.records` describes them."""

    from_offset: int | None
    to_offset: int | None
    since: int | str | datetime | None
    until: int | str | datetime | None
    key: bytes | str | None
    header: str | Iterable[str] | Mapping[str, bytes | str | None] | None
    grep: str | None
    control: bool
    limit: int | None
    tail: int | None


class Milliseconds(int):
    """A time that was given as a date or as text, and so cannot have been meant as seconds."""


def check_names(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise TypeError(f"unexpected keyword argument {name!r}; there are {', '.join(known)}")


def prepare(filters: Mapping[str, Any]) -> dict[str, Any]:
    """The filters that are set, in the types that the extension takes."""
    check_names(filters, Filters.__annotations__)
    return {name: _prepare(name, value) for name, value in filters.items() if value is not None}


def take(options: dict[str, Any]) -> dict[str, Any]:
    """Takes the filters out of `options`, and prepares them."""
    return prepare({name: options.pop(name, None) for name in Filters.__annotations__})


def _prepare(name: str, value: Any) -> Any:
    match name, value:
        case "since", datetime():
            return Milliseconds(first_millisecond(value))
        case "until", datetime():
            return Milliseconds(plain_time(value))
        case "since" | "until", _:
            return unless_seconds(value)
        case "key", _:
            return _as_bytes(value)
        case "header", str():
            return [value]
        case "header", Mapping():
            return [(_as_bytes(key), _as_bytes(wanted)) for key, wanted in value.items()]
    return value


def unless_seconds(time: Any) -> Any:
    """Raises `ValueError` for a number that looks like seconds."""
    is_typed = isinstance(time, Integral) and not isinstance(time, Milliseconds)
    return _native.time(int(time)) if is_typed else time


def first_millisecond(time: datetime) -> int:
    """Rounded up, so that no earlier record is selected."""
    return -(-_since_epoch(time) // _MILLISECOND)


def plain_time(time: Any) -> Any:
    """A datetime as epoch milliseconds. The extension reads numbers and text by itself."""
    return _since_epoch(time) // _MILLISECOND if isinstance(time, datetime) else time


def _since_epoch(time: datetime) -> timedelta:
    """A time without a zone is UTC, as on the command line."""
    return (time if time.tzinfo else time.replace(tzinfo=timezone.utc)) - _EPOCH


def _as_bytes(value: Any) -> Any:
    return value.encode() if isinstance(value, str) else value
