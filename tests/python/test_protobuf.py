"""Random Protobuf schemas and values, against Google's library."""

import base64
import json
import random

import pytest
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf import duration_pb2 as duration
from google.protobuf import timestamp_pb2 as timestamp
from google.protobuf import wrappers_pb2 as wrappers
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto

import recordscope as rs
from framing import FRAME, comparable, schemas_of

IMPORTS = [module.DESCRIPTOR for module in (duration, timestamp, wrappers)]
WELL_KNOWN = [f".google.protobuf.{name}" for name in ("Duration", "Timestamp", "Int64Value")]
INTEGERS = [
    f"{kind}{bits}" for kind in ("int", "uint", "sint", "fixed", "sfixed") for bits in (32, 64)
]
KEYS = [*INTEGERS, "bool", "string"]
TYPES = [*KEYS, "float", "double", "bytes", ".p.E", ".p.M0", ".p.M1", ".p.M1", *WELL_KNOWN]
FIRST_MESSAGE = FRAME + b"\0"


def add_field(message, name, number, kind, label=Field.LABEL_OPTIONAL):
    field = message.field.add(name=name, number=number, label=label)
    if kind.startswith("."):
        field.type, field.type_name = (
            Field.TYPE_ENUM if kind == ".p.E" else Field.TYPE_MESSAGE,
            kind,
        )
    else:
        field.type = Field.Type.Value(f"TYPE_{kind.upper()}")
    return field


def add_message(rng, file, name):
    """Adds a message to the descriptor, and returns the same as text."""
    message = file.message_type.add(name=name)
    numbers = rng.sample([*range(1, 20), 255, 256, 2047, 2048, (1 << 29) - 1], rng.randrange(3, 14))
    lines, members = [], []
    message.oneof_decl.add(name="choice")
    for position, number in enumerate(numbers):
        kind = rng.choice(TYPES)
        stem = "f32" if kind == "float" else "f"
        declared = f"{kind} {(field_name := f'{stem}x{number}')} = {number}"
        if position < 3:
            add_field(message, field_name, number, kind).oneof_index = 0
            members.append(f"{declared};")
        elif rng.random() < 0.2:
            key, entry = rng.choice(KEYS), message.nested_type.add(name=f"F{field_name[1:]}Entry")
            entry.options.map_entry = True
            add_field(entry, "key", 1, key), add_field(entry, "value", 2, kind)
            add_field(message, field_name, number, f".p.{name}.{entry.name}", Field.LABEL_REPEATED)
            lines.append(f"map<{key}, {kind}> {field_name} = {number};")
        elif rng.random() < 0.35:
            field = add_field(message, field_name, number, kind, Field.LABEL_REPEATED)
            if kind in INTEGERS:
                field.options.packed = rng.random() < 0.5
                declared += f" [packed = {json.dumps(field.options.packed)}]"
            lines.append(f"repeated {declared};")
        else:
            add_field(message, field_name, number, kind)
            lines.append(f"{'optional ' * (file.syntax == 'proto2')}{declared};")
    return f"message {name} {{ oneof choice {{ {' '.join(members)} }} {' '.join(lines)} }}"


def random_file(rng):
    names = [file.name for file in IMPORTS]
    syntax = rng.choice(["proto2", "proto3"])
    file = FileDescriptorProto(name="p.proto", package="p", syntax=syntax, dependency=names)
    file.enum_type.add(name="E", value=[{"name": f"V{n % 9}", "number": n} for n in (0, 1, -4)])
    lines = [f'syntax = "{syntax}"; package p;', *(f'import "{name}";' for name in names)]
    lines += [add_message(rng, file, "M0"), add_message(rng, file, "M1")]
    return file, "\n".join([*lines, "enum E { V0 = 0; V1 = 1; V5 = -4; }"])


def random_scalar(rng, field):
    kind = Field.Type.Name(field.type).removeprefix("TYPE_").lower()
    if kind in INTEGERS:
        bits = int(kind[-2:])
        number = rng.getrandbits(bits) - (0 if kind[0] in "uf" else 1 << bits - 1)
        return number >> rng.choice([0, rng.randrange(bits), bits])
    if kind in ("float", "double"):
        return rng.choice([0.0, -0.0, float("inf"), rng.uniform(-1e9, 1e9), rng.random() * 1e-30])
    return {
        "bool": rng.random() < 0.5,
        "enum": rng.choice([0, 1, -4]),
        "string": "".join(rng.choices('a"\\\0é🌱', k=rng.randrange(4))),
        "bytes": rng.randbytes(rng.randrange(5)),
    }[kind]


def fill(rng, message, depth=0):
    message.SetInParent()
    if message.DESCRIPTOR.name in ("Duration", "Timestamp"):
        message.seconds = rng.randrange(10**11)
        message.nanos = rng.randrange(1000) * rng.choice([0, 1, 1000, 1000_000])
        return
    for field in message.DESCRIPTOR.fields:
        if rng.random() < 0.7 and depth < 4:
            fill_field(rng, message, field, depth + 1)


def fill_field(rng, message, field, depth):
    held = getattr(message, field.name)
    if field.message_type and field.message_type.GetOptions().map_entry:
        keys, values = field.message_type.fields
        for key in [random_scalar(rng, keys) for _ in range(rng.randrange(4))]:
            if values.message_type:
                fill(rng, held[key], depth)
            else:
                held[key] = random_scalar(rng, values)
    elif field.is_repeated and field.message_type:
        for _ in range(rng.randrange(3)):
            fill(rng, held.add(), depth)
    elif field.is_repeated:
        held.extend(random_scalar(rng, field) for _ in range(rng.randrange(4)))
    elif field.message_type:
        fill(rng, held, depth)
    else:
        setattr(message, field.name, random_scalar(rng, field))


def shown(message):
    options = {"preserving_proto_field_name": True, "always_print_fields_with_no_presence": True}
    return comparable(json_format.MessageToDict(message, **options))


@pytest.mark.parametrize("seed", range(150))
def test_each_reads_what_the_other_writes(seed, tmp_path):
    rng = random.Random(seed)
    file, text = random_file(rng)
    pool = descriptor_pool.DescriptorPool()
    for serialized in [*(known.serialized_pb for known in IMPORTS), file.SerializeToString()]:
        pool.AddSerializedFile(serialized)
    kind = message_factory.GetMessageClass(pool.FindMessageTypeByName("p.M0"))
    source = text if seed % 2 else base64.b64encode(file.SerializeToString()).decode()
    schemas = schemas_of(tmp_path, source, schema_type="PROTOBUF")
    body = b""
    for _ in range(4):
        # One message after another is their merger, with fields out of order and repeated.
        fill(rng, message := kind())
        body += message.SerializeToString()
        expected = shown(kind.FromString(body))
        value = rs.decode(FIRST_MESSAGE + body, schemas=schemas)
        assert comparable(value) == expected
        ours = rs.reframe(json.dumps(value).encode(), to="confluent", schemas=schemas, schema_id=1)
        assert shown(kind.FromString(ours.removeprefix(FIRST_MESSAGE))) == expected
