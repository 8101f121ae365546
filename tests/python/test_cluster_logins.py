"""TLS and SASL, against a stand-in that librdkafka logs in to with the same settings."""

import base64
import http.server
import json
import shutil
import socket
import ssl
import subprocess
import threading
import time

import confluent_kafka
import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

import corpus
import peers
import recordscope as rs
from corpus import CLI, ROOT
from stand_in_broker import PASSWORD, TOKEN, USER, Broker, Partition

RECORDS = peers.batch([(1, b"k", b"v%d" % n, []) for n in range(3)], 0)
MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER")
LOGIN = {"sasl.username": USER, "sasl.password": PASSWORD}
CA = trustme.CA()


def serve(**settings):
    return Broker({("t", 0): Partition(RECORDS)}, **settings)


def server_tls(name="localhost", wants_certificate=False):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    CA.issue_cert(name).configure_cert(context)
    if wants_certificate:
        CA.configure_trust(context)
        context.verify_mode = ssl.CERT_REQUIRED
    return context


def reads(broker, config=None, **options):
    values = [it.value for it in rs.open(broker.url("t"), config=config, **options).records()]
    return values == [b"v0", b"v1", b"v2"]


def librdkafka_reads(broker, config):
    settings = {"bootstrap.servers": f"localhost:{broker.port}", "broker.address.family": "v4"}
    return "t" in confluent_kafka.Producer(settings | config).list_topics(timeout=20).topics


def failure(broker, config):
    flags = [word for name, value in config.items() for word in ("-X", f"{name}={value}")]
    ran = corpus.run(CLI, "records", broker.url("t"), *flags)
    assert (ran.returncode, b"dummy" in ran.stderr) == (2, False), ran.stderr
    return ran.stderr.decode()


@pytest.fixture
def ca(tmp_path):
    CA.cert_pem.write_to_path(tmp_path / "ca.pem")
    return str(tmp_path / "ca.pem")


@pytest.fixture
def web():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            is_in = (
                self.headers["Authorization"]
                == "Basic " + base64.b64encode(b"id:dummy-secret").decode()
            )
            schema = json.loads((ROOT / "samples/schemas/7.json").read_text())
            pages = {"/token": {"access_token": TOKEN}, "/schemas/ids/7": schema}
            page = pages.get(self.path.partition("?")[0])
            self.send_response(401 if not is_in else 200 if page else 404)
            self.end_headers()
            self.wfile.write(json.dumps((is_in and page) or {"error_code": 40401}).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("mechanism", MECHANISMS[:3])
def test_a_password_logs_in_and_a_wrong_one_is_named(mechanism, is_old, ca):
    config = {
        "security.protocol": "SASL_SSL",
        "sasl.mechanism": mechanism,
        "ssl.ca.location": ca,
    } | LOGIN
    with serve(tls=server_tls(), mechanisms=MECHANISMS, is_old=is_old) as broker:
        assert reads(broker, config)
        assert librdkafka_reads(broker, config)
        assert "check the name and password" in failure(broker, config | {"sasl.password": "dummy"})


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("end", ["\n", " \r\n"])
def test_javas_file_and_librdkafkas_are_read_as_they_read_them(tmp_path, start, end):
    quoted = PASSWORD.replace("\\", "\\" * 4).replace('"', '\\\\"')
    module = (
        f"org.apache.kafka.common.security.scram.ScramLoginModule required \\{end.strip(' ')}  "
    )
    java = [
        "sasl.mechanism : SCRAM-SHA-512",
        f"sasl.jaas.config={module}username='{USER}' password=\"{quoted}\";",
    ]
    librdkafka = ["sasl.mechanisms=PLAIN", *(f"{name}={value}" for name, value in LOGIN.items())]
    with serve(mechanisms=MECHANISMS) as broker:
        for own in java, librdkafka:
            text = end.join(
                ["security.protocol=sasl_plaintext", "# ours", "client.id=pager", *own, ""]
            )
            (tmp_path / "client.properties").write_bytes(start + text.encode())
            assert reads(broker, tmp_path / "client.properties")
        assert (
            "GSSAPI"
            in corpus.run(
                CLI,
                broker.url("t"),
                "--command-config",
                tmp_path / "client.properties",
                "-Xsasl.mechanism=GSSAPI",
            ).stderr.decode()
        )
        assert {client for _, client in broker.requests} == {"pager"}


def test_a_token_comes_from_a_command_or_for_credentials(web):
    config = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "OAUTHBEARER"}
    endpoint = config | {"sasl.oauthbearer.token.endpoint.url": f"{web}/token"}
    jaas = 'M required clientId="id" clientSecret="dummy-secret" extension_logicalCluster=lkc-1;'
    with serve(mechanisms=MECHANISMS) as broker:
        assert reads(broker, config, token_command=f"echo {TOKEN}")
        assert reads(broker, endpoint | {"sasl.jaas.config": jaas})
        assert "logicalCluster=lkc-1" in broker.last_login
        wrong = {"sasl.oauthbearer.client.id": "id", "sasl.oauthbearer.client.secret": "dummy"}
        assert "check the client's id and secret" in failure(broker, endpoint | wrong)
        assert "give --token-command" in failure(broker, config)
        with pytest.raises(ConnectionError, match=r"invalid_token.*check the token"):
            reads(broker, config, token_command="echo stale")


def test_a_login_is_renewed_before_it_runs_out(tmp_path):
    config = {"security.protocol": "SASL_PLAINTEXT"}
    with serve(mechanisms=MECHANISMS, lifetime=2) as broker:
        command = f"echo >> {tmp_path}/runs; echo {TOKEN}"
        log = rs.open(broker.url("t"), config=config, token_command=command)
        time.sleep(2.1)
        assert len(list(log.records())) == 3
        assert (broker.refusals, len((tmp_path / "runs").read_text()) > 1) == (0, True)


