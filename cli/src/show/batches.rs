//! One line for each batch.

use std::io::{self, Write};

use recordscope_core::record::{Batch, Records, TimestampType};
use recordscope_core::scan::{Job, Scope};
use recordscope_core::source::Origin;
use recordscope_core::text::Timestamp;

use super::records::RecordRows;
use super::{Look, range};

pub(crate) const TITLES: &str = "  POSITION      SIZE  OFFSETS                RECORDS  MAGIC  CODEC   MAX TIME                  EPOCH  NOTES";

pub(crate) struct BatchRows {
    pub look: Look,
    /// Lists the records under each batch.
    pub records: Option<RecordRows>,
}

impl Job for BatchRows {
    type Output = Vec<u8>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        if self.records.is_some() { Scope::Batches } else { Scope::Headers }
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        out: &mut Vec<u8>,
    ) {
        let _ = self.write(out, batch, origin.lacks_offsets);
        if let Some(job) = &self.records {
            let mut rows = Vec::new();
            job.visit(origin, batch, records, &mut Default::default(), &mut rows);
            for row in rows.split_inclusive(|&byte| byte == b'\n') {
                out.extend_from_slice(b"            ");
                out.extend_from_slice(row);
            }
        }
    }
}

impl BatchRows {
    fn write(&self, out: &mut Vec<u8>, batch: &Batch<'_>, lacks_offsets: bool) -> io::Result<()> {
        let header = &batch.header;
        let style = if self.records.is_some() { self.look.strong() } else { Default::default() };
        let offsets = if lacks_offsets {
            "-".into()
        } else {
            range(header.base_offset, "..", header.last_offset)
        };
        write!(
            out,
            "{style}{:>10}  {:>8}  {offsets:21}  {:>7}",
            batch.position,
            batch.bytes.len(),
            header.record_count
        )?;
        write!(
            out,
            "  {:>5}  {:6}  {:24}",
            header.magic,
            header.compression.name(),
            Timestamp(header.max_timestamp)
        )?;
        match header.partition_leader_epoch {
            -1 => write!(out, "      -")?,
            epoch => write!(out, "  {epoch:>5}")?,
        }
        for (index, note) in self.notes(batch).enumerate() {
            write!(out, "{}{note}", if index == 0 { "  " } else { ", " })?;
        }
        writeln!(out, "{style:#}")
    }

    fn notes(&self, batch: &Batch<'_>) -> impl Iterator<Item = String> {
        let (header, error) = (&batch.header, self.look.error());
        let sequence = || {
            if header.base_sequence >= 0 {
                format!(" sequence {}", header.base_sequence)
            } else {
                String::new()
            }
        };
        let notes = [
            (!batch.crc_valid).then(|| format!("{error}wrong checksum{error:#}")),
            header.control.then(|| "control".into()),
            header.transactional.then(|| "transactional".into()),
            (header.producer_id >= 0).then(|| {
                format!(
                    "producer {} epoch {}{}",
                    header.producer_id,
                    header.producer_epoch,
                    sequence()
                )
            }),
            (header.timestamp_type == TimestampType::LogAppend).then(|| "LogAppendTime".into()),
            header.delete_horizon.map(|time| format!("delete horizon {}", Timestamp(time))),
        ];
        notes.into_iter().flatten()
    }
}
