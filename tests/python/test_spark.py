"""The Spark data source, on a real cluster of two executors."""

import json
import os
import shutil
import sys

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql.functions import spark_partition_id

import peers
import recordscope as rs
from corpus import DATA, read_lines
from recordscope.spark import RecordscopeDataSource

pytestmark = [
    pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java 17 or later"),
    # py4j leaves its sockets to the garbage collector.
    pytest.mark.filterwarnings("ignore::ResourceWarning"),
    pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning"),
]
BROKER = DATA / "logdir/broker-1"
TOPICS = DATA / "framing/topics"
KAFKA_SOURCE = (
    "struct<key:binary,value:binary,topic:string,partition:int,offset:bigint,timestamp:timestamp,"
    "timestampType:int,headers:array<struct<key:string,value:binary>>>"
)


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        builder = SparkSession.builder.master("local-cluster[2,1,1024]")
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.task.maxFailures": "1",
            "spark.sql.warehouse.dir": os.fspath(folder),
            "spark.scheduler.minRegisteredResourcesRatio": "1",
        }
        session = builder.config(map=settings).getOrCreate()
        yield session
        session.stop()


def load(spark, path, **options):
    return spark.read.format("recordscope").options(**options).load(str(path))


def test_rows_equal_those_of_one_process(spark):
    frame = load(spark, BROKER / "[aebr]*", includeHeaders=True)
    assert frame.schema.simpleString() == KAFKA_SOURCE
    rows = frame.toArrow()
    log = rs.open(BROKER / "[aebr]*")
    expected = log.to_arrow(decode=False, isolation="read_uncommitted")
    assert rows.num_rows == expected.num_rows > 0
    for name in expected.column_names:
        own = [None if it == [] else it for it in expected[name].to_pylist()]
        assert rows[name].to_pylist() == own, name
    numbers = {"create": 0, "log_append": 1}
    batches = [batch for batch in log.batches() if not batch.control]
    types = [numbers[batch.timestamp_type] for batch in batches for _ in batch.records]
    assert rows["timestampType"].to_pylist() == types
    assert set(types) == {0, 1}
    # The driver counts as one.
    assert spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() == 3


def committed(topic, partition):
    wanted = topic, partition, "read_committed"
    lines = read_lines("logdir/expected/consumed.jsonl")
    [line] = [it for it in lines if (it["topic"], it["partition"], it["isolation"]) == wanted]
    return line["offsets"]


def test_transactions_that_span_tasks(spark):
    frame = load(spark, BROKER / "payments-0", isolation="read_committed", split_size=1000)
    rows = frame.select("offset", spark_partition_id().alias("task")).collect()
    assert [row.offset for row in rows] == committed("payments", 0)
    assert len({row.task for row in rows}) > len(list(BROKER.glob("payments-0/*.log")))


@pytest.mark.filterwarnings("ignore::recordscope.DataWarning")
@pytest.mark.parametrize("isolation", [None, "skip_aborted"])
def test_aborted_records_are_left_out_only_on_request(spark, isolation):
    options = {"isolation": isolation} if isolation else {}
    rows = load(spark, BROKER / "payments-0", split_size=1000, **options).select("offset").collect()
    records = rs.open(BROKER / "payments-0").records()
    kept = [it.offset for it in records if not (isolation and it.transaction == "aborted")]
    assert [row.offset for row in rows] == kept


def test_a_bucket(spark, s3):
    options = {"storage_options": json.dumps(s3.options), "kafka.isolation.level": "read_committed"}
    rows = load(spark, "s3://logs/broker-1/payments-1", **options).collect()
    assert [row.offset for row in rows] == committed("payments", 1)


@pytest.mark.parametrize("topic", ["orders", "shipments"])
def test_decoded_columns_of_a_segment_without_an_index(spark, topic):
    path, schemas = TOPICS / f"{topic}.log", TOPICS / "_schemas.log"
    frame = load(spark, path, schemas=schemas, split_size=2000)
    rows = frame.withColumn("task", spark_partition_id()).toArrow()
    assert len(set(rows["task"].to_pylist())) > 1
    log = rs.open(path, schemas=schemas)
    assert rows["value"].to_pylist() == [record.value for record in log.records()]
    expected = log.to_arrow()
    decoded = expected["value"].cast(rows["decoded_value"].type, safe=False)
    assert rows["decoded_value"].to_pylist() == decoded.to_pylist()
    assert decoded.null_count < len(decoded)
    for name in "value_schema_id", "error":
        assert rows[name].to_pylist() == expected[name].to_pylist()


