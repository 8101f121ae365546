"""No value changes on its way into or out of a table, and no count on its way to a notebook."""

import json
import random
import struct
from datetime import datetime, timezone
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest

import peers
import recordscope as rs
from framing import FRAMING, REGISTRY, schemas_of
from tables import log_of
from test_table_types import TEXT, both_ways, framed, record


def log_with(numbers, **options):
    return log_of([b'{"n": %s}' % number.encode() for number in numbers], **options)


def column_of(numbers, **options):
    table = both_ways(log_with(numbers, **options), columns=["value.n", "error"])
    assert table["error"].null_count == len(numbers)
    return table["value.n"]


INEXACT = [
    "12345678901234567.89",
    "99999999999999.99",
    "0.12345678901234567890123",
    "9007199254740993",
    "9007199254740993.0",
    "18446744073709551617",
    "1e999",
    "-1e-999",
    "1.2345e-323",
]


@pytest.mark.parametrize("number", INEXACT)
def test_a_number_that_a_double_would_round_makes_its_field_text(number):
    for numbers in [number, "1.50"], ["1.50", number], ["7", "1.50", number]:
        assert column_of(numbers).to_pylist() == numbers


def test_so_does_one_at_the_very_end():
    numbers = ["0.5"] * 40_000 + [INEXACT[0]]
    assert column_of(numbers).to_pylist() == numbers


@pytest.mark.parametrize("style", ["{!r}", "{:.16e}", "{:.14E}"])
def test_doubles_stay_doubles_however_a_program_prints_them(style):
    rng = random.Random(1)
    doubles = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(2000)]
    doubles = [it for it in doubles if abs(it) < 1e308] + [0.0, -0.0, 0.1, 5e-324, 2.0**-44, 1e300]
    numbers = [*map(style.format, doubles), "-0", "3", "1.500000000000000000000"]
    column = column_of(numbers)
    assert column.type == pa.float64()
    assert [it.hex() for it in column.to_pylist()] == [float(it).hex() for it in numbers]


def test_the_strings_of_a_mixed_field_have_no_quotes(tmp_path):
    written = ['"10115"', "10115", "null", r'"a\"\u00e9\n"', '""', "true", '{"a": "b"}', '"z"']
    expected = ["10115", "10115", None, 'a"é\n', "", "true", '{"a": "b"}', "z"]
    assert column_of(written).to_pylist() == expected
    log = log_with(written)
    assert log.to_arrow(schema=log) == log.to_arrow()
    log.export(tmp_path / "out.jsonl", columns=["value.n"])
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["value.n"] for line in lines] == list(map(json.loads, written))


@pytest.mark.parametrize("padding", [0, 40_000])
@pytest.mark.parametrize(
    ("long", "kind", "expected"),
    [(2**53, pa.float64(), [0.5, 2.0**53]), (2**53 + 1, TEXT, ["0.5", str(2**53 + 1)])],
)
def test_a_long_that_became_a_double_keeps_its_digits(long, kind, expected, padding, tmp_path):
    old, new = record("R", n="long"), record("R", n="double")
    payloads = [framed(2, new, {"n": 0.5}), *[framed(1, old, {"n": 1})] * padding]
    payloads.append(framed(1, old, {"n": long}))
    log = log_of(payloads, schemas=schemas_of(tmp_path, json.dumps(old), json.dumps(new)))
    column = both_ways(log, columns=["value.n"])["value.n"]
    assert (column.type, [column[0].as_py(), column[-1].as_py()]) == (kind, expected)


def given(log, kind):
    schema = pa.schema([("value", pa.struct([("n", kind)])), ("error", pa.string())])
    [row] = log.to_arrow(schema=schema).to_pylist()
    return row["error"] or row["value"]["n"]


@pytest.mark.parametrize(
    ("number", "kind", "expected"),
    [
        ("1e300", pa.float32(), "column-misfit"),
        ("1e999", pa.float32(), "column-misfit"),
        ("0.5000000000000000001", pa.float32(), 0.5),
        ("9007199254740993", pa.float64(), "column-misfit"),
        ("9007199254740993.0", pa.int64(), "column-misfit"),
        ("2.0", pa.int64(), 2),
        (INEXACT[0], pa.float64(), "column-misfit"),
        (INEXACT[0], pa.decimal128(20, 2), Decimal(INEXACT[0])),
        (INEXACT[0], pa.string(), INEXACT[0]),
        (rf'[{INEXACT[0]}, "a\" b\\", 1]', pa.string(), rf'[{INEXACT[0]},"a\" b\\",1]'),
    ],
)
def test_a_given_type_holds_a_json_number_or_says_that_it_does_not(number, kind, expected):
    assert given(log_with([number]), kind) == expected


