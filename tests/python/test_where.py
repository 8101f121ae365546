"""Random conditions select the rows that DuckDB selects from the table with the same text."""

import random
import re

import duckdb
import polars as pl
import pyarrow as pa
import pytest

import orders
import recordscope as rs
from corpus import DATA
from framing import REGISTRY

pytestmark = pytest.mark.filterwarnings("ignore::recordscope.DataWarning")
SIGNS = ["=", "==", "<>", "!=", "<", "<=", ">", ">="]
MORE_COLUMNS = ["*", "size", "producer_id", "sequence", "timestamp_type", "raw_key", "headers.app"]


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def paths(name, field):
    """Each path into a column, with its type."""
    kind, mark = field.type, (field.metadata or {}).get(b"recordscope.type")
    if mark in (b"json", b"mixed"):
        return
    yield name, kind
    if pa.types.is_struct(kind):
        for part in kind:
            yield from paths(f'{name}."{part.name}"', part)
    elif pa.types.is_large_list(kind):
        for index in 1, 2, -1, 0:
            yield from paths(f"{name}[{index}]", kind.value_field)
    elif pa.types.is_map(kind) and pa.types.is_large_string(kind.key_type):
        for key in "aA":
            yield from paths(f"{name}['{key}']", kind.item_field)


class Conditions:
    """Draws its literals from the data, so that equality and bounds are put to the test."""

    def __init__(self, table, seed):
        self.rng, self.database = random.Random(seed), duckdb.connect()
        self.database.execute("set TimeZone = 'UTC'")
        self.database.from_arrow(table).create("log")
        self.paths = [path for it in table.schema for path in paths(f'"{it.name}"', it)]
        # The cause of a stray among JSON has other words.
        self.paths = [it for it in self.paths if it[0] != '"error_message"']
        self.known = {}

    def selected(self, condition):
        rows = self.database.sql(f'select "offset" from log where {condition} order by 1')
        return [offset for (offset,) in rows.fetchall()]

    def values(self, path):
        if path not in self.known:
            query = f"select distinct {path}::varchar from log where {path} is not null order by 1"
            self.known[path] = [value for (value,) in self.database.sql(query).fetchall()]
        return self.known[path]

    def literal(self, path, kind):
        rng = self.rng
        if not self.values(path) or rng.random() < 0.03:
            return "null"
        text = rng.choice(self.values(path))
        if pa.types.is_boolean(kind):
            return text
        if is_number(kind) and re.fullmatch(r"[-\d.e+]+", text):
            # DuckDB's own literals have at most 38 digits, and it rounds the longer ones oddly.
            is_short = len(text) < 12 and "e" not in text
            near = [f"{text}{'' if '.' in text else '.'}5", f"{text}e0"] if is_short else []
            exact = text if is_short or not pa.types.is_floating(kind) else quoted(text)
            return rng.choice([exact, exact, quoted(text), *near])
        if pa.types.is_timestamp(kind) and kind.tz and re.match(r"\d{4}-.*\+00$", text):
            local = text.removesuffix("+00")
            forms = [text, local, local[:10], local.replace(" ", "T") + "Z", local + "+02:00"]
            return rng.choice([*map(quoted, forms), f"date '{local[:10]}'"])
        return quoted(text)

    def test(self):
        rng, (path, kind) = self.rng, self.rng.choice(self.paths)
        negation, choice = rng.choice(["", "not "]), rng.randrange(8)
        if pa.types.is_large_list(kind) and choice < 6:
            if choice < 3 or pa.types.is_nested(kind.value_type):
                return f"len({path}) {rng.choice(SIGNS)} {rng.randrange(3)}"
            return f"list_contains({path}, {self.literal(path + '[1]', kind.value_type)})"
        if pa.types.is_nested(kind) or pa.types.is_duration(kind) or choice == 7:
            return f"{path} is {negation}null"
        if pa.types.is_large_string(kind) and choice > 3:
            text = rng.choice(self.values(path) or [""])
            part = text[rng.randrange(2) : rng.randrange(2, 5)]
            like = quoted(rng.choice(["{}%", "%{}", "%{}%", "_{}%", "{}"]).format(part))
            regexp = rng.choice([re.sub(r"\W", ".", part), r"^\w+$", r"\d", "^f.*n$", "s$"])
            return rng.choice(
                [
                    f"{path} {negation}like {like}",
                    f"{path} {negation}ilike {like.upper()}",
                    f"{path} like '%!%' escape '!'",
                    f"regexp_matches({path}, {quoted(regexp)}" + rng.choice([")", ", 'i')"]),
                    f"len({path}) {rng.choice(SIGNS)} {rng.randrange(5)}",
                ]
            )
        if pa.types.is_boolean(kind) and choice > 3:
            return rng.choice([path, f"{path} is {negation}true"])
        first, second = self.literal(path, kind), self.literal(path, kind)
        if choice == 0:
            return f"{first} {rng.choice(SIGNS)} {path}"
        # DuckDB gives all the literals of `in` and `between` one type, which may round.
        if choice == 1 and "e0" not in first + second:
            return rng.choice(
                [
                    f"{path} {negation}in ({first}, {second})",
                    f"{path} {negation}between {first} and {second}",
                ]
            )
        if choice == 2:
            other = rng.choice([name for name, own in self.paths if own == kind])
            return f"{path} {rng.choice(SIGNS)} {other}"
        return f"{path} {rng.choice(SIGNS)} {first}"

    def condition(self, depth=2):
        rng = self.rng
        if depth == 0 or rng.random() < 0.4:
            return self.test()
        left, right = self.condition(depth - 1), self.condition(depth - 1)
        forms = ["{} and {}", "{} OR {}", "not {} and {}", "({} or {})", "not ({} and {})"]
        return rng.choice([*forms, "({} or {}) is null"]).format(left, right)


