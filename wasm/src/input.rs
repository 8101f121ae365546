//! An input whose bytes stay in JavaScript, and are copied in a block at a time.

use std::io;
use std::sync::Arc;

use recordscope_core::log::{self, Log};
use recordscope_core::scan::{Filter, ReadOptions};
use recordscope_core::source::{File, Origin, ReadAt, Segment, Source};
use wasm_bindgen::prelude::*;

use crate::open::Held;
use crate::place::Place;
use crate::{JsResult, filter};

#[wasm_bindgen]
extern "C" {
    /// `Input` of `../js/input.ts`.
    pub type Input;

    #[wasm_bindgen(method, getter)]
    pub(crate) fn name(this: &Input) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn folder(this: &Input) -> Option<String>;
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
    #[wasm_bindgen(method)]
    fn exists(this: &Input) -> bool;
    #[wasm_bindgen(method, js_name = copyHeld)]
    fn copy_held(this: &Input) -> Option<Held>;
    #[wasm_bindgen(method, js_name = copyLearnt)]
    fn copy_learnt(this: &Input) -> Learnt;
}

/// What calls have learnt about plain batches, which the engine does not hold. It must be freed.
#[wasm_bindgen]
#[derive(Clone, Default)]
pub struct Learnt(log::Learnt);

#[wasm_bindgen]
impl Learnt {
    /// Nothing yet.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Another handle, for a call that takes it.
    pub fn copy(&self) -> Self {
        self.clone()
    }
}

impl Input {
    pub(crate) fn into_log(self) -> Log {
        let (options, file) = (self.read_options(), self.file());
        let mut log = match self.copy_held() {
            Some(held) => held.log,
            None if cfg!(feature = "full") && self.is_file() => {
                let (folder, learnt) = (self.folder(), self.copy_learnt().0);
                Log::from_file(self.into_file(), folder.as_deref()).remembering(learnt)
            }
            None => {
                let learnt = self.copy_learnt().0;
                Log::from_segment(self.into_segment()).remembering(learnt)
            }
        };
        match file.filter(|_| cfg!(feature = "full") && log.is_folder()) {
            Some(file) => {
                let slice = |log: &Log| log.slice(&file, options.start_position..u64::MAX);
                // A whole folder reads one copy of each offset, and the file may be in another.
                let in_replica = || log.partitions(&Filter::default()).iter().find_map(slice);
                slice(&log).or_else(in_replica).unwrap_or_else(|| Log::from_folder(Vec::new()))
            }
            None => {
                log.options = options;
                log
            }
        }
    }

    /// Where the log names topics, the input's own topic and partition select among them.
    pub(crate) fn into_selection(self, filters: JsValue) -> JsResult<(Log, Filter)> {
        let mut filter = filter::parse(filters)?;
        let (topic, partition, log) = (self.topic(), self.partition(), self.into_log());
        if Place::varies_in(&log) {
            filter.topic = filter.topic.or(topic);
            filter.partition = filter.partition.or(partition);
        } else {
            // Here they only say where the data is from.
            filter.topic.take_if(|it| Some(&*it) == topic.as_ref());
            filter.partition.take_if(|it| Some(*it) == partition);
        }
        Ok((log, filter))
    }

    /// Whether its name, folder and time are all that is known of where it is from.
    pub(crate) fn is_file(&self) -> bool {
        self.name().is_some() && self.topic().is_none() && self.partition().is_none()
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
        let named = self.name().map(|name| Origin::new(name, self.folder().as_deref()));
        let mut origin = named.unwrap_or_default();
        origin.topic = self.topic().or(origin.topic);
        origin.partition = self.partition().or(origin.partition);
        Segment::new(origin, Some(self.size()), self.opener())
    }

    pub(crate) fn into_file(self) -> File {
        let modified = self.modified().map(|time| time as i64);
        File::new(self.name().unwrap_or_default(), self.size(), modified, self.opener())
    }

    fn opener(self) -> impl Fn() -> io::Result<Source> + Send + Sync {
        let input = Arc::new(self);
        move || match input.exists() {
            true => Ok(Source::Seekable(input.clone())),
            false => Err(io::ErrorKind::NotFound.into()),
        }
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
