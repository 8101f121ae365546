//! How far long work has come. `recordscope._progress` decides whether and how that is shown.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// Work that is over sooner than this shows no bar.
const DELAY: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(200);
/// A longer pause counts as this much, so an iterator that lay idle is not long work.
const LONGEST_PAUSE: Duration = Duration::from_millis(400);

/// Its bar goes when it is dropped.
pub struct Progress {
    total: Option<u64>,
    done: AtomicU64,
    drawing: Mutex<Drawing>,
}

struct Drawing {
    last_look: Option<Instant>,
    busy: Duration,
    next_draw: Duration,
    bar: Option<Py<PyAny>>,
}

impl Progress {
    /// `total` is in bytes.
    pub fn new(total: Option<u64>) -> Self {
        let drawing =
            Drawing { last_look: None, busy: Duration::ZERO, next_draw: DELAY, bar: None };
        Self { total, done: 0.into(), drawing: drawing.into() }
    }

    /// The bytes that have been read. Needs no GIL.
    pub fn set(&self, done: u64) {
        self.done.store(done, Relaxed);
    }

    /// Draws the bar, if it is time for that.
    pub fn show(&self, py: Python<'_>) -> PyResult<()> {
        let (mut drawing, now) = (self.drawing(), Instant::now());
        let pause = drawing.last_look.replace(now).map_or(Duration::ZERO, |last| now - last);
        drawing.busy += pause.min(LONGEST_PAUSE);
        if drawing.busy < drawing.next_draw {
            return Ok(());
        }
        drawing.next_draw = drawing.busy + REDRAW;
        let bar = match &mut drawing.bar {
            Some(bar) => bar,
            none => {
                let progress = py.import("recordscope._progress")?;
                none.insert(progress.call_method1("start", (self.total,))?.unbind())
            }
        };
        let done = self.done.load(Relaxed);
        bar.call_method1(py, "update", (done,)).map(drop)
    }

    pub fn hide(&self) {
        let Some(bar) = self.drawing().bar.take() else { return };
        Python::try_attach(|py| {
            // An iterator can be dropped while an exception is on its way.
            let raised = PyErr::take(py);
            _ = bar.call_method0(py, "close");
            raised.into_iter().for_each(|raised| raised.restore(py));
        });
    }

    /// Only the thread that does the work takes this lock.
    fn drawing(&self) -> MutexGuard<'_, Drawing> {
        self.drawing.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.hide();
    }
}
