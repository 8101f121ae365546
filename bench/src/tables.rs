//! Segments of framed orders to typed Arrow tables, against the fastest pairs of libraries.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use prost_reflect::prost::Message;
use recordscope_core::record::{BatchSettings, Builder};
use serde_json::json;

use crate::measure::{Table, Target};
use crate::orders::{self, AVRO_SCHEMA, PROTO_SCHEMA};
use crate::process::{command_line, write_large_segment};
use crate::{Data, front_ends};

/// About 16 KB, a producer's default.
const RECORDS_IN_BATCH: usize = 160;
const MOST_MIB: f64 = 256.0;
const FIRST_TIMESTAMP: i64 = 1_700_000_000_000;

pub(crate) fn run(data: &Data, table: &Table) -> Result<()> {
    let folder = write_orders(data)?;
    race(&folder, table)?;
    memory(&folder, table)
}

fn memory(folder: &Path, table: &Table) -> Result<()> {
    let (path, schemas) = (folder.join("large.log"), folder.join("schemas"));
    write_large_segment(&std::fs::read(folder.join("avro.log"))?, File::create(&path)?, 2 << 30)?;
    let schemas = schemas.to_string_lossy();
    let peaks = ["parquet", "arrow", "jsonl", "csv"].map(|format| {
        (
            format,
            command_line(&path, &["export", "--schemas", &schemas, "--format", format, "-o", "-"]),
        )
    });
    std::fs::remove_file(&path)?;
    for (format, peak) in peaks {
        let peak = peak?.context("peak memory is measured on Linux only")?;
        let (work, most) = (
            format!("Memory of `export` to {format}, 2 GiB of Avro"),
            format!("under {MOST_MIB} MiB"),
        );
        table.row([&work, &format!("{peak:.1} MiB"), "", "", "", &most], peak < MOST_MIB);
    }
    Ok(())
}

fn race(folder: &Path, table: &Table) -> Result<()> {
    let seconds = front_ends::drive(crate::python("tables.py")?.arg(folder))?;
    for (format, peer) in [("Avro", "pyruhvro"), ("Protobuf", "ptars")] {
        let of = |reader: &str| seconds[&format!("{} {reader}", format.to_lowercase())];
        let (work, ours) = (format!("Python, typed {format} to Arrow"), of("one core"));
        for (reader, peer) in [("peer", peer), ("confluent-kafka", "confluent-kafka")] {
            table.compare(
                &work,
                ours,
                &format!("aiokafka, {peer}"),
                of(reader),
                Target::Faster(7.0),
            );
        }
        let work = format!("{work}, two cores");
        table.compare(&work, of("two cores"), "one core", ours, Target::Faster(1.7));
    }
    Ok(())
}

/// Returns a folder with `avro.log`, `protobuf.log`, `json.log`, `orders.jsonl`, `order.desc` and
/// `schemas/`.
pub(crate) fn write_orders(data: &Data) -> Result<PathBuf> {
    let folder = data.folder.join("orders");
    std::fs::create_dir_all(folder.join("schemas"))?;
    for (id, kind, schema) in [(1, "AVRO", AVRO_SCHEMA), (2, "PROTOBUF", PROTO_SCHEMA)] {
        let entry = json!({"id": id, "schemaType": kind, "schema": schema});
        std::fs::write(folder.join(format!("schemas/{id}.json")), entry.to_string())?;
    }
    let descriptor = orders::descriptor()?;
    let file = descriptor.parent_file_descriptor_proto();
    std::fs::write(folder.join("order.desc"), file.encode_to_vec())?;
    let avro = orders::avro(&apache_avro::Schema::parse_str(AVRO_SCHEMA)?)?;
    std::fs::write(folder.join("avro.log"), segment(&avro)?)?;
    std::fs::write(folder.join("protobuf.log"), segment(&orders::protobuf(&descriptor)?)?)?;
    let documents = orders::json();
    std::fs::write(folder.join("json.log"), segment(&documents)?)?;
    std::fs::write(folder.join("orders.jsonl"), documents.join(&b'\n'))?;
    Ok(folder)
}

fn segment(payloads: &[Vec<u8>]) -> Result<Vec<u8>> {
    let (mut builder, mut segment, mut offsets) = (Builder::default(), Vec::new(), 0..);
    for payloads in payloads.chunks(RECORDS_IN_BATCH) {
        let mut batch = builder.begin(BatchSettings::new(2), &mut segment)?;
        for (payload, offset) in payloads.iter().zip(&mut offsets) {
            let key = format!("order-{offset}");
            batch.append(
                offset,
                FIRST_TIMESTAMP + offset,
                Some(key.as_bytes()),
                Some(payload),
                [],
            )?;
        }
        batch.finish()?;
    }
    Ok(segment)
}
