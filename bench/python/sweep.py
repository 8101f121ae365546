"""Times each public call on one log directory of `shapes.py`, and its peers, on one core.

Prints the median seconds of each as one JSON object.
"""

import argparse
import io
import json
import os
import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from inspect import isroutine
from pathlib import Path
from statistics import median
from types import SimpleNamespace
from typing import Any

import fastavro
import orjson
import pyarrow as pa  # type: ignore[import-untyped]
from aiokafka.structs import ConsumerRecord  # type: ignore[import-untyped]
from generate import FIRST_TIMESTAMP
from matplotlib import pyplot
from run import aiokafka_batches, aiokafka_iterate, touch
from shapes import SEGMENT
from timing import Work, seconds

import recordscope as rs
from tables import AVRO_FRAME_SIZE, pyruhvro

# A call is repeated for this long, or this often.
LEAST_SECONDS, MOST_ROUNDS = 0.3, 25
# Those that are set against a peer get three rounds, as a first one pays for new memory.
RACED = "records", "decode", "from_messages", "aiokafka", "orjson", "fastavro", "pyruhvro"
# These read no data. `requests` and `groups` have inputs of their own, which few shapes have.
NOT_TIMED = {"show_progress", "requests", "groups"}
DELIVERED = SimpleNamespace(get=lambda **_: None)
PRODUCER = SimpleNamespace(send=lambda *_, **__: DELIVERED, flush=lambda: None)


def drain(items: Iterable[Any]) -> None:
    deque(items, maxlen=0)


def each(call: Callable[[Any], Any], items: list[Any]) -> Work:
    return lambda: drain(map(call, items))


