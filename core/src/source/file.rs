//! A file of a folder or an archive.

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;

use super::{Origin, ReadAt, ReadError, Segment, Source, read_exactly};
use crate::limits::MAX_HELD_SIZE;
use crate::text::Size;

/// A file that is opened only when it is read, so that few are open at once. Cheap to clone.
#[derive(Clone)]
pub struct File {
    path: Arc<str>,
    size: u64,
    modified: Option<i64>,
    is_remote: bool,
    open: Arc<dyn Fn() -> io::Result<Source> + Send + Sync>,
}

impl File {
    /// `path` is relative to the input, with `/` between its parts. `modified` is in milliseconds
    /// since 1970. `open` is called for each read, and fails with `NotFound` once the file is gone.
    pub fn new(
        path: impl Into<Arc<str>>,
        size: u64,
        modified: Option<i64>,
        open: impl Fn() -> io::Result<Source> + Send + Sync + 'static,
    ) -> Self {
        Self { path: path.into(), size, modified, is_remote: false, open: Arc::new(open) }
    }

    /// The same, where each read is a request over a network.
    pub fn remote(self) -> Self {
        Self { is_remote: true, ..self }
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.is_remote
    }

    /// A file in memory.
    pub fn from_bytes(
        path: impl Into<Arc<str>>,
        modified: Option<i64>,
        bytes: impl Into<Bytes>,
    ) -> Self {
        let bytes = bytes.into();
        Self::new(path, bytes.len() as u64, modified, move || Ok(Source::Memory(bytes.clone())))
    }

    /// Its path within the input.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its size when it was listed.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// When it was last written, in milliseconds since 1970.
    pub fn modified(&self) -> Option<i64> {
        self.modified
    }

    /// Everything before the last `/`; empty at the top.
    pub(crate) fn folder(&self) -> &str {
        split_path(&self.path).0
    }

    pub(crate) fn renamed(&self, path: &str) -> Self {
        Self { path: path.into(), ..self.clone() }
    }

    pub(crate) fn name(&self) -> &str {
        split_path(&self.path).1
    }

    pub(crate) fn of_segment(segment: &Segment) -> Self {
        let path = segment.origin.file.as_deref().unwrap_or_default().into();
        let (size, open) = (segment.size.unwrap_or(0), segment.open.clone());
        Self { path, size, modified: None, is_remote: false, open }
    }

    pub(crate) fn modified_at(self, modified: Option<i64>) -> Self {
        Self { modified, ..self }
    }

    pub(crate) fn segment(&self, origin: impl Into<Arc<Origin>>) -> Segment {
        Segment { origin: origin.into(), size: Some(self.size), open: self.open.clone() }
    }

    pub(crate) fn open(&self) -> Result<Source, ReadError> {
        (self.open)().map_err(|cause| self.failure(cause))
    }

    /// What can only be streamed is read into memory.
    pub(crate) fn open_seekable(&self) -> Result<Arc<dyn ReadAt>, ReadError> {
        match self.open()? {
            Source::Seekable(file) => Ok(file),
            other => Ok(Arc::new(read_whole(other).map_err(|cause| self.failure(cause))?)),
        }
    }

    /// All its bytes.
    pub(crate) fn read(&self) -> Result<Bytes, ReadError> {
        read_whole(self.open()?).map_err(|cause| self.failure(cause))
    }

    pub(crate) fn failure(&self, cause: io::Error) -> ReadError {
        ReadError { file: (!self.path.is_empty()).then(|| self.path.to_string()), cause }
    }
}

/// The folder, which is empty at the top, and the name.
pub(crate) fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub(crate) fn read_whole(source: Source) -> io::Result<Bytes> {
    let limit = MAX_HELD_SIZE as u64;
    let too_large = || {
        io::Error::other(format!("it would have to be held in memory, and is over {}", Size(limit)))
    };
    let mut bytes = Vec::new();
    match source {
        Source::Memory(bytes) => return Ok(bytes),
        Source::Seekable(file) if file.size() > limit => return Err(too_large()),
        Source::Seekable(file) => {
            bytes.resize(file.size() as usize, 0);
            read_exactly(file.as_ref(), 0, &mut bytes)?;
        }
        Source::Stream(stream) => drop(stream.take(limit + 1).read_to_end(&mut bytes)?),
    }
    if bytes.len() > MAX_HELD_SIZE { Err(too_large()) } else { Ok(bytes.into()) }
}
