//! Files that Python has listed: the matches of a glob, or the objects under a URL.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use recordscope_core::api::{Error, Given, OpenOptions};
use recordscope_core::broker_files;
use recordscope_core::source::{File, ReadAt, Source};
use recordscope_native::{Input, Opener};

use crate::source::fill;

/// `recordscope._listing.Listing`.
#[derive(FromPyObject)]
pub struct Listing {
    root: String,
    /// Each one's path below `root`, its size, and when it was last written.
    files: Vec<(String, u64, Option<i64>)>,
    is_folder: bool,
    /// `read(path, position, size)`; `None` for files of this machine.
    read: Option<Py<PyAny>>,
}

impl Listing {
    pub fn is_remote(&self) -> bool {
        self.read.is_some()
    }

    pub fn open(self, opener: &Opener, options: &OpenOptions) -> Result<Input, Error> {
        let Some(read) = self.read.map(Arc::new) else {
            let paths = Vec::from_iter(self.files.into_iter().map(|file| file.0));
            let root = PathBuf::from(self.root);
            return match &paths[..] {
                [path] if !self.is_folder => opener.open(&root.join(path), options),
                _ => opener.open_files(&root, &paths, options),
            };
        };
        let mut files = Vec::from_iter(self.files.into_iter().map(|(path, size, modified)| {
            let object = Arc::new(Object { path: path.clone(), size, read: read.clone() });
            File::new(path, size, modified, move || Ok(Source::Seekable(object.clone()))).remote()
        }));
        let given = match files.pop_if(|_| !self.is_folder) {
            Some(file) => Given::File(file, Some(self.root)),
            None => Given::Folder(Some(self.root), files),
        };
        opener.open_given(given, options)
    }
}

struct Object {
    path: String,
    size: u64,
    read: Arc<Py<PyAny>>,
}

impl ReadAt for Object {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let arguments = (&self.path, position, buffer.len());
        Python::attach(|py| {
            let read = self.read.bind(py).call1(arguments).and_then(|block| fill(buffer, &block));
            read.map_err(|raised| match io::Error::from(raised) {
                // The core would try again for ever.
                error if error.kind() == ErrorKind::Interrupted => io::Error::other(error),
                error => error,
            })
        })
    }
}

/// The names of the files in a folder's parent that are about it.
#[pyfunction]
pub fn files_beside(folder: &str) -> Vec<&'static str> {
    broker_files::files_beside(folder).collect()
}
