//! Runs a command: to its end, or step by step as JavaScript asks.

use js_sys::{Array, Date, Function};
use recordscope_core::api::{Answer, Listing, Run};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::errors::JsResult;
use crate::to_json;

/// A partial answer takes time to make and to draw, so there are only a few each second.
const PAUSE_MS: f64 = 200.0;

#[wasm_bindgen]
extern "C" {
    /// `Watchers` of `../js/asking.ts`.
    pub type Watchers;

    #[wasm_bindgen(method, getter, js_name = onPartial)]
    fn on_partial(this: &Watchers) -> Option<Function>;
    #[wasm_bindgen(method, getter, js_name = onProgress)]
    fn on_progress(this: &Watchers) -> Option<Function>;
    #[wasm_bindgen(method, getter, js_name = onOutput)]
    fn on_output(this: &Watchers) -> Option<Function>;
}

impl Watchers {
    /// Hands over some output, and for a file its name.
    pub fn output(&self, output: &JsValue, file: Option<&str>) -> JsResult<()> {
        call(self.on_output(), output, &file.into())
    }
}

fn call(listener: Option<Function>, first: &JsValue, second: &JsValue) -> JsResult<()> {
    Ok(listener.map_or(Ok(()), |it| it.call2(&JsValue::UNDEFINED, first, second).map(drop))?)
}

/// Runs to the end, and returns the JSON that `json` makes of the report.
pub fn drive<O: 'static, R: 'static>(
    mut run: Run<O, R>,
    watchers: &Watchers,
    take: impl Fn(O) -> JsResult<()>,
    json: fn(&R) -> JsResult<String>,
) -> JsResult<String> {
    let mut next_partial = 0.0;
    while let Some(step) = run.step()? {
        take(step.output)?;
        let done = JsValue::from(step.progress as f64);
        let on_partial = watchers.on_partial().filter(|_| Date::now() >= next_partial);
        if let Some(report) = on_partial.as_ref().and_then(|_| run.partial_report()) {
            call(on_partial, &json(&report)?.into(), &done)?;
            next_partial = Date::now() + PAUSE_MS;
        }
        call(watchers.on_progress(), &done, &JsValue::UNDEFINED)?;
    }
    json(&run.finish()?)
}

/// Runs a command whose report is all that it gives.
pub fn answer<O: 'static>(
    run: Run<O, impl Answer + 'static>,
    watchers: &Watchers,
) -> JsResult<String> {
    drive(run, watchers, |_| Ok(()), headlined)
}

pub fn headlined(report: &impl Answer) -> JsResult<String> {
    to_json(&report.headlined())
}

/// A running listing. It must be freed.
#[wasm_bindgen]
pub struct Scan(Box<dyn FnMut() -> JsResult<JsValue>>);

impl Scan {
    pub(crate) fn new<T: 'static>(
        mut listing: Listing<T>,
        translate: fn(T) -> JsResult<JsValue>,
    ) -> Self {
        Self(Box::new(move || {
            let Some(step) = listing.step()? else { return Ok(JsValue::UNDEFINED) };
            let finding = step.finding.as_ref().map(to_json).transpose()?;
            Ok(Array::of2(&translate(step.output)?, &finding.into()).into())
        }))
    }

    #[cfg_attr(not(feature = "full"), expect(dead_code))]
    pub(crate) fn of_json(listing: Listing<impl Serialize + 'static>) -> Self {
        Self::new(listing, |output| Ok(to_json(&output)?.into()))
    }
}

#[wasm_bindgen]
impl Scan {
    /// The next output and the JSON of any finding after it, or `undefined` at the end.
    pub fn step(&mut self) -> JsResult<JsValue> {
        self.0()
    }
}
