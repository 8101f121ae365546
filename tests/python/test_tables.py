"""Tables in the libraries that take them, and from the places that payloads come from."""

import io
import json
import pickle
import sys

import confluent_kafka
import duckdb
import kafka.consumer.fetcher
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from aiokafka.structs import ConsumerRecord

import corpus
import peers
import recordscope as rs
from corpus import DATA, GOOD
from framing import FRAMING, REGISTRY, unbase64
from tables import log_of

TOPICS = ["deliveries", "orders", "shipments", "trays"]
CAPTURES = [
    path
    for path in sorted(DATA.glob("captures/*.pcap*"))
    if (DATA / f"captures/expected/{path.stem}.expected.jsonl").exists()
]
BROKEN = DATA / "damaged/v2-none.flip-crc.log"


def topic(name, **options):
    return rs.open(FRAMING / f"topics/{name}.log", schemas=REGISTRY, **options)


class Counting(io.BytesIO):
    taken = 0

    def read(self, size=-1):
        block = super().read(size)
        self.taken += len(block)
        return block


@pytest.mark.parametrize("name", TOPICS)
def test_every_library_gets_the_same_rows_again_and_again(name):
    log = topic(name)
    table = log.to_arrow()
    for _ in range(2):
        assert pa.table(log) == table
        assert pl.DataFrame(log).equals(pl.from_arrow(table))
        assert duckdb.sql("from log").to_arrow_table() == duckdb.from_arrow(table).to_arrow_table()
        assert duckdb.sql("select count(*) from log").fetchall() == [(len(table),)]
    assert log.to_polars().equals(log.scan_polars().collect())
    assert pa.Table.from_pandas(log.to_pandas())["value"] == table["value"]


def test_no_library_is_needed_but_the_one_that_is_used():
    script = f"""
import sys
class Absent:
    def find_spec(name, path=None, target=None):
        if name in ("pyarrow", "pandas"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent)
import duckdb, recordscope as rs
log = rs.open({str(FRAMING / "topics/orders.log")!r}, schemas={str(REGISTRY)!r})
print(len(log.to_polars()), log.scan_polars().collect().height, duckdb.sql("from log").shape[0])
log.to_arrow()
"""
    ran = corpus.run([sys.executable, "-c", script], text=True)
    assert ran.stdout == "72 72 72\n"
    assert "pip install 'recordscope[arrow]'" in ran.stderr


def test_a_table_for_pyarrow_does_not_import_pandas():
    script = f"""
import sys, recordscope as rs
table = rs.open({str(FRAMING / "topics/orders.log")!r}).to_arrow(decode=False)
print(len(rs.decode_column(table["value"]).to_arrow()), "pandas" in sys.modules)
"""
    assert corpus.run([sys.executable, "-c", script], text=True).stdout == "72 False\n"


@pytest.mark.parametrize("path", GOOD, ids=lambda path: path.stem)
def test_decoding_any_good_file_keeps_its_rows_and_batches_are_a_table(path):
    log = rs.open(path)
    table = log.to_arrow(control=True, isolation="read_uncommitted")
    table.validate(full=True)
    expected = corpus.expected_records(path, control=True)
    assert table["offset"].to_pylist() == [record["offset"] for record in expected]
    assert pa.table(log.batches()) == log.batches().to_arrow()
    batches, lines = log.batches().to_arrow(), corpus.expected_batches(path)
    for name in corpus.BATCH_FIELDS:
        column = (
            batches[name].cast("int64") if name.endswith(("stamp", "horizon")) else batches[name]
        )
        found = column.fill_null(-1) if name == "max_timestamp" else column
        assert found.to_pylist() == [line[name] for line in lines]
    assert batches["record_count"].to_pylist() == [len(line["records"]) for line in lines]


@pytest.mark.parametrize("path", CAPTURES, ids=lambda path: path.stem)
def test_a_capture_gives_its_expected_rows(path):
    lines = corpus.read_lines(f"captures/expected/{path.stem}.expected.jsonl")
    log = rs.open(path, on_error="skip")
    table = log.to_arrow(decode=False, control=True, isolation="read_uncommitted")
    if path.stem == "mid-connection-fetch":
        # It has only the topic's id.
        lines = [line | {"topic": None} for line in lines]
    for name in "api", "api_version", "client_id", "topic", "partition", "offset":
        assert table[name].to_pylist() == [line[name] for line in lines], name
    assert table["value"].to_pylist() == [unbase64(line["value"]) for line in lines]


