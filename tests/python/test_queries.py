"""`where`, `count`, columns and formats: their mistakes, their warnings and what they skip."""

import io
import json
import shutil
import struct
import sys

import pytest

import corpus
import orders
import peers
import recordscope as rs
from corpus import CLI, DATA, ROOT
from framing import FRAME, schemas_of
from tables import log_of

BROKER = DATA / "logdir/broker-1"
PILLS = [ROOT / "samples/poison-pills.log", "--schemas", ROOT / "samples/schemas"]
quiet = pytest.mark.filterwarnings("ignore::recordscope.DataWarning")


def offsets(log, **filters):
    return [record.offset for record in log.records(**filters)]


def printed(*words, **options):
    ran = corpus.run(CLI, *words, **options)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.decode()


def lines(*words, **options):
    return [json.loads(line) for line in printed(*words, "--json", **options).splitlines()]


def documents(*values):
    return log_of([json.dumps(value).encode() for value in values])


@pytest.fixture(scope="module")
def avro(tmp_path_factory):
    return orders.log_of("avro", tmp_path_factory.mktemp("schemas"))


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("value.amuont > 250", r"no schema has `value.amuont`. Did you mean `value.amount`\?"),
        ("value.address.cty is null", r"Did you mean `value.address.city`\?"),
        ("value.items.sku = 'a'", r"`value.items` is a list"),
        ("list_contains(value.customer, 'a')", "`value.customer` is no list"),
        ("ofset = 1", r"did you mean `offset`\?"),
        ("amount > 250", "write a field as `value.amount`"),
        ('value.state = "PAID"', "put text in '…'"),
        ("value.state = ‘PAID’", "at character 15, ‘ is no quote"),  # noqa: RUF001
        ("value.state = 'PAID", "never closed"),
        ("value.amount > 'much'", "the column has a number"),
        ("value.placed > 5", "the column has a time"),
        ("value.address = 'Kiel'", "a struct, list or map"),
        ("value.state > 5", "the column has text"),
        ("offset like '1%'", "the column has a number"),
        ("timestamp > 1718000000", "looks like seconds"),
        ("timestamp > 2024-06-10", "`-` is not supported"),
        ("lower(value.state) = 'paid'", r"`lower\(…\)` is not supported.*DuckDB"),
        ("value.quantity + 1 > 2", r"`\+` is not supported.*DuckDB"),
        ("value.id::text = '1'", "`::` is not supported.*DuckDB"),
        ("case when true then true end", "`case` is not supported.*DuckDB"),
        ("offset in (select 1)", "`select` is not supported.*DuckDB"),
        ("key is distinct from 'a'", "`distinct` is not supported.*DuckDB"),
        ("offset > 1 && offset < 5", "write `and`"),
        ("regexp_matches(key, '(')", "no regular expression"),
        ("offset >", "it ends where a column or a value should follow"),
        ("", "it ends where"),
        ("(" * 65 + "true" + ")" * 65, "at most 64 deep"),
        ("not " * 5000 + "true", "at most 64 deep"),
        ("list_contains(headers, " * 2000, "at most 64 deep"),
        ("offset = 1 or " * 5000 + "true", "at most 64.0 KiB"),
        ("value" + ".a" * 65 + " is null", "at most 64 steps"),
    ],
    ids=lambda it: it[:30],
)
@quiet
def test_a_mistake_is_named(avro, condition, words):
    with pytest.raises(ValueError, match=f"^where: .*{words}"):
        offsets(avro, where=condition)


def test_a_misspelt_field_ends_the_command_before_any_row_or_in_a_stream_after_the_last():
    ran = corpus.run(CLI, "records", *PILLS, "--where", "value.depo is null")
    assert (ran.returncode, ran.stdout) == (2, b"")
    assert b"Did you mean `value.depot`?" in ran.stderr
    words = "count", "-", *PILLS[1:], "--by", "value.depo"
    ran = corpus.run(CLI, *words, input=PILLS[0].read_bytes())
    assert (ran.returncode, ran.stdout) == (2, b"")
    assert b"--by: no schema has `value.depo`" in ran.stderr


