"""A live cluster gives what its directory gives, and what librdkafka reads from its own mock."""

import _thread
import json
import shutil
import signal
import socket
import threading
import time

import pytest

import corpus
import mock_cluster as mock
import peers
import recordscope as rs
import stand_in_broker as stand_in
from corpus import CLI, DATA, ROOT
from stand_in_broker import Broker, Partition, partitions_in
from test_following import listing

DIRECTORY = DATA / "logdir/broker-1"
TOPICS = sorted({topic for topic, _ in partitions_in(DIRECTORY)})
pytestmark = pytest.mark.filterwarnings("ignore::recordscope.DataWarning")


def lines(*words, status=0):
    ran = corpus.run(CLI, *words, "--json")
    assert ran.returncode == status, ran.stderr
    return [json.loads(line) for line in ran.stdout.splitlines()]


def failure(*words):
    ran = corpus.run(CLI, *words)
    assert ran.returncode == 2, ran.stderr
    return ran.stderr.decode()


def without(found, *names):
    return [{key: it for key, it in line.items() if key not in names} for line in found]


def numbered(count, start=0):
    """Batches of ten records, each of which holds its offset."""
    return b"".join(
        peers.batch([(n, None, b"%0100d" % n, []) for n in range(at, at + 10)], at)
        for at in range(start, start + count, 10)
    )


@pytest.fixture
def broker():
    # Most fetches end in a batch that is cut.
    with Broker(partitions_in(DIRECTORY), max_bytes=700) as broker:
        yield broker


@pytest.fixture
def long_log():
    with Broker({("long", 0): Partition(numbered(50_000))}) as broker:
        yield broker


@pytest.fixture
def cluster():
    cluster = mock.MockCluster()
    cluster.create("pots", 3)
    for codec in "none", "gzip", "snappy", "lz4", "zstd":
        records = (
            {"key": codec, "value": b'{"n": %d}' % n, "partition": n % 3, "headers": {"a": b"1"}}
            for n in range(600)
        )
        cluster.produce("pots", records, **{"compression.codec": codec, "batch.num.messages": 50})
    yield cluster
    cluster.close()


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--control",
        "--isolation read_committed",
        "--isolation skip_aborted",
        "--from-offset 33 --to-offset 81",
        "--from-offset 33 --to-offset 81 --isolation read_committed",
        "--since 1700000040000 --until 1700000090000",
        "--where offset%>%70%and%size%>%20",
    ],
)
def test_records_equal_those_of_the_directory(broker, flags):
    words = [word.replace("%", " ") for word in flags.split()]
    stored = lines("records", DIRECTORY, "--topic", ",".join(TOPICS), *words)
    assert lines("records", broker.url(), *words) == stored != []


@pytest.mark.parametrize("name", ["payments/0", "events/0", "trimmed/0", "device-state/0"])
def test_each_command_answers_as_for_the_folder(broker, name, tmp_path):
    url, folder = broker.url(name), DIRECTORY / name.replace("/", "-")

    def both(command, *words, leaving=()):
        live, stored = (without(lines(command, it, *words), *leaving) for it in (url, folder))
        assert live == stored != [], (command, words)

    for tail in "1", "7", "1000":
        both("records", "--tail", tail)
        both("records", "--tail", tail, "--isolation", "read_committed", "--grep", "1")
    both("batches", "--tail", "3", leaving=("file", "position"))
    both("batches", "--from-offset", "110", leaving=("file", "position"))
    both("count", "--by", "key")
    for moment in "earliest", "latest", "1700000050000":
        both(
            "offsets", "--time", moment, leaving=("summary", "headline", "findings", "leader_epoch")
        )
    for command, *words in ("convert", "--magic", "2"), ("records", "--to-offset", "115"):
        outputs = [corpus.run(CLI, command, it, *words, "-o", "-").stdout for it in (url, folder)]
        assert outputs[0] == outputs[1] != b"", command
    live, stored = rs.open(url), rs.open(folder)
    assert live.to_arrow().equals(stored.to_arrow())
    assert live.export(tmp_path / "all.parquet") == stored.to_arrow().num_rows
    assert live.inspect().records == stored.inspect().records
    assert [it.count for it in rs.explain(live).groups] == [
        it.count for it in rs.explain(stored).groups
    ]
    live, stored = (
        without(lines("compat", it)[0]["matrix"], "failure", "findings") for it in (url, folder)
    )
    assert live == stored
    assert lines("diff", url, folder)[0]["relation"] == "same"
    assert len(lines("bytes", url)) > 100


