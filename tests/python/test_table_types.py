"""What keys and values become in a table."""

import base64
import json
import random
import subprocess
import sys
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from google.protobuf import descriptor_pool, message_factory
from pyarrow import feather

import corpus
import peers
import recordscope as rs
import test_fastavro as avro
import test_protobuf as protobuf
from framing import CASES, FRAME, FRAMING, REGISTRY, context, name_of, schemas_of, unbase64
from tables import assert_column, log_of

TEXT = pa.large_string()


def record(name, **fields):
    fields = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": fields}


def framed(number, schema, value):
    return b"\0\0\0\0" + bytes([number]) + avro.write(schema, value).removeprefix(FRAME)


def both_ways(log, **options):
    """The table that is collected, which guesses its schema, and is that of the stream."""
    table = log.to_arrow(**options)
    assert table.schema.equals(pa.table(log.table(**options)).schema, check_metadata=True)
    return table


def of_json(*documents):
    return both_ways(log_of([json.dumps(document).encode() for document in documents]))


@pytest.mark.parametrize("topic", ["deliveries", "orders", "shipments", "trays"])
@pytest.mark.parametrize(
    "schemas", [REGISTRY, FRAMING / "topics/_schemas.log"], ids=["files", "log"]
)
def test_a_topic_gives_its_expected_values(topic, schemas):
    log = rs.open(FRAMING / f"topics/{topic}.log", schemas=schemas)
    table, lines = both_ways(log), corpus.read_lines(f"framing/topics/{topic}.expected.jsonl")
    for name in "offset", "key", "value", "error":
        assert_column(table, name, [line[name] for line in lines])
    assert_column(table, "value_schema_id", [line["schema_id"] for line in lines])
    pills = [
        r.value if line["error"] else None for r, line in zip(log.records(), lines, strict=True)
    ]
    assert table["undecoded_value"].to_pylist() == pills


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_a_payload_gives_its_expected_value(case):
    # In a topic that has a subject, plain JSON is a poison pill.
    keywords = context(case) | ({"topic": None} if case["name"] == "unframed-json" else {})
    keywords["headers"] = [keywords["headers"]]
    keywords["message_type"] = case.get("message_type") if "schema_file" in case else None
    payloads = [unbase64(case["payload"])]
    table = rs.decode_column(payloads, schemas=REGISTRY, **keywords).to_arrow()
    assert table["error_message"].to_pylist() == [None]
    assert_column(table, case["part"], [case["value"]])


@pytest.mark.parametrize("seed", range(100))
def test_random_avro_and_a_later_version_share_a_table(seed, tmp_path):
    rng = random.Random(seed)
    first = avro.random_record(rng)
    versions = [first, first | {"fields": [*first["fields"][::-2], {"name": "new", "type": "int"}]}]
    try:
        avro.fastavro.parse_schema(versions[1])
    except avro.fastavro.schema.UnknownType:
        versions.pop()
    schemas = schemas_of(tmp_path, *map(json.dumps, versions))
    payloads = [
        framed(number, schema, avro.random_value(rng, schema))
        for number, schema in rng.choices(list(enumerate(versions, 1)), k=12)
    ]
    expected = [rs.decode(payload, schemas=schemas) for payload in payloads]
    # What fails half-way must leave nothing behind.
    payloads.insert(5, payloads[0][:-1])
    expected.insert(5, None)
    assert_column(both_ways(log_of(payloads, schemas=schemas)), "value", expected)
    # A run of one version is decoded a field at a time.
    run = [framed(1, first, avro.random_value(rng, first)) for _ in range(30)]
    expected = [rs.decode(payload, schemas=schemas) for payload in run]
    assert_column(both_ways(log_of(run, schemas=schemas)), "value", expected)


@pytest.mark.parametrize("seed", range(100))
def test_random_protobuf_agrees_with_googles_library(seed, tmp_path):
    rng = random.Random(seed)
    file, _ = protobuf.random_file(rng)
    pool = descriptor_pool.DescriptorPool()
    for serialized in [*(it.serialized_pb for it in protobuf.IMPORTS), file.SerializeToString()]:
        pool.AddSerializedFile(serialized)
    kind = message_factory.GetMessageClass(pool.FindMessageTypeByName("p.M0"))
    source = base64.b64encode(file.SerializeToString()).decode()
    schemas = schemas_of(tmp_path, source, schema_type="PROTOBUF")
    messages = [kind() for _ in range(20)]
    for message in messages:
        protobuf.fill(rng, message)
    payloads = [protobuf.FIRST_MESSAGE + message.SerializeToString() for message in messages]
    expected = [rs.decode(payload, schemas=schemas) for payload in payloads]
    assert list(map(protobuf.comparable, expected)) == list(map(protobuf.shown, messages))
    assert_column(both_ways(log_of(payloads, schemas=schemas)), "value", expected)


