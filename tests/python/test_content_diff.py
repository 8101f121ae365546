"""`diff --content` counts how a copy differs from its source, and tells lag from holes."""

import json
import random
import zlib

import pytest

import recordscope as rs
from corpus import CLI, DATA, run
from test_audit import SEEDS, START, batched, java, write

COUNTS = "missing", "extra", "doubled", "reordered"


def records(seed, recurring=False):
    rng = random.Random(seed)
    values = (rng.randrange(3) if recurring else n for n in range(600))
    return [
        {"key": f"k{rng.randrange(20)}".encode(), "value": f"v{it}", "timestamp": START + n}
        for n, it in enumerate(values)
    ]


def spread(root, topic, listed, place, size):
    partitions = {}
    for record in listed:
        partitions.setdefault(place(record["key"]), []).append(record)
    return write(root / topic, {at: batched(it, size=size) for at, it in partitions.items()}, topic)


def compare(root, source, copy, place=java):
    sides = spread(root, "orders", source, java, 10), spread(root, "east.orders", copy, place, 7)
    return rs.diff(*sides, content=True)


def counts(report):
    return {name: report[name] for name in COUNTS if report[name]}


def kinds(report):
    return {it["kind"]: (it["count"], it.severity) for it in report.findings}


@SEEDS
@pytest.mark.parametrize("recurring", [False, True])
@pytest.mark.parametrize("place", [java, lambda key: zlib.crc32(key) % 5])
def test_lag_and_a_later_start_are_no_holes(tmp_path, seed, recurring, place):
    source = records(seed, recurring)
    whole = compare(tmp_path / "whole", source, source, place)
    assert (counts(whole), list(whole.findings), whole.headline["title"]) == ({}, [], "Same:")
    report = compare(tmp_path / "part", source, source[50:-80], place)
    assert counts(report) == {"missing": 130}
    assert kinds(report) == {"lag": (80, "warning"), "later-start": (50, "warning")}
    holes = compare(tmp_path / "holes", source, source[:300] + source[304:], place)
    assert (kinds(holes), holes.headline["title"]) == ({"holes": (4, "error")}, "Holes:")


@SEEDS
@pytest.mark.parametrize("is_restamped", [False, True])
def test_each_difference_is_counted(tmp_path, seed, is_restamped):
    source = records(seed)
    copy = source[:100] + source[103:200] + source[195:]
    copy[400:400] = [{"key": b"k1", "value": f"own {n}", "timestamp": START} for n in range(2)]
    one, other = [at for at in range(450, 590) if copy[at]["key"] == copy[450]["key"]][:2]
    copy.insert(other, copy.pop(one))
    if is_restamped:
        copy = [it | {"timestamp": START + 5000 + n} for n, it in enumerate(copy)]
    report = compare(tmp_path, source, copy)
    assert counts(report) == {"missing": 3, "extra": 2, "doubled": 5, "reordered": 1}
    assert "within-a-key" in kinds(report)


@SEEDS
def test_recurring_values_with_new_times_are_paired_by_their_order(tmp_path, seed):
    def found(name, copy, place=java):
        restamped = [it | {"timestamp": START + 5000 + n} for n, it in enumerate(copy)]
        return kinds(compare(tmp_path / name, source, restamped, place))

    source = records(seed, recurring=True)
    assert found("holes", source[:300] + source[310:]) == {"holes": (10, "error")}
    assert found("later", source[100:]) == {"later-start": (100, "warning")}
    assert found("doubled", source[:310] + source[300:]) == {None: (10, "warning")}
    assert found("moved", source[:300] + source[310:], lambda _: 0) == {"unplaced": (10, "error")}


def test_one_new_partition_that_is_behind_is_no_hole(tmp_path):
    def place(key):
        return zlib.crc32(key) % 2

    source = records(0)
    copy = source[:500] + [it for it in source[500:] if place(it["key"])]
    assert set(kinds(compare(tmp_path, source, copy, place))) <= {"unplaced", "lag"}


def test_an_absent_partition_and_changed_values_are_named(tmp_path):
    source = records(0)
    copy = [it for it in source if java(it["key"]) != 1]
    assert kinds(compare(tmp_path / "a", source, copy)) == {
        "whole-partition": (len(source) - len(copy), "error")
    }
    copy = source[:500] + [it | {"value": it["value"].upper()} for it in source[500:]]
    assert kinds(compare(tmp_path / "b", source, copy)) == {"changed": (100, "error")}
    assert rs.diff(rs.build(source), b"", content=True).headline["title"] == "Nothing copied:"