def test_the_registry_comes_from_the_same_settings(web):
    data = (ROOT / "samples/poison-pills.log").read_bytes()
    config = {"schema.registry.url": web, "basic.auth.user.info": "id:dummy-secret"}
    with Broker({("t", 0): Partition(data, start=37)}) as broker:
        first = next(rs.open(broker.url("t"), config=config).records())
        assert first.decode()["parcel"] == "seedling"
        flags = [f"-X{name}={value}" for name, value in config.items()]
        assert (
            b'"seedling"'
            in corpus.run(CLI, "records", broker.url("t"), "--limit", "1", *flags).stdout
        )


@pytest.fixture
def stores(tmp_path, ca):
    leaf = CA.issue_cert("client")
    key = serialization.load_pem_private_key(leaf.private_key_pem.bytes(), None)
    own, authority = (
        x509.load_pem_x509_certificate(it.bytes()) for it in (leaf.cert_chain_pems[0], CA.cert_pem)
    )
    locked = serialization.BestAvailableEncryption(b"dummy-store")
    files = {
        "own.pem": leaf.cert_chain_pems[0].bytes(),
        "key.pem": key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked
        ),
        "own.p12": pkcs12.serialize_key_and_certificates(b"own", key, own, None, locked),
        "ca.p12": pkcs12.serialize_key_and_certificates(None, None, None, [authority], locked),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    return tmp_path


def java_stores(folder, ending):
    return {
        "security.protocol": "SSL",
        **{
            "ssl.keystore.location": folder / f"own.{ending}",
            "ssl.keystore.password": "dummy-store",
        },
        **{
            "ssl.truststore.location": folder / f"ca.{ending}",
            "ssl.truststore.password": "dummy-store",
        },
    }


def test_a_client_certificate_comes_from_pem_or_pkcs12(stores, ca):
    trusting = {"security.protocol": "SSL", "ssl.ca.location": ca}
    pem = trusting | {"ssl.key.password": "dummy-store"}
    files = {
        "ssl.certificate.location": str(stores / "own.pem"),
        "ssl.key.location": str(stores / "key.pem"),
    }
    texts = {"ssl.keystore.certificate.chain": "own.pem", "ssl.keystore.key": "key.pem"}
    joined = {name: (stores / file).read_text().replace("\n", " ") for name, file in texts.items()}
    with serve(tls=server_tls(wants_certificate=True)) as broker:
        assert reads(broker, pem | files)
        assert librdkafka_reads(broker, pem | files)
        assert reads(broker, pem | joined)
        assert reads(broker, java_stores(stores, "p12"))
        assert "client certificate" in failure(broker, trusting)
        assert "check ssl.key.password" in failure(
            broker, pem | files | {"ssl.key.password": "dummy"}
        )
        assert "check its password" in failure(
            broker, java_stores(stores, "p12") | {"ssl.keystore.password": "dummy"}
        )


@pytest.mark.skipif(not shutil.which("keytool"), reason="keytool is not installed")
@pytest.mark.parametrize("kind", ["JKS", "PKCS12"])
def test_the_stores_that_keytool_makes_are_read(stores, kind):
    for words in [
        "-importcert -noprompt -file ca.pem -keystore ca.store -storepass dummy-store -storetype",
        "-importkeystore -srckeystore own.p12 -srcstorepass dummy-store"
        " -destkeystore own.store -deststorepass dummy-store -deststoretype",
    ]:
        subprocess.run(
            ["keytool", *words.split(), kind], cwd=stores, check=True, capture_output=True
        )
    with serve(tls=server_tls(wants_certificate=True)) as broker:
        assert reads(broker, java_stores(stores, "store"))
        assert "check its password" in failure(
            broker, java_stores(stores, "store") | {"ssl.truststore.password": "dummy"}
        )


def test_a_certificate_is_checked_unless_the_settings_say_otherwise(ca):
    config = {"security.protocol": "SSL", "ssl.ca.location": ca}
    with serve(tls=server_tls("elsewhere.example")) as broker:
        assert "unknown CA" in failure(broker, {"security.protocol": "SSL"})
        assert "for another host" in failure(broker, config)
        nameless = {"security.protocol": "SSL", "ssl.endpoint.identification.algorithm": ""}
        assert "unknown CA" in failure(broker, nameless)
        assert reads(broker, config | nameless)
        assert reads(
            broker, {"security.protocol": "SSL", "enable.ssl.certificate.verification": False}
        )


def test_a_wrong_protocol_or_address_names_its_fix():
    sasl = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN"} | LOGIN
    with serve(tls=server_tls()) as broker:
        assert "security.protocol to SSL or SASL_SSL" in failure(broker, {})
    with serve(mechanisms=["SCRAM-SHA-512"]) as broker:
        assert "wants a login" in failure(broker, {})
        assert "one of SCRAM-SHA-512" in failure(broker, sasl)
        assert "GSSAPI is not supported" in failure(broker, sasl | {"sasl.mechanism": "GSSAPI"})
    with serve() as broker, socket.socket() as unused:
        assert "security.protocol to PLAINTEXT" in failure(broker, {"security.protocol": "SSL"})
        assert "takes no SASL" in failure(broker, sasl)
        unused.bind(("127.0.0.1", 0))
        broker.advertised = unused.getsockname()[1]
        assert f"advertises localhost:{broker.advertised}, which cannot be reached" in failure(
            broker, {}
        )
    assert "check the host and the port" in failure(broker, {})