def test_a_field_of_what_has_none_says_what_is_missing():
    with pytest.raises(ValueError, match="give them with schemas="):
        offsets(log_of([FRAME + b"\x02\x80\x03"] * 20), where="value.depot = 'fern'")
    with pytest.raises(ValueError, match="the values are text"):
        offsets(log_of([b"fern"] * 20), where="value.depot = 'fern'")


def test_a_field_that_no_json_has_is_a_warning():
    log = documents({"depot": "fern"}, {"grams": None})
    with pytest.warns(rs.DataWarning, match=r"field-not-found.*Did you mean `value.depot`\?"):
        assert offsets(log, where="value.depo = 'fern'") == []
    with pytest.warns(rs.DataWarning, match="No record that was read has `headers.app`"):
        assert offsets(log, where="headers.app = 'web'") == []
    assert offsets(log, where="value.grams > 1") == []


def test_a_field_of_another_version_is_no_mistake(avro):
    old = avro.to_arrow(columns=["offset", "value_schema_id"]).to_pylist()
    offset = next(it["offset"] for it in old if it["value_schema_id"] == 1)
    with pytest.warns(rs.DataWarning, match="field-not-found"):
        assert offsets(avro, where=f"offset = {offset} and value.coupon is null") == [offset]


def test_records_that_do_not_decode_are_counted_once_and_can_be_selected():
    log = rs.open(PILLS[0], schemas=PILLS[2])
    for more in {}, {"limit": 1000}, {"tail": 1000}:
        with pytest.warns(rs.DataWarning, match="7 records did not decode") as caught:
            assert len(offsets(log, where="value.grams >= 0", **more)) == 53
        assert len(caught) == 1
    assert len(offsets(log, where="error is not null")) == 7
    assert offsets(log, where="key = 'ivy-0' and offset < 38") == [37]


def test_json_is_compared_as_what_each_value_is():
    values = [300, "250.5", 12345678901234567890123, "much", {"a": 1}, None]
    log = documents(*({"amount": value} for value in values))
    with pytest.warns(rs.DataWarning, match="mixed-types"):
        assert offsets(log, where="value.amount > 250") == [0, 1, 2]
    with pytest.warns(rs.DataWarning, match="mixed-types"):
        assert offsets(log, where="value.amount = 12345678901234567890124") == []
    twice = log_of([b'{"a": {"b": 1}, "\\u0061": {"c": 2}}'] * 9)
    with pytest.warns(rs.DataWarning, match="field-not-found"):
        assert len(offsets(twice, where="value.a.b is null and value.a.c = 2")) == 9


def test_a_step_is_a_field_before_it_is_a_type(tmp_path):
    inner = orders.record("Inner", id="int")
    schemas = [
        orders.record("Order", id="int", order=["null", inner]),
        orders.record("Gift", id="int"),
    ]
    values = [FRAME + b"\x02\x00", FRAME + b"\x04\x02\x02", b"\0\0\0\0\x02\x02"]
    log = log_of(values, schemas=schemas_of(tmp_path, *map(json.dumps, schemas)))
    assert offsets(log, where="value.order.id = 1") == [1]
    assert offsets(log, where="value.Gift.id = 1") == [2]
    assert offsets(log, where="value.id = 1 and value.gift is null") == [0]


def test_conditions_on_the_place_skip_what_they_rule_out(tmp_path):
    broker = shutil.copytree(BROKER, tmp_path / "broker")
    first, *_, last = sorted(broker.glob("events-0/*.log"))
    start = int(last.stem)
    time = max(record.timestamp for record in rs.open(first).records()) + 1
    first.write_bytes(first.read_bytes()[:100] + b"damage" + first.read_bytes()[106:])
    log = rs.open(broker)
    with pytest.raises(rs.DataError):
        offsets(log, where="size > 0")
    assert offsets(log, where="topic like 'pay%'") == offsets(log, topic="payments")
    assert offsets(log, where="topic = 'events' and partition > 0") == offsets(
        log, topic="events", partition=[1, 2]
    )
    log = rs.open(broker / "events-0")
    assert offsets(log, where=f"offset > {start}.5 or offset in ({start})") == offsets(
        log, from_offset=start
    )
    log = rs.open(BROKER / "events-0")
    assert offsets(log, where=f"timestamp >= {time}") == offsets(log, since=time) != []


