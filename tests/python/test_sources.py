import gzip
import io
import mmap
import os
import shutil
import threading

import pytest

import corpus
import peers
import recordscope as rs
from corpus import SEGMENT

DATA = peers.many(peers.batch([(1, b"k", bytes(1000), [])]), 2000)
OFFSETS = list(range(2000))


class Trickle:
    """Has nothing but `read`, which returns few bytes."""

    def __init__(self, data):
        self.file = io.BytesIO(data)

    def read(self, size):
        return self.file.read(min(size, 777))


def mapped(data):
    memory = mmap.mmap(-1, len(data))
    memory.write(data)
    return memory


def after_a_prefix(data):
    file = io.BytesIO(b"prefix" + data)
    file.read(6)
    return file


def gzipped(data):
    return gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(data)))


@pytest.mark.parametrize(
    "make", [bytes, bytearray, memoryview, mapped, io.BytesIO, after_a_prefix, gzipped, Trickle]
)
def test_every_kind_of_source_can_be_scanned_twice_at_once(make):
    log = rs.open(make(DATA))
    pairs = zip(log.records(), log.batches(), strict=True)
    assert [(r.offset, batch.base_offset) for r, batch in pairs] == [(n, n) for n in OFFSETS]
    assert log.findings == []
    assert log.to_arrow(decode=False).num_rows == len(OFFSETS)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_can_be_scanned_twice(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[DATA], daemon=True).start()
    log = rs.open(pipe)
    assert corpus.offsets(log.records()) == corpus.offsets(log.records()) == OFFSETS


def test_a_file_object_is_read_only_as_far_as_needed():
    file = io.BytesIO(DATA)
    assert next(rs.open(file).records()).offset == 0
    assert file.tell() < len(DATA) / 2


def test_a_mutable_buffer_is_read_as_it_was_when_opened():
    buffer = bytearray(DATA)
    records = rs.open(buffer).records()
    next(records)
    buffer.clear()
    assert corpus.offsets(records) == OFFSETS[1:]


def test_what_a_file_object_raises_comes_through():
    class Failing(io.BytesIO):
        def read(self, size):
            if size:
                raise LookupError("the bucket is gone")
            return b""

    with pytest.raises(LookupError, match="the bucket is gone"):
        list(rs.open(Failing(), on_error="skip").records())


def test_an_unreadable_path_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no \.log file"):
        rs.open(tmp_path)
    path = tmp_path / "gone.log"
    with pytest.raises(FileNotFoundError) as raised:
        rs.open(path)
    assert raised.value.filename == str(path)
    log = rs.open(shutil.copy(SEGMENT, path))
    path.unlink()
    with pytest.raises(FileNotFoundError, match=r"gone\.log"):
        list(log.records())


@pytest.mark.parametrize(("source", "message"), [(io.StringIO(), '"rb"'), (7, "not int")])
def test_other_sources_are_refused(source, message):
    with pytest.raises(TypeError, match=message):
        rs.open(source)