def calls(folder: Path, scratch: Path, payloads: list[Any]) -> dict[str, Work]:
    """Each name starts with that of the function or method."""
    schemas, partition = rs.Schemas(folder.parent / "schemas"), folder / "orders-0"
    log = partial(rs.open, partition, schemas=schemas, threads=1)
    items = [{"key": b"key", "value": it} for it in payloads]
    messages = [
        ConsumerRecord("orders", 0, offset, offset, 0, b"key", it, None, 3, len(it), ())
        for offset, it in enumerate(payloads)
    ]
    column, decoding = pa.array(payloads), {"schemas": schemas, "threads": 1}

    def salvage() -> None:
        log().salvage(scratch / "orders-0")
        shutil.rmtree(scratch / "orders-0")

    def dump() -> None:
        with Path(os.devnull).open("w") as file:
            rs.dump_log(partition / SEGMENT, file=file, deep_iteration=True)

    def table(values: Any) -> Any:
        return rs.decode_column(values, **decoding).to_arrow()  # type: ignore[arg-type]

    found: dict[str, Work] = {
        "open": log,
        "records": lambda: touch(log().records()),
        "records decoded": lambda: drain(it.decode() for it in log()),
        "records tail": lambda: drain(log().records(tail=10)),
        "batches": lambda: drain(log().batches()),
        "bytes": lambda: drain(log().bytes(0)),
        "inspect": lambda: log().inspect(),
        "verify": lambda: log().verify(),
        "explain": lambda: rs.explain(log()),
        "audit": lambda: log().audit(),
        "count where": lambda: log().count(where="value.id > 500000000"),
        "count by": lambda: log().count(by="value.id"),
        "compat": lambda: rs.compat(log()),
        "offsets": lambda: log().offsets(time=FIRST_TIMESTAMP + len(payloads) // 2),
        "epochs": lambda: log().epochs(),
        "transactions": lambda: log().transactions(),
        "diff": lambda: rs.diff(log(), log()),
        "diff content": lambda: rs.diff(log(), log(), content=True),
        "plot": lambda: pyplot.close(log().plot()),
        "table": lambda: pa.schema(log().table()),
        "to_arrow": lambda: log().to_arrow(),
        "to_pandas": lambda: log().to_pandas(),
        "to_polars": lambda: log().to_polars(),
        "scan_polars": lambda: log().scan_polars().collect(),
        "convert": lambda: rs.convert(log(), magic=1),
        "cut": lambda: rs.cut(log()),
        "salvage": salvage,
        "dump_log": dump,
        "resend": lambda: rs.resend(log(), PRODUCER),
        "build": lambda: rs.build(items),
        "decode": each(partial(rs.decode, schemas=schemas), payloads),
        "decode native": each(partial(rs.decode, schemas=schemas, native=True), payloads),
        "decode_column": partial(table, column),
        "decode_column list": partial(table, payloads),
        "from_messages": lambda: rs.from_messages(messages, **decoding).to_arrow(),  # type: ignore[arg-type]
        "Deserializer": each(rs.Deserializer(schemas), payloads),
    }
    for format in "parquet", "arrow", "jsonl", "csv":
        path = scratch / f"orders.{format}"
        found[f"export {format}"] = partial(lambda it: log().export(it, force=True), path)
    # Interleaved values are all written with the schema of the first.
    schema_id = max(1, payloads[0][4]) if payloads[0][0] == 0 else 1
    values = [rs.decode(payloads[0], schemas=schemas, native=True)] * len(payloads)
    found["encode"] = each(partial(rs.encode, schemas=schemas, schema_id=schema_id), values)
    found["Serializer"] = each(rs.Serializer(schemas, schema_id=schema_id), values)
    framing = {"to": "apicurio"} if payloads[0][0] == 0 else {"to": "confluent", "schema_id": 1}
    found["reframe"] = lambda: rs.reframe(log(), **framing)
    if (capture := folder / "traffic.pcap").exists():
        found["requests"] = lambda: len(rs.open(capture, threads=1).requests())
        found["groups"] = lambda: len(rs.open(folder / "groups", threads=1).groups())
    return found


def peers(folder: Path, payloads: list[Any]) -> dict[str, Work]:
    """They get payloads without frames, and sorted by schema."""
    segment = folder / "orders-0" / SEGMENT
    found: dict[str, Work] = {"aiokafka": partial(aiokafka_iterate, segment)}
    entries = [json.loads(it.read_text()) for it in (folder.parent / "schemas").iterdir()]
    if entries[0]["schemaType"] == "JSON":
        found["orjson"] = each(orjson.loads, payloads)
        found["aiokafka, orjson"] = lambda: drain(
            orjson.loads(it.value) for batch in aiokafka_batches(segment) for it in batch
        )
    elif entries[0]["schemaType"] == "AVRO":
        bare = {
            entry["schema"]: [it[AVRO_FRAME_SIZE:] for it in payloads if it[4] == entry["id"]]
            for entry in entries
        }
        parsed = [(fastavro.parse_schema(json.loads(text)), own) for text, own in bare.items()]
        found["fastavro"] = lambda: drain(
            fastavro.schemaless_reader(io.BytesIO(it), schema)
            for schema, own in parsed
            for it in own
        )
        # It has no bytes.
        if '"bytes"' not in entries[0]["schema"]:
            found["pyruhvro"] = lambda: [
                pyruhvro.deserialize_array(own, text) for text, own in bare.items() if own
            ]
    return found


def typical_seconds(name: str, work: Work) -> float:
    times = [seconds(work) for _ in range(3 if name.startswith(RACED) else 1)]
    while sum(times) < LEAST_SECONDS and len(times) < MOST_ROUNDS:
        times.append(seconds(work))
    return median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="the smallest first, to warm up")
    parser.add_argument("--only", nargs="*", help="these calls and peers")
    args = parser.parse_args()
    public = [(rs, rs.__all__), (rs.Log, [it for it in dir(rs.Log) if it[0] != "_"])]
    names = {it for owner, all in public for it in all if isroutine(getattr(owner, it))}
    figures = {}
    for folder in args.folders:
        payloads = [it.value for it in rs.open(folder / "orders-0")]
        with tempfile.TemporaryDirectory() as scratch:
            works = calls(folder, Path(scratch), payloads) | peers(folder, payloads)
            if missing := names - NOT_TIMED - {it.split()[0] for it in works}:
                sys.exit(f"the sweep has no row for {missing}")
            chosen = [it for it in works if it in (args.only or works)]
            if folder == args.folders[0]:
                drain(works[it]() for it in chosen)
            figures[folder.name] = {it: typical_seconds(it, works[it]) for it in chosen}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
