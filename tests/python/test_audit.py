"""`audit` finds exactly the faults that are planted, and none in sound topics."""

import json
import random
import struct
import zlib
from collections import Counter
from itertools import count

import pytest
from kafka.partitioner.default import murmur2

import recordscope as rs
from corpus import CLI, DATA, run
from mock_cluster import MockCluster

START, DAY = 1_700_000_000_000, 86_400_000
SEEDS = pytest.mark.parametrize("seed", range(4))


def java(key, partitions=3):
    return (murmur2(key) & 0x7FFFFFFF) % partitions


def orders(rng, records=1500, place=lambda key, _: java(key), keys=200):
    """The records of each partition. Every fifth value recurs, at other times."""
    partitions = {}
    for n in range(records):
        key = f"customer-{rng.randrange(keys)}".encode()
        value = {"order_id": n, "version": n} if n % 5 else {"state": rng.choice(["on", "off"])}
        record = {"key": key, "value": json.dumps(value), "timestamp": START + 10 * n}
        partitions.setdefault(place(key, n), []).append(record)
    return partitions


def batched(records, producer=-1, size=10):
    def batch(start):
        own = {"producer_id": producer, "producer_epoch": 0, "base_sequence": start}
        return {"records": records[start : start + size], **(own if producer >= 0 else {})}

    return [batch(start) for start in range(0, len(records), size)]


def write(root, partitions, topic="orders", per_segment=1000):
    for partition, batches in partitions.items():
        folder, offsets = root / f"{topic}-{partition}", count()
        folder.mkdir(parents=True)
        numbered = [
            it | {"records": [own | {"offset": next(offsets)} for own in it["records"]]}
            for it in batches
        ]
        for start in range(0, len(numbered), per_segment):
            some = numbered[start : start + per_segment]
            (folder / f"{some[0]['records'][0]['offset']:020}.log").write_bytes(rs.build(some))
    return root


def topic(seed, producer=-1, **options):
    rng = random.Random(seed)
    return rng, {at: batched(it, producer) for at, it in orders(rng, **options).items()}


def found(source, **options):
    return {(it.code, it["kind"]): it["count"] for it in rs.audit(source, **options).findings}


@SEEDS
@pytest.mark.parametrize("producer", [-1, 7])
def test_a_sound_topic_has_no_finding(tmp_path, seed, producer):
    root = write(tmp_path, topic(seed, producer)[1])
    report = rs.audit(root, identity="value.order_id", order_by="value.version")
    assert (list(report.findings), report.records, report.headline["tone"]) == ([], 1500, "good")
    assert report.topics[0]["partitioning"] == [{"partitioner": "murmur2", "partitions": 3}]
    assert found(root) == {}


