//! Chooses the batches of a topic's sample. Filters do not affect the choice.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

use super::sample::Sample;
use crate::broker_files::FileName;
use crate::limits::{MAX_KEPT_SAMPLES_SIZE, SAMPLE_SIZE};
use crate::log::Log;
use crate::scan::{ReadOptions, Stream};
use crate::source::{Origin, ReadError, Segment, Source, read_exactly};

/// A large topic is sampled in this many places, which include both its ends.
const PLACES: u64 = 8;
const WINDOW: u64 = SAMPLE_SIZE as u64 / PLACES;
/// Of a small topic, at most so many segments are opened.
const MAX_SEGMENTS: usize = 32;
/// The items of a sequential input that wait while a topic's sample is taken.
const MAX_WAITING: usize = 4096;

/// The samples of an input by [`topic_key`], in order, and the bytes that they take.
#[derive(Default)]
struct Kept(Vec<(String, Arc<Sample>)>, usize);

impl Kept {
    fn of(log: &Log) -> MutexGuard<'_, Self> {
        log.learnt.get::<Mutex<Self>>().lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn place(&self, key: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(known, _)| known.as_str().cmp(key))
    }

    fn get(&self, key: &str) -> Option<Arc<Sample>> {
        Some(self.0[self.place(key).ok()?].1.clone())
    }

    fn is_full(&self) -> bool {
        self.1 >= MAX_KEPT_SAMPLES_SIZE
    }

    fn add(&mut self, key: &str, mut sample: Sample) -> Arc<Sample> {
        sample.end_partition();
        let sample = Arc::new(sample);
        if let (Err(place), false) = (self.place(key), self.is_full()) {
            self.1 += sample.size();
            self.0.insert(place, (key.into(), sample.clone()));
        }
        sample
    }
}

/// The key under which a topic's sample is kept. Without a name, the files of a folder belong
/// together only if they are named as a broker's segments are.
pub(super) fn topic_key(origin: &Origin) -> &str {
    let id = || origin.call.as_ref()?.topic_id.as_deref();
    let file = origin.file.as_deref().unwrap_or_default();
    let (folder, name) = file.split_at(file.rfind('/').map_or(0, |slash| slash + 1));
    let stem = FileName::segment_stem(name).unwrap_or(name);
    let is_segment = stem.bytes().all(|byte| byte.is_ascii_digit());
    origin.topic.as_deref().or_else(id).unwrap_or(if is_segment { folder } else { file })
}

/// The sample of a topic, which is read on first use. That of a sequential input has been taken by
/// [`sampling_start`].
pub(super) fn sample_of(log: &Log, key: &str) -> Result<Arc<Sample>, ReadError> {
    let kept = Kept::of(log).get(key);
    if kept.is_some() || log.is_sequential() {
        return Ok(kept.unwrap_or_default());
    }
    #[cfg(feature = "cluster")]
    if let Some(cluster) = log.cluster() {
        let mut sample = Sample::default();
        for fetches in cluster.sample(key)? {
            fetches.into_iter().for_each(|batches| _ = sample.add(batches, log.options));
            sample.end_partition();
        }
        return Ok(Kept::of(log).add(key, sample));
    }
    let mut segments = log.all_segments();
    segments.retain(|it| topic_key(&it.origin) == key && it.size > Some(0));
    let (mut sample, mut spent, mut previous) = (Sample::default(), 0, None);
    let places = places(&segments);
    for (index, (segment, span)) in places.iter().enumerate() {
        if previous.replace(segment.origin.partition) != Some(segment.origin.partition) {
            sample.end_partition();
        }
        // Large batches use up the bytes, and then only the ends are looked at.
        let is_end = index == 0 || index + 1 == places.len();
        if is_end || spent + (span.end - span.start) <= SAMPLE_SIZE as u64 {
            match look_at(segment, span.clone(), &mut sample, log.options) {
                Ok(read) => spent += read,
                // The scan itself reports a segment that a live broker has cut.
                Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => {}
                Err(cause) => return Err(ReadError { file: segment.origin.file.clone(), cause }),
            }
        }
    }
    Ok(Kept::of(log).add(key, sample))
}

