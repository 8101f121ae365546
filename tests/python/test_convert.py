import os
import shutil
import signal
import threading
from functools import partial

import pytest

import corpus
import recordscope as rs
from corpus import DATA, SEGMENT

INCIDENT = DATA / "batches/v2-none-log-id.log"
FLIPPED = DATA / "damaged/v2-none.flip-payload.log"
# A broker's rule for a produce request does not bind a file.
CASES = [
    case
    for case in corpus.read_lines("convert/cases.jsonl")
    if "more than one batch" not in str(case.get("error"))
]


def options_of(case):
    if not (broker := case.get("validator")):
        headers = "refuse" if case["kafka"] == "0.11.0.0" else "drop"
        return {"fetch_offset": case["from_offset"], "headers": headers}
    return {
        "assign_offsets_from": broker["assign_offsets_from"],
        "leader_epoch": broker["partition_leader_epoch"],
        "log_append_time": broker["now"] if broker["timestamp_type"] == "log_append" else None,
        "compression": None if broker["compression"] == "producer" else broker["compression"],
    }


@pytest.mark.parametrize(
    "case", CASES, ids=lambda case: "{input}-{to_magic}-{from_offset}-{kafka}".format(**case)
)
def test_it_converts_as_kafka_does(case):
    def convert():
        return rs.convert(DATA / case["input"], magic=case["to_magic"], **options_of(case))

    if error := case.get("error"):
        code = "zstd-unsupported" if "zstandard" in error["message"] else "headers-unsupported"
        with pytest.raises(rs.RefusalError, match=code):
            convert()
        return
    data, expected = convert(), corpus.expected_batches(case["output"])
    lines = corpus.batch_lines(rs.open(data))
    assert corpus.without_storage(lines) == corpus.without_storage(expected)
    if all(batch["compression"] == "none" for batch in expected):
        assert data == (DATA / case["output"]).read_bytes()


def test_a_file_gets_the_same_bytes_and_report(tmp_path):
    reports = []
    data = rs.convert(INCIDENT, magic=0, on_report=reports.append)
    report = rs.convert(INCIDENT, magic=0, output=tmp_path / "out.log")
    assert (data, reports) == ((tmp_path / "out.log").read_bytes(), [report])
    assert report.lost.headers["LOG_ID"] == rs.inspect(INCIDENT, header="LOG_ID").records > 0
    assert report.keys() == rs.ConvertReport.__annotations__.keys()


def test_an_output_replaces_no_input_and_another_file_only_by_force(tmp_path):
    path = shutil.copy(SEGMENT, tmp_path / "in.log")
    with path.open("rb") as file:
        for source in path, tmp_path, rs.open(path), file:
            with pytest.raises(ValueError, match="never modified"):
                rs.convert(source, magic=1, output=path, force=True)
    with pytest.raises(FileExistsError, match="force=True"):
        rs.convert(SEGMENT, magic=1, output=path)
    assert path.read_bytes() == SEGMENT.read_bytes()
    rs.convert(SEGMENT, magic=1, output=path, force=True)
    assert {record.magic for record in rs.open(path).records()} == {1}


def test_an_output_spares_the_files_of_a_glob_schemas_and_brokers(tmp_path):
    first = shutil.copy(SEGMENT, tmp_path / "a.log")
    schema = tmp_path / "value.avsc"
    schema.write_text('"string"')
    broker = shutil.copytree(DATA / "replicas/healthy/broker-1", tmp_path / "broker")
    for source, output, reason in (
        (str(tmp_path / "*.log"), first, "never modified"),
        (rs.open(first, value_schema=schema), schema, "never modified"),
        (first, broker / "ledger-0/out.log", "stop a broker"),
    ):
        log = source if isinstance(source, rs.Log) else rs.open(source)
        for write in (
            partial(rs.cut, log),
            partial(rs.reframe, log, to="none"),
            partial(rs.salvage, log),
            partial(log.export, format="csv"),
        ):
            with pytest.raises(ValueError, match=reason):
                write(output=output, force=True)
    rs.cut(str(tmp_path / "*.log"), output=tmp_path / "beside.bin")
    assert (tmp_path / "beside.bin").read_bytes() == first.read_bytes()


