//! What one step of the scan notes down. Any thread takes samples; they are added up in order.

use super::{SchemaUse, Stretch};
use crate::payload::{Cache, Decoding, Part, Payload, Reader};
use crate::record::{Batch, Record, Records};
use crate::scan::{Job, Scope};
use crate::source::Origin;

#[derive(Default)]
pub(in crate::ops) struct Sample {
    pub batches: Vec<Stretch>,
    pub last_offset: Option<i64>,
    /// Runs of one timestamp, and their lengths.
    pub times: Vec<(i64, u64)>,
    /// Records by the number of bits in their size. A batch has fewer than 2^31 bytes.
    pub sizes: [u64; 32],
    /// Runs of one id.
    pub schema_ids: Vec<SchemaUse>,
}

/// Without a decoding, it looks for no schema ids.
pub(in crate::ops) struct Sampler(pub Option<Decoding>);

impl Job for Sampler {
    type Output = Sample;
    type Scratch = Cache;

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        cache: &mut Cache,
        sample: &mut Sample,
    ) {
        sample.batches.push(Stretch::of_batch(batch, records));
        let reader = self.0.as_ref().map(|it| it.reader(cache, Some(origin)));
        for record in records.iter() {
            sample.last_offset = sample.last_offset.max(Some(record.offset));
            match sample.times.last_mut() {
                _ if record.timestamp == -1 => {}
                Some((time, run)) if *time == record.timestamp => *run += 1,
                _ => sample.times.push((record.timestamp, 1)),
            }
            if batch.header.control {
                continue;
            }
            let bits = usize::BITS - record.payload_size().leading_zeros();
            sample.sizes[bits.min(31) as usize] += 1;
            if let Some(reader) = reader.as_ref().filter(|it| !it.is_internal) {
                sample.add_schema_id(reader, &record, Part::Key);
                sample.add_schema_id(reader, &record, Part::Value);
            }
        }
    }
}

impl Sample {
    #[inline]
    fn add_schema_id(&mut self, reader: &Reader<'_>, record: &Record<'_>, part: Part) {
        let frame = reader.profile(part).likely_frame(&Payload::of(record, part));
        let Some(schema_id @ Some(_)) = frame.map(|frame| frame.id) else { return };
        let mut recent = self.schema_ids.iter_mut().rev().take(8);
        match recent.find(|run| (run.part, run.schema_id) == (part, schema_id)) {
            Some(run) => run.records += 1,
            None => {
                let first_offset = record.offset;
                self.schema_ids.push(SchemaUse { part, schema_id, records: 1, first_offset });
            }
        }
    }
}