def test_versions_merge_by_name_into_the_wider_type():
    table = rs.open(FRAMING / "topics/orders.log", schemas=REGISTRY).to_arrow()
    value = table.schema.field("value").type
    assert value["quantity"].type == pa.int64()
    assert value["placed_at"].type == pa.timestamp("ms", "UTC")
    assert value["total"].type == pa.decimal128(10, 2)
    assert value["tags"].type == pa.large_list(TEXT)
    assert {"plant", "species", "fax"} <= {field.name for field in value}


def test_each_record_type_has_a_struct_of_its_own():
    log = rs.open(FRAMING / "topics/trays.log", schemas=REGISTRY)
    table = log.to_arrow(columns=["value.*"])
    assert table.column_names == ["value.Sown", "value.Watered", "value.FrostAlert"]
    seeds = log.to_arrow(columns=["value.Sown.seeds"])["value.Sown.seeds"].to_pylist()
    assert seeds == [sown and sown["seeds"] for sown in table["value.Sown"].to_pylist()]


def test_a_field_that_changed_its_type_keeps_both(tmp_path):
    def money(scale):
        return {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": scale}

    old, new = record("R", id="int", price=money(1)), record("R", id="string", price=money(3))
    payloads = [
        framed(1, old, {"id": 7, "price": Decimal("-12345.6")}),
        framed(2, new, {"id": "x", "price": Decimal("0.125")}),
    ]
    log = log_of(payloads, schemas=schemas_of(tmp_path, json.dumps(old), json.dumps(new)))
    assert both_ways(log)["value"].to_pylist() == [
        {"id": {"int": 7, "string": None}, "price": Decimal("-12345.600")},
        {"id": {"int": None, "string": "x"}, "price": Decimal("0.125")},
    ]


def test_a_type_inside_itself_is_json_text(tmp_path):
    node = record("Node", label="string", children={"type": "array", "items": "Node"})
    leaf = {"label": "b", "children": [{"label": "c", "children": []}]}
    payload = framed(1, node, {"label": "a", "children": [leaf]})
    log = log_of([payload[:-3], payload], schemas=schemas_of(tmp_path, json.dumps(node)))
    [lost, value] = log.to_arrow()["value"].to_pylist()
    assert (lost, value["label"], [json.loads(it) for it in value["children"]]) == (
        None,
        "a",
        [leaf],
    )


def test_a_schema_that_doubles_at_every_level_stays_finite(tmp_path):
    schema = record("L0", a="int")
    for level in range(1, 30):
        schema = record(f"L{level}", a=["null", schema], b=["null", f"L{level - 1}"])
    log = log_of([FRAME + b"\0\0"], schemas=schemas_of(tmp_path, json.dumps(schema)))
    assert log.to_arrow()["value"].to_pylist() == [{"a": None, "b": None}]


@pytest.mark.parametrize(
    ("bodies", "kind"),
    [
        (["1007"], pa.timestamp("ns", "UTC")),
        (["0801", "088092b8c398feffffff01"], pa.timestamp("us", "UTC")),
        (["1007", "088092b8c398feffffff01"], TEXT),
    ],
    ids=["near", "year 1", "year 1 and nanoseconds"],
)
def test_a_protobuf_timestamp_gets_the_type_that_holds_its_values(bodies, kind, tmp_path):
    text = 'syntax = "proto3"; import "google/protobuf/timestamp.proto";'
    text += "message M { google.protobuf.Timestamp at = 1; }"
    schemas = schemas_of(tmp_path, text, schema_type="PROTOBUF")
    payloads = [FRAME + bytes([0, 10, len(body) // 2]) + bytes.fromhex(body) for body in bodies]
    table = both_ways(log_of(payloads, schemas=schemas))
    assert table["value"].type["at"].type == kind
    assert_column(table, "value", [rs.decode(payload, schemas=schemas) for payload in payloads])


def test_json_is_inferred_without_a_loss():
    documents = [
        {"n": 1, "x": 1, "big": 2**60, "huge": 2**70, "mixed": 1, "list": [], "o": {}},
        {"x": 0.5, "big": 0.5, "mixed": "a", "list": [{"a": True}, None], "late": None},
    ]
    table = of_json(*documents)
    kinds = {field.name: field.type for field in table["value"].type}
    assert kinds == {"n": pa.int64(), "x": pa.float64()} | dict.fromkeys(
        ["big", "huge", "mixed", "o", "late"], TEXT
    ) | {"list": pa.large_list(pa.struct([("a", pa.bool_())]))}
    assert_column(table, "value", documents)


def test_json_whose_keys_are_data_is_a_map():
    documents = [{"counts": {f"user-{number}": number}} for number in range(600)]
    table = of_json(*documents)
    assert table["value"].type["counts"].type == pa.map_(TEXT, pa.int64())
    assert_column(table, "value", documents)


def test_a_json_schema_gives_order_and_types_and_the_data_adds_the_rest(tmp_path):
    properties = {"price": {"type": "number"}, "note": {"$ref": "#/definitions/flag"}}
    schema = {
        "type": "object",
        "properties": properties,
        "definitions": {"flag": {"type": "boolean"}},
    }
    schemas = schemas_of(tmp_path, json.dumps(schema), schema_type="JSON")
    table = both_ways(log_of([FRAME + b'{"extra": "x", "price": 3}'], schemas=schemas))
    expected = [("price", pa.float64()), ("note", pa.bool_()), ("extra", TEXT)]
    assert table["value"].type == pa.struct(expected)


def test_odd_json_loses_nothing():
    values = [b'{"a": [1, 2], "a": [3]}', b'{"a": [4], "b": "\\ud800"}', b"oops", b'{"a": [5]}']
    table = both_ways(log_of(values))
    assert [value and value["a"] for value in table["value"].to_pylist()] == [[3], None, None, [5]]
    assert table["error"].to_pylist() == [None, "column-misfit", "column-misfit", None]
    assert table["undecoded_value"].to_pylist() == [None, values[1], values[2], None]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([b"a", b"b", b'{"c": 1}', None], ["a", "b", '{"c": 1}', None]),
        ([bytes(7) + b"\5", b"\xff" * 8], [5, -1]),
        ([b"text", bytes(8), b"\xfe\1"], [b"text", bytes(8), b"\xfe\1"]),
        ([FRAME + b"\2a"], [FRAME + b"\2a"]),
    ],
    ids=["text", "longs", "a mix", "no schema at hand"],
)
def test_payloads_without_a_schema(values, expected):
    assert both_ways(log_of(values))["value"].to_pylist() == expected


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "last", [{"a": 0.5}, {"a": "x"}, {"a": 1, "b": None}, {"a": None, "pad": [1]}], ids=str
)
def test_a_surprise_at_the_very_end_changes_the_schema(last, threads):
    documents = [{"a": number, "pad": "x" * 900} for number in range(700)] + [last]
    values = [json.dumps(document).encode() for document in documents]
    table = both_ways(log_of(values, per_batch=50, threads=threads))
    assert_column(table, "value", documents)


SPARSE = [None, {}, [], [{}], [None], {"b": {}}, {"b": None}, {"\0": 1}, "x", 1, 0.5, 2**60, True]


@pytest.mark.parametrize("first", SPARSE, ids=json.dumps)
def test_no_late_value_fits_a_guess_that_it_would_have_changed(first):
    start = [json.dumps({"a": first, "pad": "x" * 9000}).encode()] * 70
    for late in [*SPARSE, {"b": 1}, [{"b": 1}], {"b": {"c": 1}}]:
        both_ways(log_of([*start, json.dumps({"a": late}).encode()], per_batch=5))


@pytest.mark.parametrize("first", [1, {}, [], None], ids=str)
def test_an_export_that_has_guessed_wrong_starts_over(first, tmp_path):
    values = [json.dumps({"a": first, "n": n}).encode() for n in range(1000)]
    one = peers.batch([(1, None, it, []) for it in values])
    last = peers.batch([(1, None, b'{"a": {"b": 1}}', [])], 90_000)
    batches = [peers.renumbered(one, at * 1000) for at in range(90)]
    batches[1] = batches[1][:-1] + b"!"
    (tmp_path / "in.log").write_bytes(b"".join([*batches, last]))
    table = both_ways(rs.open(tmp_path / "in.log", on_error="skip"))
    for name, read in ("t.parquet", pq.read_table), ("t.arrow", feather.read_table):
        command = [sys.executable, "-m", "recordscope", "export", "in.log", "--json", "-o", name]
        report = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)
        assert (report["records"], report["size"]) == (89_001, (tmp_path / name).stat().st_size)
        assert len(report["findings"]) == 1
        assert read(tmp_path / name).cast(table.schema) == table


