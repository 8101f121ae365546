"""Times segments of framed orders to a typed `pyarrow.Table`, from the file to the result.

aiokafka's C reader gives the peers their records, and they fill only offset, timestamp, key and
value. Prints the median seconds of each reader as one JSON object.
"""

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext
from run import aiokafka_batches
from timing import race

import recordscope as rs

# These have no type hints.
ptars, pyruhvro = import_module("ptars"), import_module("pyruhvro")
descriptor_pool = import_module("google.protobuf.descriptor_pool")
message_factory = import_module("google.protobuf.message_factory")
import_module("google.protobuf.timestamp_pb2")

AVRO_SCHEMA = (Path(__file__).parents[1] / "schemas/order.avsc").read_text()
AVRO_FRAME_SIZE, PROTOBUF_FRAME_SIZE = 5, 6
CONTEXT = SerializationContext("orders", MessageField.VALUE)

Reader = Callable[[Path], Any]


def with_aiokafka(decode: Callable[[list[bytes]], Any], frame_size: int, path: Path) -> Any:
    offsets, timestamps, keys, values = [], [], [], []
    for batch in aiokafka_batches(path):
        for record in batch:
            offsets.append(record.offset)
            timestamps.append(record.timestamp)
            keys.append(record.key)
            values.append(record.value[frame_size:])
    return pa.table(
        {
            "offset": pa.array(offsets, pa.int64()),
            "timestamp": pa.array(timestamps, pa.timestamp("ms", "UTC")),
            "key": pa.array(keys, pa.large_binary()),
            "value": decode(values),
        }
    )


def ours(folder: Path) -> dict[str, Reader]:
    schemas = rs.Schemas(folder / "schemas")
    return {
        "one core": lambda path: rs.open(path, schemas=schemas, threads=1).to_arrow(),
        "two cores": lambda path: rs.open(path, schemas=schemas, threads=2).to_arrow(),
    }


def avro_readers() -> dict[str, Reader]:
    registry = SchemaRegistryClient.new_client({"url": "mock://bench"})
    registry.register_schema("orders-value", Schema(AVRO_SCHEMA, "AVRO"))
    deserializer = AvroDeserializer(registry)

    def peer(values: list[bytes]) -> Any:
        return pyruhvro.deserialize_array(values, AVRO_SCHEMA).to_struct_array()

    def confluent(values: list[bytes]) -> Any:
        return pa.array([deserializer(value, CONTEXT) for value in values])

    return {
        "peer": partial(with_aiokafka, peer, AVRO_FRAME_SIZE),
        "confluent-kafka": partial(with_aiokafka, confluent, 0),
    }


def protobuf_readers(folder: Path) -> dict[str, Reader]:
    file = descriptor_pool.Default().AddSerializedFile((folder / "order.desc").read_bytes())
    order = file.message_types_by_name["Order"]
    handler = ptars.HandlerPool([file]).get_for_message(order)
    deserializer = ProtobufDeserializer(message_factory.GetMessageClass(order))
    plain = [name for name in order.fields_by_name if name not in ("placed_at", "tags")]

    def peer(values: list[bytes]) -> Any:
        return handler.list_to_record_batch(values).to_struct_array()

    def confluent(values: list[bytes]) -> Any:
        orders: list[Any] = [deserializer(value, CONTEXT) for value in values]
        columns = {name: [getattr(it, name) for it in orders] for name in plain}
        columns["tags"] = [list(it.tags) for it in orders]
        times = [it.placed_at.ToNanoseconds() for it in orders]
        columns["placed_at"] = pa.array(times, pa.timestamp("ns", "UTC"))
        return pa.record_batch(columns).to_struct_array()

    return {
        "peer": partial(with_aiokafka, peer, PROTOBUF_FRAME_SIZE),
        "confluent-kafka": partial(with_aiokafka, confluent, 0),
    }


def check_agreement(tables: list[Any]) -> None:
    """On the fields that all give alike: they differ in how they show enums and absent text."""
    first, *others = (table.flatten() for table in tables)
    names = "order_id", "customer", "amount", "quantity", "placed_at", "express", "tags", "note"
    for name in "offset", "timestamp", "key", *(f"value.{name}" for name in names):
        if any(other[name].cast(first[name].type) != first[name] for other in others):
            sys.exit(f"the readers disagree about {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    figures: dict[str, float] = {}
    for name, peers in ("avro", avro_readers()), ("protobuf", protobuf_readers(args.folder)):
        path, readers = args.folder / f"{name}.log", ours(args.folder) | peers
        check_agreement([read(path) for read in readers.values()])
        works = {f"{name} {reader}": partial(read, path) for reader, read in readers.items()}
        # It takes half a minute, so it runs once.
        slow = f"{name} confluent-kafka"
        figures |= race({slow: works.pop(slow)}, 1) | race(works, args.rounds)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
