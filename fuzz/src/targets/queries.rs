//! Conditions, lists of columns, formats, and the JSON that they are asked of.

use recordscope_core::api::{ColumnOptions, CountOptions, Filter, Input};
use recordscope_core::ops::columns::Layout;
use recordscope_core::options::split_columns;
use recordscope_core::payload::Decoding;

use super::halves;
use crate::questions;

/// A query's text, a zero byte, and a value.
pub(crate) fn queries(input: &[u8]) {
    let Some((text, value)) = halves(input) else { return };
    // Only the later values of a batch are checked and picked from in one pass.
    let Some(log) = questions::in_batches(&[value; 5], 5) else { return };
    let (input, all) = (Input::of_log(log, Decoding::default()), Filter::default());
    let filter = Filter { condition: Some(text.into()), ..Filter::default() };
    let _ = input.count(&filter, CountOptions::default()).and_then(|run| run.finish());
    let _ = input.formatted(&all, text, true).and_then(|run| run.finish());
    let columns = Some(split_columns(text));
    let Ok(mut listing) = input.columns(&all, ColumnOptions { columns }, Layout::Json) else {
        return;
    };
    while let Ok(Some(step)) = listing.lines.step() {
        for line in step.output.split_inclusive(|&byte| byte == b'\n') {
            let parsed = serde_json::from_slice::<serde::de::IgnoredAny>(line);
            assert!(parsed.is_ok(), "{}", String::from_utf8_lossy(line));
        }
    }
}
