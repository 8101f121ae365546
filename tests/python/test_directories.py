"""A log directory gives the answers that its broker gave."""

import json
import os
import pickle
import shutil
from datetime import datetime, timezone
from functools import cache

import duckdb
import pyarrow as pa
import pytest

import corpus
import recordscope as rs
from corpus import DATA

BROKERS = ["logdir", "kafka4"]
LOGDIR = DATA / "logdir/broker-1"
PAYMENTS = LOGDIR / "payments-0"


@cache
def partition_of(broker, topic, partition):
    return rs.open(DATA / f"{broker}/broker-1/{topic}-{partition}")


def answers(broker, name):
    """Each line of the broker's answers, with the log of its partition."""
    lines = corpus.read_lines(f"{broker}/expected/{name}.jsonl")
    assert lines
    return [(partition_of(broker, line["topic"], line["partition"]), line) for line in lines]


@pytest.fixture
def damaged(tmp_path):
    """A partition with a flipped bit in its first batch, and that batch's offsets."""
    folder = shutil.copytree(PAYMENTS, tmp_path / PAYMENTS.name)
    batch = next(rs.open(folder).batches())
    data = bytearray((folder / batch.file).read_bytes())
    data[batch.size - 1] ^= 1
    (folder / batch.file).write_bytes(data)
    return folder, [batch.base_offset, batch.last_offset]


@pytest.mark.parametrize("broker", BROKERS)
def test_lookups_by_time(broker):
    for log, line in answers(broker, "time-lookups"):
        answer = log.offsets(time=line["timestamp"], isolation=line["isolation"])
        expected = line["offset"], line["found_timestamp"], line["leader_epoch"]
        assert (answer.offset, answer.timestamp, answer.leader_epoch) == expected, line


def test_times_can_be_words_and_datetimes():
    assert rs.offsets(PAYMENTS, time="latest").offset == 129
    assert rs.offsets(PAYMENTS, time="latest", isolation="read_committed").offset == 97
    assert rs.offsets(PAYMENTS, time=datetime(2999, 1, 1)).offset == -1
    # As a number, this would be the -1 that means "latest".
    early = datetime(1969, 12, 31, 23, 59, 59, 999_000, timezone.utc)
    assert rs.offsets(PAYMENTS, time=early).offset == 0


@pytest.mark.parametrize("version", ["0.8.2.2", "0.11.0.0"])
def test_offsets_before_a_time(version, tmp_path):
    folder = shutil.copytree(DATA / "legacy" / version, tmp_path / version)
    for times in folder.glob("*/mtimes.json"):
        for name, time in json.loads(times.read_text()).items():
            os.utime(times.with_name(name), ns=(time * 10**6, time * 10**6))
    lines = corpus.read_lines(f"legacy/{version}/offsets-before.jsonl")
    # Near the broker's clock, the answer depends on ours.
    lines = [line for line in lines if line["time"] < line["now"] - 86_400_000]
    assert len(lines) > 20
    for line in (line for line in lines if line["max_num_offsets"] >= 0):
        path = folder / line["partition"]
        answer = rs.offsets(path, before=line["time"], max=line["max_num_offsets"])
        assert answer.offsets == line["offsets"], line


def test_a_directory_gives_a_row_for_each_partition_unless_one_is_named():
    expected = corpus.read_lines("logdir/expected/partitions.jsonl")
    ends = [line["high_watermark"] for line in expected if line["topic"] == "events"]
    assert (
        rs.offsets(LOGDIR, topic="events", time="latest").to_arrow()["offset"].to_pylist() == ends
    )
    assert [row.offset for row in rs.offsets(LOGDIR, topic="audit", time="latest")] == [110]
    assert rs.offsets(LOGDIR, topic="events", partition=1, time="latest").offset == ends[1]
    held = rs.transactions(LOGDIR, topic="payments").to_arrow()["last_stable_offset"].to_pylist()
    assert held == [line["last_stable_offset"] for line in expected if line["topic"] == "payments"]


