"""Which schema an id means, and a `Schemas` that outlives a registry's trouble."""

import json
import time
import uuid

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import SerializationContext

import recordscope as rs
from corpus import DATA
from registry_server import Registry

ORDERS = DATA / "framing/topics/orders.log"
DATUM = b"\x06ivy"


def record(field, kind="string", name="Pot"):
    return json.dumps({"type": "record", "name": name, "fields": [{"name": field, "type": kind}]})


def registered(number, subject, text, **more):
    return {"id": number, "subject": subject, "version": 1, "schema": text, **more}


def framed(number, size=4):
    return b"\0" + number.to_bytes(size, "big") + DATUM


INNER = [{"name": "Inner", "subject": "inner", "version": 1}]
CONTEXTS = [
    registered(1, "pots-value", record("pot")),
    registered(2, "inner", record("usual", name="Inner")),
    registered(1, ":.north:trays-value", record("tray")),
    registered(1, ":.south:trays-key", record("label")),
    registered(2, ":.north:inner", record("northern", name="Inner")),
    registered(3, ":.north:racks-value", record("rack", "Inner"), references=INNER),
]
MEANINGS = [
    ("pots", "value", 1, {"pot": "ivy"}),
    ("trays", "value", 1, {"tray": "ivy"}),
    ("trays", "key", 1, {"label": "ivy"}),
    ("strangers", "value", 1, {"pot": "ivy"}),
    ("racks", "value", 3, {"rack": {"northern": "ivy"}}),
]


def schemas_log(folder, schemas):
    def entry(it):
        key = {"keytype": "SCHEMA", "subject": it["subject"], "version": it["version"]}
        return {"key": json.dumps(key).encode(), "value": json.dumps(it).encode()}

    (path := folder / "_schemas.log").write_bytes(rs.build([entry(it) for it in schemas]))
    return path


def test_confluents_deserializer_finds_each_context_on_the_server():
    with Registry(schemas=CONTEXTS) as registry:
        for topic, part, number, value in MEANINGS[:4]:
            client = SchemaRegistryClient({"url": registry.url})
            read = AvroDeserializer(client, conf={"subject.name.strategy.type": "TOPIC"})
            assert read(framed(number), SerializationContext(topic, part)) == value


@pytest.mark.parametrize("order", [1, -1])
def test_one_id_means_a_schema_in_each_context(tmp_path, order):
    with Registry(schemas=CONTEXTS[::order]) as registry:
        for place in (registry.url, schemas_log(tmp_path, CONTEXTS[::order])):
            schemas = rs.Schemas(place)
            for topic, part, number, value in MEANINGS[::order] * 2:
                assert rs.decode(framed(number), schemas=schemas, topic=topic, part=part) == value
            data = rs.build([{"key": framed(1), "value": framed(1)}] * 3)
            table = rs.open(data, schemas=schemas, topic="trays").to_arrow(columns=["key", "value"])
            assert table.to_pylist() == [{"key": {"label": "ivy"}, "value": {"tray": "ivy"}}] * 3


def test_a_guid_leads_to_the_references_of_its_own_context():
    guid = uuid.UUID("c3d9f1a2-8b7e-4c55-9e21-f0e1d2c3b4a5")
    with Registry(schemas=[*CONTEXTS[:-1], CONTEXTS[-1] | {"guid": str(guid)}]) as registry:
        value = rs.decode(b"\1" + guid.bytes + DATUM, schemas=registry.url)
        assert value == {"rack": {"northern": "ivy"}}


CONTENTS = [registered(1, "pots-value", record("content"))]
REFERENCE = {"name": "Inner", "groupId": "a b", "artifactId": "inner", "version": "1.0-beta"}
VERSIONS = [
    {"globalId": 1, "schema": record("global")},
    {"globalId": 2, "schema": record("outer", "Inner"), "references": [REFERENCE]},
    {"globalId": 3, "schema": record("in", name="Inner"), "place": ("a b", "inner", "1.0-beta")},
    {"globalId": 4, "schema": 'syntax = "proto3"; message Pot { string plant = 1; }'},
]


