//! Each index, entry by entry, against the batches as they pass.
//!
//! Brokers differ in what they index: the first or the last offset of an append, which on a
//! follower has many batches. So an entry is wrong only if no broker would have written it.

use std::collections::HashMap;

use super::seen::SeenBatch;
use super::subject::join;
use super::unreadable;
use crate::broker_files::{
    AbortedEntry, Entry, FileKind, Index, OffsetEntry, TimeEntry, bad_index, check_index,
    in_active_index,
};
use crate::finding::{Code, Finding};
use crate::record::control::ControlType;
use crate::source::{File, ReadError};

/// The segment that an index belongs to.
#[derive(Clone)]
pub(super) struct Site {
    pub folder: String,
    pub base: i64,
    pub is_closed: bool,
    /// Whether its folder is named as a partition, where a missing index is worth knowing.
    pub is_brokers: bool,
}

/// An index, and how far it has been checked. Checking ends at the first wrong entry.
struct Entries<E> {
    site: Site,
    list: Vec<E>,
    next: usize,
    exists: bool,
    is_padded: bool,
    /// What is wrong with it, whatever the segment holds.
    flaw: Option<Finding>,
    /// Where it disagrees with the segment.
    mismatch: Option<Finding>,
}

impl<E: Entry> Entries<E> {
    fn open(file: Option<&File>, site: &Site) -> Self {
        let read = |file: &File| -> Result<_, ReadError> {
            let bytes = file.open_seekable()?;
            let list = Index::<E>::open(&*bytes, site.base).and_then(|index| index.entries());
            Ok((list.map_err(|cause| file.failure(cause))?, bytes.size()))
        };
        let ((list, size), flaw) = match file.map(read).transpose() {
            Ok(read) => (read.unwrap_or_default(), None),
            Err(error) => (Default::default(), Some(unreadable(&error))),
        };
        Self {
            flaw: flaw.or_else(|| check_index(&list, size, site.base)),
            is_padded: ((list.len() + 1) * E::SIZE) as u64 <= size,
            site: site.clone(),
            list,
            next: 0,
            exists: file.is_some(),
            mismatch: None,
        }
    }

    #[inline]
    fn peek(&self) -> Option<E> {
        self.list.get(self.next).copied().filter(|_| self.mismatch.is_none())
    }

    #[cold]
    fn reject(&mut self, problem: String) {
        self.mismatch.get_or_insert_with(|| bad_index::<E>(Some(self.next), &problem));
    }

    /// Damage in the segment explains any mismatch, and has its own finding.
    fn close(mut self, is_damaged: bool) -> Option<Finding> {
        if self.peek().is_some() {
            let mut finding = bad_index::<E>(Some(self.next), "points past the end of the segment");
            finding.fix = "The segment may have lost its end: compare it with another replica (`recordscope diff`). If it is whole, `recordscope salvage` rebuilds the index.".into();
            // A crash can lose the end of the active segment, whose indexes recovery then rebuilds.
            self.mismatch = Some(if self.site.is_closed { finding } else { finding.downgraded() });
        }
        let mut finding = self.flaw.or(self.mismatch.filter(|_| !is_damaged))?;
        if self.is_padded
            && !self.site.is_closed
            && finding.code == Code::BadIndex
            && finding.start.is_some()
            && E::KIND != FileKind::TransactionIndex
        {
            finding = in_active_index(finding);
        }
        Some(finding.in_file(Some(join(&self.site.folder, &E::KIND.name_at(self.site.base)))))
    }

    fn note_if_missing(&mut self, kafka: &str) {
        if !self.exists && self.site.is_brokers {
            let fix = "`recordscope salvage PARTITION -o OUT` rebuilds every index.";
            self.flaw = Some(
                Finding::warning(Code::MissingFile, "The index is missing.", fix).kafka(kafka),
            );
        }
    }
}

pub(super) struct Offsets {
    entries: Entries<OffsetEntry>,
    /// Whether the current entry's position has come, and its offset has yet to.
    is_awaiting_offset: bool,
}

impl Offsets {
    pub fn open(file: Option<&File>, site: &Site) -> Self {
        Self { entries: Entries::open(file, site), is_awaiting_offset: false }
    }

    #[inline]
    pub fn take(&mut self, batch: &SeenBatch, previous_offset: Option<i64>) {
        let (position, last) = (batch.position as i64, batch.header.last_offset);
        let Some(entry) = self.entries.peek().filter(|entry| entry.position <= position) else {
            return;
        };
        let following = self.entries.list.get(self.entries.next + 1);
        let fits = match self.is_awaiting_offset {
            true => entry.offset >= last && following.is_none_or(|it| it.position > position),
            false if entry.position < position => {
                let problem = format!("points at byte {}, where no batch starts", entry.position);
                return self.entries.reject(problem);
            }
            false => previous_offset < Some(entry.offset),
        };
        if !fits {
            let (offset, position) = (entry.offset, entry.position);
            return self
                .entries
                .reject(format!("has offset {offset} at byte {position}, which is not there"));
        }
        self.is_awaiting_offset = entry.offset > last;
        self.entries.next += usize::from(!self.is_awaiting_offset);
    }

