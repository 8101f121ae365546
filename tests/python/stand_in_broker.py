"""Serves a real broker's log directory on loopback, with TLS and logins, in the oldest versions."""

import base64
import hashlib
import hmac
import io
import socketserver
import struct
import threading
import time
from bisect import bisect_left
from contextlib import suppress
from typing import NamedTuple

from kafka.record import MemoryRecords

FETCH, LIST_OFFSETS, METADATA, HANDSHAKE, VERSIONS, CONFIGS, AUTHENTICATE = 1, 2, 3, 17, 18, 32, 36
OFFSET_FETCH, DESCRIBE_GROUPS, LIST_GROUPS = 9, 15, 16
USER, PASSWORD, TOKEN = "reader,1", 'dummy-p\\a"ss=word', "dummy-token"


class Batch(NamedTuple):
    first: int
    last: int
    attributes: int
    producer: int
    data: bytes

    def times(self):
        return [(it.offset, it.timestamp) for it in MemoryRecords(self.data).next_batch()]


def batches_of(data):
    at = 0
    while at < len(data):
        first, length, attributes, delta, producer = struct.unpack_from(">qi9xhi16xq", data, at)
        yield Batch(first, first + delta, attributes, producer, data[at : at + length + 12])
        at += length + 12


class Partition:
    def __init__(self, data, start=0, aborted=()):
        self.batches, self.start, self.aborted = list(batches_of(data)), start, aborted

    @classmethod
    def of_folder(cls, folder, start):
        def joined(pattern):
            return b"".join(it.read_bytes() for it in sorted(folder.glob(pattern)))

        aborted = list(struct.iter_unpack(">2xqqq8x", joined("*.txnindex")))
        return cls(joined("*.log"), max(start, int(min(folder.glob("*.log")).stem)), aborted)

    def end(self, is_committed=False):
        firsts = {}
        for batch in self.batches if is_committed else ():
            if batch.attributes & 0x20:
                firsts.pop(batch.producer, None)
            elif batch.attributes & 0x10:
                firsts.setdefault(batch.producer, batch.first)
        return min(
            firsts.values(), default=self.batches[-1].last + 1 if self.batches else self.start
        )


def partitions_in(directory):
    lines = (directory / "log-start-offset-checkpoint").read_text().splitlines()[2:]
    starts = {"-".join(line.split()[:2]): int(line.split()[2]) for line in lines}
    folders = [it for it in directory.glob("[a-z]*-[0-9]") if it.is_dir()]
    return {
        (it.name[:-2], int(it.name[-1])): Partition.of_folder(it, starts.get(it.name, 0))
        for it in folders
    }


def pack(form, *values):
    return struct.pack(">" + form, *values)


def text(value):
    return pack("h", len(value.encode())) + value.encode()


def listed(items):
    items = list(items)
    return pack("i", len(items)) + b"".join(items)


def sized(data):
    return pack("i", len(data)) + data


class Reader(io.BytesIO):
    def take(self, form):
        values = struct.unpack(">" + form, self.read(struct.calcsize(">" + form)))
        return values[0] if len(values) == 1 else values

    def text(self):
        return self.read(max(0, self.take("h"))).decode()

    def each(self, read):
        return [read() for _ in range(self.take("i"))]


