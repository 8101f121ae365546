//! Runs a command a little at a time, without the GIL.

use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{io, thread};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use recordscope_core::api::{Listing, Run, Step};
use recordscope_core::finding::{Finding, FindingList};

use crate::errors::{Fallible, to_json};
use crate::progress::Progress;

/// How long work goes on between two looks for Ctrl-C. Each look may wait for another thread to
/// give up the GIL, which takes 5 ms.
const TURN: Duration = Duration::from_millis(50);

/// Calls `work` without the GIL until it returns false or Ctrl-C is pressed, and shows `progress`.
pub fn work_in_turns(
    py: Python<'_>,
    progress: &Progress,
    mut work: impl FnMut() -> Fallible<bool> + Send,
) -> PyResult<()> {
    let mut turn = || {
        let start = Instant::now();
        while work()? {
            if start.elapsed() > TURN {
                return Ok(true);
            }
        }
        Fallible::Ok(false)
    };
    progress.show(py)?;
    while py.detach(&mut turn)? {
        py.check_signals()?;
        progress.show(py)?;
    }
    // A caller in C, such as `list`, would not look between two short scans.
    py.check_signals()
}

/// Runs a command to its end, and hands each step to `take`.
pub fn drive<O: 'static, R: Send + 'static>(
    py: Python<'_>,
    mut run: Run<O, R>,
    mut take: impl FnMut(Step<O>) -> Fallible<()> + Send,
) -> Fallible<R> {
    let progress = Progress::new(run.total());
    work_in_turns(py, &progress, || {
        let Some(step) = run.step()? else { return Ok(false) };
        progress.set(step.progress);
        take(step).map(|()| true)
    })?;
    Ok(py.detach(|| run.finish())?)
}

/// Lets Ctrl-C stop work that cannot be done in turns, such as unpacking an archive.
pub fn interruption() -> impl Fn(u64) -> io::Result<()> + Send + Sync {
    let (caller, last_look) = (thread::current().id(), Mutex::new(Instant::now()));
    move |_| {
        let mut last_look = last_look.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if thread::current().id() != caller || last_look.elapsed() < TURN {
            return Ok(());
        }
        *last_look = Instant::now();
        drop(last_look);
        Python::attach(|py| py.check_signals()).map_err(io::Error::other)
    }
}

/// Turns the output of steps into something for Python.
pub trait Gather: Send + 'static {
    /// What a step makes.
    type Output: Send + 'static;
    /// What Python gets.
    type Gathered: for<'py> IntoPyObject<'py>;

    /// Runs without the GIL. Returns whether Python should get what has been gathered now.
    fn add(&mut self, step: Step<Self::Output>) -> bool;

    /// Hands over what has been gathered.
    fn take(&mut self) -> Self::Gathered;
}

/// Gathers lines of text.
#[derive(Default)]
pub struct Lines(Vec<u8>);

impl Gather for Lines {
    type Output = Vec<u8>;
    type Gathered = Vec<u8>;

    fn add(&mut self, step: Step<Vec<u8>>) -> bool {
        self.0.extend(step.output);
        !self.0.is_empty()
    }

    fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.0)
    }
}

/// An output, and the JSON of a finding that comes after it.
type Item = (Py<PyAny>, Option<String>);

trait Advance: Send {
    fn advance(
        &mut self,
        py: Python<'_>,
        findings: &mut FindingList,
        progress: &Progress,
    ) -> PyResult<Option<Item>>;
}

struct Steps<G: Gather> {
    /// `None` once they have ended.
    steps: Option<Listing<G::Output>>,
    gather: G,
}

impl<G: Gather> Steps<G> {
    /// Returns whether to go on.
    fn step(&mut self, finding: &mut Option<Finding>, progress: &Progress) -> Fallible<bool> {
        let Some(mut steps) = self.steps.take() else { return Ok(false) };
        let Some(mut step) = steps.step()? else { return Ok(false) };
        steps.check_registries()?;
        progress.set(step.progress);
        (self.steps, *finding) = (Some(steps), step.finding.take());
        Ok(!self.gather.add(step) && finding.is_none())
    }
}

impl<G: Gather> Advance for Steps<G> {
    fn advance(
        &mut self,
        py: Python<'_>,
        findings: &mut FindingList,
        progress: &Progress,
    ) -> PyResult<Option<Item>> {
        if self.steps.is_none() {
            return Ok(None);
        }
        let mut finding = None;
        work_in_turns(py, progress, || self.step(&mut finding, progress))?;
        let json = finding.as_ref().map(to_json).transpose()?;
        findings.extend(finding);
        Ok(Some((self.gather.take().into_py_any(py)?, json)))
    }
}

/// Yields at least one pair of an output and the finding after it.
#[pyclass(module = "recordscope._native")]
pub struct Scan {
    /// Never locked: it makes the class `Sync`, and pyo3 sees to it that one thread has `&mut`.
    steps: Mutex<Box<dyn Advance>>,
    findings: FindingList,
    progress: Progress,
}

impl Scan {
    pub fn new<G: Gather>(listing: Listing<G::Output>, gather: G) -> Self {
        let (progress, steps) =
            (Progress::new(listing.total()), Steps { steps: Some(listing), gather });
        Self { steps: Mutex::new(Box::new(steps)), findings: FindingList::default(), progress }
    }
}

#[pymethods]
impl Scan {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Item>> {
        let steps = self.steps.get_mut().unwrap_or_else(|poisoned| poisoned.into_inner());
        let item = steps.advance(py, &mut self.findings, &self.progress);
        if !matches!(item, Ok(Some(_))) {
            self.progress.hide();
        }
        item
    }

    /// The findings so far, as JSON.
    fn findings(&self) -> PyResult<String> {
        to_json(&self.findings.to_vec())
    }
}
