//! Orders of 11 fields, written by the peers and framed as Confluent does.

use anyhow::{Context, Result};
use apache_avro::types::Value as Avro;
use apache_avro::writer::datum::GenericDatumWriter;
use fastrand::Rng;
use prost_reflect::prost::Message;
use prost_reflect::prost_types::Timestamp;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor};
use recordscope_core::payload::{DecodeOptions, Decoding};
use recordscope_core::schema::{Definition, Format, Schemas};
use serde_json::{Value, json};

pub(crate) const AVRO_SCHEMA: &str = include_str!("../schemas/order.avsc");
pub(crate) const PROTO_SCHEMA: &str = include_str!("../schemas/order.proto");
/// Schema 1; and schema 2 with the index of its first message.
pub(crate) const AVRO_FRAME: &[u8] = &[0, 0, 0, 0, 1];
pub(crate) const PROTO_FRAME: &[u8] = &[0, 0, 0, 0, 2, 0];

const COUNT: i64 = 500_000;
const FIRST_TIMESTAMP: i64 = 1_700_000_000_000;
const WORDS: [&str; 8] = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "haven"];

/// `time` turns milliseconds into what the writer takes for a timestamp.
fn orders(time: impl Fn(i64) -> Value) -> impl Iterator<Item = Value> {
    let mut rng = Rng::with_seed(1);
    let word = |rng: &mut Rng| WORDS[rng.usize(..WORDS.len())];
    (0..COUNT).map(move |number| {
        json!({
            "order_id": rng.u32(..1_000_000_000),
            "customer": format!("{}-{}", word(&mut rng), rng.u32(..100_000)),
            "status": rng.choice(["NEW", "PAID", "SHIPPED"]),
            "amount": f64::from(rng.u32(..100_000)) / 100.0,
            "currency": "EUR",
            "quantity": rng.u8(..20),
            "placed_at": time(FIRST_TIMESTAMP + 37 * number),
            "express": rng.bool(),
            "coupon": (rng.u8(..4) == 0).then(|| format!("SAVE-{}", rng.u8(..))),
            "tags": Vec::from_iter((0..rng.u8(..4)).map(|_| word(&mut rng))),
            "note": Vec::from_iter((0..4).map(|_| word(&mut rng))).join(" "),
        })
    })
}

/// With both schemas.
pub(crate) fn decoding() -> Result<Decoding> {
    let mut schemas = Schemas::default();
    for (id, format, text) in [(1, Format::Avro, AVRO_SCHEMA), (2, Format::Protobuf, PROTO_SCHEMA)]
    {
        schemas.add(Definition { id: Some(id), format, text: text.into(), ..Default::default() });
    }
    Ok(Decoding::new(schemas, Vec::new(), DecodeOptions::default())?)
}

pub(crate) fn json() -> Vec<Vec<u8>> {
    orders(Value::from).map(|order| order.to_string().into()).collect()
}

pub(crate) fn avro(schema: &apache_avro::Schema) -> Result<Vec<Vec<u8>>> {
    let writer = GenericDatumWriter::builder(schema).build()?;
    let payloads = orders(Value::from).map(|order| {
        let body = writer.write_value_to_vec(Avro::try_from(order)?.resolve(schema)?)?;
        Ok([AVRO_FRAME, &body].concat())
    });
    payloads.collect()
}

pub(crate) fn descriptor() -> Result<MessageDescriptor> {
    let mut pool = DescriptorPool::global();
    pool.add_file_descriptor_proto(protox_parse::parse("order.proto", PROTO_SCHEMA)?)?;
    pool.get_message_by_name("shop.Order").context("the schema has no order")
}

pub(crate) fn protobuf(descriptor: &MessageDescriptor) -> Result<Vec<Vec<u8>>> {
    let time = |millis: i64| {
        let nanos = (millis % 1000) as i32 * 1_000_000;
        Timestamp { seconds: millis / 1000, nanos }.to_string().into()
    };
    let payloads = orders(time).map(|order| {
        let message = DynamicMessage::deserialize(descriptor.clone(), order)?;
        Ok([PROTO_FRAME, &message.encode_to_vec()].concat())
    });
    payloads.collect()
}
