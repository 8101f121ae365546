import base64
from datetime import datetime, timezone

import pytest
from kafka.record import MemoryRecords

import corpus
import peers
import recordscope as rs

FORMATS = [(m, codec) for m in (0, 1, 2) for codec in peers.CODECS if m == 2 or codec != "zstd"]
# Kafka's message, and the code that stands for it.
REFUSALS = {
    "does not support record headers": "headers-unsupported",
    "ZStandard": "zstd-unsupported",
    "not supported for magic": "unsupported-by-magic",
    "imestamp": "bad-timestamp",
    "offset": "offset-out-of-order",
    "Control records can": "bad-control-record",
    "End transaction marker": "bad-control-record",
    "Null header": "bad-line",
    "producer": "bad-producer",
    "sequence": "bad-producer",
}


@pytest.mark.parametrize("path", corpus.GOOD, ids=lambda path: path.stem)
def test_batches_and_records_come_back_as_they_were(path):
    log, expected = rs.open(path), corpus.expected_batches(path)
    rebuilt = corpus.batch_lines(rs.open(rs.build(log.batches())))
    assert corpus.without_storage(rebuilt) == corpus.without_storage(expected)
    loose = rs.open(rs.build(log.records(control=True))).records(control=True)
    assert corpus.record_lines(loose) == corpus.expected_records(path, control=True)


def as_item(append):
    if "marker" in append:
        return append
    headers = [(name, base64.b64decode(value)) for name, value in append["headers"]]
    fields = {name: base64.b64decode(append[name]) for name in ("key", "value")}
    return {**append, **fields, "headers": headers}


@pytest.mark.parametrize(
    "case", corpus.read_lines("convert/builder.jsonl"), ids=lambda case: case["name"]
)
def test_it_builds_and_refuses_what_kafka_does(case):
    batch = {**case["builder"], "records": list(map(as_item, case["appends"]))}
    if case["error"] is None:
        assert rs.build([batch]) == base64.b64decode(case["built"])
        return
    with pytest.raises(rs.RefusalError) as raised:
        rs.build([batch])
    codes = (code for words, code in REFUSALS.items() if words in case["error"]["message"])
    assert raised.value.finding.code == next(codes)


def read_with_kafka_python(data):
    batches = MemoryRecords(data)
    while batches.has_next():
        batch = batches.next_batch()
        assert batch.validate_crc()
        yield from ((r.offset, r.timestamp, r.key, r.value, list(r.headers)) for r in batch)


@pytest.mark.parametrize(("magic", "codec"), FORMATS)
def test_kafka_python_reads_what_we_build_and_convert(magic, codec):
    names = "offset", "timestamp", "key", "value", "headers"
    values = [None, b"", b"value " * 50, bytes(range(256)) * 300]
    rows = [(5 + n, 1000 + n, values[n % 3], values[n % 4], [("h", b"%d" % n)]) for n in range(40)]
    kept = [(o, t, k, v, headers if magic == 2 else []) for o, t, k, v, headers in rows]
    expected = [(o, t if magic else None, *rest) for o, t, *rest in kept]

    def build(rows, **options):
        return rs.build((dict(zip(names, row, strict=True)) for row in rows), **options)

    options = {"magic": magic, "compression": codec}
    for data in build(kept, **options), rs.convert(build(rows), **options):
        assert {(b.magic, b.compression) for b in rs.open(data).batches()} == {(magic, codec)}
        assert list(read_with_kafka_python(data)) == expected


def test_values_are_bytes_text_or_json():
    items = [
        {"key": "é", "value": {"é": [1, None]}, "headers": {"a": "x", "b": None, "c": 7}},
        {"key": bytearray(b"\xff"), "timestamp": datetime.fromtimestamp(3, timezone.utc)},
        {"id": 1},
        "text",
        b"\x00",
    ]
    records = rs.open(rs.build(items, timestamp=9)).records()
    assert [(r.offset, r.timestamp, r.key, r.value, r.headers) for r in records] == [
        (0, 9, "é".encode(), '{"é":[1,null]}'.encode(), [("a", b"x"), ("b", None), ("c", b"7")]),
        (1, 3000, b"\xff", None, []),
        (2, 9, None, b'{"id":1}', []),
        (3, 9, None, b"text", []),
        (4, 9, None, b"\x00", []),
    ]


def test_parsed_lines_and_records_in_a_new_batch_keep_their_bytes():
    path = corpus.SEGMENT
    assert rs.build(corpus.expected_batches(path)) == path.read_bytes()
    records = list(rs.open(path).records())
    (batch,) = rs.open(rs.build([{"compression": "lz4", "records": records}])).batches()
    assert (batch.compression, batch.records) == ("lz4", records)


def test_mistakes_are_named():
    with pytest.raises(rs.RefusalError, match="Item 2: unknown field `ofset`"):
        rs.build(["fine", {"value": "v", "ofset": 1}])
    with pytest.raises(ValueError, match="compression"):
        rs.build([], compression="brotli")
    with pytest.raises(TypeError, match="list of records"):
        rs.build({"value": "v"})