@pytest.mark.parametrize("per_batch", [1, 500])
@pytest.mark.parametrize("item", ["string", "record"])
def test_the_last_value_of_a_repeated_key_wins(item, per_batch, tmp_path):
    """An array of pairs has the bytes of a map."""
    rng = random.Random(1)

    def schema(of_pairs):
        def mapping(name, values):
            if not of_pairs:
                return {"type": "map", "values": values}
            return {"type": "array", "items": record(name, k="string", v=values)}

        lists = {"type": "array", "items": "long"}
        inner = record("Inner", n=["null", "long"], all=lists, m=mapping("P", "string"))
        return record("R", m=mapping("Q", ["null", inner if item == "record" else "string"]))

    def pairs(value):
        count = rng.choice([0, 1, 2, 3, 5, 40])
        return [{"k": rng.choice(["", "a", "b", "long key"]), "v": value()} for _ in range(count)]

    def text():
        return "x" * rng.randrange(5)

    def inner():
        return {"n": rng.choice([None, 7]), "all": [1, 2][: rng.randrange(3)], "m": pairs(text)}

    def value():
        return rng.choice([None, inner() if item == "record" else text()])

    schemas = schemas_of(tmp_path, json.dumps(schema(False)))
    payloads = [framed(1, schema(True), {"m": pairs(value)}) for _ in range(200)]
    # A column of the producer keeps small batches from being merged.
    columns = ["value", "producer_id"]
    table = both_ways(log_of(payloads, per_batch=per_batch, schemas=schemas), columns=columns)
    assert_column(table, "value", [rs.decode(it, schemas=schemas) for it in payloads])


