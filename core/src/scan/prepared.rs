//! The parts of a filter that depend on the input and its schemas. The API adds them.

use std::collections::BTreeSet;
use std::fmt;
use std::io;
use std::sync::Arc;

use super::{Filter, Step, Stream};
use crate::error::Unanswerable;
use crate::finding::Finding;
use crate::record::{Batch, RecordSpans, Records};
use crate::source::{Origin, ReadError};

/// What [`Input::select`](crate::api::Input::select) has made of a filter.
#[derive(Clone, Default)]
pub struct Prepared {
    /// Whether `topic` and `partition` pass the records of a dump that names neither.
    pub(crate) takes_nameless: bool,
    /// Whether `tail` means the newest records of all partitions, and not the last that are read.
    pub(crate) tails_by_time: bool,
    /// As [`Job::takes_mixed_partitions`](super::Job::takes_mixed_partitions).
    pub(super) takes_mixed_partitions: bool,
    /// The topics and partitions that `where` rules out.
    pub(crate) ruled_out: Arc<BTreeSet<(Option<String>, Option<i32>)>>,
    pub(crate) tests: Vec<Arc<dyn RecordTest>>,
    /// The filter as it was before `where` narrowed it.
    #[cfg_attr(not(feature = "table"), allow(dead_code))]
    pub(crate) unconditioned: Option<Arc<Filter>>,
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared").field("tests", &self.tests.len()).finish_non_exhaustive()
    }
}

/// A test that may decode the records.
pub(crate) trait RecordTest: Send + Sync {
    /// One thread's share of it.
    fn start(self: Arc<Self>) -> Box<dyn Tester>;

    /// As [`Job::takes_merged_batches`](super::Job::takes_merged_batches).
    fn takes_merged_batches(&self) -> bool {
        true
    }

    /// The warnings at the end of a scan, or why its answer means nothing.
    fn conclude(&self, _undecoded: u64) -> Result<Vec<Finding>, String> {
        Ok(Vec::new())
    }
}

pub(crate) trait Tester: Send {
    /// Adds the records that pass to `passed`. Returns how many it could not decode.
    fn test(
        &mut self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        passed: &mut Vec<RecordSpans>,
    ) -> u64;
}

/// One thread's testers, and the records that have passed.
#[derive(Default)]
pub(super) struct Testers {
    each: Vec<Box<dyn Tester>>,
    passed: [Vec<RecordSpans>; 2],
}

impl Testers {
    /// The records that `filter` selects. Adds to `undecoded`.
    pub fn select<'a>(
        &'a mut self,
        filter: &Filter,
        (origin, batch): (&Origin, &Batch<'_>),
        all: Records<'a>,
        undecoded: &mut u64,
    ) -> Records<'a> {
        let tests = &filter.prepared.tests;
        self.each.extend(tests[self.each.len()..].iter().map(|test| test.clone().start()));
        let [passed, next] = &mut self.passed;
        let is_narrowed = filter.tests_stored();
        if is_narrowed {
            passed.clear();
            all.copy_where(passed, |record| filter.selects(record));
        }
        for (place, tester) in self.each.iter_mut().enumerate() {
            let records = if is_narrowed || place > 0 { all.only(passed) } else { all };
            next.clear();
            if !records.is_empty() {
                *undecoded += tester.test(origin, batch, records, next);
            }
            std::mem::swap(passed, next);
        }
        all.only(passed)
    }
}

/// Ends `steps` with what `conclude` makes of their records that did not decode. A log that is
/// followed has no end, so there it is asked at each pause, and each kind of warning comes once.
pub(crate) fn concluded<T: Default + Send + 'static>(
    steps: Stream<Step<T>>,
    conclude: impl Fn(u64) -> Result<Vec<Finding>, String> + Send + 'static,
) -> Stream<Step<T>> {
    let (mut undecoded, mut told, mut last) = (0, Vec::new(), None);
    Box::new(steps.map(Some).chain([None]).flat_map(move |mut next| {
        let mut is_pause = next.is_none();
        match &mut next {
            Some(Ok(step)) => {
                undecoded += std::mem::take(&mut step.undecoded);
                (is_pause, last) = (step.has_caught_up, Some((step.origin.clone(), step.progress)));
            }
            Some(Err(_)) => last = None,
            None => {}
        }
        let mut ending = Vec::new();
        if let Some((origin, progress)) = last.as_ref().filter(|_| is_pause) {
            let step = |it| Ok(Step::new(T::default(), Some(it), origin.clone(), *progress));
            match conclude(undecoded) {
                Ok(mut findings) => {
                    findings.retain(|it| !told.contains(&it.code));
                    told.extend(findings.iter().map(|it| it.code));
                    ending.extend(findings.into_iter().map(step));
                }
                Err(why) => {
                    let cause = io::Error::other(Unanswerable(why));
                    ending.push(Err(ReadError { file: None, cause }));
                }
            }
        }
        next.into_iter().chain(ending)
    }))
}
