//! An input whose bytes stay in JavaScript, and are copied in a block at a time.

use std::io;
use std::sync::Arc;

use recordscope_core::input::Log;
use recordscope_core::scan::ReadOptions;
use recordscope_core::source::{File, Origin, ReadAt, Segment, Source};
use wasm_bindgen::prelude::*;

use crate::open::Held;

#[wasm_bindgen]
extern "C" {
    /// `Input` of `../js/input.ts`.
    pub type Input;

    #[wasm_bindgen(method, getter)]
    pub(crate) fn name(this: &Input) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn topic(this: &Input) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn partition(this: &Input) -> Option<i32>;
    #[wasm_bindgen(method, getter)]
    fn modified(this: &Input) -> Option<f64>;
    #[wasm_bindgen(method, getter)]
    fn file(this: &Input) -> Option<String>;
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
    #[wasm_bindgen(method, js_name = copyHeld)]
    fn copy_held(this: &Input) -> Option<Held>;
}

impl Input {
    pub(crate) fn into_log(self) -> Log {
        let (options, file) = (self.read_options(), self.file());
        let mut log = match self.copy_held() {
            Some(held) => held.log,
            None => Log::from_segment(self.into_segment()),
        };
        match file.filter(|_| cfg!(feature = "full") && log.is_folder()) {
            Some(file) => log
                .slice(&file, options.start_position..u64::MAX)
                .unwrap_or_else(|| Log::from_folder(Vec::new())),
            None => {
                log.options = options;
                log
            }
        }
    }

    pub(crate) fn read_options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        (options.start_position, options.ignore_crc) = (self.start() as u64, self.ignore_crc());
        if let Some(limit) = self.max_batch_size() {
            options.max_batch_size = limit as usize;
        }
        options
    }

    pub(crate) fn into_segment(self) -> Segment {
        let mut origin = Origin::default();
        (origin.file, origin.topic, origin.partition) =
            (self.name(), self.topic(), self.partition());
        Segment::new(origin, Some(self.size()), self.opener())
    }

    pub(crate) fn into_file(self) -> File {
        let modified = self.modified().map(|time| time as i64);
        File::new(self.name().unwrap_or_default(), self.size(), modified, self.opener())
    }

    fn opener(self) -> impl Fn() -> io::Result<Source> + Send + Sync {
        let input = Arc::new(self);
        move || Ok(Source::Seekable(input.clone()))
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
