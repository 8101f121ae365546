"""Captures and lone messages give what Kafka's own classes read from them."""

import struct

import pyarrow as pa
import pytest

import corpus
import recordscope as rs
from corpus import DATA

CAPTURES = sorted([*DATA.glob("captures/*.pcap*"), *DATA.glob("kafka4/captures/*.pcap")])
# These start inside a message, which the expected values have and the capture has not.
WHOLE = [path for path in CAPTURES if not path.stem.startswith("mid-connection")]
ERRORS = DATA / "captures/errors.pcap"
each_capture = pytest.mark.parametrize("path", WHOLE, ids=lambda path: path.stem)


def expected(path, kind):
    file = path.parent / f"expected/{path.stem}.{kind}.jsonl"
    return corpus.read_lines(file) if file.exists() else []


@each_capture
def test_records_know_their_call(path):
    records = list(rs.open(path).records(control=True))
    for record, line in zip(records, expected(path, "expected"), strict=True):
        names = "api", "api_version", "client_id", "partition", "offset", "correlation_id", "frame"
        assert {name: getattr(record, name) for name in names} == {n: line[n] for n in names}
        assert (corpus.encode(record.key), record.timestamp) == (line["key"], line["timestamp"])


@each_capture
def test_requests_are_a_table_of_the_calls(path):
    names = "frame", "api_key", "api_version", "correlation_id", "client_id"
    lines = [line | {"frame": line["request_frames"][1]} for line in expected(path, "exchanges")]
    table = rs.requests(path).to_arrow()
    ours = table.select(names).to_pylist()
    assert sorted(tuple(row.values()) for row in ours) == sorted(
        tuple(line[name] for name in names) for line in lines
    )
    assert table.schema == rs.requests(path, limit=0).to_arrow().schema


@pytest.mark.parametrize(("name", "known"), [("errors", False), ("kcat", True)])
def test_batches_know_their_call_as_attributes_and_as_columns(name, known):
    log = rs.open(DATA / f"captures/{name}.pcap")
    batches, table = list(log.batches()), log.batches().to_arrow()
    for field in "api", "api_version", "client_id", "frame", "connection", "offsets_known":
        assert table[field].to_pylist() == [getattr(batch, field) for batch in batches]
    assert table["time"].cast(pa.int64()).to_pylist() == [batch.time for batch in batches]
    assert {batch.offsets_known for batch in batches} == {known}
    for batch in batches:
        assert {(it.offset is not None, it.time) for it in batch.records} == {
            (batch.offsets_known, batch.time)
        }


def test_records_without_offsets_are_numbered_when_they_are_built():
    log = rs.open(DATA / "captures/acks-0.pcap")
    records = [record for record in log.records() if record.offset is None]
    assert "offset=None" in repr(records[0])
    batches = [batch for batch in log.batches() if not batch.offsets_known]
    for items in records, batches:
        assert corpus.offsets(rs.open(rs.build(items)).records()) == list(range(len(records)))


def test_a_segment_has_no_call():
    record = next(rs.open(corpus.SEGMENT).records())
    assert (record.api, record.client_id, record.time) == (None, None, None)


def test_requests_are_filtered():
    everything = rs.requests(ERRORS)
    failed = [call for call in everything if call.errors]
    assert "MESSAGE_TOO_LARGE" in {error.name for call in failed for error in call.errors}
    assert rs.requests(ERRORS, errors=True) == failed
    assert rs.requests(ERRORS, api="produce") == [it for it in everything if it.api == "Produce"]
    assert rs.open(ERRORS).requests(tail=2) == everything[-2:]
    assert 0 < len(rs.requests(ERRORS, slower_than=5)) < len(everything)
    with pytest.raises(ValueError, match="no such API"):
        rs.requests(ERRORS, api="prodcue")


def test_requests_raise_at_damage_unless_told_to_skip_it():
    with pytest.raises(rs.DataError, match="no-kafka-traffic"):
        rs.requests(corpus.SEGMENT)
    calls = rs.requests(corpus.SEGMENT, on_error="skip")
    assert (calls, [it.code for it in calls.findings]) == ([], ["no-kafka-traffic"])


def test_inspect_lists_the_clients():
    report = rs.inspect(ERRORS)
    lines = expected(ERRORS, "exchanges")
    assert (report.kind, report.traffic.requests) == ("capture", len(lines))
    assert {it.client_id for it in report.traffic.clients} == {it["client_id"] for it in lines}


def test_a_frame_has_its_fields():
    path = DATA / "captures/kafka-python-2.1.0.pcap"
    record = next(rs.open(path).records(api="fetch"))
    (call,) = (it for it in rs.requests(path) if it.response_frame == record.frame)
    fields = list(rs.open(path).bytes(frame=record.frame))
    assert [field.value for field in fields[:2]] == [call.response_size, call.correlation_id]
    with pytest.raises(ValueError, match="give frame too"):
        rs.open(path).bytes(at=0)
    with pytest.raises(ValueError, match="completes no request"):
        list(rs.open(path).bytes(frame=1))


def test_a_lone_response_takes_its_api_and_version():
    batches = corpus.SEGMENT.read_bytes()
    # Fetch v4: correlation id, throttle time, one topic with one partition, no aborted transaction.
    body = struct.pack(">iiih6siihqqii", 9, 0, 1, 6, b"orders", 1, 2, 0, 629, 629, 0, len(batches))
    message = struct.pack(">i", len(body + batches)) + body + batches
    log = rs.open(message, api="fetch", api_version=4)
    assert (log.inspect().kind, log.inspect().messages[0].api) == ("response", "Fetch")
    assert corpus.record_lines(log.records()) == corpus.expected_records(corpus.SEGMENT)
    assert {(it.topic, it.partition, it.api_version) for it in log.records()} == {("orders", 2, 4)}
    (call,) = rs.requests(message, api="fetch", api_version=4)
    assert (call.correlation_id, call.time) == (9, None)
    with pytest.raises(rs.DataError, match="does not fit version 5"):
        list(rs.open(message, api="fetch", api_version=5).records())


def test_a_frame_hides_credentials_unless_asked_for():
    path = DATA / "kafka4/captures/sasl.pcap"
    frames = [call.frame for call in rs.requests(path, api="sasl-authenticate")]

    def shown(**options):
        return repr([list(rs.open(path, **options).bytes(frame=frame)) for frame in frames])

    assert "dummy-" not in shown()
    assert "dummy-" in shown(show_secrets=True)
