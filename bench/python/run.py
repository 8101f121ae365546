"""Times recordscope and aiokafka's C reader on one segment, from the file to the result.

Both verify checksums and use one core. Prints the median seconds of each as one JSON object.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]
from aiokafka.record._crecords import MemoryRecords  # type: ignore[import-untyped]
from timing import race

import recordscope as rs


def aiokafka_batches(path: Path) -> Iterator[Any]:
    batches = MemoryRecords(path.read_bytes())
    while batches.has_next():
        batch = batches.next_batch()
        if not batch.validate_crc():
            sys.exit(f"{path} is damaged")
        yield batch


def touch(records: Any) -> None:
    for record in records:
        _ = record.offset, record.timestamp, record.key, record.value, record.headers


def aiokafka_iterate(path: Path) -> None:
    for batch in aiokafka_batches(path):
        touch(batch)


def iterate(path: Path) -> None:
    touch(rs.open(path, threads=1).records())


def aiokafka_table(path: Path) -> Any:
    schema = rs.open(b"").to_arrow(decode=False).schema
    offsets, timestamps, keys, values, headers = [], [], [], [], []
    for batch in aiokafka_batches(path):
        for record in batch:
            offsets.append(record.offset)
            timestamps.append(record.timestamp)
            keys.append(record.key)
            values.append(record.value)
            headers.append(record.headers)
    unknown = [pa.nulls(len(offsets), schema.field(name).type) for name in ("topic", "partition")]
    return pa.table([*unknown, offsets, timestamps, keys, values, headers], schema=schema)


def to_arrow(path: Path) -> Any:
    return rs.open(path, threads=1).to_arrow(decode=False)


def check_agreement(path: Path) -> None:
    def fields(record: Any) -> Any:
        return record and (
            record.offset,
            record.timestamp,
            record.key,
            record.value,
            record.headers,
        )

    theirs = (record for batch in aiokafka_batches(path) for record in batch)
    pairs = zip_longest(rs.open(path).records(), theirs)
    if any(fields(our) != fields(their) for our, their in pairs):
        sys.exit(f"the records of {path} differ")
    if not to_arrow(path).equals(aiokafka_table(path)):
        sys.exit(f"the tables of {path} differ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    check_agreement(args.file)
    works = [aiokafka_iterate, iterate, aiokafka_table, to_arrow]
    print(json.dumps(race({it.__name__: partial(it, args.file) for it in works}, args.rounds)))


if __name__ == "__main__":
    main()
