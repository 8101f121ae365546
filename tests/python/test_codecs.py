"""Framings that the corpus lacks, made by the codecs' own libraries."""

import gzip
import struct

import lz4.frame
import pytest
import snappy
import zstandard

import peers
import recordscope as rs

RECORDS = [(n, b"key-%d" % n, b"value-%d " % (n % 7) * 60, [("h", b"%d" % n)]) for n in range(400)]
SKIPPABLE = struct.pack("<II", 0x184D2A53, 5) + b"extra"


def in_parts(compress, between=b""):
    def transform(body):
        return between.join(compress(body[at : at + 70_001]) for at in range(0, len(body), 70_001))

    return transform


def zstd_stream(body):
    stream = zstandard.ZstdCompressor(write_checksum=True).compressobj()
    return stream.compress(body) + stream.flush()


def lz4_with_everything(body):
    options = {"block_checksum": True, "content_checksum": True, "store_size": True}
    return lz4.frame.compress(body, block_size=lz4.frame.BLOCKSIZE_MAX64KB, **options)


@pytest.mark.parametrize(
    ("codec", "compress"),
    [
        pytest.param("gzip", in_parts(gzip.compress), id="gzip members"),
        pytest.param("snappy", snappy.compress, id="raw snappy"),
        pytest.param("lz4", lz4_with_everything, id="lz4 linked blocks with optional fields"),
        pytest.param("zstd", in_parts(zstd_stream), id="zstd frames without content size"),
        pytest.param("zstd", in_parts(zstd_stream, SKIPPABLE), id="zstd skippable frames"),
    ],
)
def test_a_framing_is_read_whole_and_refused_when_cut(codec, compress):
    plain = peers.batch(RECORDS)
    records = rs.open(peers.with_body(plain, codec, compress)).records()
    assert [(r.timestamp, r.key, r.value, r.headers) for r in records] == RECORDS
    cut = peers.with_body(plain, codec, lambda body: compress(body)[:-3])
    assert [finding.code for finding in rs.open(cut).findings] == ["bad-compression"]