def test_transactions_equal_those_of_the_folder(broker):
    (live,), (stored,) = (
        lines("transactions", it) for it in (broker.url("payments/0"), DIRECTORY / "payments-0")
    )
    assert live["transactions"] == stored["transactions"] != []


def test_groups_equal_those_of_the_directory(broker):
    stored = [it for it in lines("groups", DIRECTORY) if it.get("offset") is not None]
    for line in stored:
        broker.groups.setdefault(line["group"], []).append(line)

    def main(found):
        names = "group", "topic", "partition", "offset", "lag", "owner"
        own = [it for it in found if it.get("offset") is not None]
        return [([it[name] for name in names], (it["reset"] or {}).get("reason")) for it in own]

    assert main(lines("groups", broker.url())) == main(stored) != []
    trimmed = [it for it in stored if it["topic"] == "trimmed"]
    assert main(lines("groups", broker.url("trimmed"))) == main(trimmed) != []
    assert broker.sent == 0
    assert b"lists no group `x`" in corpus.run(CLI, "groups", broker.url(), "--group", "x").stderr


def test_a_group_that_keeps_up_is_not_past_the_end(long_log):
    long_log.groups["quick"] = [{"topic": "long", "partition": 0, "offset": 50_010}]
    longer = {("long", 0): Partition(numbered(50_020))}
    long_log.on_offset_fetch = lambda: long_log.partitions.update(longer)
    assert [(it.lag, it.reset) for it in rs.open(long_log.url()).groups()] == [(10, None)]


def test_a_pill_gets_its_skip():
    data = (ROOT / "samples/poison-pills.log").read_bytes()
    with Broker({("deliveries", 0): Partition(data, start=37)}) as broker:
        (report,) = lines(
            "explain", broker.url("deliveries"), "--schemas", ROOT / "samples/schemas", status=1
        )
    assert "--topic deliveries:0" in report["skips"][0]["command"]


@pytest.mark.parametrize("command", ["verify", "epochs", "groups --history"])
def test_what_needs_the_disk_says_so(broker, command):
    assert "which a cluster does not give" in failure(*command.split(), broker.url("events/0"))


def test_a_wrong_url_names_its_mistake(broker):
    assert "no such topic" in failure(broker.url("nope"))
    assert "partitions 0 to 2" in failure(broker.url("events/3"))
    assert "dummy" not in failure("kafka://me:dummy@localhost/events")
    with pytest.raises(FileNotFoundError, match="no such topic"):
        rs.open(broker.url("nope"))
    assert not broker.may_create


@pytest.mark.parametrize(
    "flags", ["--limit 5", "--tail 5", "--from-offset 30000 --to-offset 30004", "--since 49995"]
)
def test_a_few_records_take_a_few_fetches(long_log, flags):
    assert len(lines("records", long_log.url("long"), *flags.split())) == 5
    assert long_log.sent < 700_000 < 5_000_000 < len(numbered(50_000))


def test_every_pass_ends_where_the_log_did_at_first(long_log):
    log = rs.open(long_log.url("long"))
    long_log.partitions["long", 0] = Partition(numbered(50_100))
    assert [log.count()[0].records, log.to_arrow().num_rows] == [50_000] * 2


def test_retention_that_overtakes_the_read_is_an_error(long_log):
    log = long_log.partitions["long", 0]
    long_log.on_fetch = lambda offset: setattr(log, "start", 40_000 if offset else log.start)
    assert "retention has overtaken the read" in failure("batches", long_log.url("long"))