@pytest.mark.parametrize(
    ("written", "number", "kind"),
    [("double", 1e300, pa.float32()), ("long", 2**53 + 1, pa.float64())],
)
def test_the_same_for_avro(written, number, kind, tmp_path):
    schema = record("R", n=written)
    schemas = schemas_of(tmp_path, json.dumps(schema))
    assert (
        given(log_of([framed(1, schema, {"n": number})], schemas=schemas), kind) == "column-misfit"
    )


RECORDS = [
    (1_718_000_000_123, b"k", b"a", [("id", b"\0\0\7"), ("none", None), ("id", b"")]),
    (1_718_000_000_124, None, None, []),
    (1_718_000_000_125, b"", b"c", [("a", b"b")]),
]


def fields(log):
    return [(it.offset, it.timestamp, it.key, it.value, it.headers) for it in log.records()]


@pytest.mark.parametrize("decode", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        lambda table: table.to_arrow().to_pylist(),
        lambda table: table.to_arrow(),
        lambda table: table.to_arrow().to_batches()[0],
        lambda table: table.to_arrow().to_pandas(),
        lambda table: table.to_pandas(),
        lambda table: table.to_polars(),
    ],
    ids=["list", "table", "batch", "numpy", "pandas", "polars"],
)
def test_a_table_builds_the_records_that_it_was_made_of(make, decode):
    log = rs.open(peers.batch(RECORDS, 5))
    assert fields(rs.open(rs.build(make(log.table(decode=decode))))) == fields(log)


def test_a_decoded_table_builds_only_with_its_bytes():
    log = rs.open(FRAMING / "topics/deliveries.log", schemas=REGISTRY)
    with pytest.raises(ValueError, match="decode=False"):
        rs.build(log.to_arrow())
    table = log.to_arrow(columns=["*", "raw_key", "raw_value"])
    assert fields(rs.open(rs.build(table))) == fields(log)


def test_a_frame_of_other_columns_gives_a_document_for_each_row():
    frame = pd.DataFrame({"id": [1, 2], "error_message": ["x", None]})
    values = [it.value for it in rs.open(rs.build(frame)).records()]
    assert values == [b'{"id":1,"error_message":"x"}', b'{"id":2,"error_message":null}']


@pytest.mark.parametrize("dtype", [object, pd.ArrowDtype(pa.binary())])
def test_decoding_a_series_keeps_its_index(dtype):
    frame = pd.DataFrame({"raw": pd.Series([b"a", None, b"c"], dtype=dtype)}).iloc[[2, 1]]
    frame["text"] = rs.decode_column(frame["raw"]).to_pandas()["value"]
    assert frame["text"].dropna().to_dict() == {2: "c"}


def test_seconds_are_refused_and_a_date_in_1970_is_not():
    log = rs.open(FRAMING.parent / "logdir/broker-1/payments-0")
    early = datetime.fromtimestamp(1_798_750, timezone.utc)
    for ask in (
        lambda time: len(list(log.records(since=time))),
        lambda time: len(log.to_arrow(until=time)),
        lambda time: log.offsets(time=time).offset,
    ):
        for time in 1_798_750_000, "1798750000":
            with pytest.raises(ValueError, match="write 1798750000000"):
                ask(time)
        with pytest.raises(ValueError, match='"1000d ago"'):
            ask("+1000d")
        assert ask(early) == ask(early.isoformat()) == ask(1)


def test_a_notebook_counts_the_findings_that_are_not_listed():
    log = rs.open(b"".join(peers.batch(RECORDS[:1], at) + b"\xee" * 30 for at in range(3000)))
    for answer in log.inspect(), log.verify():
        assert "3,000 errors" in answer._repr_html_()
    assert "3,000 findings" in log.findings._repr_html_()
