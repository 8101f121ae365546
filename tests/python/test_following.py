"""Records are shown as they arrive: in a file that a broker appends to, and on a pipe."""

import queue
import select
import struct
import subprocess
import threading
from contextlib import contextmanager

import pytest
from kafka.record.default_records import DefaultRecordBatchBuilder

import peers
import recordscope as rs
from corpus import CLI

PATIENCE = 60


def batch(offset, count=1):
    return peers.batch([(1, b"k", b'{"n": %d}' % (offset + n), []) for n in range(count)], offset)


def append(folder, base, data):
    with (folder / f"{base:020}.log").open("ab") as file:
        file.write(data)


class Listing:
    def __init__(self, process):
        self.process, self.lines = process, queue.Queue()
        self.reader = threading.Thread(target=lambda: list(map(self.lines.put, process.stdout)))
        self.reader.start()

    def shows(self, *expected):
        assert [self.lines.get(timeout=PATIENCE).decode().strip() for _ in expected] == list(
            expected
        )

    def end(self):
        """The exit status and standard error, once it has ended by itself with no more lines."""
        status = self.process.wait(PATIENCE)
        self.reader.join()
        assert self.lines.empty()
        return status, self.process.stderr.read().decode()


@contextmanager
def listing(*words):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*CLI, "records", *words, "-f", r"%o\n"], bufsize=0, **pipes) as process:
        listed = Listing(process)
        try:
            yield listed
        finally:
            process.kill()
            listed.reader.join()


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "orders-0").mkdir()
    append(folder, 0, batch(0, 3))
    return folder


def test_a_condition_warns_without_waiting_for_an_end(folder):
    with listing(folder, "--follow", "--where", "value.m = 1") as listed:
        assert select.select([listed.process.stderr], [], [], PATIENCE)[0]
        assert b"field-not-found" in listed.process.stderr.readline()


@pytest.mark.parametrize("given", ["..", ".", f"{0:020}.log"])
def test_it_goes_on_across_half_written_batches_rolls_and_retention(folder, given):
    with listing(folder / given, "--follow", "--tail", "1", "--limit", "5") as listed:
        listed.shows("2")
        append(folder, 0, batch(3) + batch(4)[:70])
        listed.shows("3")
        append(folder, 0, batch(4)[70:])
        append(folder, 5, b"")
        listed.shows("4")
        append(folder, 5, batch(5))
        listed.shows("5")
        (folder / f"{0:020}.log").unlink()
        append(folder, 6, batch(6, 2))
        listed.shows("6")
        assert listed.end() == (0, "")


def test_an_append_during_a_round_is_no_warning(folder):
    count = 100_000
    append(folder, 0, b"".join(batch(offset, 1000) for offset in range(3, count, 1000)))
    words = "records", folder, "--follow", "--threads=1", f"--limit={count + 4}", "-f", r"%o\n"
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*CLI, *words], bufsize=0, **pipes) as process:
        # The full pipe holds it inside its first round.
        assert process.stdout.readline() == b"0\n"
        append(folder, 0, batch(count + 3))
        lines, errors = process.communicate(timeout=PATIENCE)
    assert (lines.split()[-1], errors) == (b"%d" % (count + 3), b"")


def test_a_new_partition_and_a_condition(folder):
    with listing(folder.parent, "--follow", "--where", "value.n in (1, 8)") as listed:
        listed.shows("1")
        (other := folder.with_name("orders-1")).mkdir()
        append(other, 7, batch(7, 3))
        listed.shows("8")


def test_a_truncation_ends_it_with_an_error(folder):
    with listing(folder, "--follow") as listed:
        listed.shows("0", "1", "2")
        (folder / "new").write_bytes(batch(0, 1) + batch(1, 5))
        (folder / "new").replace(folder / f"{0:020}.log")
        status, errors = listed.end()
        assert (status, "cut back or replaced" in errors) == (1, True)


def test_records_that_retention_overtakes_are_an_error(folder):
    with listing(folder, "--follow", "--limit", "4") as listed:
        listed.shows("0", "1", "2")
        (folder / f"{0:020}.log").unlink()
        (folder / "new").write_bytes(batch(9))
        (folder / "new").replace(folder / f"{9:020}.log")
        listed.shows("9")
        status, errors = listed.end()
        assert (status, "offsets 3 to 8" in errors) == (1, True)


def test_read_committed_waits_for_the_marker(tmp_path):
    builder = DefaultRecordBatchBuilder(2, 0, True, 7, 0, 0, 1 << 20)
    builder.append(0, 1, None, b"paid", [])
    data = peers.renumbered(builder.build(), 1)
    marker = DefaultRecordBatchBuilder(2, 0, True, 7, 0, -1, 1 << 20)
    marker.append(0, 1, struct.pack(">hh", 0, 1), struct.pack(">hi", 0, 0), [])
    checked = b"\0\x30" + marker.build()[23:]
    marker = struct.pack(">qiibI", 3, len(checked) + 9, 0, 2, peers.calc_crc32c(checked)) + checked
    (folder := tmp_path / "orders-0").mkdir()
    append(folder, 0, batch(0) + data + batch(2))
    with listing(folder, "--follow", "--isolation", "read_committed", "--limit", "3") as listed:
        listed.shows("0")
        with pytest.raises(queue.Empty):
            listed.lines.get(timeout=0.5)
        append(folder, 0, marker)
        listed.shows("1", "2")
        assert listed.end() == (0, "")


def test_python_follows_too(folder):
    records = rs.open(folder).records(follow=True, from_offset=2)
    assert next(records).offset == 2
    append(folder, 3, batch(3))
    assert next(records).decode("value") == {"n": 3}
    with pytest.raises(ValueError, match="follow takes the path"):
        rs.open(batch(0)).records(follow=True)


@pytest.mark.parametrize("threads", ["1", "4"])
def test_a_pipe_shows_each_batch_as_it_arrives(threads):
    with listing("-", "--threads", threads) as listed:
        for offset in range(30):
            listed.process.stdin.write(batch(offset))
            listed.shows(str(offset))
        listed.process.stdin.close()
        assert listed.end() == (0, "")
