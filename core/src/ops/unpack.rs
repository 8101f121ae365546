//! The files inside a compressed file or an archive, for a host that reads them many times.

use std::io::Read;
use std::sync::Arc;

use super::salvage::Chunk;
use crate::error::Error;
use crate::log::{Form, Log};
use crate::open::reader;
use crate::scan::Step;
use crate::source::{ReadError, Segment};
use crate::task::Task;

const CHUNK_SIZE: u64 = 1 << 20;

/// Gives the files in chunks. Its report says whether they can stand in for the input: they cannot
/// if anything was wrong with the layers around them.
pub struct Unpacking {
    log: Log,
    unread: std::vec::IntoIter<(String, Segment)>,
    current: Option<(Arc<str>, Box<dyn Read + Send>)>,
    size: u64,
}

impl Unpacking {
    /// `None` if reading `log` decompresses nothing, or if its files would be read differently.
    pub fn new(log: &Log) -> Option<Self> {
        let is_undone = |form: &Form| {
            matches!(form, Form::Gzip | Form::Zstd | Form::Tar | Form::Zip) || form.is_envelope()
        };
        (log.is_packed() && log.compressed_files().is_empty() && log.form().iter().all(is_undone))
            .then(|| Self {
                log: log.clone(),
                unread: log.files_with_whole_paths().into_iter(),
                current: None,
                size: 0,
            })
    }
}

impl Task for Unpacking {
    type Output = Chunk;
    type Report = bool;

    fn step(&mut self) -> Result<Option<Step<Chunk>>, Error> {
        let failure = |path: &str, cause| ReadError { file: Some(path.into()), cause };
        let (file, mut source) = match self.current.take() {
            Some(current) => current,
            None => {
                let Some((path, segment)) = self.unread.next() else { return Ok(None) };
                let source = (segment.open)().map_err(|cause| failure(&path, cause))?;
                (path.into(), reader(source))
            }
        };
        let mut bytes = Vec::new();
        let read = source.by_ref().take(CHUNK_SIZE).read_to_end(&mut bytes);
        let length = read.map_err(|cause| failure(&file, cause))? as u64;
        self.current = (length == CHUNK_SIZE).then(|| (file.clone(), source));
        self.size += length;
        Ok(Some(Step::at(self.size, Chunk { file, bytes: bytes.into() })))
    }

    fn report(self: Box<Self>) -> bool {
        self.log.wrapping_findings().is_empty()
    }
}
