//! Reframes the records of one batch. One in which nothing changes is copied as it is.

use bytes::Bytes;

use super::later::{LaterKeys, Obstacle, key_hash};
use super::recipes::Recipes;
use super::repair::{Change, Refusal, Repairer};
use super::{ReframeOptions, ReframeReport};
use crate::finding::Finding;
use crate::payload::write::is_framing_header;
use crate::payload::{Cache, Decoding, Part, Payload};
use crate::record::{
    Batch, BatchSettings, BuildError, Builder, Header, Record, Records, Transaction,
};
use crate::scan::{Job, Scope};
use crate::source::Origin;

const PARTS: [Part; 2] = [Part::Key, Part::Value];

type Changes = [Option<Change>; 2];

#[derive(Clone)]
pub(super) struct Reframe {
    pub decoding: Decoding,
    pub options: ReframeOptions,
    pub later: LaterKeys,
}

#[derive(Default)]
pub(super) struct Output {
    pub bytes: Vec<u8>,
    /// Where the first batch of `bytes` starts.
    pub base_offset: Option<i64>,
    /// The markers of the transactions of these batches, if the filter does not select them.
    pub markers: Vec<Bytes>,
    /// The hashes of the repaired records' keys, as they were and as they are.
    pub keys: Vec<u64>,
    pub obstacles: Vec<(i64, Obstacle)>,
    pub report: ReframeReport,
    pub refusal: Option<Finding>,
}

impl Job for Reframe {
    type Output = Output;
    type Scratch = (Cache, Builder, Recipes);

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn needs_outcomes(&self) -> bool {
        self.options.only_repaired
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (cache, builder, recipes): &mut Self::Scratch,
        out: &mut Output,
    ) {
        let (header, only_repaired) = (&batch.header, self.options.only_repaired);
        let placed = |refusal: Finding| refusal.in_file(origin.file.clone()).at(batch.span());
        if let Some(refusal) = self.decoding.secrecy(Some(origin)).refusal(records) {
            out.refusal.get_or_insert(placed(refusal));
            return;
        }
        let reader = self.decoding.reader(cache, Some(origin));
        let mut repairer = Repairer::new(reader, &self.options, Some(origin));
        recipes.keep_for(origin);
        let is_sendable = Transaction::is_committed_write(batch.transaction, origin);
        let mut kept = Vec::with_capacity(if only_repaired { 0 } else { records.len() });
        for record in records.iter().filter(|_| !header.control) {
            out.report.records += 1;
            let changes = match repair(&mut repairer, recipes, &record) {
                Ok([None, None]) => {
                    out.report.unchanged += 1;
                    [None, None]
                }
                _ if only_repaired && !is_sendable => {
                    out.report.uncommitted += 1;
                    if batch.transaction == Some(Transaction::Open) {
                        out.obstacles.push((record.offset, Obstacle::Open));
                    }
                    continue;
                }
                Ok(changes)
                    if only_repaired && self.is_left_out(origin, &record, &changes, out) =>
                {
                    out.report.superseded += 1;
                    continue;
                }
                Ok(changes) => {
                    out.report.changed += 1;
                    out.report.unchecked +=
                        u64::from(changes.iter().flatten().any(|it| !it.is_checked));
                    changes
                }
                Err(refusal) => {
                    let offset = Some(record.offset);
                    out.report.unrepaired += 1;
                    out.report.add_registrations(refusal.registration);
                    let finding = refusal.finding.in_file(origin.file.clone());
                    out.report.findings.push(finding.offsets(offset, offset));
                    [None, None]
                }
            };
            if !only_repaired || changes.iter().any(Option::is_some) {
                kept.push((record, changes));
            }
        }
        if only_repaired && kept.is_empty() {
            return;
        }
        out.base_offset.get_or_insert(header.base_offset);
        out.markers.extend(batch.marker.cloned());
        let is_whole = records.len() == header.record_count as usize && batch.crc_valid;
        if header.control || is_whole && kept.iter().flat_map(|it| &it.1).all(Option::is_none) {
            return out.bytes.extend_from_slice(batch.bytes);
        }
        let mut settings = BatchSettings::like(header, header.magic);
        if only_repaired {
            // They are new writes, and belong to no producer's sequence or transaction.
            let BatchSettings { compression, timestamp_type, max_timestamp, .. } = settings;
            settings = BatchSettings {
                compression,
                timestamp_type,
                max_timestamp,
                ..BatchSettings::new(header.magic)
            };
        }
        if let Err(error) = rebuild(builder, settings, &kept, &mut out.bytes) {
            out.refusal.get_or_insert(placed(error.into()));
        }
    }
}

impl Reframe {
    /// Whether sending it again would overwrite a newer value of its key.
    fn is_left_out(
        &self,
        origin: &Origin,
        record: &Record<'_>,
        [key, _]: &Changes,
        out: &mut Output,
    ) -> bool {
        let keys = [record.key, key.as_ref().map(|it| &it.framed.bytes[..])];
        let hashes = keys.into_iter().flatten().map(|key| key_hash(origin, key));
        out.keys.extend(hashes.clone());
        let obstacle = self.later.after(record.offset, hashes);
        out.obstacles.extend(obstacle.map(|it| (record.offset, it)));
        obstacle.is_some_and(|it| it != Obstacle::MaybeSuperseded)
    }
}

/// If either part cannot be repaired, the whole record stays as it was.
#[inline]
fn repair(
    repairer: &mut Repairer<'_>,
    recipes: &mut Recipes,
    record: &Record<'_>,
) -> Result<Changes, Box<Refusal>> {
    let mut repair_part = |part| {
        let payload = Payload::of(record, part);
        let is_new = |change: &Change| {
            let old = record.headers.clone().filter(|header| is_framing_header(part, header.name));
            Some(&change.framed.bytes[..]) != payload.bytes || !old.eq(headers_of(change))
        };
        recipes.repair(repairer, payload).map(|change| change.filter(is_new))
    };
    let value = repair_part(Part::Value)?;
    Ok([repair_part(Part::Key)?, value])
}

fn headers_of(change: &Change) -> impl Iterator<Item = Header<'_>> {
    change
        .framed
        .headers
        .iter()
        .map(|(name, value)| Header { name: name.as_bytes(), value: Some(value) })
}

fn rebuild(
    builder: &mut Builder,
    settings: BatchSettings,
    records: &[(Record<'_>, Changes)],
    out: &mut Vec<u8>,
) -> Result<(), BuildError> {
    let (mut open, mut headers) = (builder.begin(settings, out)?, Vec::new());
    for (record, changes) in records {
        let is_replaced = |header: &Header<'_>| {
            PARTS
                .iter()
                .zip(changes)
                .any(|(&part, change)| change.is_some() && is_framing_header(part, header.name))
        };
        let kept = record.headers.clone().filter(|header| !is_replaced(header));
        headers.clear();
        headers.extend(kept.chain(changes.iter().flatten().flat_map(headers_of)));
        let [key, value] =
            changes.each_ref().map(|change| change.as_ref().map(|it| &it.framed.bytes[..]));
        let (key, value) = (key.or(record.key), value.or(record.value));
        open.append(record.offset, record.timestamp, key, value, headers.iter().copied())?;
    }
    open.finish().map(drop)
}