@quiet
def test_naming_the_transaction_brings_aborted_records_back():
    log = rs.open(BROKER / "payments-0")
    aborted = [it.offset for it in log.records() if it.transaction == "aborted"]
    assert log.to_arrow(where="transaction = 'aborted'")["offset"].to_pylist() == aborted != []
    groups = {it["transaction"]: it.records for it in log.count(by="transaction")}
    assert groups["aborted"] == len(aborted)
    assert log.count()[0].records == sum(groups.values()) - len(aborted)


def test_a_condition_is_about_the_latest_records():
    log = log_of([b'{"n": 1}', b'{"n": 2}', b'{"n": 1}'], keys=[b"a", b"a", b"b"])
    assert log.to_arrow(latest_per_key=True, where="value.n = 1")["offset"].to_pylist() == [2]
    assert log.to_arrow(where="value.n = 3", columns=["value.n"]).num_rows == 0


def test_the_producers_columns_are_those_of_dump_log():
    segment = BROKER / "payments-0/00000000000000000038.log"
    dumped = rs.dump_log([segment], deep_iteration=True).splitlines()
    sequences = [int(it.split("sequence: ")[1].split()[0]) for it in dumped if it.startswith("|")]
    names = ["producer_id", "producer_epoch", "sequence", "size"]
    table = rs.open(segment).to_arrow(columns=[*names, "transaction"], control=True)
    assert table["sequence"].to_pylist() == [None if it < 0 else it for it in sequences]
    batches = [batch for batch in rs.open(segment).batches() for _ in batch.records]
    assert table["producer_id"].to_pylist() == [batch.producer_id for batch in batches]
    listed = lines("records", segment, "--control", "--columns", ",".join(names))
    assert listed == table.select(names).to_pylist()


def test_columns_are_those_of_an_export():
    for columns in "offset,timestamp,key,value.*,error,headers,headers.app", "*":
        exported = printed("export", *PILLS, "--columns", columns, "--format", "jsonl", "-o", "-")
        expected = [json.loads(line) for line in exported.splitlines()]
        assert lines("records", *PILLS, "--columns", columns) == expected
    shown = printed("records", *PILLS, "--columns", "offset,value.depot,value.fee", "--limit", "2")
    assert shown.splitlines() == [
        "offset  value.depot  value.fee",
        "37      yarrow       653.53",
        "38      fern         291.55",
    ]


def test_a_header_column_has_the_last_of_its_name():
    headers = [("trace-id", b"a"), ("trace-id", b"b"), ("x.y", b"\0\xff\x01")]
    segment = peers.batch([(1, None, b"v", headers)])
    names = ["headers.trace-id", "headers.x.y"]
    expected = [{"headers.trace-id": "b", "headers.x.y": "0x00ff01"}]
    assert rs.open(segment).to_arrow(columns=names).to_pylist() == expected
    assert lines("records", "-", "--columns", ",".join(names), input=segment) == expected
    assert offsets(rs.open(segment), where="""headers."trace-id" = 'b'""") == [0]


def test_equal_values_are_one_group():
    log = log_of([b'{"n": 1}', b'{"n": 1.0}', b'{"n": "1"}', b'{"n": null}', b"{}", b'{"n": 1e0}'])
    assert [(it["value.n"], it.records) for it in log.count(by="value.n")] == [
        (1, 3),
        (None, 2),
        ("1", 1),
    ]
    assert log.count(where="offset > 9") == [{"records": 0, "bytes": 0}]
    table = log.count(by="offset").to_arrow()
    assert (table.column_names, table.num_rows) == (["records", "bytes", "offset"], 6)