def test_a_log_that_shrinks_is_an_error(long_log):
    log = rs.open(long_log.url("long"), config={"request.timeout.ms": 500})
    long_log.partitions["long", 0] = Partition(numbered(100))
    with pytest.raises(ConnectionError, match="no longer reaches offset 49999"):
        log.count()


def test_damage_is_a_finding_and_the_rest_is_read():
    data = bytearray(numbered(100))
    data[len(data) // 2 + 100] ^= 1
    with Broker({("t", 0): Partition(bytes(data))}) as broker:
        log = rs.open(broker.url("t"), on_error="skip")
        assert log.count()[0].records == 90
        assert [(it.code, it.first_offset) for it in log.findings] == [("crc-mismatch", 50)]


def test_a_rate_and_a_brokers_throttle_hold():
    with Broker({("t", 0): Partition(numbered(3000))}) as broker:
        for options, broker.throttle_ms in ({"max_read_rate": 400_000}, 0), ({}, 300):
            start = time.monotonic()
            assert len(list(rs.open(broker.url("t"), **options).batches())) == 300
            assert time.monotonic() - start > 0.55


def test_following_goes_on_with_new_records_and_new_partitions():
    with (
        Broker({("t", 0): Partition(numbered(20))}) as broker,
        listing(broker.url("t"), "--follow", "--tail", "2") as listed,
    ):
        listed.shows("18", "19")
        broker.partitions["t", 0] = Partition(numbered(30))
        listed.shows(*map(str, range(20, 30)))
        broker.partitions = broker.partitions | {("t", 1): Partition(numbered(10))}
        listed.shows(*map(str, range(10)))


def test_a_pull_is_a_directory_that_passes_verify(broker, tmp_path):
    saved = tmp_path / "saved"
    # The first run stops inside transactions.
    lines("pull", broker.url(), "--to-offset", "80", "-o", saved)
    sent = broker.sent
    (report,) = lines("pull", broker.url(), "-o", saved)
    assert broker.sent > sent
    assert len(report["partitions"]) == len(broker.partitions)
    for (topic, number), log in broker.partitions.items():
        pulled = b"".join(it.read_bytes() for it in sorted(saved.glob(f"{topic}-{number}/*.log")))
        assert pulled == b"".join(it.data for it in log.batches if it.last >= log.start)
    assert lines("verify", saved) == []
    assert lines("records", saved) == lines("records", broker.url())
    sent = broker.sent
    assert {it["batches"] for it in lines("pull", broker.url(), "-o", saved)[0]["partitions"]} == {
        0
    }
    assert broker.sent == sent
    assert saved.stat().st_mode & 0o077 == 0


def test_a_pull_never_mixes_logs_or_leaves_a_gap(long_log, tmp_path):
    url, saved = long_log.url("long"), tmp_path / "saved"
    lines("pull", url, "--since", "105", "--until", "195", "-o", saved)
    assert [it.offset for it in rs.open(saved).records()] == list(range(105, 200))
    assert "would leave a gap" in failure("pull", url, "--from-offset", "300", "-o", saved)
    long_log.partitions["long", 0].start = 1000
    assert "retention has since deleted" in failure("pull", url, "-o", saved)
    long_log.id = "other"
    assert "another cluster" in failure("pull", url, "-o", saved)
    assert "it has other files" in failure("pull", url, "-o", tmp_path)
    assert "can stop a broker" in failure(
        "pull", url, "-o", shutil.copytree(DIRECTORY, tmp_path / "b")
    )


def test_a_pull_knows_how_its_transactions_end(broker, tmp_path):
    url, flags = broker.url("payments/0"), ["--from-offset", "20", "--to-offset", "35"]
    lines("pull", url, *flags, "-o", tmp_path)
    pulled = lines("records", tmp_path, *flags)
    assert pulled == lines("records", url, *flags)
    assert {it["transaction"] for it in pulled if it.get("transaction")} == {"aborted", "committed"}


def test_a_pull_until_a_time_has_every_earlier_record(broker, tmp_path):
    url, flags = broker.url("events/0"), ["--until", "1700000020000"]
    lines("pull", url, *flags, "-o", tmp_path)
    assert lines("records", tmp_path, *flags) == lines("records", url, *flags) != []


def test_a_pull_keeps_what_retention_has_since_deleted(long_log, tmp_path):
    log = long_log.partitions["long", 0]
    long_log.on_fetch = lambda offset: setattr(log, "start", 40_000 if offset else log.start)
    assert "retention has overtaken" in failure("pull", long_log.url("long"), "-o", tmp_path)
    assert rs.open(tmp_path).count()[0].records > 500
    assert "retention has since deleted" in failure("pull", long_log.url("long"), "-o", tmp_path)


def test_following_without_the_aborted_waits_for_open_transactions(broker):
    log = broker.partitions["payments", 0]
    whole, log.batches = log.batches, [it for it in log.batches if it.last < 40]
    flags = "--isolation", "skip_aborted", "--to-offset", "80"
    expected = [str(it["offset"]) for it in lines("records", DIRECTORY / "payments-0", *flags)]
    with listing(broker.url("payments/0"), "--follow", *flags) as listed:
        listed.shows(expected[0])
        log.batches = whole
        listed.shows(*expected[1:])


def test_a_silent_port_can_be_interrupted(request):
    # A job in the background inherits an order to ignore the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        threading.Timer(0.3, _thread.interrupt_main).start()
        with pytest.raises(KeyboardInterrupt):
            rs.open(f"kafka://127.0.0.1:{silent.getsockname()[1]}/t")


def test_records_equal_librdkafkas(cluster):
    ours = list(rs.open(cluster.url("pots")).records())
    theirs = [it for number in range(3) for it in cluster.consume("pots", number, 1000)]
    assert len(ours) == 3000
    assert [
        (it.partition, it.offset, it.timestamp, it.key, it.value, it.headers) for it in ours
    ] == [
        (it.partition(), it.offset(), it.timestamp()[1], it.key(), it.value(), it.headers())
        for it in theirs
    ]
    since = ours[500].timestamp
    assert [it.offset for it in rs.open(cluster.url("pots/0")).records(since=since)] == [
        it.offset for it in ours[:1000] if it.timestamp >= since
    ]


def test_moved_leaders_and_dropped_connections_lose_and_double_nothing(cluster):
    log = rs.open(cluster.url("pots"))
    expected, seen = [(it.partition, it.offset) for it in log.records()], []
    cluster.fail_next(mock.FETCH, 0, mock.NOT_LEADER, mock.HANG_UP, 0, 0, mock.HANG_UP)
    for record in log.records():
        seen.append((record.partition, record.offset))
        if len(seen) % 250 == 1:
            for number in range(3):
                cluster.move_leader("pots", number, 1 + (len(seen) + number) % 3)
    assert seen == expected == [(it.partition, it.offset) for it in log.records()]
    cluster.fail_next(mock.FETCH, mock.NOT_AUTHORIZED)
    assert "needs the ACL Read on the topic" in failure("batches", cluster.url("pots/0"))


def test_only_reading_apis_are_sent(cluster, broker, tmp_path):
    cluster.watch()
    broker.groups["g"] = [{"topic": "payments", "partition": 0, "offset": 3}]
    commands = (
        "groups",
        "inspect",
        "records --tail 3",
        "explain",
        "transactions",
        "offsets --time 5",
        "pull -o",
    )
    for number, url in enumerate([cluster.url("pots"), broker.url("payments")]):
        for command, *words in map(str.split, commands):
            corpus.run(CLI, command, url, *words, *[tmp_path / str(number)] * (command == "pull"))
    reading = {mock.FETCH, mock.LIST_OFFSETS, mock.METADATA, mock.API_VERSIONS}
    assert set(cluster.apis_seen()) - {stand_in.CONFIGS} == reading
    of_groups = {stand_in.OFFSET_FETCH, stand_in.DESCRIBE_GROUPS, stand_in.LIST_GROUPS}
    assert {api for api, _ in broker.requests} == reading | of_groups | {stand_in.CONFIGS}
    assert not broker.may_create
