"""Times each way to do a job against our own quickest way to the same answer, on one core.

Prints the median seconds of each side, and the bytes that some take, as one JSON object.
"""

import argparse
import json
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
from fsspec import register_implementation  # type: ignore[import-untyped]
from fsspec.implementations.local import LocalFileSystem  # type: ignore[import-untyped]
from shapes import commits
from timing import Pair, race_pairs

import recordscope as rs

LINES = "200000"
# `getrusage` would give the peak of the parent.
PEAK = """
import re, sys, recordscope as rs
rs.open(sys.argv[1], schemas=sys.argv[2], threads=1).export(sys.argv[3], force=True)
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024)
"""


def command(*args: object) -> Callable[[], object]:
    """Runs in the benchmark's binary, since the start of Python would hide any difference."""
    line = [os.environ["BENCH"], "--as-command-line", *map(str, args)]
    line += [] if args[0] == "build" else ["--threads", "1"]
    return partial(
        subprocess.run, line, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def repeated(work: Callable[[], object], times: int = 500) -> Callable[[], object]:
    return lambda: [work() for _ in range(times)]


def lazy(folder: Path) -> dict[str, Pair]:
    log = partial(rs.open, folder / "json.log", threads=1)
    database = duckdb.connect(config={"threads": 1})

    def ask(query: str, table: Any) -> object:
        return database.register("log", table).execute(query).fetchall()

    return {
        "head": (
            lambda: log().scan_polars().head(5).collect(),
            lambda: log().scan_polars(limit=5).collect(),
        ),
        "count": (
            lambda: log().count(),
            lambda: ask('select max("offset") from log', log().table(columns=["offset"])),
        ),
    }


def lines(folder: Path, scratch: Path) -> dict[str, Pair]:
    listed, listing = scratch / "raw.jsonl", ["--raw", "--json", "--limit", LINES]
    with listed.open("wb") as file:
        command("records", folder / "avro.log", *listing)(stdout=file)  # type: ignore[call-arg]
    write = command("records", folder / "avro.log", *listing)
    return {
        "read lines": (command("records", listed, *listing), write),
        "build lines": (command("build", listed, "-o", "-"), write),
    }


def listings(folder: Path, scratch: Path) -> dict[str, Pair]:
    schemas = "--schemas", folder / "schemas"
    avro, protobuf = (("records", folder / f"{it}.log") for it in ("avro", "protobuf"))
    log = partial(rs.open, folder / "json.log", threads=1)

    def export(name: str) -> Pair:
        return lambda: log().export(scratch / name, force=True), lambda: log().to_arrow()

    return {
        "table": (command(*avro, *schemas), command(*avro, *schemas, "--json")),
        "outline": (command(*protobuf), command(*protobuf, *schemas)),
        "arrow": export("orders.arrow"),
        "csv": export("orders.csv"),
    }


def small(folder: Path) -> dict[str, Pair]:
    """What a call costs before its first record, against the records of a long one."""
    schemas = rs.Schemas(folder / "schemas")
    values = [it.value for it in rs.open(folder / "avro.log").records(limit=50_000)]
    one, many = (rs.build([{"value": it} for it in values[:count]]) for count in (1, 50_000))

    def read(data: bytes) -> object:
        return [it.value for it in rs.open(data, threads=1)]

    def table(column: list[Any]) -> object:
        return rs.decode_column(column, schemas=schemas, threads=1).to_arrow()

    return {
        "one record": (repeated(partial(read, one)), partial(read, many)),
        "small table": (repeated(partial(table, values[:100])), partial(table, values)),
    }


def small_batches(folder: Path) -> dict[str, Pair]:
    """A producer that does not linger writes a batch for each record."""
    schemas, orders = rs.Schemas(folder / "schemas"), rs.open(folder / "avro.log")
    records = [{"key": it.key, "value": it.value} for it in orders.records(limit=200_000)]
    single, usual = (
        rs.open(rs.build(records, batch_size=size), schemas=schemas, threads=1)
        for size in (1, 16 << 10)
    )
    where = "value.quantity > 5"
    return {
        "single table": (single.to_arrow, usual.to_arrow),
        "single count": (partial(single.count, where=where), partial(usual.count, where=where)),
    }


def record_types(count: int, subject: Callable[[int], str]) -> list[dict[str, Any]]:
    """As a registry lists them. Each has ten text fields of its own."""

    def schema(n: int) -> str:
        fields = [{"name": f"field_{n}_{it}", "type": "string"} for it in range(10)]
        return json.dumps({"type": "record", "name": f"Event{n}", "fields": fields})

    return [
        {"id": n, "subject": subject(n), "version": n, "schema": schema(n)}
        for n in range(1, count + 1)
    ]


def event(schema_id: int) -> dict[str, bytes]:
    return {"value": struct.pack(">bi", 0, schema_id) + b"\x06ivy" * 10}


def growth(scratch: Path) -> dict[str, Pair]:
    def groups(count: int) -> Callable[[], object]:
        return rs.open(commits(count), topic="__consumer_offsets", threads=1).groups

    pills = rs.build(event(1) if n % 2 else {"value": f'{{"n": {n}}}'} for n in range(1000))

    def explain(count: int) -> Callable[[], object]:
        path = scratch / f"{count}.json"
        path.write_text(json.dumps(record_types(count, lambda _: "events-value")))
        return partial(rs.explain, rs.open(pills, topic="events", schemas=path, threads=1))

    return {"groups": (groups(50_000), groups(5_000)), "pills": (explain(1000), explain(10))}


def parquet_memory(scratch: Path) -> int:
    paths = [scratch / name for name in ("events.log", "types.json", "events.parquet")]
    paths[0].write_bytes(rs.build(event(1 + n % 400) for n in range(80_000)))
    paths[1].write_text(json.dumps(record_types(400, lambda n: f"events-Event{n}")))
    return int(subprocess.check_output([sys.executable, "-c", PEAK, *paths]))


def downloaded_for_tail(folder: Path) -> int:
    sizes = []

    class Counting(LocalFileSystem):  # type: ignore[misc]
        protocol = "counting"

        @classmethod
        def _strip_protocol(cls, path: str) -> str:
            return path.removeprefix("counting://")

        def cat_file(self, path: str, start: int, end: int) -> Any:
            sizes.append(end - start)
            return super().cat_file(path, start, end)

    register_implementation("counting", Counting)
    path = folder.resolve() / "json.log"
    tails = (rs.open(it).records(tail=5) for it in (f"counting://{path}", path))
    remote, local = ([it.decode() for it in tail] for tail in tails)
    if remote != local or len(local) != 5:
        sys.exit("the tails differ")
    return sum(sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, scratch = args.folder, Path(name)
        pairs = lazy(folder) | lines(folder, scratch) | listings(folder, scratch)
        pairs |= small(folder) | small_batches(folder) | growth(scratch)
        figures = race_pairs(pairs, args.rounds)
        figures |= {"parquet": parquet_memory(scratch), "tail": downloaded_for_tail(folder)}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
