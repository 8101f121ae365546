"""Random orders in Avro, Protobuf and JSON: two versions, nulls, tombstones and poison pills."""

import io
import itertools
import json
import random
import struct
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import fastavro
from google.protobuf import descriptor_pool, message_factory, timestamp_pb2
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto

import peers
import recordscope as rs
from framing import schemas_of

START = datetime(2024, 6, 10, tzinfo=timezone.utc)
WORDS = ["", "fern", "Fern", "ivy", "it's", "50%", "a_b", "李四", "Ünï", "two\nlines", "7"]
LONGS = [0, -1, 7, 2**53, 2**53 + 1, 2**63 - 1, -(2**63)]
STATES = ["NEW", "PAID", "SHIPPED"]


def record(name, **fields):
    listed = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "namespace": "shop", "fields": listed}


def logical(kind, name, **more):
    return {"type": kind, "logicalType": name, **more}


def avro_schema(is_new):
    return record(
        "Order",
        id="long",
        quantity="long" if is_new else "int",
        ratio="float",
        price=["null", "double"],
        amount=logical("bytes", "decimal", precision=12, scale=2),
        customer="string",
        state={"type": "enum", "name": "State", "symbols": STATES},
        express=["null", "boolean"],
        day=logical("int", "date"),
        placed=logical("long", "timestamp-micros"),
        blob="bytes",
        tags={"type": "array", "items": "string"},
        items={"type": "array", "items": record("Item", sku="string", count=["null", "int"])},
        scores={"type": "map", "values": "long"},
        address=["null", record("Address", city="string", zip=["null", "int"])],
        either=["null", "long", "string", record("Gift", note="string")],
        **({"coupon": ["null", "string"]} if is_new else {"legacy": "string"}),
    )


def order(rng):
    def maybe(value):
        return None if rng.random() < 0.25 else value

    def some(make):
        return [make() for _ in range(rng.randrange(4))]

    def word():
        return rng.choice(WORDS)

    return {
        "id": rng.choice(LONGS),
        "quantity": rng.randrange(-3, 10),
        "ratio": rng.choice([0.1, 0.5, -2.25, 1e10]),
        "price": maybe(rng.choice([0.1, 0.30000000000000004, -0.5, 250.0, 1e21])),
        "amount": Decimal(rng.randrange(-200, 30000, 50)).scaleb(-2),
        "customer": word(),
        "state": rng.choice(STATES),
        "express": maybe(rng.random() < 0.5),
        "day": date(2024, 6, rng.randrange(8, 13)),
        "placed": START + timedelta(hours=rng.randrange(-30, 30), microseconds=rng.randrange(2)),
        "blob": rng.choice([b"", b"fern", b"\0\xff"]),
        "tags": some(word),
        "items": some(lambda: {"sku": word(), "count": maybe(rng.randrange(4))}),
        "scores": dict(some(lambda: (rng.choice("aAb"), rng.choice(LONGS)))),
        "address": maybe({"city": word(), "zip": maybe(rng.randrange(3))}),
        "either": rng.choice([None, rng.randrange(3), word(), {"note": word()}]),
        "coupon": maybe(word()),
        "legacy": word(),
    }


def avro(folder):
    versions = [avro_schema(False), avro_schema(True)]
    parsed = [fastavro.parse_schema(version) for version in versions]

    def write(value, version):
        fastavro.schemaless_writer(body := io.BytesIO(), parsed[version], value)
        return struct.pack(">bi", 0, version + 1) + body.getvalue()

    return write, schemas_of(folder, *map(json.dumps, versions))


PROTO_FIELDS = {
    "Item": ["string sku", "optional int32 count"],
    "Address": ["string city", "optional int32 zip"],
    "Order": [
        *("sint64 id", "int32 quantity", "float ratio", "optional double price", "string customer"),
        *("State state", "optional bool express", "google.protobuf.Timestamp placed", "bytes blob"),
        *("repeated string tags", "repeated Item items", "map<string,int64> scores"),
        *("Address address", "uint64 serial", "optional string coupon"),
    ],
}


def proto_text(is_new):
    lines = ['syntax = "proto3"; import "google/protobuf/timestamp.proto";']
    for name, fields in reversed(PROTO_FIELDS.items()):
        own = [it for it in fields if is_new or "coupon" not in it]
        body = " ".join(f"{field} = {number};" for number, field in enumerate(own, 1))
        lines.append(f"message {name} {{ {body} }}")
    return "\n".join([*lines, "enum State { NEW = 0; PAID = 1; SHIPPED = 2; }"])


def order_class():
    """The same messages for Google's library. In proto2, every field has presence."""
    file = FileDescriptorProto(name="o.proto", dependency=[timestamp_pb2.DESCRIPTOR.name])
    file.enum_type.add(name="State", value=[{"name": n, "number": i} for i, n in enumerate(STATES)])
    for name, fields in {**PROTO_FIELDS, "Score": ["string key", "int64 value"]}.items():
        message = file.message_type.add(name=name)
        for number, declared in enumerate(fields, 1):
            *label, kind, field = declared.replace("map<string,int64>", "repeated Score").split()
            label = Field.LABEL_REPEATED if label == ["repeated"] else Field.LABEL_OPTIONAL
            added = message.field.add(name=field, number=number, label=label)
            if kind.islower():
                added.type = Field.Type.Value(f"TYPE_{kind.upper()}")
            else:
                added.type = Field.TYPE_ENUM if kind == "State" else Field.TYPE_MESSAGE
                added.type_name = f".{kind}"
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Order"))


def protobuf(folder):
    make = order_class()

    def write(value, version):
        fields = {name: value.get(name) for name in make.DESCRIPTOR.fields_by_name}
        fields["scores"] = [{"key": key, "value": it} for key, it in value["scores"].items()]
        fields["serial"] = value["id"] % 2**64
        fields["coupon"] = value["coupon"] if version else None
        return struct.pack(">bib", 0, version + 1, 0) + make(**fields).SerializeToString()

    return write, schemas_of(folder, proto_text(False), proto_text(True), schema_type="PROTOBUF")


def plain_json(_):
    def write(value, version):
        left_out = ("blob", "either", "scores", "legacy" if version else "coupon")
        value = {name: it for name, it in value.items() if name not in left_out}
        value["amount"] = float(value["amount"])
        style = {"separators": (",", ":"), "ensure_ascii": False} if version else {"indent": 1}
        return json.dumps(value, default=str, **style).encode()

    return write, None


FORMATS = {"avro": avro, "protobuf": protobuf, "json": plain_json}


def log_of(name, folder, seed=1, count=600):
    """Runs of one version, so that payloads are decoded both together and one by one."""
    rng, (write, schemas) = random.Random(seed), FORMATS[name](folder)
    records, version = [], 0
    for _ in range(count):
        version ^= rng.random() < 0.03
        value = write(order(rng), version)
        if rng.random() < 0.03:
            value = rng.choice([None, None, value[:9], b"not an order"])
        headers = [("app", rng.choice([b"web", b"batch", None])) for _ in range(rng.randrange(3))]
        time = int(START.timestamp() * 1000) + rng.randrange(5) * 3_600_000
        records.append((time, rng.choice([None, b"k-1", b"k-2"]), value, headers))
    cuts = [0, *sorted(rng.sample(range(1, count), count // 60)), count]
    batches = (peers.batch(records[a:b], a) for a, b in itertools.pairwise(cuts))
    return rs.open(b"".join(batches), schemas=schemas)
