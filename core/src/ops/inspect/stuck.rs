//! Finds consumers that fetch the same offset again and again.
//!
//! One that has caught up does so too, and is not stuck: a fetch counts only if it fails, or if
//! there are records to get.

use std::collections::BTreeMap;

use super::traffic::{ClientKey, client_name};
use crate::capture::{Exchange, Part, Place};
use crate::finding::{Code, Finding};
use crate::limits::MAX_PARTITIONS_IN_MESSAGE;
use crate::protocol::KafkaError;
use crate::text::Grouped;

/// A consumer is stuck after this many fetches, if the capture never shows it getting further.
const REPEATS: u64 = 3;
/// Or after this many, even if it does: a retry or a few consumers with one id make fewer.
const MANY_REPEATS: u64 = 10;

#[derive(Default)]
pub(super) struct Fetchers(BTreeMap<(ClientKey, Place), Fetcher>);

#[derive(Default)]
struct Fetcher {
    current: Run,
    /// The longest run that has ended.
    longest: Run,
}

/// Fetches of one offset with one version.
#[derive(Clone, Copy, Default)]
struct Run {
    offset: i64,
    version: i16,
    fetches: u64,
    frames: [u64; 2],
    /// Of the last response.
    error: i16,
    records_size: usize,
    end: i64,
}

impl Fetchers {
    /// In a fetch session, a request names a partition only when its offset changes.
    pub fn add(&mut self, client: &ClientKey, call: &Exchange) {
        let (Some(request), Some(response)) = (&call.request, &call.response) else { return };
        for part in call.asked() {
            let (key, Some(offset)) = ((client.clone(), part.place()), part.offset) else {
                continue;
            };
            if self.0.len() < MAX_PARTITIONS_IN_MESSAGE || self.0.contains_key(&key) {
                self.0.entry(key).or_default().ask(offset, call.api_version);
            }
        }
        // A response that other partitions have filled has no room for more.
        let may_be_full = call.api_version >= 3 && response.body.has_records();
        for part in call.answered() {
            let Some(fetcher) = self.0.get_mut(&(client.clone(), part.place())) else { continue };
            let committed = part.last_stable_offset.filter(|_| request.body.is_read_committed);
            let end = committed.or(part.high_watermark).unwrap_or(-1);
            let is_behind =
                end > fetcher.current.offset && (part.records.is_some() || !may_be_full);
            if part.error != 0 || is_behind {
                fetcher.current.count(part, end, request.stamp.frame);
            } else if end <= fetcher.current.offset {
                fetcher.end_run();
            }
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        self.0.iter().filter_map(|((client, place), fetcher)| {
            let (run, outcome) = match fetcher {
                Fetcher { current, .. } if current.fetches >= REPEATS => (current, "and never gets past it"),
                Fetcher { longest, .. } if longest.fetches >= MANY_REPEATS => (longest, "before it goes on"),
                _ => return None,
            };
            let ((why, fix), [first, last]) = (run.cause(), run.frames);
            let message = format!(
                "{} fetches offset {} of {place} {} times, in frames {first} to {last}, {outcome}. {why}",
                client_name(client),
                run.offset,
                Grouped(run.fetches)
            );
            Some(Finding::warning(Code::StuckConsumer, message, fix).in_frame(first).offsets(Some(run.offset), Some(run.offset)))
        })
    }
}

impl Fetcher {
    fn ask(&mut self, offset: i64, version: i16) {
        if (offset, version) != (self.current.offset, self.current.version) {
            self.end_run();
            (self.current.offset, self.current.version) = (offset, version);
        }
    }

    fn end_run(&mut self) {
        if self.current.fetches > self.longest.fetches {
            self.longest = self.current;
        }
        self.current.fetches = 0;
    }
}

impl Run {
    fn count(&mut self, part: &Part, end: i64, frame: u64) {
        self.frames = [if self.fetches == 0 { frame } else { self.frames[0] }, frame];
        self.fetches += 1;
        (self.error, self.end) = (part.error, end);
        self.records_size = part.records.as_ref().map_or(0, |span| span.len());
    }

    fn cause(&self) -> (String, &'static str) {
        let Self { error, end, version, .. } = *self;
        match KafkaError::from_code(error) {
            None => (format!("The broker answers with error {error}."), "See the broker's log."),
            Some(known) if error != 0 => (
                format!("The broker answers {} to Fetch v{version}. {}", known.name, known.meaning),
                known.fix,
            ),
            _ if self.records_size == 0 => (
                format!("The partition goes on to {end}, but the broker sends nothing."),
                "Raise the consumer's fetch size, and check its quota.",
            ),
            _ => (
                format!("The partition goes on to {end}, and the broker sends data each time."),
                "The consumer fails on what it gets, or its fetch size is too small for the batch. Run `recordscope explain INPUT --topic TOPIC --partition PARTITION --from-offset OFFSET`.",
            ),
        }
    }
}
