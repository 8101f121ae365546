"""Spark's filters as a condition for `where`."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Any

from .._pushdown import Time, comparison, joined
from ._columns import OURS

_SIGNS = {
    "EqualTo": "=",
    "In": "in",
    "GreaterThan": ">",
    "GreaterThanOrEqual": ">=",
    "LessThan": "<",
    "LessThanOrEqual": "<=",
}
_WORKER = "pyspark.sql.worker.data_source_pushdown_filters"


def are_offered() -> bool:
    """Whether this is the process in which Spark offers filters. Elsewhere it refuses a reader that
    takes them, unless `spark.sql.python.filterPushdown.enabled` is set."""
    main = getattr(sys.modules["__main__"].__spec__, "name", None)
    return _WORKER in sys.modules or main == _WORKER


def condition(filters: Iterable[Any], schema: Any) -> str | None:
    return joined("and", (_one(it, schema) for it in filters if type(it).__name__ in _SIGNS))


def _one(test: Any, schema: Any) -> str | None:
    sign, (name, *fields) = _SIGNS[type(test).__name__], test.attribute
    for step in test.attribute:
        schema = schema[step].dataType
    if name == "timestampType" or schema.typeName() in ("float", "binary"):
        return None
    path = [OURS[name], *fields]
    if isinstance(test.value, datetime):
        return _near(path, sign, test.value)
    values = test.value if sign == "in" else [test.value]
    return comparison(path, sign, [Time(it) if type(it) is date else it for it in values])


def _near(path: list[str], sign: str, time: datetime) -> str | None:
    """Spark's times end at microseconds, and ours may be finer."""
    if not 1 < time.year < 9999:
        return None
    margin = timedelta(microseconds=1)
    low = comparison(path, ">=", [Time((time - margin).isoformat())])
    high = comparison(path, "<=", [Time((time + margin).isoformat())])
    return joined("and", [None if "<" in sign else low, None if ">" in sign else high])
