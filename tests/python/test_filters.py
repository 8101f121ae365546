from datetime import datetime, timedelta, timezone

import pytest

import corpus
import peers
import recordscope as rs

NOON = datetime(2024, 6, 10, 12, tzinfo=timezone.utc)
NOON_MS = 1_718_020_800_000


def record(n):
    headers = [("parity", b"odd" if n % 2 else b"even"), *([("rare", None)] if n == 4 else [])]
    return NOON_MS + n * 1000, b"key-%d" % (n % 3), b'{"n": %d}' % n, headers


LOG = rs.open(b"".join(peers.batch(map(record, range(n, n + 3)), n, "lz4") for n in (0, 3, 6)))


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"from_offset": 2, "to_offset": 4}, [2, 3, 4]),
        ({"since": NOON_MS + 7000}, [7, 8]),
        ({"since": "2024-06-10T12:00:07Z"}, [7, 8]),
        ({"since": NOON + timedelta(seconds=7, microseconds=1)}, [8]),
        ({"until": NOON + timedelta(microseconds=1_999_999)}, [0, 1]),
        ({"until": NOON.replace(tzinfo=None)}, [0]),
        ({"until": NOON.astimezone(timezone(timedelta(hours=-7)))}, [0]),
        ({"since": "2h ago"}, []),
        ({"until": "2h ago", "key": None}, list(range(9))),
        ({"key": b"key-1"}, [1, 4, 7]),
        ({"key": "key-1", "header": "parity=odd"}, [1, 7]),
        ({"key": b""}, []),
        ({"header": "rare"}, [4]),
        ({"header": ["rare", "parity=odd"]}, []),
        ({"header": {"parity": b"even", "rare": None}}, [4]),
        ({"grep": '{"n": 5}'}, [5]),
        ({"grep": r": [26]"}, [2, 6]),
        ({"topic": "orders"}, []),
        ({"partition": 0}, []),
        ({"limit": 4}, [0, 1, 2, 3]),
        ({"limit": 0}, []),
        ({"tail": 2, "key": "key-0"}, [3, 6]),
    ],
    ids=str,
)
def test_every_method_selects_the_same_records(filters, expected):
    assert corpus.offsets(LOG.records(**filters)) == expected
    assert LOG.to_arrow(decode=False, **filters)["offset"].to_pylist() == expected
    assert LOG.inspect(**filters).records == len(expected)


def test_batches_are_selected_and_counted_whole():
    assert [corpus.offsets(batch.records) for batch in LOG.batches(header="rare")] == [[3, 4, 5]]
    assert [batch.base_offset for batch in LOG.batches(tail=2)] == [3, 6]


@pytest.mark.parametrize(
    ("filters", "error", "message"),
    [
        ({"offset": None}, TypeError, "offset is unknown; use from_offset"),
        ({"from_offset": "7"}, TypeError, "from_offset"),
        ({"since": "last week"}, ValueError, "since: `last week` is not a time"),
        ({"since": 1.5}, TypeError, "since"),
        ({"limit": -1}, ValueError, "limit"),
        ({"key": 7}, TypeError, "key"),
        ({"header": b"name"}, TypeError, "header"),
    ],
)
def test_a_bad_filter_is_refused_at_the_call(filters, error, message):
    with pytest.raises(error, match=message):
        LOG.records(**filters)