@pytest.mark.parametrize("size", [1, 7])
@pytest.mark.parametrize("words", [1, 3])
def test_a_busy_producer_of_few_values_has_no_duplicates(size, words):
    rng = random.Random(size)
    records = [
        {"value": str(rng.randrange(words)), "timestamp": START + n // 9} for n in range(400)
    ]
    assert found(rs.build(batched(records, size=size))) == {}


@pytest.mark.parametrize(
    "path", ["logdir/broker-1", "kafka4/broker-1", "replicas/healthy/broker-1", "tiered"]
)
def test_real_directories_have_no_false_finding(path):
    """Their producers chose partitions and times freely, so those two findings are true."""
    log, expected, newest, places = rs.open(DATA / path, on_error="skip"), Counter(), {}, {}
    columns = ["topic", "partition", "raw_key", "timestamp", "transaction", "timestamp_type"]
    rows = (it.values() for it in log.to_arrow(columns=columns, decode=False).to_pylist())
    for name, partition, key, time, outcome, time_type in rows:
        if key is None or name.startswith("__") or outcome in ("aborted", "open"):
            continue
        places.setdefault((name, key), set()).add(partition)
        last = newest.setdefault((name, partition, key), time)
        expected["records-out-of-order"] += time < last and time_type == "create"
        newest[name, partition, key] = max(time, last)
    expected["key-on-several-partitions"] = sum(len(it) > 1 for it in places.values())
    counts = Counter()
    for finding in log.audit().findings:
        counts[finding.code] += finding.get("count", 0)
    assert +counts == +expected


@SEEDS
@pytest.mark.parametrize(
    ("kind", "producer", "change"),
    [
        ("retry-without-idempotence", -1, {}),
        ("repeated-sequence", 7, {}),
        ("new-producer", 7, {"producer_id": 8, "base_sequence": 0}),
    ],
)
def test_each_kind_of_duplicate(tmp_path, seed, kind, producer, change):
    rng, partitions = topic(seed, producer)
    at = rng.randrange(30)
    partitions[1].insert(at + 3, partitions[1][at] | change)
    (finding,) = rs.audit(write(tmp_path, partitions), identity="value.order_id").findings
    assert (finding.code, finding["kind"], finding["count"]) == ("duplicate-records", kind, 10)
    first = finding["examples"][0]
    assert (first["partition"], first["offset"]) == (1, 10 * (at + 3))
    assert first["text"].endswith(f"as in offset {10 * at}")


def test_a_retry_of_one_record_is_found_among_values_that_recur_slowly():
    records = [{"key": "door", "value": "open", "timestamp": START + 5003 * n} for n in range(50)]
    log = rs.build(batched([*records[:20], *records[19:]], size=1))
    assert found(log) == {("duplicate-records", "retry-without-idempotence"): 1}


def test_what_may_be_a_broadcast_is_noted_and_not_counted(tmp_path):
    batches = batched([{"value": f"{n}", "timestamp": START + n} for n in range(50)])
    report = rs.audit(write(tmp_path, {0: batches, 1: batches}))
    assert list(report.findings) == []
    assert report.notes[0].startswith("50 records of orders the same as an earlier one")


def test_a_retry_is_found_under_the_brokers_times(tmp_path):
    batches = batched([{"value": f"{n}", "timestamp": START + n} for n in range(50)])
    batches.insert(3, batches[1])
    stamped = [
        it | {"timestamp_type": "log_append", "max_timestamp": START + 99 + n}
        for n, it in enumerate(batches)
    ]
    root = write(tmp_path, {0: stamped})
    assert found(root) == {("duplicate-records", "retry-without-idempotence"): 10}


def test_the_same_identity_at_another_time_counts_only_if_it_is_named(tmp_path):
    _, partitions = topic(0)
    again = [it for it in partitions[0][2]["records"] if "order_id" in it["value"]][:4]
    partitions[0].append({"records": [it | {"timestamp": START + DAY} for it in again]})
    root = write(tmp_path, partitions)
    assert found(root) == {}
    assert found(root, identity="value.order_id") == {("duplicate-records", "same-identity"): 4}


def test_an_aborted_record_is_no_duplicate():
    log = rs.open(DATA / "logdir/broker-1/payments-0")
    outcomes = Counter(log.to_arrow(columns=["transaction"])["transaction"].to_pylist())
    final = outcomes["committed"] + outcomes[None]
    assert outcomes["aborted"] > 0
    assert log.audit().records == final
    assert found(log, identity="topic") == {("duplicate-records", "same-identity"): final - 1}


@SEEDS
@pytest.mark.parametrize(("producer", "kind"), [(-1, "without-idempotence"), (7, "sent-so")])
def test_records_that_go_back(tmp_path, seed, producer, kind):
    rng, partitions = topic(seed, producer, keys=30)
    late = rng.sample([it for batch in partitions[2][20:] for it in batch["records"]], 5)
    for n, record in enumerate(late[:3]):
        record["timestamp"] = START - 1 - n
    for record in late[3:]:
        record["value"] = '{"version": -1}'
    root = write(tmp_path, partitions)
    assert found(root) == {("records-out-of-order", kind): 3}
    assert found(root, order_by="value.version") == {("records-out-of-order", kind): 2}


@pytest.mark.parametrize(
    "values",
    [
        [9, 10],
        ["9", "10"],
        [2**62, 2**62 + 1],
        [1.25, 2],
        ["2026-01-02T03:00:00+02:00", "2026-01-02T02:00:00Z"],
    ],
)
def test_an_order_goes_by_meaning(values):
    def late(values):
        log = rs.build({"key": "k", "value": {"at": it}} for it in values)
        return sum(found(log, order_by="value.at").values())

    assert (late(values), late(values[::-1])) == (0, 1)


def test_a_sequence_gap_is_in_the_headline(tmp_path):
    _, partitions = topic(0, producer=7)
    del partitions[0][5]
    root = write(tmp_path, partitions)
    assert found(root) == {("sequence-gap", None): 1}
    assert rs.transactions(root / "orders-0").headline["title"] == "Sequence gaps:"


@SEEDS
@pytest.mark.parametrize(
    ("kind", "later"),
    [
        ("partition-count-changed", lambda key, _: java(key, 6)),
        ("partitioners-differ", lambda key, _: zlib.crc32(key) % 3),
        ("unexplained", lambda _, n: n % 3),
    ],
)
def test_keys_on_several_partitions(tmp_path, seed, kind, later):
    _, partitions = topic(seed, place=lambda key, n: java(key) if n < 700 else later(key, n))
    places = {(it["key"], at) for at, own in partitions.items() for b in own for it in b["records"]}
    spread = sum(it > 1 for it in Counter(key for key, _ in places).values())
    assert found(write(tmp_path, partitions)) == {("key-on-several-partitions", kind): spread}


@pytest.mark.parametrize(
    ("setting", "name"),
    [("murmur2", "murmur2"), ("consistent_random", "crc32"), ("fnv1a", "fnv1a")],
)
def test_the_partitioners_are_those_of_a_real_client(setting, name):
    cluster, rng = MockCluster(), random.Random(1)
    try:
        cluster.create("t", 7)
        keys = [{"key": rng.randbytes(rng.randrange(1, 20)), "value": b"v"} for _ in range(200)]
        cluster.produce("t", keys, partitioner=setting)
        (audited,) = rs.audit(cluster.url("t")).topics
    finally:
        cluster.close()
    assert audited["partitioning"] == [{"partitioner": name, "partitions": 7}]


def test_a_hot_key_and_a_full_partition(tmp_path):
    _, partitions = topic(0)
    more = [{"key": b"unknown", "value": f"{n}", "timestamp": START + DAY + n} for n in range(2000)]
    hot = partitions | {java(b"unknown"): partitions[java(b"unknown")] + batched(more)}
    assert found(write(tmp_path / "hot", hot)) == {("hot-key", None): 2000}
    assert rs.audit(tmp_path / "hot").topics[0]["hot_keys"][0] == {
        "key": "unknown",
        "records": 2000,
    }
    partitions[0] += batched([it | {"key": None} for it in more])
    assert list(found(write(tmp_path / "full", partitions))) == [("partition-skew", None)]


@pytest.mark.parametrize(
    ("time", "code", "kind"),
    [
        (START * 2, "future-timestamp", "future"),
        (START * 1000, "future-timestamp", "microseconds"),
        (START * 1_000_000, "future-timestamp", "nanoseconds"),
        (START // 1000, "timestamp-in-seconds", "seconds"),
    ],
)
def test_one_wrong_timestamp_is_no_disorder(tmp_path, time, code, kind):
    _, partitions = topic(0, keys=30)
    partitions[1] = partitions[1][:30]
    partitions[1][12]["records"][3]["timestamp"] = time
    (finding,) = rs.audit(write(tmp_path, partitions, per_segment=10)).findings
    assert (finding.code, finding["kind"], finding.first_offset) == (code, kind, 123)
    assert ("holds 2 segments" in finding.message) == (code == "future-timestamp")


def configured(root, settings):
    """Puts KRaft's log beside the topic."""

    def text(it):
        return bytes([len(it) + 1]) + it.encode()

    values = [b"\1\2\0" + text("orders") + bytes(range(16)) + b"\0"]
    values += [
        b"\1\4\0\2" + text("orders") + text(k) + text(v) + b"\0" for k, v in settings.items()
    ]
    return write(root, {0: batched([{"value": it} for it in values])}, "__cluster_metadata")


def daily(root, per_segment, value="v"):
    records = [{"key": "k", "value": value, "timestamp": START + n * DAY} for n in range(20)]
    return write(root, {0: batched(records, size=1)}, per_segment=per_segment)


@pytest.mark.parametrize(
    ("days", "per_segment", "faults"),
    [
        (30, 2, {}),
        (7, 2, {("retention-overdue", "not-deleted"): 6}),
        (7, 20, {("retention-overdue", "long-segment"): 1}),
    ],
)
def test_retention_beside_the_topics_settings(tmp_path, days, per_segment, faults):
    settings = {"retention.ms": str(days * DAY)}
    root = configured(daily(tmp_path, per_segment), settings)
    assert found(root, topic="orders") == faults
    assert rs.audit(root, topic="orders").topics[0]["settings"] == settings


def test_compaction_that_is_behind(tmp_path):
    root = configured(daily(tmp_path, 2, value=None), {"cleanup.policy": "compact"})
    (root / "cleaner-offset-checkpoint").write_text("0\n1\norders 0 6\n")
    faults = {("compaction-behind", None): 6, ("old-tombstones", None): 17}
    assert found(root, topic="orders") == faults
    (partition,) = rs.audit(root, topic="orders").topics[0]["partitions"]
    assert (partition["dirty_share"], partition["tombstones"]) == (pytest.approx(2 / 3), 20)


def test_small_batches_and_what_larger_ones_take():
    (records,) = orders(random.Random(0), 8000, place=lambda *_: 0).values()
    data = rs.build(batched(records, size=1))
    report = rs.audit(data)
    assert [(it.code, it["count"]) for it in report.findings] == [("small-batches", 8000)]
    cost = report.topics[0]["cost"]
    assert cost["keys"] + cost["values"] + cost["headers"] + cost["overhead"] == len(data)
    zstd = cost["estimates"][-1]
    alone = rs.build(batched(records, size=1), compression="zstd")
    both = rs.build(records, compression="zstd", batch_size=65536)
    assert zstd["size"] == pytest.approx(len(alone), rel=0.1)
    assert zstd["size_batched"] == pytest.approx(len(both), rel=0.25)


def test_a_dump_has_its_duplicates_but_no_kind(tmp_path):
    _, partitions = topic(0, producer=7)
    unique = [it for it in partitions[0][2]["records"] if "order_id" in it["value"]]
    partitions[0].append({"records": unique})
    listing = run(CLI, "records", write(tmp_path, partitions), "--raw", "--json").stdout
    assert found(listing) == {("duplicate-records", "same-record"): len(unique)}


def test_more_keys_than_memory_holds_give_a_lower_bound():
    keys = (struct.pack(">i", n) for n in range(1_000_000))
    log = rs.build({"key": it, "value": b"", "timestamp": START} for it in keys)
    report = rs.audit(log)
    assert [it.code for it in report.findings] == ["partly-compared"]
    assert report.headline["tone"] == "warning"


def test_the_command_prints_examples_cause_and_fix(tmp_path):
    _, partitions = topic(0)
    partitions[1].insert(1, partitions[1][0])
    result = run(CLI, "audit", write(tmp_path, partitions), text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("Found 1 fault in the 1,510 records of ")
    for words in "partition 1, offset 10: key", "enable.idempotence=true", "murmur2 over 3":
        assert words in result.stdout
