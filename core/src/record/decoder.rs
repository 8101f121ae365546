//! Opens a batch: decompresses it, checks every record, and notes where each one lies.

use super::records::Index;
use super::{BatchHeader, Fault, Records, legacy, v2};
use crate::codec::{CodecError, Codecs, Compression, beyond_java, has_legacy_checksum};
use crate::wire::{Cursor, Observer, Value};

/// The buffers and codec state that reading needs. One for each thread, reused for every batch.
#[derive(Default)]
pub struct Decoder {
    codecs: Codecs,
    index: Index,
}

/// An opened batch.
pub(crate) struct Decoded<'a> {
    body: &'a [u8],
    index: &'a mut Index,
    /// Something wrong that did not keep the records from being read.
    pub flaw: Option<Fault>,
}

impl<'a> Decoded<'a> {
    #[inline]
    pub fn records(self) -> Records<'a> {
        Records { body: self.body, spans: &self.index.records, headers: &self.index.headers }
    }
}

impl Decoder {
    /// Decodes the records of `batch`, all or none, and completes a wrapper's `header`.
    ///
    /// `cursor` stands where [`BatchHeader::read`] left it.
    #[inline]
    pub(crate) fn decode<'a>(
        &'a mut self,
        batch: &'a [u8],
        mut cursor: Cursor<'a, '_, impl Observer>,
        header: &mut BatchHeader,
        limit: usize,
    ) -> Result<Decoded<'a>, Fault> {
        let Self { codecs, index } = self;
        index.records.clear();
        index.headers.clear();
        let mut flaw = None;
        let body = match (header.magic, header.compression) {
            (2, Compression::None) => {
                v2::read_records(cursor, header, index, limit)?;
                batch
            }
            (2, _) => {
                let (at, stored) = (cursor.position(), cursor.rest());
                cursor.observer.field("compressed_records", at..batch.len(), Value::Bytes(stored));
                let body = if stored.is_empty() {
                    stored
                } else {
                    flaw = check_framing(header, stored);
                    decompress(codecs, header, stored, limit)?
                };
                cursor.observer.decompressed(at..batch.len(), body);
                v2::read_records(Cursor::new(body, 0, cursor.observer), header, index, limit)?;
                body
            }
            (_, Compression::None) => {
                cursor.observer.enter("records", 0);
                index.records.push(legacy::read_record(&mut cursor, header)?);
                cursor.observer.leave();
                return Ok(Decoded { body: batch, index, flaw });
            }
            _ => {
                let value = legacy::read_wrapped(&mut cursor)?;
                let stored = value.of(batch).ok_or(Fault::EmptyWrapper)?;
                let body = decompress(codecs, header, stored, limit)?;
                cursor.observer.decompressed(value.start as usize..cursor.position(), body);
                flaw = legacy::read_inner_messages(
                    Cursor::new(body, 0, cursor.observer),
                    header,
                    index,
                    limit,
                )?
                .or_else(|| check_framing(header, stored));
                if (header.magic, header.compression) == (0, Compression::Lz4)
                    && !has_legacy_checksum(stored)
                {
                    flaw.get_or_insert(Fault::Lz4ChecksumForMagic0);
                }
                header.base_offset = index.records[0].offset;
                header.record_count = index.records.len() as u32;
                body
            }
        };
        let flaw = flaw.or_else(|| check_offsets(header, index));
        Ok(Decoded { body, index, flaw })
    }

    /// Reads a whole batch without an observer.
    pub(crate) fn open<'a>(
        &'a mut self,
        batch: &'a [u8],
        limit: usize,
    ) -> Result<(BatchHeader, Decoded<'a>), Fault> {
        let mut unobserved = ();
        let mut cursor = Cursor::new(batch, 0, &mut unobserved);
        let mut header = BatchHeader::read(&mut cursor)?;
        let decoded = self.decode(batch, cursor, &mut header, limit)?;
        Ok((header, decoded))
    }
}

fn decompress<'a>(
    codecs: &'a mut Codecs,
    header: &BatchHeader,
    stored: &'a [u8],
    limit: usize,
) -> Result<&'a [u8], Fault> {
    codecs.decompress(header.compression, header.magic, stored, limit).map_err(
        |error| match error {
            CodecError::TooLarge => Fault::TooLarge { limit },
            error => Fault::Codec { codec: header.compression, error },
        },
    )
}

fn check_framing(header: &BatchHeader, stored: &[u8]) -> Option<Fault> {
    (header.compression == Compression::Lz4).then(|| beyond_java(stored))?.map(Fault::Lz4BeyondJava)
}

/// A broker numbers records upward within their batch's range, and Kafka's reader relies on that.
fn check_offsets(header: &BatchHeader, index: &Index) -> Option<Fault> {
    let (first, last) = (index.records.first()?.offset, index.records.last()?.offset);
    let increasing =
        index.records.windows(2).fold(true, |all, pair| all & (pair[0].offset < pair[1].offset));
    let in_range = match header.magic {
        2 => header.base_offset <= first && last <= header.last_offset,
        _ => last == header.last_offset,
    };
    let is_unassigned_wrapper = header.magic < 2 && header.last_offset <= 0;
    (!(increasing && in_range || is_unassigned_wrapper))
        .then_some(Fault::RecordOffsets { first, last })
}