def test_an_output_is_as_private_as_a_file_that_has_only_a_descriptor(tmp_path):
    path = shutil.copy(SEGMENT, tmp_path / "in.log")
    path.chmod(0o600)
    with open(os.open(path, os.O_RDONLY), "rb") as file:
        rs.cut(file, output=tmp_path / "out.log")
    assert (tmp_path / "out.log").stat().st_mode & 0o777 == 0o600


def test_an_interrupted_salvage_leaves_nothing(tmp_path):
    log = rs.open(DATA / "logdir/broker-1/events-0", max_read_rate=4_000)
    timer = threading.Timer(0.5, signal.raise_signal, [signal.SIGINT])
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            rs.salvage(log, tmp_path / "new/events-0")
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, handler)
    assert list(tmp_path.iterdir()) == []


def test_damage_is_refused_and_leaves_no_file_unless_it_is_skipped(tmp_path):
    with pytest.raises(rs.DataError, match="crc-mismatch"):
        rs.convert(FLIPPED, magic=1, output=tmp_path / "out.log")
    assert list(tmp_path.iterdir()) == []
    data = rs.convert(rs.open(FLIPPED, on_error="skip"), magic=1)
    assert corpus.offsets(rs.open(data).records()) == [621, 622, 625, 626, 627, 628]
    with pytest.warns(rs.DataWarning, match="truncated-batch"):
        rs.convert(DATA / "damaged/v2-none.cut-body.log", magic=1)


def test_a_cut_holds_the_selected_records_and_redaction_keeps_only_sizes():
    def sizes(it):
        return it.offset, len(it.key), len(it.value), [(name, len(v)) for name, v in it.headers]

    selected = list(rs.open(INCIDENT).records(header="LOG_ID", limit=2))
    assert selected
    assert list(rs.open(rs.cut(INCIDENT, header="LOG_ID", limit=2)).records()) == selected
    redacted = rs.open(rs.cut(INCIDENT, header="LOG_ID", limit=2, redact=True)).records()
    for before, after in zip(selected, redacted, strict=True):
        assert sizes(before) == sizes(after)
        assert before.key != after.key
        assert before.value != after.value
        assert before.headers != after.headers


@pytest.mark.parametrize(
    ("call", "options", "error", "message"),
    [
        (rs.convert, {"magic": 3}, ValueError, "magic must be one of 0, 1, 2"),
        (rs.convert, {"magic": -1}, ValueError, "magic must be .*not -1"),
        (
            rs.convert,
            {"assign_offsets_from": -1},
            ValueError,
            "assign_offsets_from must be 0 or more",
        ),
        (rs.convert, {"headers": "keep"}, ValueError, "drop or refuse"),
        (rs.convert, {"redact": True}, TypeError, "redact"),
        (rs.cut, {"magic": 1}, TypeError, "magic"),
        (rs.compat, {"broker": "new"}, ValueError, "broker"),
        (rs.compat, {"client": "2.0", "fetch_version": 4}, TypeError, "not both"),
        (rs.compat, {"topic_config": {"retention.ms": 1}}, ValueError, "retention.ms"),
        (rs.compat, {"brokers": "2.0"}, TypeError, "brokers"),
    ],
)
def test_a_bad_option_is_named(call, options, error, message):
    with pytest.raises(error, match=message):
        call(SEGMENT, **options)


def test_compat_tells_the_incident_from_its_ways_out():
    def outcome(broker, **options):
        return rs.compat(INCIDENT, broker=broker, **options).outcome

    verdict = rs.compat(INCIDENT, broker="0.11.0.0", client="0.8.2.2")
    assert "Magic v0 does not support record headers" in verdict.failure.broker_log
    assert verdict.keys() == rs.Verdict.__annotations__.keys()
    assert outcome("2.0.0", fetch_version=0) == "converted"
    assert outcome("0.11.0.0", client="0.11.0.0") == "unchanged"
    disabled = {"message.downconversion.enable": False}
    assert outcome("2.0.0", fetch_version=0, topic_config=disabled) == "fails"


def test_compat_without_a_client_is_a_matrix():
    answer = rs.compat(INCIDENT, broker="2.0.0")
    assert isinstance(answer, rs.Matrix)
    assert answer.keys() == rs.Matrix.__annotations__.keys()
    outcomes = {cell.clients: cell.outcome for cell in answer.matrix}
    assert (outcomes["0.8.2"], outcomes["0.11 to 2.0"]) == ("converted", "unchanged")