def test_a_compacted_copy_has_no_holes(tmp_path):
    source = records(0)
    last = {it["key"]: it for it in source[:300]}
    kept = [it for it in source[:300] if last[it["key"]] is it] + source[300:]
    sides = [
        spread(tmp_path, name, it, lambda _: 0, 9) for name, it in [("a", source), ("b", kept)]
    ]
    assert "holes" in kinds(rs.diff(*sides, content=True))
    (sides[1] / "cleaner-offset-checkpoint").write_text("0\n1\nb 0 20\n")
    assert set(kinds(rs.diff(*sides, content=True))) == {"compacted", "later-start"}


def test_gaps_in_the_offsets_show_that_a_source_is_compacted():
    source = [it | {"offset": n} for n, it in enumerate(records(0))]
    last = {it["key"]: it for it in source}
    kept = [source[0], *(it for it in source if last[it["key"]] is it)]
    report = rs.diff(rs.build(kept), rs.build(source), content=True)
    assert kinds(report) == {"compacted": (600 - len(kept), "warning")}


def test_aborted_records_need_no_copy():
    source = rs.open(DATA / "logdir/broker-1/payments-0")
    listed = source.records(isolation="skip_aborted", on_error="skip")
    copy = rs.build({"key": it.key, "value": it.value} for it in listed)
    assert counts(source.diff(copy, content=True, topic="payments")) == {}
    careless = rs.build({"key": it.key, "value": it.value} for it in source.records())
    aborted = source.count(where="transaction = 'aborted'")[0].records
    assert kinds(source.diff(careless, content=True)) == {"aborted": (aborted, "error")}


@pytest.fixture
def encoded(tmp_path):
    """The same values under three ids. The third has its fields in another order, and one more."""
    fields = [{"name": "id", "type": "long"}, {"name": "note", "type": "string"}]
    more = [*fields[::-1], {"name": "tag", "type": ["null", "string"], "default": None}]
    (tmp_path / "schemas").mkdir()
    for id, own in (1, fields), (2, fields), (3, more):
        schema = {"type": "record", "name": "Order", "fields": own}
        (tmp_path / f"schemas/{id}.avsc").write_text(json.dumps(schema))
        values = [{"key": b"k", "value": {"id": n, "note": "ivy"}} for n in range(50)]
        data = rs.build(values, schemas=tmp_path / "schemas", schema_id=id, timestamp=START)
        (tmp_path / f"{id}.log").write_bytes(data)
    return tmp_path


def test_schema_ids_do_not_count(encoded):
    one, two, three = (encoded / f"{id}.log" for id in (1, 2, 3))
    assert counts(rs.diff(one, two, content=True)) == {}
    assert rs.diff(one, three, content=True).headline["title"] == "Cannot tell:"
    report = rs.diff(one, three, content=True, schemas=encoded / "schemas")
    assert (counts(report), report.is_decoded) == ({}, True)


def test_what_does_not_decode_is_not_called_missing(encoded):
    sides = encoded / "1.log", encoded / "3.log"
    flags = "--content", "--json", "--schemas", encoded / "schemas/1.avsc"
    result = run(CLI, "diff", *sides, *flags)
    report = json.loads(result.stdout)
    assert (result.returncode, report["headline"]["title"]) == (1, "Cannot tell:")
    assert [it["code"] for it in report["findings"]] == ["not-decoded"]
    assert run(CLI, "diff", *sides, *flags, "--copy-schemas", encoded / "schemas").returncode == 0
    assert run(CLI, "diff", *sides, "--schemas", encoded / "schemas").returncode == 2


def test_a_directory_needs_its_topic_named(tmp_path):
    for name in "orders", "east.orders":
        write(tmp_path, {0: batched(records(0))}, name)
    with pytest.raises(ValueError, match=r"several topics.*with topic"):
        rs.diff(tmp_path, tmp_path, content=True)
    report = rs.diff(tmp_path, tmp_path, content=True, topic="orders", copy_topic="east.orders")
    assert (counts(report), report.copy_records) == ({}, 600)
