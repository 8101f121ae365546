"""Random messages from kafka-python's encoder read back field by field, at every version."""

import base64
import json
import random
import string
import struct
import uuid

import pytest
from kafka.protocol.schemas import BaseField, StructField, load_json

import corpus

# kafka-python has no messages of the consumer, share and streams protocols of Kafka 4.
APIS = (
    *("Produce", "Fetch", "ListOffsets", "Metadata", "OffsetForLeaderEpoch", "ApiVersions"),
    *("SaslHandshake", "SaslAuthenticate", "InitProducerId", "AddPartitionsToTxn"),
    *("AddOffsetsToTxn", "EndTxn", "WriteTxnMarkers", "TxnOffsetCommit", "OffsetCommit"),
    *("OffsetFetch", "OffsetDelete", "FindCoordinator", "JoinGroup", "SyncGroup", "Heartbeat"),
    *("LeaveGroup", "DescribeGroups", "ListGroups", "DeleteGroups"),
)
CASES = 8
# Kafka has renamed this since the version that kafka-python follows.
RENAMED = {("TxnOffsetCommitRequest", "generationId"): "generationIdOrMemberEpoch"}
HEADER_PATHS = {"requestApiKey", "requestApiVersion", "correlationId", "clientId"}


def holds(versions, version):
    first, last = BaseField.parse_versions(versions or "none")
    return first <= version <= last


class Inventor:
    """Makes the values of one message, and notes each under the path that `bytes` gives it."""

    def __init__(self, source, version):
        self.source, self.version, self.leaves = source, version, {}

    def struct(self, fields, prefix=""):
        made = {}
        for field in fields:
            if holds(field["versions"], self.version):
                name = field["name"]
                path = prefix + name[0].lower() + name[1:]
                made[BaseField.underscore_name(name)] = self.field(field, path)
        return made

    def field(self, field, path):
        # A tagged field is left out if it has its default, so it gets no null, false or empty list.
        is_tagged = holds(field.get("taggedVersions"), self.version)
        may_be_null = holds(field.get("nullableVersions"), self.version) and not is_tagged
        if field["type"] == "records" or (may_be_null and self.source.random() < 0.2):
            return None
        if not field["type"].startswith("[]"):
            return self.value(field, field["type"], path, is_tagged)
        count = self.source.randint(int(is_tagged), 2)
        return [self.value(field, field["type"][2:], f"{path}[{at}]") for at in range(count)]

    def value(self, field, kind, path, is_tagged=False):
        if "fields" in field:
            return self.struct(field["fields"], f"{path}.")
        if kind in ("string", "bytes"):
            # Past 126 bytes, a compact length takes two.
            size = self.source.choices([1, 9, 130], [4, 4, 1])[0]
            shown = "".join(self.source.choices(string.ascii_lowercase, k=size))
            value = shown if kind == "string" else shown.encode()
        elif kind == "uuid":
            value = uuid.UUID(int=self.source.getrandbits(128))
            shown = base64.urlsafe_b64encode(value.bytes).decode().rstrip("=")
        elif kind == "bool":
            shown = value = is_tagged or self.source.random() < 0.5
        else:
            bits = int(kind.removeprefix("int"))
            shown = value = self.source.randrange(-(2 ** (bits - 1)), 2 ** (bits - 1))
        self.leaves[path] = shown
        return value


def frame(schema, version, values):
    is_flexible = holds(schema["flexibleVersions"], version)
    if schema["type"] == "request":
        header = struct.pack(">hhih6s", schema["apiKey"], version, 7, 6, b"tester")
    else:
        header = struct.pack(">i", 7)
    if is_flexible and schema["name"] != "ApiVersionsResponse":
        header += b"\0"
    body = StructField(schema).encode(values, version, compact=is_flexible, tagged=is_flexible)
    return struct.pack(">i", len(header) + len(body)) + header + body


def read_back(api, direction, version, frames):
    """The values of each message's body by path, without lengths, counts and nulls."""
    flags = ["--as", direction, "--api", api, "--api-version", version, "--show-secrets", "--json"]
    result = corpus.run(corpus.CLI, "bytes", "-", *flags, input=b"".join(frames))
    assert (result.returncode, result.stderr) == (0, b""), version
    messages = []
    for field in map(json.loads, result.stdout.splitlines()):
        path = field["path"]
        if path == "(size)":
            messages.append({})
        elif not path.endswith(")") and path not in HEADER_PATHS and field["value"] is not None:
            messages[-1][path] = field["value"]
    return messages


@pytest.mark.parametrize("direction", ["request", "response"])
@pytest.mark.parametrize("api", APIS)
def test_every_version_reads_as_it_was_written(api, direction):
    schema = load_json(api + direction.title())
    source = random.Random(schema["name"])
    first, last = BaseField.parse_versions(schema["validVersions"])
    for version in range(first, last + 1):
        inventors = [Inventor(source, version) for _ in range(CASES)]
        frames = [frame(schema, version, it.struct(schema["fields"])) for it in inventors]
        expected = [
            {RENAMED.get((schema["name"], path), path): value for path, value in it.leaves.items()}
            for it in inventors
        ]
        assert read_back(api, direction, version, frames) == expected, version
