"""Times framed Avro payloads to dicts, one call for each, as a consumer's loop would.

The file holds payloads of schema 1, each after one byte of length. Prints the median seconds of
each reader as one JSON object.
"""

import argparse
import io
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import fastavro
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext
from timing import race

import recordscope as rs

SCHEMA = (Path(__file__).parents[1] / "schemas/order.avsc").read_text()
FRAME_SIZE = 5
# Every reader is compared with the others on one payload in this many.
SAMPLE_STEP = 20


def read_payloads(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while length := file.read(1):
            yield file.read(length[0])


def readers() -> dict[str, Callable[[bytes], Any]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "1.json").write_text(json.dumps({"id": 1, "schema": SCHEMA}))
        schemas = rs.Schemas(folder)
    parsed = fastavro.parse_schema(json.loads(SCHEMA))
    registry = SchemaRegistryClient.new_client({"url": "mock://bench"})
    if registry.register_schema("orders-value", Schema(SCHEMA, "AVRO")) != 1:
        sys.exit("the mock registry gave another id")
    deserializer = AvroDeserializer(registry)
    context = SerializationContext("orders", MessageField.VALUE)
    return {
        "shown": lambda payload: rs.decode(payload, schemas=schemas),
        "native": lambda payload: rs.decode(payload, schemas=schemas, native=True),
        "fastavro": lambda payload: fastavro.schemaless_reader(
            io.BytesIO(payload[FRAME_SIZE:]), parsed
        ),
        "confluent-kafka": lambda payload: deserializer(payload, context),
    }


def check_agreement(all_readers: dict[str, Callable[[bytes], Any]], payload: bytes) -> None:
    orders = {name: read(payload) for name, read in all_readers.items()}
    expected = orders["fastavro"]
    time_text = expected["placed_at"].isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if orders.pop("shown") != expected | {"placed_at": time_text}:
        sys.exit(f"recordscope disagrees about {payload!r}")
    if any(order != expected for order in orders.values()):
        sys.exit(f"the readers disagree about {payload!r}")


def read_all(read: Callable[[bytes], Any], payloads: list[bytes]) -> None:
    for payload in payloads:
        read(payload)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    payloads, all_readers = list(read_payloads(args.file)), readers()
    for payload in payloads[::SAMPLE_STEP]:
        check_agreement(all_readers, payload)
    works = {name: partial(read_all, read, payloads) for name, read in all_readers.items()}
    print(json.dumps(race(works, args.rounds)))


if __name__ == "__main__":
    main()
