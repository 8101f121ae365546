"""From "Unknown magic byte!" to a topic that a real deserializer reads."""

import asyncio
import json
import re
import shutil

import aiokafka
import confluent_kafka
import pytest
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

import corpus
import recordscope as rs
from corpus import CLI, DATA, ROOT
from mock_cluster import MockCluster

FIELDS = [{"name": "id", "type": "long"}, {"name": "customer", "type": "string"}]
ORDER = json.dumps({"type": "record", "name": "Order", "fields": FIELDS})
SCHEMAS = rs.Schemas({"id": 1, "subject": "orders-value", "version": 1, "schema": ORDER})
START = 1_700_000_000_000
REPAIR = {"schemas": SCHEMAS, "to": "confluent", "only_repaired": True}


def order(number, is_pill=False, key=None):
    value = {"id": number, "customer": f"secret-{number}"}
    return {
        "key": (key or f"secret-key-{number}").encode(),
        "value": json.dumps(value).encode() if is_pill else rs.encode(value, schemas=SCHEMAS),
        "headers": [("app", b"backfill" if is_pill else b"shop"), ("trace", b"t%d" % number)],
        "timestamp": START + number,
    }


def write(folder, partitions):
    for number, items in partitions.items():
        (folder / f"orders-{number}").mkdir(parents=True)
        (folder / f"orders-{number}/{0:020}.log").write_bytes(rs.build(items))
    return folder


ORDERS = [order(n, n % 10 == 3) for n in range(100)]


@pytest.fixture
def cluster():
    cluster = MockCluster()
    cluster.create("orders", 2)
    yield cluster
    cluster.close()


