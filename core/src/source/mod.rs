//! Where bytes come from. The core opens nothing itself: a host hands it a [`Source`].

mod call;
mod file;
mod turns;
mod window;

use std::any::Any;
use std::io::{self, Read};
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use crate::finding::Finding;

pub use call::Call;
pub use file::File;
pub(crate) use file::{read_whole, split_path};
use turns::Turn;
pub(crate) use turns::Turns;
pub(crate) use window::{Window, read_exactly};

/// Bytes that can be read at any position, such as a file.
pub trait ReadAt: Send + Sync {
    /// The number of bytes to read. What is appended later is left alone.
    fn size(&self) -> u64;

    /// Reads some of the bytes at `position`, and returns how many; 0 means that there are none.
    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize>;
}

impl ReadAt for Bytes {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let rest = usize::try_from(position).ok().and_then(|position| self.get(position..));
        rest.unwrap_or_default().read(buffer)
    }
}

/// The bytes of one segment, opened for one scan.
#[non_exhaustive]
pub enum Source {
    /// Already in memory: read without a copy.
    Memory(Bytes),
    /// Read in blocks.
    Seekable(Arc<dyn ReadAt>),
    /// Read once, front to back.
    Stream(Box<dyn Read + Send>),
}

/// The name of a segment, and the partition that it belongs to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// The file's name, or its path within the folder that was opened.
    pub file: Option<String>,
    /// The topic, if the folder's name tells it.
    pub topic: Option<String>,
    /// The partition, if the folder's name tells it.
    pub partition: Option<i32>,
    /// The call that carried the records, if they were on the wire.
    pub call: Option<Box<Call>>,
    /// Whether the records' offsets are unknown, as after a produce without an answer. They are
    /// then numbered from 0, and shown as null.
    pub lacks_offsets: bool,
    /// Where the records are of several partitions, in which case `partition` is `None`. Only a job
    /// that asks gets such an origin.
    pub(crate) turns: Option<Arc<[Turn]>>,
    pub(crate) attachment: Attachment,
}

/// What a later module sends along with an origin. It is no part of the origin's identity.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attachment(pub Option<Arc<dyn Any + Send + Sync>>);

impl PartialEq for Attachment {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Attachment {}

impl Origin {
    /// Its record at `offset`, as an example of a finding.
    #[cfg(feature = "complete")]
    pub(crate) fn example(&self, offset: i64, text: String) -> crate::finding::cases::Example {
        let (partition, offset) = (self.partition, (!self.lacks_offsets).then_some(offset));
        crate::finding::cases::Example { partition, offset, text, file: self.file.clone() }
    }

    /// The error with which a broker refused the records, such as `NOT_LEADER_OR_FOLLOWER`.
    pub fn refusal(&self) -> Option<&'static str> {
        self.call.as_ref()?.refusal
    }
}

/// A run of batches that can be opened when its turn comes, so that few files are open at once.
#[derive(Clone)]
pub struct Segment {
    pub(crate) origin: Arc<Origin>,
    pub(crate) size: Option<u64>,
    pub(crate) open: Arc<dyn Fn() -> io::Result<Source> + Send + Sync>,
}

impl Segment {
    /// `open` is called once for each scan. `size` serves only to show progress.
    pub fn new(
        origin: Origin,
        size: Option<u64>,
        open: impl Fn() -> io::Result<Source> + Send + Sync + 'static,
    ) -> Self {
        Self { origin: Arc::new(origin), size, open: Arc::new(open) }
    }

    pub(crate) fn of_bytes(origin: impl Into<Arc<Origin>>, bytes: Bytes) -> Self {
        let size = Some(bytes.len() as u64);
        Self {
            origin: origin.into(),
            size,
            open: Arc::new(move || Ok(Source::Memory(bytes.clone()))),
        }
    }

    pub(crate) fn of_stream(origin: Origin, stream: impl Read + Send + 'static) -> Self {
        let unread = Mutex::new(Some(Source::Stream(Box::new(stream))));
        Self::new(origin, None, move || {
            let source = unread.lock().ok().and_then(|mut unread| unread.take());
            source.ok_or_else(|| {
                io::Error::other(
                    "a stream can be read only once; save it to a file to read it again",
                )
            })
        })
    }
}

/// The host could not deliver a segment's bytes.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", file.as_deref().unwrap_or("the input"))]
pub struct ReadError {
    /// The segment's name.
    pub file: Option<String>,
    /// What the host reported.
    pub cause: io::Error,
}

impl ReadError {
    /// Fails if the finding says that a segment shrank under the scan. A listing goes on after
    /// that, but a file that was being written would stop half-way and look whole.
    pub fn if_shrunk(finding: Option<&Finding>) -> Result<(), Self> {
        let Some(finding) = finding.filter(|it| it.has_shrunk) else { return Ok(()) };
        let problem = "it shrank while it was being read; copy it, and read the copy";
        Err(Self { file: finding.file.clone(), cause: io::Error::other(problem) })
    }
}
