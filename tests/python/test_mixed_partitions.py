"""A consumer's messages and dumps, in which a topic's partitions take turns."""

import csv
import json
import random
import subprocess
from collections import Counter
from types import SimpleNamespace

import pytest

import recordscope as rs
from corpus import CLI

PLACE = ["topic", "partition", "offset"]


def polled(seed, count=3000):
    """Turns of every length. Offsets are alike across partitions, and now and then go back."""
    rng, offsets, messages = random.Random(seed), Counter(), []
    while len(messages) < count:
        place = "pots" if rng.random() < 0.99 else "lids", rng.randrange(5)
        offsets[place] = max(0, offsets[place] - 3 * (rng.random() < 0.02))
        for _ in range(rng.choice([1] * 30 + [2, 9, 100])):
            number = len(messages)
            value = {"n": number, "pad": "x" * rng.choice([0] * 200 + [40_000])}
            fields = {"key": rng.choice([None, b"k"]), "value": json.dumps(value).encode()}
            fields |= dict(zip(PLACE, (*place, offsets[place]), strict=True))
            messages.append(SimpleNamespace(timestamp=number, headers=[], **fields))
            offsets[place] += 1
    return messages


def dump(messages, path):
    with path.open("w") as file:
        for it in messages:
            line = {name: getattr(it, name) for name in PLACE}
            line |= {"tstype": "create", "ts": it.timestamp, "broker": 1}
            line |= {"key": it.key and it.key.decode(), "payload": it.value.decode()}
            print(json.dumps(line), file=file)
    return path


def rows_of(messages):
    return [(it.topic, it.partition, it.offset, it.timestamp) for it in messages]


def table_rows(log, **options):
    table = log.to_arrow(columns=[*PLACE, "value.n"], **options)
    return [tuple(row.values()) for row in table.to_pylist()]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_dump", [False, True])
def test_each_record_keeps_its_partition_and_its_place(seed, is_dump, tmp_path):
    messages = polled(seed)
    log = rs.open(dump(messages, tmp_path / "dump")) if is_dump else rs.from_messages(messages)
    rows = rows_of(messages)
    assert rows_of(log) == table_rows(log) == rows
    assert table_rows(log, limit=700) == rows[:700]
    assert table_rows(log, partition=3) == [it for it in rows if it[1] == 3]
    assert table_rows(log, from_offset=200) == [it for it in rows if it[2] >= 200]
    odd = [it for it in rows if it[1] in (1, 3) and it[3] > 50]
    assert table_rows(log, where="partition in (1, 3) and value.n > 50") == odd
    counted = {
        it["partition"]: it["records"] for it in log.count(by="partition").to_arrow().to_pylist()
    }
    assert counted == Counter(it.partition for it in messages)
    last = {(it.topic, it.partition): it.timestamp for it in messages if it.key}
    assert {it[:2] for it in table_rows(log, latest_per_key=True)} == set(last)

    log.export(tmp_path / "all.jsonl")
    lines = map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())
    assert [(*(it[name] for name in PLACE), it["value"]["n"]) for it in lines] == rows
    log.export(tmp_path / "all.csv")
    cells = csv.DictReader((tmp_path / "all.csv").read_text().splitlines())
    assert [(it["topic"], int(it["partition"]), int(it["offset"])) for it in cells] == [
        it[:3] for it in rows
    ]


def records(path, *flags):
    return subprocess.run([*CLI, "records", path, *flags], capture_output=True, text=True)


def test_listings_name_each_records_partition(tmp_path):
    messages = polled(0)
    path, places = dump(messages, tmp_path / "dump"), [it[:3] for it in rows_of(messages)]
    for flags in ["--raw"], ["--json", "--columns", ",".join(PLACE)]:
        lines = map(json.loads, records(path, *flags).stdout.splitlines())
        assert [tuple(it[name] for name in PLACE) for it in lines] == places
    shown = records(path, "-f", r"%t %p %o\n").stdout.splitlines()
    assert shown == [" ".join(map(str, it)) for it in places]


def test_a_message_may_lack_its_partition_or_its_offset():
    messages = polled(0, 200)
    for it in messages[::7]:
        it.partition = None
    for it in messages[::11]:
        it.offset = None
    assert table_rows(rs.from_messages(messages)) == rows_of(messages)


def test_a_change_of_format_is_placed_in_its_own_partition(tmp_path):
    def message(offset, partition):
        value = b"now it is text" if partition == 1 and offset >= 9000 else b'{"a": 1}'
        place = {"topic": "pots", "partition": partition, "offset": offset}
        return SimpleNamespace(**place, timestamp=0, key=None, value=value)

    messages = (message(n, partition) for n in range(9100) for partition in range(3))
    told = records(dump(messages, tmp_path / "dump"), "--json").stderr.splitlines()
    changes = [json.loads(it) for it in told if "format-changed" in it]
    assert [(it["file"], it["first_offset"]) for it in changes] == [("pots-1", 9000)]
