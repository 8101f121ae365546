"""Times `encode` and `build` against fastavro, upb and aiokafka's builder, on one core.

Prints the median seconds of each as one JSON object.
"""

import argparse
import io
import json
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import fastavro
from timing import race

import recordscope as rs
from tables import (
    AVRO_FRAME_SIZE,
    AVRO_SCHEMA,
    PROTOBUF_FRAME_SIZE,
    descriptor_pool,
    message_factory,
)

Builder = import_module("aiokafka.record.default_records").DefaultRecordBatchBuilder
COUNT = 100_000


def with_fastavro(values: list[Any]) -> list[bytes]:
    schema, payloads = fastavro.parse_schema(json.loads(AVRO_SCHEMA)), []
    for value in values:
        fastavro.schemaless_writer(out := io.BytesIO(), schema, value)
        payloads.append(out.getvalue())
    return payloads


def with_aiokafka(items: list[dict[str, Any]]) -> bytes:
    batches, first = [], 0
    builder = Builder(2, 0, 0, -1, -1, -1, 16 << 10)
    for offset, it in enumerate(items):
        if (
            builder.append(offset - first, it["timestamp"], it["key"], it["value"], it["headers"])
            is None
        ):
            batches.append(builder.build())
            builder, first = Builder(2, 0, 0, -1, -1, -1, 16 << 10), offset
            builder.append(0, it["timestamp"], it["key"], it["value"], it["headers"])
    return b"".join([*batches, builder.build()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    schemas = rs.Schemas(args.folder / "schemas")
    logs = {
        it: rs.open(args.folder / f"{it}.log", schemas=schemas, threads=1)
        for it in ("avro", "protobuf")
    }
    avro, protobuf = (
        [it.decode(native=True) for it in log.records(limit=COUNT)] for log in logs.values()
    )
    file = descriptor_pool.Default().AddSerializedFile((args.folder / "order.desc").read_bytes())
    order = message_factory.GetMessageClass(file.message_types_by_name["Order"])
    headers = [("app", b"shop"), ("trace", b"0123456789abcdef")]
    items = [
        {"timestamp": it.timestamp, "key": it.key, "value": it.value, "headers": headers}
        for it in logs["avro"].records(limit=COUNT)
    ]
    work: dict[str, Callable[[], Any]] = {
        "avro ours": lambda: [rs.encode(it, schemas=schemas, schema_id=1) for it in avro],
        "avro peer": lambda: with_fastavro(avro),
        "protobuf ours": lambda: [rs.encode(it, schemas=schemas, schema_id=2) for it in protobuf],
        "protobuf peer": lambda: [order(**it).SerializeToString() for it in protobuf],
        "build ours": lambda: rs.build(items),
        "build peer": lambda: with_aiokafka(items),
        "reframe ours": lambda: rs.reframe(logs["avro"], to="apicurio", long_ids=True, schema_id=1),
        "reframe peer": lambda: rs.explain(logs["avro"]),
    }
    for name, size in ("avro", AVRO_FRAME_SIZE), ("protobuf", PROTOBUF_FRAME_SIZE):
        if [it[size:] for it in work[f"{name} ours"]()] != work[f"{name} peer"]():
            sys.exit(f"the {name} payloads differ")
    print(json.dumps(race(work, args.rounds)))


if __name__ == "__main__":
    main()
