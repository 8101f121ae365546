"""The formats, printed records and error messages of Kafka's ecosystem."""

import base64
import json
import struct
import uuid
from datetime import date, datetime, time, timezone
from decimal import Decimal

import pytest

import recordscope as rs
from corpus import CLI, DATA, read_lines, run

FIELD = DATA / "field"
CASES = {case["name"]: case for case in read_lines("field/cases.jsonl")}
READING = json.loads((FIELD / "schemas/31.avsc").read_text())
NORTH, SOUTH = {"pump": "north-4", "litres": 218}, {"pump": "south-9", "litres": 977}
TEN = datetime(2026, 3, 4, 10, tzinfo=timezone.utc)
START, HOUR, DAY = 1_772_618_400_000, 3_600_000, 20_516
TEN_TEXT, ELEVEN_TEXT = "2026-03-04T10:00:00.000Z", "2026-03-04T11:00:00.000Z"


def lines(*args):
    result = run(CLI, *args, *(() if "--json" in args else ["--json"]), cwd=FIELD)
    assert result.returncode in (0, 1), result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def report(*args):
    return json.loads(run(CLI, *args, "--json", cwd=FIELD).stdout)


def part_of(found, expected):
    return {name: found[name] for name in expected}


def log_of(pairs, **options):
    return rs.open(rs.build([{"key": key, "value": value} for key, value in pairs]), **options)


def decoded(log):
    return [(record.decode("key"), record.decode()) for record in log.records()]


def column(log, name, **options):
    return log.to_arrow(columns=[name], **options)[name].to_pylist()


def record_of(name, **fields):
    fields = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": fields}


def own(kind, **data):
    return {"type": kind, "data": data}


@pytest.mark.parametrize("name", CASES)
def test_a_case_gives_what_it_expects(name):
    case = CASES[name]
    result = run(CLI, *case["args"], cwd=FIELD)
    text = result.stdout.decode()
    assert result.returncode in ([case["expect_status"]] if "expect_status" in case else [0, 1])
    assert text
    assert [it for it in case.get("expect_stdout_contains", []) if it not in text] == []
    assert [it for it in case.get("expect_stdout_lacks", []) if it in text] == []


ASSIGNED = [{"topic": "pump-readings", "partitions": [417, 933]}]
ASSIGNMENT = own("ConsumerProtocolAssignment", assignedPartitions=ASSIGNED, userData="")
WINDOW = {"key": "pump-north-4", "window_start": TEN_TEXT}
TARIFFS = {"id": 4, "tariff": "418.75", "rebate": "-2.125"}


@pytest.mark.parametrize(
    ("name", "format", "cause", "value"),
    [
        ("json-in-text", "json", "plain-json", NORTH),
        ("connect-decimal", "connect-json", "connect-json-envelope", TARIFFS),
        ("windowed-key", "windowed", "windowed-key", WINDOW),
        ("embedded-headers", "json", "embedded-headers", NORTH),
        ("java-dead-letter-record", "json", "plain-json", {"n": 1}),
        ("zero-padding", "avro", "zero-padding", NORTH),
        ("frame-with-id-zero", "avro", "schema-id-zero", NORTH),
        ("length-delimited-protobuf", "protobuf", "length-delimited", NORTH | {"litres": 21844}),
        ("avsc-list-of-types", "avro", None, {"pump": "north-4", "state": "PRIMING"}),
        ("proto-imports-from-root", "protobuf", None, {"unit": {"label": "litres"}}),
        ("broken-json", "text", "bad-json", (FIELD / "broken.json").read_text()),
        ("member-assignment", "kafka", None, ASSIGNMENT | {"version": 1}),
        ("offsets-marker-key", "kafka", None, own("CommitMarker")),
        ("group-metadata-misfit", "kafka", "unknown-version", None),
        ("ksql-processing-log", "json", "plain-json", {"pump": "north-4"}),
    ],
)
def test_a_payload_has_its_value(name, format, cause, value):
    found = report(*CASES[name]["args"])
    assert (found["format"], found["cause"], found["value"]) == (format, cause, value)