def test_columns_choose_and_order_and_a_wrong_name_lists_the_right_ones():
    log = topic("shipments")
    table = log.to_arrow(columns=["value.origin.name", "offset", "value.origin"])
    assert table.column_names == ["value.origin.name", "offset", "value.origin"]
    assert table["value.origin"] == log.to_arrow()["value"].flatten()[1]
    assert log.to_arrow(columns=[]).num_rows == 40
    with pytest.raises(ValueError, match=r"no column `ofset`; there are topic, partition, offset"):
        log.table(columns=["ofset"])
    with pytest.raises(ValueError, match=r"there are value\.origin\.name, value\.origin\.lat"):
        log.to_arrow(columns=["value.origin.nam"])
    with pytest.raises(ValueError, match="`offset` is Int64"):
        log.table(schema=pa.schema([("offset", pa.string())]))


def test_the_error_column_is_the_same_whichever_others_are_shown():
    log = topic("deliveries")
    assert log.to_arrow(columns=["error"])["error"] == log.to_arrow()["error"]


def test_a_stream_reads_twice_only_to_learn_types():
    data = peers.many(peers.batch([(1, b"k", b'{"a": "%s"}' % (b"x" * 4000), [])]), 1000)
    schema = rs.open(data).to_arrow().schema
    for options, passes in [({}, 2), ({"columns": ["offset"]}, 1), ({"schema": schema}, 1)]:
        file = Counting(data)
        assert len(pa.table(rs.open(file).table(**options))) == 1000
        assert round(file.taken / len(data)) == passes


def test_polars_pushes_down_columns_and_a_limit():
    data = peers.many(peers.batch([(1, b"k", b'{"a": "%s"}' % (b"x" * 4000), [])]), 2000)
    file, schema = Counting(data), rs.open(data).to_arrow(limit=1).schema
    lazy = rs.open(file).scan_polars(schema=schema)
    assert lazy.select("offset").head(3).collect()["offset"].to_list() == [0, 1, 2]
    assert file.taken < len(data) / 3
    odd = pl.col("offset") % 2 == 1
    assert lazy.filter(odd).head(2).select("offset").collect()["offset"].to_list() == [1, 3]
    assert lazy.head(4).filter(odd).select("key").collect()["key"].to_list() == ["k", "k"]
    assert lazy.select(pl.len()).collect().item() == 2000


@pytest.mark.parametrize("threads", [1, 3])
def test_chunks_are_large_and_in_order(threads):
    one = peers.batch([(1, None, b'{"l": [%d]}' % at if at % 3 else None, []) for at in range(999)])
    data = b"".join(peers.renumbered(one, at * 999) for at in range(150))
    table = rs.open(data, threads=threads).to_arrow(columns=["offset", "value.l"])
    assert table["offset"].to_pylist() == list(range(150 * 999))
    assert table["value.l"].to_pylist() == [[at] if at % 3 else None for at in range(999)] * 150
    assert table["offset"].num_chunks in (2, 3)


def test_latest_per_key_is_what_compaction_leaves(tmp_path):
    keys, values = [b"a", b"b", None, b"a", b"c", b"b"], [b"1", b"2", b"3", b"4", b"5", None]
    records = [(1, key, value, []) for key, value in zip(keys, values, strict=True)]
    for partition, count in (0, 6), (1, 2):
        (folder := tmp_path / f"users-{partition}").mkdir()
        (folder / f"{0:020}.log").write_bytes(peers.batch(records[:count]))
    log, columns = rs.open(tmp_path), ["partition", "key", "value"]

    def rows(**options):
        table = log.to_arrow(latest_per_key=True, columns=columns, **options)
        return [tuple(row.values()) for row in table.to_pylist()]

    assert rows() == [(0, "a", "4"), (0, "c", "5"), (1, "a", "1"), (1, "b", "2")]
    assert rows(partition=0, to_offset=3) == [(0, "b", "2"), (0, "a", "4")]
    assert log.scan_polars(latest_per_key=True).head(1).collect()["value"].to_list() == ["4"]


def test_damage_raises_in_every_way_of_reading_unless_it_is_skipped(tmp_path):
    log = rs.open(BROKEN)
    for read in log.to_arrow, log.to_polars, lambda: pa.table(log), log.batches().to_arrow:
        with pytest.raises(rs.DataError, match="crc-mismatch"):
            read()
    with pytest.raises(pa.ArrowException, match="crc-mismatch"):
        pa.table(log.table(decode=False))
    with pytest.raises(rs.DataError):
        log.export(tmp_path / "out.parquet")
    assert not list(tmp_path.iterdir())
    intact = corpus.offsets(log.records(on_error="skip"))
    assert pa.table(log.table(on_error="skip"))["offset"].to_pylist() == intact


