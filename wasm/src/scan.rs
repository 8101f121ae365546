//! A scan that JavaScript advances step by step.

use recordscope_core::finding::{Code, Finding};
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
        Self::of(steps.map(move |step| {
            let step = step.map_err(error)?;
            Ok((translate(step.output)?, step.finding))
        }))
    }

    /// Each step is an output and what was wrong after it.
    pub(crate) fn of(
        steps: impl Iterator<Item = JsResult<(JsValue, Option<Finding>)>> + 'static,
    ) -> Self {
        Self(Box::new(steps.map(|step| {
            let (output, finding) = step?;
            to_js(&JsStep { output, finding })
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

/// Whether a warning with this code must reach a program that only gets records.
#[wasm_bindgen]
pub fn casts_doubt(code: &str) -> bool {
    Code::ALL.iter().any(|known| known.name() == code && known.casts_doubt())
}
