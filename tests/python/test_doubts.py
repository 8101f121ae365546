"""A program that only asks for records still hears of each doubt that they are all there."""

import shutil

import pytest

import recordscope as rs
from corpus import DATA

BROKER = DATA / "logdir/broker-1"
READS = [lambda log: list(log.records()), lambda log: log.to_arrow()]


def codes(caught):
    return [warning.message.finding.code for warning in caught]


def remove_second_segment(folder):
    """Returns the offsets that it held."""
    _, lost, after, *_ = sorted(folder.glob("*.log"))
    for file in folder.glob(f"{lost.stem}.*"):
        file.unlink()
    return int(lost.stem), int(after.stem) - 1


@pytest.mark.parametrize("read", READS)
def test_a_lost_segment_is_an_error_where_the_directory_rules_out_compaction(tmp_path, read):
    broker = shutil.copytree(BROKER, tmp_path / "broker")
    lost = remove_second_segment(broker / "events-0")
    with pytest.raises(rs.DataError) as raised:
        read(rs.open(broker / "events-0"))
    finding = raised.value.finding
    assert (finding.code, finding.first_offset, finding.last_offset) == ("missing-offsets", *lost)


@pytest.mark.parametrize("read", READS)
def test_and_a_warning_where_nothing_does(tmp_path, read):
    folder = shutil.copytree(BROKER / "events-0", tmp_path / "events-0")
    first, last = remove_second_segment(folder)
    with pytest.warns(rs.DataWarning) as caught:
        records = read(rs.open(folder))
    assert codes(caught) == ["missing-offsets"]
    assert len(records) == len(read(rs.open(BROKER / "events-0"))) - (last - first + 1)


def test_a_committed_read_says_what_holds_it_back():
    with pytest.warns(rs.DataWarning) as caught:
        list(rs.open(BROKER / "payments-0").records(isolation="read_committed"))
    assert set(codes(caught)) == {"open-transaction"}


def test_a_committed_read_says_that_the_high_watermark_is_behind(tmp_path):
    broker = shutil.copytree(BROKER, tmp_path / "broker")
    (broker / "replication-offset-checkpoint").write_text("0\n1\nevents 0 20\n")
    (broker / ".kafka_cleanshutdown").unlink(missing_ok=True)
    with pytest.warns(rs.DataWarning) as caught:
        list(rs.open(broker / "events-0").records(isolation="read_committed"))
    assert codes(caught) == ["stale-high-watermark"]


def test_a_table_does_not_choose_between_diverged_replicas(tmp_path):
    for broker, value in [("a", "ours"), ("b", "theirs")]:
        folder = tmp_path / broker / "orders-0"
        folder.mkdir(parents=True)
        (folder / f"{0:020}.log").write_bytes(rs.build([{"value": value, "timestamp": 0}]))
    for source in [tmp_path, f"{tmp_path}/*/orders-0/*.log"]:
        with pytest.raises(rs.RefusalError) as raised:
            rs.open(source).to_arrow()
        assert raised.value.finding.code == "replicas-diverged"
