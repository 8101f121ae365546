//! All that a viewer shows of an input, from one scan: `inspect`, `shape` and `explain`.

use super::explain::{Alike, Classify, Grouping, TopicExplanation};
use super::inspect::{self, Report, Summary};
use super::shape::{self, Block, Shape, Sketch};
use crate::error::Error;
use crate::log::Log;
use crate::payload::{Cache, Decoding, Profiles};
use crate::record::{Batch, Records};
use crate::scan::{Executor, Filter, Job, Scope, Step, Stream};
use crate::source::Origin;
use crate::task::Task;

/// The three reports.
#[non_exhaustive]
pub struct Surveyed {
    /// That of `inspect`.
    pub report: Report,
    /// That of `shape`, without the schema ids, which the groups of `payloads` have.
    pub shape: Shape,
    /// That of `explain`.
    pub payloads: TopicExplanation,
}

/// A scan whose steps give the blocks and the findings.
pub struct Survey {
    steps: Stream<Step<<Samplers as Job>::Output>>,
    summary: Summary,
    sketch: Sketch,
    grouping: Grouping,
}

impl Survey {
    /// Starts on the records that `filter` selects, control records included.
    pub fn new(
        (log, decoding, filter): (&Log, &Decoding, &Filter),
        alike: Alike,
        executor: &impl Executor,
    ) -> Self {
        let profiles = Profiles::of_report(log, decoding);
        let (summary, watched) = Summary::new(log, filter, profiles.clone());
        let grouping = Grouping::new(log, decoding, filter, profiles.clone());
        let mut classify = Classify::new(log, decoding, filter);
        classify.alike = Some(alike);
        let (job, all) = (Samplers(classify), Filter { control: true, ..filter.clone() });
        let steps = decoding.watch(&watched, job, &all, executor, profiles, false);
        Self { steps, summary, sketch: Sketch::new(log), grouping }
    }

    fn so_far(&self) -> Surveyed {
        let Self { summary, sketch, grouping, .. } = self;
        Surveyed { report: summary.so_far(), shape: sketch.so_far(), payloads: grouping.so_far() }
    }
}

impl Task for Survey {
    type Output = Option<Block>;
    type Report = Surveyed;

    fn step(&mut self) -> Result<Option<Step<Option<Block>>>, Error> {
        if self.summary.list_next()? {
            return Ok(Some(Step::at(0, None)));
        }
        let Some(step) = self.steps.next().transpose()? else { return Ok(None) };
        let Step { output: (counts, shapes, classes), finding, origin, progress, .. } = step;
        let empty = || Step::new((), finding.clone(), origin.clone(), progress);
        self.grouping.add(empty().map(|()| classes));
        let block = self.sketch.add(empty().map(|()| shapes));
        let progress = self.summary.add(empty().map(|()| counts));
        Ok(Some(Step::new(block, finding, origin, progress)))
    }

    fn partial_report(&self) -> Option<Surveyed> {
        Some(self.so_far())
    }

    fn report(self: Box<Self>) -> Surveyed {
        self.so_far()
    }
}

/// The jobs of the three, on each batch while it is in the cache.
struct Samplers(Classify);

impl Job for Samplers {
    type Output = (inspect::Sample, shape::Sample, <Classify as Job>::Output);
    type Scratch = Cache;

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        cache: &mut Cache,
        (counts, shapes, classes): &mut Self::Output,
    ) {
        inspect::Sampler.visit(origin, batch, records, &mut (), counts);
        shape::Sampler(None).visit(origin, batch, records, cache, shapes);
        self.0.visit(origin, batch, records, cache, classes);
    }
}
