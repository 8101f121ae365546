//! Bytes that stay in JavaScript, and are copied in a block at a time.

use std::io;
use std::sync::Arc;

use recordscope_core::api::Given;
use recordscope_core::log;
use recordscope_core::source::{self, File, Origin, ReadAt, Segment};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// `ByteSource` of `../js/source.ts`.
    pub type Source;

    #[wasm_bindgen(method, getter)]
    pub(crate) fn name(this: &Source) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn folder(this: &Source) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn modified(this: &Source) -> Option<f64>;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn file(this: &Source) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn start(this: &Source) -> f64;
    #[wasm_bindgen(method, getter)]
    fn end(this: &Source) -> f64;
    #[wasm_bindgen(method, catch)]
    fn read(this: &Source, position: f64, into: &mut [u8]) -> Result<usize, js_sys::Error>;
    #[wasm_bindgen(method)]
    fn exists(this: &Source) -> bool;
    #[wasm_bindgen(method, js_name = copyLearnt)]
    pub(crate) fn copy_learnt(this: &Source) -> Learnt;
}

/// What calls have learnt about plain batches, which the engine does not hold. It must be freed.
#[wasm_bindgen]
#[derive(Clone, Default)]
pub struct Learnt(pub(crate) log::Learnt);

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

impl Source {
    /// The reading engine knows no files, but for their names.
    pub(crate) fn into_given(self) -> Given {
        let (name, folder) = (self.name(), self.folder());
        if cfg!(feature = "full") && name.is_some() {
            return Given::File(self.into_file(), folder);
        }
        let origin = name.map(|name| Origin::new(name, folder.as_deref())).unwrap_or_default();
        Given::Segment(Segment::new(origin, Some(self.size()), self.opener()))
    }

    pub(crate) fn into_file(self) -> File {
        let modified = self.modified().map(|time| time as i64);
        File::new(self.name().unwrap_or_default(), self.size(), modified, self.opener())
    }

    fn opener(self) -> impl Fn() -> io::Result<source::Source> + Send + Sync {
        let input = Arc::new(self);
        move || match input.exists() {
            true => Ok(source::Source::Seekable(input.clone())),
            false => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

impl ReadAt for Source {
    fn size(&self) -> u64 {
        self.end() as u64
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.read(position as f64, buffer)
            .map_err(|error| io::Error::other(String::from(error.message())))
    }
}
