"""Serializers, polls, pickles and Python's habits."""

import json
import pickle
import shutil
from decimal import Decimal
from types import SimpleNamespace

import confluent_kafka
import fsspec
import kafka
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import recordscope as rs
from corpus import DATA, GOOD
from mock_cluster import MockCluster

REGISTRY, ORDERS = DATA / "framing/registry", DATA / "framing/topics/orders.log"


def version(number, *fields):
    schema = {
        "type": "record",
        "name": "Pot",
        "fields": [{"name": it, "type": "string"} for it in fields],
    }
    return {"id": number, "subject": "pots-value", "version": number, "schema": json.dumps(schema)}


SCHEMAS = rs.Schemas(version(1, "name"), version(2, "name", "sku"))


def message(offset, value, key=b"k", **more):
    fields = {"topic": "pots", "partition": 0, "timestamp": 5, "headers": [], **more}
    return SimpleNamespace(offset=offset, key=key, value=value, **fields)


def test_the_serializers_fit_both_clients():
    cluster, value = MockCluster(), {"name": "a", "sku": "b"}
    cluster.create("pots", 1)
    settings = {"bootstrap.servers": cluster.hosts}
    producer = confluent_kafka.SerializingProducer(
        settings | {"value.serializer": rs.Serializer(SCHEMAS)}
    )
    producer.produce("pots", value=value)
    producer.flush()
    producer = cluster.kafka_python_producer(value_serializer=rs.Serializer(SCHEMAS))
    producer.send("pots", value).get(30)
    with pytest.raises(ValueError, match="without serializers"):
        rs.resend(b"", producer)
    producer.close()
    consumer = confluent_kafka.DeserializingConsumer(
        settings | {"group.id": "g", "value.deserializer": rs.Deserializer(SCHEMAS)}
    )
    consumer.assign([confluent_kafka.TopicPartition("pots", 0, 0)])
    assert [consumer.poll(30).value() for _ in range(2)] == [value] * 2
    consumer.close()
    payload = cluster.consume("pots", 0, 1)[0].value()
    cluster.close()
    reader = rs.Deserializer(SCHEMAS)
    assert isinstance(reader, kafka.serializer.Deserializer)
    assert (
        reader.deserialize("pots", [], payload)
        == reader.deserialize("pots", payload)
        == reader(payload)
        == value
    )


def test_every_poll_has_the_same_types():
    old = rs.encode({"name": "a"}, schemas=SCHEMAS, schema_id=1)
    new = rs.encode({"name": "a", "sku": "b"}, schemas=SCHEMAS, topic="pots")
    polls = [[], [message(0, None)], [message(1, old, None)], [message(2, new)], [message(3, b"{")]]
    logs = [rs.from_messages(it, schemas=SCHEMAS) for it in polls]
    assert pl.concat([it.to_polars(columns=["value.sku"]) for it in logs])[
        "value.sku"
    ].to_list() == [None, None, "b", None]
    assert pa.concat_tables([it.to_arrow() for it in logs]).num_rows == 4


def test_a_poll_keeps_log_append_time():
    polled = [message(n, b"a", timestamp=5 + n, timestamp_type=int(n > 0)) for n in range(3)]
    for log in rs.from_messages(polled), again(rs.from_messages(polled)):
        table = log.to_arrow(columns=["timestamp_type"])
        assert table["timestamp_type"].to_pylist() == ["create", "log_append", "log_append"]
        assert [it.timestamp for it in log] == [5, 6, 7]


def test_a_poll_that_goes_back_starts_a_new_range():
    report = rs.explain(rs.from_messages([message(n, b"{") for n in (8, 9, 1)], schemas=SCHEMAS))
    assert [it.ranges for it in report.groups if it.part == "value"] == [[[8, 9], [1, 1]]]


def again(it):
    return pickle.loads(pickle.dumps(it))


def test_a_pickle_needs_no_schema_file(tmp_path):
    shutil.copytree(REGISTRY, tmp_path / "schemas")
    log = rs.open(ORDERS, schemas=tmp_path / "schemas")
    records, table = list(log), log.table(columns=["value.*"], limit=3)
    pickled = pickle.dumps((log, records, table, next(log.batches())))
    shutil.rmtree(tmp_path / "schemas")
    other, copies, rows, batch = pickle.loads(pickled)
    assert list(other) == copies == records
    assert batch.records == records[: batch.record_count]
    assert [it.decode() for it in copies] == [it.decode() for it in records]
    assert rows.to_arrow() == table.to_arrow()
    named = again(rs.Schemas(value_schema='"string"'))
    assert rs.decode(b"\2a", schemas=named) == "a"


