//! A scan that JavaScript advances step by step.

use recordscope_core::finding::Finding;
use recordscope_core::scan::{Step, Stream};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::{JsResult, error, to_js};

/// A running scan. It must be freed.
#[wasm_bindgen]
pub struct Scan(Box<dyn Iterator<Item = JsResult<JsValue>>>);

#[derive(Serialize)]
struct JsStep {
    #[serde(with = "serde_wasm_bindgen::preserve")]
    output: JsValue,
    finding: Option<Finding>,
}

impl Scan {
    pub(crate) fn new<T: 'static>(
        steps: Stream<Step<T>>,
        translate: fn(T) -> JsResult<JsValue>,
    ) -> Self {
        Self(Box::new(steps.map(move |step| {
            let step = step.map_err(error)?;
            to_js(&JsStep { output: translate(step.output)?, finding: step.finding })
        })))
    }
}

#[wasm_bindgen]
impl Scan {
    /// The next `{output, finding}`, or `undefined` at the end.
    pub fn step(&mut self) -> JsResult<JsValue> {
        self.0.next().unwrap_or(Ok(JsValue::UNDEFINED))
    }
}
