"""`explain` and `reframe`. Confluent's own deserializers judge the repairs."""

import json
import warnings
from decimal import Decimal

import pytest
from confluent_kafka.serialization import SerializationContext
from google.protobuf import descriptor_pool, json_format, message_factory, timestamp_pb2

import corpus
import recordscope as rs
from framing import CASES, FAILURES, FRAMING, REGISTRY, comparable, context, name_of, unbase64
from test_parity import differences

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from confluent_kafka import schema_registry as confluent
    from confluent_kafka.schema_registry.avro import AvroDeserializer
    from confluent_kafka.schema_registry.json_schema import JSONDeserializer
    from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer

SCHEMAS = rs.Schemas(REGISTRY)
# The one schema that others import.
PLACE_PROTO = 33
PILLS = FRAMING / "topics/deliveries.log"
PILL_LINES = corpus.read_lines("framing/topics/deliveries.expected.jsonl")
REPAIRABLE = [line for line in FAILURES if line["repair"]]


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_every_case_is_explained(case):
    answer = rs.explain(unbase64(case["payload"]), schemas=SCHEMAS, **context(case))
    assert (answer.format, answer.schema_id) == (case["format"], case["schema_id"])
    assert answer.message_indexes == case["message_indexes"]
    assert comparable(answer.value) == comparable(case["value"])


@pytest.mark.parametrize("line", FAILURES, ids=name_of)
def test_every_failure_gets_its_cause(line):
    answer = rs.explain(unbase64(line["payload"]), schemas=SCHEMAS, **context(line))
    assert answer.cause == answer.findings[0].code == line["cause"]


def test_a_value_is_data_whatever_its_keys():
    value = rs.explain(b'{"findings": [1], "a": {}}').value
    assert (value, type(value["a"])) == ({"findings": [1], "a": {}}, dict)


def test_messages_and_codes_are_explained():
    assert rs.explain("SerializationException: Unknown magic byte!").findings
    assert rs.explain(1).cause == "OFFSET_OUT_OF_RANGE"


def test_a_topic_is_explained_as_by_the_command():
    printed = corpus.run(corpus.CLI, "explain", PILLS, "--schemas", REGISTRY, "--json").stdout
    answer = rs.explain(PILLS, schemas=SCHEMAS)
    assert answer == rs.explain(rs.open(PILLS, schemas=REGISTRY))
    assert not list(differences(json.loads(printed), answer))
    skipped = [n for skip in answer.skips for n in range(skip.first_offset, skip.last_offset + 1)]
    assert skipped == [line["offset"] for line in PILL_LINES if line["error"]]


def confluent_reads(payload, schema_id, topic, part, headers=None, message_type=None):
    """What Confluent's deserializer makes of it, with a registry that has the corpus's schema."""
    entry = json.loads((REGISTRY / f"{schema_id}.json").read_text())
    registry = confluent.SchemaRegistryClient.new_client({"url": "mock://test"})
    where = SerializationContext(topic, part, headers)
    if entry["schemaType"] == "PROTOBUF":
        pool = descriptor_pool.DescriptorPool()
        pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
        for number in (PLACE_PROTO, schema_id):
            file = json.loads((FRAMING / f"registry-serialized/{number}.json").read_text())
            pool.AddSerializedFile(unbase64(file["schema"]))
        kind = message_factory.GetMessageClass(pool.FindMessageTypeByName(message_type))
        return json_format.MessageToDict(
            ProtobufDeserializer(kind)(payload, where),
            preserving_proto_field_name=True,
            always_print_fields_with_no_presence=True,
        )
    schema = confluent.Schema(entry["schema"], entry["schemaType"])

    def get_schema(wanted, *_):
        assert wanted in (schema_id, entry["guid"])
        return schema

    # The mock numbers schemas itself, so it cannot hold the corpus's ids.
    registry.get_schema = registry.get_schema_by_guid = get_schema
    if entry["schemaType"] == "JSON":
        return JSONDeserializer(None, schema_registry_client=registry)(payload, where)
    return AvroDeserializer(registry)(payload, where)


def as_shown(value):
    def text(item):
        if isinstance(item, Decimal):
            return str(item)
        return item.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    return json.loads(json.dumps(value, default=text))


@pytest.mark.parametrize("to", ["confluent", "confluent-header"])
@pytest.mark.parametrize("line", REPAIRABLE, ids=name_of)
def test_confluent_reads_every_repair(line, to):
    repair, reports = line["repair"], []
    options = {"schemas": SCHEMAS, "on_report": reports.append, **context(line)}
    repaired = rs.reframe(unbase64(line["payload"]), to=to, **options)
    assert repaired == unbase64(repair["payload"]) or to != "confluent"
    expected = rs.explain(unbase64(repair["payload"]), schemas=SCHEMAS)
    place = line["topic"], line["part"], reports[0].headers, expected.message_type
    if len(repaired) <= 5 and expected.format != "protobuf":
        # Confluent's Python refuses any payload this short, even its own.
        value = rs.decode(repaired, schemas=SCHEMAS, part=line["part"], headers=reports[0].headers)
    else:
        value = confluent_reads(repaired, repair["schema_id"], *place)
    assert as_shown(value) == expected.value


def test_what_cannot_be_repaired_is_refused():
    line = next(line for line in FAILURES if line["cause"] == "truncated")
    with pytest.raises(rs.RefusalError, match="truncated"):
        rs.reframe(unbase64(line["payload"]), to="confluent", schemas=SCHEMAS, **context(line))


def test_a_log_is_repaired_and_the_rest_is_kept_with_a_warning(tmp_path):
    output = tmp_path / "deliveries.log"
    with pytest.warns(rs.DataWarning):
        report = rs.reframe(PILLS, to="confluent", schemas=SCHEMAS, output=output)
    kept = {finding.first_offset for finding in report.findings}
    assert report.changed > 0
    assert report.unrepaired == len(kept) > 0
    pairs = zip(rs.open(PILLS).records(), rs.open(output, schemas=SCHEMAS).records(), strict=True)
    for old, new in pairs:
        assert (new.offset, new.timestamp, new.key) == (old.offset, old.timestamp, old.key)
        if old.offset in kept or old.value is None:
            assert new == old
        else:
            assert confluent_reads(new.value, 7, "deliveries", "value", new.headers) == new.decode()
    quietly = rs.reframe(PILLS, to="confluent", schemas=SCHEMAS, on_error="skip")
    assert quietly == output.read_bytes()


def test_ids_are_mapped():
    line = REPAIRABLE[0]["repair"]
    old = unbase64(line["payload"])
    new = rs.reframe(old, to="confluent", schemas=SCHEMAS, map={line["schema_id"]: 0x01020304})
    assert new == b"\0\1\2\3\4" + old[5:]
