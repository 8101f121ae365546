//! Framed payloads to JSON text and to Python's dicts, against the usual libraries.

use std::hint::black_box;

use anyhow::{Result, ensure};
use apache_avro::reader::datum::GenericDatumReader;
use prost_reflect::prost_types::Timestamp;
use prost_reflect::{DynamicMessage, SerializeOptions};
use recordscope_core::payload::{Cache, Part, Payload};
use recordscope_core::schema::JsonSink;
use serde_json::Value;

use crate::measure::{Table, Target};
use crate::orders::{self, AVRO_FRAME, AVRO_SCHEMA, PROTO_FRAME};
use crate::{Data, front_ends};

pub(crate) fn json(table: &Table) -> Result<()> {
    let schema = apache_avro::Schema::parse_str(AVRO_SCHEMA)?;
    let reader = GenericDatumReader::builder(&schema).build()?;
    race(table, "Avro", "apache-avro", &orders::avro(&schema)?, |payload, out| {
        let value = reader.read_value(&mut &payload[AVRO_FRAME.len()..])?;
        Ok(serde_json::to_writer(out, &Value::try_from(value)?)?)
    })?;

    let descriptor = orders::descriptor()?;
    let options = SerializeOptions::new().use_proto_field_name(true).skip_default_fields(false);
    race(table, "Protobuf", "prost-reflect", &orders::protobuf(&descriptor)?, |payload, out| {
        let message = DynamicMessage::decode(descriptor.clone(), &payload[PROTO_FRAME.len()..])?;
        Ok(message.serialize_with_options(&mut serde_json::Serializer::new(out), &options)?)
    })
}

fn race(
    table: &Table,
    format: &str,
    peer: &str,
    payloads: &[Vec<u8>],
    mut theirs: impl FnMut(&[u8], &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let decoding = orders::decoding()?;
    let mut cache = Cache::default();
    let mut reader = decoding.reader(&mut cache, None);
    let mut ours = |payload: &[u8], out: &mut Vec<u8>| {
        reader.decode(Payload::new(Part::Value, Some(payload), []), &mut JsonSink::new(out))?;
        Ok(())
    };
    for payload in payloads {
        ensure!(value(payload, &mut ours)? == value(payload, &mut theirs)?, "{peer} disagrees");
    }
    let [our_time, their_time] =
        table.race([&mut || all(payloads, &mut ours), &mut || all(payloads, &mut theirs)]);
    let (work, peer) = (format!("Rust, {format} to JSON"), format!("{peer}, serde_json"));
    table.compare(&work, our_time, &peer, their_time, Target::Faster(5.0));
    Ok(())
}

fn all(payloads: &[Vec<u8>], mut decode: impl FnMut(&[u8], &mut Vec<u8>) -> Result<()>) {
    let mut text = Vec::new();
    for payload in payloads {
        text.clear();
        decode(payload, &mut text).unwrap();
        black_box(&text);
    }
}

/// The order, with its time as a number: `apache-avro` leaves it as one.
fn value(payload: &[u8], decode: impl FnOnce(&[u8], &mut Vec<u8>) -> Result<()>) -> Result<Value> {
    let mut text = Vec::new();
    decode(payload, &mut text)?;
    let mut order: Value = serde_json::from_slice(&text)?;
    if let Some(time) = order["placed_at"].as_str().map(str::parse::<Timestamp>).transpose()? {
        order["placed_at"] = (time.seconds * 1000 + i64::from(time.nanos) / 1_000_000).into();
    }
    Ok(order)
}

pub(crate) fn dicts(data: &Data, table: &Table) -> Result<()> {
    let path = data.folder.join("orders.bin");
    let payloads = orders::avro(&apache_avro::Schema::parse_str(AVRO_SCHEMA)?)?;
    let with_length = |payload: &Vec<u8>| [&[payload.len() as u8], &payload[..]].concat();
    std::fs::write(&path, Vec::from_iter(payloads.iter().flat_map(with_length)))?;
    let seconds = front_ends::drive(crate::python("dicts.py")?.arg(path))?;
    for (work, ours) in [("dicts", "shown"), ("dicts, `native=True`", "native")] {
        for (peer, least) in [("fastavro", 5.0), ("confluent-kafka", 20.0)] {
            let work = format!("Python, Avro to {work}");
            table.compare(&work, seconds[ours], peer, seconds[peer], Target::Faster(least));
        }
    }
    Ok(())
}
