//! An opened input.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::PayloadOptions;
use crate::error::Error;
use crate::log::{Form, Log, Reopen};
use crate::open::{self, Given, OpenOptions, Opened, Standalone};
use crate::ops::file::BrokerFile;
use crate::ops::verify::Subject;
use crate::options::{HeaderPairs, at_least, label};
use crate::payload::Decoding;
use crate::protocol::Api;
use crate::scan::{Executor, Filter, Sequential};

/// Anything that has been opened. It can be asked any number of questions, and is cheap to clone.
///
/// `E` does the work: the calling thread, or a host's threads.
#[derive(Clone)]
pub struct Input<E = Sequential> {
    pub(super) opened: Opened,
    pub(super) decoding: Decoding,
    /// Those of a lone payload's record.
    pub(super) headers: HeaderPairs,
    pub(super) is_typed: bool,
    /// Whether it is a pipe: it can be read only once, and a listing must not wait for more of it.
    pub(super) is_live: bool,
    pub(super) as_subject: Option<Arc<dyn Fn(Log) -> Subject + Send + Sync>>,
    pub(super) reopen: Option<Reopen>,
    pub(super) download: Option<Download>,
    pub(super) executor: E,
}

/// Gives one partition of a cluster as a folder.
pub type Download = Arc<dyn Fn(&Log) -> Result<Log, Error> + Send + Sync>;

impl Input {
    /// Tells what `given` is. Of a segment it reads the first batch; of an archive, the list of files.
    pub fn open(given: Given, options: &OpenOptions) -> Result<Self, Error> {
        check_api(options.api.as_deref())?;
        at_least("api_version", options.api_version, 0)?;
        at_least("max_batch_size", options.max_batch_size, 1)?;
        let is_live = matches!(given, Given::Stream(_));
        let input = Self::new(open::open(given, options)?, options.decoding.clone());
        Ok(Self { is_live, is_typed: options.is_typed, ..input })
    }

    /// Records that need no recognising, such as those that a client has polled.
    pub fn of_log(log: Log, decoding: Decoding) -> Self {
        Self::new(Opened::Log(log), decoding)
    }

    /// Bytes that are one key or value as they stand; `None` for null.
    pub fn of_payload(bytes: Option<Bytes>, decoding: Decoding) -> Self {
        Self::new(Opened::Payload(Standalone::of_bytes(bytes)), decoding)
    }

    fn new(opened: Opened, decoding: Decoding) -> Self {
        let (headers, is_typed, is_live, as_subject, reopen, download, executor) =
            Default::default();
        Self {
            opened,
            decoding,
            headers,
            is_typed,
            is_live,
            as_subject,
            reopen,
            download,
            executor,
        }
    }
}

impl<E: Executor> Input<E> {
    /// The same input, with `executor` to do the work.
    pub fn run_by<F>(self, executor: F) -> Input<F> {
        let Self {
            opened, decoding, headers, is_typed, is_live, as_subject, reopen, download, ..
        } = self;
        Input {
            opened,
            decoding,
            headers,
            is_typed,
            is_live,
            as_subject,
            reopen,
            download,
            executor,
        }
    }

    /// The same input with other schemas or decoding options.
    pub fn decoded_by(self, decoding: Decoding) -> Self {
        Self { decoding, ..self }
    }

    /// The same payload, with what is known of its record. A log's records have their own.
    pub fn in_record(self, PayloadOptions { headers }: PayloadOptions) -> Result<Self, Error> {
        if self.payload().is_none() && !headers.is_empty() {
            let problem =
                "headers can be given only for a lone payload; a log's records have their own";
            return Err(Error::Misuse(problem.into()));
        }
        Ok(Self { headers, ..self })
    }

    /// The same input, with what its host can add for `verify`: its name, locks and empty folders.
    pub fn surveyed_by(self, survey: impl Fn(Log) -> Subject + Send + Sync + 'static) -> Self {
        Self { as_subject: Some(Arc::new(survey)), ..self }
    }

    /// The same input, with its host's way to open its files again.
    pub fn reopened_by(self, reopen: Reopen) -> Self {
        Self { reopen: Some(reopen), ..self }
    }

    /// The same cluster, with its host's way to serve the commands that read a partition several times.
    pub fn downloaded_by(self, download: Download) -> Self {
        Self { download: Some(download), ..self }
    }

    /// The same input, whose listings go on with what a broker appends, and never end. A pipe is
    /// followed anyway.
    pub fn followed(&self) -> Result<Self, Error> {
        let log = self.records_log()?;
        match &self.reopen {
            _ if self.is_live => Ok(self.clone()),
            Some(reopen) if log.form().is_empty() && !log.has_record_sets() => {
                Ok(self.with_log(log.followed(reopen.clone())))
            }
            _ => Err(Error::Invalid(format!(
                "{} takes the path of a segment, of a partition's folder or of a log directory. For several partitions, give their log directory and choose among them; for anything else that grows, give a pipe",
                label("follow")
            ))),
        }
    }

    /// Whether it is a pipe, whose next bytes may be long in coming.
    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// The same input with another view of its records, such as a copy of a stream.
    pub fn with_log(&self, log: Log) -> Self {
        Self { opened: Opened::Log(log), ..self.clone() }
    }

    /// The batches that start within `bytes` of the segment `file`, which may be in any replica.
    pub fn slice(&self, file: &str, bytes: Range<u64>) -> Option<Self> {
        let (log, slice) = (self.log(), |log: &Log| log.slice(file, bytes.clone()));
        let in_replica = || log.partitions(&Filter::default()).iter().find_map(slice);
        slice(log).or_else(in_replica).map(|log| self.with_log(log))
    }

    /// Its records. A lone payload has none, which a scan reports.
    pub fn log(&self) -> &Log {
        self.opened.as_log()
    }

    /// The one key or value that it is, if it is no log.
    pub fn payload(&self) -> Option<&Standalone> {
        if let Opened::Payload(payload) = &self.opened { Some(payload) } else { None }
    }

    /// Its schemas and decoding options.
    pub fn decoding(&self) -> &Decoding {
        &self.decoding
    }

    /// The layers that were taken off it, outermost first, in words.
    pub fn layers(&self) -> Option<String> {
        Form::describe(self.log().form())
    }

    /// The small file of a broker's that it is. Inlining keeps their readers out of the reading engine.
    #[inline(always)]
    pub(super) fn broker_file(&self) -> Option<BrokerFile> {
        if cfg!(feature = "complete") { BrokerFile::of(self.log()) } else { None }
    }

    /// The log, for a command that needs `what` of a broker's disk.
    pub(super) fn stored_log(&self, what: &str) -> Result<&Log, Error> {
        match self.log().is_cluster() {
            true => Err(Error::Invalid(format!(
                "this needs {what}, which a cluster does not give; give a broker's folder"
            ))),
            false => self.records_log(),
        }
    }

    /// The log, for a command that needs records.
    pub(super) fn records_log(&self) -> Result<&Log, Error> {
        match self.payload().filter(|payload| payload.is_named) {
            None => Ok(self.log()),
            Some(_) => Err(Error::Invalid(
                "a lone payload has no batches; use explain, bytes or reframe".into(),
            )),
        }
    }
}

/// The table of APIs stays out of the reading engine.
pub(super) fn check_api(name: Option<&str>) -> Result<(), Error> {
    match name.filter(|name| cfg!(feature = "complete") && Api::from_name(name).is_none()) {
        None => Ok(()),
        Some(name) => Err(Error::Invalid(format!(
            "{}: Kafka has no such API as `{name}`; write a name such as produce, fetch or offset-commit",
            label("api")
        ))),
    }
}