SYNC = {"upstreamOffset": 48224, "downstreamOffset": 47197}
CHECKPOINT = {"upstreamOffset": 48213, "downstreamOffset": 47190, "metadata": ""}
RECORDS = {
    "mm2-checkpoint": [
        {
            "key": own("Checkpoint", group="pump-alerts", topic="east.pump-readings", partition=3),
            "value": own("Checkpoint", **CHECKPOINT) | {"version": 0},
        }
    ],
    "mm2-offset-sync": [
        {
            "key": own("OffsetSync", topic="pump-readings", partition=1),
            "value": own("OffsetSync", **SYNC) | {"version": 0},
        }
    ],
    "window-changelog": [
        {"key": WINDOW | {"window_start": f"2026-03-04T{hour}:00:00.000Z", "sequence": 0}}
        | {"value": hour - 5}
        for hour in (10, 11, 12)
    ],
    "lambda-self-managed": [{"partition": 1, "offset": 310, "value": {"pump": "north-4"}}],
    "rest-record-null-topic": [{"offset": 640, "key": "k7", "value": {"pump": "north-4"}}],
    "python-consumer-record": [
        {"topic": "pump-readings", "offset": 5501, "key": "north-4", "value": {"litres": 218}},
        {"partition": 2, "offset": 5502, "key": "south-9", "value": {"litres": 977}},
    ],
    "console-avro-lines": [{"value": NORTH}, {"value": SOUTH}],
    "go-literal": [{"key": "k", "value": "north-4"}],
    "python-list-of-batches": [{"offset": n, "value": f"north-4/{n}"} for n in (0, 1)],
    "amqp-headers": [{"headers": [["iothub-connection-device-id", {"amqp": "north-4"}]]}],
    "librdkafka-api-versions": [{"api": "ApiVersions", "api_version": 0, "response_frame": 2}],
}


@pytest.mark.parametrize("name", RECORDS)
def test_a_listing_has_its_values(name):
    pairs = zip(lines(*CASES[name]["args"]), RECORDS[name], strict=True)
    assert [part_of(*pair) for pair in pairs] == RECORDS[name]


def test_a_stringified_buffer_shows_the_value_inside():
    [line] = lines(*CASES["buffer-json-value"]["args"])
    assert (line["error"], line["value_problem"]["value"]) == ("buffer-json", SOUTH)


def test_a_printed_dead_letter_has_its_headers():
    assert dict(report(*CASES["java-dead-letter-record"]["args"])["headers"]) == {
        "kafka_dlt-original-offset": "60417",
        "kafka_dlt-original-timestamp": "1790000000123",
        "kafka_dlt-exception-fqcn": "org.example.pumps.ValveException",
    }


def test_the_console_consumers_output_is_records():
    rows = (FIELD / "console-json.out").read_bytes().splitlines()[:2]
    assert [it["value"] for it in lines("records", "console-json.out")] == [
        json.loads(row[5:]) for row in rows
    ]
    text = f"CreateTime:{START}\tPartition:2\tOffset:7\tsite:east\tnorth-4\t218\n"
    [it] = rs.open(rs.Pasted(text))
    assert (it.timestamp, it.offset, it.key, it.value) == (START, 7, b"north-4", b"218")
    assert it.headers == [("site", b"east")]


def test_bodies_and_record_sets_are_read():
    assert decoded(rs.open(FIELD / "message-set.bin")) == [("k", "north-40"), ("k", "north-41")]
    assert decoded(rs.open(FIELD / "produce-body.bin")) == [("k", "north-4")]
    for name, expected in (
        ("produce-body.bin", {"api": "Produce", "api_version": 3, "max_api_version": 8}),
        ("describe-groups.bin", {"api": "DescribeGroups", "api_version": 1, "max_api_version": 2}),
    ):
        [message] = report("inspect", name)["messages"]
        assert part_of(message, expected) == expected


def envelope(payload, **fields):
    fields = [{"field": name} | kind for name, kind in fields.items()]
    return {"schema": {"type": "struct", "fields": fields}, "payload": payload}


def base64_of(number):
    return base64.b64encode(number.to_bytes(3, "big", signed=True)).decode()


def tariff(step):
    prefix = "org.apache.kafka.connect.data."
    return envelope(
        {"fee": base64_of(41875 - 50000 * step), "day": DAY + step}
        | {"opens": (10 + step) * HOUR, "at": START + step * HOUR},
        fee={"type": "bytes", "name": prefix + "Decimal", "parameters": {"scale": "2"}},
        day={"type": "int32", "name": prefix + "Date"},
        opens={"type": "int32", "name": prefix + "Time"},
        at={"type": "int64", "name": prefix + "Timestamp"},
    )


