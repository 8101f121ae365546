"""A live registry, and confluent-kafka's own deserializers on what `reframe` writes."""

import base64
import json
import os
import subprocess

import pytest
import trustme
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.schema_registry.json_schema import JSONDeserializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

from corpus import CLI, DATA, read_lines
from registry_server import SCHEMAS, Registry

FOLDER = DATA / "framing/registry"
TOPICS = DATA / "framing/topics"
SECRET = "s3cret-of-the-test"
BASIC = "Basic " + base64.b64encode(f"reader:{SECRET}".encode()).decode()
REPAIRS = [line for line in read_lines("framing/diagnose.jsonl") if line["repair"]]


def run(*args, stdin=b"", **settings):
    env = {name: value for name, value in os.environ.items() if "_REGISTRY_" not in name}
    env |= {f"RECORDSCOPE_REGISTRY_{name.upper()}": str(it) for name, it in settings.items()}
    command = [*CLI, *map(str, args)]
    ran = subprocess.run(command, input=stdin, capture_output=True, env=env, timeout=60)
    for secret in (SECRET, BASIC):
        assert secret.encode() not in ran.stdout + ran.stderr
    return ran


def records(place, topic="orders", **settings):
    return run("records", TOPICS / f"{topic}.log", "--json", "--schemas", place, **settings)


def assert_decodes(place, topic="orders", **settings):
    ran = records(place, topic, **settings)
    assert (ran.returncode, ran.stderr, ran.stdout) == (0, b"", records(FOLDER, topic).stdout)


@pytest.fixture
def registry():
    with Registry() as server:
        yield server


def client_of(registry):
    return SchemaRegistryClient({"url": registry.url})


def test_confluents_client_reads_the_server(registry):
    client = client_of(registry)
    for schema in SCHEMAS:
        by_version = client.get_version(schema["subject"], schema["version"])
        assert by_version.schema_id == schema["id"]
        by_guid = client.get_schema_by_guid(schema["guid"])
        for found in (client_of(registry).get_schema(schema["id"]), by_guid, by_version.schema):
            assert found.schema_str == schema["schema"]
            assert (found.schema_type or "AVRO") == schema["schemaType"]
    assert client.get_versions("orders-value") == [1, 2, 3]
    with pytest.raises(SchemaRegistryError) as refusal:
        client.get_schema(999)
    assert refusal.value.error_code == 40403


@pytest.mark.parametrize("topic", ["orders", "shipments", "trays", "deliveries"])
def test_a_registry_gives_what_a_folder_gives_and_is_asked_each_thing_once(registry, topic):
    assert_decodes(registry.url, topic)
    assert len(set(registry.requests)) == len(registry.requests) > 0


def test_nested_references_are_fetched(registry):
    case = next(it for it in read_lines("framing/cases.jsonl") if it["schema_id"] == 17)
    ran = run(
        "explain", "--json", "--schemas", registry.url, stdin=base64.b64decode(case["payload"])
    )
    assert json.loads(ran.stdout)["value"] == case["value"]


def test_a_context_is_part_of_the_url():
    with Registry(context=".staging") as registry:
        assert_decodes(f"{registry.url}/contexts/.staging/", "shipments")
        assert b'"error":"unknown-id"' in records(registry.url).stdout


@pytest.mark.parametrize(
    ("header", "settings"),
    [(BASIC, {"user_info": f"reader:{SECRET}"}), (f"Bearer {SECRET}", {"token": SECRET})],
)
def test_https_with_a_custom_ca_and_credentials(tmp_path, header, settings):
    authority, pem = trustme.CA(), tmp_path / "ca.pem"
    authority.cert_pem.write_to_path(pem)
    with Registry(header, authority.issue_cert("127.0.0.1")) as registry:
        untrusted = records(registry.url, **settings)
        assert (untrusted.returncode, registry.requests) == (2, [])
        assert b"RECORDSCOPE_REGISTRY_CA" in untrusted.stderr
        assert_decodes(registry.url, ca=pem, **settings)


def test_refused_credentials_are_sent_once_and_not_shown():
    with Registry("Bearer another") as registry:
        ran = records(registry.url, token=SECRET)
        assert (ran.returncode, len(registry.requests)) == (2, 1)
        assert b"401" in ran.stderr
        assert b'"error":"schema-unavailable"' in ran.stdout


def test_credentials_in_a_url_are_refused_unseen(registry):
    ran = records(registry.url.replace("//", f"//reader:{SECRET}@"))
    assert (ran.returncode, registry.requests) == (2, [])