def test_a_topic_is_repaired_until_a_real_deserializer_reads_all(cluster, tmp_path):
    cluster.produce("orders", [it | {"partition": n % 4 // 2} for n, it in enumerate(ORDERS)])
    log = rs.open(cluster.url("orders"), schemas=SCHEMAS)
    report = rs.explain(log)
    assert report.payloads == 10
    assert "the header app=backfill, and no sound" in str(report.findings)
    written = rs.reframe(log, output=tmp_path / "repaired", **REPAIR)
    assert (written.changed, written.unchanged) == (10, 90)
    sent = rs.resend(
        tmp_path / "repaired", confluent_kafka.Producer({"bootstrap.servers": cluster.hosts})
    )
    assert (sent.sent, sent.failed, sent.not_sent) == (10, [], 0)

    registry = SchemaRegistryClient.new_client({"url": "mock://orders"})
    assert registry.register_schema("orders-value", Schema(ORDER, "AVRO")) == 1
    read, context = AvroDeserializer(registry), SerializationContext("orders", MessageField.VALUE)
    skipped, found = {(it.partition, it.first_offset) for it in report.skips}, []
    for message in cluster.consume("orders", 0, 55) + cluster.consume("orders", 1, 55):
        if (message.partition(), message.offset()) not in skipped:
            found.append(number := read(message.value(), context)["id"])
            own = message.key(), message.headers(), message.timestamp()[1], message.partition()
            assert own == (
                *(ORDERS[number][it] for it in ("key", "headers", "timestamp")),
                number % 4 // 2,
            )
    assert sorted(found) == list(range(100))


@pytest.mark.skipif(not shutil.which("kcat"), reason="kcat is not installed")
def test_the_shell_recipe_of_incidents_sends_the_same(cluster, tmp_path):
    source = write(tmp_path / "data", {1: ORDERS})
    rs.reframe(source, output=f"{tmp_path}/repaired/", **REPAIR)
    page = (ROOT / "docs/incidents.md").read_text(encoding="utf-8")
    recipe = re.search(r"recordscope records repaired/.*?\n```", page, re.S)[0][:-4]
    recipe = recipe.replace("recordscope", " ".join(CLI)).replace("BROKER", cluster.hosts)
    assert corpus.run(["sh", "-c", recipe], cwd=tmp_path).returncode == 0
    got = [(it.key(), it.value()) for it in cluster.consume("orders", 1, 10)]
    assert got == [(it["key"], it["value"]) for it in map(order, range(3, 100, 10))]


def test_explain_says_who_and_since_when():
    groups = rs.explain(rs.open(rs.build(ORDERS), schemas=SCHEMAS, topic="orders")).groups
    (pills,) = [it for it in groups if it.cause]
    assert (pills.first_timestamp, pills.last_timestamp) == (START + 3, START + 93)
    assert pills.traits == [
        {"kind": "header", "name": "app", "value": "backfill", "records": 10, "sound_records": 0}
    ]


def test_a_producer_is_named_only_if_it_sends_nothing_sound():
    def batch(producer, numbers):
        records = [order(n, n < 0) | {"headers": []} for n in numbers]
        return {
            "producer_id": producer,
            "producer_epoch": 0,
            "base_sequence": 0,
            "records": records,
        }

    def traits(*batches):
        report = rs.explain(rs.open(rs.build(batches), schemas=SCHEMAS, topic="orders"))
        return [(it.kind, it.value) for group in report.groups for it in group.traits]

    assert traits(batch(1, range(30)), batch(2, [-1, -2])) == [("producer_id", "2")]
    assert traits(batch(1, range(30)), batch(2, [-1, -2, 40])) == []


def offsets(source):
    return [(it.partition, it.offset) for it in rs.open(source)]


def test_only_what_can_be_sent_is_written(tmp_path):
    def transaction(producer, end):
        own = {"producer_id": producer, "producer_epoch": 0}
        records = [order(producer, True), order(producer + 100)]
        batch = own | {"transactional": True, "base_sequence": 0, "records": records}
        return [batch, *([{"marker": end, "control": own}] if end else [])]

    items = [*map(order, range(20)), *transaction(31, "abort"), *transaction(32, "commit")]
    source = write(tmp_path / "data", {0: items + transaction(33, None), 1: ORDERS})
    with pytest.warns(rs.DataWarning, match="aborted|open transaction"):
        report = rs.reframe(source, output=tmp_path / "out", to_offset=30, **REPAIR)
    assert (report.changed, report.uncommitted) == (4, 2)
    assert offsets(tmp_path / "out") == [(0, 23), (1, 3), (1, 13), (1, 23)]
    assert not rs.open(tmp_path / "out").findings
    assert not any(it.transaction for it in rs.open(tmp_path / "out"))
    # A filter takes no marker away from the records that it selects.
    cut = rs.reframe(source / "orders-0", schemas=SCHEMAS, to="confluent", header="app=backfill")
    assert [it.transaction for it in rs.open(cut).records(on_error="skip")] == [
        "aborted",
        "committed",
        "open",
    ]
    with pytest.raises(rs.RefusalError, match="several partitions"):
        rs.reframe(source, output=tmp_path / "out.log", **REPAIR)


def test_a_newer_value_is_not_overwritten(tmp_path):
    items = [*map(order, range(20)), order(20, True, "a"), order(21, True, "b"), order(22, key="a")]
    source = write(tmp_path / "data", {0: items})

    def repaired(words, **options):
        with pytest.warns(rs.DataWarning, match=words):
            return [it.key for it in rs.open(rs.reframe(source, to_offset=21, **REPAIR, **options))]

    assert repaired("does not tell whether the topic is compacted") == [b"a", b"b"]
    assert repaired("left out", cleanup_policy="compact") == [b"b"]
    (source / "cleaner-offset-checkpoint").write_text("0\n1\norders 0 0\n")
    assert repaired("left out") == [b"b"]


def test_a_dump_of_mixed_partitions_becomes_a_folder(tmp_path):
    source = write(tmp_path / "data", {0: ORDERS, 1: ORDERS})
    lines = corpus.run(CLI, "records", source, "--raw").stdout.splitlines(keepends=True)
    (tmp_path / "dump.json").write_bytes(
        b"".join(a + b for a, b in zip(lines[:100], lines[100:], strict=True))
    )
    (tmp_path / "orders-value.avsc").write_text(ORDER)
    flags = "--schemas", tmp_path / "orders-value.avsc", "--to", "confluent", "--schema-id", "1"
    ran = corpus.run(
        CLI, "reframe", tmp_path / "dump.json", *flags, "--only-repaired", "-o", tmp_path / "out"
    )
    assert ran.returncode == 0, ran.stderr
    assert offsets(tmp_path / "out") == [(p, n) for p in (0, 1) for n in range(3, 100, 10)]


def test_resend_works_with_the_other_clients(cluster, tmp_path):
    source = write(tmp_path, {1: ORDERS[:5]})
    producer = cluster.kafka_python_producer()
    assert rs.resend(source, producer).sent == 5
    producer.close()

    async def with_aiokafka():
        async with aiokafka.AIOKafkaProducer(bootstrap_servers=cluster.hosts) as producer:
            return await rs.resend(source, producer, timestamps="now")

    assert asyncio.run(with_aiokafka()).sent == 5
    got = cluster.consume("orders", 1, 10)
    assert [(it.key(), it.headers()) for it in got] == [
        (it["key"], it["headers"]) for it in ORDERS[:5]
    ] * 2
    assert [it.timestamp()[1] < START + 5 for it in got] == [True] * 5 + [False] * 5


def test_resend_sends_only_what_is_committed_and_reports_a_failure(cluster, tmp_path):
    producer = confluent_kafka.Producer(
        {"bootstrap.servers": cluster.hosts, "message.max.bytes": 100_000}
    )
    log = rs.open(DATA / "logdir/broker-1/payments-0", on_error="skip")
    expected = [it.value for it in log if it.transaction in (None, "committed")]
    report = rs.resend(log, producer, topic="orders", control=True)
    assert report.sent == len(expected)
    assert report.left_out > 0
    assert [it.value() for it in cluster.consume("orders", 0, report.sent)] == expected

    source = write(tmp_path, {1: [*ORDERS[:2], {"value": bytes(200_000)}, *ORDERS[:4]]})
    with pytest.raises(rs.ResendError, match="2 sent, 1 not acknowledged, 4 never") as caught:
        rs.resend(source, producer)
    assert [it["last_offset"] for it in caught.value.report.delivered] == [1]
    assert caught.value.report.failed[0]["offset"] == 2


def test_a_redacted_log_keeps_its_evidence_and_no_data():
    cut_short = order(200)
    items = [
        *ORDERS,
        cut_short | {"value": cut_short["value"][:-3]},
        order(201, key="secret-key-1"),
    ]
    log = rs.open(rs.build(items), schemas=SCHEMAS, topic="orders")
    blank = rs.cut(log, redact=True)
    assert b"secret" not in blank
    assert b"backfill" not in blank

    def groups(data):
        report = rs.explain(rs.open(data, schemas=SCHEMAS, topic="orders"))
        return [
            (it.part, it.cause, it.schema_id, it.ranges, len(it.traits)) for it in report.groups
        ]

    assert groups(blank) == groups(rs.build(items))
    keys = [it.key for it in rs.open(blank)]
    assert len(set(keys)) == 101
    assert keys[1] == keys[101]
    assert [len(it.value) for it in rs.open(blank)] == [len(it["value"]) for it in items]
    assert keys != [it.key for it in rs.open(rs.cut(log, redact=True))]
    # Without the schemas, the frames still stay.
    with pytest.warns(rs.DataWarning, match="evidence-lost"):
        unchecked = rs.cut(rs.build(ORDERS), redact=True)
    assert rs.explain(rs.open(unchecked, schemas=SCHEMAS, topic="orders")).payloads == 10


@pytest.mark.parametrize("topic", ["orders", "shipments", "deliveries", "trays"])
def test_the_pills_of_a_real_topic_stay_the_only_ones(topic):
    place = {"schemas": DATA / "framing/registry", "topic": topic}
    log = rs.open(DATA / f"framing/topics/{topic}.log", **place)
    blank = rs.open(rs.cut(log, redact=True), **place)
    assert rs.explain(blank).skips == rs.explain(log).skips
    for before, after in zip(log, blank, strict=True):
        texts = re.findall(rb"[a-z]{3,}-\d+", (before.value or b"") + (before.key or b""))
        assert not any(it in (after.value or b"") + (after.key or b"") for it in texts)


def test_inspect_can_hide_keys():
    data = rs.build([order(1)] * 3 + [order(2)])
    report = rs.inspect(data, redact=True)
    assert "secret" in str(rs.inspect(data))
    assert "secret" not in str(report)
    assert report.busiest_keys[0].id in {it.key for it in report.largest_records}


def changes(writer, reader, value):
    schemas = rs.Schemas({1: writer})
    log = rs.open(rs.build([value] * 3, schemas=schemas), schemas=schemas, reader_schema=reader)
    report = rs.explain(log)
    (own,) = report.schema_changes
    warned = sum(it.code == "field-misread" for it in report.findings)
    return {it.field: it.effect for it in own.fields}, warned


def test_a_consumers_own_avro_schema_is_compared_by_field():
    fields = [{"name": "id", "type": "int"}, {"name": "vat", "type": "int", "default": 0}]
    reader = {"type": "record", "name": "Order", "fields": fields}
    expected = {"id": "fails", "customer": "ignored", "vat": "default"}
    assert changes(ORDER, reader, {"id": 1, "customer": "c"}) == (expected, 0)


def test_protobuf_that_is_dropped_or_misread_in_silence_is_a_warning():
    writer, reader = (
        f'syntax = "proto3"; message M {{ {fields} bool e = 5; }}'
        for fields in (
            "string a = 1; sint32 b = 2; int32 c = 3; int64 d = 4;",
            "int32 a = 1; int32 b = 2; int64 c = 3; int64 d = 6;",
        )
    )
    expected = {"a": "dropped", "b": "misread", "c": "read", "d": "dropped"}
    assert changes(writer, reader, {"a": "x", "b": -1}) == (expected, 3)


TWINS = rs.Schemas(
    {
        "id": 1,
        "subject": "orders-value",
        "version": 1,
        "schemaType": "PROTOBUF",
        "schema": 'syntax = "proto3"; message Created { string id = 1; }'
        "message Deleted { string id = 1; }",
    }
)
CREATED, DELETED = b"\0\0\0\0\1\0\n\1z", b"\0\0\0\0\1\2\2\n\1z"


@pytest.mark.parametrize("pill", [b'{"id":"z"}', b"\n\1z", b"\0\0\0\0\1\n\1z"])
@pytest.mark.parametrize("chosen", [{}, {"schema_id": 1}])
def test_a_pill_gets_the_message_that_its_topic_holds(pill, chosen):
    def repaired(sound, **options):
        log = rs.open(rs.build([{"value": it} for it in [*sound, pill]]), topic="orders")
        data = rs.reframe(log, **REPAIR | {"schemas": TWINS} | chosen | options)
        return [it.value for it in rs.open(data)]

    assert repaired([DELETED] * 20) == [DELETED]
    assert repaired([CREATED, DELETED] * 10, message_type="Deleted") == [DELETED]
    with pytest.warns(rs.DataWarning, match="another message of the topic too.*message_type"):
        assert repaired([CREATED, DELETED] * 10) == []


def test_a_listed_value_of_either_message_is_not_guessed():
    with pytest.raises(rs.RefusalError, match="fits both Created and Deleted"):
        rs.build([{"value": {"id": "z"}, "value_schema_id": 1}], schemas=TWINS)
    data = rs.build([{"value": CREATED}, {"value": DELETED}])
    assert rs.build(rs.open(data, schemas=TWINS).to_arrow(), schemas=TWINS) == data


def test_a_later_value_that_may_be_aborted_is_named():
    own = {"producer_id": 7, "producer_epoch": 0, "transactional": True, "base_sequence": 0}
    later = own | {"records": [order(21, key="a"), order(22, True)]}
    log = rs.open(rs.build([*map(order, range(20)), order(20, True, "a"), later]), topic="orders")
    with pytest.warns(rs.DataWarning) as caught:
        assert rs.reframe(log, cleanup_policy="compact", **REPAIR) == b""
    words = " ".join(str(it.message) for it in caught)
    assert re.search("offsets 20. .*If that aborts.*open transaction: 1 .*offsets 22", words)


def redacted(schema, values):
    schemas = rs.Schemas({1: {"type": "record", "name": "R", "fields": schema}})
    payloads = [it if isinstance(it, bytes) else rs.encode(it, schemas=schemas) for it in values]
    data = rs.build([{"key": it, "value": it} for it in payloads])
    return list(rs.open(rs.cut(rs.open(data, schemas=schemas), redact=True), schemas=schemas))


def test_a_redacted_map_still_decodes():
    fields = [{"name": "m", "type": {"type": "map", "values": "string"}}, *FIELDS]
    [record] = redacted(fields, [{"m": {"ab": "cd"}, "id": 5, "customer": "hello"}])
    assert record.decode() == {"m": {"xx": "xx"}, "id": 0, "customer": "xxxxx"}


@pytest.mark.parametrize(
    "kind", ["long", "double", {"type": "bytes", "logicalType": "decimal", "precision": 9}]
)
def test_redacted_numbers_stay_distinct_keys(kind):
    records = redacted([{"name": "id", "type": kind}], [{"id": 200 + n} for n in range(100)])
    assert len({it.key for it in records}) == 100


def test_redacted_keys_that_merge_are_a_warning():
    with pytest.warns(rs.DataWarning, match="share their stand-ins"):
        redacted([{"name": "is", "type": "boolean"}], [{"is": True}, {"is": False}])


@pytest.mark.filterwarnings("ignore:.*evidence-lost")
def test_a_long_among_frames_is_not_kept_as_an_id():
    number = (4915112345678).to_bytes(8, "big")
    records = redacted(FIELDS, [*({"id": n, "customer": "someone"} for n in range(30)), number])
    assert number[2:5] not in records[-1].key + records[-1].value