@quiet
def test_grep_and_key_match_what_is_shown(avro, tmp_path):
    with pytest.warns(rs.DataWarning):
        paid = offsets(avro, where="value.state = 'PAID'")
    assert offsets(avro, grep="PAID") == offsets(avro, grep='"state":"PAID"') == paid != []
    escaped = documents({"name": "李四"}, {"name": "a/b"})
    assert offsets(escaped, grep="李四") == offsets(escaped, grep='"name": "李四"') == [0]
    schemas = schemas_of(tmp_path, json.dumps(orders.record("Key", id="long", shop="string")))
    keys = [FRAME + bytes([2 * number]) + b"\x02a" for number in range(12)]
    log = log_of([b"v"] * 12, keys=keys, schemas=schemas)
    assert offsets(log, key='{"shop": "a", "id": 7}') == offsets(log, key=keys[7]) == [7]
    numbers = log_of([b"v"] * 12, keys=[struct.pack(">q", number) for number in range(12)])
    assert offsets(numbers, key="7") == [7]


def test_a_format_prints_the_stored_bytes():
    records = [(5, b"k", b"\0\xff", [("a", b"1"), ("b", None)]), (6, None, None, [])]
    ran = corpus.run(
        CLI,
        "records",
        "-",
        "-f",
        r"%o %T %p[%t] %K:%k %S:%s %R %h%%\t\x41\n",
        input=peers.batch(records),
    )
    assert ran.stdout == (
        b"0 5 -1[] 1:k 2:\0\xff \0\0\0\x02 a=1,b=NULL%\tA\n1 6 -1[] -1: -1: \xff\xff\xff\xff %\tA\n"
    )
    ran = corpus.run(CLI, "records", *PILLS, "-f", "%z")
    assert (ran.returncode, b"`%z` is none of kcat's codes" in ran.stderr) == (2, True)


def dump(*records):
    fields = ("partition", "offset", "ts")
    rest = {
        "topic": "orders",
        "tstype": "create",
        "broker": 1,
        "key": None,
        "payload": '{"n":123456}',
    }
    return "".join(
        json.dumps(dict(zip(fields, it, strict=True)) | rest) + "\n" for it in records
    ).encode()


def test_the_tail_of_a_dump_is_its_newest_records_and_its_table_names_partitions():
    text = dump((0, 0, 10), (0, 1, 40), (0, 2, 50), (1, 0, 20), (1, 1, 45), (2, 7, 5))
    for count, expected in (0, []), (1, [50]), (3, [40, 50, 45]), (9, [10, 40, 50, 20, 45, 5]):
        assert [it.timestamp for it in rs.open(text).records(tail=count)] == expected
    titles, *rows = printed("records", "-", input=text).splitlines()
    assert titles.split()[:2] == ["PARTITION", "OFFSET"]
    assert [row.split()[:2] for row in rows[2:4]] == [["orders-0", "2"], ["orders-1", "0"]]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_the_table_fits_a_narrow_terminal():
    import fcntl
    import os
    import subprocess
    import termios

    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    words = [*CLI, "records", *PILLS, "--limit", "3"]
    subprocess.run(words, stdout=theirs, env=os.environ | {"NO_COLOR": "1"}, check=True)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(theirs)
    assert max(map(len, shown.splitlines())) <= 80
    assert all(number in shown for number in ("653.53", "291.55", "2024-06-10T06:13:22.227Z"))


def test_several_inputs_are_one_folder(tmp_path, monkeypatch):
    segments = sorted(BROKER.glob("events-0/*.log"))
    whole = lines("records", BROKER / "events-0")
    assert lines("records", *reversed(segments)) == whole
    assert offsets(rs.open(segments)) == [it["offset"] for it in whole]
    both = lines("count", BROKER / "events-1", BROKER / "events-0", "--by", "topic,partition")
    assert both == lines(
        "count",
        BROKER,
        "--topic",
        "events,none",
        "--partition",
        "0",
        "--partition",
        "1",
        "--by",
        "topic,partition",
    )
    ran = corpus.run(CLI, "records", segments[0], ROOT / "samples/old-client.pcap")
    assert (ran.returncode, b"old-client.pcap is neither" in ran.stderr) == (2, True)
    copies = [shutil.copy(segment, tmp_path) for segment in segments[:2]]
    assert corpus.run(CLI, "records", *copies, "-o", copies[1], "--force").returncode == 2
    with pytest.raises(ValueError, match="the list is empty"):
        offsets(rs.open(BROKER), topic=[])
    with pytest.raises(TypeError, match="one path or more"):
        rs.open([io.BytesIO()])
    monkeypatch.setenv("HOME", str(home := shutil.copytree(ROOT / "samples", tmp_path / "home")))
    log = rs.open("~/poison-*.log", schemas="~/schemas")
    assert log.export("~/out.csv") == 60
    assert (home / "out.csv").exists()


