"""The secrets of a metadata log stay hidden in a folder that passes for a topic."""

import shutil

import pytest

import recordscope as rs
from corpus import DATA

SEGMENT = DATA / "kafka4/broker-1/__cluster_metadata-0/00000000000000000000.log"
PASSWORD = b"dummy-key-password"


@pytest.fixture
def copy(tmp_path):
    (tmp_path / "broker-1").mkdir()
    return shutil.copy(SEGMENT, tmp_path / "broker-1")


@pytest.mark.parametrize("show_secrets", [False, True])
def test_a_record_has_its_secret_only_when_asked(copy, show_secrets):
    log = rs.open(copy, show_secrets=show_secrets)
    [offset] = (it.offset for it in rs.open(copy, show_secrets=True).records(grep="dummy-"))
    assert len(list(log.records(grep="dummy-"))) == show_secrets
    [record] = log.records(from_offset=offset, to_offset=offset)
    [batch] = log.batches(from_offset=offset, to_offset=offset)
    for value in record.value, b"".join(it.value for it in batch.records):
        assert (PASSWORD in value) == show_secrets
    assert ("[hidden" in repr(record)) != show_secrets
    assert ("dummy-" in record._repr_html_()) == show_secrets
    assert record.decode()["data"]["value"] == (PASSWORD.decode() if show_secrets else "[hidden]")


@pytest.mark.parametrize("wishes", [{"decode": False}, {"columns": ["raw_value"]}])
def test_a_raw_column_says_what_it_hides(copy, wishes):
    with pytest.warns(rs.DataWarning, match="secret"):
        assert "dummy-" not in str(rs.open(copy).to_arrow(**wishes).to_pylist())
    assert "dummy-" in str(rs.open(copy, show_secrets=True).to_arrow(**wishes).to_pylist())


def test_no_segment_is_written_with_a_secret_or_its_stand_in(copy):
    for write in rs.cut, rs.convert, lambda it, **more: rs.reframe(it, to="none", **more):
        with pytest.raises(rs.RefusalError, match="show_secrets"):
            write(copy)
        assert PASSWORD in write(copy, show_secrets=True)
        assert PASSWORD in write(rs.open(copy, show_secrets=True))
    assert PASSWORD not in rs.cut(copy, redact=True)
    for items in rs.open(copy).records(), rs.open(copy).batches():
        with pytest.raises(rs.RefusalError, match="hidden"):
            rs.build(items)
    assert rs.build(rs.open(copy, show_secrets=True).batches()) == SEGMENT.read_bytes()