def test_an_envelope_is_typed_in_records_and_tables():
    log = log_of([("a", tariff(0)), ("b", tariff(1))])
    shown = {"fee": "418.75", "day": "2026-03-04", "opens": "10:00:00.000", "at": TEN_TEXT}
    assert decoded(log)[0] == ("a", shown)
    typed = {"fee": Decimal("418.75"), "day": date(2026, 3, 4), "opens": time(10), "at": TEN}
    assert column(log, "value")[0] == typed
    assert column(log, "value.fee") == [Decimal("418.75"), Decimal("-81.25")]
    assert decoded(log_of([("a", tariff(0))], value_format="json")) == [("a", tariff(0))]


@pytest.mark.parametrize(
    "where",
    [
        "value.fee < 0",
        "value.fee = -81.25",
        "value.day = '2026-03-05'",
        "value.opens > '10:30:00'",
        "value.at > '2026-03-04T10:30:00Z'",
    ],
)
def test_an_envelope_is_typed_in_filters(where):
    log = log_of([("a", tariff(0)), ("b", tariff(1))])
    assert [it.key for it in log.records(where=where)] == [b"b"]
    assert column(log, "offset", where=where) == [1]


@pytest.mark.parametrize(
    ("name", "bits", "number", "shown"),
    [
        ("Date", 32, DAY, "2026-03-04"),
        ("Time", 32, 10 * HOUR + 1, "10:00:00.001"),
        ("MicroTime", 64, 10_000 * HOUR + 1, "10:00:00.000001"),
        ("Timestamp", 64, START + 1, "2026-03-04T10:00:00.001"),
        ("MicroTimestamp", 64, START * 10**3 + 1, "2026-03-04T10:00:00.000001"),
        ("NanoTimestamp", 64, START * 10**6 + 1, "2026-03-04T10:00:00.000000001"),
    ],
)
def test_debeziums_times_are_typed(name, bits, number, shown):
    name = f"io.debezium.time.{name}"
    in_json = envelope({"at": number}, at={"type": f"int{bits}", "name": name})
    assert rs.decode(json.dumps(in_json).encode()) == {"at": shown}
    kind = {"type": "int" if bits == 32 else "long", "connect.name": name}
    schemas = rs.Schemas({7: record_of("Row", at=kind)})
    in_avro = rs.encode({"at": number}, schemas=schemas)
    assert rs.decode(in_avro, schemas=schemas) == {"at": number}
    assert rs.decode(in_avro, schemas=schemas, logical_types=True) == {"at": shown}
    assert rs.explain(in_avro, schemas=schemas).typed_value == {"at": shown}


def test_debeziums_decimal_of_any_scale_is_typed():
    parts = [{"field": "scale", "type": "int32"}, {"field": "value", "type": "bytes"}]
    kind = {"type": "struct", "name": "io.debezium.data.VariableScaleDecimal", "fields": parts}
    value = envelope({"fee": {"scale": 3, "value": base64_of(-2125)}}, fee=kind)
    assert rs.decode(json.dumps(value).encode()) == {"fee": "-2.125"}


@pytest.mark.parametrize(
    ("kind", "length", "stored", "shown"),
    [
        (
            {"type": "fixed", "name": "Span", "size": 12, "logicalType": "duration"},
            b"",
            struct.pack("<3I", 14, 3, 61_005),
            "P14M3DT61.005S",
        ),
        ({"type": "bytes", "logicalType": "big-decimal"}, b"\x08", b"\x04\xf7\xb3\x06", "-2.125"),
    ],
)
def test_avros_rare_types_are_shown_when_asked(kind, length, stored, shown):
    schemas, payload = rs.Schemas({7: record_of("Row", it=kind)}), b"\0\0\0\0\7" + length + stored
    assert rs.decode(payload, schemas=schemas, native=True) == {"it": stored}
    assert rs.decode(payload, schemas=schemas, logical_types=True) == {"it": shown}
    assert rs.encode({"it": shown}, schemas=schemas) == payload


