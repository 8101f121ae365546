"""Seeded topics that no consumer fails on, written by real serializers, and pills to plant in them.

PyPI has no `LongSerializer`, no Apicurio client with 8-byte ids and no writer of Avro's
single-object encoding; those few bytes are put together here.
"""

import io
import itertools
import json
import random
import struct
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import apicurio_serdes
import apicurio_serdes.avro
import aws_schema_registry.codec
import cbor2
import fastavro
import msgpack
from confluent_kafka import schema_registry as confluent
from confluent_kafka import serialization
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

import peers

TOPIC = "plants"
WORDS = ["ash", "elm", "ivy", "hazel", "rowan", "yarrow", "ABCD", "größe", "a much longer name"]
STRATEGIES = {
    "topic": confluent.topic_subject_name_strategy,
    "record": confluent.record_subject_name_strategy,
    "topic-record": confluent.topic_record_subject_name_strategy,
}
# Their ids, from 1 up, are what longs from 2^24 seem to name. Much fits some of them.
UNRELATED = [
    '"long"',
    '"bytes"',
    '{"type": "record", "name": "Pot", "fields": [{"name": "size", "type": "int"}]}',
    '{"type": "fixed", "name": "Tag", "size": 3}',
    '"string"',
]

Headers = list[tuple[str, bytes]]
# The payload of the nth record, and the value in it. It may add to the record's headers.
Writer = Callable[[int, Headers], tuple[bytes | None, Any]]


@dataclass
class Column:
    """What a writer of keys or values has to work with."""

    rng: random.Random
    part: str
    strategy: str
    registry: Any
    folder: Path

    @property
    def name(self) -> str:
        return f"Plant{self.part.title()}"

    @property
    def schema(self) -> dict[str, Any]:
        fields = [{"name": "count", "type": "int"}, {"name": "name", "type": "string"}]
        return {"type": "record", "name": self.name, "namespace": "garden", "fields": fields}

    def value(self) -> dict[str, Any]:
        count = self.rng.randrange(1 << self.rng.choice([1, 8, 20]))
        return {"count": count, "name": self.rng.choice(WORDS)}

    def avro(self, value: Any) -> bytes:
        fastavro.schemaless_writer(out := io.BytesIO(), self.schema, value)
        return out.getvalue()

    def register(self) -> int:
        where = serialization.SerializationContext(TOPIC, self.part)
        subject = STRATEGIES[self.strategy](where, f"garden.{self.name}")
        schema = confluent.Schema(json.dumps(self.schema), "AVRO")
        return self.registry.register_schema(subject, schema)


def plain(serialize: Callable[[Any], Any], make: Callable[[Column, int], Any]) -> Any:
    return lambda column: lambda n, _: (serialize(value := make(column, n)), value)


def of_confluent(kind: str, in_header: bool) -> Callable[[Column], Writer]:
    def writer(column: Column) -> Writer:
        # A number or a string has no name for a subject to take.
        strategy = column.strategy if kind in ("avro", "protobuf", "json") else "topic"
        settings = {"subject.name.strategy": STRATEGIES[strategy]}
        if in_header:
            settings["schema.id.serializer"] = confluent.header_schema_id_serializer
        make, wrap = (lambda _: column.value()), (lambda value: value)
        if kind == "protobuf":
            message = message_class(column.name)
            serializer = ProtobufSerializer(message, column.registry, conf=settings)
            wrap = lambda value: message(**value)  # noqa: E731
        elif kind == "json":
            schema = json.dumps({"title": column.name, "type": "object", "required": ["name"]})
            serializer = JSONSerializer(schema, column.registry, conf=settings)
        else:
            schema, make = {
                "avro": (column.schema, make),
                # In a frame these have 6 to 8 bytes, and always 8.
                "int": ("int", lambda n: n * 67),
                "short-int": ("int", lambda n: 100_000 + n),
                "short-string": ("string", lambda _: column.rng.choice(["de", "fr", "uk"])),
            }[kind]
            serializer = AvroSerializer(column.registry, json.dumps(schema), conf=settings)

        def write(n: int, headers: Headers) -> tuple[bytes, Any]:
            where = serialization.SerializationContext(TOPIC, column.part, headers)
            return serializer(wrap(value := make(n)), where), value

        return write

    return writer


