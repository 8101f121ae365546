"""What a notebook shows, read back with an HTML parser."""

import io
import json
import re
import sys
import unicodedata
from html.parser import HTMLParser
from pathlib import Path

import pytest

import corpus
import peers
import recordscope as rs
from corpus import DATA, ROOT, SEGMENT

SAMPLES = ROOT / "samples"
BROKER = DATA / "kafka4/broker-1"
UGLY = '</td><script>alert(1)</script><img src=x onerror="y"> $a$ &amp; \x1b[2J \u202eevil'
TAGS = {"style", "div", "span", "b", "code", "pre", "table", "thead", "tbody", "tr", "th", "td"}


class Shown(HTMLParser):
    """Checks what holds for every display, and keeps its text and its rows."""

    def __init__(self, thing):
        super().__init__()
        self.open, self.text, self.rows = [], "", []
        self.html = thing._repr_html_()
        self.feed(self.html)
        assert not self.open
        assert "tex2jax_ignore mathjax_ignore" in self.html
        assert len(self.html) < 150_000

    def handle_starttag(self, tag, attrs):
        assert tag in TAGS
        assert all(name == "class" and re.fullmatch("[a-z2_ ]+", it) for name, it in attrs)
        self.open.append(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        if self.open == ["style"]:
            return
        assert not {unicodedata.category(it) for it in data.replace("\n", "")} & {"Cc", "Cf"}
        assert "$" not in data or data == "$"
        self.text += data
        if "tr" in self.open:
            self.rows[-1][-1] += data

    def fields(self):
        """The position, bytes and path of each row of the annotated hex."""
        rows = self.rows[self.rows.index(["byte", "hex", "field", "value"]) + 1 :]
        return [(at, bytes.fromhex(digits.split("…")[0]), path) for at, digits, path, _ in rows]


def pills():
    return rs.open(SAMPLES / "poison-pills.log", schemas=SAMPLES / "schemas")


def test_data_stays_text(tmp_path):
    value = json.dumps({UGLY: UGLY}).encode()
    records = [(1, UGLY.encode(), value, [(UGLY, UGLY.encode())])] * 3
    (path := tmp_path / "$x$ & 'y'\u202e.log").write_bytes(peers.batch(records) + b"x" * 99)
    log = rs.open(path, on_error="skip")
    record, rows = next(log.records()), rs.Rows([{UGLY: UGLY}])
    for thing in log, log.table(), record, next(log.batches()), rs.explain(value), rows:
        assert "<script>alert(1)</script>" in Shown(thing).text
    assert r"$a$ &amp; \x1b[2J \u{202e}evil" in Shown(rows).text
    for thing in log.inspect(), log.findings, log.findings[0]:
        assert r"$x$ & 'y'\u{202e}.log" in Shown(thing).text


def test_huge_data_is_cut():
    wide = json.dumps({f"field{n}": ["x" * 500] * 5 for n in range(300)}).encode()
    headers = [(f"h{n}" * 99, b"v" * 999) for n in range(99)]
    records = [(1, b"k" * 10**6, b"\xff" * 10**6, headers), (1, None, wide, [])]
    log = rs.open(peers.batch(records + [(1, None, b"{}", [])] * 3000, codec="gzip"))
    first, second = log.records(limit=2)
    assert "999,952 more" in Shown(first).text
    for thing in log, log.table(columns=["key", "value"]), second, rs.explain(wide):
        assert "…" in Shown(thing).text
    assert "The first 10 of 3,002 rows" in Shown(next(log.batches())).text


@pytest.mark.parametrize("path", corpus.GOOD[::5], ids=lambda path: path.stem)
def test_the_hex_is_the_files_own(path):
    log, stored = rs.open(path), path.read_bytes()
    for thing in *log.batches(tail=1), *log.records(tail=1, control=True):
        fields = Shown(thing).fields()
        assert fields
        for at, data, _ in fields:
            assert at.startswith("+") or stored[int(at) :].startswith(data)


@pytest.mark.parametrize("name", ["v2-none", "v2-zstd", "v1-gzip", "v0-snappy", "v1-none"])
def test_a_record_shows_its_own_bytes_whatever_selected_it(name):
    log = rs.open(DATA / f"batches/segment-{name}.log")
    for record in filter(lambda record: record.key, log.records()):
        alone = next(log.records(from_offset=record.offset))
        fields = Shown(alone).fields()
        assert [data for _, data, path in fields if path.endswith("key")] == [record.key[:48]]
    assert Shown(list(log.batches())[-1].records[-1]).html == Shown(*log.records(tail=1)).html


@pytest.mark.parametrize("show_secrets", [False, True])
def test_secrets_are_shown_only_when_asked_for(show_secrets):
    log = rs.open(BROKER / "__cluster_metadata-0", show_secrets=show_secrets)
    selection = {"grep": "dummy-", "limit": 1}
    table = log.table(columns=["value.data.value"], **selection)
    for thing in *log.records(**selection), *log.batches(**selection), table:
        shown = Shown(thing)
        assert ("dummy-" in shown.text) == show_secrets
        assert show_secrets or b"dummy".hex(" ") not in shown.text


@pytest.mark.skipif(sys.platform != "linux", reason="counts reads in /proc")
def test_a_large_input_is_not_scanned(tmp_path):
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    data = peers.many(peers.batch([(1, b"k", b"v" * 10_000, [])]), 8000)
    (tmp_path / "large.log").write_bytes(data)
    log = rs.open(tmp_path / "large.log")
    for thing, expected in [
        (log, "The first 10 rows"),
        (log.batches(), "The first 10 rows"),
        (log.table(key="absent"), "No row is near the start"),
        (log.table(latest_per_key=True), "Not read yet"),
        (rs.open(io.BytesIO(data)), "Not read yet"),
    ]:
        before = bytes_read()
        assert expected in Shown(thing).text
        assert bytes_read() - before < len(data) / 4


@pytest.mark.parametrize("case", corpus.DAMAGED[::4], ids=lambda case: case["file"])
def test_damage_is_shown_and_not_raised(case):
    log = rs.open(DATA / case["file"])
    text = Shown(log).text
    assert all(finding.code in text for finding in log.findings)
    for batch in log.batches(on_error="skip", limit=3):
        assert Shown(batch).fields()


INCIDENT, ERRORS = SAMPLES / "header-incident.log", ROOT / "examples/broker-errors.pcap"
REPLICAS = [DATA / f"replicas/diverged/broker-{number}" for number in (1, 2)]


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (lambda _: rs.open(SEGMENT), "Intact: the input holds 8 records"),
        (
            lambda _: rs.inspect(SAMPLES / "damaged.log"),
            "Damaged: .* 1 error. What can be read is 21 records",
        ),
        (lambda _: rs.inspect(ERRORS), "Capture: .*11 requests.*1 warning and 7 broker errors"),
        (lambda _: rs.open(BROKER / "meta.properties"), "Readable: "),
        (lambda _: rs.explain(pills()), "Poison pills: a consumer fails on 7 payloads in the 60"),
        (lambda _: rs.explain("Unknown magic byte!"), "unknown-magic-byte: A Schema"),
        (lambda _: next(pills().records(from_offset=59)), "Record at offset 59"),
        (lambda _: rs.compat(INCIDENT, broker="1.0", fetch_version=3), "Fails: on broker 1.0"),
        (lambda _: rs.compat(INCIDENT), "What each client gets"),
        (lambda _: rs.requests(ERRORS), "11 requests, 7 with an error"),
        (lambda _: rs.verify(SAMPLES / "damaged.log"), "Not healthy: .* 1 error"),
        (lambda out: rs.salvage(SAMPLES / "damaged.log", out), "Salvaged: .* 21 records"),
        (lambda out: rs.convert(SEGMENT, magic=2, output=out), "Wrote the output: 8 records"),
        (
            lambda out: rs.reframe(
                pills(), to="confluent", schema_id=7, output=out, on_error="skip"
            ),
            "Wrote the output: of 60 records, 4 reframed, .* 3 beyond repair",
        ),
    ],
)
def test_the_verdict_comes_first(answer, verdict, tmp_path):
    assert re.match(verdict, Shown(answer(tmp_path / "00000000000000000000.log")).text)


def test_a_summary_is_the_verdict():
    def opening(report):
        return f"{report.headline.title} {report.summary}".replace("`", "")

    partition = BROKER / "payments-0"
    groups, replicas = rs.groups(BROKER), rs.diff(*REPLICAS)
    for answer in rs.transactions(partition), rs.offsets(partition, time=-1), *replicas:
        assert Shown(answer).text.startswith(opening(answer))
    assert Shown(groups).text.startswith(opening(groups.report))
    for rows in groups, replicas, rs.epochs(partition), rs.groups(BROKER, history=True):
        assert len(Shown(rows).rows) == 1 + min(len(rows), 20)
        assert Shown(rows[0]).text


def test_a_captured_batch_says_what_its_bytes_are():
    (batch,) = rs.open(DATA / "captures/java-transactions.pcap").batches(api="produce", tail=1)
    text = Shown(batch).text
    assert f"at byte {batch.position} of its message" in text
    assert "those that the broker assigned" in text
