"""Keyword arguments on their way to the core, which alone knows their names and checks them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from datetime import date, datetime, timedelta, timezone
from typing import Any
from uuid import UUID

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def take(options: dict[str, Any], group: type) -> dict[str, Any]:
    """Takes out of `options` those that the TypedDict `group` declares, but for any `None`."""
    names = options.keys() & group.__annotations__.keys()
    return {name: value for name in names if (value := options.pop(name)) is not None}


def plain(value: Any) -> int | str | bytes | list[Any]:
    """A value of a type that the extension does not know, as one that it does."""
    if isinstance(value, datetime):
        return microseconds(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"no option takes a {type(value).__name__}")


def microseconds(time: datetime) -> int:
    """Since 1970. A time without a zone is UTC, as on the command line."""
    zoned = time if time.tzinfo else time.replace(tzinfo=timezone.utc)
    return (zoned - _EPOCH) // timedelta(microseconds=1)
