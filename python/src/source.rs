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

impl Reader {
    fn fill(&mut self, py: Python<'_>, buffer: &mut [u8]) -> PyResult<usize> {
        let block = self.read_at.bind(py).call1((self.position, buffer.len()))?;
        let block: &[u8] = block.extract()?;
        let room = buffer.get_mut(..block.len()).ok_or_else(|| {
            PyValueError::new_err("the file object's read() returned more than it was asked for")
        })?;
        room.copy_from_slice(block);
        self.position += block.len() as u64;
        Ok(block.len())
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Python::attach(|py| self.fill(py, buffer)).map_err(io::Error::other)
    }
}
