//! A command under way.

use crate::error::Error;
use crate::payload::Call;
use crate::scan::Step;
use crate::source::Origin;
use crate::task::Task;

/// A command under way, whose steps give `O` and whose end gives `R`. Dropping it stops the work.
#[must_use = "nothing is read before a step is asked for"]
pub struct Run<O, R> {
    task: Box<dyn Task<Output = O, Report = R>>,
    total: Option<u64>,
    /// Where schemas are used: a registry that fails meanwhile fails the command.
    calls: Vec<Call>,
}

/// A command whose answer is its steps: their output, and the finding after each.
pub type Listing<O> = Run<O, ()>;

impl<O: 'static, R: 'static> Run<O, R> {
    /// `total` is the number of bytes that the steps pass over, if that is known.
    pub fn new(task: impl Task<Output = O, Report = R> + 'static, total: Option<u64>) -> Self {
        Self { task: Box::new(task), total, calls: Vec::new() }
    }

    /// Makes it fail if a registry fails during `call`.
    pub fn within(mut self, call: Call) -> Self {
        self.calls.push(call);
        self
    }

    /// The bytes that it passes over; `None` for a stream.
    pub fn total(&self) -> Option<u64> {
        self.total
    }

    /// Does a bounded amount of work. `None` is the end.
    pub fn step(&mut self) -> Result<Option<Step<O>>, Error> {
        match self.task.step()? {
            None => self.check_registries().map(|()| None),
            step => Ok(step),
        }
    }

    /// Fails if a registry has. The end does this too; it is for a caller that may stop before.
    pub fn check_registries(&self) -> Result<(), Error> {
        check(&self.calls)
    }

    /// The report on the steps so far, for the commands that have one.
    pub fn partial_report(&self) -> Option<R> {
        self.task.partial_report()
    }

    /// Takes the remaining steps, drops their output, and reports.
    pub fn finish(mut self) -> Result<R, Error> {
        while self.step()?.is_some() {}
        let report = self.task.report();
        check(&self.calls).map(|()| report)
    }

    /// The same work with `change` applied to each step's output.
    pub fn map<P: 'static>(
        self,
        change: impl FnMut(O, &Origin) -> P + Send + 'static,
    ) -> Run<P, R> {
        self.adapted(Box::new(change), |report| report)
    }

    pub(super) fn map_report<S: 'static>(self, change: fn(R) -> S) -> Run<O, S> {
        self.adapted(Box::new(|output, _| output), change)
    }

    fn adapted<P: 'static, S: 'static>(
        self,
        output: Change<O, P>,
        report: fn(R) -> S,
    ) -> Run<P, S> {
        let Self { task, total, calls } = self;
        Run { task: Box::new(Adapted { task, output, report }), total, calls }
    }
}

impl<O: Send + 'static, R: Send + 'static> Run<O, R> {
    /// For work that is done already.
    pub fn ready(output: Option<O>, report: R) -> Self {
        Self::new(Ready { output, report }, None)
    }
}

fn check(calls: &[Call]) -> Result<(), Error> {
    calls.iter().try_for_each(Call::check)
}

struct Ready<O, R> {
    output: Option<O>,
    report: R,
}

impl<O: Send, R: Send> Task for Ready<O, R> {
    type Output = O;
    type Report = R;

    fn step(&mut self) -> Result<Option<Step<O>>, Error> {
        Ok(self.output.take().map(|output| Step::at(0, output)))
    }

    fn report(self: Box<Self>) -> R {
        self.report
    }
}

type Change<O, P> = Box<dyn FnMut(O, &Origin) -> P + Send>;

struct Adapted<O, R, P, S> {
    task: Box<dyn Task<Output = O, Report = R>>,
    output: Change<O, P>,
    report: fn(R) -> S,
}

impl<O, R, P, S> Task for Adapted<O, R, P, S> {
    type Output = P;
    type Report = S;

    fn step(&mut self) -> Result<Option<Step<P>>, Error> {
        Ok(self.task.step()?.map(|step| {
            let origin = step.origin.clone();
            step.map(|output| (self.output)(output, &origin))
        }))
    }

    fn partial_report(&self) -> Option<S> {
        self.task.partial_report().map(self.report)
    }

    fn report(self: Box<Self>) -> S {
        (self.report)(self.task.report())
    }
}
