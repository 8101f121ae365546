"""Times the calls that a service or a notebook makes, against the strongest peer of each.

All use one core. Prints the median seconds of each side as one JSON object.
"""

import argparse
import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import orjson
import pyarrow as pa  # type: ignore[import-untyped]
from aiokafka.structs import ConsumerRecord  # type: ignore[import-untyped]
from run import aiokafka_batches
from timing import Pair, Work, race_pairs

import recordscope as rs
from tables import (
    AVRO_FRAME_SIZE,
    AVRO_SCHEMA,
    PROTOBUF_FRAME_SIZE,
    descriptor_pool,
    ptars,
    pyruhvro,
)

COUNT, PARTITIONS = 200_000, 12


def values_of(path: Path) -> list[Any]:
    return [it.value for it in rs.open(path).records(limit=COUNT)]


def place_of(number: int, partitions: int) -> tuple[int, int]:
    """The partition and the offset of a record, where partitions take turns."""
    return number % partitions, number // partitions


def columns(folder: Path) -> dict[str, Pair]:
    """The peers get their payloads without frames, which costs them nothing here."""
    schemas = rs.Schemas(folder / "schemas")
    avro, protobuf = values_of(folder / "avro.log"), values_of(folder / "protobuf.log")
    file = descriptor_pool.Default().AddSerializedFile((folder / "order.desc").read_bytes())
    handler = ptars.HandlerPool([file]).get_for_message(file.message_types_by_name["Order"])
    bare = pa.array([it[PROTOBUF_FRAME_SIZE:] for it in protobuf], pa.binary())
    unframed = [it[AVRO_FRAME_SIZE:] for it in avro]
    peer = partial(pyruhvro.deserialize_array, unframed, AVRO_SCHEMA)

    def ours(values: Any, schemas: rs.Schemas = schemas) -> Work:
        return lambda: rs.decode_column(values, schemas=schemas, threads=1).to_arrow()

    def polled(partitions: int) -> Work:
        messages = [
            ConsumerRecord(
                "orders", *place_of(n, partitions), n, 0, b"key", it, None, 3, len(it), ()
            )
            for n, it in enumerate(avro)
        ]
        return lambda: rs.from_messages(messages, schemas=schemas, threads=1).to_arrow()

    return {
        "avro column": (ours(pa.array(avro)), peer),
        "avro list": (ours(avro), peer),
        "avro unframed": (ours(unframed, rs.Schemas(value_schema=AVRO_SCHEMA)), peer),
        "avro messages": (polled(1), peer),
        "avro mixed messages": (polled(PARTITIONS), peer),
        "protobuf column": (ours(pa.array(protobuf)), partial(handler.array_to_record_batch, bare)),
    }


def documents(folder: Path) -> dict[str, Pair]:
    path, database = folder / "json.log", duckdb.connect(config={"threads": 1})
    values, log = values_of(path), partial(rs.open, path, threads=1)
    query, lines = "select * from read_json(?)", str(folder / "orders.jsonl")
    if list(map(rs.decode, values)) != list(map(orjson.loads, values)):
        sys.exit("the documents differ")
    return {
        "json table": (
            lambda: log().to_arrow(),
            lambda: pa.table(database.sql(query, params=[lines])),
        ),
        "json records": (
            lambda: sum(len(it.decode()) for it in log()),
            lambda: sum(
                len(orjson.loads(it.value)) for batch in aiokafka_batches(path) for it in batch
            ),
        ),
        "json payloads": (
            lambda: sum(len(rs.decode(it)) for it in values),
            lambda: sum(len(orjson.loads(it)) for it in values),
        ),
    }


def dump(folder: Path, partitions: int) -> Pair:
    path, database = folder / f"kcat-{partitions}.jsonl", duckdb.connect(config={"threads": 1})
    with path.open("wb") as file:
        for number, it in enumerate(rs.open(folder / "json.log").records(limit=COUNT)):
            partition, offset = place_of(number, partitions)
            place = {
                "topic": "orders",
                "partition": partition,
                "offset": offset,
                "tstype": "create",
            }
            key, value = ((part or b"").decode() for part in (it.key, it.value))
            line = place | {"ts": it.timestamp, "broker": 1, "key": key, "payload": value}
            file.write(orjson.dumps(line) + b"\n")
    return (
        lambda: rs.open(path, threads=1).to_arrow(decode=False),
        lambda: pa.table(database.sql("select * from read_json(?)", params=[str(path)])),
    )


def size(result: Any) -> int:
    return result if isinstance(result, int) else len(result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    pairs = columns(args.folder) | documents(args.folder)
    pairs |= {"kcat": dump(args.folder, 1), "mixed kcat": dump(args.folder, PARTITIONS)}
    for name, (ours, peer) in pairs.items():
        if size(ours()) != size(peer()):
            sys.exit(f"the two sides of {name} differ")
    print(json.dumps(race_pairs(pairs, args.rounds)))


if __name__ == "__main__":
    main()
