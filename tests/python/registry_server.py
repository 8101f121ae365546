"""A schema registry on the loopback interface, written from what the real ones do."""

import json
import select
import socket
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from corpus import DATA


def load(folder):
    return [json.loads(path.read_text()) for path in sorted(DATA.glob(f"framing/{folder}/*.json"))]


SCHEMAS = load("registry")
SERIALIZED = load("registry-serialized") + [it for it in SCHEMAS if it["schemaType"] != "PROTOBUF"]


def in_context(context, schemas):
    return [it | {"subject": qualified(context, it["subject"])} for it in schemas]


def qualified(context, subject):
    return subject if context in ("", ".") or subject.startswith(":.") else f":{context}:{subject}"


def split(subject):
    """The context, and the rest."""
    return tuple(subject[1:].split(":", 1)) if subject.startswith(":.") else (".", subject)


class Server(ThreadingHTTPServer):
    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Registry(Server):
    """Serves `schemas`. `mishaps` are answered first, one for each request.

    client_authority: the CA whose certificate a client must show.
    versions: makes it Apicurio. Each has a `globalId`, and what its own API tells.
    """

    def __init__(
        self, authorization=None, certificate=None, schemas=None, client_authority=None, versions=()
    ):
        super().__init__(Handler)
        self.authorization, self.schemas, self.versions = authorization, schemas, versions
        self.mishaps, self.headers = [], []
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(tls)
            if client_authority:
                client_authority.configure_trust(tls)
                tls.verify_mode = ssl.CERT_REQUIRED
            self.socket = tls.wrap_socket(self.socket, server_side=True)
            self.url = self.url.replace("http", "https")


class Quiet(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Handler(Quiet):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Authorization"]))
        server.headers.append(self.headers)
        mishap = server.mishaps.pop(0) if server.mishaps else None
        if mishap == "hang":
            server.closing.wait()
        elif isinstance(mishap, bytes):
            self.wfile.write(mishap)
        elif isinstance(mishap, str):
            self.reply(307, {}, Location=mishap + self.path)
        elif mishap:
            self.reply(*error(mishap * 100 + 1, "Error in the backend data store"))
        elif self.headers["Authorization"] != server.authorization:
            self.reply(*error(40101, f"Unauthorized: {self.headers['Authorization']}"))
        else:
            self.reply(*self.route())

    def route(self):
        url, server = urlsplit(self.path), self.server
        path = [unquote(part) for part in url.path.strip("/").split("/")]
        if server.versions and path[:3] == ["apis", "registry", "v2"]:
            return apicurio_answer(path[3:], server.versions)
        if server.versions:
            path = path[3:] if path[:3] == ["apis", "ccompat", "v7"] else []
        context, path = (path[1], path[2:]) if path[:1] == ["contexts"] else (".", path)
        usual = SERIALIZED if "format=serialized" in url.query else SCHEMAS
        subject = dict(parse_qsl(url.query)).get("subject", "")
        return answer(path, context, subject, usual if server.schemas is None else server.schemas)

    def reply(self, status, body, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


class Tunnel(Quiet):
    """A proxy. It leads only to the loopback interface."""

    def do_CONNECT(self):
        self.server.requests.append((self.path, dict(self.headers)))
        with socket.create_connection(("127.0.0.1", int(self.path.split(":")[1]))) as far:
            self.send_response(200)
            self.end_headers()
            others = {self.connection: far, far: self.connection}
            with suppress(ConnectionError):
                while data := (end := select.select(others, [], [])[0][0]).recv(65536):
                    others[end].sendall(data)


def error(code, message):
    return code // 100, {"error_code": code, "message": message}


def view(schema, *more):
    """As before 8.0, Avro's type and empty references are left out."""
    fields = ("schema", "schemaType", "references", *more)
    return {name: schema[name] for name in fields if schema.get(name, []) not in ("AVRO", [])}


def in_context_of(subject, rivals):
    """An unqualified subject that has the id in some context leads there; else to the default."""
    context, name = split(subject)
    exact = [it for it in rivals if it["subject"] == subject]
    anywhere = [it for it in rivals if context == "." and split(it["subject"])[1] == name]
    for it in (exact or anywhere)[:1]:
        context = split(it["subject"])[0]
    return [it for it in rivals if split(it["subject"])[0] == context]


def answer(path, context, subject, schemas):
    match path:
        case ["schemas", "ids" | "guids" as kind, name, *rest]:
            found = [it for it in schemas if str(it.get(kind[:-1])) == name]
            if kind == "ids":
                found = in_context_of(qualified(context, subject), found)
            if not found:
                return error(40403, f"Schema {name} not found")
            if rest == ["versions"]:
                return 200, [{"subject": it["subject"], "version": it["version"]} for it in found]
            if rest == ["ids"]:
                return 200, [{"context": split(found[0]["subject"])[0], "id": found[0]["id"]}]
            return 200, view(found[0])
        case ["subjects", subject, "versions", *rest]:
            subject = qualified(context, subject)
            versions = {it["version"]: it for it in schemas if it["subject"] == subject}
            if not versions:
                return error(40401, f"Subject '{subject}' not found.")
            if not rest:
                return 200, sorted(versions)
            found = versions.get(max(versions) if rest == ["latest"] else int(rest[0]))
            if not found:
                return error(40402, f"Version {rest[0]} not found.")
            return 200, view(found, "subject", "version", "id", "guid")
    return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}


def apicurio_answer(path, versions):
    match path:
        case ["ids", "globalIds", number, *rest]:
            found = [it for it in versions if str(it["globalId"]) == number]
        case ["groups", group, "artifacts", artifact, "versions", version, *rest]:
            found = [it for it in versions if it.get("place") == (group, artifact, version)]
        case _:
            return 404, {"error_code": 404, "name": "NotFoundException"}
    if not found:
        return 404, {"error_code": 404, "name": "ArtifactNotFoundException"}
    return 200, found[0].get("references", []) if rest else found[0]["schema"].encode()
