//! Records cross to JavaScript a page at a time, as flat arrays that `../js/records.ts` turns into
//! objects. A call across the boundary for each field would cost more than all the parsing.

use std::collections::BTreeMap;

use js_sys::{BigInt64Array, Int32Array, Uint8Array};
use recordscope_core::api::Selection;
use recordscope_core::ops::records::Control;
use recordscope_core::payload::Secrecy;
use recordscope_core::record::{Batch, BatchHeader, Record, Records, Span, Transaction};
use recordscope_core::scan::{Job, Scope, Sequential};
use recordscope_core::source::Origin;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::place::Place;
use crate::scan::Scan;
use crate::{JsResult, to_js, to_json};

/// How many of a page's latest header names are searched before a name is listed again.
const RECENT_NAMES: usize = 16;

/// Each step's output is `[bytes, numbers, spans, names, controls, place, outcomes]`.
pub fn scan(selection: &Selection<Sequential>, with_outcomes: bool) -> Scan {
    let (with_place, show_secrets) =
        (selection.log.has_places(), selection.decoding.options().show_secrets);
    Scan::new(selection.read(Pages { with_place, with_outcomes, show_secrets }), Page::into_js)
}

pub(crate) struct Pages {
    pub with_place: bool,
    pub show_secrets: bool,
    pub with_outcomes: bool,
}

#[derive(Default)]
pub(crate) struct Page {
    bytes: Vec<u8>,
    /// Each record's offset and timestamp.
    numbers: Vec<i64>,
    /// For each record: key, value, header count, then each header's index in `names` and value.
    /// Keys and values are a start in `bytes` and a length, which is negative for null.
    spans: Vec<i32>,
    names: Vec<Vec<u8>>,
    /// What the control records say, by their index in the page.
    controls: Vec<(u32, JsControl)>,
    /// That of all its records, since a step has one origin.
    place: Option<Place>,
    /// The index of each record whose `transaction` differs from the one before, and what it is.
    outcomes: Vec<(u32, Option<&'static str>)>,
}

#[derive(Serialize)]
struct JsControl {
    r#type: &'static str,
    producer_id: i64,
    producer_epoch: i16,
    #[serde(flatten)]
    fields: BTreeMap<String, serde_json::Value>,
}

impl JsControl {
    fn new(batch: &BatchHeader, record: &Record<'_>) -> Self {
        let Control { kind, fields, .. } = Control::of(record);
        let BatchHeader { producer_id, producer_epoch, .. } = *batch;
        Self { r#type: kind, producer_id, producer_epoch, fields: fields.into_iter().collect() }
    }
}

impl Job for Pages {
    type Output = Page;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn needs_outcomes(&self) -> bool {
        self.with_outcomes
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        page: &mut Page,
    ) {
        if self.with_place {
            page.place.get_or_insert_with(|| Place::of(origin));
        }
        let copy = Secrecy::new(self.show_secrets, origin).without_secrets(&batch.header, records);
        let records = copy.as_ref().map_or(records, |copy| copy.view());
        let (body, base) = (records.body(), page.bytes.len());
        let place = |span: Span| [(base as i32).wrapping_add_unsigned(span.start), span.length];
        if batch.header.control {
            let controls = records.iter().map(|record| JsControl::new(&batch.header, &record));
            page.controls.extend((page.numbers.len() as u32 / 2..).zip(controls));
        }
        let outcome = batch.transaction.map(Transaction::name);
        if !records.is_empty() && outcome != page.outcomes.last().and_then(|last| last.1) {
            page.outcomes.push((page.numbers.len() as u32 / 2, outcome));
        }
        page.bytes.extend_from_slice(body);
        for record in records.spans() {
            page.numbers.extend([record.offset, record.timestamp]);
            page.spans.extend(place(record.key));
            page.spans.extend(place(record.value));
            page.spans.push(record.header_count as i32);
            let headers = records.header_spans().iter().skip(record.first_header as usize);
            for header in headers.take(record.header_count as usize) {
                let Span { start, length } = header.name;
                let name = page.name_index(&body[start as usize..][..length as usize]);
                page.spans.push(name as i32);
                page.spans.extend(place(header.value));
            }
        }
    }
}

impl Page {
    /// Names repeat from record to record, and making a JavaScript string is slow.
    fn name_index(&mut self, name: &[u8]) -> usize {
        let mut recent = self.names.iter().enumerate().rev().take(RECENT_NAMES);
        recent.find(|(_, known)| *known == name).map(|(index, _)| index).unwrap_or_else(|| {
            self.names.push(name.into());
            self.names.len() - 1
        })
    }

    pub(crate) fn into_js(self) -> JsResult<JsValue> {
        let names: Vec<_> = self.names.iter().map(|name| String::from_utf8_lossy(name)).collect();
        let parts = js_sys::Array::of5(
            &Uint8Array::from(&self.bytes[..]),
            &BigInt64Array::from(&self.numbers[..]),
            &Int32Array::from(&self.spans[..]),
            &to_js(&names)?,
            &(!self.controls.is_empty()).then(|| to_json(&self.controls)).transpose()?.into(),
        );
        parts.push(&to_js(&self.place)?);
        parts.push(&to_js(&self.outcomes)?);
        Ok(parts.into())
    }
}
