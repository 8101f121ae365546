"""What the commands print is what `docs/json-schema.json` says, and no more."""

import json

import pytest
from jsonschema import Draft202012Validator

import corpus
from test_surface import BROKER, PILLS, QUESTIONS, SAMPLES, printed

SCHEMA = json.loads((corpus.ROOT / "docs/json-schema.json").read_text(encoding="utf-8"))
CAPTURE = SAMPLES / "old-client.pcap"
MORE = [
    ["inspect", SAMPLES / "unframed-value.bin", "--as", "payload"],
    ["inspect", BROKER / "payments-0/leader-epoch-checkpoint"],
    *(["inspect", path] for path in sorted(BROKER.glob("payments-0/*38.*"))),
    ["batches", CAPTURE],
    ["batches", BROKER / "payments-0"],
    ["records", SAMPLES / "poison-pills.log"],
    ["records", SAMPLES / "transactions.log", "--control"],
    ["records", SAMPLES / "transactions.log", "--raw"],
    ["records", SAMPLES / "transactions.log", "-o", "OUT"],
    ["records", BROKER, "--topic", "__consumer_offsets", "--limit", "20"],
    ["bytes", SAMPLES / "diverged-replicas/broker-1/clicks-0"],
    ["export", *PILLS, "--format", "csv", "-o", "OUT"],
]


def closed(schema):
    """Makes each object refuse the fields that it does not name."""
    is_object = "properties" in schema and "additionalProperties" not in schema
    return schema | {"unevaluatedProperties": False} if is_object else schema


def errors(command, line):
    types = {name: closed(schema) for name, schema in SCHEMA["$defs"].items()}
    validator = Draft202012Validator({"$defs": types, "$ref": f"#/$defs/{command}"})
    return [it.message for error in validator.iter_errors(line) for it in error.context or [error]]


def test_the_schema_is_valid_and_has_every_command_with_json():
    Draft202012Validator.check_schema(SCHEMA)
    flags = (corpus.ROOT / "tests/surface/flags.txt").read_text(encoding="utf-8").splitlines()
    commands = {line.split(":")[0] for line in flags if "--json" in line.split()}
    assert commands == {it["$ref"].removeprefix("#/$defs/") for it in SCHEMA["anyOf"]}


@pytest.mark.parametrize("question", QUESTIONS + MORE, ids=lambda question: question[0])
def test_real_output_fits(question, tmp_path):
    # One line for each combination of fields and types keeps this quick.
    lines = {
        tuple((name, type(value)) for name, value in line.items()): line
        for _, line in printed([question], tmp_path)
    }
    for line in lines.values():
        assert not errors(question[0], line)
        assert errors(question[0], line | {"unheard_of": 1})
