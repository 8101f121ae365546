//! The one way in: tells by its content what an input is, and takes off the layers around it.
//!
//! ```
//! use recordscope_core::log::Form;
//! use recordscope_core::open::{Given, Input, OpenOptions, open};
//!
//! let text = Given::bytes("value=<Buffer 00 00 00 00 07 02>");
//! let Input::Payload(lone) = open(text, &OpenOptions::default())? else { panic!() };
//! assert_eq!((lone.form(), lone.bytes()), (&[Form::Hex][..], &[0, 0, 0, 0, 7, 2][..]));
//! # Ok::<(), recordscope_core::source::ReadError>(())
//! ```

mod container;
mod envelope;
mod evidence;
mod head;
mod layers;
mod messages;
mod paste;
mod standalone;

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;

pub use container::Spool;
pub use standalone::Standalone;

use crate::log::{Form, Log};
use crate::payload::Decoding;
use crate::scan::ReadOptions;
use crate::source::{File, Origin, ReadError, Segment};

/// What a host has to open.
#[non_exhaustive]
pub enum Given {
    /// Bytes that are no file of a folder: in memory, in a stream or behind a callback.
    Segment(Segment),
    /// A file, and the name of the folder that it lies in.
    File(File, Option<String>),
    /// A folder's own path, or its end, and all its files, as [`Log::from_files`] takes them.
    Folder(Option<String>, Vec<File>),
}

impl Given {
    /// Bytes or text in memory.
    pub fn bytes(bytes: impl Into<Bytes>) -> Self {
        Self::Segment(Segment::of_bytes(Origin::default(), bytes.into()))
    }

    /// Something that can be read only once.
    pub fn stream(stream: impl Read + Send + 'static) -> Self {
        Self::Segment(Segment::of_stream(Origin::default(), stream))
    }
}

/// How to open an input.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// What the outermost layers are, whatever they look like. The rest are recognised.
    pub kinds: Vec<Form>,
    /// The API of a lone response, which does not name it, such as `fetch`.
    pub api: Option<String>,
    /// Its version.
    pub api_version: Option<i16>,
    /// How a log is read.
    pub read: ReadOptions,
    /// Its schemas settle between the readings of a text.
    pub decoding: Decoding,
    /// Whether an envelope with just one record opens as a payload, and not as a log.
    pub prefers_payload: bool,
    /// Makes a nameless temporary file for the contents of an archive. Without it they go to memory.
    pub spool: Option<Arc<NewSpool>>,
    /// Is told how many bytes of an archive have been unpacked. An error stops the work.
    pub on_progress: Option<Arc<dyn Fn(u64) -> io::Result<()> + Send + Sync>>,
}

type NewSpool = dyn Fn() -> io::Result<Box<dyn Spool>> + Send + Sync;

/// What an input turned out to be.
pub enum Input {
    /// Anything with records: batches, a folder, a capture or an envelope.
    Log(Log),
    /// One key or value, or an error message: whatever is small and nothing else.
    Payload(Standalone),
}

impl Input {
    /// The layers that were taken off, outermost first. Raw bytes have none.
    pub fn form(&self) -> &[Form] {
        self.log_or_bytes().form()
    }

    /// `None` for a payload.
    pub fn log(&self) -> Option<&Log> {
        if let Self::Log(log) = self { Some(log) } else { None }
    }

    /// For a question about records. A scan of a payload reports that it has no batches.
    pub fn into_log(self) -> Log {
        self.log_or_bytes().clone()
    }

    fn log_or_bytes(&self) -> &Log {
        match self {
            Self::Log(log) => log,
            Self::Payload(lone) => &lone.as_log,
        }
    }
}

/// Opens anything. Of a segment it reads the first batch; of an archive, the list of its files.
///
/// Text that can be read in two ways is an error of the kind `InvalidData`.
pub fn open(given: Given, options: &OpenOptions) -> Result<Input, ReadError> {
    layers::Peeler::new(options).open(given)
}

fn invalid(problem: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem.into())
}