def test_a_zone_is_for_reading_and_showing_times():
    def first(*words):
        return printed("records", *PILLS, "--limit", "1", *words).splitlines()

    titles, row = first("--tz", "Europe/Berlin", "--since", "2024-06-10 08:13:24")
    assert row.split()[:2] == ["38", "2024-06-10T08:13:24.832+02:00"]
    assert titles.index("KEY") == row.index("ivy-1")
    assert (
        first("--tz", "-04:00", "--where", "timestamp > '2024-06-10 02:13:24'")[1].split()[0]
        == "38"
    )
    assert first("--tz", "UTC+2") == first("--tz", "+02:00") != first()
    assert first("--until", "yesterday") == first()
    assert first("--where", "timestamp < timestamptz 'yesterday'") == first()
    assert first("--where", "timestamp > 'today'") == first("--since", "now") == []
    assert printed("--tz", "Asia/Kolkata", *PILLS).count("+05:30") == 2
    assert b"is no time zone" in corpus.run(CLI, "records", *PILLS, "--tz", "Mars").stderr


def test_a_finding_that_repeats_over_partitions_is_shown_once(tmp_path):
    for partition in range(3):
        (folder := tmp_path / f"deliveries-{partition}").mkdir()
        (folder / f"{37:020}.log").write_bytes(PILLS[0].read_bytes() + bytes(100))
    for command, code in ("inspect", "zero-tail"), ("explain", "plain-json"):
        shown = corpus.run(CLI, command, tmp_path, *PILLS[1:]).stdout.decode()
        assert shown.count(f"[{code}]") == 1
        assert "The same in 2 more partitions: deliveries-1" in shown
        (report,) = map(
            json.loads, corpus.run(CLI, command, tmp_path, *PILLS[1:], "--json").stdout.splitlines()
        )
        assert [it["code"] for it in report["findings"]].count(code) == 3


def test_one_stray_document_does_not_hide_that_schemas_are_missing():
    log = log_of([FRAME + b"\x02\x80\x03"] * 40 + [b'{"depot": "fern"}'])
    with pytest.raises(ValueError, match="give them with schemas="):
        offsets(log, where="value.depot = 'fern'")
    with pytest.warns(rs.DataWarning, match="not-decoded"):
        assert offsets(log, grep="fern") == [40]


def test_two_spellings_of_a_name_are_a_warning():
    log = documents({"id": 1}, {"ID": 1})
    with pytest.warns(rs.DataWarning, match="both `id` and `ID`"):
        assert offsets(log, where="value.id = 1") == [0, 1]
    assert offsets(log, where="value['id'] = 1") == [0]


def test_a_field_that_is_like_no_other_gets_no_guess():
    with pytest.warns(rs.DataWarning, match=r"has `value.unit_price`\. `value` has depot\."):
        offsets(documents({"depot": "fern"}), where="value.unit_price > 1")


def test_columns_that_do_not_mark_aborted_records_warn():
    def warnings(*words):
        return corpus.run(CLI, "records", BROKER / "payments-0", *words).stderr

    assert b"aborted-included" in warnings("--columns", "offset")
    assert b"aborted-included" not in warnings("--columns", "offset,transaction")
    assert b"aborted-included" not in warnings("--columns", "offset", "--isolation", "skip_aborted")


def test_a_key_may_be_given_in_hex():
    log = log_of([b"v"] * 3, keys=[b"\xff\x00\x01", b"\xff\x00\x02", b"\xfe"])
    assert offsets(log, key="ff 00 02") == [1]