def message_class(name: str) -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="a.proto", package="garden", syntax="proto3")
    kinds, message = descriptor_pb2.FieldDescriptorProto, file.message_type.add(name=name)
    message.field.add(name="count", number=1, type=kinds.TYPE_INT32, label=kinds.LABEL_OPTIONAL)
    message.field.add(name="name", number=2, type=kinds.TYPE_STRING, label=kinds.LABEL_OPTIONAL)
    (pool := descriptor_pool.DescriptorPool()).Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(f"garden.{name}"))


def of_apicurio(wire_format: Any) -> Callable[[Column], Writer]:
    def writer(column: Column) -> Writer:
        found = SimpleNamespace(schema=column.schema, global_id=column.register())
        client = SimpleNamespace(get_schema=lambda _: found)
        serializer = apicurio_serdes.avro.AvroSerializer(client, TOPIC, wire_format=wire_format)
        part = apicurio_serdes.serialization.MessageField(column.part)
        where = apicurio_serdes.serialization.SerializationContext(TOPIC, part)

        def write(_: int, headers: Headers) -> tuple[bytes, Any]:
            message = serializer.serialize(value := column.value(), where)
            headers.extend(message.headers.items())
            return message.payload, value

        return write

    return writer


def of_glue(is_compressed: bool) -> Callable[[Column], Writer]:
    def writer(column: Column) -> Writer:
        version = uuid.UUID(bytes=column.rng.randbytes(16), version=4)
        (column.folder / f"{version}.avsc").write_text(json.dumps(column.schema))
        encode = aws_schema_registry.codec.encode
        return lambda *_: (encode(column.avro(it := column.value()), version, is_compressed), it)

    return writer


def after(start: Callable[[Column, int], bytes]) -> Callable[[Column], Writer]:
    def writer(column: Column) -> Writer:
        frame = start(column, column.register())
        return lambda *_: (frame + column.avro(value := column.value()), value)

    return writer


def single_object(column: Column, _: int) -> bytes:
    canonical = fastavro.schema.to_parsing_canonical_form(column.schema)
    return b"\xc3\x01" + bytes.fromhex(fastavro.schema.fingerprint(canonical, "CRC-64-AVRO"))


def container(column: Column) -> Writer:
    def write(*_: Any) -> tuple[bytes, Any]:
        values, marker = [column.value(), column.value()], column.rng.randbytes(16)
        fastavro.writer(out := io.BytesIO(), column.schema, values, sync_marker=marker)
        return out.getvalue(), values

    return write


_long = struct.Struct(">q").pack
_int, _string = serialization.IntegerSerializer(), serialization.StringSerializer()
# Kinds among which a pill can be told.
STRICT: dict[str, Callable[[Column], Writer]] = {
    "small-int": plain(_int, lambda _, n: n - 5),
    "small-long": plain(_long, lambda _, n: n),
    "large-long": plain(_long, lambda it, _: it.rng.randrange(1 << 24, 7 << 24)),
    "counted-long": plain(_long, lambda _, n: (3 << 24) + 0x818100 + n),
    "time": plain(_long, lambda _, n: 1_720_000_000_000 + 1013 * n),
    "double": plain(serialization.DoubleSerializer(), lambda it, _: it.rng.uniform(-1e3, 1e3)),
    "json": plain(lambda it: _string(json.dumps(it)), lambda it, _: it.value()),
    **{
        f"confluent-{kind}{'-header' * in_header}": of_confluent(kind, in_header)
        for kind in ("avro", "protobuf", "json", "int", "short-int", "short-string")
        for in_header in (False, True)
    },
    "apicurio": of_apicurio(apicurio_serdes.WireFormat.CONFLUENT_PAYLOAD),
    "apicurio-header": of_apicurio(apicurio_serdes.WireFormat.KAFKA_HEADERS),
    "apicurio-long-id": after(lambda _, schema_id: b"\0" + _long(schema_id)),
    "glue": of_glue(False),
    "glue-zlib": of_glue(True),
    "single-object": after(single_object),
    "container": container,
}
KINDS: dict[str, Callable[[Column], Writer]] = {
    **STRICT,
    "null": plain(lambda _: None, lambda *_: None),
    "string": plain(_string, lambda it, _: it.rng.choice(WORDS)),
    "uuid": plain(_string, lambda it, _: str(uuid.UUID(bytes=it.rng.randbytes(16), version=4))),
    "any-int": plain(
        _int, lambda it, _: it.rng.choice([1094861636, *it.rng.sample(range(1 << 31), 3)])
    ),
    "any-long": plain(_long, lambda it, _: it.rng.randrange(-(1 << 63), 1 << 63)),
    "msgpack": plain(msgpack.packb, lambda it, _: it.value()),
    "cbor": plain(cbor2.dumps, lambda it, _: it.value()),
    "random": plain(bytes, lambda it, _: it.rng.randbytes(it.rng.randrange(1, 40))),
    # A version, a key's id and a nonce, which look like Confluent's frame with ever new GUIDs.
    "encrypted": plain(bytes, lambda it, _: b"\x01\x9c\xa2\x5e\xf0" + it.rng.randbytes(40)),
}


