//! Names the damage that comes from copying a binary file as if it were text.

use memchr::memmem;

use crate::finding::{Code, Finding};
use crate::record::BatchStart;

const AS_BINARY: &str = "Copy the original again as binary: with scp, `kubectl cp` or base64, and not through a terminal, an editor or a string.";

/// `damaged` is the start of a span that is no intact batch.
pub(super) fn name(damaged: &[u8], is_at_start: bool, is_at_end: bool) -> Option<Finding> {
    if is_at_end && !is_at_start && matches!(damaged, b"\n" | b"\r\n" | b"\r") {
        return Some(Finding::warning(
            Code::TrailingNewline,
            "A line break follows the last batch, as `echo`, a print or an editor adds it. The batches are whole.",
            "Nothing is lost. Cut it off before a broker reads the file.",
        ));
    }
    if has_added_returns(damaged) {
        return Some(Finding::error(
            Code::AddedCarriageReturns,
            "A carriage return has been put before each byte 0a, as by a terminal (`docker run -t`, `kubectl exec -t`) or a copy in text mode: without them, the checksum is right.",
            format!("Undo it with `perl -pe 's/\\r\\n/\\n/' INPUT > OUT`. Or: {AS_BINARY}"),
        ));
    }
    // The span may end inside a character.
    let is_utf8 =
        str::from_utf8(damaged).map_or_else(|error| error.error_len().is_none(), |_| true);
    let is_mangled = damaged.starts_with(&[0, 0])
        && is_utf8
        && memmem::find(damaged, "\u{fffd}".as_bytes()).is_some();
    is_mangled.then(|| {
        let message = "The bytes have passed through a string: those that are not UTF-8 have become ef bf bd, and cannot be recovered.";
        Finding::error(Code::Utf8Mangled, message, AS_BINARY)
    })
}

fn has_added_returns(damaged: &[u8]) -> bool {
    without_added_returns(damaged).is_some_and(|repaired| {
        let peeked = BatchStart::peek(&repaired).filter(BatchStart::is_well_formed);
        let batch = peeked.and_then(|peeked| repaired.get(..peeked.size()));
        peeked.zip(batch).is_some_and(|(peeked, batch)| {
            !damaged.starts_with(batch) && peeked.compute_crc(batch) == peeked.crc
        })
    })
}

/// The bytes as they were before each `0a` became `0d 0a`; `None` if that cannot have happened.
pub(crate) fn without_added_returns(bytes: &[u8]) -> Option<Vec<u8>> {
    let (mut original, mut from) = (Vec::new(), 0);
    for at in memchr::memchr_iter(b'\n', bytes) {
        original.extend(bytes[from..at].strip_suffix(b"\r")?);
        from = at;
    }
    (from > 0).then(|| [&original[..], &bytes[from..]].concat())
}
