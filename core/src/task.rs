//! Long work, done a bounded amount at a time.

use crate::error::Error;
use crate::scan::{Step, Stream};

/// Every operation is one. Between its steps, a front end shows progress, takes output or stops.
pub trait Task: Send {
    /// What a step hands over, such as bytes to write.
    type Output;
    /// What it comes to.
    type Report;

    /// Does a bounded amount of work. `None` and an error both end the task.
    fn step(&mut self) -> Result<Option<Step<Self::Output>>, Error>;

    /// The report on the steps so far, where that means something.
    fn partial_report(&self) -> Option<Self::Report> {
        None
    }

    /// The final report, once there are no more steps.
    fn report(self: Box<Self>) -> Self::Report;

    /// Takes the remaining steps, drops their output, and reports.
    fn finish(mut self) -> Result<Self::Report, Error>
    where
        Self: Sized,
    {
        while self.step()?.is_some() {}
        Ok(Box::new(self).report())
    }

    /// The output of the remaining steps, up to an error.
    fn outputs(&mut self) -> impl Iterator<Item = Result<Self::Output, Error>>
    where
        Self: Sized,
    {
        std::iter::from_fn(|| Some(self.step().transpose()?.map(|step| step.output)))
    }
}

/// A plain scan has nothing to report at its end.
impl<T> Task for Stream<Step<T>> {
    type Output = T;
    type Report = ();

    fn step(&mut self) -> Result<Option<Step<T>>, Error> {
        Ok(self.next().transpose()?)
    }

    fn report(self: Box<Self>) {}
}