@dataclass
class Topic:
    folder: Path
    schemas: Path
    # The key and the value of each partition and offset.
    records: dict[tuple[int, int], tuple[Any, Any]] = field(default_factory=dict)
    pills: set[tuple[int, int]] = field(default_factory=set)


def generate(root: Path, seed: int, key: str, value: str, strategy: str, pills: bool) -> Topic:
    rng, topic = random.Random(seed), Topic(root / "log", root / "schemas")
    topic.schemas.mkdir()
    registry = confluent.SchemaRegistryClient.new_client({"url": f"mock://{root}"})
    for number, text in enumerate(UNRELATED):
        registry.register_schema(f"other{number}-value", confluent.Schema(text, "AVRO"))
    write_key, write_value = (
        KINDS[kind](Column(rng, part, strategy, registry, topic.schemas))
        for part, kind in (("key", key), ("value", value))
    )
    numbers = itertools.count()
    for partition in range(rng.randint(1, 3)):
        count, records = rng.randint(150, 300), []
        planted = _places_of_pills(rng, count) if pills else set()
        for offset, n in zip(range(count), numbers, strict=False):
            headers: Headers = []
            key_bytes, shown_key = write_key(n, headers)
            value_bytes = shown_value = None
            if offset in planted:
                value_bytes = _pill(rng, value, write_value, n, headers)
                topic.pills.add((partition, offset))
            elif rng.random() > 0.05:
                value_bytes, shown_value = write_value(n, headers)
            records.append((n, key_bytes, value_bytes, headers))
            topic.records[partition, offset] = shown_key, shown_value
        _write_partition(rng, topic.folder / f"{TOPIC}-{partition}", records)
    _export(registry, topic.schemas, has_subjects=rng.random() < 0.7)
    return topic


def _places_of_pills(rng: random.Random, count: int) -> set[int]:
    """A few alone, and a run at the start, at the end or between."""
    start = rng.choice([0, count - 15, rng.randrange(count - 15)])
    return {*rng.sample(range(count), 3), *range(start, start + 15)}


def _pill(rng: random.Random, kind: str, write: Writer, n: int, headers: Headers) -> bytes:
    # So many of another kind would make a topic of JSON a mixed one.
    if kind == "json" or rng.random() < 0.4:
        sound, _ = write(n, headers)
        return sound[:-1]
    return rng.choice([b"not for this topic", b'{"plain": true}'])


def _write_partition(rng: random.Random, folder: Path, records: list[Any]) -> None:
    folder.mkdir(parents=True)
    offset = base = 0
    while offset < len(records):
        size, base = rng.choice([1, 7, 40]), offset if rng.random() < 0.2 else base
        with (folder / f"{base:020}.log").open("ab") as segment:
            codec = rng.choice(peers.CODECS)
            segment.write(peers.batch(records[offset : offset + size], offset, codec))
        offset += size


def _export(registry: Any, folder: Path, has_subjects: bool) -> None:
    """Without subjects, the folder is as one of files such as `7.avsc`."""
    entries = []
    for subject in registry.get_subjects():
        it = registry.get_latest_version(subject)
        entry = {"id": it.schema_id, "guid": it.guid, "schema": it.schema.schema_str}
        entry["schemaType"] = it.schema.schema_type
        entries.append(entry | ({"subject": subject, "version": 1} if has_subjects else {}))
    (folder / "registry.json").write_text(json.dumps(entries))