def header(name, number):
    return {f"apicurio.value.{name}": number.to_bytes(8, "big")}


@pytest.mark.parametrize("api", ["ccompat/v7", "registry/v2", "registry/v3"])
def test_apicurios_two_numberings_are_kept_apart(api):
    with Registry(schemas=CONTENTS, versions=VERSIONS) as registry:
        schemas = rs.Schemas(f"{registry.url}/apis/{api}")
        both = header("contentId", 1) | header("globalId", 2)
        cases = [
            (DATUM, header("globalId", 1), {"global": "ivy"}),
            (DATUM, header("contentId", 1), {"content": "ivy"}),
            (DATUM, both, {"content": "ivy"}),
            (framed(1, 8), {}, {"global": "ivy"}),
            (framed(1), {}, {"content": "ivy"}),
            (DATUM, header("globalId", 2), {"outer": {"in": "ivy"}}),
            (b"\n\3ivy", header("globalId", 4), {"plant": "ivy"}),
        ]
        for payload, headers, value in cases:
            assert rs.decode(payload, schemas=schemas, topic="pots", headers=headers) == value
        data = rs.build([{"value": DATUM, "headers": header("globalId", 1)}] * 3)
        assert rs.explain(rs.open(data), schemas=schemas, topic="pots")["verdict"] == "sound"
        with pytest.raises(rs.DataError):
            rs.decode(DATUM, schemas=schemas, headers=header("globalId", 99))


@pytest.mark.parametrize(("name", "size"), [("content", 8), ("global", 4)])
def test_a_producers_other_numbering_can_be_stated(monkeypatch, name, size):
    monkeypatch.setenv("RECORDSCOPE_REGISTRY_APICURIO_ID", f"{name}Id")
    with Registry(schemas=CONTENTS, versions=VERSIONS) as registry:
        url = f"{registry.url}/apis/ccompat/v7"
        assert rs.decode(framed(1, size), schemas=url) == {name: "ivy"}


def test_a_global_id_is_not_looked_up_as_another_registrys_id():
    with Registry(schemas=CONTENTS) as registry, pytest.raises(rs.DataError):
        rs.decode(DATUM, schemas=registry.url, headers=header("globalId", 1))


@pytest.mark.parametrize("name", ["contentId", "globalId"])
def test_reframing_keeps_the_numbering(name):
    data = rs.build([{"value": DATUM, "headers": header(name, 1)}])
    [moved] = rs.open(rs.reframe(rs.open(data), to="apicurio-header", map={1: 5})).records()
    assert dict(moved.headers) == header(name, 5)


CALLS = {
    "decode": lambda schemas: rs.decode(next(rs.open(ORDERS).records()).value, schemas=schemas),
    "explain": lambda schemas: dict(rs.explain(ORDERS, schemas=schemas)),
    "table": lambda schemas: rs.open(ORDERS, schemas=schemas).to_arrow(),
    "reader": lambda schemas: rs.open(ORDERS, schemas=schemas, reader_schema_id=7) and None,
}


@pytest.mark.parametrize("name", CALLS)
def test_an_outage_is_a_connection_error_and_ends_with_the_outage(name):
    with Registry() as registry:
        schemas = rs.Schemas(registry.url)
        registry.mishaps = [503] * 3
        with pytest.raises(ConnectionError, match="answered 503"):
            CALLS[name](schemas)
        assert CALLS[name](schemas) == CALLS[name](rs.Schemas(registry.url))


