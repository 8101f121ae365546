"""A live registry, and confluent-kafka's own deserializers on what `reframe` writes."""

import base64
import json
import os
import subprocess
import time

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
from registry_server import SCHEMAS, Registry, Server, Tunnel, in_context

FOLDER = DATA / "framing/registry"
TOPICS = DATA / "framing/topics"
SECRET = "s3cret-of-the-test"
BASIC = "Basic " + base64.b64encode(f"reader:{SECRET}".encode()).decode()
REPAIRS = [line for line in read_lines("framing/diagnose.jsonl") if line["repair"]]


def run(*args, stdin=b"", variables=(), **settings):
    env = {name: value for name, value in os.environ.items() if "_REGISTRY_" not in name}
    env |= {f"RECORDSCOPE_REGISTRY_{name.upper()}": str(it) for name, it in settings.items()}
    env |= dict(variables)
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
    with Registry(schemas=in_context(".staging", SCHEMAS)) as registry:
        assert_decodes(f"{registry.url}/contexts/.staging/", "shipments")
        assert b'"error":"unknown-id"' in records(f"{registry.url}/contexts/.other").stdout


@pytest.mark.parametrize("topic", ["orders", "shipments"])
def test_the_subject_finds_the_context(topic):
    decoys = [it | {"subject": f"other-{it['id']}", "schema": '"bytes"'} for it in SCHEMAS]
    decoys = [it | {"schemaType": "AVRO", "references": [], "guid": None} for it in decoys]
    with Registry(schemas=decoys + in_context(".staging", SCHEMAS)) as registry:
        assert_decodes(registry.url, topic)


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


def test_the_systems_trust_store_counts(tmp_path):
    authority, pem = trustme.CA(), tmp_path / "ca.pem"
    authority.cert_pem.write_to_path(pem)
    with Registry(certificate=authority.issue_cert("127.0.0.1")) as registry:
        assert_decodes(registry.url, variables={"SSL_CERT_FILE": str(pem)})


def test_a_client_certificate_is_shown(tmp_path):
    authority = trustme.CA()
    own, other = authority.issue_cert("reader.test"), authority.issue_cert("other.test")
    pems = {
        "ca": authority.cert_pem,
        "cert": own.cert_chain_pems[0],
        "key": own.private_key_pem,
        "both": own.private_key_and_cert_chain_pem,
        "wrong": other.private_key_pem,
    }
    for name, pem in pems.items():
        pem.write_to_path(tmp_path / name)
    ca, cert, key, both, wrong = (tmp_path / name for name in pems)
    certificate = authority.issue_cert("127.0.0.1")
    with Registry(certificate=certificate, client_authority=authority) as registry:
        assert records(registry.url, ca=ca).returncode == 2
        for mistake in ({}, {"key": wrong}, {"key": f"-----BEGIN {SECRET}"}):
            ran = records(registry.url, ca=ca, cert=cert, **mistake)
            assert (ran.returncode, b"RECORDSCOPE_REGISTRY_" in ran.stderr) == (2, True)
        assert registry.requests == []
        assert_decodes(registry.url, ca=ca, cert=cert, key=key)
        assert_decodes(registry.url, ca=ca, cert=both)


def test_a_proxy_is_used_for_its_own_scheme_and_sees_no_token(registry, tmp_path):
    authority, pem = trustme.CA(), tmp_path / "ca.pem"
    authority.cert_pem.write_to_path(pem)
    secure = Registry(f"Bearer {SECRET}", authority.issue_cert("127.0.0.1"))
    with secure, Server(Tunnel) as proxy:
        for_https = {"HTTPS_PROXY": proxy.url.replace("//", "//me:mine@")}
        assert_decodes(registry.url, variables=for_https)
        exempt = for_https | {"NO_PROXY": "example.test, 127.0.0.1"}
        assert_decodes(secure.url, variables=exempt, ca=pem, token=SECRET)
        assert proxy.requests == []
        assert_decodes(secure.url, variables=for_https, ca=pem, token=SECRET)
        assert_decodes(registry.url, variables={"http_proxy": proxy.url})
        hosts = {url.split("//")[1] for url in (registry.url, secure.url)}
        assert {host for host, _ in proxy.requests} == hosts
        assert SECRET not in str(proxy.requests)
        assert "Basic bWU6bWluZQ==" in proxy.requests[0][1].values()
        assert not any(it["Proxy-Authorization"] for it in secure.headers)
    ran = records(registry.url, variables={"ALL_PROXY": f"socks5://me:{SECRET}@127.0.0.1:1"})
    assert (ran.returncode, b"NO_PROXY" in ran.stderr) == (2, True)


def test_oauth_headers_are_those_of_confluents_client():
    with Registry(f"Bearer {SECRET}") as registry:
        settings = {
            "url": registry.url,
            "bearer.auth.credentials.source": "STATIC_TOKEN",
            "bearer.auth.token": SECRET,
            "bearer.auth.logical.cluster": "lsrc-1",
            "bearer.auth.identity.pool.id": "pool-2",
        }
        SchemaRegistryClient(settings).get_schema(7)
        assert_decodes(registry.url, token=SECRET, logical_cluster="lsrc-1", identity_pool="pool-2")
        sent = {
            (it["target-sr-cluster"], it["Confluent-Identity-Pool-Id"]) for it in registry.headers
        }
        assert sent == {("lsrc-1", "pool-2")}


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
    with Registry(f"Bearer {SECRET}", schemas=[]) as first:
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


@pytest.mark.parametrize(
    "header",
    [b"1", b"Tue, 01 Jun 2027 00:00:01 GMT\r\nDate: Tue, 01 Jun 2027 00:00:00 GMT"],
    ids=["seconds", "date"],
)
def test_retry_after_is_waited_for(registry, header):
    registry.mishaps = [b"HTTP/1.0 429 Slow\r\nRetry-After: " + header + b"\r\n\r\n"] * 2
    start = time.monotonic()
    assert records(registry.url).returncode == 0
    assert time.monotonic() - start >= 2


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