def test_a_cut_off_end_warns_once():
    with pytest.warns(rs.DataWarning) as warned:
        pa.table(rs.open(DATA / "damaged/v2-none.cut-body.log"))
    assert len(warned) == 1


def test_findings_and_other_rows_are_tables():
    findings = rs.open(BROKEN).findings
    assert findings.to_arrow().to_pylist() == findings
    assert findings.to_pandas()["code"].tolist() == ["crc-mismatch"]
    assert rs.open(corpus.SEGMENT).findings.to_arrow().schema == findings.to_arrow().schema
    rows = rs.Rows([{"time": 5, "errors": ["x"]}, {"time": None}], times=["time"]).to_polars()
    assert rows.schema == {"time": pl.Datetime("ms", "UTC"), "errors": pl.List(pl.String)}


@pytest.mark.parametrize("name", TOPICS)
def test_an_export_reads_back_as_the_table(name, tmp_path):
    log = topic(name)
    table = log.to_arrow()
    assert log.export(tmp_path / "t.parquet") == log.export(tmp_path / "t.arrow") == len(table)
    assert pa.ipc.open_file(tmp_path / "t.arrow").read_all() == table
    assert pq.read_table(tmp_path / "t.parquet").cast(table.schema) == table
    assert len(pl.read_parquet(tmp_path / "t.parquet")) == len(table)
    assert duckdb.sql(f"from '{tmp_path}/t.parquet'").shape == table.shape
    with pytest.raises(FileExistsError):
        log.export(tmp_path / "t.arrow")


def test_a_large_export_is_whole(tmp_path):
    one = peers.batch([(1, b"%d" % at, b'{"n": %d}' % at, []) for at in range(1000)])
    log = rs.open(b"".join(peers.renumbered(one, at * 1000) for at in range(140)))
    for name, read in ("t.parquet", pq.read_table), ("t.arrow", pd.read_feather):
        log.export(tmp_path / name, columns=["value.n"])
        assert sum(pa.array(read(tmp_path / name)["value.n"]).to_pylist()) == 140 * 499_500


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        iter,
        pa.array,
        lambda values: pa.chunked_array([values[:7], values[7:]], pa.large_binary()),
        lambda values: pa.array([b"", *values], pa.binary_view())[1:],
        pl.Series,
        pd.Series,
        lambda values: pd.Series(values, range(9, 9 + len(values)), pd.ArrowDtype(pa.binary())),
    ],
)
def test_a_column_decodes_as_its_log_does(wrap):
    log = topic("deliveries")
    values = [record.value for record in log.records()]
    table = rs.decode_column(wrap([*values, None]), schemas=REGISTRY, topic="deliveries").to_arrow()
    assert table[:-1] == log.to_arrow(columns=table.column_names)
    assert set(table.to_pylist()[-1].values()) == {None}


def test_a_column_takes_ids_from_headers_and_refuses_what_is_no_payload():
    raw = topic("trays").to_arrow(decode=False)
    table = rs.decode_column(raw["value"], headers=raw["headers"], schemas=REGISTRY).to_arrow()
    assert table["value"] == topic("trays").to_arrow()["value"]
    assert len(rs.decode_column([]).to_arrow()) == 0
    for wrong in pa.array([1]), [1], b"one", raw:
        with pytest.raises(TypeError):
            rs.decode_column(wrong)


def test_messages_that_librdkafka_polled():
    """From its own mock cluster, which it starts on the loopback interface."""
    producer = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
    records = list(topic("trays").records())
    for r in records:
        producer.produce("trays", r.value, r.key, 0, timestamp=r.timestamp, headers=r.headers)
    assert producer.flush(30) == 0
    [broker] = producer.list_topics(timeout=30).brokers.values()
    settings = {"bootstrap.servers": f"{broker.host}:{broker.port}", "group.id": "test"}
    consumer = confluent_kafka.Consumer(settings | {"enable.partition.eof": True, "log_level": 0})
    consumer.assign([confluent_kafka.TopicPartition("trays", 0, 0)])
    messages = consumer.consume(len(records) + 1, timeout=30)
    consumer.close()
    assert messages[-1].error()
    table = rs.from_messages([None, *messages], schemas=REGISTRY).to_arrow()
    columns = ["timestamp", "key", "value", "headers", "value_schema_id"]
    # A poll's record types are in the order of their subjects, and a file's as they are met.
    assert table.select(columns).to_pylist() == topic("trays").to_arrow(columns=columns).to_pylist()
    assert table["offset"].to_pylist() == list(range(len(records)))


