//! What a client gets from a broker.

use recordscope_core::ops::compat::{Client, CompatCheck, Question};
use recordscope_core::scan::Sequential;
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::log::Input;
use crate::{JsResult, by_name, error, from_js, misuse, to_js};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Given {
    broker: Option<String>,
    client: Option<String>,
    fetch_version: Option<u8>,
    topic_config: Option<Vec<(String, String)>>,
    fetch_offset: Option<i64>,
    max_bytes: Option<u64>,
}

/// One verdict if both a broker and a client are given, else a matrix.
#[wasm_bindgen]
pub fn compat(input: Input, options: JsValue) -> JsResult<JsValue> {
    let given: Given = from_js(options)?;
    let mut question = Question::default();
    question.broker = by_name(given.broker)?;
    question.client =
        by_name(given.client)?.map(Client::Release).or(given.fetch_version.map(Client::Fetch));
    question.fetch_offset = given.fetch_offset;
    question.max_bytes = given.max_bytes;
    for (name, value) in given.topic_config.iter().flatten() {
        question.config.set(name, value).map_err(misuse)?;
    }
    to_js(&CompatCheck::new(&input.into_log(), question, &Sequential).finish().map_err(error)?)
}