    pub fn close(mut self, is_damaged: bool) -> Option<Finding> {
        self.entries.note_if_missing(
            "The broker rebuilds it when it starts, and cuts the segment at any damage that it meets.",
        );
        self.entries.close(is_damaged)
    }
}

pub(super) struct Times {
    entries: Entries<TimeEntry>,
    highest: i64,
}

impl Times {
    pub fn open(file: Option<&File>, site: &Site) -> Self {
        Self { entries: Entries::open(file, site), highest: -1 }
    }

    #[inline]
    pub fn take(&mut self, batch: &SeenBatch) {
        self.highest = self.highest.max(batch.header.max_timestamp);
        while let Some(entry) =
            self.entries.peek().filter(|it| it.offset <= batch.header.last_offset)
        {
            if entry.timestamp != self.highest {
                return self.entries.reject(format!(
                    "has {} as the highest timestamp up to offset {}, which is {}",
                    entry.timestamp, entry.offset, self.highest
                ));
            }
            self.entries.next += 1;
        }
    }

    pub fn close(self, is_damaged: bool) -> Option<Finding> {
        let Self { mut entries, highest } = self;
        let indexed = entries.list.last().map(|entry| entry.timestamp);
        let is_sound =
            entries.site.is_closed && entries.mismatch.is_none() && entries.peek().is_none();
        // A broker takes the last entry of a closed segment's index for its highest timestamp.
        if highest > 0
            && is_sound
            && entries.exists
            && (entries.is_padded || indexed != Some(highest))
        {
            let problem = format!("does not end with the segment's highest timestamp, {highest}");
            let finding = bad_index::<TimeEntry>(None, &problem);
            // Segments from before Kafka 0.10.1 got an empty one.
            let is_new = indexed.is_none() && !entries.is_padded;
            entries.mismatch = Some(if is_new { finding.downgraded() } else { finding });
        }
        if highest >= 0 {
            entries.note_if_missing(
                "The broker makes an empty one, so lookups by time can skip this segment.",
            );
        }
        entries.close(is_damaged)
    }
}

/// What a partition's batches so far show of each transactional producer.
pub(super) type Producers = HashMap<i64, Producer>;

#[derive(Default)]
pub(super) struct Producer {
    /// The first record of its open transaction.
    open_since: Option<i64>,
    last_marker: Option<i64>,
}

pub(super) struct Aborts(Entries<AbortedEntry>);

impl Aborts {
    pub fn open(file: Option<&File>, site: &Site) -> Self {
        Self(Entries::open(file, site))
    }

    #[inline]
    pub fn take(&mut self, batch: &SeenBatch, producers: &mut Producers) {
        let (header, entries) = (&batch.header, &mut self.0);
        let (id, offset) = (header.producer_id, header.last_offset);
        // Compaction leaves an empty batch where it has removed a producer's last marker.
        let may_abort =
            header.control && batch.control.is_none_or(|kind| kind == ControlType::ABORT);
        let entry = entries.peek().filter(|entry| entry.last_offset <= offset);
        if let Some(entry) =
            entry.filter(|it| !may_abort || (it.producer_id, it.last_offset) != (id, offset))
        {
            entries.reject(format!(
                "has an abort marker of producer {} at offset {}, which is not there",
                entry.producer_id, entry.last_offset
            ));
        }
        if !header.transactional {
            return;
        }
        let producer = producers.entry(id).or_default();
        if !header.control {
            producer.open_since =
                producer.open_since.or((header.record_count > 0).then_some(header.base_offset));
            return;
        }
        let (first, previous) = (producer.open_since.take(), producer.last_marker.replace(offset));
        match (entry, first) {
            (Some(entry), _)
                if first.is_some_and(|first| first < entry.first_offset)
                    || previous >= Some(entry.first_offset) =>
            {
                entries.reject(format!(
                    "starts producer {id}'s transaction at the wrong offset, {}",
                    entry.first_offset
                ));
            }
            (Some(_), _) => entries.next += 1,
            (None, Some(first))
                if batch.control == Some(ControlType::ABORT) && entries.mismatch.is_none() =>
            {
                let state = if entries.exists { "lacks" } else { "is missing, and should have" };
                let problem = format!("{state} producer {id}'s aborted transaction");
                let finding =
                    bad_index::<AbortedEntry>(None, &problem).offsets(Some(first), Some(offset));
                entries.mismatch = Some(finding);
            }
            (None, _) => {}
        }
    }

    pub fn close(self, is_damaged: bool) -> Option<Finding> {
        self.0.close(is_damaged)
    }
}