class Session(socketserver.BaseRequestHandler):
    def handle(self):
        self.broker, self.login, self.expiry = self.server, None, float("inf")
        self.is_in = not self.broker.mechanisms
        with suppress(OSError, struct.error):
            if self.broker.tls:
                self.request = self.broker.tls.wrap_socket(self.request, server_side=True)
            with self.request, self.request.makefile("rb") as self.stream:
                while self.answer(self.receive()):
                    pass

    def receive(self):
        (size,) = struct.unpack(">i", self.stream.read(4))
        return Reader(self.stream.read(size) if size < 1 << 20 else b"")

    def answer(self, request):
        api, version, correlation = request.take("hhi")
        self.broker.requests.append((api, request.text()))
        is_allowed = self.is_in and time.monotonic() < self.expiry
        if not is_allowed and api not in (VERSIONS, HANDSHAKE, AUTHENTICATE):
            self.broker.refusals += 1
            return False
        body = getattr(self, f"api_{api}")(request, version)
        self.request.sendall(sized(pack("i", correlation) + body))
        while api == HANDSHAKE and version == 0 and not self.is_in:
            if (reply := self.login.send(self.receive().read().decode())) is None:
                return False
            self.request.sendall(sized(reply.encode()))
        return True

    def api_18(self, _, version):
        apis = [(0, 3, 3), (FETCH, 4, 4), (LIST_OFFSETS, 2, 2), (METADATA, 4, 4), (VERSIONS, 0, 0)]
        apis += [(CONFIGS, 0, 0), (HANDSHAKE, 0, 0 if self.broker.is_old else 1)]
        apis += [(OFFSET_FETCH, 2, 2), (DESCRIBE_GROUPS, 0, 0), (LIST_GROUPS, 0, 0)]
        apis += [] if self.broker.is_old else [(AUTHENTICATE, 1, 1)]
        return pack("h", 35 if version else 0) + listed(pack("hhh", *it) for it in apis)

    def api_17(self, request, _):
        name, offered = request.text(), self.broker.mechanisms
        if name in offered:
            self.login = {"PLAIN": self.plain, "OAUTHBEARER": self.bearer}.get(name, self.scram)(
                name
            )
            next(self.login)
        return pack("h", 0 if name in offered else 33 if offered else 34) + listed(
            map(text, offered)
        )

    def api_36(self, request, _):
        reply, lifetime = (
            self.login.send(request.read(request.take("i")).decode()),
            self.broker.lifetime,
        )
        if reply is None:
            return pack("h", 58) + text("Authentication failed") + sized(b"") + pack("q", 0)
        self.expiry = time.monotonic() + lifetime if lifetime else self.expiry
        return pack("hh", 0, -1) + sized(reply.encode()) + pack("q", int(1000 * lifetime))

    def plain(self, _):
        self.is_in = (yield) == f"\0{USER}\0{PASSWORD}"
        yield "" if self.is_in else None

    def bearer(self, _):
        self.broker.last_login = (yield).split("\x01")
        self.is_in = f"auth=Bearer {TOKEN}" in self.broker.last_login
        yield "" if self.is_in else '{"status":"invalid_token"}'

    def scram(self, name):
        digest, first = "sha" + name[-3:], (yield).removeprefix("n,,")
        user, nonce = (it[2:] for it in first.split(",")[:2])
        challenge = f"r={nonce}more,s={base64.b64encode(b'salt').decode()},i=4096"
        last, _, proof = (yield challenge).rpartition(",p=")
        salted = hashlib.pbkdf2_hmac(digest, PASSWORD.encode(), b"salt", 4096)
        stored = hashlib.new(digest, hmac.digest(salted, b"Client Key", digest)).digest()
        signed = f"{first},{challenge},{last}".encode()
        pairs = zip(base64.b64decode(proof), hmac.digest(stored, signed, digest), strict=True)
        key = bytes(a ^ b for a, b in pairs)
        self.is_in = hashlib.new(digest, key).digest() == stored and user == USER.replace(
            ",", "=2C"
        )
        own = hmac.digest(hmac.digest(salted, b"Server Key", digest), signed, digest)
        yield f"v={base64.b64encode(own).decode()}" if self.is_in else None

    def api_3(self, request, _):
        count, known = request.take("i"), self.broker.partitions
        names = (
            [request.text() for _ in range(count)]
            if count >= 0
            else sorted({it for it, _ in known})
        )
        self.broker.may_create |= bool(request.take("?"))
        one = listed([pack("i", 1)])

        def topic(name):
            own = [pack("hii", 0, number, 1) + one + one for it, number in known if it == name]
            return pack("h", 0 if own else 3) + text(name) + b"\0" + listed(own)

        node = pack("i", 1) + text("localhost") + pack("ih", self.broker.advertised, -1)
        return (
            pack("i", 0)
            + listed([node])
            + text(self.broker.id)
            + pack("i", 1)
            + listed(map(topic, names))
        )

    def topics(self, request, answer):
        def topic():
            name = request.text()
            return text(name) + listed(request.each(lambda: answer(name)))

        return listed(request.each(topic))

    def api_2(self, request, _):
        is_committed = request.take("4x?")

        def answer(topic):
            number, moment = request.take("iq")
            log = self.broker.partitions[topic, number]
            end = log.end(is_committed)
            times = (
                it for batch in log.batches for it in batch.times() if log.start <= it[0] < end
            )
            found = {-1: (end, -1), -2: (log.start, -1)}.get(moment)
            offset, time = found or next((it for it in times if it[1] >= moment), (-1, -1))
            return pack("ihqq", number, 0, time, offset)

        return pack("i", 0) + self.topics(request, answer)

    def api_1(self, request, _):
        is_committed = request.take("16x?")

        def answer(topic):
            number, offset, size = request.take("iqi")
            self.broker.on_fetch(offset)
            log = self.broker.partitions[topic, number]
            end, is_within = log.end(is_committed), log.start <= offset <= log.end()
            later = log.batches[bisect_left(log.batches, offset, key=lambda it: it.last) :]
            data, size = bytearray(), min(size, self.broker.max_bytes)
            for batch in later if is_within else ():
                if len(data) >= size or batch.last >= end:
                    break
                # Only the first batch comes whole, whatever its size.
                data += batch.data[: size - len(data)] if data else batch.data
            self.broker.sent += len(data)
            aborted = [
                pack("qq", *it[:2]) for it in log.aborted if it[2] >= offset and is_committed
            ]
            start = pack("ihqq", number, 0 if is_within else 1, log.end(), log.end(True))
            return start + listed(aborted) + sized(data)

        return pack("i", self.broker.throttle_ms) + self.topics(request, answer)

    def api_16(self, *_):
        return pack("h", 0) + listed(text(name) + text("consumer") for name in self.broker.groups)

    def api_15(self, request, _):
        (name,) = request.each(request.text)
        owned = [line for line in self.broker.groups[name] if line.get("owner")]

        def member(line):
            partitions = listed([text(line["topic"]) + listed([pack("i", line["partition"])])])
            names = b"".join(map(text, (line["owner"], "app", "/127.0.0.1")))
            return names + sized(b"") + sized(pack("h", 0) + partitions + pack("i", -1))

        texts = name, "Stable" if owned else "Empty", "consumer", "range"
        return listed([pack("h", 0) + b"".join(map(text, texts)) + listed(map(member, owned))])

    def api_9(self, request, _):
        def commit(line):
            own = pack("iq", line["partition"], line["offset"]) + text("") + pack("h", 0)
            return text(line["topic"]) + listed([own])

        self.broker.on_offset_fetch()
        return listed(map(commit, self.broker.groups[request.text()])) + pack("h", 0)

    def api_32(self, request, _):
        name = (request.take("ib"), request.text())[1]
        policy = "compact" if name in ("balances", "device-state") else "delete"
        setting = text("cleanup.policy") + text(policy) + bytes(3)
        return pack("i", 0) + listed([pack("hhb", 0, -1, 2) + text(name) + listed([setting])])


class Broker(socketserver.ThreadingTCPServer):
    daemon_threads = True
    tls, mechanisms, lifetime, is_old, id = None, (), 0, False, "stand-in"
    max_bytes, throttle_ms, sent, refusals, may_create = 1 << 30, 0, 0, 0, False

    def __init__(self, partitions, **settings):
        super().__init__(("127.0.0.1", 0), Session)
        self.partitions, self.requests, self.groups = partitions, [], {}
        self.port = self.advertised = self.server_address[1]
        vars(self).update(settings)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def on_fetch(self, offset):
        pass

    def on_offset_fetch(self):
        pass

    def url(self, path=""):
        return f"kafka://localhost:{self.port}/{path}"

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