def test_a_version_that_first_comes_at_the_very_end_is_in_the_schema(tmp_path):
    old, new = record("R", pad="string"), record("R", pad="string", extra="long")
    payloads = [framed(1, old, {"pad": "x" * 900})] * 700 + [
        framed(2, new, {"pad": "", "extra": 5})
    ]
    schemas = schemas_of(tmp_path, json.dumps(old), json.dumps(new))
    table = both_ways(log_of(payloads, per_batch=50, schemas=schemas), columns=["value.extra"])
    assert table["value.extra"].to_pylist() == [None] * 700 + [5]


def test_a_given_schema_converts_and_reports_what_does_not_fit():
    fields = [("at", pa.timestamp("s", "UTC")), ("n", pa.int8()), ("price", pa.decimal128(5, 2))]
    value = pa.struct([*fields, ("rest", pa.string())])
    schema = pa.schema([("value", value), ("error", pa.string()), ("offset", pa.int64())])
    values = [
        b'{"at": "1970-01-01T01:00:05+01:00", "n": 1, "price": 1.5, "rest": {"x": [1]}, "z": 1}'
    ]
    table = log_of([*values, b'{"n": 300, "rest": 2}']).to_arrow(schema=schema)
    assert table.schema == schema
    first, second = table["value"].to_pylist()
    assert (first.pop("at").timestamp(), first) == (5, {"n": 1, "price": 1.5, "rest": '{"x":[1]}'})
    assert second == {"at": None, "n": None, "price": None, "rest": "2"}
    assert table["error"].to_pylist() == [None, "column-misfit"]


@pytest.mark.parametrize("topic", ["deliveries", "shipments", "trays"])
def test_a_tables_own_schema_gives_the_same_table(topic):
    log = rs.open(FRAMING / f"topics/{topic}.log", schemas=REGISTRY)
    table = log.to_arrow()
    assert log.to_arrow(schema=table.schema) == table
    assert log.to_arrow(schema=log, limit=1) == table[:1]


@pytest.mark.parametrize("filters", [{}, {"where": "key is not null", "tail": 100}])
def test_a_table_counts_each_key_that_it_cannot_decode_once(filters):
    log = log_of([b"x"] * 70, keys=[b"k"] * 70, topic="__consumer_offsets")
    assert next(iter(log)).decode("key") == b"k"
    with pytest.warns(rs.DataWarning) as warnings:
        log.to_arrow(**filters)
    assert any("Not decoded: 70 keys" in str(it.message) for it in warnings)


def test_eight_bytes_that_fit_their_schema_are_no_long_however_they_end(tmp_path):
    price = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    schemas = schemas_of(tmp_path, json.dumps(record("Price", amount=price)))
    payloads = [FRAME + b"\x04\x01" + bytes([n]) for n in range(0, 256, 8)]
    expected = [rs.decode(it, schemas=schemas) for it in payloads]
    assert expected[-1] == {"amount": "5.04"}
    assert_column(log_of(payloads, schemas=schemas).to_arrow(), "value", expected)


def test_kafkas_own_topics_are_typed():
    log = rs.open(corpus.DATA / "kafka4/broker-1")
    selection = {"topic": "__consumer_offsets", "isolation": "read_uncommitted"}
    table, records = both_ways(log, **selection), list(log.records(**selection))
    assert "type" in {field.name for field in table["key"].type}
    for part in "key", "value":
        assert_column(table, part, [record.decode(part) for record in records])