/// The ranges to sample: all of a small topic, or else equal windows at equal distances, so that
/// each kind of record has about the share in the sample that it has in the topic.
fn places(segments: &[Segment]) -> Vec<(&Segment, Range<u64>)> {
    let size = |segment: &Segment| segment.size.unwrap_or_default();
    let total: u64 = segments.iter().map(size).sum();
    if total <= SAMPLE_SIZE as u64 {
        let count = segments.len().min(MAX_SEGMENTS);
        let chosen = (0..count).map(|it| &segments[it * (segments.len() - 1) / (count - 1).max(1)]);
        return chosen.map(|segment| (segment, 0..size(segment))).collect();
    }
    let mut places: Vec<(&Segment, Range<u64>)> = Vec::new();
    for place in 0..PLACES {
        let mut at = if place + 1 == PLACES { total - 1 } else { total / (PLACES - 1) * place };
        let mut passed = |segment| at.checked_sub(size(segment)).map(|rest| at = rest).is_some();
        let Some(segment) = segments.iter().find(|it| !passed(it)) else { break };
        let start = at.min(size(segment).saturating_sub(WINDOW));
        let span = start..size(segment).min(start + WINDOW);
        if places.last().is_none_or(|last| !std::ptr::eq(last.0, segment) || last.1 != span) {
            places.push((segment, span));
        }
    }
    places
}

/// Adds the batches in `span`, which grows until it holds one. Returns the bytes that were read.
fn look_at(
    segment: &Segment,
    mut span: Range<u64>,
    sample: &mut Sample,
    options: ReadOptions,
) -> io::Result<u64> {
    // If the scan needs a segment that is gone, it reports that itself.
    let Ok(source) = (segment.open)() else { return Ok(0) };
    let size = segment.size.unwrap_or_default();
    let file = match source {
        Source::Memory(bytes) => Arc::new(bytes),
        Source::Seekable(file) => file,
        Source::Stream(stream) => {
            let mut start = Vec::new();
            stream.take(if span.start == 0 { span.end } else { 0 }).read_to_end(&mut start)?;
            span.end = span.start + start.len() as u64;
            sample.add(start.into(), options);
            return Ok(span.end - span.start);
        }
    };
    let read = |span: Range<u64>| {
        let mut bytes = vec![0; (span.end - span.start) as usize];
        read_exactly(file.as_ref(), span.start, &mut bytes).map(|()| Bytes::from(bytes))
    };
    let mut bytes = read(span.clone())?;
    while !sample.add(bytes.clone(), options)
        && (bytes.len() as u64) < size.min(2 * SAMPLE_SIZE as u64)
    {
        let more = bytes.len() as u64;
        let wider = match span.end < size {
            true => span.start..size.min(span.end + more),
            false => span.start.saturating_sub(more)..size,
        };
        bytes = [read(wider.start..span.start)?, bytes, read(span.end..wider.end)?].concat().into();
        span = wider;
    }
    Ok(bytes.len() as u64)
}

/// Passes on the `items` of a sequential input, and samples each topic where it starts. That reads
/// ahead, but not past an item that `must_not_wait` for more input.
pub(super) fn sampling_start<T: Send + 'static>(
    mut items: Stream<T>,
    batches_of: fn(&T) -> Option<(&Origin, &Bytes)>,
    log: Log,
    must_not_wait: fn(&T) -> bool,
) -> Stream<T> {
    let (mut waiting, mut has_ended) = (VecDeque::new(), false);
    Box::new(std::iter::from_fn(move || {
        let first = waiting.pop_front().or_else(|| (!has_ended).then(|| items.next())?)?;
        let is_new = |key: &&str| {
            let kept = Kept::of(&log);
            kept.place(key).is_err() && !kept.is_full()
        };
        let own = first.as_ref().ok().and_then(batches_of).filter(|it| !it.1.is_empty());
        if let Some(key) = own.map(|(origin, _)| topic_key(origin)).filter(is_new) {
            let (mut sample, mut taken, mut passed, mut next) =
                (Sample::default(), 0, 0, Some(&first));
            for index in 0..MAX_WAITING {
                let Some(Ok(item)) = next else { break };
                if let Some((origin, bytes)) = batches_of(item) {
                    passed += bytes.len();
                    for (_, span) in origin.turns(bytes.len()).filter(|_| topic_key(origin) == key)
                    {
                        if sample.add(bytes.slice(span.clone()), log.options) {
                            taken += span.len();
                        }
                    }
                }
                if must_not_wait(item) || taken >= SAMPLE_SIZE || passed >= 4 * SAMPLE_SIZE {
                    break;
                }
                if index == waiting.len() && !has_ended {
                    waiting.extend(items.next());
                    has_ended = index == waiting.len();
                }
                next = waiting.get(index);
            }
            if next.is_none() {
                sample.last_offset = i64::MAX;
            }
            if taken > 0 {
                Kept::of(&log).add(key, sample);
            }
        }
        Some(first)
    }))
}
