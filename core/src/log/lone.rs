//! Tells a lone payload from batches.

use crate::limits::MAX_PAYLOAD_SIZE;
use crate::record::BatchStart;
use crate::scan::collect::CollectRecords;
use crate::scan::{Filter, Sequential};
use crate::source::Origin;

use super::Log;

const BROKERS_ENDINGS: [&str; 5] = [".log", "index", ".snapshot", "checkpoint", ".deleted"];

/// How much of an input [`is_payload`] wants to see.
pub const SNIFFED_SIZE: usize = MAX_PAYLOAD_SIZE / 4;

/// Whether an input is one key or value. `bytes` are all of it, or its first [`SNIFFED_SIZE`].
///
/// A payload can be any bytes, so this asks the opposite: a broker's name, a header that could be
/// a batch's, or an intact batch anywhere make it a log, damaged or not.
pub fn is_payload(bytes: &[u8], file: Option<&str>) -> bool {
    let is_text = !bytes.is_empty() && crate::text::as_text(bytes).is_some();
    let is_named_as_log = file
        .is_some_and(|name| BROKERS_ENDINGS.iter().any(|ending| name.ends_with(ending)))
        && !is_text;
    if bytes.len() >= SNIFFED_SIZE || is_named_as_log || starts_like_batch(bytes) {
        return false;
    }
    let log = Log::from_bytes(Origin::default(), bytes.to_vec());
    let mut steps = log.read(CollectRecords, &Filter::default(), &Sequential);
    steps.all(|step| step.is_ok_and(|step| step.output.is_empty()))
}

/// A small id and Avro's nulls look like an offset and a length, so more of the header must fit.
pub(crate) fn starts_like_batch(bytes: &[u8]) -> bool {
    let Some(peeked) =
        BatchStart::peek(bytes).filter(|peeked| (0..1 << 48).contains(&peeked.offset))
    else {
        return false;
    };
    let is_time = |at: usize| matches!(bytes.get(at..at + 3), Some([0, 0, 1] | [0xff, 0xff, 0xff]));
    match bytes[BatchStart::MAGIC_AT] {
        2 => is_time(27) && is_time(35),
        1 => peeked.length >= 22 && is_time(18),
        0 => peeked.length >= 14 && peeked.size() == bytes.len(),
        _ => false,
    }
}
