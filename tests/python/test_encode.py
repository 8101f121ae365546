"""`encode` against fastavro and protobuf, and `build` as the inverse of a table."""

import datetime as dt
import io
import json
import random
from decimal import Decimal
from uuid import UUID

import fastavro
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, json_format, struct_pb2, timestamp_pb2

import corpus
import recordscope as rs
from corpus import CLI, DATA

UTC = dt.timezone.utc
REGISTRY = DATA / "framing/registry"


def logical(base, name, **more):
    return {"type": base, "logicalType": name, **more}


def record(name, /, **fields):
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": k, "type": v} for k, v in fields.items()],
    }


POT = record(
    "Pot",
    id="long",
    name="string",
    note=["null", "string"],
    size={"type": "enum", "name": "Size", "symbols": ["S", "M"]},
    seeds={"type": "array", "items": record("Seed", grams="double", count="int")},
    tags={"type": "map", "values": "boolean"},
    raw="bytes",
    price=logical("bytes", "decimal", precision=20, scale=2),
    sown=logical("int", "date"),
    at=logical("long", "timestamp-micros"),
    local=logical("long", "local-timestamp-millis"),
    hour=logical("int", "time-millis"),
    either=["long", "string", record("Lid", cm="int"), record("Tray", cm="long", deep="boolean")],
)
SCHEMAS = rs.Schemas({"id": 7, "subject": "pots-value", "version": 1, "schema": json.dumps(POT)})


def pot(rng):
    def number(bits):
        return rng.randint(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) >> rng.randrange(bits)

    def text():
        return "".join(rng.choices('aé漢😀\0"', k=rng.choice([0, 3, 200])))

    return {
        "id": number(64),
        "name": text(),
        "note": rng.choice([None, text()]),
        "size": rng.choice("SM"),
        "seeds": [{"grams": rng.random(), "count": number(32)} for _ in range(rng.randrange(3))],
        "tags": {text(): rng.random() < 0.5 for _ in range(rng.randrange(3))},
        "raw": rng.randbytes(rng.randrange(5)),
        "price": Decimal(number(60) * 2 + 1).scaleb(-2),
        "sown": dt.date(1970, 1, 1) + dt.timedelta(number(16)),
        "at": dt.datetime(1970, 1, 1, tzinfo=UTC) + dt.timedelta(microseconds=number(54)),
        "local": dt.datetime(1970, 1, 1) + dt.timedelta(milliseconds=number(44)),
        "hour": dt.time(rng.randrange(24), 1, 2, 3000),
        "either": rng.choice([number(64), text(), {"cm": 1}, {"cm": 2, "deep": True}]),
    }


POTS = [pot(rng) for rng in [random.Random(1)] for _ in range(300)]


def encode(value, **options):
    return rs.encode(value, schemas=SCHEMAS, topic="pots", **options)


def test_avro_is_fastavros_and_decodes_to_the_same():
    parsed = fastavro.parse_schema(POT)
    for value in POTS:
        fastavro.schemaless_writer(theirs := io.BytesIO(), parsed, value)
        ours = encode(value)
        assert ours == b"\0\0\0\0\7" + theirs.getvalue()
        assert rs.decode(ours, schemas=SCHEMAS, native=True) == value
        assert encode(rs.decode(ours, schemas=SCHEMAS)) == ours


def test_protobuf_is_googles():
    """With the descriptor of a descriptor, which has most kinds of field."""
    text = 'syntax = "proto3"; import "google/protobuf/descriptor.proto";'
    schemas = rs.Schemas({1: text + " message M { google.protobuf.FileDescriptorProto file = 1; }"})
    for module in descriptor_pb2, struct_pb2, timestamp_pb2:
        file = descriptor_pb2.FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        for message in file.message_type:
            message.ClearField("extension_range")
            for field in message.field:
                field.ClearField("options")
        for keeps in True, False:
            value = json_format.MessageToDict(file, preserving_proto_field_name=keeps)
            ours = rs.encode({"file": value}, schemas=schemas, schema_id=1, to="none")
            assert ours.endswith(file.SerializeToString())


def test_protobuf_takes_pythons_own_types():
    schemas = rs.Schemas(
        {
            3: """syntax = "proto3";
        import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto";
        message A { int32 x = 1; }
        message B { google.protobuf.Timestamp at = 1; google.protobuf.Duration took = 2;
                    bytes raw = 3; map<int32, uint64> counts = 4; repeated sint32 steps = 5; }"""
        }
    )
    value = {
        "at": dt.datetime(1969, 12, 31, 23, 59, 59, 5, tzinfo=UTC),
        "took": dt.timedelta(seconds=-1.5),
        "raw": b"\xff",
        "counts": {"-1": 2**64 - 1},
        "steps": [-1] * 200,
    }
    given = value | {"counts": {-1: np.uint64(2**64 - 1)}, "steps": np.full(200, -1)}
    payload = rs.encode(given, schemas=schemas, schema_id=3, message_type="B")
    assert payload[:7] == b"\0\0\0\0\3\2\2"
    assert rs.decode(payload, schemas=schemas, native=True) == value