def is_number(kind):
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def compare(log, seed, count):
    """Returns the share of conditions that select some records and not all."""
    table = log.to_arrow(columns=MORE_COLUMNS, isolation="read_uncommitted")
    conditions, telling = Conditions(table, seed), 0
    for _ in range(count):
        condition = conditions.condition()
        try:
            expected = conditions.selected(condition)
        except duckdb.ConversionException:
            # Such as a literal that its column's type has no room for.
            continue
        assert sorted(it.offset for it in log.records(where=condition)) == expected, condition
        telling += 0 < len(expected) < table.num_rows
    return telling / count


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", orders.FORMATS)
def test_random_conditions_on_random_orders(name, seed, tmp_path):
    assert compare(orders.log_of(name, tmp_path, seed), seed, 400) > 0.4


@pytest.mark.parametrize(
    "path", sorted(DATA.glob("framing/topics/[!_]*.log")), ids=lambda it: it.stem
)
def test_random_conditions_on_what_real_serializers_wrote(path):
    assert compare(rs.open(path, schemas=REGISTRY), 1, 60) > 0


@pytest.mark.parametrize("name", orders.FORMATS)
def test_counts_and_tables_agree_with_duckdb(name, tmp_path):
    log = orders.log_of(name, tmp_path)
    conditions = Conditions(whole := log.to_arrow(columns=MORE_COLUMNS), 3)
    for by in "value.state", "value.id", "value.items[1].count", "value.address.city", "key":
        condition = conditions.condition()
        query = f"select {by}, count(*), sum(size) from log where {condition} group by 1"
        expected = conditions.database.sql(query).fetchall()
        groups = log.count(by=by, where=condition)
        assert {(it[by], it.records, it.bytes) for it in groups} == set(expected), query
        assert [it.records for it in groups] == sorted((it[1] for it in expected), reverse=True)
        table = log.to_arrow(columns=MORE_COLUMNS, where=condition)
        assert table == whole.take(pa.array(conditions.selected(condition), pa.int64()))


VALUE = pl.col("value").struct.field


@pytest.mark.parametrize("name", orders.FORMATS)
@pytest.mark.parametrize(
    ("predicate", "is_pushed"),
    [
        (VALUE("state") == "PAID", True),
        ((VALUE("quantity") > 7) & (VALUE("customer").str.len_chars() > 2), True),
        ((VALUE("id") == 2**53 + 1) | (VALUE("price") <= 0.1), True),
        (VALUE("address").struct.field("zip") != 1, True),
        (pl.col("offset").is_between(5, 80, closed="left"), True),
        (pl.col("timestamp") > orders.START, True),
        ((VALUE("quantity") > 7) | VALUE("express").is_null(), False),
        (VALUE("customer") > "f", False),
    ],
    ids=str,
)
def test_polars_pushes_down_what_means_the_same(name, predicate, is_pushed, tmp_path, monkeypatch):
    log, tested, filter_ = orders.log_of(name, tmp_path), [], pl.DataFrame.filter
    whole = log.to_polars()
    expected = whole.filter(predicate)
    monkeypatch.setattr(
        pl.DataFrame, "filter", lambda it, by: tested.append(len(it)) or filter_(it, by)
    )
    assert log.scan_polars().filter(predicate).collect().equals(expected)
    assert 0 < len(expected) <= sum(tested)
    assert (sum(tested) < len(whole)) == is_pushed
