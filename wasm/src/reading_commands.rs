//! The commands that both engines have. Reports cross as JSON text, which JavaScript parses faster
//! than it could be handed their parts.

use js_sys::Uint8Array;
use recordscope_core::api::{self, Decoded, Filter, InspectOptions};
use recordscope_core::payload::Cache;
use recordscope_core::schema::JsonSink;
use wasm_bindgen::prelude::*;

use crate::errors::JsResult;
use crate::input::Input;
use crate::options::{entropy, parse};
use crate::scan::{Scan, Watchers, answer, drive};
use crate::{batches, fields, records, rows, to_json, to_text};

#[wasm_bindgen]
impl Input {
    pub fn inspect(self, filters: &JsValue, watchers: &Watchers) -> JsResult<String> {
        let (filter, options): (_, InspectOptions) = parse(filters)?;
        let options = InspectOptions { entropy: entropy(options.redact), ..options };
        answer(self.0.inspect_with(&filter, options)?, watchers)
    }

    pub fn explain(self, filters: &JsValue, watchers: &Watchers) -> JsResult<String> {
        answer(self.0.explain(&parse(filters)?)?, watchers)
    }

    pub fn shape(self, filters: &JsValue, watchers: &Watchers) -> JsResult<String> {
        let take = |block: Option<_>| {
            block.map_or(Ok(()), |it| watchers.output(&to_json(&it)?.into(), None))
        };
        drive(self.0.shape(&parse(filters)?)?, watchers, take, to_json)
    }

    pub fn findings(self) -> JsResult<String> {
        to_json(&self.0.findings()?)
    }

    /// The value as JSON, or the bytes if they are in no known format.
    pub fn decode(self) -> JsResult<JsValue> {
        let ((decoding, payload), mut json) = (self.0.to_decode()?, Vec::new());
        match api::decode(
            &decoding,
            &mut Cache::default(),
            None,
            payload,
            &mut JsonSink::new(&mut json),
        )? {
            Decoded::Value => to_text(json),
            Decoded::Bytes => Ok(Uint8Array::from(payload.bytes.unwrap_or_default()).into()),
        }
    }

    pub fn record_lines(self, filters: &JsValue) -> JsResult<Scan> {
        Ok(Scan::new(self.0.record_lines(&parse(filters)?, false)?, to_text))
    }

    pub fn records(self, filters: &JsValue, with_outcomes: bool) -> JsResult<Scan> {
        Ok(records::scan(&self.0.select(&parse(filters)?)?, with_outcomes))
    }

    pub fn batches(self, filters: &JsValue) -> JsResult<Scan> {
        Ok(batches::scan(&self.0.select(&parse(filters)?)?))
    }

    pub fn rows(self, filters: &JsValue, first: f64, end: f64) -> JsResult<Scan> {
        let filter = parse::<Filter>(filters)?.viewed();
        Ok(rows::scan(&self.0.select(&filter)?, first as u64..end as u64))
    }

    pub fn bytes(self, options: &JsValue) -> JsResult<Scan> {
        Ok(fields::scan(
            self.0.bytes(&Filter::default(), parse(options)?)?,
            self.0.log().is_folder(),
        ))
    }
}