def test_what_is_at_hand_serves_during_an_outage_and_the_rest_after_it():
    with Registry(schemas=CONTEXTS) as registry:
        schemas = rs.Schemas(registry.url)
        assert rs.decode(framed(1), schemas=schemas) == {"pot": "ivy"}
        registry.mishaps = [401] * 9
        with pytest.raises(ConnectionError):
            rs.decode(b'{"pot": 1}', schemas=schemas, topic="pots")
        assert rs.decode(framed(1), schemas=schemas) == {"pot": "ivy"}
        # The schema, its subject, and then its reference, which fails.
        registry.mishaps = [None, None, None, None, 401]
        with pytest.raises(ConnectionError):
            rs.decode(framed(3), schemas=schemas, topic="racks")
        assert "inner" in registry.requests[-1][0]
        assert rs.decode(framed(3), schemas=schemas, topic="racks") == MEANINGS[-1][-1]
        with pytest.raises(rs.DataError, match="plain-json"):
            rs.decode(b'{"pot": 1}', schemas=schemas, topic="pots")


def test_a_long_retry_after_keeps_later_calls_away():
    with Registry(schemas=CONTEXTS) as registry:
        schemas = rs.Schemas(registry.url)
        registry.mishaps = [b"HTTP/1.0 429 Slow\r\nRetry-After: 60\r\n\r\n"]
        for _ in range(3):
            with pytest.raises(ConnectionError, match="429"):
                rs.decode(framed(1), schemas=schemas)
        assert len(registry.requests) == 1


def test_a_404_expires():
    with Registry(schemas=[]) as registry:
        schemas = rs.Schemas(registry.url)
        for _ in range(2):
            with pytest.raises(rs.DataError, match="unknown-id"):
                rs.decode(framed(1), schemas=schemas)
        assert registry.requests.count(("/schemas/ids/1", None)) == 1
        registry.schemas = CONTEXTS
        time.sleep(2.1)
        assert rs.decode(framed(1), schemas=schemas) == {"pot": "ivy"}


@pytest.mark.parametrize("payload", [framed(1), b"\1" + bytes(range(200, 216)) + DATUM])
def test_a_url_whose_every_path_is_404_is_not_the_records_fault(payload):
    with Registry() as registry:
        with pytest.raises(ConnectionError, match="check the URL"):
            rs.decode(payload, schemas=f"{registry.url}/nowhere")
        # Unlike that, a registry from before GUIDs.
        registry.mishaps = [b"HTTP/1.0 404 Not Found\r\n\r\n"]
        with pytest.raises(ConnectionError if payload[0] == 0 else rs.DataError):
            rs.decode(payload, schemas=registry.url)


def test_a_guid_is_written_only_if_a_registry_gave_it(tmp_path):
    source = json.loads((DATA / "framing/registry/7.json").read_text())
    (indented := tmp_path / "7.avsc").write_text(json.dumps(json.loads(source["schema"]), indent=2))
    payload = next(rs.open(DATA / "framing/topics/deliveries.log").records()).value
    guid = b"\1" + uuid.UUID(source.pop("guid")).bytes
    log = schemas_log(tmp_path, [source])
    for place, named in [(indented, payload[:5]), (DATA / "framing/registry", guid), (log, guid)]:
        reports = []
        rs.reframe(payload, to="confluent-header", schemas=place, on_report=reports.append)
        assert reports[0]["headers"] == [("__value_schema_id", named)]


def test_a_readers_own_schema(tmp_path):
    fields = [{"name": "plant", "aliases": ["pot"], "type": "string"}]
    (own := tmp_path / "own.avsc").write_text(
        json.dumps(json.loads(record("")) | {"fields": fields})
    )
    log = schemas_log(tmp_path, CONTEXTS)
    assert rs.decode(framed(1), schemas=log, reader_schema=own) == {"plant": "ivy"}
    schemas = rs.Schemas(log, reader_schema=own)
    table = rs.open(rs.build([{"value": framed(1)}]), schemas=schemas).to_arrow(columns=["value"])
    assert table.to_pylist() == [{"value": {"plant": "ivy"}}]
    with pytest.raises(ValueError, match="not both"):
        rs.Schemas(log, reader_schema=own, reader_schema_id=1)
