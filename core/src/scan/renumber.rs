//! Gives produced batches the offsets that the broker gave them, in the way that the broker does.

use std::collections::VecDeque;

use bytes::Bytes;

use super::Piece;
use crate::record::{BatchSettings, BatchStart, Builder, Decoder};

#[derive(Default)]
pub(super) struct Renumberer {
    decoder: Decoder,
    builder: Builder,
}

/// What a wrapper needs to hold consecutive offsets.
enum Wrapper {
    /// Only its own offset, that of the last of this many records.
    Patch(i64),
    /// Other offsets inside, so it was compressed again.
    Rebuilt(Vec<u8>, i64),
}

impl Renumberer {
    /// Numbers the records of `piece` from `next` on, and moves `next` past them.
    pub fn renumber(
        &mut self,
        mut piece: Piece,
        next: &mut i64,
        limit: usize,
        out: &mut VecDeque<Piece>,
    ) {
        let mut numbered = Vec::with_capacity(piece.batches.len());
        let mut at = 0;
        while let Some((batch, peeked)) =
            piece.batch_at(at).and_then(|it| Some((it, BatchStart::peek(it)?)))
        {
            at += batch.len();
            let (field, count) = match peeked.magic {
                2 => (*next, peeked.last_offset.wrapping_sub(peeked.offset).max(0) + 1),
                _ if !peeked.is_wrapper() => (*next, 1),
                _ => match self.open_wrapper(batch, *next, limit) {
                    Wrapper::Patch(count) => (next.wrapping_add(count - 1), count),
                    Wrapper::Rebuilt(rebuilt, count) => {
                        // Its size may differ, so the batches after it start a piece of their own.
                        numbered.extend_from_slice(&rebuilt);
                        let batches = Bytes::from(std::mem::take(&mut numbered));
                        out.push_back(Piece { batches, ..piece.clone() });
                        piece.advance(std::mem::take(&mut at));
                        *next = next.wrapping_add(count);
                        continue;
                    }
                },
            };
            // No checksum covers the offset.
            numbered.extend_from_slice(&field.to_be_bytes());
            numbered.extend_from_slice(&batch[size_of::<i64>()..]);
            *next = next.wrapping_add(count);
        }
        if !numbered.is_empty() {
            out.push_back(Piece { batches: numbered.into(), ..piece });
        }
    }

    /// One that does not open is left for the job to report.
    fn open_wrapper(&mut self, batch: &[u8], first: i64, limit: usize) -> Wrapper {
        // With an offset of 0, the inner ones are read as they stand.
        let mut unnumbered = batch.to_vec();
        unnumbered[..size_of::<i64>()].fill(0);
        let Ok((header, decoded)) = self.decoder.open(&unnumbered, limit) else {
            return Wrapper::Patch(1);
        };
        let is_damaged = matches!(decoded.flaw, Some(crate::record::Fault::InnerChecksum { .. }));
        let records = decoded.records();
        let count = records.len() as i64;
        let expected =
            (0..).map(|index| if header.magic == 0 { first.wrapping_add(index) } else { index });
        if is_damaged
            || records.iter().zip(expected).all(|(record, offset)| record.offset == offset)
        {
            return Wrapper::Patch(count);
        }
        let mut rebuilt = Vec::new();
        let written = self
            .builder
            .begin(BatchSettings::like(&header, header.magic), &mut rebuilt)
            .and_then(|mut open| {
                for (record, index) in records.iter().zip(0..) {
                    open.append(
                        first.wrapping_add(index),
                        record.timestamp,
                        record.key,
                        record.value,
                        [],
                    )?;
                }
                open.finish()
            });
        if written.is_ok() { Wrapper::Rebuilt(rebuilt, count) } else { Wrapper::Patch(count) }
    }
}
