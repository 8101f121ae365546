//! An opened input. A command uses it up, so that JavaScript has nothing to free after a call.

use std::io::ErrorKind;

use recordscope_core::api::{self, Error, Given, OpenOptions, PayloadOptions};
use recordscope_core::broker_files::{is_brokers_file, is_segment_file};
use recordscope_core::log::Log;
use recordscope_core::scan::ReadOptions;
use wasm_bindgen::prelude::*;

use crate::errors::{JsResult, misuse};
use crate::options::parse;
use crate::schemas::SchemaSet;
use crate::source::Source;
use crate::to_json;

/// An input with the options that it is read by.
#[wasm_bindgen]
pub struct Input(pub(crate) api::Input);

/// `settings` are the options of `open`, and the headers of a lone payload.
fn read(schemas: &mut SchemaSet, settings: &JsValue) -> JsResult<(OpenOptions, PayloadOptions)> {
    let (options, decoding, names, record): (OpenOptions, _, _, _) = parse(settings)?;
    Ok((OpenOptions { decoding: schemas.decoding(decoding, names)?, ..options }, record))
}

fn from_start(mut log: Log, source: &Source, options: &OpenOptions) -> Log {
    log.options = ReadOptions { start_position: source.start() as u64, ..options.reading() };
    log
}

#[wasm_bindgen]
impl Input {
    /// Opens one file, or with `files` the folder that `source` names. `undefined` says that it
    /// takes the full engine.
    pub fn open(
        source: Source,
        files: Option<Vec<Source>>,
        schemas: &mut SchemaSet,
        settings: &JsValue,
        is_typed: bool,
        prefers_payload: bool,
    ) -> JsResult<Option<Input>> {
        let (options, record) = read(schemas, settings)?;
        let is_by_name = |name: String| is_brokers_file(&name) && !is_segment_file(&name);
        if !cfg!(feature = "full")
            && options.kinds.is_empty()
            && source.name().is_some_and(is_by_name)
        {
            return Ok(None);
        }
        let given = match files {
            Some(files) => {
                Given::Folder(source.folder(), files.into_iter().map(Source::into_file).collect())
            }
            None => source.into_given(),
        };
        match api::Input::open(given, &OpenOptions { is_typed, prefers_payload, ..options }) {
            Err(Error::Read(it))
                if !cfg!(feature = "full") && it.cause.kind() == ErrorKind::Unsupported =>
            {
                Ok(None)
            }
            opened => Ok(Some(Self(opened?.in_record(record)?))),
        }
    }

    /// Bytes that are known to be plain batches.
    pub fn of_batches(
        source: Source,
        schemas: &mut SchemaSet,
        settings: &JsValue,
    ) -> JsResult<Input> {
        let ((options, record), learnt) = (read(schemas, settings)?, source.copy_learnt().0);
        let log = match source.clone().unchecked_into::<Source>().into_given() {
            Given::File(file, folder) if cfg!(feature = "full") => {
                Log::from_file(file, folder.as_deref()).known_as_batches()
            }
            Given::Segment(segment) => Log::from_segment(segment),
            _ => return Err(misuse("it is not one file".into())),
        };
        let log = from_start(log.remembering(learnt), &source, &options);
        Ok(Self(api::Input::of_log(log, options.decoding).in_record(record)?))
    }

    /// Bytes that are one key or value as they stand.
    pub fn of_payload(
        bytes: Option<Vec<u8>>,
        schemas: &mut SchemaSet,
        settings: &JsValue,
    ) -> JsResult<Input> {
        let (options, record) = read(schemas, settings)?;
        if options.kinds.iter().any(|kind| kind.name() != "payload") {
            let problem = "bytes are always the key or value itself; give pasted text as a string";
            return Err(misuse(problem.into()));
        }
        Ok(Self(api::Input::of_payload(bytes.map(Into::into), options.decoding).in_record(record)?))
    }

    /// A copy for one call, from the place that `source` names on.
    pub fn again(
        &self,
        source: &Source,
        schemas: &mut SchemaSet,
        settings: &JsValue,
    ) -> JsResult<Input> {
        let ((options, record), input) = (read(schemas, settings)?, &self.0);
        let input = match source.file().filter(|_| input.log().is_folder()) {
            Some(file) if cfg!(feature = "full") => {
                let nothing = || input.with_log(Log::from_files(None, Vec::new()));
                input.slice(&file, source.start() as u64..u64::MAX).unwrap_or_else(nothing)
            }
            _ if input.payload().is_some() => input.clone(),
            _ => input.with_log(from_start(input.log().clone(), source, &options)),
        };
        Ok(Self(input.decoded_by(options.decoding).in_record(record)?))
    }

    /// What it is, as JSON.
    pub fn identity(&self) -> JsResult<String> {
        to_json(&self.0.identity())
    }

    /// The bytes of a lone payload or a message.
    pub fn payload(&self) -> Option<Vec<u8>> {
        self.0.payload().map(|payload| payload.bytes().into())
    }
}
