"""Compares Arrow values with the JSON that the corpus and the peers give for them."""

import base64
import json
import math
import struct
from decimal import Decimal

import numpy as np
import pyarrow as pa

import peers
import recordscope as rs

UNITS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def log_of(values, keys=None, per_batch=500, **options):
    records = [(1, key, value, []) for key, value in zip(keys or [None] * len(values), values)]  # noqa: B905
    starts = range(0, len(records), per_batch)
    return rs.open(
        b"".join(peers.batch(records[at : at + per_batch], at) for at in starts), **options
    )


def assert_column(table, name, expected):
    table.validate(full=True)
    for scalar, value in zip(table[name], expected, strict=True):
        assert_value(table.schema.field(name), scalar, value)


def assert_value(field, scalar, expected):
    kind, mark = field.type, (field.metadata or {}).get(b"recordscope.type")
    assert scalar.is_valid == (expected is not None), (field.name, expected)
    if expected is None:
        return
    if mark == b"json":
        assert json.loads(scalar.as_py()) == expected
    elif mark == b"mixed":
        text = scalar.as_py()
        assert (text if isinstance(expected, str) else json.loads(text)) == expected
    elif mark == b"union":
        [branch] = [branch for branch in kind if scalar[branch.name].is_valid]
        assert_value(branch, scalar[branch.name], expected)
    elif pa.types.is_struct(kind):
        assert expected.keys() <= {part.name for part in kind}
        for part in kind:
            assert_value(part, scalar[part.name], expected.get(part.name))
    elif pa.types.is_map(kind):
        keys = [key_text(key) for key in scalar.values.field(0).to_pylist()]
        assert sorted(keys) == sorted(expected)
        for key, item in zip(keys, scalar.values.field(1), strict=True):
            assert_value(kind.item_field, item, expected[key])
    elif pa.types.is_large_list(kind):
        for item, value in zip(scalar.values, expected, strict=True):
            assert_value(kind.value_field, item, value)
    elif pa.types.is_floating(kind):
        number = float(expected)
        if kind == pa.float32():
            [number] = struct.unpack("f", struct.pack("f", number))
        assert scalar.as_py() == number or (math.isnan(scalar.as_py()) and math.isnan(number))
    elif pa.types.is_date(kind):
        assert scalar.value == np.datetime64(expected, "D").astype(int)
    elif pa.types.is_temporal(kind):
        assert scalar.value * UNITS[kind.unit] == nanoseconds(kind, expected)
    else:
        assert scalar.as_py() == plain(kind, expected), field.name


def key_text(key):
    return key if isinstance(key, str) else json.dumps(key)


def nanoseconds(kind, text):
    if pa.types.is_duration(kind):
        return Decimal(text[:-1]).scaleb(9)
    assert text.endswith("Z") == bool(getattr(kind, "tz", None))
    whole, _, fraction = text.removesuffix("Z").partition(".")
    seconds = np.datetime64(whole if "T" in whole else f"1970-01-01T{whole}", "s").astype(int)
    return int(seconds) * 10**9 + int(fraction.ljust(9, "0"))


def plain(kind, expected):
    if pa.types.is_large_binary(kind):
        return base64.b64decode(expected)
    if pa.types.is_decimal(kind):
        return Decimal(expected)
    if pa.types.is_integer(kind):
        return int(expected)
    # Protobuf shows an enum's unknown value as a number.
    return str(expected) if type(expected) is int else expected