@pytest.mark.parametrize("form", ["json", "envelope", "avro"])
def test_the_latest_of_a_change_log_are_its_current_rows(form):
    row = {"type": "struct", "optional": True, "fields": [{"field": "litres", "type": "int32"}]}
    text = {"type": "string"}
    source = {"type": "struct", "fields": [{"field": "db"} | text]}
    after = ["null", record_of("Row", litres="int")]
    event = record_of("Envelope", after=after, source=record_of("Source", db="string"), op="string")
    schemas = rs.Schemas({7: event})

    def change(op, litres):
        value = {"after": litres and {"litres": litres}, "source": {"db": "pumps"}, "op": op}
        if form == "envelope":
            return envelope(value, after=row, source=source, op=text)
        return rs.encode(value, schemas=schemas) if form == "avro" else value

    changes = ["ac1", "bc2", "cc3", "au4", "bd", "cd", "cc5"]
    pairs = [(it[0], change(it[1], int(it[2:]) if it[2:] else None)) for it in changes]
    log = log_of(pairs, **({"schemas": schemas} if form == "avro" else {}))
    assert column(log, "key", latest_per_key=True) == ["a", "c"]
    assert column(log, "value.after.litres", latest_per_key=True) == [4, 5]


def test_a_flattened_deletion_drops_its_row():
    flags = [("a", "false"), ("b", "false"), ("a", "true")]
    log = log_of((key, {"litres": 1, "__deleted": flag}) for key, flag in flags)
    assert column(log, "key", latest_per_key=True) == ["b"]


@pytest.mark.parametrize("is_avro", [False, True])
@pytest.mark.parametrize(
    ("topic", "suffix", "more"),
    [
        ("hourly", struct.pack(">q", START), {}),
        ("visits", struct.pack(">qq", START + HOUR, START), {"window_end": ELEVEN_TEXT}),
        ("app-hourly-changelog", struct.pack(">qi", START, 3), {"sequence": 3}),
    ],
    ids=["time", "session", "changelog"],
)
def test_a_windowed_key_is_taken_apart(topic, suffix, more, is_avro):
    options = {"schemas": rs.Schemas({31: READING})} if is_avro else {}
    keys = [NORTH, SOUTH] if is_avro else ["north-4", "south-9"]
    stored = [rs.encode(key, **options) if is_avro else key.encode() for key in keys]
    log = log_of([(key + suffix, {"n": 1}) for key in stored], topic=topic, **options)
    expected = [{"key": key, "window_start": TEN_TEXT} | more for key in keys]
    assert [key for key, _ in decoded(log)] == expected
    assert column(log, "key.key") == keys


def test_mirror_makers_topics_are_decoded():
    east, west = b"\0\4east", b"\0\4west"
    aliases = own("Heartbeat", sourceClusterAlias="east", targetClusterAlias="west")
    for topic, key, value, fields, data in (
        ("east.heartbeats", east + west, struct.pack(">hq", 0, START), aliases, [START]),
        (
            "east.checkpoints.internal",
            east + west + b"\0\0\0\3",
            struct.pack(">hqq", 0, 900, 800) + b"\0\1m",
            own("Checkpoint", group="east", topic="west", partition=3),
            [900, 800, "m"],
        ),
        (
            "mm2-offset-syncs.west.internal",
            east + b"\0\0\0\3",
            struct.pack(">qq", 900, 800),
            own("OffsetSync", topic="east", partition=3),
            [900, 800],
        ),
    ):
        [(key, value)] = decoded(log_of([(key, value)], topic=topic))
        assert (key, list(value["data"].values())) == (fields, data)
    assert report(*CASES["mm2-heartbeat"]["args"])["verdict"] == "sound"
    assert decoded(log_of([("a", NORTH)], topic="heartbeats")) == [("a", NORTH)]


def test_connects_offsets_and_status_are_json():
    for topic, pair in (
        ("connect-offsets", (["pump-source", {"table": "pumps"}], {"incrementing": 218})),
        ("connect-status", ("status-task-pump-sink-0", {"state": "RUNNING", "trace": None})),
    ):
        assert decoded(log_of([pair], topic=topic)) == [pair]


@pytest.mark.parametrize("show_secrets", [False, True])
def test_connects_settings_have_their_secrets_only_when_asked(show_secrets):
    plain = {"topics": "pumps", "ssl.key.password": "${file:/etc/pumps:key}"}
    secret = {"connection.password": "dummy-1", "connection.url": "pg://me:dummy-2@db.example"}
    value = {"properties": plain | secret}
    pairs = [("connector-sink", value), ("task-sink-0", value), ("session-key", {"key": "dummy-3"})]
    log = log_of(pairs, topic="connect-configs", show_secrets=show_secrets)
    hidden = {"properties": plain | dict.fromkeys(secret, "[hidden]")}
    expected = [it for _, it in pairs] if show_secrets else [hidden, hidden, {"key": "[hidden]"}]
    assert [it for _, it in decoded(log)] == expected
    assert ("dummy-" in str(log.to_arrow().to_pylist())) == show_secrets
    assert len(list(log.records(grep="dummy-"))) == 3 * show_secrets


