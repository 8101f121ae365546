"""`decode`, `Record.decode` and `Schemas`."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from uuid import UUID

import pyarrow as pa
import pytest

import corpus
import recordscope as rs
from framing import CASES, FAILURES, FRAMING, REGISTRY, comparable, context, name_of, unbase64

SCHEMAS = rs.Schemas(REGISTRY)
PLACES = {"folder": SCHEMAS, "topic": rs.Schemas(FRAMING / "topics/_schemas.log")}
BY_NAME = {case["name"]: case for case in CASES}


def payload_of(name):
    return unbase64(BY_NAME[name]["payload"])


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_every_case_decodes(case, place):
    # In a topic that has a subject, plain JSON is a poison pill.
    keywords = context(case) | ({"topic": None} if case["name"] == "unframed-json" else {})
    value = rs.decode(unbase64(case["payload"]), schemas=PLACES[place], **keywords)
    assert comparable(value) == comparable(case["value"])


@pytest.mark.parametrize("line", FAILURES, ids=name_of)
def test_every_failure_raises_with_its_cause(line):
    with pytest.raises(rs.DataError) as raised:
        rs.decode(unbase64(line["payload"]), schemas=SCHEMAS, **context(line))
    assert raised.value.finding.code == line["cause"]


@pytest.mark.parametrize("topic", ["orders", "shipments", "trays", "deliveries"])
def test_a_bad_record_costs_only_itself(topic):
    log = rs.open(FRAMING / f"topics/{topic}.log", schemas=SCHEMAS)
    lines = corpus.read_lines(f"framing/topics/{topic}.expected.jsonl")
    from_batches = [record for batch in log.batches() for record in batch.records]
    for record, line in zip([*log.records(), *from_batches], lines * 2, strict=True):
        assert record.decode("key") == line["key"]
        if line["error"]:
            with pytest.raises(rs.DataError) as raised:
                record.decode()
            finding = raised.value.finding
            assert (finding.code, finding.first_offset) == (line["error"], line["offset"])
        else:
            assert record.decode() == line["value"]


def test_native_values_have_pythons_types():
    def native(name):
        return rs.decode(payload_of(name), schemas=SCHEMAS, native=True)

    high = native("avro-logical-high")
    assert high["price"] == Decimal("9999999999.99")
    assert (high["day"], high["at_us"], high["local_us"]) == (date.max, time.max, datetime.max)
    assert high["span"] == b"\xff" * 12
    assert native("avro-logical-newer-odd")["ref"] == UUID("99de7a2f-749f-465f-aabe-c276aafaebfe")
    known = native("proto-well-known-2")
    assert known["at"] == datetime(1969, 12, 31, 23, 59, 59, 999999, timezone.utc)
    assert (known["took"], known["big"]) == (timedelta(seconds=-0.5), 0)


def test_what_pythons_types_cannot_hold_stays_text():
    value = rs.decode(payload_of("avro-logical-newer-odd"), schemas=SCHEMAS, native=True)
    assert value["ts_ns"] == "1969-12-31T23:59:59.999999999Z"


def test_records_share_their_keys_and_nothing_else():
    payload = payload_of("avro-primitives-typical")
    first = rs.decode(payload, schemas=SCHEMAS)
    first["extra"] = first.pop("flag")
    second = rs.decode(bytearray(payload), schemas=SCHEMAS)
    assert second == BY_NAME["avro-primitives-typical"]["value"]
    assert next(iter(first)) is next(iter(second))


def test_without_schemas_plain_data_decodes_and_a_frame_raises():
    plain = [b'{"a": 1}', b"text", b"\xff\xfe\xfd", None]
    assert [rs.decode(data) for data in plain] == [{"a": 1}, "text", b"\xff\xfe\xfd", None]
    with pytest.raises(rs.DataError, match=r"schema-needed.*schema 5"):
        rs.decode(payload_of("avro-primitives-typical"))


def test_open_takes_the_choices_of_schemas():
    data = rs.build([{"key": b"\x54", "value": b"\x0a\x04desk"}])
    plain = FRAMING / "plain"
    choices = {"key_schema": plain / "pot_count.avsc", "value_schema": plain / "sensor.proto"}
    [record] = rs.open(data, message_type="Alarm.Ack", **choices).records()
    assert (record.decode("key"), record.decode()) == (42, {"desk": "desk", "silenced": False})


def test_what_one_log_teaches_does_not_reach_other_calls():
    schemas = rs.Schemas(REGISTRY)
    list(rs.open((FRAMING / "topics/orders.log").read_bytes(), schemas=schemas).records())
    assert rs.decode(b"text", schemas=schemas) == "text"


@pytest.mark.parametrize(
    ("keywords", "error"),
    [
        ({"schemas": "no/such/folder"}, FileNotFoundError),
        ({"schemas": SCHEMAS, "reader_schema_id": 999}, ValueError),
        ({"part": "header"}, ValueError),
        ({"schema": SCHEMAS}, TypeError),
    ],
)
def test_wrong_usage_is_no_data_error(keywords, error):
    with pytest.raises(error):
        rs.decode(b"", **keywords)


def test_threads_share_schemas():
    cases = [case for case in CASES if case["framing"] == "confluent"] * 10
    schemas = rs.Schemas(REGISTRY)

    def decodes(case):
        value = rs.decode(unbase64(case["payload"]), schemas=schemas, **context(case))
        return comparable(value) == comparable(case["value"])

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(decodes, cases))


def test_a_registry_is_asked_once_while_other_threads_run(monkeypatch):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            is_known = self.path.split("?")[0] == "/schemas/ids/5"
            missing = json.dumps({"error_code": 40401, "message": "not found"}).encode()
            body = (REGISTRY / "5.json").read_bytes() if is_known else missing
            self.send_response(200 if is_known else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    case = BY_NAME["avro-primitives-typical"]
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        schemas = rs.Schemas(f"http://127.0.0.1:{server.server_port}")
        values = [rs.decode(unbase64(case["payload"]), schemas=schemas) for _ in range(3)]
        server.shutdown()
    assert values == [case["value"]] * 3
    assert sum(path.startswith("/schemas/ids/5") for path in asked) == 1


def test_a_stated_format():
    assert rs.decode(b"ABCD", value_format="int32") == 1094861636
    assert rs.explain(b"ABCD", key_format="int32").value == 1094861636
    with pytest.raises(rs.DataError, match="format-misfit"):
        rs.decode(b"ABC", value_format="int32")
    with pytest.raises(ValueError, match="int16"):
        rs.Schemas(key_format="int16")
    log = rs.open(rs.build([{"key": b"ABCD", "value": b"{}"}]), key_format="int32")
    assert log.to_arrow()["key"].to_pylist() == [1094861636]
    assert [(it.format, it.basis) for it in log.inspect().profiles] == [
        ("int32", "stated"),
        ("json", "sample"),
    ]


def test_broken_json_in_a_column_of_json():
    table = rs.decode_column([b'{"a": 1}', b'{"a": ', b'{"a": 3}']).to_arrow()
    assert table["value"].to_pylist() == [{"a": 1}, None, {"a": 3}]
    assert table["error"].to_pylist() == [None, "bad-json", None]


@pytest.mark.parametrize(
    "first",
    [
        {"type": "boolean", "values": [True]},
        {"type": "boolean", "values": [True, False]},
        {"type": {"type": "fixed", "name": "Two", "size": 2}, "values": [b"\0\0", b"\0\1"]},
        {"type": ["null", "long"], "values": [None, None, 1]},
    ],
)
@pytest.mark.parametrize("has_ids", [False, True])
def test_unframed_avro_may_start_like_any_frame(first, has_ids):
    kinds = [first["type"], "long", "long", "long", "string"]
    fields = [{"name": f"f{n}", "type": it} for n, it in enumerate(kinds)]
    schema = json.dumps({"type": "record", "name": "Row", "fields": fields})
    choices = {"value_schema": schema}
    if has_ids:
        choices["schemas"] = {"id": 999_999, "schema": '"int"'}
    rng = random.Random(1)
    rows = [
        {"f0": rng.choice(first["values"]), "f4": rng.choice(["", "a", "a name of some length"])}
        | {name: rng.choice([0, 1, 3, 55, 10**9]) for name in ("f1", "f2", "f3")}
        for _ in range(3000)
    ]
    payloads = [rs.encode(it, value_schema=schema, to="none") for it in rows]
    table = rs.decode_column(payloads, **choices).to_arrow()
    assert table["value"].to_pylist() == rows
    assert table["value_schema_id"].type == pa.int64()
    log = rs.open(rs.build({"value": it} for it in payloads), **choices)
    assert [it.decode(native=True) for it in log] == rows
    assert rs.explain(log).verdict == "sound"
