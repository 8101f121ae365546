//! The input from end to end, in stretches that grow as the input does.

use serde::Serialize;

use crate::codec::Compression;
use crate::finding::Finding;
use crate::limits::MAX_SHAPE_PARTS;
use crate::record::control::ControlType;
use crate::record::{Batch, Records};
use crate::source::Origin;

/// Neighbouring batches and damaged spans. In a small input each is a stretch of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Stretch {
    /// The segment that it starts in.
    pub file: Option<String>,
    /// Its position there.
    pub start: u64,
    /// Its bytes.
    pub size: u64,
    /// Those of them that an error is about.
    pub damaged_size: u64,
    /// Where the first of those are.
    pub first_damage: Option<Damage>,
    /// Its intact batches.
    pub batches: u64,
    /// Their selected records.
    pub records: u64,
    /// The offset that it starts with.
    pub first_offset: Option<i64>,
    /// The offset that it ends with.
    pub last_offset: Option<i64>,
    /// The codecs in use.
    pub codecs: Vec<Compression>,
    /// The lowest leader epoch.
    pub min_leader_epoch: Option<i32>,
    /// The highest leader epoch.
    pub max_leader_epoch: Option<i32>,
    /// Data records written in transactions.
    pub transactional_records: u64,
    /// Markers that commit a transaction.
    pub commits: u64,
    /// Markers that abort one.
    pub aborts: u64,
}

/// Bytes that an error is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Damage {
    /// Their segment.
    pub file: Option<String>,
    /// The position of the first.
    pub start: u64,
    /// The position after the last.
    pub end: u64,
}

impl Stretch {
    pub(super) fn of_batch(batch: &Batch<'_>, records: Records<'_>) -> Self {
        let (header, count) = (&batch.header, records.len() as u64);
        let epoch = Some(header.partition_leader_epoch).filter(|epoch| *epoch >= 0);
        let marker = records.get(0).filter(|_| header.control);
        let marker = marker.and_then(|record| ControlType::of(record.key)).map(ControlType::name);
        Self {
            start: batch.position,
            size: batch.bytes.len() as u64,
            batches: 1,
            records: count,
            first_offset: Some(header.base_offset),
            last_offset: Some(header.last_offset),
            codecs: vec![header.compression],
            min_leader_epoch: epoch,
            max_leader_epoch: epoch,
            transactional_records: count * u64::from(header.transactional && !header.control),
            commits: u64::from(marker == Some("commit")),
            aborts: u64::from(marker == Some("abort")),
            ..Self::default()
        }
    }

    pub(super) fn of_damage(finding: &Finding) -> Option<Self> {
        let (start, end) = finding.start.zip(finding.end).filter(|_| finding.is_error())?;
        let Finding { first_offset, last_offset, .. } = *finding;
        let size = end.checked_sub(start).filter(|size| *size > 0)?;
        Some(Self {
            start,
            size,
            damaged_size: size,
            first_damage: Some(Damage { file: finding.file.clone(), start, end }),
            first_offset,
            last_offset,
            ..Self::default()
        })
    }

    fn append(&mut self, next: &Self) {
        self.size += next.size;
        self.damaged_size += next.damaged_size;
        self.first_damage = self.first_damage.take().or_else(|| next.first_damage.clone());
        self.batches += next.batches;
        self.records += next.records;
        self.first_offset = self.first_offset.or(next.first_offset);
        self.last_offset = next.last_offset.or(self.last_offset);
        for codec in &next.codecs {
            if !self.codecs.contains(codec) {
                self.codecs.push(*codec);
            }
        }
        self.min_leader_epoch =
            self.min_leader_epoch.into_iter().chain(next.min_leader_epoch).min();
        self.max_leader_epoch = self.max_leader_epoch.max(next.max_leader_epoch);
        self.transactional_records += next.transactional_records;
        self.commits += next.commits;
        self.aborts += next.aborts;
    }
}

#[derive(Default)]
pub(super) struct Strip {
    stretches: Vec<Stretch>,
    /// Neighbours are joined while they have at most this many bytes together.
    grain: u64,
    /// The segment and position of what was added last, and whether that was damage.
    previous: Option<(Option<String>, u64, bool)>,
}

impl Strip {
    pub fn stretches(&self) -> &[Stretch] {
        &self.stretches
    }

    pub fn add(&mut self, mut next: Stretch, origin: &Origin) {
        // A batch that is out of order is both read and reported, and its bytes count once.
        let is_repeat = self.previous.as_ref().is_some_and(|(file, start, was_damage)| {
            *start == next.start && *file == origin.file && *was_damage != (next.batches == 0)
        });
        let file =
            self.previous.take().and_then(|it| it.0).filter(|it| Some(it) == origin.file.as_ref());
        self.previous = Some((file.or_else(|| origin.file.clone()), next.start, next.batches == 0));
        match self.stretches.last_mut() {
            Some(last) if is_repeat => last.append(&Stretch { size: 0, ..next }),
            Some(last) if last.size + next.size <= self.grain => last.append(&next),
            _ => {
                next.file = origin.file.clone();
                self.stretches.push(next);
            }
        }
        while self.stretches.len() > MAX_SHAPE_PARTS {
            self.grain = (2 * self.grain).max(64);
            let grain = self.grain;
            self.stretches.dedup_by(|next, last| {
                let fits = last.size + next.size <= grain;
                if fits {
                    last.append(next);
                }
                fits
            });
        }
    }
}
