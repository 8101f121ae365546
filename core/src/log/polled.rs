//! Records that a client handed over one by one, or a column of payloads, as a log like any other.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::{Carrier, Log};
use crate::record::{BatchSettings, BuildError, Builder, Header, OpenBatch, TimestampType};
use crate::scan::{Found, Numbering, RecordSet};
use crate::source::{Origin, Segment, Source, Turns};

/// A batch ends once its buffer has about this much. One buffer that grew with the log would be
/// copied again and again.
const BUFFER_SIZE: usize = 120 << 10;

/// One record, as a client gives it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PolledRecord<'a> {
    /// Its topic, if that is known.
    pub topic: Option<&'a str>,
    /// Its partition, likewise.
    pub partition: Option<i32>,
    /// Its offset, likewise.
    pub offset: Option<i64>,
    /// Milliseconds since 1970, likewise.
    pub timestamp: Option<i64>,
    /// Whether the broker has set that time.
    pub is_log_append: bool,
    /// The key; `None` is null.
    pub key: Option<&'a [u8]>,
    /// The value; `None` is a tombstone.
    pub value: Option<&'a [u8]>,
    /// The headers in order.
    pub headers: Vec<Header<'a>>,
}

impl PolledRecord<'_> {
    /// Clients have negative numbers for what they do not know.
    #[inline(always)]
    fn known_offset(&self) -> Option<i64> {
        self.offset.filter(|&offset| offset >= 0)
    }

    #[inline(always)]
    fn can_follow(&self, first: &PolledRecord<'_>, previous: i64) -> bool {
        let is_in_order = match (first.known_offset(), self.known_offset()) {
            (Some(first), Some(own)) => previous < own && own - first <= i32::MAX.into(),
            offsets => offsets == (None, None),
        };
        is_in_order
            && (self.topic, self.partition) == (first.topic, first.partition)
            && self.append_time() == first.append_time()
    }

    /// A batch has only one.
    #[inline(always)]
    fn append_time(&self) -> Option<i64> {
        self.timestamp.filter(|&time| self.is_log_append && time >= 0)
    }

    /// Returns the offset that it got.
    #[inline(always)]
    fn append_to(&self, batch: &mut OpenBatch<'_>, previous: i64) -> Result<i64, BuildError> {
        let offset = self.known_offset().unwrap_or_else(|| previous + 1);
        let (time, headers) = (self.timestamp.unwrap_or(-1).max(-1), self.headers.iter().copied());
        batch.append(offset, time, self.key, self.value, headers).map(|()| offset)
    }
}

/// Collects records of any partitions, and keeps their order.
#[derive(Default)]
pub struct Polled {
    builder: Builder,
    full_buffers: Vec<Bytes>,
    buffer: Vec<u8>,
    /// The bytes of `full_buffers`.
    full_size: u64,
    sets: Vec<Set>,
    count: u64,
}

/// Batches in a row that are of one topic.
struct Set {
    topic: Option<String>,
    turns: Turns,
    numbering: Numbering,
    /// The place of its buffer, and its span there.
    buffer: usize,
    span: Range<usize>,
}

