//! The batches of an input: as JSON lines, or as values that outlive the scan.

use bytes::Bytes;

use crate::finding::Finding;
use crate::message_spec::HIDDEN;
use crate::payload::Secrecy;
use crate::record::{
    Batch, BatchHeader, Decoder, Fault, OwnedRecords, Record, Records, Transaction,
};
use crate::scan::{Job, ReadOptions, Scope, fault_finding};
use crate::source::Origin;
use crate::text::json::Json;

/// Writes the lines of `batches --json`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct BatchLines {
    /// Whether each line has the batch's `records`.
    pub with_records: bool,
    /// Whether each line says which `file`, `topic` and `partition` it is from.
    pub with_origin: bool,
    /// Whether values that hold a secret are written too.
    pub show_secrets: bool,
}

impl Job for BatchLines {
    type Output = Vec<u8>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        if self.with_records { Scope::Batches } else { Scope::Headers }
    }

    fn hidden_secrets(&self, origin: &Origin, records: Records<'_>) -> Option<Finding> {
        Secrecy::new(self.show_secrets, origin).warning(records).filter(|_| self.with_records)
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        out: &mut Vec<u8>,
    ) {
        let (json, header) = (&mut Json(out), &batch.header);
        json.raw("{");
        if self.with_origin {
            json.raw("\"file\":").nullable(origin.file.as_deref(), Json::string);
            json.raw(",\"topic\":").nullable(origin.topic.as_deref(), Json::string);
            json.raw(",\"partition\":").nullable(origin.partition, Json::integer);
            super::records::write_call(json, origin);
            if origin.lacks_offsets {
                json.raw(",\"offsets_known\":false");
            }
            json.raw(",");
        }
        json.raw("\"position\":").integer(batch.position);
        json.raw(",\"size\":").integer(batch.bytes.len());
        json.raw(",\"magic\":").integer(header.magic);
        json.raw(",\"base_offset\":").integer(header.base_offset);
        json.raw(",\"last_offset\":").integer(header.last_offset);
        json.raw(",\"compression\":").string(header.compression.name());
        json.raw(",\"timestamp_type\":").string(header.timestamp_type.name());
        json.raw(",\"max_timestamp\":").integer(header.max_timestamp);
        json.raw(",\"partition_leader_epoch\":").integer(header.partition_leader_epoch);
        json.raw(",\"producer_id\":").integer(header.producer_id);
        json.raw(",\"producer_epoch\":").integer(header.producer_epoch);
        json.raw(",\"base_sequence\":").integer(header.base_sequence);
        json.raw(",\"transactional\":").boolean(header.transactional);
        json.raw(",\"control\":").boolean(header.control);
        json.raw(",\"delete_horizon\":").nullable(header.delete_horizon, Json::integer);
        json.raw(",\"crc\":").integer(header.crc);
        json.raw(",\"crc_valid\":").boolean(batch.crc_valid);
        if self.with_records {
            let secrecy = Secrecy::new(self.show_secrets, origin);
            json.raw(",\"records\":")
                .array(records.iter(), |json, it| write_record(json, it, secrecy));
        }
        json.raw("}\n");
    }
}

fn write_record(json: &mut Json<'_>, record: Record<'_>, secrecy: Secrecy) {
    json.raw("{\"offset\":").integer(record.offset);
    json.raw(",\"timestamp\":").integer(record.timestamp);
    json.raw(",\"key\":").nullable(record.key, Json::base64);
    match secrecy.hides(record.value) {
        true => json.raw(",\"value\":").string(HIDDEN),
        false => json.raw(",\"value\":").nullable(record.value, Json::base64),
    };
    json.raw(",\"headers\":").array(record.headers, |json, header| {
        json.raw("[")
            .lossy_string(header.name)
            .raw(",")
            .nullable(header.value, Json::base64)
            .raw("]");
    });
    json.raw("}");
}

/// Collects each batch, without decompressing magic 2.
#[derive(Clone, Copy, Debug, Default)]
pub struct CollectBatches;

/// A batch that outlives the scan. Its records are decoded on request.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OwnedBatch {
    /// The position of its first byte.
    pub position: u64,
    /// All its bytes, as stored.
    pub bytes: Bytes,
    /// Its header's fields.
    pub header: BatchHeader,
    /// False only where checksums are being ignored.
    pub crc_valid: bool,
    /// How its transaction ended; `None` if it is in none or is a marker.
    pub transaction: Option<Transaction>,
}

impl Job for CollectBatches {
    type Output = Vec<OwnedBatch>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Headers
    }

    fn needs_outcomes(&self) -> bool {
        true
    }

    fn visit(
        &self,
        _: &Origin,
        batch: &Batch<'_>,
        _: Records<'_>,
        (): &mut (),
        out: &mut Vec<OwnedBatch>,
    ) {
        let Batch { position, header, crc_valid, transaction, .. } = *batch;
        out.push(OwnedBatch {
            position,
            bytes: Bytes::copy_from_slice(batch.bytes),
            header,
            crc_valid,
            transaction,
        });
    }
}

impl OwnedBatch {
    /// Its records, and what is wrong with them. With an error there are no records.
    pub fn decode(
        &self,
        origin: &Origin,
        options: &ReadOptions,
        decoder: &mut Decoder,
    ) -> (OwnedRecords, Option<Finding>) {
        let (records, fault) = match decoder.open(&self.bytes, options.batch_size_limit()) {
            Ok((_, decoded)) => {
                // The scan opened every old message, and has reported what it found there.
                let flaw: Option<Fault> = decoded.flaw.filter(|_| self.header.magic == 2);
                (decoded.records().into_owned(), flaw)
            }
            Err(fault) => (OwnedRecords::default(), Some(fault)),
        };
        (
            records,
            fault.map(|fault| {
                fault_finding(fault, origin, self.position, &self.bytes, None, options)
            }),
        )
    }
}
