"""Records that are read together, for speed, give what each gives alone."""

import itertools
import json
import pickle
import random
import struct

import pyarrow as pa
import pytest

import peers
import recordscope as rs
from framing import FRAME, schemas_of
from tables import assert_column, log_of
from test_displays import Shown
from test_table_types import framed, record

LOG_APPEND_TIME = 8
LONGS = {"type": "array", "items": ["null", "long"]}
CRATE = record(
    "Crate",
    counts=LONGS,
    trays={"type": "array", "items": ["null", record("Tray", label="string", counts=LONGS)]},
    shelves={"type": "map", "values": record("Shelf", counts=LONGS)},
)


def crate(rng):
    def several(make):
        return [rng.choice([None, make(), make()]) for _ in range(rng.randrange(4))]

    def counts():
        return several(lambda: rng.choice([1, 2, 300, -(2**62)]))

    return {
        "counts": counts(),
        "trays": several(lambda: {"label": rng.choice(["", "é"]), "counts": counts()}),
        "shelves": {name: {"counts": counts()} for name in "abc"[: rng.randrange(4)]},
    }


@pytest.mark.parametrize("per_batch", [1, 7, 500])
def test_lists_of_lists_and_of_nulls(per_batch, tmp_path):
    rng, schemas = random.Random(1), schemas_of(tmp_path, json.dumps(CRATE))
    crates = [crate(rng) for _ in range(700)]
    log = log_of([framed(1, CRATE, it) for it in crates], per_batch=per_batch, schemas=schemas)
    assert_column(log.to_arrow(), "value", crates)

    def at(items, place):
        return items[place] if items else None

    conditions = {
        "len(value.counts) = 2": lambda it: len(it["counts"]) == 2,
        "value.counts[-1] = 300": lambda it: at(it["counts"], -1) == 300,
        "value.counts[1] is null": lambda it: at(it["counts"], 0) is None,
        "value.trays[-1].counts[1] = 2": lambda it: (
            at((at(it["trays"], -1) or {}).get("counts"), 0) == 2
        ),
    }
    for condition, holds in conditions.items():
        expected = [offset for offset, it in enumerate(crates) if holds(it)]
        assert [it.offset for it in log.records(where=condition)] == expected != []


@pytest.mark.parametrize(
    "blocks",
    [b"\x05\x0c\x02a\x02b\x02c", b"\x01\x04\x02a" + b"\x04\x02b\x02c"],
    ids=["three items in 6 bytes", "one item in 2 bytes, then two items"],
)
def test_an_array_in_blocks_that_state_their_sizes(blocks, tmp_path):
    schema = {"type": "array", "items": record("Seed", label="string")}
    wrong_size = bytes([blocks[0], blocks[1] + 2]) + blocks[2:]
    payloads = [FRAME + it + b"\0" for it in [blocks, b""] * 20 + [wrong_size]]
    log = log_of(payloads, per_batch=50, schemas=schemas_of(tmp_path, json.dumps(schema)))
    seeds = [{"label": it} for it in "abc"]
    assert_column(log.to_arrow(), "value", [seeds, []] * 20 + [None])


@pytest.mark.parametrize(
    ("kind", "item"), [("float", 0.5), ("long", -300), ("boolean", True), ("string", "ivy")]
)
def test_long_lists_among_short_ones_and_one_that_is_cut_short(kind, item, tmp_path):
    schema = record("Row", items={"type": "array", "items": kind}, last="int")
    lengths = random.Random(1).choices([0, 1, 2, 8, 9, 70], k=250)
    rows = [{"items": [item] * length, "last": n} for n, length in enumerate([*lengths, 70])]
    payloads = [framed(1, schema, it) for it in rows]
    payloads[-1], rows[-1] = payloads[-1][:-9], None
    log = log_of(payloads, per_batch=100, schemas=schemas_of(tmp_path, json.dumps(schema)))
    assert_column(log.to_arrow(), "value", rows)


def test_texts_of_any_length_among_nulls(tmp_path):
    schema = record("Label", text=["null", "string"], seal=["null", "bytes"])
    rng, lengths = random.Random(1), [0, 1, 15, 16, 17, 31, 32, 33, 63, 64, 500, 1100]
    texts = [rng.choice([None, rng.choice("aé") * rng.choice(lengths)]) for _ in range(3000)]
    labels = [{"text": it, "seal": it.encode() if it else None} for it in texts]
    payloads = [framed(1, schema, it) for it in labels]
    log = log_of(payloads, per_batch=500, schemas=schemas_of(tmp_path, json.dumps(schema)))
    assert log.to_arrow()["value"].to_pylist() == labels