@pytest.mark.parametrize(
    "path", [*GOOD[::7], DATA / "captures/errors.pcap"], ids=lambda it: it.name
)
def test_a_record_and_a_batch_keep_every_field(path):
    def fields(it):
        return {name: getattr(it, name) for name in dir(it) if name[0] != "_" and name != "decode"}

    log = rs.open(path, on_error="skip")
    for it in *log.records(control=True, limit=30), *log.batches(limit=5):
        assert fields(again(it)) == fields(it)


def test_a_record_keeps_its_topics_format():
    keys = [*range(30), 0x41424344]
    *_, last = rs.open(rs.build([{"key": it} for it in keys], key_format="int32"))
    assert again(last).decode("key") == last.decode("key") == 0x41424344


def test_credentials_are_pickled_only_when_asked_for():
    config = {"sasl.password": "dummy-secret", "basic.auth.user.info": "a:dummy-secret"}
    log = rs.open(ORDERS, config=config, token_command="echo dummy")
    assert b"dummy" not in pickle.dumps((log, log.table(), next(iter(log))))
    assert b"dummy" in pickle.dumps(rs.open(ORDERS, config=config, pickle_credentials=True))
    with ORDERS.open("rb") as file, pytest.raises(TypeError, match="file object"):
        pickle.dumps(rs.open(file))


def test_schemas_are_given_as_text_and_listed():
    proto = 'syntax = "proto3"; message Lid { int32 cm = 1; }'
    schemas = rs.Schemas(
        proto, {"type": "string"}, {"7": '"long"', "a.b-key": {"type": "int"}}, version(9, "x")
    )
    listed = [(it.id, it.subject, it.format, it.name) for it in schemas.list()]
    assert listed[0] == (None, None, "protobuf", "Lid")
    assert listed[2:] == [
        (7, None, "avro", None),
        (None, "a.b-key", "avro", None),
        (9, "pots-value", "avro", "Pot"),
    ]


def test_fsspec_urls_for_schemas_and_exports(tmp_path):
    memory = fsspec.filesystem("memory")
    memory.put(str(REGISTRY), "/habits/schemas", recursive=True)
    memory.put_file(str(ORDERS), "/habits/orders.log")
    with rs.open("memory://habits/orders.log", schemas="memory://habits/schemas") as log:
        count = log.export("memory://habits/out.parquet")
    assert (
        pq.read_table(memory.open("/habits/out.parquet"))["value"]
        == rs.open(ORDERS, schemas=REGISTRY).to_arrow()["value"]
    )
    assert count == len(list(log))
    with pytest.raises(FileExistsError):
        log.export("memory://habits/out.parquet")
    with pytest.raises(ValueError, match="is an input"):
        log.export("memory://habits/orders.log", format="csv", force=True)


def test_one_field_gets_a_type_and_pandas_numpys():
    log = rs.open(rs.build([{"value": {"fee": "1.50", "n": 2**60 + 1}}, {"value": {"fee": "2"}}]))
    table = log.to_arrow(columns=["value.*"], types={"value.fee": pa.decimal128(5, 2)})
    assert table.to_pylist()[0] == {"value.fee": Decimal("1.50"), "value.n": 2**60 + 1}
    frame = log.to_pandas(columns=["offset", "value.n"], dtype_backend="numpy")
    assert str(frame["offset"].dtype) == "int64"
    assert frame["value.n"].tolist() == [2**60 + 1, None]


def test_a_notebook_shows_text_headers_as_text():
    log = rs.open(rs.build([{"value": "v", "headers": {"app": "backfill"}}]))
    for shown in log._repr_html_(), next(iter(log))._repr_html_():
        assert "&quot;backfill&quot;" in shown or '"backfill"' in shown


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1, "a": [2.50, -0, -0.0, 1e2, 1e999, 123456789012345678901234567890]}',
        r'{"\u00e9\n": "\ud83c\udf31 é", "half": "\ud83c"}',
        "[0.1, 5e-324, 9007199254740993, 1.7976931348623157e308]",
    ],
)
def test_json_is_what_the_standard_library_gives(text):
    assert repr(rs.decode(text.encode())) == repr(json.loads(text))
