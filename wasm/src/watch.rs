//! Shows a long scan's answer as it stands.

use js_sys::{Date, Function};
use wasm_bindgen::JsValue;

use crate::JsResult;

/// An answer takes time to make and to draw, so there are only a few each second.
const PAUSE_MS: f64 = 200.0;

pub struct Watcher {
    on_partial: Option<Function>,
    next_time: f64,
}

impl Watcher {
    pub fn new(on_partial: Option<Function>) -> Self {
        Self { on_partial, next_time: 0.0 }
    }

    /// Passes on the answer after the first step, and then now and again.
    pub fn offer(&mut self, progress: u64, answer: &dyn Fn() -> JsResult<JsValue>) -> JsResult<()> {
        if let Some(on_partial) = self.on_partial.as_ref().filter(|_| Date::now() >= self.next_time)
        {
            on_partial.call2(&JsValue::UNDEFINED, &answer()?, &(progress as f64).into())?;
            self.next_time = Date::now() + PAUSE_MS;
        }
        Ok(())
    }
}
