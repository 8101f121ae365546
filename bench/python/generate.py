"""Writes the benchmark's data with aiokafka: the same records once in each codec."""

import argparse
import json
import random
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aiokafka.record import default_records  # type: ignore[import-untyped]

# In the order of Kafka's codec ids.
CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]
BATCH_SIZE = 16 << 10
FIRST_TIMESTAMP = 1_700_000_000_000
WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "haven", "islet", "jetty"]

Record = tuple[int, bytes, bytes, list[tuple[str, bytes]]]


def order(rng: random.Random) -> bytes:
    fields = {
        "order_id": rng.randrange(10**9),
        "customer": f"{rng.choice(WORDS)}-{rng.randrange(10**5)}",
        "status": rng.choice(["new", "paid", "shipped"]),
        "amount": round(rng.random() * 1000, 2),
        "currency": "EUR",
        "items": [
            {"sku": f"SKU-{rng.randrange(10**5)}", "qty": rng.randrange(9)} for _ in range(2)
        ],
        "note": " ".join(rng.choices(WORDS, k=4)),
    }
    return json.dumps(fields, separators=(",", ":")).encode()


def records(count: int) -> Iterator[Record]:
    rng = random.Random(1)
    for number in range(count):
        key = b"key-%012d" % rng.randrange(10**6)
        headers = [("trace", b"%016x" % rng.getrandbits(64)), ("source", b"web")]
        yield FIRST_TIMESTAMP + number, key, order(rng), headers


class Segment:
    """Appends records as a producer and a broker would. The file appears once it is whole."""

    def __init__(self, folder: Path, codec: str) -> None:
        self.codec_id = CODECS.index(codec)
        self.path = folder / f"{codec}.log"
        self.file = self.path.with_suffix(".part").open("wb")
        self.base_offset = 0
        self.batch = self.new_batch()

    def new_batch(self) -> Any:
        return default_records.DefaultRecordBatchBuilder(
            2, self.codec_id, 0, -1, -1, -1, BATCH_SIZE
        )

    def append(self, offset: int, record: Record) -> None:
        while not self.batch.append(offset - self.base_offset, *record):
            self.write_batch()
            self.base_offset, self.batch = offset, self.new_batch()

    def write_batch(self) -> None:
        batch = self.batch.build()
        struct.pack_into(">q", batch, 0, self.base_offset)
        self.file.write(batch)

    def finish(self) -> None:
        self.write_batch()
        self.file.close()
        self.path.with_suffix(".part").replace(self.path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("records", type=int)
    args = parser.parse_args()
    if args.records < 1:
        parser.error("give at least one record")
    args.out_dir.mkdir(parents=True, exist_ok=True)
    segments = [Segment(args.out_dir, codec) for codec in CODECS]
    for offset, record in enumerate(records(args.records)):
        for segment in segments:
            segment.append(offset, record)
    for segment in segments:
        segment.finish()


if __name__ == "__main__":
    main()