def kafka_python_record(**fields):
    kind = kafka.consumer.fetcher.ConsumerRecord
    return kind(**dict.fromkeys(kind._fields) | fields)


def aiokafka_record(**fields):
    sizes = {"serialized_key_size": -1, "serialized_value_size": -1}
    return ConsumerRecord(timestamp_type=0, checksum=None, **sizes, **fields)


@pytest.mark.parametrize("make", [kafka_python_record, aiokafka_record])
def test_messages_keep_their_order_through_partitions_gaps_and_a_seek(make):
    places = [("a", 0, 5), ("a", 0, 9), ("b", 1, 0), ("a", 0, 2**40), ("a", 0, 5), ("a", 0, 5)]
    messages = [
        make(
            topic=t,
            partition=p,
            offset=o,
            timestamp=o,
            key=None,
            value=b"%d" % at,
            headers=[("h", None)],
        )
        for at, (t, p, o) in enumerate(places)
    ]
    log = rs.from_messages({"one": messages[:2], "two": messages[2:]})
    assert [(r.topic, r.partition, r.offset) for r in log.records()] == places
    assert log.findings == []
    assert log.to_arrow(topic="a", from_offset=9)["value"].to_pylist() == ["1", "3"]
    assert log.to_arrow()["headers"][0].as_py() == [{"key": "h", "value": None}]


def test_text_exports_with_columns_have_the_tables_values(tmp_path):
    log = log_of([b'{"a": -1.5, "b": "=1+1", "c": {"d": [1]}}', b'{"b": ""}'])
    log.export(tmp_path / "t.csv", columns=["offset", "value.*"])
    assert (tmp_path / "t.csv").read_text().splitlines() == [
        "offset,value.a,value.b,value.c",
        '0,-1.5,"\'=1+1","{""d"":[1]}"',
        '1,,"",',
    ]
    rs.export(topic("shipments"), tmp_path / "t.jsonl", columns=["value.crates", "value.origin"])
    lines = [json.loads(line) for line in (tmp_path / "t.jsonl").read_text().splitlines()]
    values = [
        line["value"] or {} for line in corpus.read_lines("framing/topics/shipments.expected.jsonl")
    ]
    assert lines == [
        {f"value.{name}": it.get(name) for name in ("crates", "origin")} for it in values
    ]


def test_the_bytes_can_stand_beside_what_they_decode_to():
    log = rs.open(DATA / "framing/topics/orders.log", schemas=DATA / "framing/registry")
    table = log.to_arrow(columns=["*", "raw_value", "timestamp_type"])
    assert table.drop_columns(["raw_value", "timestamp_type"]).equals(log.to_arrow())
    assert table["raw_value"].to_pylist() == [record.value for record in log.records()]
    assert set(table["timestamp_type"].to_pylist()) == {"create"}


def test_the_head_of_a_lazy_frame_reads_only_its_own_records():
    data = rs.build([{"n": n} for n in range(50_000)] + [{"late": True}])
    frame = rs.open(data).scan_polars(columns=["value"])
    assert frame.head(2).collect().to_dicts() == [{"value": {"n": 0}}, {"value": {"n": 1}}]
    assert frame.head(1).select("value").collect().to_dicts() == [{"value": {"n": 0, "late": None}}]


@pytest.mark.parametrize("part", ["key", "value"])
def test_a_long_column_keeps_its_rows_however_it_is_held(part):
    texts = [
        None if n % 7 == 3 else f"fern {n}" * (1 if n % 9000 else 30_000) for n in range(40_000)
    ]
    column = pa.array(["skipped", *texts])[1:]
    pieces = [column[:0], column[:10], column[:0], column[10:]]
    for values in texts, column, pa.chunked_array(pieces), column.cast(pa.string_view()):
        table = rs.decode_column(values, part=part)
        assert table.to_arrow()[part].to_pylist() == texts
        assert pickle.loads(pickle.dumps(table)).to_arrow().equals(table.to_arrow())


def test_a_column_keeps_its_payloads_when_their_buffer_is_reused():
    buffer, ends = bytearray(b"fernmoss"), pa.array([0, 4, 8], pa.int32()).buffers()[1]
    column = pa.Array.from_buffers(pa.binary(), 2, [None, ends, pa.py_buffer(buffer)])
    table = rs.decode_column(column)
    buffer[:] = b"ivy-reed"
    assert table.to_arrow()["value"].to_pylist() == ["fern", "moss"]