def test_every_payload_of_the_corpus_is_encoded_to_the_same_value():
    schemas, count = rs.Schemas(REGISTRY), 0
    for topic in "orders", "shipments", "deliveries":
        for it in rs.open(DATA / f"framing/topics/{topic}.log", schemas=schemas):
            report = rs.explain(it.value, schemas=schemas, topic=topic)
            if it.value and report.cause is None and report.framing == "confluent":
                value = it.decode(native=True)
                own = {"schema_id": report.schema_id, "message_type": report.message_type}
                payload = rs.encode(value, schemas=schemas, **own)
                assert rs.decode(payload, schemas=schemas, native=True) == value
                count += 1
    assert count > 100


@pytest.mark.parametrize(
    "options",
    [
        {"to": "apicurio", "long_ids": True},
        {"to": "confluent-header"},
        {"to": "apicurio-header"},
        {"to": "avro-single-object"},
        {"to": "avro-container"},
    ],
    ids=lambda it: it["to"],
)
def test_each_framing_is_what_reframe_gives(options):
    headers, reports = [], []
    theirs = rs.reframe(
        encode(POTS[0]), schemas=SCHEMAS, schema_id=7, on_report=reports.append, **options
    )
    assert encode(POTS[0], headers=headers, **options) == theirs
    assert headers == reports[0].headers
    if headers:
        with pytest.raises(TypeError, match="headers="):
            encode(POTS[0], **options)


def test_glue_gets_its_own_id():
    version = UUID(int=77)
    payload = encode(POTS[0], to="glue", schema_id=version, zlib=True)
    assert payload[:18] == b"\3\5" + version.bytes
    assert rs.decode(payload, value_schema=POT, native=True) == POTS[0]


def test_numpy_and_pandas_values_are_exact():
    given = {
        "id": np.int64(2**62 + 1),
        "name": np.str_("a"),
        "note": pd.NA,
        "seeds": ({"grams": np.float32(0.5), "count": np.int8(3)},),
        "tags": {"a": np.True_},
        "sown": np.datetime64("2024-02-29"),
        "at": pd.Timestamp("2024-01-01T01:00:00.000001999+01:00"),
        "local": np.datetime64("2024-01-01T00:00:00.001"),
    }
    assert rs.decode(encode(POTS[0] | given), schemas=SCHEMAS, native=True) == POTS[0] | {
        "id": 2**62 + 1,
        "name": "a",
        "note": None,
        "seeds": [{"grams": 0.5, "count": 3}],
        "tags": {"a": True},
        "sown": dt.date(2024, 2, 29),
        "at": dt.datetime(2024, 1, 1, 0, 0, 0, 1, tzinfo=UTC),
        "local": dt.datetime(2024, 1, 1, 0, 0, 0, 1000),
    }


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"seeds": [{"grams": 1, "count": 2**31}]}, r"found 2147483648, in `seeds\[0\].count`"),
        ({"id": True}, "found true, in `id`"),
        ({"price": Decimal("1.005")}, r"decimal\(20, 2\), found 1.005, in `price`"),
        ({"at": dt.datetime(2024, 1, 1)}, "a time without a zone, in `at`"),
        ({"size": "XL"}, "a symbol of `Size`"),
        ({"name": {1}}, "the type set, in `name`"),
        ({"nmae": "a"}, "no such field, in `nmae`"),
    ],
)
def test_an_error_names_the_field(change, words):
    with pytest.raises(rs.RefusalError, match=words):
        encode(POTS[0] | change)
    with pytest.raises(rs.RefusalError, match=f"Item 2: .*{words}"):
        rs.build([POTS[0], POTS[0] | change], schemas=SCHEMAS, topic="pots")


def test_json_is_validated_and_a_loop_is_refused():
    schemas = rs.Schemas({5: {"type": "object", "properties": {"n": {"maximum": 9}}}})
    assert rs.encode({"n": Decimal("1.10")}, schemas=schemas) == b'\0\0\0\0\5{"n":1.10}'
    with pytest.raises(rs.RefusalError, match="in `n`"):
        rs.encode({"n": 10}, schemas=schemas)
    loop = []
    loop += [loop, loop]
    with pytest.raises(rs.RefusalError, match="deeper"):
        rs.encode({"m": loop}, schemas=schemas)


def test_no_schema_is_guessed():
    assert encode(None) is None
    with pytest.raises(ValueError, match="no subject `pods-value`"):
        rs.encode({}, schemas=SCHEMAS, topic="pods")
    with pytest.raises(ValueError, match="no subject `pods-value`"):
        rs.build([POTS[0]], schemas=SCHEMAS, topic="pods")
    with pytest.raises(ValueError, match="schema 8 is not among"):
        encode(POTS[0], schema_id=8)


def test_confluents_deserializer_reads_what_the_serializer_writes():
    registry = SchemaRegistryClient.new_client({"url": "mock://pots"})
    own = registry.register_schema("pots-value", Schema(json.dumps(POT), "AVRO"))
    schemas = rs.Schemas(
        {"id": own, "subject": "pots-value", "version": 1, "schema": json.dumps(POT)}
    )
    context = SerializationContext("pots", MessageField.VALUE)
    payload = rs.Serializer(schemas)(POTS[1], context)
    assert AvroDeserializer(registry)(payload, context) == POTS[1]
    assert rs.Deserializer(schemas)(payload, context) == POTS[1]


