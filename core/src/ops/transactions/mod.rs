//! Which transactions were committed or aborted, which are open, and what holds consumers back?

pub(super) mod producers;
mod report;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

pub use report::{Producer, State, Transaction, TransactionReport};

use crate::broker_files::ProducerEntry;
use crate::error::Error;
use crate::finding::{Code, Finding, FindingList};
use crate::limits::MAX_LISTED_TRANSACTIONS;
use crate::log::Log;
use crate::partition::{Bounds, Marker, Partition, Restored, headers};
use crate::record::Decoder;
use crate::scan::Step;
use crate::scan::{Piece, Stream};
use crate::source::ReadError;
use crate::task::Task;
use crate::text::{Count, Grouped, Timestamp};
use producers::Producers;

/// Follows every producer through one partition.
pub struct TransactionScan {
    partition: Arc<Partition>,
    bounds: Bounds,
    parts: Stream<Restored>,
    decoder: Decoder,
    producers: Producers,
    /// The latest snapshot, until the scan gets there. It knows producers whose batches are gone.
    snapshot: Option<(i64, Vec<ProducerEntry>)>,
    /// The last ones to end.
    ended: VecDeque<Transaction>,
    committed: u64,
    aborted: u64,
    /// The first offset and producer of the oldest whose marker is not below the high watermark.
    unreplicated: Option<(i64, i64)>,
    /// The last offset of each run of batches whose marker may have been lost after it.
    in_doubt: BTreeSet<i64>,
    progress: u64,
    findings: FindingList,
}

impl TransactionScan {
    /// Deleted records are read too, since a transaction can start among them.
    pub fn new(log: &Log) -> Result<Self, ReadError> {
        let (partition, bounds) = log.bounded_partition()?;
        let mut producers = Producers::new(partition.topic.as_deref());
        let base = partition.segments.first().and_then(|segment| segment.base_offset);
        if let Some((offset, entries)) = base.and_then(|base| partition.producer_snapshot(base)) {
            producers.restore(&entries, offset);
        }
        let mut findings = FindingList::default();
        findings.extend(bounds.findings.clone());
        Ok(Self {
            parts: partition.with_lost_markers(log.options),
            snapshot: partition.producer_snapshot(bounds.log_end),
            partition,
            bounds,
            decoder: Decoder::default(),
            producers,
            ended: VecDeque::new(),
            committed: 0,
            aborted: 0,
            unreplicated: None,
            in_doubt: BTreeSet::new(),
            progress: 0,
            findings,
        })
    }

    fn take(&mut self, piece: &Piece) {
        for (span, header) in headers(piece) {
            self.pass_snapshot(header.base_offset);
            let bytes = piece.position + span.start as u64..piece.position + span.end as u64;
            let marker =
                header.control.then(|| Marker::read(&piece.batches[span], &mut self.decoder));
            let (ended, finding) = self.producers.enter(&header, marker.flatten());
            self.findings.extend(finding.map(|it| it.in_file(piece.origin.file.clone()).at(bytes)));
            if let Some(ended) = ended.filter(|it| it.last_offset >= self.bounds.log_start) {
                self.count(ended);
            }
        }
    }

    fn pass_snapshot(&mut self, offset: i64) {
        if let Some((_, entries)) = self.snapshot.take_if(|(at, _)| *at <= offset) {
            let base = self.partition.segments.first().and_then(|segment| segment.base_offset);
            self.producers.restore(&entries, base.unwrap_or(0));
        }
    }

    fn count(&mut self, ended: Transaction) {
        *(if ended.state == State::Committed { &mut self.committed } else { &mut self.aborted }) +=
            1;
        if ended.last_offset >= self.bounds.high_watermark {
            let this = (ended.first_offset, ended.producer_id);
            self.unreplicated = Some(self.unreplicated.map_or(this, |oldest| oldest.min(this)));
        }
        if self.ended.len() == MAX_LISTED_TRANSACTIONS {
            self.ended.pop_front();
        }
        self.ended.push_back(ended);
    }

    /// A call of `kafka-transactions.sh` about this partition.
    fn command(&self, subcommand: &str) -> String {
        let topic = self.partition.topic.as_deref().unwrap_or("TOPIC");
        let partition = self.partition.partition.map_or("PARTITION".into(), |it| it.to_string());
        format!(
            "kafka-transactions.sh --bootstrap-server HOST:PORT {subcommand} --topic {topic} --partition {partition}"
        )
    }

    fn abort_command(&self, open: &Transaction) -> String {
        format!("{} --start-offset {}", self.command("abort"), open.first_offset)
    }

