//! The records of a scan, as an iterator for each step.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::prelude::*;
use recordscope_core::scan::{ReadOptions, Step};

use crate::kept::Kept;
use crate::payloads::Payloads;
use crate::record::{Record, Shared};
use crate::scan::Gather;

/// Makes each record only when its turn comes, so that it reuses the last one's memory.
#[pyclass(frozen, module = "recordscope._native")]
pub struct Records {
    batches: Vec<Arc<Shared>>,
    /// The places of the next record's batch, and of the record in that. The GIL orders their uses,
    /// and a mutable class would pay for a lock.
    next: [AtomicUsize; 2],
}

#[pymethods]
impl Records {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Record>> {
        let [batch, index] = self.next.each_ref().map(|it| it.load(Relaxed));
        let Some(shared) = self.batches.get(batch) else { return Ok(None) };
        let next = if index + 1 < shared.len() { [batch, index + 1] } else { [batch + 1, 0] };
        self.next.iter().zip(next).for_each(|(own, next)| own.store(next, Relaxed));
        Record::new(py, shared, index).map(Some)
    }
}

pub struct GatherRecords(Vec<Arc<Shared>>, ReadOptions, Payloads);

impl GatherRecords {
    pub fn new(options: ReadOptions, payloads: Payloads) -> Self {
        Self(Vec::new(), options, payloads)
    }
}

impl Gather for GatherRecords {
    type Output = Vec<Kept>;
    type Gathered = Records;

    fn add(&mut self, step: Step<Self::Output>) -> bool {
        let share = |kept| Shared::new(step.origin.clone(), kept, self.1, self.2.clone());
        self.0.extend(step.output.into_iter().map(share).filter(|it| it.len() > 0));
        !self.0.is_empty()
    }

    fn take(&mut self) -> Records {
        Records { batches: std::mem::take(&mut self.0), next: Default::default() }
    }
}
