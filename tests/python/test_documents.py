"""JSON payloads as Python's objects, judged by `json.loads`."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import recordscope as rs

KEYS = ["id", "name", "a", "ab", "", "é", 'q"', "back\\", "tab\t", "k" * 15, "k" * 16, "k" * 70]
NUMBERS = "0 -0 -0.0 7 -12 0.1 1e3 1E-400 1e999 123456789012345 1234567890123456 0.000001"
NUMBERS += " 9007199254740993 18446744073709551616 99999999.9999999 0.30000000000000004"
TEXTS = ["", "a", "a\0", "ab", "x" * 15, "x" * 16, "x" * 17, "é" * 8, "🌿", '"\\/\n']


def document(rng, depth=0):
    space = rng.choice(["", "", "", " ", "\n "])
    kind = rng.randrange(7 if depth < 3 else 4) if depth else 4
    if kind >= 5:
        return f"[{f',{space}'.join(document(rng, depth + 1) for _ in range(rng.randrange(4)))}]"
    if kind == 4:
        keys = [it for it in KEYS if rng.random() < 0.6 - 0.15 * depth]
        keys += rng.choices([*KEYS, str(rng.random())], k=rng.randrange(2))
        quoted = (json.dumps(it, ensure_ascii=rng.random() < 0.2) for it in keys)
        members = (f"{it}{space}:{space}{document(rng, depth + 1)}" for it in quoted)
        return f"{{{f',{space}'.join(members)}{space}}}"
    if kind == 3:
        return json.dumps(rng.choice(TEXTS), ensure_ascii=rng.random() < 0.2)
    return rng.choice([*NUMBERS.split(), "true", "false", "null", str(rng.randrange(10**9) / 100)])


def assert_as_json_loads(text):
    # The `repr` also tells the order of keys, 1 from 1.0, and the sign of a zero.
    assert repr(rs.decode(text.encode())) == repr(json.loads(text))


def test_random_documents_on_several_threads():
    def check(seed):
        rng = random.Random(seed)
        for _ in range(1500):
            assert_as_json_loads(document(rng))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(check, range(3)))


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1' + "0" * 60 + "}",
        '{"a": "\\ud800", "\\udc00": 1}',
        json.dumps({f"key{n}": [n] for n in range(5000)}),
        json.dumps([{str(n): n} for n in range(70_000)]),
    ],
    ids=["a huge integer", "half a pair", "many keys", "many maps"],
)
def test_what_is_past_the_memory_of_keys(text):
    for _ in range(2):
        assert_as_json_loads(text)


@pytest.mark.parametrize("payload", [b'{"a": "\xff"}', b'{"\xff": 1}', b'{"a": "\\n\xed\xa0\x80"}'])
def test_bytes_that_are_not_utf8_are_no_document(payload):
    assert rs.decode(payload) == payload


def test_changing_a_dict_changes_no_later_one():
    payload = json.dumps({name: [] for name in "abcdefg"}).encode()
    for _ in range(3):
        value = rs.decode(payload)
        assert value == json.loads(payload)
        value["a"].append(1)
        del value["b"]
