//! Inputs that are made of files: a folder, an archive, or one file by itself.

use std::sync::Arc;

use super::Log;
use crate::partition::Directory;
use crate::source::{File, Origin};

impl Log {
    /// A folder or an archive, with all its files. `name` is the folder's own, which tells the
    /// topic and partition of the segments at its top. The checkpoints beside a partition's folder
    /// have paths that start with `../`.
    ///
    /// The offset checkpoints are read at once.
    pub fn from_files(name: Option<&str>, files: Vec<File>) -> Self {
        let directory = Directory::new(name, files);
        let segments = directory.partitions.iter().flat_map(|partition| &partition.segments);
        let log = Self::from_folder(segments.map(|files| files.segment()).collect());
        Self { directory: Some(Arc::new(directory)), ..log }
    }

    /// One file, taken by itself, that lies in a folder called `folder`.
    pub fn from_file(file: File, folder: Option<&str>) -> Self {
        let origin = Arc::new(Origin::new(file.path(), folder));
        let log = Self::from_segment(file.segment(origin.clone()));
        Self { directory: Some(Arc::new(Directory::of_file(file, origin))), ..log }
    }

    /// Every file, leftovers too, by folder and name. Bytes and streams have none.
    pub fn files(&self) -> &[File] {
        self.directory().map_or(&[], |directory| &directory.files)
    }

    pub(crate) fn directory(&self) -> Option<&Directory> {
        self.directory.as_deref()
    }
}
