//! What a conversion loses, which a broker never tells.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::finding::{Code, Finding};
use crate::limits::MAX_COUNTED_ITEMS;
use crate::record::control::ControlType;
use crate::record::{BatchHeader, Record, Records};
use crate::text::{Count, Grouped, list_some};

/// The bytes of a header's name that are kept.
const NAME_KEPT: usize = 200;
/// Stands for the names past the limit.
const OTHER_NAMES: &str = "(other names)";

/// What the output no longer has, in numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Lost {
    /// The headers dropped, by name.
    pub headers: BTreeMap<String, u64>,
    /// The records whose timestamp was dropped or overwritten.
    pub timestamps: u64,
    /// The distinct producer ids dropped.
    pub producer_ids: u64,
    /// The transaction markers and other control records dropped.
    pub markers: u64,
    /// The records of aborted transactions that now look like any other.
    pub aborted_records: u64,
    /// The same for transactions that are still open where the input ends.
    pub open_transaction_records: u64,
    /// The batches dropped because compaction had emptied them.
    pub empty_batches: u64,
    /// The records left out because they come before the fetch offset.
    pub records_before_fetch_offset: u64,
}

/// Some records, and the offsets that they lie between.
#[derive(Clone, Copy, Default)]
struct Affected {
    count: u64,
    first: i64,
    last: i64,
}

impl Affected {
    #[inline]
    fn add(&mut self, other: Self) {
        *self = match (self.count, other.count) {
            (_, 0) => *self,
            (0, _) => other,
            _ => Self {
                count: self.count + other.count,
                first: self.first.min(other.first),
                last: self.last.max(other.last),
            },
        }
    }

    #[inline]
    fn add_record(&mut self, record: &Record<'_>) {
        self.add(Self { count: 1, first: record.offset, last: record.offset });
    }

    fn of<'r>(records: impl Iterator<Item = Record<'r>>) -> Self {
        records.fold(Self::default(), |mut affected, record| {
            affected.add_record(&record);
            affected
        })
    }

    fn warn(self, code: Code, fix: &str, message: impl FnOnce(u64) -> String) -> Option<Finding> {
        (self.count > 0).then(|| {
            Finding::warning(code, message(self.count), fix)
                .offsets(Some(self.first), Some(self.last))
        })
    }
}

enum TransactionEvent {
    Data(Affected),
    End { is_abort: bool },
}

/// What one step lost.
#[derive(Default)]
pub(crate) struct Losses {
    /// Neighbouring records mostly have the same names in the same order, so each place in a
    /// record remembers its last name and counts repeats without a look-up.
    recent_names: Vec<(Vec<u8>, u64)>,
    names: BTreeMap<String, u64>,
    with_headers: Affected,
    timestamps: Affected,
    with_producer: Affected,
    producer_ids: BTreeSet<i64>,
    markers: Affected,
    empty_batches: Affected,
    before_fetch_offset: Affected,
    transactions: Vec<(i64, TransactionEvent)>,
}

impl Losses {
    pub(super) fn drop_control(&mut self, batch: &BatchHeader, records: Records<'_>) {
        self.markers.add(Affected::of(records.iter()));
        for kind in records
            .iter()
            .filter_map(|record| ControlType::of(record.key))
            .filter(|kind| kind.is_marker())
        {
            self.transactions.push((
                batch.producer_id,
                TransactionEvent::End { is_abort: kind == ControlType::ABORT },
            ));
        }
    }

    /// Counts what `kept`, which are some of `all`, lose on the way down to `magic`.
    pub(super) fn convert_down<'r>(
        &mut self,
        batch: &BatchHeader,
        all: Records<'_>,
        kept: impl Iterator<Item = Record<'r>>,
        magic: u8,
    ) {
        let mut converted = Affected::default();
        for record in kept {
            converted.add_record(&record);
            if magic == 0 && record.timestamp != -1 {
                self.timestamps.add_record(&record);
            }
            if record.headers.len() > 0 {
                self.with_headers.add_record(&record);
                record
                    .headers
                    .enumerate()
                    .for_each(|(place, header)| self.count_name(place, header.name));
            }
        }
        self.before_fetch_offset
            .add(Affected::of(all.iter().take(all.len() - converted.count as usize)));
        self.empty_batches.add(Affected {
            count: u64::from(batch.record_count == 0),
            first: batch.base_offset,
            last: batch.last_offset,
        });
        if batch.producer_id >= 0 && converted.count > 0 {
            self.with_producer.add(converted);
            self.producer_ids.insert(batch.producer_id);
            self.transactions.extend(
                batch
                    .transactional
                    .then_some((batch.producer_id, TransactionEvent::Data(converted))),
            );
        }
    }

    pub(super) fn overwrite_timestamps<'r>(&mut self, records: impl Iterator<Item = Record<'r>>) {
        self.timestamps.add(Affected::of(records.filter(|record| record.timestamp != -1)));
    }

    #[inline]
    fn count_name(&mut self, place: usize, name: &[u8]) {
        match self.recent_names.get_mut(place) {
            Some((recent, count)) if is_same(recent, name) => *count += 1,
            Some(recent) => {
                let (replaced, count) = std::mem::replace(recent, (name.into(), 1));
                *self.names.entry(name_text(&replaced)).or_default() += count;
            }
            None => self.recent_names.push((name.into(), 1)),
        }
    }
}

