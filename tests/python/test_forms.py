"""Pasted text, envelopes and archives give the same answers as the raw bytes."""

import base64
import gzip
import io
import json
import shutil

import pytest

import corpus
import recordscope as rs
from corpus import DATA, SEGMENT
from framing import FRAMING, REGISTRY

SCHEMAS = rs.Schemas(REGISTRY)
ORDER = next(rs.open(FRAMING / "topics/orders.log", schemas=SCHEMAS).records())
each_form = pytest.mark.parametrize(
    ("form", "write"),
    [
        ("hex", bytes.hex),
        ("hex", lambda data: f"value=<Buffer {data.hex(' ')}>"),
        ("base64", lambda data: base64.encodebytes(data).decode()),
        ("escaped", repr),
        ("decimal", lambda data: str(list(data))),
    ],
)


def envelope(*records):
    """AWS Lambda's Kafka event."""
    items = [
        {"topic": "orders", "partition": 3, "offset": it.offset, "timestamp": it.timestamp}
        | {"key": corpus.encode(it.key), "value": corpus.encode(it.value), "headers": []}
        for it in records
    ]
    return json.dumps({"eventSource": "aws:kafka", "records": {"orders-3": items}})


@each_form
def test_a_pasted_segment(form, write):
    log = rs.open(rs.Pasted(write(SEGMENT.read_bytes())))
    assert corpus.batch_lines(log) == corpus.expected_batches(SEGMENT)
    assert log.inspect().form == [form]


@each_form
def test_a_pasted_payload(form, write):
    text, raw = write(ORDER.value), rs.explain(ORDER.value, schemas=SCHEMAS)
    assert rs.explain(text, schemas=SCHEMAS) == raw | {"form": [form]}
    assert rs.explain(text=text, schemas=SCHEMAS) == raw | {"form": [form]}
    assert rs.decode(text, schemas=SCHEMAS) == ORDER.decode()
    assert rs.reframe(rs.Pasted(text), to="none", schemas=SCHEMAS) == ORDER.value[5:]


def test_a_str_stays_a_path_and_bytes_stay_a_payload():
    with pytest.raises(FileNotFoundError, match=r"recordscope\.Pasted"):
        rs.open(SEGMENT.read_bytes().hex())
    text = ORDER.value.hex().encode()
    assert rs.decode(text, schemas=SCHEMAS) == text.decode()
    assert rs.decode(text, schemas=SCHEMAS, as_="hex") == ORDER.decode()
    assert rs.explain(text, schemas=SCHEMAS, as_="hex").value == ORDER.decode()
    assert rs.decode(text.decode(), as_="payload") == text.decode()


def test_as_settles_what_is_ambiguous():
    text = "deadbeefdeadbeefdeadbeef"
    with pytest.raises(ValueError, match="ambiguous"):
        rs.decode(text)
    assert rs.decode(text, as_="hex,payload") == bytes.fromhex(text)
    assert rs.decode(text, as_="base64") == base64.b64decode(text)
    with pytest.raises(ValueError, match=r"as_: .*use one of batches"):
        rs.open(SEGMENT, as_="morse")
    assert rs.open(gzip.compress(SEGMENT.read_bytes()), as_="batches").inspect().records == 0


def test_a_print_that_was_cut_short_is_not_decoded():
    text = f"<Buffer {ORDER.value[:20].hex(' ')} ... 12 more bytes>"
    with pytest.raises(rs.DataError, match="paste-cut-short"):
        rs.decode(text, schemas=SCHEMAS)
    with pytest.raises(rs.RefusalError):
        rs.reframe(rs.Pasted(text), to="none")
    assert rs.explain(text, schemas=SCHEMAS).cause == "truncated"


def test_an_envelope_with_one_record_is_a_payload():
    text = envelope(ORDER)
    assert rs.decode(text, schemas=SCHEMAS) == ORDER.decode()
    assert rs.decode(text, schemas=SCHEMAS, part="key") == ORDER.decode("key")
    answer = rs.explain(text, schemas=SCHEMAS)
    assert (answer.kind, answer.form, answer.value) == ("payload", ["lambda"], ORDER.decode())


def test_an_envelope_with_several_is_a_log():
    records = list(rs.open(FRAMING / "topics/orders.log").records(limit=3))
    text = envelope(*records)
    ours = rs.open(rs.Pasted(text)).records()
    assert [(it.topic, it.partition, it.offset, it.value) for it in ours] == [
        ("orders", 3, it.offset, it.value) for it in records
    ]
    assert rs.explain(text, schemas=SCHEMAS).records == 3
    assert rs.explain(text, schemas=SCHEMAS, topic="other").records == 0
    with pytest.raises(ValueError, match="not one payload"):
        rs.decode(text, schemas=SCHEMAS)


def test_a_file_with_one_payload_or_a_stack_trace(tmp_path):
    (path := tmp_path / "value.bin").write_bytes(ORDER.value)
    assert rs.explain(path, schemas=SCHEMAS).value == ORDER.decode()
    assert rs.inspect(path).schema_id == int.from_bytes(ORDER.value[1:5], "big")
    assert max(it.end for it in rs.open(path, schemas=SCHEMAS).bytes()) == len(ORDER.value)
    assert rs.reframe(path, to="none", schemas=SCHEMAS, output=tmp_path / "bare").changed == 1
    assert (tmp_path / "bare").read_bytes() == ORDER.value[5:]
    trace = io.BytesIO(b"SerializationException: Unknown magic byte!\n")
    assert rs.explain(trace).kind == "message"


@pytest.mark.parametrize(("kind", "form"), [("gztar", ["gzip", "tar"]), ("zip", ["zip"])])
def test_an_archive_reads_like_its_folder(kind, form, tmp_path):
    folder = DATA / "logdir/broker-1"
    archive = shutil.make_archive(tmp_path / "copy", kind, folder.parent, folder.name)
    with open(archive, "rb") as file:
        for log in rs.open(archive), rs.open(file), rs.open((tmp_path / archive).read_bytes()):
            assert log.inspect().form == form
            assert log.groups() == rs.groups(folder)
            assert log.verify().report.records == rs.verify(folder).report.records
            assert list(log.records(topic="events")) == list(
                rs.open(folder).records(topic="events")
            )
