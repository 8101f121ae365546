"""A schema registry on the loopback interface, written from the REST API's documentation."""

import json
import re
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from corpus import DATA


def load(folder):
    return [json.loads(path.read_text()) for path in sorted(DATA.glob(f"framing/{folder}/*.json"))]


SCHEMAS = load("registry")
SERIALIZED = load("registry-serialized") + [it for it in SCHEMAS if it["schemaType"] != "PROTOBUF"]


class Registry(ThreadingHTTPServer):
    """Serves `SCHEMAS` in one context. `mishaps` are answered first, one for each request."""

    def __init__(self, authorization=None, certificate=None, context=""):
        super().__init__(("127.0.0.1", 0), Handler)
        self.authorization, self.context = authorization, context
        self.requests, self.mishaps = [], []
        self.closing = threading.Event()
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(tls)
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Authorization"]))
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
            context, path = re.match(
                r"(?:/contexts/([^/]+))?(.*)", urlsplit(self.path).path
            ).groups()
            schemas = SERIALIZED if "format=serialized" in self.path else SCHEMAS
            self.reply(*answer(path, schemas if (context or "") == server.context else []))

    def reply(self, status, body, **headers):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def error(code, message):
    return code // 100, {"error_code": code, "message": message}


def view(schema, *more):
    """As before 8.0, Avro's type and empty references are left out."""
    fields = ("schema", "schemaType", "references", *more)
    return {name: schema[name] for name in fields if schema[name] not in ("AVRO", [])}


def answer(path, schemas):
    match [unquote(part) for part in path.strip("/").split("/")]:
        case ["schemas", "ids" | "guids" as kind, name, *rest]:
            found = [it for it in schemas if str(it[kind[:-1]]) == name]
            if not found:
                return error(40403, f"Schema {name} not found")
            if rest == ["versions"]:
                return 200, [{"subject": it["subject"], "version": it["version"]} for it in found]
            if rest == ["ids"]:
                return 200, [{"context": ".", "id": found[0]["id"]}]
            return 200, view(found[0])
        case ["subjects", subject, "versions", *rest]:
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
