//! What a job is, and the steps that it gives.

use std::mem::replace;
use std::sync::Arc;

use super::{Stream, Uncommitted};
use crate::finding::{Code, Finding};
use crate::record::{Batch, Records};
use crate::source::{Origin, ReadError};

/// What a job wants to see, which is also what `limit` and `tail` count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// Batches without their records. Magic 2 is decompressed only if the filter needs that.
    Headers,
    /// Batches that hold a selected record, with all their records.
    Batches,
    /// The selected records.
    Records,
}

/// What to make of each batch. A job may run on several threads at once.
pub trait Job: Send + Sync + 'static {
    /// What it makes of a run of batches.
    type Output: Default + Send + 'static;
    /// Buffers that it reuses from batch to batch; one for each thread.
    type Scratch: Default + Send + 'static;

    /// What it wants to see.
    fn scope(&self) -> Scope;

    /// Whether it reads [`Batch::transaction`]. Batches then wait for their markers, which may
    /// take reading ahead of the selection.
    fn needs_outcomes(&self) -> bool {
        false
    }

    /// Whether several small batches may come as one, with the header of the first and the bytes of
    /// all. They agree in magic, timestamp type and outcome, and hold no control records.
    fn takes_merged_batches(&self) -> bool {
        false
    }

    /// Whether the records of a step, and of a merged batch, may be of several partitions of a topic.
    /// The origin then has none, and [`Batch::partition_of`] tells each record's.
    fn takes_mixed_partitions(&self) -> bool {
        false
    }

    /// The bytes of output that even an empty record takes. They count towards the size of a step.
    fn row_size(&self) -> usize {
        0
    }

    /// Says that its output for these records hides a secret. A scan reports only the first.
    fn hidden_secrets(&self, _origin: &Origin, _records: Records<'_>) -> Option<Finding> {
        None
    }

    /// Adds one intact batch to `output`.
    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        scratch: &mut Self::Scratch,
        output: &mut Self::Output,
    );
}

/// The result of a bounded amount of work: some output, perhaps none, and then perhaps a finding.
#[derive(Debug)]
#[non_exhaustive]
pub struct Step<T> {
    /// What the job made.
    pub output: T,
    /// What was wrong with the bytes right after that.
    pub finding: Option<Finding>,
    /// The segment that both come from.
    pub origin: Arc<Origin>,
    /// The bytes of the whole input that have been scanned.
    pub progress: u64,
    /// The records of this step that were not committed.
    pub uncommitted: Uncommitted,
    /// The records of this step that a filter's tests could not decode.
    pub(crate) undecoded: u64,
    /// In a log that is followed: whether the next step may be long in coming.
    pub(crate) has_caught_up: bool,
}

impl<T> Step<T> {
    pub(crate) fn new(
        output: T,
        finding: Option<Finding>,
        origin: Arc<Origin>,
        progress: u64,
    ) -> Self {
        Self {
            output,
            finding,
            origin,
            progress,
            uncommitted: Uncommitted::default(),
            undecoded: 0,
            has_caught_up: false,
        }
    }

    /// A step that is about no one segment.
    pub fn at(progress: u64, output: T) -> Self {
        Self::new(output, None, Arc::default(), progress)
    }

    /// The same step with another output.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Step<U> {
        let Self { output, finding, origin, progress, uncommitted, undecoded, has_caught_up } =
            self;
        Step {
            output: change(output),
            finding,
            origin,
            progress,
            uncommitted,
            undecoded,
            has_caught_up,
        }
    }
}

/// Drops each [`Job::hidden_secrets`] after the first.
pub(super) fn warn_once<T: Send + 'static>(steps: Stream<Step<T>>) -> Stream<Step<T>> {
    let mut has_warned = false;
    Box::new(steps.map(move |step| {
        let mut step = step?;
        step.finding.take_if(|it| {
            it.code == Code::SecretsHidden && !it.is_error() && replace(&mut has_warned, true)
        });
        Ok(step)
    }))
}

/// Ends `steps` with the findings that `conclude` makes of what `note` has kept. At the end they
/// are the same for any split of the work.
pub(crate) fn with_ending<T: Default + 'static, Notes: Default + Send + 'static>(
    mut steps: Stream<Step<T>>,
    note: fn(&mut Notes, &mut Step<T>),
    conclude: impl FnOnce(Notes) -> Result<Vec<Finding>, ReadError> + Send + 'static,
) -> Stream<Step<T>> {
    let (mut open, mut last) = (Some((Notes::default(), conclude)), None);
    let mut ending = Vec::new().into_iter();
    Box::new(std::iter::from_fn(move || {
        if let Some((notes, _)) = &mut open
            && let Some(mut step) = steps.next()
        {
            last = step.as_ref().ok().map(|step| (step.origin.clone(), step.progress));
            step.iter_mut().for_each(|step| note(notes, step));
            return Some(step);
        }
        let (origin, progress) = last.clone()?;
        match open.take().map(|(notes, conclude)| conclude(notes)) {
            Some(Ok(findings)) => ending = findings.into_iter(),
            Some(Err(error)) => return Some(Err(error)),
            None => {}
        }
        Some(Ok(Step::new(T::default(), Some(ending.next()?), origin, progress)))
    }))
}
