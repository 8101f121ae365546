"""Random Avro schemas and values, against fastavro."""

import io
import json
import random
import struct
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import fastavro
import pytest

import recordscope as rs
from framing import FRAME, schemas_of

SEEDS = range(150)
PROMOTIONS = {"int": ["long", "double"], "long": ["double"], "float": ["double"]}


def integer(rng, bits):
    return rng.randrange(-(1 << bits - 1), 1 << bits - 1) >> rng.randrange(bits)


def text(rng):
    return "".join(rng.choices('ab "\\\n\0é苔🌱', k=rng.randrange(20)))


def moment(rng, unit, zone=None):
    micros = rng.randrange(-(10**16), 10**17) // unit * unit
    return datetime(1970, 1, 1, tzinfo=zone) + timedelta(microseconds=micros)


PRIMITIVES = {
    "null": lambda rng: None,
    "boolean": lambda rng: rng.random() < 0.5,
    "int": lambda rng: integer(rng, 32),
    "long": lambda rng: integer(rng, 64),
    "float": lambda rng: struct.unpack("f", struct.pack("f", rng.uniform(-1e9, 1e9)))[0],
    "double": lambda rng: rng.uniform(-1, 1) * 10 ** rng.randrange(-300, 300),
    "string": text,
    "bytes": lambda rng: rng.randbytes(rng.randrange(30)),
}
LOGICAL = {
    "date": ("int", lambda rng: date.fromordinal(rng.randrange(1, date.max.toordinal()))),
    "time-millis": ("int", lambda rng: time(rng.randrange(24), 5, 59, rng.randrange(1000) * 1000)),
    "time-micros": ("long", lambda rng: moment(rng, 1).time()),
    "timestamp-millis": ("long", lambda rng: moment(rng, 1000, timezone.utc)),
    "timestamp-micros": ("long", lambda rng: moment(rng, 1, timezone.utc)),
    "local-timestamp-micros": ("long", lambda rng: moment(rng, 1)),
    "decimal": ("bytes", lambda rng: Decimal(integer(rng, 90)).scaleb(-4)),
}


def random_record(rng, depth=0):
    name = f"space{rng.randrange(3)}.R{rng.getrandbits(40)}"
    types = [random_type(rng, depth + 1) for _ in range(rng.randrange(1, 7))]
    fields = [{"name": f"f{n}", "type": kind} for n, kind in enumerate(types)]
    return {"type": "record", "name": name, "fields": fields}


def random_type(rng, depth):
    name = f"T{rng.getrandbits(40)}"
    match rng.randrange(12 if depth < 4 else 8):
        case 0 | 1:
            logical = rng.choice(list(LOGICAL))
            size = {"precision": 28, "scale": 4} if logical == "decimal" else {}
            return {"type": LOGICAL[logical][0], "logicalType": logical, **size}
        case 2:
            return {"type": "enum", "name": name, "symbols": ["A", "B", "C"]}
        case 3:
            return {"type": "fixed", "name": name, "size": rng.randrange(1, 9)}
        case 8:
            return {"type": "array", "items": random_type(rng, depth + 1)}
        case 9:
            return {"type": "map", "values": random_type(rng, depth + 1)}
        case 10:
            return random_record(rng, depth)
        case 11:
            branches = ["null", "string", rng.choice(["int", "double"]), random_record(rng, depth)]
            return rng.sample(branches, rng.randrange(1, 5))
    return rng.choice(list(PRIMITIVES))


def random_value(rng, schema):
    match schema:
        case str():
            return PRIMITIVES[schema](rng)
        case list():
            return random_value(rng, rng.choice(schema))
        case {"logicalType": logical}:
            return LOGICAL[logical][1](rng)
        case {"symbols": symbols}:
            return rng.choice(symbols)
        case {"size": size}:
            return rng.randbytes(size)
        case {"items": items}:
            return [random_value(rng, items) for _ in range(rng.randrange(4))]
        case {"values": values}:
            return {text(rng): random_value(rng, values) for _ in range(rng.randrange(4))}
    return {field["name"]: random_value(rng, field["type"]) for field in schema["fields"]}


def evolve(rng, schema):
    """A schema that can read `schema`."""
    match schema:
        case str():
            return rng.choice([schema, *PROMOTIONS.get(schema, [])])
        case list():
            return [evolve(rng, branch) for branch in rng.sample(schema, len(schema))] + ["boolean"]
        case {"symbols": _}:
            return schema | {"symbols": ["C", "Z", "A"], "default": "Z"}
        case {"items": items}:
            return schema | {"items": evolve(rng, items)}
        case {"values": values}:
            return schema | {"values": evolve(rng, values)}
        case {"fields": fields}:
            kept = [evolve_field(rng, field) for field in fields if rng.random() < 0.8]
            kept.append({"name": "new", "type": {"type": "array", "items": "int"}, "default": [7]})
            return schema | {"fields": rng.sample(kept, len(kept))}
    return schema


def evolve_field(rng, field):
    name, kind = field["name"], evolve(rng, field["type"])
    if rng.random() < 0.2 and not isinstance(kind, list) and kind != "null":
        kind = ["null", kind]
    renamed = {"name": f"was_{name}", "aliases": [name]} if rng.random() < 0.2 else {}
    return {"name": name, "type": kind} | renamed


def write(schema, value):
    fastavro.schemaless_writer(out := io.BytesIO(), schema, value)
    return FRAME + out.getvalue()


def read(payload, *schemas):
    return fastavro.schemaless_reader(io.BytesIO(payload[len(FRAME) :]), *schemas)


@pytest.mark.parametrize("seed", SEEDS)
def test_each_reads_what_the_other_writes(seed, tmp_path):
    rng = random.Random(seed)
    schema = random_record(rng)
    schemas = schemas_of(tmp_path, json.dumps(schema))
    for _ in range(5):
        payload = write(schema, random_value(rng, schema))
        expected = read(payload, schema)
        assert rs.decode(payload, schemas=schemas, native=True) == expected
        shown = json.dumps(rs.decode(payload, schemas=schemas)).encode()
        ours = rs.reframe(shown, to="confluent", schemas=schemas, schema_id=1)
        assert read(ours, schema) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_resolution_agrees(seed, tmp_path):
    rng = random.Random(seed)
    writer = random_record(rng)
    reader = evolve(rng, writer)
    schemas = schemas_of(tmp_path, json.dumps(writer), json.dumps(reader))
    for _ in range(5):
        payload = write(writer, random_value(rng, writer))
        ours = rs.decode(payload, schemas=schemas, reader_schema_id=2, native=True)
        assert ours == read(payload, writer, reader)


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard"])
def test_containers_of_many_blocks(codec):
    rng = random.Random(codec)
    schema = random_record(rng)
    values = [random_value(rng, schema) for _ in range(200)]
    fastavro.writer(file := io.BytesIO(), schema, values, codec=codec, sync_interval=100)
    expected = list(fastavro.reader(io.BytesIO(file.getvalue())))
    assert rs.decode(file.getvalue(), native=True) == expected