@pytest.mark.parametrize("unit", ["ms", "us"])
def test_a_value_that_needs_converting_among_others_that_do_not(unit, tmp_path):
    millis = {"type": "long", "logicalType": "timestamp-millis"}
    schema = record("Pot", cm=["null", "long"], at=millis, label="string")
    sizes = [None if n % 3 == 0 else 300 if n == 70 else n for n in range(100)]
    pots = [{"cm": cm, "at": n, "label": f"pot {n}"} for n, cm in enumerate(sizes)]
    payloads = [framed(1, schema, it) for it in pots]
    log = log_of(payloads, per_batch=100, schemas=schemas_of(tmp_path, json.dumps(schema)))

    def column(name, kind):
        types = {"value.cm": kind, "value.at": pa.timestamp(unit, "UTC")}
        return log.to_arrow(types=types, on_error="skip").flatten()[f"value.{name}"]

    assert column("cm", pa.float64()).to_pylist() == sizes
    assert column("cm", pa.int8()).to_pylist() == [None if it == 300 else it for it in sizes]
    assert column("label", pa.int8()).to_pylist() == [it["label"] for it in pots]
    counts = column("at", pa.int64()).cast(pa.int64()).to_pylist()
    assert counts == [n * (1000 if unit == "us" else 1) for n in range(100)]


def test_a_protobuf_map_with_absent_parts_and_a_repeated_key(tmp_path):
    proto = """syntax = "proto3";
        message Shelf { map<string, Pot> pots = 1; map<string, int32> counts = 2; }
        message Pot { int32 cm = 1; }"""

    def sized(tag, content):
        return bytes([tag, len(content)]) + content

    key, pot = sized(0x0A, b"a"), sized(0x12, b"\x08\x07")
    entries = [sized(0x0A, it) for it in (b"", key, pot, key + pot)]
    counts = [sized(0x12, it) for it in (b"", key, b"\x10\x05", key + b"\x10\xac\x02")]
    rng, schemas = random.Random(1), schemas_of(tmp_path, proto, schema_type="PROTOBUF")
    payloads = [
        b"".join([FRAME, b"\0", *rng.choices(entries, k=n % 4), *rng.choices(counts, k=n % 3)])
        for n in range(100)
    ]
    expected = [rs.decode(it, schemas=schemas) for it in payloads]
    assert_column(log_of(payloads, schemas=schemas).to_arrow(), "value", expected)


def one_record_a_batch(count):
    """Three producers take turns, and the broker has set the times."""
    log = b""
    for n in range(count):
        batch = bytearray(peers.batch([(0, None, b"x", [])], n))
        struct.pack_into(">h", batch, 21, LOG_APPEND_TIME)
        struct.pack_into(">qqhi", batch, 35, 1_700_000_000_000 + n, n % 3, 0, n // 3)
        struct.pack_into(">I", batch, 17, peers.calc_crc32c(bytes(batch[21:])))
        log += batch
    return log


def test_small_batches_keep_their_own_producers():
    log = rs.open(one_record_a_batch(600))
    table = log.to_arrow(columns=["producer_id", "sequence"])
    assert table.to_pylist() == [{"producer_id": n % 3, "sequence": n // 3} for n in range(600)]
    assert [it.offset for it in log.records(where="producer_id = 1")] == list(range(1, 600, 3))
    assert [it.records for it in log.count(by="producer_id")] == [200] * 3


def test_a_record_of_a_small_batch_shows_and_pickles_its_own_batch():
    data = one_record_a_batch(50)
    together = list(rs.open(data))
    for batch, it in zip(rs.open(data).batches(), together, strict=True):
        [alone] = batch.records
        assert Shown(it).fields() == Shown(alone).fields()
        assert pickle.loads(pickle.dumps(it)).timestamp == 1_700_000_000_000 + it.offset


def test_more_schemas_than_are_remembered(tmp_path):
    versions = [record("Pot", **{f"f{n}": "int"}) for n in range(40)]
    schemas = schemas_of(tmp_path, *map(json.dumps, versions))
    numbers = random.Random(1).choices(range(40), k=5000)
    payloads = [struct.pack(">bib", 0, n + 1, 2 * n) for n in numbers]
    log = rs.open(peers.batch([(1, None, it, []) for it in payloads]), schemas=schemas)
    expected = [{f"f{n}": n} for n in numbers]
    assert [it.decode() for it in log] == expected
    assert_column(log.to_arrow(), "value", expected)


def test_a_change_of_format_is_not_hidden_by_small_batches_that_are_mixed():
    avro, document = FRAME + b"\x0aseeds", b'{"n": 1}'
    batches = [[avro] * 31] * 20 + [[document] * 12] + [[avro, document, avro, document, avro]] * 4
    offsets = itertools.accumulate(map(len, batches), initial=0)
    data = b"".join(
        peers.batch([(1, None, it, []) for it in some], next(offsets)) for some in batches
    )
    changes = [it for it in rs.explain(rs.open(data)).findings if it.code == "format-changed"]
    assert [it.first_offset for it in changes] == [620]
