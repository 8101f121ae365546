//! Recognises an input, and holds what cannot simply be read again from JavaScript's bytes.

use std::io::ErrorKind;

use recordscope_core::broker_files::{is_brokers_file, is_segment_file};
use recordscope_core::finding::Finding;
use recordscope_core::log::{Form, Log};
use recordscope_core::open::{self, Given, OpenOptions, Standalone};
use recordscope_core::ops::explain;
#[cfg(feature = "full")]
use recordscope_core::ops::file::BrokerFile;
use recordscope_core::scan::Filter;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::log::Input;
use crate::payloads::decode_payload;
use crate::schemas::Decoder;
use crate::{JsResult, error, from_js, misuse, to_js, to_json};

/// An opened input. The garbage collector frees it.
#[wasm_bindgen]
#[derive(Clone)]
pub struct Held {
    pub(crate) log: Log,
    lone: Option<Standalone>,
    /// Whether the caller has said what it is, so that its name says nothing.
    #[cfg_attr(not(feature = "full"), expect(dead_code))]
    is_named: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hints {
    kinds: Vec<String>,
    api: Option<String>,
    api_version: Option<i16>,
    prefers_payload: Option<bool>,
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

/// Opens one file, or with `files` the folder that `input` has. `undefined` says that it
/// takes the full engine.
#[wasm_bindgen]
pub fn open(
    input: Input,
    files: Option<Vec<Input>>,
    hints: JsValue,
    decoder: &Decoder,
) -> JsResult<Option<Held>> {
    let Hints { kinds, api, api_version, prefers_payload } = from_js(hints)?;
    let is_named = !kinds.is_empty();
    let is_by_name = |name: String| is_brokers_file(&name) && !is_segment_file(&name);
    if !cfg!(feature = "full") && !is_named && input.name().is_some_and(is_by_name) {
        return Ok(None);
    }
    let mut options = OpenOptions::default();
    (options.api, options.api_version) = (api, api_version);
    options.prefers_payload = prefers_payload.unwrap_or_default();
    options.kinds = kinds.iter().map(|it| it.parse().map_err(misuse)).collect::<JsResult<_>>()?;
    options.read = input.read_options();
    options.decoding = decoder.decoding.clone();
    let given = match files {
        Some(files) => {
            Given::Folder(input.folder(), files.into_iter().map(Input::into_file).collect())
        }
        None if cfg!(feature = "full")
            && (input.is_file() || input.name().is_some_and(is_by_name)) =>
        {
            let folder = input.folder();
            Given::File(input.into_file(), folder)
        }
        None => Given::Segment(input.into_segment()),
    };
    match open::open(given, &options) {
        Ok(opened) => {
            let lone = if let open::Input::Payload(it) = &opened { Some(it.clone()) } else { None };
            Ok(Some(Held { log: opened.into_log(), lone, is_named }))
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
        let only = self.lone.as_ref().and_then(Standalone::origin).or(only);
        let kind = match &self.lone {
            Some(lone) if lone.text().is_some_and(explain::is_message) => "message",
            Some(_) => "payload",
            #[cfg(feature = "full")]
            None if !self.is_named && BrokerFile::of(log).is_some() => "file",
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
        let lone = self.lone()?;
        to_json(&lone.explain(&decoder.decoding, decoder.payload_of(lone)))
    }

    /// The error message that it is, if it is one. `is_data` says that options for decoding are given.
    pub fn message(&self, is_data: bool) -> Option<String> {
        self.lone.as_ref()?.message(true, is_data).map(Into::into)
    }

    /// As `decode` of the bytes, or the `Finding` that some of them are missing.
    pub fn decode(&self, decoder: &Decoder) -> JsResult<JsValue> {
        let lone = self.lone()?;
        match lone.findings().into_iter().find(Finding::is_error) {
            Some(damage) => to_js(&damage),
            None => decode_payload(decoder.payload_of(lone), decoder),
        }
    }
}

impl Held {
    pub(crate) fn lone(&self) -> JsResult<&Standalone> {
        self.lone.as_ref().ok_or_else(|| misuse("it is not a payload".into()))
    }

    #[cfg(feature = "full")]
    pub(crate) fn broker_file(&self) -> JsResult<BrokerFile> {
        BrokerFile::of(&self.log).ok_or_else(|| misuse("it is not a broker's file".into()))
    }
}

#[cfg(feature = "full")]
#[wasm_bindgen]
impl Held {
    /// One for each partition of a folder that `filters` select.
    pub fn partitions(&self, filters: JsValue) -> JsResult<Vec<Self>> {
        let logs = self.log.partitions(&crate::filter::parse(filters)?);
        Ok(logs.into_iter().map(|log| Self { log, ..self.clone() }).collect())
    }

    /// The report of an index, a checkpoint or another of a broker's small files.
    pub fn file_report(&self) -> JsResult<JsValue> {
        to_js(&self.broker_file()?.report().map_err(error)?)
    }
}

/// The names of the files in a folder's parent that are about it.
#[cfg(feature = "full")]
#[wasm_bindgen]
pub fn files_beside(folder: &str) -> Vec<String> {
    recordscope_core::broker_files::files_beside(folder).map(Into::into).collect()
}

/// Whether the files of a folder of this name are about the partitions beside it.
#[cfg(feature = "full")]
#[wasm_bindgen]
pub fn is_neighbour(folder: &str) -> bool {
    recordscope_core::log::is_neighbour(folder)
}
