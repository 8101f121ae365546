//! Makes a pipe readable more than once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Mutex, PoisonError};

use recordscope_core::log::Log;
use recordscope_core::source::ReadAt;

/// The same log, with a stream copied to a temporary file that has no name.
pub(crate) fn spool(log: &Log) -> io::Result<Log> {
    log.stored_by(|stream| {
        let mut file = tempfile::tempfile()?;
        io::copy(stream, &mut file)?;
        Spooled::of(file)
    })
}

pub(crate) struct Spooled {
    file: Mutex<File>,
    size: u64,
}

impl Spooled {
    pub fn of(file: File) -> io::Result<Self> {
        Ok(Self { size: file.metadata()?.len(), file: file.into() })
    }
}

impl ReadAt for Spooled {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(position))?;
        file.read(buffer)
    }
}
