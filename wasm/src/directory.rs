//! Questions about a broker's files.

use js_sys::{Function, Uint8Array};
use recordscope_core::ops::groups::{self, GroupScan};
use recordscope_core::ops::salvage::{Salvage, SalvageOptions};
use recordscope_core::ops::verify::{Subject, Verification, VerifyOptions};
use recordscope_core::scan::Sequential;
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::log::Input;
use crate::watch::Watcher;
use crate::{JsResult, error, from_js, to_js};

/// The report of `verify`.
#[wasm_bindgen]
pub fn verify(
    inputs: Vec<Input>,
    node_id: Option<i32>,
    on_partial: Option<Function>,
) -> JsResult<JsValue> {
    let mut options = VerifyOptions::default();
    options.node_id = node_id;
    let subject = |input: Input| Subject::new(input.name().unwrap_or_default(), input.into_log());
    let subjects: Vec<_> = inputs.into_iter().map(subject).collect();
    let mut verification = Verification::new(&subjects, options, &Sequential);
    let mut watcher = Watcher::new(on_partial);
    while let Some(checked) = verification.next().transpose().map_err(error)? {
        watcher.offer(checked.progress, &|| to_js(&verification.report()))?;
    }
    to_js(&verification.report())
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GroupChoices {
    groups: Vec<String>,
    topic: Option<String>,
    quick: bool,
    history: bool,
}

/// The report of `groups`.
#[wasm_bindgen]
pub fn groups(inputs: Vec<Input>, choices: JsValue) -> JsResult<JsValue> {
    let given: GroupChoices = from_js(choices)?;
    let mut options = groups::Options::default();
    (options.groups, options.topic) = (given.groups, given.topic);
    (options.quick, options.history) = (given.quick, given.history);
    let logs: Vec<_> = inputs.into_iter().map(Input::into_log).collect();
    to_js(&GroupScan::new(&logs, options, Sequential).finish().map_err(error)?)
}

/// The report of `salvage`. `on_chunk` is given bytes, and the name of the file to append them to.
#[wasm_bindgen]
pub fn salvage(
    input: Input,
    segment_name: Option<String>,
    index_interval: Option<f64>,
    on_chunk: &Function,
) -> JsResult<JsValue> {
    let mut options = SalvageOptions::default();
    options.segment_name = segment_name;
    options.index_interval = index_interval.map_or(options.index_interval, |size| size as u64);
    let mut salvage = Salvage::new(&input.into_log(), options);
    for step in &mut salvage {
        for chunk in step.map_err(error)?.chunks {
            let bytes = Uint8Array::from(&chunk.bytes[..]);
            on_chunk.call2(&JsValue::UNDEFINED, &bytes, &JsValue::from_str(&chunk.file))?;
        }
    }
    to_js(&salvage.report())
}
