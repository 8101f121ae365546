"""No sound topic has a pill, whatever it holds, and planted pills are found exactly."""

import os
import random
import warnings

import pytest

import recordscope as rs
from sound_topics import KINDS, STRATEGIES, STRICT, TOPIC, generate

# More rounds try more seeds, and more pairs of a key and a value.
ROUNDS = int(os.environ.get("RECORDSCOPE_TOPIC_ROUNDS", "1"))
# `reframe` has no id to give these, so it keeps them and warns.
WITHOUT_IDS = {"glue", "glue-zlib", "container"}
WITHOUT_SCHEMAS = {"json", "string", "uuid", "msgpack", "cbor", "random", "encrypted"}


def cases(values):
    """Each kind of value under each strategy, beside keys of each kind in turn."""
    listed, keys = [], []
    for _ in range(ROUNDS):
        for value in values:
            for strategy in STRATEGIES:
                keys = keys or random.Random(len(listed)).sample(list(KINDS), len(KINDS))
                listed.append((len(listed), keys.pop(), value, strategy))
    return pytest.mark.parametrize(("seed", "key", "value", "strategy"), listed)


def decoded(log, **filters):
    records = log.records(**filters)
    return {(it.partition, it.offset): (it.decode("key"), it.decode()) for it in records}


def rows(log, **filters):
    table = log.to_arrow(columns=["partition", "offset", "key", "value", "error"], **filters)
    return {(it.pop("partition"), it.pop("offset")): it for it in table.to_pylist()}


def skipped(report):
    runs = ((it.partition, range(it.first_offset, it.last_offset + 1)) for it in report.skips)
    return {(partition, offset) for partition, offsets in runs for offset in offsets}


@cases(KINDS)
def test_a_sound_topic(tmp_path, seed, key, value, strategy):
    topic = generate(tmp_path, seed, key, value, strategy, pills=False)
    schemas = rs.Schemas(topic.schemas)
    log = rs.open(topic.folder, schemas=schemas)
    report = rs.explain(log)
    assert (report.verdict, report.skips, list(report.findings)) == ("sound", [], [])
    assert rs.explain(topic.folder).skips == []
    assert decoded(log) == topic.records

    whole = rows(log)
    assert {row["error"] for row in whole.values()} == {None}
    for filters in {"tail": 1}, {"from_offset": 77, "limit": 3}, {"partition": 0, "to_offset": 0}:
        # A new log has learnt nothing.
        some = decoded(rs.open(topic.folder, schemas=schemas), **filters)
        assert some
        assert some == {place: topic.records[place] for place in some}
        some = rows(rs.open(topic.folder, schemas=schemas), **filters)
        assert some == {place: whole[place] for place in some}

    first = {place[1]: it for place, it in topic.records.items() if place[0] == 0}
    for to in "confluent", "confluent-header":
        with warnings.catch_warnings():
            if {key, value} & WITHOUT_IDS or value in WITHOUT_SCHEMAS:
                warnings.simplefilter("ignore", rs.DataWarning)
            reframed = rs.reframe(log, to=to, partition=0)
        output = rs.open(reframed, schemas=schemas, topic=TOPIC)
        assert {place[1]: it for place, it in decoded(output).items()} == first


@cases(STRICT)
def test_planted_pills(tmp_path, seed, key, value, strategy):
    topic = generate(tmp_path, seed, key, value, strategy, pills=True)
    report = rs.explain(topic.folder, schemas=topic.schemas)
    assert (report.verdict, report.payloads) == ("pills", len(topic.pills))
    assert skipped(report) == topic.pills
    partition, offset = max(topic.pills)
    only = {"partition": partition, "from_offset": offset, "to_offset": offset}
    assert skipped(rs.explain(topic.folder, schemas=topic.schemas, **only)) == {(partition, offset)}
