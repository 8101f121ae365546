"""Reads the table `parity.txt`, and makes the inputs that it names."""

import base64
import gzip
import io
import json
import re
import shlex
import struct
import tarfile
from dataclasses import dataclass
from pathlib import Path

import corpus
from corpus import DATA

SAMPLES = corpus.ROOT / "samples"
BROKER = DATA / "logdir/broker-1"
# The options that Python and JavaScript take only in `open`.
OPENING = {"as", "api_version", "ignore_crc", "max_batch_size"}
DECODING = {
    *("schemas", "key_schema", "value_schema", "key_format", "value_format", "message_type"),
    *("reader_schema", "reader_schema_id", "expect", "validate", "debezium_times", "show_secrets"),
}
TAKE_DECODING = {"explain", "reframe", "decode", "convert", "cut"}
PLACES = {"schemas", "key_schema", "value_schema", "reader_schema"}


@dataclass(frozen=True)
class Input:
    path: Path
    # How a caller has it: as a `path`, as `bytes` or as pasted `text`.
    form: str = "path"
    # One key, value or error message, which goes to `explain`, `reframe` and `decode` unopened.
    lone: bool = False


@dataclass(frozen=True)
class Case:
    name: str
    command: str
    inputs: list
    opening: dict
    options: dict
    is_wrong: bool
    is_sweep: bool


PATHS = {
    "segment": BROKER / "payments-0/00000000000000000038.log",
    "unnamed": SAMPLES / "header-incident.log",
    "pills": SAMPLES / "poison-pills.log",
    "damaged": DATA / "damaged/v2-none.flip-payload.log",
    "partition": BROKER / "payments-0",
    "directory": SAMPLES / "diverged-replicas/broker-1",
    "broker": BROKER,
    "capture": DATA / "captures/errors.pcap",
    "index": BROKER / "events-0/00000000000000000107.timeindex",
    "checkpoint": BROKER / "replication-offset-checkpoint",
}
PAYLOADS = {
    f"{table}:{line['name']}": base64.b64decode(line["payload"])
    for table in ("cases", "diagnose")
    for line in corpus.read_lines(f"framing/{table}.jsonl")
    if line["payload"] is not None
}
SWEEPS = {
    "corpus:*": [
        f"bytes:{path.relative_to(DATA).as_posix()}"
        for path in [*corpus.GOOD, *(DATA / case["file"] for case in corpus.DAMAGED)]
    ],
    "topics:*": [f"bytes:framing/topics/{it.name}" for it in sorted(DATA.glob("*/topics/*.log"))],
    "diagnose:*": [name for name in PAYLOADS if name.startswith("diagnose:")],
}


def sized(data, width="i"):
    return struct.pack(f">{width}", len(data)) + data


def one_partition(fields):
    """A protocol message's list of topics, with only `deliveries-0` in it."""
    topic = struct.pack(">i", 1) + sized(b"deliveries", "h")
    return topic + struct.pack(">ii", 1, 0) + fields + sized(corpus.SEGMENT.read_bytes()[:208])


def produce_request():
    header = struct.pack(">hhi", 0, 3, 9) + sized(b"shop", "h")
    return sized(header + struct.pack(">hhi", -1, 1, 30000) + one_partition(b""))


def fetch_response():
    return sized(struct.pack(">ii", 9, 0) + one_partition(struct.pack(">hqqi", 0, 623, 623, 0)))


def kcat_lines():
    def line(record):
        key, value = (base64.b64decode(record[part]).decode() for part in ("key", "value"))
        place = {"topic": "crates", "partition": 2, "offset": record["offset"]}
        time = {"tstype": "create", "ts": record["timestamp"], "broker": 1}
        return json.dumps(place | time | {"key": key, "payload": value}) + "\n"

    return [line(record).encode() for record in corpus.expected_records(corpus.SEGMENT)[:3]]


def archive():
    def undated(member):
        member.mtime = 1700000000
        return member

    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        tar.add(PATHS["directory"], "broker-1", filter=undated)
    return gzip.compress(packed.getvalue())


FRAMED = PAYLOADS["cases:avro-kafkajs-delivery"]
# Contents, form, and whether it is lone.
MADE = {
    "request": (produce_request(), "path", False),
    "response": (fetch_response(), "path", False),
    "archive": (archive(), "path", False),
    "kcat": (b"".join(kcat_lines()), "path", False),
    "kcat-line": (kcat_lines()[0], "text", True),
    "hex": (PATHS["unnamed"].read_bytes().hex(" ").encode(), "text", False),
    "hex-payload": (FRAMED.hex(" ").encode(), "text", True),
    "payload": (FRAMED, "bytes", True),
    "payload-file": (FRAMED, "path", False),
    "message": (b"SerializationException: Unknown magic byte!", "text", True),
    "error-name": (b"OFFSET_OUT_OF_RANGE", "text", True),
    "ambiguous": (b"deadbeef", "text", True),
    **{name: (data, "bytes", True) for name, data in PAYLOADS.items()},
}


def place(name):
    path = PATHS.get(name) or (corpus.ROOT if name.startswith("samples/") else DATA) / name
    assert path.exists(), f"parity.txt names {name}, which does not exist"
    return path


def make_input(name, folder):
    if name in MADE:
        data, form, lone = MADE[name]
        path = folder / name.replace(":", "-")
        path.write_bytes(data)
        return Input(path, form, lone)
    path = name.removeprefix("bytes:")
    return Input(place(path), "path" if path == name else "bytes")


def parse_options(command, words):
    """Those for `open`, and those for the call."""
    opening, options = {}, {}
    for word in words:
        given, equals, value = word.partition("=")
        name = given.removeprefix("open.")
        if name in PLACES:
            value = str(place(value))
        elif re.fullmatch(r"-?\d+", value):
            value = int(value)
        opens = name in OPENING or (name in DECODING and command not in TAKE_DECODING)
        opens = opens and not (name == "as" and command in ("explain", "reframe", "decode"))
        (opening if opens or name != given else options)[name] = value if equals else True
    return opening, options


def read_cases():
    for line in Path(__file__).with_name("parity.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            mark = "! " if line.startswith("! ") else ""
            command, columns, *words = shlex.split(line.removeprefix(mark))
            for column in columns.split(","):
                for inputs in SWEEPS.get(column, [column]):
                    yield Case(
                        mark + " ".join([command, inputs, *words]),
                        command,
                        inputs.split("+"),
                        *parse_options(command, words),
                        is_wrong=bool(mark),
                        is_sweep=column in SWEEPS,
                    )


CASES = list(read_cases())