@pytest.mark.parametrize(
    ("question", "error", "words"),
    [
        ({}, TypeError, "give time or before"),
        ({"time": 1, "before": 1}, TypeError, "time or before, not both"),
        ({"time": 1, "max": 1}, TypeError, "time or max, not both"),
        ({"before": 1, "max": -1}, ValueError, "max cannot be negative"),
        ({"time": "soon"}, ValueError, "time: .*earliest"),
        ({"time": 1, "isolation": "strict"}, ValueError, "isolation: "),
        ({"time": 1, "topic": "absent"}, ValueError, "no such partition"),
    ],
)
def test_a_wrong_question_says_what_is_wrong(question, error, words):
    with pytest.raises(error, match=words):
        rs.offsets(LOGDIR, **question)


@pytest.mark.parametrize("broker", BROKERS)
def test_ends_of_epochs(broker):
    for log, line in answers(broker, "epochs"):
        answer = log.epochs(end_of=line["epoch"])
        assert (answer.epoch, answer.end_offset) == (line["leader_epoch"], line["end_offset"])


def test_epochs_are_a_table_of_the_checkpoint():
    lines = (PAYMENTS / "leader-epoch-checkpoint").read_text().splitlines()[2:]
    table = rs.epochs(PAYMENTS).to_polars()
    assert [f"{epoch} {start}" for epoch, start in table["epoch", "start_offset"].rows()] == lines


@pytest.mark.parametrize("broker", BROKERS)
def test_transactions_and_producers(broker):
    for log, line in answers(broker, "partitions"):
        assert log.transactions().last_stable_offset == line["last_stable_offset"]
    for log, line in answers(broker, "producers"):
        ours = {producer.producer_id: producer for producer in log.transactions().producers}
        for producer in line["producers"]:
            assert producer.items() <= ours[producer["producer_id"]].items()


def test_transactions_are_a_table_even_without_any():
    table = rs.transactions(PAYMENTS).to_arrow()
    assert set(table["state"].to_pylist()) == {"committed", "aborted", "open"}
    none = rs.transactions(LOGDIR / "audit-0").to_arrow()
    assert (none.num_rows, none.schema) == (0, table.schema)


@pytest.mark.parametrize("case", ["diverged", "diverged-twice"])
def test_diff_truncates_where_the_follower_did(case):
    for line in corpus.read_lines(f"replicas/{case}/expected/truncation.jsonl"):
        pair = [DATA / f"replicas/{case}/broker-{line[role]}" for role in ("leader", "follower")]
        name = f"{line['topic']}-{line['partition']}"
        report = rs.diff(pair[0] / name, pair[1] / name)
        assert report.truncate_to == line["truncated_to"]
        rows = rs.diff(*pair).to_arrow()
        assert rows["truncate_to"][line["partition"]].as_py() == line["truncated_to"]


@pytest.mark.parametrize("broker", BROKERS)
def test_groups_are_a_table_of_commits_and_lag(broker):
    columns = "topic", "partition", "offset", "lag"
    expected = [
        (group["group"], *(line[name] for name in columns))
        for group in corpus.read_lines(f"{broker}/expected/groups.jsonl")
        for line in group["offsets"]
        if line["offset"] not in (None, -1)
    ]
    groups = rs.groups(DATA / broker / "broker-1").to_arrow()
    query = 'select "group", topic, partition, "offset", lag from groups where "offset" >= 0'
    assert sorted(duckdb.sql(query).fetchall()) == sorted(expected)
    assert groups["commit_timestamp"].type == pa.timestamp("ms", "UTC")


