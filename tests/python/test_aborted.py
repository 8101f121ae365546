"""Aborted records: tables leave them out, and `records` marks them."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import recordscope as rs
from corpus import DATA

pytestmark = pytest.mark.filterwarnings("ignore::recordscope.DataWarning")

PAYMENTS = DATA / "logdir/broker-1/payments-0"
MARKS = {record.offset: record.transaction for record in rs.open(PAYMENTS).records()}
KEPT = [offset for offset, mark in MARKS.items() if mark != "aborted"]


def test_records_are_marked():
    assert set(MARKS.values()) == {None, "committed", "aborted", "open"}
    assert len(MARKS) - len(KEPT) == 21
    log = rs.open(PAYMENTS)
    batches = [batch for batch in log.batches() if not batch.control]
    assert {it.offset: it.transaction for batch in batches for it in batch.records} == MARKS
    [aborted] = log.records(from_offset=51, limit=1)
    assert repr(aborted).endswith("transaction='aborted')")
    assert "aborted" in aborted._repr_html_()


def test_a_refused_record_is_marked():
    record = next(rs.open(DATA / "captures/errors.pcap").records())
    assert (record.refused, record.transaction) == ("MESSAGE_TOO_LARGE", None)
    assert "MESSAGE_TOO_LARGE" in record._repr_html_()


@pytest.mark.parametrize(
    "read",
    [
        lambda log: log.to_arrow()["offset"].to_pylist(),
        lambda log: log.to_arrow(decode=False)["offset"].to_pylist(),
        lambda log: log.to_pandas()["offset"].to_list(),
        lambda log: log.to_polars()["offset"].to_list(),
        lambda log: log.scan_polars().select("offset").collect()["offset"].to_list(),
        lambda log: pa.table(log)["offset"].to_pylist(),
    ],
)
def test_tables_leave_out_aborted_records(read):
    assert read(rs.open(PAYMENTS)) == KEPT


def test_the_column_or_an_isolation_keeps_them():
    log = rs.open(PAYMENTS)
    assert "transaction" not in log.to_arrow().column_names
    table = log.to_arrow(columns=["offset", "transaction"])
    assert dict(zip(*table.to_pydict().values(), strict=True)) == MARKS
    assert log.to_arrow(schema=table.schema) == table
    assert log.to_arrow(isolation="read_uncommitted").num_rows == len(MARKS)
    assert log.to_arrow(columns=["transaction"], isolation="skip_aborted").num_rows == len(KEPT)


def test_only_a_raw_export_keeps_them(tmp_path):
    log = rs.open(PAYMENTS)
    assert log.export(tmp_path / "typed.parquet") == len(KEPT)
    assert pq.read_table(tmp_path / "typed.parquet")["offset"].to_pylist() == KEPT
    assert log.export(tmp_path / "raw.parquet", decode=False) == len(MARKS)


def test_a_cut_keeps_them_aborted():
    cut = rs.open(rs.cut(PAYMENTS, from_offset=51, limit=2))
    assert [(it.offset, it.transaction) for it in cut.records()] == [
        (51, "aborted"),
        (52, "aborted"),
    ]
