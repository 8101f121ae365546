"""The corpus of framed payloads, and helpers for tests that make their own."""

import base64
import json
import math
import struct

import corpus
import recordscope as rs

FRAMING = corpus.DATA / "framing"
REGISTRY = FRAMING / "registry"
CASES = corpus.read_lines("framing/cases.jsonl")
FAILURES = corpus.read_lines("framing/diagnose.jsonl")
# Schema 1, as `schemas_of` registers it.
FRAME = b"\0\0\0\0\x01"


def unbase64(text):
    return None if text is None else base64.b64decode(text)


def context(line):
    """The keywords that say where a line's payload came from."""
    keywords = {
        "topic": line["topic"],
        "part": line["part"],
        "headers": [(name, unbase64(value)) for name, value in line["headers"]],
        "reader_schema_id": line.get("reader_schema_id"),
        "expect": line.get("consumer"),
    }
    if "schema_file" in line:
        keywords[f"{line['part']}_schema"] = FRAMING / line["schema_file"]
    return keywords


def name_of(line):
    return line["name"]


def comparable(value, name=""):
    """Rounds the fields that are named as 32-bit floats, which may be printed in several ways."""
    if isinstance(value, dict):
        is_narrow = name.startswith("f32")
        return {key: comparable(item, name if is_narrow else key) for key, item in value.items()}
    if isinstance(value, list):
        return [comparable(item, name) for item in value]
    if isinstance(value, float) and name.startswith("f32") and math.isfinite(value):
        return struct.unpack("f", struct.pack("f", value))[0]
    return value


def schemas_of(folder, *texts, schema_type="AVRO"):
    """The texts as schemas 1, 2 and so on."""
    for number, text in enumerate(texts, 1):
        entry = {"id": number, "schemaType": schema_type, "schema": text}
        (folder / f"{number}.json").write_text(json.dumps(entry))
    return rs.Schemas(folder)