def test_lag_needs_the_directory_that_holds_the_partition(tmp_path):
    for path in LOGDIR.iterdir():
        home = tmp_path / ("commits" if path.name.startswith("__consumer") else "data")
        home.mkdir(exist_ok=True)
        (shutil.copytree if path.is_dir() else shutil.copy)(path, home / path.name)
    alone = rs.groups(tmp_path / "commits", group="chatty")
    assert [row.lag for row in alone] == [None] * 3
    together = rs.groups(tmp_path / "commits", tmp_path / "data", group=["chatty"])
    assert [row.lag for row in together] == [299, 77, 59]


def test_groups_warn_of_records_that_they_leave_out():
    with pytest.warns(rs.DataWarning, match="unknown-version"):
        assert rs.groups(corpus.SEGMENT) == []


def test_members_history_and_rewinds_are_tables():
    expected = corpus.read_lines("logdir/expected/groups.jsonl")
    sizes = {group["group"]: len(group["members"]) for group in expected if group["members"]}
    table = rs.groups(LOGDIR, members=True).to_arrow().to_pylist()
    assert {row["group"]: len(row["members"]) for row in table if row["members"]} == sizes
    history = rs.groups(LOGDIR, history=True)
    assert history.to_arrow()["event"].to_pylist() == [event.event for event in history]
    rewinds = [event for event in history if event.get("rewind")]
    assert rewinds
    assert rs.groups(LOGDIR, rewinds=True) == rewinds


@pytest.mark.parametrize("broker", BROKERS)
def test_a_healthy_directory_has_no_error(broker):
    findings = rs.verify(DATA / broker / "broker-1")
    assert [finding for finding in findings if finding.severity == "error"] == []
    assert findings.report.directories == 1
    assert findings.report.records > 100


def test_verify_names_what_stops_a_broker():
    (finding,) = (it for it in rs.verify(LOGDIR, node_id=7) if it.severity == "error")
    assert finding.file == "meta.properties"


def test_tables_raise_at_damage_and_verify_lists_it(damaged):
    folder, _ = damaged
    for question in rs.transactions, rs.epochs:
        with pytest.raises(rs.DataError, match="crc-mismatch"):
            question(folder)
        assert "crc-mismatch" in [it.code for it in question(folder, on_error="skip").findings]
    assert "crc-mismatch" in rs.verify(folder).to_arrow()["code"].to_pylist()


def test_salvage_writes_a_partition_that_verifies(damaged, tmp_path):
    (folder, lost), output = damaged, tmp_path / "new" / PAYMENTS.name
    assert rs.salvage(folder, output).lost == [lost]
    assert rs.verify(output).report.errors == 0
    intact = rs.open(folder, on_error="skip").records(control=True)
    with pytest.warns(rs.DataWarning, match="missing-offsets"):
        assert list(rs.open(output).records(control=True)) == list(intact)
    with pytest.raises(OSError, match="exists already"):
        rs.salvage(folder, output, force=True)
    with pytest.raises(ValueError, match="input"):
        rs.salvage(folder, folder / "inside")


def test_salvage_of_bytes_and_of_nothing_intact(tmp_path):
    data = corpus.SEGMENT.read_bytes()
    assert rs.salvage(data + b"\xff" * 99, tmp_path / "a.log").lost == []
    assert (tmp_path / "a.log").read_bytes() == data
    with pytest.raises(rs.RefusalError):
        rs.salvage(b"\xff" * 99, tmp_path / "b.log")
    assert not (tmp_path / "b.log").exists()


def test_dump_log_prints_what_the_tool_printed(monkeypatch):
    monkeypatch.chdir(LOGDIR)
    cases = corpus.read_lines("logdir/expected/dump-log.jsonl")
    assert len(cases) > 300
    for case in (case for case in cases if "exception" not in case):
        flags = {}
        for word in case["args"]:
            if word.startswith("--"):
                flags[name := word[2:].replace("-", "_")] = True
            else:
                flags[name] = int(word) if word.isdigit() else word
        dump = rs.dump_log(**flags)
        assert dump.encode() == (DATA / "logdir/expected" / case["stdout"]).read_bytes(), case
        assert dump.errors == case.get("stderr", "")


