//! Batch headers. JavaScript reads a batch's records, when asked, with a scan of that batch alone.

use js_sys::Array;
use recordscope_core::api::Selection;
use recordscope_core::record::{Batch, Records, Transaction};
use recordscope_core::scan::{Job, Scope, Sequential};
use recordscope_core::source::Origin;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::place::Place;
use crate::records::{Page, Pages};
use crate::scan::Scan;
use crate::{JsResult, to_js};

/// Each step's output is an array of `Listed` of `../js/batches.ts`.
pub fn scan(selection: &Selection<Sequential>) -> Scan {
    let (log, show_secrets) = (&selection.log, selection.decoding.options().show_secrets);
    let job =
        Headers { has_places: log.has_places(), with_records: log.has_record_sets(), show_secrets };
    Scan::new(selection.read(job), |listed| {
        listed.into_iter().map(Listed::into_js).collect::<JsResult<Array>>().map(Into::into)
    })
}

struct Headers {
    has_places: bool,
    /// For batches that no position in the input leads back to.
    with_records: bool,
    show_secrets: bool,
}

struct Listed {
    header: Header,
    place: Option<Place>,
    page: Option<Page>,
    outcome: Option<&'static str>,
}

impl Listed {
    fn into_js(self) -> JsResult<JsValue> {
        let page = self.page.map_or(Ok(JsValue::NULL), Page::into_js)?;
        let outcome = to_js(&self.outcome)?;
        Ok(Array::of4(&to_js(&self.header)?, &to_js(&self.place)?, &page, &outcome).into())
    }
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
    /// Its file, where the input has places.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<Option<String>>,
}

impl Job for Headers {
    type Output = Vec<Listed>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        if self.with_records { Scope::Batches } else { Scope::Headers }
    }

    fn needs_outcomes(&self) -> bool {
        true
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        out: &mut Vec<Listed>,
    ) {
        let file = self.has_places.then(|| origin.file.clone());
        let page = self.with_records.then(|| {
            let mut page = Page::default();
            let job =
                Pages { with_place: true, with_outcomes: true, show_secrets: self.show_secrets };
            job.visit(origin, batch, records, &mut (), &mut page);
            page
        });
        let place = self.has_places.then(|| Place::of(origin));
        let outcome = batch.transaction.map(Transaction::name);
        out.push(Listed { header: Header { file, ..Header::of(batch) }, place, page, outcome });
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
        }
    }
}
