//! Answers about a whole input.

use js_sys::Function;
use recordscope_core::finding::FindingList;
use recordscope_core::ops::inspect::Inspection;
use recordscope_core::record::{Batch, Records};
use recordscope_core::scan::{Job, Scope, Sequential};
use recordscope_core::source::Origin;
use wasm_bindgen::prelude::*;

use crate::log::Input;
use crate::schemas::Decoder;
use crate::watch::Watcher;
use crate::{JsResult, error, to_js};

/// The report of `inspect`. `on_progress` is told the bytes scanned so far.
#[wasm_bindgen]
pub fn inspect(
    input: Input,
    decoder: &Decoder,
    filters: JsValue,
    on_progress: Option<Function>,
    on_partial: Option<Function>,
) -> JsResult<JsValue> {
    let (log, filter) = input.into_selection(filters)?;
    let mut inspection = Inspection::with_decoding(&log, &decoder.decoding, &filter, &Sequential);
    let mut watcher = Watcher::new(on_partial);
    while let Some(scanned) = inspection.next().transpose().map_err(error)? {
        watcher.offer(scanned, &|| to_js(&inspection.report()))?;
        if let Some(on_progress) = &on_progress {
            on_progress.call1(&JsValue::UNDEFINED, &(scanned as f64).into())?;
        }
    }
    to_js(&inspection.report())
}

/// Everything that is wrong with the input.
#[wasm_bindgen]
pub fn findings(input: Input) -> JsResult<JsValue> {
    let mut findings = FindingList::default();
    let (log, filter) = input.into_selection(js_sys::Object::new().into())?;
    for step in log.read(Check, &filter, &Sequential) {
        findings.extend(step.map_err(error)?.finding);
    }
    to_js(&findings.to_vec())
}

/// Has every record parsed, and keeps nothing.
struct Check;

impl Job for Check {
    type Output = ();
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Batches
    }

    fn visit(&self, _: &Origin, _: &Batch<'_>, _: Records<'_>, (): &mut (), (): &mut ()) {}
}
