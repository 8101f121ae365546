//! The few facts about the data that decide what any client gets, from one scan.

use std::ops::Range;

use crate::codec::Compression;
use crate::finding::Finding;
use crate::ops::convert::{Converted, Converter, LossLedger, Part};
use crate::record::{Batch, Records};
use crate::scan::{Job, Scope};
use crate::source::Origin;
use crate::text::preview;

/// What Kafka's clients fetch from a partition at once, unless they are told otherwise.
pub(super) const DEFAULT_FETCH_SIZE: u64 = 1 << 20;
/// The header names that are told apart.
const MAX_NAMES: usize = 32;

/// A batch at which a client may stick.
#[derive(Clone, Debug)]
pub(super) struct Spot {
    /// The stored bytes before it, counted from the fetch offset's batch.
    pub distance: u64,
    pub file: Option<String>,
    pub span: Range<u64>,
    /// The first offset of the batch that the client has not had yet.
    pub first_offset: i64,
    /// The first and the last offset of what the trouble is.
    pub cause: (i64, i64),
}

/// What a first batch of its kind is noted for.
#[derive(Clone, Copy)]
pub(super) enum Trait {
    Any,
    AboveMagic0,
    AboveMagic1,
    Lz4,
    Zstd,
    Headers,
    Oversized,
    Damaged,
}

impl Trait {
    pub fn above_magic(magic: u8) -> Option<Self> {
        [Self::AboveMagic0, Self::AboveMagic1].get(usize::from(magic)).copied()
    }
}

#[derive(Default)]
pub(super) struct Facts {
    firsts: [Option<Spot>; 8],
    /// What is wrong at the first damaged spot.
    pub damage: Option<Finding>,
    pub size: u64,
    pub header_names: Vec<String>,
}

impl Facts {
    pub fn first(&self, kind: Trait) -> Option<&Spot> {
        self.firsts[kind as usize].as_ref()
    }

    /// The first batch that a client of `magic` cannot read as it is.
    pub fn first_above(&self, magic: u8) -> Option<&Spot> {
        self.first(Trait::above_magic(magic)?)
    }

    pub fn newest_magic(&self) -> Option<u8> {
        self.first(Trait::Any).and((0..=2).find(|&magic| self.first_above(magic).is_none()))
    }

    /// Notes damage that comes after all the batches so far.
    pub fn add_damage(&mut self, damage: &Finding) {
        let offset = damage.first_offset.unwrap_or(0);
        let span = damage.start.unwrap_or(0)..damage.end.unwrap_or(0);
        let cause = (offset, damage.last_offset.unwrap_or(offset));
        self.firsts[Trait::Damaged as usize].get_or_insert(Spot {
            distance: self.size,
            file: damage.file.clone(),
            span,
            first_offset: offset,
            cause,
        });
        self.damage.get_or_insert_with(|| damage.clone());
    }

    fn add_name(&mut self, name: &str) {
        if self.header_names.len() < MAX_NAMES
            && !self.header_names.iter().any(|known| known == name)
        {
            self.header_names.push(name.into());
        }
    }

    fn append(&mut self, later: Self) {
        for (first, later) in self.firsts.iter_mut().zip(later.firsts) {
            *first = first
                .take()
                .or(later.map(|spot| Spot { distance: self.size + spot.distance, ..spot }));
        }
        later.header_names.iter().for_each(|name| self.add_name(name));
        self.size += later.size;
    }
}

/// Notes the facts, and converts for real where one answer is wanted, to learn the exact size.
pub(super) struct Surveyor {
    pub fetch_offset: Option<i64>,
    pub converter: Option<Converter>,
    /// Whether each batch is reported apart, so that one fetch can end after any of them.
    pub by_batch: bool,
}

#[derive(Default)]
pub(super) struct Surveyed {
    pub facts: Facts,
    converted: Converted,
}

impl Job for Surveyor {
    type Output = Vec<Surveyed>;
    type Scratch = <Converter as Job>::Scratch;

    fn scope(&self) -> Scope {
        Scope::Batches
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        scratch: &mut Self::Scratch,
        out: &mut Vec<Surveyed>,
    ) {
        if self.by_batch || out.is_empty() {
            out.push(Surveyed::default());
        }
        let Some(Surveyed { facts, converted }) = out.last_mut() else { return };
        self.converter
            .iter()
            .for_each(|converter| converter.visit(origin, batch, records, scratch, converted));

        let (header, size) = (&batch.header, batch.bytes.len() as u64);
        let first_offset = header.base_offset.max(self.fetch_offset.unwrap_or(i64::MIN));
        let is_compressed = header.compression != Compression::None;
        let mut with_headers = None;
        for record in records.iter().filter(|record| {
            record.headers.len() > 0
                && !header.control
                && (is_compressed || record.offset >= first_offset)
        }) {
            with_headers.get_or_insert((record.offset, record.offset)).1 = record.offset;
            record.headers.for_each(|header| facts.add_name(&preview(header.name, 80)));
        }
        let whole = (header.base_offset, header.last_offset);
        let traits = [
            (Trait::Any, Some(whole)),
            (Trait::AboveMagic0, (header.magic > 0).then_some(whole)),
            (Trait::AboveMagic1, (header.magic > 1).then_some(whole)),
            (Trait::Lz4, (header.compression == Compression::Lz4).then_some(whole)),
            (Trait::Zstd, (header.compression == Compression::Zstd).then_some(whole)),
            // Within a compressed batch, no fetch offset gets past a header.
            (
                Trait::Headers,
                with_headers.map(|(first, last)| {
                    (first, if is_compressed { header.last_offset } else { last })
                }),
            ),
            (Trait::Oversized, (size > DEFAULT_FETCH_SIZE).then_some(whole)),
        ];
        for (kind, cause) in traits.into_iter().filter_map(|(kind, cause)| Some((kind, cause?))) {
            let spot = || Spot {
                distance: facts.size,
                file: origin.file.clone(),
                span: batch.span(),
                first_offset,
                cause,
            };
            facts.firsts[kind as usize].get_or_insert_with(spot);
        }
        facts.size += size;
    }
}

/// What all stretches so far add up to.
#[derive(Default)]
pub(super) struct Survey {
    pub facts: Facts,
    pub losses: LossLedger,
    pub converted_size: u64,
}

impl Survey {
    pub fn append(&mut self, Surveyed { facts, converted }: Surveyed) {
        self.facts.append(facts);
        self.losses.add(converted.losses);
        self.converted_size += converted
            .parts
            .iter()
            .map(|part| if let Part::Encoded(bytes) = part { bytes.len() as u64 } else { 0 })
            .sum::<u64>();
    }
}