/// Names are short, and a call to `memcmp` would cost more than the comparison.
#[inline(always)]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b)
}

fn name_text(name: &[u8]) -> String {
    String::from_utf8_lossy(&name[..name.len().min(NAME_KEPT)]).into()
}

/// What all steps so far lost.
#[derive(Default)]
pub(crate) struct LossLedger {
    total: Losses,
    aborted: Affected,
    open_transactions: BTreeMap<i64, Affected>,
}

impl LossLedger {
    pub fn add(&mut self, step: Losses) {
        let total = &mut self.total;
        for (name, count) in step
            .names
            .into_iter()
            .chain(step.recent_names.iter().map(|(name, count)| (name_text(name), *count)))
        {
            let has_room = total.names.len() < MAX_COUNTED_ITEMS || total.names.contains_key(&name);
            *total.names.entry(if has_room { name } else { OTHER_NAMES.into() }).or_default() +=
                count;
        }
        total.producer_ids.extend(
            step.producer_ids
                .into_iter()
                .take(MAX_COUNTED_ITEMS.saturating_sub(total.producer_ids.len())),
        );
        total.with_headers.add(step.with_headers);
        total.timestamps.add(step.timestamps);
        total.with_producer.add(step.with_producer);
        total.markers.add(step.markers);
        total.empty_batches.add(step.empty_batches);
        total.before_fetch_offset.add(step.before_fetch_offset);
        for (producer_id, event) in step.transactions {
            match event {
                TransactionEvent::Data(records) => {
                    self.open_transactions.entry(producer_id).or_default().add(records)
                }
                TransactionEvent::End { is_abort } => {
                    self.aborted.add(
                        self.open_transactions
                            .remove(&producer_id)
                            .filter(|_| is_abort)
                            .unwrap_or_default(),
                    );
                }
            }
        }
    }

    /// The header names seen, most frequent first.
    fn header_names(&self) -> Vec<(&str, u64)> {
        let mut names: Vec<_> =
            self.total.names.iter().map(|(name, count)| (name.as_str(), *count)).collect();
        names.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        names
    }

    /// The numbers, and a warning for each kind of loss on the way to `magic`.
    pub fn report(&self, magic: Option<u8>) -> (Lost, Vec<Finding>) {
        let total = &self.total;
        let mut open = Affected::default();
        self.open_transactions.values().for_each(|&records| open.add(records));
        let lost = Lost {
            headers: total.names.clone(),
            timestamps: total.timestamps.count,
            producer_ids: total.producer_ids.len() as u64,
            markers: total.markers.count,
            aborted_records: self.aborted.count,
            open_transaction_records: open.count,
            empty_batches: total.empty_batches.count,
            records_before_fetch_offset: total.before_fetch_offset.count,
        };
        (lost, self.warnings(open, magic == Some(0)))
    }

    fn warnings(&self, open: Affected, is_magic_0: bool) -> Vec<Finding> {
        const NEEDS_MAGIC_2: &str = "Only magic 2 has them, which clients read from 0.11 on.";
        const NO_ISOLATION: &str = "Only a client of 0.11 or later, with isolation.level=read_committed, can leave them out.";
        let (total, records) = (&self.total, |count| Count(count, "record"));
        let names = || {
            list_some(
                self.header_names()
                    .into_iter()
                    .map(|(name, count)| format!("{name} ({})", Grouped(count))),
            )
        };
        let (verb, timestamp_fix) = match is_magic_0 {
            true => ("dropped from", "Magic 0 has none; clients read them from 0.10 on."),
            false => ("overwritten in", "Without a log append time they are kept."),
        };
        let warnings = [
            total.with_headers.warn(Code::HeadersDropped, NEEDS_MAGIC_2, |count| format!("Headers are dropped from {}: {}.", records(count), names())),
            self.aborted.warn(Code::AbortedRecordsVisible, NO_ISOLATION, |count| format!("An old consumer will see {} of aborted transactions.", records(count))),
            open.warn(Code::OpenTransactionVisible, NO_ISOLATION, |count| {
                format!("An old consumer will see {} of transactions that are still open, and may yet be aborted.", records(count))
            }),
            total.timestamps.warn(Code::TimestampsDropped, timestamp_fix, |count| format!("Timestamps are {verb} {}.", records(count))),
            total.with_producer.warn(Code::ProducerIdsDropped, NEEDS_MAGIC_2, |count| {
                format!("Producer ids and sequence numbers are dropped from {}: {}.", records(count), list_some(total.producer_ids.iter()))
            }),
            total.markers.warn(Code::MarkersDropped, NEEDS_MAGIC_2, |count| {
                format!("Transaction markers and other control records are dropped ({}), which leaves gaps in the offsets.", Grouped(count))
            }),
            total.empty_batches.warn(Code::EmptyBatchesDropped, "No record is lost.", |count| format!("Batches that compaction had emptied are dropped ({}).", Grouped(count))),
            total.before_fetch_offset.warn(Code::RecordsSkipped, "Without a fetch offset they are kept.", |count| {
                format!("Records before the fetch offset are left out ({}).", Grouped(count))
            }),
        ];
        warnings.into_iter().flatten().collect()
    }
}
