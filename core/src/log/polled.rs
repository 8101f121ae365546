//! Records that a client handed over one by one, as a log like any other.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::{Carrier, Log};
use crate::record::{BatchSettings, BuildError, Builder, Header, TimestampType};
use crate::scan::{Found, Numbering, RecordSet};
use crate::source::{Origin, Segment, Source};

/// The keys and values in one of the batches that the records are packed into.
const BATCH_SIZE: usize = 256 << 10;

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
    fn known_offset(&self) -> Option<i64> {
        self.offset.filter(|&offset| offset >= 0)
    }

    fn can_follow(&self, first: &Self, previous: &Self) -> bool {
        let is_in_order = match [first, previous, self].map(Self::known_offset) {
            [Some(first), Some(previous), Some(own)] => {
                previous < own && own - first <= i32::MAX.into()
            }
            offsets => offsets == [None; 3],
        };
        is_in_order
            && (self.topic, self.partition) == (first.topic, first.partition)
            && self.append_time() == first.append_time()
    }

    /// A batch has only one.
    fn append_time(&self) -> Option<i64> {
        self.timestamp.filter(|&time| self.is_log_append && time >= 0)
    }
}

/// Collects records of any partitions, and keeps their order.
#[derive(Default)]
pub struct Polled {
    builder: Builder,
    bytes: Vec<u8>,
    sets: Vec<(Origin, Numbering, Range<usize>)>,
}

impl Polled {
    /// Copies the records.
    pub fn extend(&mut self, mut records: &[PolledRecord<'_>]) -> Result<(), BuildError> {
        while let Some(first) = records.first() {
            let (start, mut size) = (self.bytes.len(), 0);
            let following = records.windows(2).take_while(|pair| {
                size +=
                    [pair[0].key, pair[0].value].iter().flatten().map(|it| it.len()).sum::<usize>();
                size < BATCH_SIZE && pair[1].can_follow(first, &pair[0])
            });
            let (run, rest) = records.split_at(1 + following.count());
            let mut settings = BatchSettings::new(2);
            if let Some(time) = first.append_time() {
                (settings.timestamp_type, settings.max_timestamp) =
                    (TimestampType::LogAppend, Some(time));
            }
            let mut batch = self.builder.begin(settings, &mut self.bytes)?;
            for (index, record) in (0..).zip(run) {
                let (offset, time) =
                    (record.known_offset(), record.timestamp.unwrap_or(-1).max(-1));
                let headers = record.headers.iter().copied();
                batch.append(offset.unwrap_or(index), time, record.key, record.value, headers)?;
            }
            batch.finish()?;
            let (topic, partition) = (first.topic.map(Into::into), first.partition);
            let numbering = first.known_offset().map_or(Numbering::Unknown, |_| Numbering::Stored);
            let origin = Origin { topic, partition, ..Origin::default() };
            self.sets.push((origin, numbering, start..self.bytes.len()));
            records = rest;
        }
        Ok(())
    }

    /// The log of all the records. If there are none, it is taken to be of `usual_topics`.
    pub fn into_log(self, usual_topics: Vec<String>) -> Log {
        let topics = BTreeSet::from_iter(self.sets.iter().filter_map(|it| it.0.topic.clone()));
        let topics =
            if self.sets.is_empty() { usual_topics.into() } else { topics.into_iter().collect() };
        let (bytes, sets) = (Bytes::from(self.bytes), Arc::new(self.sets));
        let (size, whole) = (Some(bytes.len() as u64), bytes.clone());
        let input =
            Segment::new(Origin::default(), size, move || Ok(Source::Memory(whole.clone())));
        Log::from_sets(input, move |_, _, _| {
            let (bytes, sets) = (bytes.clone(), sets.clone());
            Ok(Box::new((0..sets.len()).map(move |index| {
                let (origin, numbering, span) = sets[index].clone();
                Ok(Found::Set(RecordSet::new(
                    origin,
                    span.start as u64,
                    bytes.slice(span),
                    numbering,
                )))
            })))
        })
        .carried_by(Carrier::Polled(topics))
    }
}
