//! Bytes that only Python code can deliver.

use std::io::{self, Read};
use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use recordscope_core::source::{Origin, Segment, Source};

/// `read_at(position, size)` returns at most `size` bytes, and none at the end.
///
/// Each scan reads front to back: a file object may be a decompressor, for which finding the size
/// or seeking backward means reading everything.
pub fn segment(read_at: Py<PyAny>) -> Segment {
    let read_at = Arc::new(read_at);
    Segment::new(Origin::default(), None, move || {
        Ok(Source::Stream(Box::new(Reader { read_at: read_at.clone(), position: 0 })))
    })
}

struct Reader {
    read_at: Arc<Py<PyAny>>,
    position: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let arguments = (self.position, buffer.len());
        let read = Python::attach(|py| fill(buffer, &self.read_at.bind(py).call1(arguments)?));
        read.inspect(|&read| self.position += read as u64).map_err(io::Error::other)
    }
}

/// Copies the `bytes` that a Python function has read, and returns their length.
pub fn fill(buffer: &mut [u8], block: &Bound<'_, PyAny>) -> PyResult<usize> {
    let block: &[u8] = block.extract()?;
    let room = buffer.get_mut(..block.len()).ok_or_else(|| {
        PyValueError::new_err("the file object's read() returned more than it was asked for")
    })?;
    room.copy_from_slice(block);
    Ok(block.len())
}
