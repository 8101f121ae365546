"""URLs and globs: a real S3 server and a web server on loopback, and this machine's files."""

import functools
import http.server
import shutil
import threading

import duckdb
import fsspec
import pytest

import peers
import recordscope as rs
from corpus import DATA, SEGMENT, read_lines

BROKER = DATA / "logdir/broker-1"
CONSUMED = read_lines("logdir/expected/consumed.jsonl")


def offsets(log, **filters):
    return [record.offset for record in log.records(**filters)]


def consumed(topic, isolation="read_uncommitted"):
    lines = (it for it in CONSUMED if (it["topic"], it["isolation"]) == (topic, isolation))
    return [
        offset
        for line in sorted(lines, key=lambda it: it["partition"])
        for offset in line["offsets"]
    ]


@pytest.mark.filterwarnings("ignore:aborted-left-out", "ignore:open-transaction")
def test_a_bucket_reads_as_the_directory_does(s3):
    log = rs.open("s3://logs/broker-1", storage_options=s3.options)
    whole = {"decode": False, "isolation": "read_uncommitted"}
    assert log.to_arrow(**whole).equals(rs.open(BROKER).to_arrow(**whole))
    with pytest.warns(rs.DataWarning, match="open-transaction"):
        committed = offsets(log, topic="payments", isolation="read_committed")
    assert committed == consumed("payments", "read_committed")
    assert duckdb.sql("select count(*) from log where topic = 'events'").fetchall() == [
        (len(consumed("events")),)
    ]


@pytest.mark.parametrize(
    "path", ["trimmed-0", "trimmed-0/", "trim*", "trimmed-?/*.log", "trimmed-0/*"]
)
def test_a_partition_honours_the_checkpoint_beside_it(s3, path):
    remote = rs.open(f"s3://logs/broker-1/{path}", storage_options=s3.options)
    for log in remote, rs.open(f"{BROKER}/{path}"):
        assert offsets(log) == consumed("trimmed")
        assert {record.topic for record in log.records()} == {"trimmed"}
        assert offsets(log, include_deleted=True)[0] < consumed("trimmed")[0]


def test_a_glob_takes_only_its_matches(s3):
    for root, options in (BROKER, None), ("s3://logs/broker-1", s3.options):
        assert offsets(rs.open(f"{root}/events-*", storage_options=options)) == consumed("events")
        with pytest.raises(FileNotFoundError, match="nothing-"):
            rs.open(f"{root}/nothing-*", storage_options=options)


def test_a_name_with_brackets_is_not_a_glob(tmp_path):
    path = shutil.copy(SEGMENT, tmp_path / "copy[1].log")
    assert offsets(rs.open(path)) == offsets(rs.open(SEGMENT))


def test_a_scan_makes_few_large_requests_and_a_lookup_small_ones(s3):
    data = peers.many(peers.batch([(1, None, bytes(100_000), [])]), 600)
    s3.system.pipe("logs/large-0/00000000000000000000.log", data)
    log = rs.open("s3://logs/large-0", storage_options=s3.options)
    with s3.ranges() as ranges:
        assert offsets(log, limit=1) == [0]
    assert sum(map(len, ranges)) <= 1 << 20
    with s3.ranges() as ranges:
        assert offsets(log) == list(range(600))
    assert 2 <= len(ranges) <= 5
    assert sum(map(len, ranges)) <= len(data)


def test_the_tail_of_an_object_without_an_index_is_found_from_its_end(s3):
    data = peers.many(peers.batch([(1, None, bytes(10_000), [])]), 4000)
    s3.system.pipe("logs/lone.log", data)
    log = rs.open("s3://logs/lone.log", storage_options=s3.options)
    with s3.ranges() as ranges:
        assert offsets(log, tail=5) == list(range(3995, 4000))
    assert sum(map(len, ranges)) < len(data) / 4


def test_a_sample_costs_a_megabyte_and_only_once(s3):
    data = peers.many(peers.batch([(1, None, bytes(10_000), [])]), 3000)
    s3.system.pipe("logs/sampled-0/00000000000000000000.log", data)
    log = rs.open("s3://logs/sampled-0", storage_options=s3.options)
    record = next(log.records(limit=1))
    with s3.ranges() as ranges:
        assert record.decode() == bytes(10_000)
        assert log.to_arrow(limit=5).num_rows == 5
    assert 1 << 19 < sum(map(len, ranges)) <= 1 << 20


def test_an_object_is_recognised_by_its_content(s3):
    capture = DATA / "captures/kcat.pcap"
    s3.system.pipe("logs/some-object", capture.read_bytes())
    log = rs.open("s3://logs/some-object", storage_options=s3.options)
    assert log.to_arrow().equals(rs.open(capture).to_arrow())


def test_an_object_that_is_deleted_after_the_listing_is_a_finding(s3):
    s3.system.put(str(BROKER / "events-0"), "logs/expiring/events-0", recursive=True)
    log = rs.open("s3://logs/expiring/events-0", storage_options=s3.options, on_error="skip")
    s3.system.rm("logs/expiring/events-0/00000000000000000000.log")
    assert 0 < len(offsets(log)) < len(offsets(rs.open(BROKER / "events-0")))
    assert [finding.code for finding in log.findings] == ["file-changed"]


def test_missing_things_are_os_errors(s3):
    for url in "s3://logs/nothing", "s3://no-such-bucket/a-0":
        with pytest.raises(FileNotFoundError):
            rs.open(url, storage_options=s3.options)
    with pytest.raises(TypeError, match="for a URL"):
        rs.open(SEGMENT, storage_options=s3.options)


def test_other_file_systems(tmp_path):
    expected = offsets(rs.open(BROKER / "events-0"))
    fsspec.filesystem("memory").put(str(BROKER / "events-0"), "/events-0", recursive=True)
    archive = shutil.make_archive(tmp_path / "logs", "zip", BROKER, "events-0")
    for url in "memory://events-0", (BROKER / "events-0").as_uri(), f"zip://events-*::{archive}":
        assert offsets(rs.open(url)) == expected, url


def test_a_web_server_without_ranges_and_a_signed_url():
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=SEGMENT.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        log = rs.open(f"http://127.0.0.1:{server.server_port}/{SEGMENT.name}?signature=dummy")
        assert offsets(log) == offsets(rs.open(SEGMENT))
        assert "dummy" not in repr(log)
        server.shutdown()
