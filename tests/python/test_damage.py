import pickle
import warnings

import pytest

import corpus
import peers
import recordscope as rs
from corpus import DATA

every_case = pytest.mark.parametrize("case", corpus.DAMAGED, ids=lambda case: case["file"])
FLIPPED = DATA / "damaged/v2-none.flip-payload.log"
# Neither Java nor anyone else can tell these from good data.
UNDETECTABLE = {
    "damaged/v0-lz4.lz4-checksum.log",
    "damaged/v2-lz4.stream-middle.log",
    "damaged/v2-snappy.stream-middle.log",
}


@every_case
def test_every_intact_batch_is_read_and_the_damage_is_found(case):
    log = rs.open(DATA / case["file"], on_error="skip")
    batches = {batch.position: batch for batch in log.batches()}
    originals = {b["base_offset"]: b for b in corpus.expected_batches(case["from"])}
    lines = corpus.record_lines(log.records(control=True))
    for position, (base, _) in zip(case["intact_positions"], case["intact_offsets"], strict=True):
        expected = originals[base]["records"]
        assert corpus.record_lines(batches[position].records) == expected
        assert all(record in lines for record in expected)
    table = log.to_arrow(decode=False, control=True, isolation="read_uncommitted")
    assert corpus.table_lines(table) == lines
    assert log.findings or case["file"] in UNDETECTABLE


@every_case
@pytest.mark.filterwarnings("ignore::recordscope.DataWarning")
def test_the_first_error_is_raised(case):
    path = DATA / case["file"]
    findings = rs.open(path).findings
    errors = [finding for finding in findings if finding.severity == "error"]
    reads = [
        lambda log: list(log.records()),
        lambda log: log.to_arrow(decode=False),
        lambda log: [batch.records for batch in log.batches()],
    ]
    for read in reads:
        try:
            read(rs.open(path))
            raised = []
        except rs.DataError as error:
            raised = [error.finding]
        assert [(f.code, f.start) for f in raised] == [(f.code, f.start) for f in errors[:1]]
        read(skipping := rs.open(path, on_error="skip"))
        assert skipping.findings == findings


def test_what_comes_before_the_damage_is_yielded():
    records = rs.open(FLIPPED).records()
    assert [next(records).offset, next(records).offset] == [621, 622]
    with pytest.raises(rs.DataError, match=r"crc-mismatch \(.*byte 208, offset 623\)") as raised:
        next(records)
    assert isinstance(raised.value, rs.Error)
    assert pickle.loads(pickle.dumps(raised.value)).finding == raised.value.finding


def test_a_method_overrides_the_logs_policy():
    assert corpus.offsets(rs.open(FLIPPED).records(on_error="skip")) == [621, 622, *range(625, 629)]
    with pytest.raises(rs.DataError):
        list(rs.open(FLIPPED, on_error="skip").batches(on_error="raise"))
    with pytest.raises(ValueError, match="on_error"):
        rs.open(FLIPPED, on_error="ignore")


def test_findings_are_complete_after_a_partial_scan():
    log = rs.open(FLIPPED)
    next(log.records())
    assert len(list(log.records(limit=1))) == 1
    assert [finding.code for finding in log.findings] == ["crc-mismatch"]


def test_a_cut_off_batch_warns_at_the_callers_line_and_a_zero_tail_does_not():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        list(rs.open(DATA / "damaged/v2-none.zero-tail.log").records())
        list(rs.open(DATA / "damaged/v2-none.cut-body.log").records())
        rs.open(DATA / "damaged/v2-none.cut-body.log").to_arrow(decode=False)
    seen = [(w.category, w.message.finding.code, w.filename) for w in caught]
    assert seen == [(rs.DataWarning, "truncated-batch", __file__)] * 2


def test_a_batch_is_decompressed_only_when_its_records_are_read():
    plain = peers.batch([(1, b"k", b"v", [])])
    (batch,) = rs.open(peers.with_body(plain, "zstd", lambda _: b"not zstd at all")).batches()
    assert batch.record_count == 1
    for _ in range(2):
        with pytest.raises(rs.DataError, match="bad-compression"):
            _ = batch.records


def test_ignore_crc_reads_what_java_reads_without_checks():
    log = rs.open(FLIPPED, ignore_crc=True)
    assert corpus.batch_lines(log) == corpus.expected_batches(FLIPPED)
    assert [finding.severity for finding in log.findings] == ["warning"]


def test_max_batch_size_binds_decompressed_bytes():
    data = peers.batch([(1, None, bytes(1 << 20), [])], codec="gzip")
    with pytest.raises(rs.DataError, match="batch-too-large"):
        list(rs.open(data, max_batch_size=1 << 19).records())
    assert corpus.offsets(rs.open(data, max_batch_size=1 << 21).records()) == [0]