def test_a_cloud_events_headers_say_why_it_has_no_frame():
    headers = {"ce_specversion": "1.0", "ce_type": "pump.read", "content-type": "application/json"}
    found = rs.explain(json.dumps(NORTH).encode(), headers=headers, expect="avro")
    assert (found.value, dict(found.headers)) == (NORTH, headers)
    assert "the type is pump.read" in found.findings[0].message
    assert "CloudEventDeserializer" in found.findings[0].fix


def test_amqp_headers_are_decoded():
    id = uuid.UUID("6f1c2a9e-3b7d-4c55-9a10-0d2e4f6a8b1c")
    shown = {
        b"\xa1\x07north-4": "north-4",
        b"\xb1\0\0\0\x07south-9": "south-9",
        b"\x71" + struct.pack(">i", -218): "-218",
        b"\x81" + struct.pack(">q", 977): "977",
        b"\x82" + struct.pack(">d", 2.5): "2.5",
        b"\x83" + struct.pack(">q", START): TEN_TEXT,
        b"\x98" + id.bytes: str(id),
        b"\xa1\x09ab": "0xa1096162",
    }
    log = rs.open(rs.build([{"value": "v", "headers": {"h": it}} for it in shown]))
    assert column(log, "headers.h") == list(shown.values())


@pytest.mark.parametrize("cause", ["zero-padding", "schema-id-zero"])
def test_reframe_repairs_padding_and_id_zero(cause):
    options = {"schemas": rs.Schemas({31: READING})}
    sound = rs.encode(NORTH, **options)
    broken = sound[5:] + bytes(20) if cause == "zero-padding" else bytes(5) + sound[5:]
    found = rs.explain(broken, **options)
    assert found.cause == cause
    assert "reframe --to confluent --schema-id 31" in found.findings[0].fix
    assert rs.reframe(broken, to="confluent", schema_id=31, **options) == sound
    log = log_of([(None, it) for it in (sound, sound, broken, sound)], **options)
    assert [it.value for it in rs.open(rs.reframe(log, to="confluent", **options))] == [sound] * 4


def test_an_avsc_may_list_types(tmp_path):
    path, body = tmp_path / "types.avsc", b"\x0enorth-4\xb4\x03"
    path.write_text(json.dumps([READING, record_of("Batch", last="Reading")]))
    for name, value in ("Reading", NORTH), ("Batch", {"last": NORTH}):
        assert rs.decode(body, value_schema=path, message_type=name) == value
    assert rs.explain(body, value_schema=path).value == {"last": NORTH}
    assert rs.decode(b"\0" + body, value_schema=path) == NORTH
    with pytest.raises(ValueError, match="Valve"):
        rs.decode(body, value_schema=path, message_type="Valve")


@pytest.mark.parametrize("place", ["file", "log line", "status"])
@pytest.mark.parametrize(
    ("words", "cause"), [("Unknown magic byte!", "unknown-magic-byte"), ("The valve stuck", None)]
)
def test_a_trace_is_a_trace_wherever_it_is(tmp_path, place, words, cause):
    trace = f"org.example.PumpException: {words}\n\tat org.example.Reader.main(Reader.java:31)\n"
    tasks = [{"id": 0, "state": "FAILED", "trace": trace}]
    texts = {
        "file": trace,
        "log line": json.dumps({"level": "ERROR", "message": "It failed", "stack_trace": trace}),
        "status": json.dumps({"name": "sink", "connector": {"state": "RUNNING"}, "tasks": tasks}),
    }
    (tmp_path / "trace").write_text(texts[place])
    for found in report("explain", tmp_path / "trace"), report("explain", "--text", texts[place]):
        assert (found["kind"], found["cause"]) == ("message", cause)
        assert ("unknown-error" in [it["code"] for it in found["findings"]]) == (not cause)


