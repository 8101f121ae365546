//! Batch headers. JavaScript reads a batch's records, when asked, with a scan of that batch alone.

use recordscope_core::record::{Batch, Records};
use recordscope_core::scan::{Job, Scope, Sequential};
use recordscope_core::source::Origin;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::input::Input;
use crate::scan::Scan;
use crate::{JsResult, filter, to_js};

/// Each step's output is an array of `BatchHeader` of `../js/types.ts`.
#[wasm_bindgen]
pub fn batches(input: Input, filters: JsValue) -> JsResult<Scan> {
    let log = input.into_log();
    let job = Headers { names_files: log.is_folder(), copies: log.has_record_sets() };
    let steps = log.read(job, &filter::parse(filters)?, &Sequential);
    Ok(Scan::new(steps, |headers| to_js(&headers)))
}

struct Headers {
    names_files: bool,
    copies: bool,
}

#[derive(Serialize)]
pub(crate) struct Header {
    position: f64,
    size: u32,
    magic: u8,
    base_offset: i64,
    last_offset: i64,
    compression: &'static str,
    timestamp_type: &'static str,
    max_timestamp: i64,
    partition_leader_epoch: i32,
    producer_id: i64,
    producer_epoch: i16,
    base_sequence: i32,
    transactional: bool,
    control: bool,
    delete_horizon: Option<i64>,
    crc: u32,
    crc_valid: bool,
    record_count: u32,
    /// Its segment, in a folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    /// The batch itself, where no position in the input leads back to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<serde_bytes::ByteBuf>,
}

impl Job for Headers {
    type Output = Vec<Header>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Headers
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        _: Records<'_>,
        (): &mut (),
        out: &mut Vec<Header>,
    ) {
        out.push(Header {
            file: self.names_files.then(|| origin.file.clone()).flatten(),
            bytes: self.copies.then(|| serde_bytes::ByteBuf::from(batch.bytes)),
            ..Header::of(batch)
        });
    }
}

impl Header {
    pub(crate) fn of(batch: &Batch<'_>) -> Self {
        let header = &batch.header;
        Self {
            position: batch.position as f64,
            size: batch.bytes.len() as u32,
            magic: header.magic,
            base_offset: header.base_offset,
            last_offset: header.last_offset,
            compression: header.compression.name(),
            timestamp_type: header.timestamp_type.name(),
            max_timestamp: header.max_timestamp,
            partition_leader_epoch: header.partition_leader_epoch,
            producer_id: header.producer_id,
            producer_epoch: header.producer_epoch,
            base_sequence: header.base_sequence,
            transactional: header.transactional,
            control: header.control,
            delete_horizon: header.delete_horizon,
            crc: header.crc,
            crc_valid: batch.crc_valid,
            record_count: header.record_count,
            file: None,
            bytes: None,
        }
    }
}
