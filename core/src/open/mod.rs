//! The one way in: tells by its content what an input is, and takes off the layers around it.

mod console;
mod container;
mod envelope;
mod evidence;
mod head;
mod layers;
mod literal;
mod messages;
mod paste;
mod signature;
mod standalone;
mod tar_header;

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

pub use container::Spool;
#[cfg(feature = "complete")]
pub(crate) use head::reader;
pub use standalone::Standalone;

use crate::log::{Form, Log};
use crate::options::Names;
use crate::payload::Decoding;
use crate::scan::ReadOptions;
use crate::source::{File, Origin, ReadError, Segment};

/// What a host has to open.
pub enum Given {
    /// Bytes that are no file of a folder: in memory, or behind a callback.
    Segment(Segment),
    /// A pipe, or something else that can be read only once.
    Stream(Box<dyn Read + Send>),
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
        Self::Stream(Box::new(stream))
    }
}

/// How to open an input.
#[derive(Clone, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct OpenOptions {
    /// What the outermost layers are, whatever they look like, such as `hex` or `batches`.
    #[serde(rename = "as", deserialize_with = "forms")]
    #[cfg_attr(feature = "schemars", schemars(with = "Names"))]
    pub kinds: Vec<Form>,
    /// The API of a lone response, which does not name it, such as `fetch`.
    pub api: Option<String>,
    /// The version of a lone response. By default it is inferred.
    pub api_version: Option<i16>,
    /// Read a batch whose checksum is wrong, with a warning, instead of skipping it.
    pub ignore_crc: bool,
    /// The most bytes that one batch may take, stored or decompressed. The default is 256 MiB.
    pub max_batch_size: Option<u64>,
    /// Its schemas settle between the readings of a text, and decode the input.
    #[serde(skip)]
    pub decoding: Decoding,
    /// Whether an envelope with just one record opens as a payload, and not as a log.
    #[serde(skip)]
    pub prefers_payload: bool,
    /// Whether a person typed it, so that text with no bytes in it is taken for an error message.
    #[serde(skip)]
    pub is_typed: bool,
    /// Makes a nameless temporary file for the contents of an archive. Without it they go to memory.
    #[serde(skip)]
    pub spool: Option<Arc<NewSpool>>,
    /// Is told how many bytes of an archive have been unpacked. An error stops the work.
    #[serde(skip)]
    pub on_progress: Option<Arc<dyn Fn(u64) -> io::Result<()> + Send + Sync>>,
}

type NewSpool = dyn Fn() -> io::Result<Box<dyn Spool>> + Send + Sync;

fn forms<'de, D: Deserializer<'de>>(given: D) -> Result<Vec<Form>, D::Error> {
    Names::deserialize(given)?.iter().map(|name| name.parse().map_err(D::Error::custom)).collect()
}

impl OpenOptions {
    /// Those of them that bear on reading batches.
    pub fn reading(&self) -> ReadOptions {
        let defaults = ReadOptions { ignore_crc: self.ignore_crc, ..ReadOptions::default() };
        let limit = self.max_batch_size.map(|size| size.try_into().unwrap_or(usize::MAX));
        ReadOptions { max_batch_size: limit.unwrap_or(defaults.max_batch_size), ..defaults }
    }
}

/// What an input turned out to be.
#[derive(Clone)]
pub enum Opened {
    /// Anything with records: batches, a folder, a capture or an envelope.
    Log(Log),
    /// One key or value, or an error message: whatever is small and nothing else.
    Payload(Standalone),
}

impl Opened {
    /// For a question about records. A scan of a payload reports that it has no batches.
    pub fn as_log(&self) -> &Log {
        match self {
            Self::Log(log) => log,
            Self::Payload(payload) => &payload.as_log,
        }
    }
}

/// Opens anything. Of a segment it reads the first batch; of an archive, the list of its files.
///
/// Text that can be read in two ways is an error of the kind `InvalidData`.
pub fn open(given: Given, options: &OpenOptions) -> Result<Opened, ReadError> {
    layers::Peeler::new(options).open(given)
}

fn invalid(problem: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem.into())
}
