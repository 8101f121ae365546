//! Recognises an input, and holds what cannot simply be read again from JavaScript's bytes.

use std::io::ErrorKind;

use recordscope_core::input::{Form, Log};
use recordscope_core::open::{self, Given, Lone, OpenOptions};
use recordscope_core::ops::explain;
use recordscope_core::scan::Filter;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::input::Input;
use crate::schemas::Decoder;
use crate::{JsResult, error, misuse, to_js, to_json};

/// An opened input. The garbage collector frees it.
#[wasm_bindgen]
#[derive(Clone)]
pub struct Held {
    pub(crate) log: Log,
    lone: Option<Lone>,
}

/// `Identity` of `../js/recognise.ts`.
#[derive(Serialize)]
struct Identity<'a> {
    kind: &'static str,
    form: &'a [Form],
    form_title: Option<String>,
    size: Option<f64>,
    folder: Option<&'a str>,
    topic: Option<&'a str>,
    partition: Option<i32>,
}

/// Opens one file, or with `files` a folder of the name that `input` has. `undefined` says that it
/// takes the full engine.
#[wasm_bindgen]
pub fn open(
    input: Input,
    files: Option<Vec<Input>>,
    kinds: Vec<String>,
    decoder: &Decoder,
) -> JsResult<Option<Held>> {
    let mut options = OpenOptions::default();
    options.kinds = kinds.iter().map(|it| it.parse().map_err(misuse)).collect::<JsResult<_>>()?;
    options.read = input.read_options();
    options.decoding = decoder.decoding.clone();
    let given = match files {
        Some(files) => {
            Given::Folder(input.name(), files.into_iter().map(Input::into_file).collect())
        }
        None => Given::Segment(input.into_segment()),
    };
    match open::open(given, &options) {
        Ok(opened) => {
            let lone = if let open::Input::Payload(it) = &opened { Some(it.clone()) } else { None };
            Ok(Some(Held { log: opened.into_log(), lone }))
        }
        Err(it) if !cfg!(feature = "full") && it.cause.kind() == ErrorKind::Unsupported => Ok(None),
        Err(problem) => Err(error(problem)),
    }
}

#[wasm_bindgen]
impl Held {
    /// Another handle, for a call that takes it.
    pub fn copy(&self) -> Self {
        self.clone()
    }

    /// What it is, without a scan.
    pub fn identity(&self) -> JsResult<JsValue> {
        let (log, all) = (&self.log, Filter::default());
        let first = log.origins(&all).next();
        let only = first.filter(|first| {
            log.origins(&all).all(|it| (&it.topic, it.partition) == (&first.topic, first.partition))
        });
        let kind = match &self.lone {
            Some(lone) if lone.text().is_some_and(explain::is_message) => "message",
            Some(_) => "payload",
            None if log.is_capture() => "capture",
            None if log.has_calls() => "calls",
            None if log.has_record_sets() => "records",
            None if !log.is_folder() => "batches",
            None if only.is_some_and(|it| it.topic.is_some()) => "partition",
            None => "folder",
        };
        to_js(&Identity {
            kind,
            form: log.form(),
            form_title: Form::describe(log.form()),
            size: log.size(&all).map(|size| size as f64),
            folder: log.partition_path(),
            topic: only.and_then(|it| it.topic.as_deref()),
            partition: only.and_then(|it| it.partition),
        })
    }

    /// The bytes of a lone payload or a message.
    pub fn payload(&self) -> Option<Vec<u8>> {
        self.lone.as_ref().map(|lone| lone.bytes().into())
    }

    /// The explanation of a lone payload, as JSON, with the damage that copying it has done.
    pub fn explain(&self, decoder: &Decoder) -> JsResult<String> {
        let lone = self.lone.as_ref().ok_or_else(|| misuse("it is not a payload".into()))?;
        to_json(&lone.explain(&decoder.decoding, decoder.payload(Some(lone.bytes()))))
    }
}

#[cfg(feature = "full")]
#[wasm_bindgen]
impl Held {
    /// One for each partition of a folder.
    pub fn partitions(&self) -> Vec<Self> {
        let logs = self.log.partitions(&Filter::default());
        logs.into_iter().map(|log| Self { log, lone: None }).collect()
    }
}