impl Polled {
    /// Copies the record of each message, since a host may reuse or unmap its buffers.
    #[inline]
    pub fn extend<M>(
        &mut self,
        mut messages: impl Iterator<Item = M>,
        record_of: impl Fn(&M) -> PolledRecord<'_>,
    ) -> Result<(), BuildError> {
        let mut next = messages.next();
        while let Some(message) = next.take() {
            let first = record_of(&message);
            self.add_batch(&first, |batch, room| {
                let mut previous = first.append_to(batch, -1)?;
                for message in messages.by_ref() {
                    let record = record_of(&message);
                    if batch.size() >= room || !record.can_follow(&first, previous) {
                        next = Some(message);
                        break;
                    }
                    previous = record.append_to(batch, previous)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// The same for a column of keys or values, whose records are numbered from 0.
    pub fn extend_with_payloads(
        &mut self,
        part_is_key: bool,
        payloads: impl Iterator<Item = Option<impl AsRef<[u8]>>>,
    ) -> Result<(), BuildError> {
        let mut rows = (self.count as i64..).zip(payloads).peekable();
        while let Some(&(offset, _)) = rows.peek() {
            let first = PolledRecord { offset: Some(offset), ..PolledRecord::default() };
            self.add_batch(&first, |batch, room| {
                for (offset, payload) in rows.by_ref() {
                    match (part_is_key, payload.as_ref().map(AsRef::as_ref)) {
                        (true, key) => batch.append(offset, -1, key, None, [])?,
                        (false, value) => batch.append(offset, -1, None, value, [])?,
                    }
                    if batch.size() >= room {
                        break;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Adds a batch for records like `first`. `fill` is told how many bytes it should take.
    #[inline(always)]
    fn add_batch(
        &mut self,
        first: &PolledRecord<'_>,
        fill: impl FnOnce(&mut OpenBatch<'_>, usize) -> Result<(), BuildError>,
    ) -> Result<(), BuildError> {
        if self.buffer.len() >= BUFFER_SIZE / 2 {
            self.buffer.shrink_to_fit();
            self.full_size += self.buffer.len() as u64;
            let empty = Vec::with_capacity(BUFFER_SIZE + BUFFER_SIZE / 16);
            self.full_buffers.push(std::mem::replace(&mut self.buffer, empty).into());
        }
        let (mut settings, start) = (BatchSettings::new(2), self.buffer.len());
        if let Some(time) = first.append_time() {
            (settings.timestamp_type, settings.max_timestamp) =
                (TimestampType::LogAppend, Some(time));
        }
        let mut batch = self.builder.begin(settings, &mut self.buffer)?;
        fill(&mut batch, BUFFER_SIZE - start)?;
        self.count += u64::from(batch.count());
        batch.finish()?;
        let numbering = first.known_offset().map_or(Numbering::Unknown, |_| Numbering::Stored);
        let buffer = self.full_buffers.len();
        let goes_on = |last: &mut Set| {
            (last.topic.as_deref(), last.buffer) == (first.topic, buffer)
                && [last.numbering, numbering] == [Numbering::Stored; 2]
        };
        let mut set = self.sets.pop_if(goes_on).unwrap_or_else(|| {
            let (topic, turns) = (first.topic.map(Into::into), Turns::default());
            Set { topic, turns, numbering, buffer, span: start..start }
        });
        set.turns.add(self.full_size + start as u64, first.partition);
        set.span.end = self.buffer.len();
        self.sets.push(set);
        Ok(())
    }

    /// The number of records.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The log of all the records. If there are none, it is taken to be of `usual_topics`.
    pub fn into_log(mut self, usual_topics: Vec<String>) -> Log {
        let topics = BTreeSet::from_iter(self.sets.iter().filter_map(|it| it.topic.as_ref()));
        let topics = if self.sets.is_empty() {
            usual_topics.into()
        } else {
            topics.into_iter().cloned().collect()
        };
        self.full_buffers.push(self.buffer.into());
        let (buffers, mut size) = (self.full_buffers, 0);
        let sets = Arc::<[_]>::from_iter(self.sets.into_iter().map(|set| {
            let origin = set.turns.into_origin(Origin { topic: set.topic, ..Origin::default() });
            let (position, bytes) = (size, buffers[set.buffer].slice(set.span));
            size += bytes.len() as u64;
            RecordSet { is_ours: true, ..RecordSet::new(origin, position, bytes, set.numbering) }
        }));
        let whole = move || Ok(Source::Memory(buffers.concat().into()));
        Log::from_sets(Segment::new(Origin::default(), Some(size), whole), move |_, _, _| {
            let sets = sets.clone();
            Ok(Box::new((0..sets.len()).map(move |place| Ok(Found::Set(sets[place].clone())))))
        })
        .carried_by(Carrier::Polled(topics))
    }
}
