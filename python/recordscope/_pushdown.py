"""The predicates of Polars and Spark as conditions for `where`.

A condition here may pass too many rows, since the engine tests them again, but never too few. So
whatever could mean something else to us is left out: negation, nulls, the order of text, and
32-bit floats.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

# The limits of a condition are a little higher.
_MAX_SIZE = 60_000
_MAX_DEPTH = 20
_POLARS_SIGNS = {"Eq": "=", "NotEq": "<>", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}
_POLARS_INTEGERS = {f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)}
_NANOSECONDS = {"Milliseconds": 10**6, "Microseconds": 10**3, "Nanoseconds": 1}
_EPOCH = datetime(1970, 1, 1)
# A table may have another cause there, or a GUID's number, than a record by itself does.
_UNTRUSTED = ("error", "error_message", "key_schema_id", "value_schema_id", "transaction")


class Time(str):
    """A date or a time as text, which may be compared by order."""

    __slots__ = ()


def comparison(path: Sequence[str], sign: str, values: Sequence[object]) -> str | None:
    """`sign` is SQL's, or `in` for several values."""
    literals = [_literal(value, is_equality=sign in ("=", "in")) for value in values]
    if not literals or None in literals or path[0] in _UNTRUSTED:
        return None
    name = ".".join('"' + step.replace('"', '""') + '"' for step in path)
    return f"{name} {sign} ({', '.join(map(str, literals))})"


def joined(word: str, parts: Iterable[str | None]) -> str | None:
    """Of `and`, any parts will do. `or` needs them all."""
    listed = list(parts)
    known = [part for part in listed if part]
    if not known or (word == "or" and known != listed):
        return None
    condition = f" {word} ".join(f"({part})" for part in known)
    return condition if len(condition.encode()) <= _MAX_SIZE else None


def _literal(value: object, is_equality: bool) -> str | None:
    if isinstance(value, str):
        is_safe = is_equality or isinstance(value, Time)
        return "'" + value.replace("'", "''") + "'" if is_safe else None
    if isinstance(value, float):
        return f"{value:.17e}" if math.isfinite(value) else None
    if isinstance(value, Decimal):
        return f"{value:f}"
    return str(value) if isinstance(value, int) else None


def of_polars(predicate: Any, paths: Mapping[str, list[str]], types: Any) -> str | None:
    """`paths` has the names that lead to each column, and `types` is the frame's schema."""
    try:
        return _Polars(paths, types).condition(json.loads(predicate.meta.serialize(format="json")))
    except Exception:
        # This form is Polars' own, and may change. The rows are the same without it.
        return None


class _Polars:
    def __init__(self, paths: Mapping[str, list[str]], types: Any) -> None:
        self._paths = paths
        self._types = types

    def condition(self, node: Any, depth: int = 0) -> str | None:
        match node:
            case _ if depth > _MAX_DEPTH:
                return None
            case {"BinaryExpr": {"op": "And" | "LogicalAnd" | "Or" | "LogicalOr" as op} as both}:
                parts = (self.condition(both[side], depth + 1) for side in ("left", "right"))
                return joined(op.removeprefix("Logical").lower(), parts)
            case {"BinaryExpr": {"left": left, "op": op, "right": right}} if op in _POLARS_SIGNS:
                return self._compared(left, _POLARS_SIGNS[op], right)
            case {
                "Function": {"input": [left, low, high], "function": {"Boolean": {"IsBetween": _}}}
            }:
                bounds = self._compared(left, ">=", low), self._compared(left, "<=", high)
                return joined("and", bounds)
        return None

    def _compared(self, left: Any, sign: str, right: Any) -> str | None:
        column = self._column(left)
        if column is None or str(column[1]) in ("Float32", "Binary"):
            return None
        return comparison(column[0], sign, [_polars_value(right)])

    def _column(self, node: Any) -> tuple[list[str], Any] | None:
        """Its path and its type."""
        match node:
            case {"Column": name}:
                return self._paths[name], self._types[name]
            case {
                "Function": {"input": [inner], "function": {"StructExpr": {"FieldByName": name}}}
            }:
                if parent := self._column(inner):
                    return [*parent[0], name], parent[1].to_schema()[name]
        return None


def _polars_value(node: Any) -> object:
    match node:
        case {"Literal": {"Scalar": {"Decimal": [digits, _, scale]}}}:
            return Decimal(f"{digits}e{-scale}")
        case {"Literal": {"Scalar": {"Date": days}}}:
            return Time(date(1970, 1, 1) + timedelta(days))
        case {"Literal": {"Scalar": {"Datetime": [number, unit, _]}}}:
            seconds, nanos = divmod(number * _NANOSECONDS[unit], 10**9)
            return Time(f"{(_EPOCH + timedelta(seconds=seconds)).isoformat()}.{nanos:09}Z")
        case {"Literal": {"Scalar": {"Float64": float(number)}}}:
            return number
        case {"Literal": {"Scalar": dict(scalar)}} if len(scalar) == 1:
            ((kind, value),) = scalar.items()
            return value if kind in ("String", "Boolean", *_POLARS_INTEGERS) else None
    return None