def test_dump_log_streams_and_stops_at_damage(tmp_path):
    files = sorted(PAYMENTS.glob("*.log"))
    with open(tmp_path / "dump.txt", "w", newline="") as file:
        assert rs.dump_log(files, deep_iteration=True, file=file) == ""
    assert (tmp_path / "dump.txt").read_text() == rs.dump_log(files, deep_iteration=True)
    broken = bytearray(files[0].read_bytes())
    broken[8:12] = (1).to_bytes(4, "big")
    (path := tmp_path / files[0].name).write_bytes(broken)
    with pytest.raises(rs.DataError):
        rs.dump_log(path)
    assert len(rs.dump_log(path, on_error="skip").findings) == 1


def test_a_lone_file_of_a_brokers_is_known_by_its_name():
    line = next(it for it in corpus.read_lines("legacy/0.8.2.2/indexes.jsonl") if it["entries"])
    path = DATA / "legacy/0.8.2.2" / line["file"]
    report = rs.inspect(path)
    assert isinstance(report, rs.FileReport)
    assert report.entries.to_polars()["offset", "position"].rows() == [*map(tuple, line["entries"])]
    assert [field.end for field in rs.open(path).bytes(at=0)] == [4, 8]


def test_inspect_lists_the_partitions_of_a_directory():
    ours = {(it.topic, it.partition): it for it in rs.inspect(LOGDIR).partitions}
    for line in corpus.read_lines("logdir/expected/partitions.jsonl"):
        assert ours[line["topic"], line["partition"]].high_watermark == line["high_watermark"]


@pytest.mark.parametrize("isolation", ["read_uncommitted", "read_committed"])
def test_convert_and_reframe_write_what_a_consumer_gets(isolation):
    (expected,) = (
        line["offsets"]
        for log, line in answers("logdir", "consumed")
        if (line["topic"], line["partition"], line["isolation"]) == ("payments", 0, isolation)
    )
    view = {"topic": "payments", "partition": 0, "isolation": isolation, "on_error": "skip"}
    for data in rs.convert(LOGDIR, magic=2, **view), rs.reframe(LOGDIR, to="none", **view):
        assert corpus.offsets(rs.open(data).records()) == expected


def test_secrets_are_hidden_unless_asked_for():
    def decoded(**options):
        log = rs.open(DATA / "kafka4/broker-1/__cluster_metadata-0", **options)
        return json.dumps([record.decode() for record in log.records()])

    assert "dummy-" not in decoded()
    assert "dummy-" in decoded(show_secrets=True)


def test_each_class_declares_the_fields_that_it_has(tmp_path):
    groups, transactions = rs.groups(LOGDIR), rs.transactions(PAYMENTS)
    (call, *_), epochs = (
        rs.requests(DATA / "captures/errors.pcap", errors=True),
        rs.epochs(PAYMENTS),
    )
    for answer in (
        *(groups[0], groups.report, groups.report.groups[0], epochs[0], epochs.report),
        *(transactions, transactions.transactions[0], transactions.producers[0]),
        *(call, call.errors[0], call.partitions[0], rs.inspect(PAYMENTS).partitions[0]),
        *(rs.offsets(PAYMENTS, time=0), rs.offsets(PAYMENTS, before=0)),
        *(rs.diff(PAYMENTS, PAYMENTS), rs.verify(PAYMENTS).report),
        *(rs.salvage(PAYMENTS, tmp_path), rs.inspect(LOGDIR / "meta.properties")),
    ):
        assert answer.keys() == type(answer).__annotations__.keys(), type(answer)


def test_answers_survive_pickling():
    rows = pickle.loads(pickle.dumps(original := rs.groups(LOGDIR)))
    assert (rows, rows.report, rows.to_arrow()) == (original, original.report, original.to_arrow())