@pytest.mark.filterwarnings("ignore::recordscope.DataWarning")
def test_conditions_select_as_in_one_process(spark):
    path, schemas = (
        DATA.parents[1] / "samples/poison-pills.log",
        DATA.parents[1] / "samples/schemas",
    )
    condition = "value.grams > 300 and value.depot in ('fern', 'yarrow')"
    expected = [it.offset for it in rs.open(path, schemas=schemas).records(where=condition)]
    frame = load(spark, path, schemas=schemas, where=condition, split_size=1000)
    assert [row.offset for row in frame.collect()] == expected != []
    spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
    try:
        frame = load(spark, path, schemas=schemas).filter(
            condition.replace("value.", "decoded_value.")
        )
        frame = frame.filter("timestamp > '2024-01-01' and offset is not null")
        assert [row.offset for row in frame.collect()] == expected
        scan = frame._jdf.queryExecution().executedPlan().collectLeaves().head()
        assert scan.metrics().apply("numOutputRows").value() == len(expected)
    finally:
        spark.conf.unset("spark.sql.python.filterPushdown.enabled")


def test_a_capture_is_one_task(spark):
    capture = DATA / "captures/acks-0.pcap"
    rows = load(spark, capture).collect()
    expected = rs.open(capture).to_arrow(decode=False).select(["offset", "value"]).to_pylist()
    assert [{"offset": row.offset, "value": bytes(row.value)} for row in rows] == expected


def test_damage_fails_the_job_unless_it_is_skipped(spark):
    path = DATA.parents[1] / "samples/damaged.log"
    with pytest.raises(PySparkException, match="crc-mismatch"):
        load(spark, path).collect()
    intact = rs.open(path, on_error="skip").to_arrow(decode=False)
    assert load(spark, path, on_error="skip", split_size=2000).count() == intact.num_rows


def test_a_misspelt_option_is_refused(spark):
    with pytest.raises(PySparkException, match="there is no option 'isolaton'"):
        load(spark, BROKER, isolaton="read_committed")


def test_a_time_past_sparks_last_is_null_and_does_not_wrap(tmp_path):
    kind = {"type": "long", "logicalType": "timestamp-millis"}
    schema = {"type": "record", "name": "R", "fields": [{"name": "until", "type": kind}]}
    (tmp_path / "1.json").write_text(json.dumps({"id": 1, "schema": json.dumps(schema)}))
    times = {1: b"\x02", 2**62: b"\xfe" + b"\xff" * 8 + b"\x01"}
    records = [(time, None, b"\0\0\0\0\1" + value, []) for time, value in times.items()]
    (tmp_path / "a.log").write_bytes(peers.batch(records))
    options = {"path": str(tmp_path / "a.log"), "schemas": str(tmp_path / "1.json")}
    source = RecordscopeDataSource(options)
    reader = source.reader(source.schema())
    [rows] = [rows for split in reader.partitions() for rows in reader.read(split)]
    assert rows["timestamp"].cast("int64").to_pylist() == [1000, None]
    assert rows["decoded_value"].field("until").cast("int64").to_pylist() == [1000, None]
    assert rows["error"].to_pylist() == [None, "column-misfit"]


def test_every_task_decodes_as_the_whole_topic_does(spark, tmp_path):
    # By themselves, the keys of the second partition would be text.
    keys = [[1, 20_000_000, 30_000_000], [1094861636]]
    for partition, numbers in enumerate(keys):
        (folder := tmp_path / f"ids-{partition}").mkdir()
        records = [(1, number.to_bytes(4, "big"), b"{}", []) for number in numbers]
        (folder / f"{0:020}.log").write_bytes(peers.batch(records))
    rows = load(spark, tmp_path, decode=True).collect()
    assert [row.decoded_key for row in rows] == keys[0] + keys[1]
    rows = load(spark, tmp_path, valueFormat="text").collect()
    assert [row.decoded_value for row in rows] == ["{}"] * 4


def test_offsets_are_those_of_the_kafka_source(spark):
    starts, ends = {"0": 300, "1": -2, "2": 99}, {"0": 302, "1": 1, "2": -1}
    bounds = {"startingOffsets": starts, "endingOffsets": ends}
    options = {name: json.dumps({"events": it}) for name, it in bounds.items()}
    rows = load(spark, BROKER / "events-*", **options).select("partition", "offset").collect()
    assert sorted(map(tuple, rows)) == [(0, 300), (0, 301), (1, 0), (2, 99), (2, 100)]