def test_credentials_go_to_no_other_server(registry):
    with Registry(f"Bearer {SECRET}", context=".empty") as first:
        first.mishaps = [registry.url]
        assert b"redirects" in records(first.url, token=SECRET).stderr
        assert registry.requests == []
        both = ("--schemas", first.url, "--schemas", registry.url)
        assert run("explain", TOPICS / "orders.log", *both, token=SECRET).returncode == 0
        assert {authorization for _, authorization in registry.requests} == {None}


def test_passing_trouble_is_outlasted(registry):
    registry.mishaps = [503, "hang", registry.url]
    assert_decodes(registry.url, timeout=2)


def test_lasting_trouble_costs_three_requests(registry):
    registry.mishaps = [500] * 50
    assert (records(registry.url).returncode, len(registry.requests)) == (2, 3)


OK = b"HTTP/1.0 200 OK\r\n\r\n"
USELESS = {
    "silence": "hang",
    "no HTTP": b"\x00\x1b[2J\xff" * 9,
    "a login page": OK + b"<html>",
    "other JSON": OK + b'{"schema": 5}',
    "deep JSON": OK + b"[" * 100_000,
    "half an answer": b"HTTP/1.1 200 OK\r\nContent-Length: 2147483648\r\n\r\n{",
}


@pytest.mark.parametrize("answer", USELESS)
def test_a_useless_registry_is_named_and_leaves_no_output(registry, answer, tmp_path):
    registry.mishaps = [USELESS[answer]] * 200
    output = ("-o", tmp_path / "out.parquet", "--schemas", registry.url)
    ran = run("export", TOPICS / "orders.log", *output, timeout=0.2)
    assert (ran.returncode, list(tmp_path.iterdir())) == (2, [])
    assert f"the registry at {registry.url} " in " ".join(ran.stderr.decode().split())
    assert b"\x1b" not in ran.stderr


def protobuf_class(name):
    pool = descriptor_pool.Default()
    for number in (33, 31, 300):
        text = json.loads((DATA / f"framing/registry-serialized/{number}.json").read_text())
        pool.Add(descriptor_pb2.FileDescriptorProto.FromString(base64.b64decode(text["schema"])))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def deserialize(registry, payload, context, report):
    if report["format"] == "avro":
        return AvroDeserializer(client_of(registry))(payload, context)
    if report["format"] == "json":
        return JSONDeserializer(None, schema_registry_client=client_of(registry))(payload, context)
    message_class = protobuf_class(report["message_type"])
    message = ProtobufDeserializer(message_class, {}, client_of(registry))(payload, context)
    assert json_format.ParseDict(report["value"], message_class()) == message
    return report["value"]


def assert_confluent_reads(registry, output, framing, topic, part, *flags, stdin):
    place = ("--schemas", registry.url, "--topic", topic, "--part", part, "--json")
    ran = run("reframe", "-", "--to", framing, "-o", output, *place, *flags, stdin=stdin)
    headers = json.loads(ran.stdout)["headers"]
    given = [f"--with-header={name}={value}" for name, value in headers]
    report = json.loads(run("explain", output, *place, *given).stdout)
    headers = [(name, base64.b64decode(value)) for name, value in headers]
    payload = output.read_bytes()
    if len(payload) <= 5:
        pytest.skip("confluent-kafka refuses every payload of 5 bytes or fewer")
    value = deserialize(registry, payload, SerializationContext(topic, part, headers), report)
    if isinstance(value, dict):
        # Logical types are Python objects there, and text here.
        plain = {name: it for name, it in value.items() if isinstance(it, str | int | float)}
        assert value.keys() == report["value"].keys()
        assert plain.items() <= report["value"].items()
    else:
        assert value == report["value"]


@pytest.mark.parametrize("framing", ["confluent", "confluent-header"])
@pytest.mark.parametrize("line", REPAIRS, ids=lambda line: line["name"])
def test_confluents_deserializers_read_each_repair(registry, tmp_path, line, framing):
    headers = [f"--with-header={name}={value}" for name, value in line["headers"]]
    place = (framing, line["topic"], line["part"])
    payload = base64.b64decode(line["payload"])
    assert_confluent_reads(registry, tmp_path / "out", *place, *headers, stdin=payload)


def test_confluents_json_deserializer_reads_framed_json(registry, tmp_path):
    review = b'{"plant": "rowan", "stars": 4}'
    assert_confluent_reads(
        registry, tmp_path / "out", "confluent", "reviews", "value", stdin=review
    )
