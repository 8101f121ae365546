//! The output of `kafka-dump-log.sh`.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use recordscope_core::ops::dump_log::{DecoderFlags, Dump, DumpOptions};
use recordscope_core::source::ReadAt;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::log::Input;
use crate::scan::Scan;
use crate::{JsResult, by_name, error, from_js, to_js};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Given {
    deep_iteration: bool,
    print_data_log: bool,
    skip_record_metadata: bool,
    max_bytes: Option<u64>,
    verify_index_only: bool,
    index_sanity_check: bool,
    offsets_decoder: bool,
    transaction_log_decoder: bool,
    cluster_metadata_decoder: bool,
    key_decoder_class: Option<String>,
    value_decoder_class: Option<String>,
}

/// `Printed` of `../js/dump-log.ts`.
#[derive(Serialize)]
struct Printed {
    output: String,
    errors: String,
}

/// Dumps `paths`, which have commas between them and are the names of some of `inputs`.
#[wasm_bindgen]
pub fn dump_log(inputs: Vec<Input>, paths: &str, options: JsValue) -> JsResult<Scan> {
    let by_path: BTreeMap<_, _> = inputs
        .into_iter()
        .map(|input| (input.name().unwrap_or_default(), Arc::new(input) as Arc<dyn ReadAt>))
        .collect();
    let missing = || io::Error::new(io::ErrorKind::NotFound, "it is not among the given files");
    let open = move |path: &str| by_path.get(path).cloned().ok_or_else(missing);
    Ok(Scan::of(Dump::new(paths, parse(options)?, open).map(|printed| {
        let it = printed.map_err(error)?;
        Ok((to_js(&Printed { output: it.output, errors: it.errors })?, it.finding))
    })))
}

fn parse(options: JsValue) -> JsResult<DumpOptions> {
    let given: Given = from_js(options)?;
    let mut flags = DecoderFlags::default();
    flags.print_data_log = given.print_data_log;
    flags.offsets_decoder = given.offsets_decoder;
    flags.transaction_log_decoder = given.transaction_log_decoder;
    flags.cluster_metadata_decoder = given.cluster_metadata_decoder;
    flags.key_decoder_class = by_name(given.key_decoder_class)?;
    flags.value_decoder_class = by_name(given.value_decoder_class)?;
    let mut options = DumpOptions::default();
    (options.deep_iteration, options.decoders) = (given.deep_iteration, flags.choose());
    options.skip_record_metadata = given.skip_record_metadata;
    options.max_bytes = given.max_bytes;
    options.verify_index_only = given.verify_index_only;
    options.index_sanity_check = given.index_sanity_check;
    Ok(options)
}
