//! An input whose bytes stay in JavaScript, and are copied in a block at a time.

use std::io;

use recordscope_core::input::Log;
use recordscope_core::source::{Origin, ReadAt};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// `Input` of `../js/input.ts`.
    pub type Input;

    #[wasm_bindgen(method, getter)]
    fn name(this: &Input) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn topic(this: &Input) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn partition(this: &Input) -> Option<i32>;
    #[wasm_bindgen(method, getter)]
    fn start(this: &Input) -> f64;
    #[wasm_bindgen(method, getter)]
    fn end(this: &Input) -> f64;
    #[wasm_bindgen(method, getter, js_name = maxBatchSize)]
    fn max_batch_size(this: &Input) -> Option<f64>;
    #[wasm_bindgen(method, getter, js_name = ignoreCrc)]
    fn ignore_crc(this: &Input) -> bool;
    #[wasm_bindgen(method, catch)]
    fn read(this: &Input, position: f64, into: &mut [u8]) -> Result<usize, js_sys::Error>;
}

impl Input {
    pub(crate) fn into_log(self) -> Log {
        let (start, limit, ignore_crc) = (self.start(), self.max_batch_size(), self.ignore_crc());
        let mut origin = Origin::default();
        (origin.file, origin.topic, origin.partition) =
            (self.name(), self.topic(), self.partition());
        let mut log = Log::from_seekable(origin, self);
        log.options.start_position = start as u64;
        log.options.ignore_crc = ignore_crc;
        if let Some(limit) = limit {
            log.options.max_batch_size = limit as usize;
        }
        log
    }
}

impl ReadAt for Input {
    fn size(&self) -> u64 {
        self.end() as u64
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.read(position as f64, buffer)
            .map_err(|error| io::Error::other(String::from(error.message())))
    }
}