def stored(log):
    return [(it.offset, it.timestamp, it.key, it.value, it.headers) for it in log]


@pytest.mark.parametrize("method", ["to_arrow", "to_polars", "to_pandas"])
def test_build_undoes_a_table(method):
    items = [{"key": str(n), "value": it, "headers": {"n": "1"}} for n, it in enumerate(POTS)]
    data = rs.build([*items, {"key": "gone", "value": None}], schemas=SCHEMAS, topic="pots")
    table = getattr(rs.open(data, schemas=SCHEMAS), method)()
    assert rs.build(table, schemas=SCHEMAS) == data


@pytest.mark.parametrize("topic", ["orders", "shipments", "deliveries", "trays"])
def test_build_undoes_the_table_of_a_real_topic(topic):
    log = rs.open(DATA / f"framing/topics/{topic}.log", schemas=REGISTRY)
    table = log.to_arrow()
    again = rs.open(rs.build(table, schemas=REGISTRY), schemas=REGISTRY, topic=topic)
    assert again.to_arrow().to_pylist() == table.to_pylist()


def test_a_table_of_plain_values_keeps_their_formats():
    items = [{"key": n, "value": {"n": n}} for n in range(20)]
    data = rs.build(items, key_format="int64", timestamp=5)
    assert stored(rs.open(data))[3][2:4] == ((3).to_bytes(8, "big"), b'{"n":3}')
    assert rs.build(rs.open(data).to_arrow()) == data


def test_an_error_names_the_row():
    schemas = rs.Schemas({1: record("R", n="int")})
    table = pa.table({"n": [1, 2, 2**40]})
    for frame in table, table.to_pandas():
        with pytest.raises(rs.RefusalError, match=r"Row 2 .*in `n`"):
            rs.build(frame, schemas=schemas)


def test_the_command_encodes_typed_lines_and_its_own_listing(tmp_path):
    source = DATA / "framing/topics/orders.log"
    listing = corpus.run(CLI, "records", source, "--schemas", REGISTRY, "--json").stdout
    flags = "--schemas", REGISTRY, "--batch-size", "1KiB", "-o", "-"
    built = corpus.run(CLI, "build", "-", *flags, input=listing)
    assert built.returncode == 0, built.stderr
    assert [it[2:4] for it in stored(rs.open(built.stdout))] == [
        it[2:4] for it in stored(rs.open(source))
    ]
    assert 800 < max(it.size for it in rs.open(built.stdout).batches()) < 1200
    (tmp_path / "9.avsc").write_text(json.dumps(record("R", n="int")))
    lines = b'{"n": 1}\n{"key": "k", "value": {"n": "x"}}'
    refused = corpus.run(CLI, "build", "-", "--schemas", tmp_path, "-o", "-", input=lines)
    assert b"Line 2: " in refused.stderr
    assert b"in `n`" in refused.stderr


def test_records_of_a_union_with_the_same_fields_must_be_named():
    twins = [record(name, id="string") for name in ("Created", "Deleted")]
    schemas = rs.Schemas({1: record("Event", e=twins)})
    with pytest.raises(rs.RefusalError, match="fits both `Created` and `Deleted`"):
        rs.encode({"e": {"id": "a"}}, schemas=schemas)
    assert rs.encode({"e": {"Deleted": {"id": "a"}}}, schemas=schemas)[5:] == b"\2\2a"


@pytest.mark.parametrize(
    ("text", "value", "body"),
    [('{"type":"array","items":"int"}', [1], b"\2\2\0"), ('{"type":"string"}', "a", b"\2a")],
)
def test_avro_that_json_schema_resembles_is_avro(text, value, body):
    assert rs.encode(value, schemas=rs.Schemas({1: text}))[5:] == body


@pytest.mark.parametrize(
    ("schemas", "values"),
    [
        ({1: '["null", "string"]'}, [b"\0\0\0\0\1\0", b"\0\0\0\0\1\2\2a", None]),
        (
            {1: record("R", x="long"), 2: record("R", x="double")},
            [b"\0\0\0\0\1\x82" + b"\x80" * 7 + b"\x20", b"\0\0\0\0\2" + bytes(6) + b"\xf8\x3f"],
        ),
    ],
)
def test_build_undoes_what_a_column_has_merged(schemas, values):
    data, schemas = rs.build([{"value": it} for it in values]), rs.Schemas(schemas)
    assert rs.build(rs.open(data, schemas=schemas).to_arrow(), schemas=schemas) == data


def test_a_number_that_may_have_been_a_string_is_not_guessed():
    data = rs.build([{"value": b'{"zip":"12345"}'}, {"value": b'{"zip":12345}'}])
    log = rs.open(data)
    with pytest.raises(rs.RefusalError, match=r"12345 in a column of mixed types.*raw_value"):
        rs.build(log.to_arrow())
    assert rs.build(log.to_arrow(columns=["*", "raw_value"])) == data
