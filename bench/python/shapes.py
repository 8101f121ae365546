"""Writes the sweep's inputs: `SHAPE/schemas/`, and a log directory `SHAPE/RECORDS/` of each size.

fastavro writes the Avro payloads. Every shape has a field `id`, for the queries.
"""

import argparse
import io
import json
import random
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import fastavro
from generate import FIRST_TIMESTAMP, WORDS

import recordscope as rs

SEGMENT = "00000000000000000000.log"
# A shape with large values has fewer records.
MOST_BYTES, DISTINCT_BYTES = 128 << 20, 4 << 20
PROTO = """syntax = "proto3";
message Cart {
  int64 id = 1;
  Buyer buyer = 2;
  repeated Line lines = 3;
  map<string, string> labels = 4;
  oneof payment { string card = 5; int64 account = 6; }
  repeated int32 ratings = 7;
}
message Buyer { string name = 1; bool is_new = 2; }
message Line { string sku = 1; int32 quantity = 2; double price = 3; }
"""

rng = random.Random(1)


def record(name: str, /, **fields: Any) -> dict[str, Any]:
    listed = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


def value_of(schema: Any) -> Any:
    """A random value. Bytes are 1 MB, and lists and maps have up to five items."""
    if isinstance(schema, list):
        return value_of(rng.choice(schema))
    count = range(rng.randrange(6))
    makers: dict[str, Callable[[], Any]] = {
        "null": lambda: None,
        "boolean": lambda: rng.random() < 0.5,
        "int": lambda: rng.randrange(100),
        "long": lambda: rng.randrange(10**9),
        "double": lambda: rng.randrange(10**5) / 100,
        "string": lambda: f"{rng.choice(WORDS)}-{rng.randrange(10**4)}",
        "bytes": lambda: rng.randbytes(10**6),
        "array": lambda: [value_of(schema["items"]) for _ in count],
        "map": lambda: {rng.choice(WORDS): value_of(schema["values"]) for _ in count},
        "record": lambda: {it["name"]: value_of(it["type"]) for it in schema["fields"]},
    }
    return makers[schema if isinstance(schema, str) else schema["type"]]()


def nested(depth: int) -> dict[str, Any]:
    inner = (
        {"inner": ["null", nested(depth - 1)] if depth == 2 else nested(depth - 1)} if depth else {}
    )
    return record(f"Level{depth}", id="long", name="string", **inner)


FLAT = {"id": "long", "name": "string", "price": "double", "quantity": "int", "note": "string"}
LINE = record("Line", sku="string", quantity="int", price="double")
LINES = {"type": "array", "items": LINE}
LABELS = {"type": "map", "values": "string"}
KINDS = cycle(["long", "string", "double", ["null", "string"], "boolean"])
CART = record(
    "Cart",
    id="long",
    buyer=record("Buyer", name="string", is_new="boolean"),
    lines=LINES,
    labels=LABELS,
    ratings={"type": "array", "items": "int"},
)


@dataclass
class Shape:
    schemas: list[dict[str, Any]]
    format: str = "AVRO"
    batch_size: int = 16 << 10


SHAPES = {
    "one record a batch": Shape([record("Flat", **FLAT)], batch_size=1),
    "1 MB values": Shape([record("Large", id="long", name="string", image="bytes")]),
    "200 fields": Shape([record("Wide", id="long", **{f"f{n}": next(KINDS) for n in range(199)})]),
    "nested": Shape([nested(6)]),
    "arrays of records": Shape([record("Order", id="long", lines=LINES)]),
    "maps": Shape([record("Tagged", id="long", labels=LABELS, counts=LABELS | {"values": "long"})]),
    "unions": Shape(
        [record("Event", id="long", a=["null", "long", "string"], b=["null", LINE, nested(0)])]
    ),
    "interleaved ids": Shape(
        [record("Flat", **FLAT, **{f"f{n}": "int" for n in range(added)}) for added in range(12)]
    ),
    "Protobuf": Shape([CART], "PROTOBUF"),
    "JSON": Shape([CART], "JSON"),
}


def payloads(shape: Shape, folder: Path) -> Iterator[bytes]:
    """Writes the schemas to `folder`, and then yields without end."""
    folder.mkdir(parents=True)
    for number, schema in enumerate(shape.schemas, 1):
        text = PROTO if shape.format == "PROTOBUF" else json.dumps(schema)
        entry = {"id": number, "subject": "orders-value", "version": number, "schema": text}
        if shape.format == "JSON":
            entry |= {"subject": "other-value", "schema": "{}"}
        (folder / f"{number}.json").write_text(json.dumps(entry | {"schemaType": shape.format}))
    ours, parsed = rs.Schemas(folder), [fastavro.parse_schema(it) for it in shape.schemas]
    while True:
        index = rng.randrange(len(parsed))
        value = value_of(shape.schemas[index])
        if shape.format == "JSON":
            yield json.dumps(value, separators=(",", ":")).encode()
        elif shape.format == "PROTOBUF":
            payment = rng.choice([{"card": value_of("string")}, {"account": value_of("long")}])
            yield rs.encode(value | payment, schemas=ours, schema_id=1) or b""
        else:
            fastavro.schemaless_writer(out := io.BytesIO(), parsed[index], value)
            yield struct.pack(">bi", 0, index + 1) + out.getvalue()


def commits(count: int) -> bytes:
    """A segment of `__consumer_offsets`, with one commit for each group."""

    def text(it: str) -> bytes:
        return struct.pack(">h", len(it)) + it.encode()

    value = struct.pack(">hqi", 3, 7, 0) + text("") + struct.pack(">q", FIRST_TIMESTAMP)
    keys = (b"\0\1" + text(f"group-{n % 50_000}") + text("orders") + bytes(4) for n in range(count))
    return rs.build({"key": key, "value": value} for key in keys)


def write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True)
    path.write_bytes(data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("records", type=int)
    args = parser.parse_args()
    for name, shape in SHAPES.items():
        endless, size = payloads(shape, args.folder / name / "schemas"), 0
        distinct: list[bytes] = []
        while size < DISTINCT_BYTES:
            distinct.append(next(endless))
            size += len(distinct[-1])
        for count in 1, 100, min(args.records, MOST_BYTES * len(distinct) // size):
            records = (
                {"key": b"key-%d" % n, "value": value, "timestamp": FIRST_TIMESTAMP + n}
                for n, value in enumerate(islice(cycle(distinct), count))
            )
            folder = args.folder / name / str(count)
            write(folder / "orders-0" / SEGMENT, rs.build(records, batch_size=shape.batch_size))
            if shape.batch_size == 1:
                write(folder / "groups/__consumer_offsets-0" / SEGMENT, commits(count))


if __name__ == "__main__":
    main()
