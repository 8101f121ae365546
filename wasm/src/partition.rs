//! Questions about one partition, which `place` selects where the input holds several.

use recordscope_core::log::Log;
use recordscope_core::ops::diff::Diff;
use recordscope_core::ops::epochs::EpochCheck;
use recordscope_core::ops::offsets::{self, OffsetLookup};
use recordscope_core::ops::transactions::TransactionScan;
use recordscope_core::scan::Sequential;
use wasm_bindgen::prelude::*;

use crate::log::Input;
use crate::{JsResult, by_name, error, misuse, to_js};

/// Epoch milliseconds, or the number that stands for `earliest`, `latest` or `max-timestamp`.
#[wasm_bindgen]
pub fn read_moment(text: &str, now: i64) -> JsResult<i64> {
    offsets::parse_moment(text, now).map_err(misuse)
}

/// The answer of `offsets --time`.
#[wasm_bindgen]
pub fn offset_at(
    input: Input,
    place: JsValue,
    time: i64,
    isolation: Option<String>,
) -> JsResult<JsValue> {
    let isolation = by_name(isolation)?.unwrap_or_default();
    let lookup = OffsetLookup::new(&select(input, place)?, time, isolation);
    to_js(&lookup.and_then(OffsetLookup::finish).map_err(error)?)
}

/// The answer of `offsets --before`.
#[wasm_bindgen]
pub fn offsets_before(
    input: Input,
    place: JsValue,
    time: i64,
    max: Option<i64>,
    now: i64,
) -> JsResult<JsValue> {
    let max = max.map(offsets::check_max).transpose().map_err(misuse)?;
    to_js(&offsets::offsets_before(&select(input, place)?, time, max, now).map_err(error)?)
}

/// The report of `epochs`.
#[wasm_bindgen]
pub fn epochs(input: Input, place: JsValue, end_of: Option<i32>) -> JsResult<JsValue> {
    let check = EpochCheck::new(&select(input, place)?, end_of);
    to_js(&check.and_then(EpochCheck::finish).map_err(error)?)
}

/// The report of `transactions`.
#[wasm_bindgen]
pub fn transactions(input: Input, place: JsValue) -> JsResult<JsValue> {
    let scan = TransactionScan::new(&select(input, place)?);
    to_js(&scan.and_then(TransactionScan::finish).map_err(error)?)
}

/// The report of `diff`.
#[wasm_bindgen]
pub fn diff(leader: Input, follower: Input, place: JsValue) -> JsResult<JsValue> {
    let diff = Diff::new(&select(leader, place.clone())?, &select(follower, place)?, &Sequential);
    to_js(&diff.and_then(Diff::finish).map_err(error)?)
}

/// Of several that fit it gives the whole log, which the core refuses in its own words.
fn select(input: Input, place: JsValue) -> JsResult<Log> {
    let (log, filter) = input.into_selection(place)?;
    match &log.partitions(&filter)[..] {
        [] => Err(error("it holds no such partition; `log.partitions()` lists those that it does")),
        [only] => Ok(only.clone()),
        _ => Ok(log),
    }
}