    fn describe_open(&self, open: &Transaction) -> Finding {
        let message = format!(
            "Producer {} has a transaction open since offset {}, and last wrote at {}.",
            open.producer_id,
            open.first_offset,
            Timestamp(open.last_timestamp)
        );
        let fix = match &open.abort_command {
            Some(abort) => format!(
                "Its coordinator aborts it when its timeout is over. If it is still open after 15 minutes, run `{}`. Only if that lists it, run: {abort}",
                self.command("find-hanging")
            ),
            None => "Do not abort it: its marker may be among the lost offsets, and may have been a commit. Look at another replica, or at the producer's records in __transaction_state.".into(),
        };
        Finding::warning(Code::OpenTransaction, message, fix)
            .offsets(Some(open.first_offset), Some(open.last_offset))
            .kafka("Until it ends, read_committed consumers and compaction get no further than its first offset.")
    }

    fn summarise(&self, open: u64, stable: i64, holder: Option<(i64, i64)>) -> String {
        let counts = match self.committed + self.aborted + open {
            0 => "There are no transactions.".into(),
            all => format!(
                "Of {}: {} committed, {} aborted, {} open.",
                Count(all, "transaction"),
                Grouped(self.committed),
                Grouped(self.aborted),
                Grouped(open)
            ),
        };
        match holder {
            Some((_, producer)) => format!(
                "Producer {producer} holds the last stable offset at {stable}, {} before the log end. {counts}",
                Count(self.bounds.log_end.abs_diff(stable), "offset")
            ),
            None => format!(
                "{counts} The last stable offset is {stable}, {}.",
                self.bounds.describe_high_watermark()
            ),
        }
    }

    fn describe_unlisted(&self) -> Option<Finding> {
        let unlisted = self.committed + self.aborted - self.ended.len() as u64;
        (unlisted > 0).then(|| {
            let message =
                format!("Not listed: the {} that ended first.", Count(unlisted, "transaction"));
            let fix = "`recordscope records PARTITION --control` shows every marker.";
            Finding::warning(Code::MoreFindings, message, fix)
        })
    }
}

impl Task for TransactionScan {
    type Output = ();
    type Report = TransactionReport;

    fn step(&mut self) -> Result<Option<Step<()>>, Error> {
        let Some(part) = self.parts.next().transpose()? else { return Ok(None) };
        match part {
            Restored::Marker(marker) => self.take(&marker),
            Restored::Piece(piece) => {
                self.take(&piece);
                let doubt = piece.finding.iter().filter(|it| it.code == Code::TransactionInDoubt);
                self.in_doubt.extend(doubt.flat_map(|it| it.last_offset));
                piece.finding.into_iter().for_each(|finding| self.findings.push_new(finding));
                self.progress = piece.progress;
            }
        }
        Ok(Some(Step::at(self.progress, ())))
    }

    fn report(mut self: Box<Self>) -> TransactionReport {
        self.pass_snapshot(i64::MAX);
        let Bounds { log_start, high_watermark, log_end, .. } = self.bounds;
        let mut open = self.producers.open_transactions();
        let is_whole = |it: &&mut Transaction| {
            self.in_doubt.range(it.first_offset..=it.last_offset).next().is_none()
        };
        for transaction in open.iter_mut().filter(is_whole) {
            transaction.abort_command = Some(self.abort_command(transaction));
        }
        let oldest_open = open.first().map(|it| (it.first_offset, it.producer_id));
        let oldest = oldest_open.into_iter().chain(self.unreplicated).min();
        let holder = oldest.filter(|&(first, _)| first < high_watermark);
        let last_stable_offset = holder.map_or(high_watermark, |(first, _)| first.max(log_start));

        let mut notes = FindingList::default();
        notes.extend(open.iter().map(|it| self.describe_open(it)).chain(self.bounds.staleness()));
        notes.extend(self.describe_unlisted());
        let summary = self.summarise(open.len() as u64, last_stable_offset, holder);
        let mut transactions: Vec<_> = self.ended.into_iter().chain(open).collect();
        transactions.sort_by_key(|transaction| transaction.first_offset);
        TransactionReport {
            last_stable_offset,
            held_back_by: holder.map(|(_, producer)| producer),
            log_start_offset: self.bounds.earliest,
            high_watermark,
            log_end_offset: log_end,
            topic: self.partition.topic.clone(),
            partition: self.partition.partition,
            summary,
            transactions,
            producers: self.producers.states(),
            findings: [notes.to_vec(), self.findings.to_vec()].concat(),
        }
    }
}
