//! Arrow's C interfaces, in the capsules that Python's libraries pass to each other.

use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::{ArrowError, Schema, SchemaRef};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use recordscope_core::text::escape;

use crate::errors::value_error;

pub fn schema_capsule<'py>(py: Python<'py>, schema: &Schema) -> PyResult<Bound<'py, PyCapsule>> {
    let schema = FFI_ArrowSchema::try_from(schema).map_err(value_error)?;
    PyCapsule::new_with_value(py, schema, c"arrow_schema")
}

/// `next` is called by the consumer, on any thread and perhaps without the GIL.
pub fn stream_capsule(
    py: Python<'_>,
    schema: SchemaRef,
    mut next: impl FnMut() -> Result<Option<RecordBatch>, String> + Send + 'static,
) -> PyResult<Bound<'_, PyCapsule>> {
    let chunks = std::iter::from_fn(move || {
        // A panic must not unwind into C.
        let result = catch_unwind(AssertUnwindSafe(&mut next));
        let result = result.unwrap_or_else(|_| Err("recordscope panicked".into()));
        let failure = |text: String| ArrowError::ExternalError(escape(&text).into_owned().into());
        result.map_err(failure).transpose()
    });
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(chunks, schema)));
    PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
}

#[expect(unsafe_code, reason = "a capsule holds a C pointer")]
pub fn import_schema(object: &Bound<'_, PyAny>) -> PyResult<SchemaRef> {
    let export = object.getattr("__arrow_c_schema__").map_err(|_| {
        PyTypeError::new_err("schema is an Arrow schema, such as a pyarrow.Schema or another table")
    })?;
    let capsule = export.call0()?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(c"arrow_schema"))?;
    // SAFETY: by the protocol, a capsule of this name holds an ArrowSchema for as long as it lives.
    let schema = unsafe { pointer.cast::<FFI_ArrowSchema>().as_ref() };
    Ok(Schema::try_from(schema).map_err(value_error)?.into())
}

#[expect(unsafe_code, reason = "a capsule holds a C pointer")]
pub fn import_stream(object: &Bound<'_, PyAny>) -> PyResult<RecordBatchStreamReader> {
    let capsule = object.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: by the protocol, a capsule of this name holds an ArrowArrayStream, which a consumer
    // moves out and marks as released. `from_raw` does both.
    unsafe { RecordBatchStreamReader::from_raw(pointer.as_ptr().cast()) }.map_err(value_error)
}
