//! Tells the form of an input from its first bytes.

use std::io;

use super::head::Head;
use super::{envelope, tar_header};
use crate::limits::MAX_PASTE_SIZE;
use crate::log::{Form, SNIFFED_SIZE, starts_like_batch};
use crate::record::BatchStart;
use crate::text::is_textual;

/// A broker's default limit for a batch. A first batch up to this size is checked, and a compressed
/// input up to this size may be a payload that its producer compressed.
pub(super) const USUAL_SIZE: usize = 1 << 20;

/// Reads just enough of `head` to tell its form. After `None`, `head` is whole unless the input is
/// large.
pub(super) fn recognise(head: &mut Head, size: Option<u64>) -> io::Result<Option<Form>> {
    head.fill(BatchStart::PEEK)?;
    if let Some(peeked) = BatchStart::peek_plausible(&head.bytes) {
        let is_large = peeked.size() > USUAL_SIZE;
        head.fill(if is_large { 0 } else { peeked.size() })?;
        if starts_with_intact_batch(&head.bytes)
            || is_large && peeked.magic == 2 && starts_like_batch(&head.bytes)
        {
            return Ok(Some(Form::Batches));
        }
    }
    loop {
        if let Some(form) = signature(&head.bytes).or_else(|| envelope::recognise(&head.bytes)) {
            return Ok(Some(form));
        }
        let start = &head.bytes[..head.bytes.len().min(tar_header::BLOCK)];
        let is_text = is_textual(start);
        let limit = if is_text { MAX_PASTE_SIZE } else { SNIFFED_SIZE };
        let is_large = !is_text
            && start.len() == tar_header::BLOCK
            && size.is_some_and(|size| size >= limit as u64);
        if head.is_whole || is_large || head.bytes.len() >= limit {
            return Ok(None);
        }
        if head.bytes.len() > limit / 2 { head.fill(limit)? } else { head.grow()? }
    }
}

pub(super) fn starts_with_intact_batch(bytes: &[u8]) -> bool {
    BatchStart::peek(bytes).filter(BatchStart::is_well_formed).is_some_and(|peeked| {
        bytes.get(..peeked.size()).is_some_and(|batch| peeked.compute_crc(batch) == peeked.crc)
    })
}

/// The form that the first bytes of an input announce.
pub(super) fn signature(start: &[u8]) -> Option<Form> {
    Some(match start {
        [0x1f, 0x8b, 8, ..] => Form::Gzip,
        // Parallel zstd starts with a skippable frame.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Form::Zstd,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Form::Zip,
        _ if tar_header::is_tar(start) => Form::Tar,
        _ if crate::capture::is_capture(start) => Form::Capture,
        _ => return None,
    })
}
