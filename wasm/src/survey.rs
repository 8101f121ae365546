//! The one scan of a viewer. JavaScript takes its steps, so that it can hear other workers between
//! them.

use js_sys::Array;
use recordscope_core::api::{Explained, Inspected, Run};
use recordscope_core::ops::explain::Alike;
use recordscope_core::ops::shape::Block;
use recordscope_core::ops::survey::Surveyed;
use wasm_bindgen::prelude::*;

use crate::errors::JsResult;
use crate::input::Input;
use crate::scan::headlined;
use crate::to_json;

/// What `survey` of `../js/survey.ts` drives. It must be freed.
#[wasm_bindgen]
pub struct Survey {
    run: Run<Option<Block>, Surveyed>,
    alike: Alike,
}

#[wasm_bindgen]
impl Input {
    pub fn survey(self) -> JsResult<Survey> {
        let alike = Alike::default();
        Ok(Survey { run: self.0.survey(alike.clone())?, alike })
    }
}

#[wasm_bindgen]
impl Survey {
    /// The JSON of the next block, finding and progress, or `undefined` at the end.
    pub fn step(&mut self) -> JsResult<Option<String>> {
        self.run.step()?.map(|it| to_json(&(it.output, it.finding, it.progress))).transpose()
    }

    /// The JSON of each of the three reports so far.
    pub fn reports(&self) -> JsResult<Array> {
        let Some(it) = self.run.partial_report() else { return Ok(Array::new()) };
        let report = headlined(&Inspected::Log(it.report.into()))?;
        let payloads = headlined(&Explained::Topic(it.payloads.into()))?;
        Ok(Array::of3(&report.into(), &to_json(&it.shape)?.into(), &payloads.into()))
    }

    /// Takes what [`Precheck::check`] has found.
    pub fn vouch(&self, file: &str, positions: &[f64]) {
        self.alike.add(file, positions.iter().map(|&it| it as u64));
    }
}

/// Works ahead of a survey, in another worker.
#[cfg(feature = "full")]
#[wasm_bindgen]
pub struct Precheck(recordscope_core::ops::explain::Precheck);

#[cfg(feature = "full")]
#[wasm_bindgen]
impl Precheck {
    #[wasm_bindgen(constructor)]
    pub fn new(input: Input) -> JsResult<Self> {
        Ok(Self(input.0.precheck()?))
    }

    /// The JSON of the arguments of [`Survey::vouch`].
    pub fn check(&mut self, path: &str, position: f64, bytes: &[u8]) -> JsResult<String> {
        to_json(&self.0.check(path, position as u64, bytes))
    }
}
