"""The test data, and what we read in the shape of its expected lines."""

import base64
import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests/data"
SCRIPT = [sys.executable, "-m", "recordscope"]
# `cargo xtask test` names the binary; the script is the same program.
CLI = [os.environ["RECORDSCOPE_CLI"]] if "RECORDSCOPE_CLI" in os.environ else SCRIPT
LONGEST_INLINE = 4096
BATCH_FIELDS = (
    *("position", "size", "magic", "base_offset", "last_offset", "compression", "timestamp_type"),
    *("max_timestamp", "partition_leader_epoch", "producer_id", "producer_epoch", "base_sequence"),
    *("transactional", "control", "delete_horizon", "crc", "crc_valid"),
)


def read_lines(path):
    return [json.loads(line) for line in (DATA / path).read_bytes().splitlines()]


GOOD = sorted(DATA.glob("batches/*.log"))
DAMAGED = read_lines("damaged/cases.jsonl")
SEGMENT = DATA / "batches/segment-v2-none.log"


def expected_batches(path):
    return read_lines(Path(path).with_suffix(".expected.jsonl"))


def expected_records(path, control=False):
    batches = expected_batches(path)
    return [r for batch in batches if control or not batch["control"] for r in batch["records"]]


def encode(data):
    if data is None:
        return None
    if len(data) > LONGEST_INLINE:
        return {"len": len(data), "sha256": hashlib.sha256(data).hexdigest()}
    return base64.b64encode(data).decode()


def line(offset, timestamp, key, value, headers):
    return {
        "offset": offset,
        "timestamp": timestamp,
        "key": encode(key),
        "value": encode(value),
        "headers": [[name, encode(data)] for name, data in headers],
    }


def record_lines(records):
    return [line(r.offset, r.timestamp, r.key, r.value, r.headers) for r in records]


def batch_lines(log):
    return [
        {name: getattr(batch, name) for name in BATCH_FIELDS}
        | {"records": record_lines(batch.records)}
        for batch in log.batches()
    ]


def without_storage(lines):
    """Batches without the fields that depend on a codec's library."""
    return [{**line, "position": None, "size": None, "crc": None} for line in lines]


def table_lines(table):
    table.validate(full=True)
    timestamps = table["timestamp"].cast("int64").fill_null(-1)
    columns = [table["offset"], timestamps, table["key"], table["value"], table["headers"]]
    return [
        line(*row, [(header["key"], header["value"]) for header in headers])
        for *row, headers in zip(*(column.to_pylist() for column in columns), strict=True)
    ]


def offsets(records):
    return [record.offset for record in records]


def run(program, *args, **options):
    command = [*program, *map(str, args)]
    return subprocess.run(command, capture_output=True, timeout=120, check=False, **options)
