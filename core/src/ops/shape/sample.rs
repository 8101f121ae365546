//! What one step of the scan notes down. Any thread takes samples; they are added up in order.

use super::{SchemaUse, Stretch};
use crate::payload::{Part, Payload};
use crate::record::{Batch, Record, Records};
use crate::scan::{Job, Scope};
use crate::source::Origin;

#[derive(Default)]
pub(super) struct Sample {
    pub batches: Vec<Stretch>,
    pub last_offset: Option<i64>,
    /// Runs of one timestamp, and their lengths.
    pub times: Vec<(i64, u64)>,
    /// Records by the number of bits in their size. A batch has fewer than 2^31 bytes.
    pub sizes: [u64; 32],
    /// Runs of one id.
    pub schema_ids: Vec<SchemaUse>,
}

pub(super) struct Sampler;

impl Job for Sampler {
    type Output = Sample;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        sample: &mut Sample,
    ) {
        sample.batches.push(Stretch::of_batch(batch, records));
        // Kafka's own topics have version numbers that look like frames.
        let may_be_framed = !origin.topic.as_ref().is_some_and(|topic| topic.starts_with("__"));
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
            if may_be_framed {
                sample.add_schema_id(&record, Part::Key);
                sample.add_schema_id(&record, Part::Value);
            }
        }
    }
}

impl Sample {
    #[inline]
    fn add_schema_id(&mut self, record: &Record<'_>, part: Part) {
        let payload = Payload::of(record, part);
        let frame = payload.frame().filter(|frame| {
            frame.has_likely_id()
                && !frame.is_likely_number(payload.bytes.unwrap_or_default(), part)
        });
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
