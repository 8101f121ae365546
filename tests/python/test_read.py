import json
import pickle
import shutil

import pyarrow as pa
import pytest

import corpus
import peers
import recordscope as rs
from corpus import DATA, SEGMENT


@pytest.mark.parametrize("path", corpus.GOOD, ids=lambda path: path.stem)
def test_a_good_file_gives_its_expected_lines(path):
    log = rs.open(path)
    assert corpus.batch_lines(log) == corpus.expected_batches(path)
    for control in False, True:
        expected = corpus.expected_records(path, control)
        assert corpus.record_lines(log.records(control=control)) == expected
        table = log.to_arrow(decode=False, control=control, isolation="read_uncommitted")
        assert corpus.table_lines(table) == expected


def test_the_schema_of_a_table_is_fixed_even_without_rows():
    header = pa.struct([pa.field("key", pa.large_string(), False), ("value", pa.large_binary())])
    schema = pa.schema(
        [
            ("topic", pa.large_string()),
            ("partition", pa.int32()),
            pa.field("offset", pa.int64(), False),
            ("timestamp", pa.timestamp("ms", "UTC")),
            ("key", pa.large_binary()),
            ("value", pa.large_binary()),
            pa.field("headers", pa.large_list(pa.field("item", header, False)), False),
        ]
    )
    assert rs.open(SEGMENT).to_arrow(decode=False).schema == schema
    assert rs.open(b"").to_arrow(decode=False) == schema.empty_table()


def test_a_table_keeps_any_timestamp_and_has_null_for_none():
    times = [-(2**63), -2, -1, 0, 2**63 - 1]
    data = b"".join(peers.batch([(time, None, b"", [])], at) for at, time in enumerate(times))
    column = rs.open(data).to_arrow(decode=False)["timestamp"]
    assert column.cast("int64").to_pylist() == [None if time == -1 else time for time in times]


def test_a_header_name_that_is_not_utf8_is_replaced():
    plain = peers.batch([(1, None, None, [("a?", b"1"), ("b", None)])])
    log = rs.open(peers.with_body(plain, "none", lambda body: body.replace(b"a?", b"a\xff")))
    assert next(log.records()).headers == [("a\ufffd", b"1"), ("b", None)]
    assert corpus.table_lines(log.to_arrow(decode=False)) == corpus.record_lines(log.records())


def test_a_folder_names_topics_and_partitions(tmp_path):
    for folder in "orders-0", "orders-1", "users-0":
        (tmp_path / folder).mkdir()
        shutil.copy(SEGMENT, tmp_path / folder / f"{621:020}.log")
    log = rs.open(tmp_path)
    places = [("orders", 0), ("orders", 1), ("users", 0)]
    places = [place for place in places for _ in corpus.expected_records(SEGMENT)]
    assert [(record.topic, record.partition) for record in log.records()] == places
    table = log.to_arrow(decode=False).select(["topic", "partition"])
    assert [tuple(row.values()) for row in table.to_pylist()] == places
    files = {batch.file for batch in log.batches(topic="orders", partition=1)}
    assert files == {f"orders-1/{621:020}.log"}
    with pytest.raises(ValueError, match="one segment"):
        log.bytes(at=0)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_any_number_of_threads_keeps_the_order(threads):
    log = rs.open(peers.many(peers.batch([(1, b"k", bytes(500), [])]), 9000), threads=threads)
    assert corpus.offsets(log.records()) == list(range(9000))
    assert log.to_arrow(decode=False)["offset"].to_pylist() == list(range(9000))


def test_records_are_values_that_outlive_their_log():
    first, second = list(rs.open(SEGMENT).records()), list(rs.open(SEGMENT).records())
    assert first == second
    assert first[0] != first[1]
    assert len({*first, *second}) == len(first)


def test_reprs_are_short_and_hold_no_control_characters():
    data = peers.batch([(5, b"\x1b[2J", b"v" * 1000, [("a\n", None)])], 7)
    (batch,) = (log := rs.open(data)).batches()
    assert repr(log) == f"<recordscope.Log of {len(data):,} bytes>"
    assert repr(batch).startswith(f"Batch(position=0, size={len(data)}, magic=2, base_offset=7,")
    assert repr(batch.records[0]) == (
        f"Record(offset=7, timestamp=5, key=b'\\x1b[2J', value=b'{'v' * 60}'... (1000 bytes), "
        "headers=[('a\\n', None)])"
    )


def test_a_report_is_a_dict_with_attributes():
    report = rs.inspect(DATA / "damaged/v2-none.flip-payload.log")
    assert report.batches == report["batches"] == 3
    assert report.codecs[0].compression == "none"
    assert isinstance(report.findings[0], rs.Finding)
    assert json.loads(json.dumps(report)) == report == pickle.loads(pickle.dumps(report))
    of_other_kinds = {"traffic", "messages", "partitions", "leftovers"}
    assert report.keys() == rs.Report.__annotations__.keys() - of_other_kinds
    assert report.findings[0].keys() == rs.Finding.__annotations__.keys() - {
        "frame",
        "blame",
        "unlisted",
        *("count", "is_lower_bound", "kind", "examples", "likely_cause"),
    }
    assert not hasattr(report, "misspelt")


def test_bytes_at_a_position_covers_that_batch():
    log, batch = rs.open(SEGMENT), corpus.expected_batches(SEGMENT)[1]
    fields = list(log.bytes(at=batch["position"] + 70))
    assert (fields[0].path, fields[0].value) == ("base_offset", batch["base_offset"])
    assert (fields[0].start, fields[-1].end) == (batch["position"], fields[0].start + batch["size"])
    with pytest.raises(ValueError, match="no byte 9999"):
        list(log.bytes(at=9999))
