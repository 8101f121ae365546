//! Rows, handed over without a copy through Arrow's C stream interface.

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use recordscope_core::scan::Step;
use recordscope_core::table::{Rows, raw_schema};

use crate::scan::Gather;

/// Rows that any Arrow library can take.
#[pyclass(frozen, module = "recordscope._native")]
#[derive(Default)]
pub struct Table(Vec<RecordBatch>);

#[pymethods]
impl Table {
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The protocol lets a producer leave casting to the consumer.
        drop(requested_schema);
        let reader = RecordBatchIterator::new(self.0.clone().into_iter().map(Ok), raw_schema());
        let stream = FFI_ArrowArrayStream::new(Box::new(reader));
        PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
    }
}

impl Gather for Table {
    type Output = Rows;
    type Gathered = Self;

    fn add(&mut self, step: Step<Rows>) -> bool {
        self.0.extend(step.output.finish(&step.origin));
        false
    }

    fn take(&mut self) -> Self {
        std::mem::take(self)
    }
}
