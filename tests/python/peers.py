"""Batches written by kafka-python."""

import struct

from kafka.record.default_records import DefaultRecordBatchBuilder
from kafka.record.util import calc_crc32c

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]
HEADER_SIZE = 61


def batch(records, base_offset=0, codec="none"):
    """`records` are tuples of timestamp, key, value and headers."""
    builder = DefaultRecordBatchBuilder(2, CODECS.index(codec), False, -1, -1, -1, 1 << 30)
    for delta, record in enumerate(records):
        builder.append(delta, *record)
    return renumbered(builder.build(), base_offset)


def renumbered(batch, base_offset):
    return struct.pack(">q", base_offset) + batch[8:]


def with_body(plain, codec, transform):
    """An uncompressed batch with its records replaced, and a valid checksum."""
    checked = struct.pack(">h", CODECS.index(codec)) + plain[23:HEADER_SIZE]
    checked += transform(plain[HEADER_SIZE:])
    length, crc = struct.pack(">i", len(checked) + 9), struct.pack(">I", calc_crc32c(checked))
    return plain[:8] + length + plain[12:17] + crc + checked


def many(one, count):
    """A batch of one record, so many times."""
    return b"".join(renumbered(one, offset) for offset in range(count))
