//! The filters of `../js/filters.ts`.

use recordscope_core::ops::requests::is_api;
use recordscope_core::scan::{Filter, HeaderFilter, Pattern};
use recordscope_core::text::check_milliseconds;
use serde::Deserialize;
use serde_bytes::ByteBuf;
use wasm_bindgen::prelude::*;

use crate::{JsResult, by_name, from_js, misuse};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Given {
    from_offset: Option<i64>,
    to_offset: Option<i64>,
    since: Option<i64>,
    until: Option<i64>,
    topic: Option<String>,
    partition: Option<i32>,
    isolation: Option<String>,
    include_deleted: Option<bool>,
    api: Option<String>,
    client_id: Option<String>,
    key: Option<ByteBuf>,
    headers: Option<Vec<(String, Option<ByteBuf>)>>,
    grep: Option<String>,
    control: Option<bool>,
    limit: Option<u64>,
    tail: Option<u64>,
}

/// Epoch milliseconds from text, as `--since` reads it.
#[cfg(feature = "full")]
#[wasm_bindgen]
pub fn read_time(text: &str, now: i64) -> JsResult<i64> {
    recordscope_core::text::parse_sought_time(text, now).map_err(misuse)
}

pub fn parse(filters: JsValue) -> JsResult<Filter> {
    // A `Date` comes as a bigint, and a record's timestamp is one, so only a number can be seconds.
    for name in ["since", "until"] {
        if let Some(time) = js_sys::Reflect::get(&filters, &name.into())?.as_f64() {
            check_milliseconds(time as i64).map_err(misuse)?;
        }
    }
    let given: Given = from_js(filters)?;
    // The table of APIs stays out of the reading engine.
    if let Some(api) = given.api.as_ref().filter(|api| cfg!(feature = "full") && !is_api(api)) {
        let fix = "write a name such as produce, fetch or offset-commit";
        return Err(misuse(format!("Kafka has no API called `{api}`; {fix}")));
    }
    let headers = given.headers.into_iter().flatten().map(|(name, value)| HeaderFilter {
        name: name.into_bytes(),
        value: value.map(ByteBuf::into_vec),
    });
    let mut filter = Filter::default();
    filter.from_offset = given.from_offset;
    filter.to_offset = given.to_offset;
    filter.since = given.since;
    filter.until = given.until;
    (filter.topic, filter.partition) = (given.topic, given.partition);
    filter.isolation = by_name(given.isolation)?.unwrap_or_default();
    filter.include_deleted = given.include_deleted.unwrap_or_default();
    (filter.api, filter.client_id) = (given.api, given.client_id);
    filter.key = given.key.map(ByteBuf::into_vec);
    filter.headers = headers.collect();
    filter.grep = given.grep.as_deref().map(Pattern::new);
    filter.control = given.control.unwrap_or_default();
    filter.limit = given.limit;
    filter.tail = given.tail;
    Ok(filter)
}