def test_debeziums_json_is_typed_in_a_table_without_any_option():
    parts = [{"field": "scale", "type": "int32"}, {"field": "value", "type": "bytes"}]
    fields = [
        {"field": "day", "type": "int32", "name": "io.debezium.time.Date"},
        {
            "field": "price",
            "type": "struct",
            "name": "io.debezium.data.VariableScaleDecimal",
            "fields": parts,
        },
    ]
    payload = {"day": 19000, "price": {"scale": 3, "value": "+w=="}}
    value = {"schema": {"type": "struct", "fields": fields}, "payload": payload}
    (row,) = rs.open(rs.build([{"value": value}])).to_arrow(columns=["value", "error"]).to_pylist()
    assert (str(row["value"]["day"]), row["value"]["price"], row["error"]) == (
        "2022-01-08",
        "-0.005",
        None,
    )


def test_the_console_consumers_own_lines_are_in_no_value():
    lines = [
        'CreateTime:1700000000000\tPartition:0\tOffset:5\t{"a":1}',
        "[2024-01-01 10:00:00,000] WARN [Consumer clientId=c] Connection to node 1 failed",
        'CreateTime:1700000000000\tPartition:0\tOffset:6\t{"a":2}',
        "^CProcessed a total of 2 messages\n",
    ]
    assert [it.value for it in rs.open("\n".join(lines).encode())] == [b'{"a":1}', b'{"a":2}']


def test_an_assignment_that_fits_a_subscription_too_is_an_assignment():
    data = bytes.fromhex("0003 00000001 0006 6f7264657273 00000002 00000000 00000001 ffffffff")
    assert rs.decode(data)["data"]["assignedPartitions"] == [
        {"topic": "orders", "partitions": [0, 1]}
    ]


PRINTED = (
    "ConsumerRecord(topic = t, partition = 0, offset = 3, CreateTime = -1, "
    "serialized key size = -1, serialized value size = 3, key = null, value = abc)"
)
FRAMES = "\n\tat java.base/java.lang.Thread.run(Thread.java:829)\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"java.sql.SQLException: ORA-00001: unique constraint violated{FRAMES}", None),
        (r"invalid character '\x00' looking for beginning of value", "json-reader-on-frame"),
        (f"Input record {PRINTED} has invalid (negative) timestamp.", "record-has-no-timestamp"),
        (f"Backoff exhausted for {PRINTED}\njava.lang.NullPointerException{FRAMES}", None),
        ('{"a":1,"b":2,}', "bad-json"),
        (
            "Executing stage 'KEY_CONVERTER', where consumed record is "
            "{topic='pay', partition=4, offset=8}. Unknown magic byte!",
            "unknown-magic-byte",
        ),
    ],
)
def test_a_message_is_no_payload_and_skips_no_sound_record(tmp_path, text, cause):
    (tmp_path / "pasted").write_text(text)
    report = json.loads(run(CLI, "explain", tmp_path / "pasted", "--json").stdout)
    assert (report["cause"], report.get("skip_command")) == (cause, None)


def payloads(text):
    return [line.partition(" key: ")[2] for line in text.splitlines() if line.startswith("|")]


def test_the_share_group_decoder_prints_what_kafkas_does():
    path = DATA / "kafka4/broker-1/__share_group_state-0/00000000000000000000.log"
    ours = run(CLI, "dump-log", "--files", path, "--share-group-state-decoder", text=True).stdout
    real = "kafka4/expected/dump-log/__share_group_state-0/0.log.share-group-state-decoder.txt"
    assert payloads(ours) == payloads((DATA / real).read_text()) != []


def test_remote_log_metadata_names_the_objects_in_tiered_storage():
    path = DATA / "tiered/broker-1/__remote_log_metadata-0/00000000000000000000.log"
    values = [it.decode()["data"] for it in rs.open(path)]
    started = [it for it in values if it["remoteLogSegmentState"] == "COPY_SEGMENT_STARTED"]
    names = {f"{it['startOffset']:020}-{it['remoteLogSegmentId']['id']}.log": it for it in started}
    sizes = {it.name: it.stat().st_size for it in DATA.glob("tiered/remote/*/*.log")}
    assert {name: it["segmentSizeInBytes"] for name, it in names.items()} == sizes
    dump = run(CLI, "dump-log", "--files", path, "--remote-log-metadata-decoder", text=True).stdout
    assert dump.count("state=COPY_SEGMENT_STARTED") == len(started)
