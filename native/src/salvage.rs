//! Puts the files of a salvage on the disk: all of them, or none.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use recordscope_core::ops::salvage::Chunk;
use tempfile::TempDir;

use crate::output::{OutputError, lies_in};

/// Collects the files in a hidden folder beside the output, which is removed on drop.
#[derive(Debug)]
pub struct SalvageOutput {
    path: PathBuf,
    /// `None` if `path` is a folder.
    segment_name: Option<String>,
    overwrite: bool,
    staging: TempDir,
    current: Option<(Arc<str>, File)>,
}

impl SalvageOutput {
    /// The output is a folder for a partition, or if `path` is one or ends with a slash. Then it
    /// must be new or empty. Otherwise it is a segment, which `overwrite` allows to exist.
    pub fn create(
        path: &Path,
        input: &Path,
        is_partition: bool,
        overwrite: bool,
    ) -> Result<Self, OutputError> {
        let failure = |cause| OutputError::Io(path.into(), cause);
        let is_folder = is_partition
            || path.is_dir()
            || path.to_string_lossy().ends_with(std::path::is_separator);
        let target =
            fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(failure)?;
        let nearest = target.ancestors().find(|place| place.exists()).unwrap_or(&target);
        let nearest = nearest.canonicalize().map_err(failure)?;
        if lies_in(&nearest, input) {
            return Err(OutputError::IsInput(path.into()));
        }
        if log_directory_of(input).is_some_and(|directory| lies_in(&nearest, &directory)) {
            let problem = "it is in the broker's log directory, where nothing is ever written";
            return Err(failure(io::Error::other(problem)));
        }
        let is_empty_folder = fs::read_dir(&target).is_ok_and(|mut all| all.next().is_none());
        match fs::metadata(&target) {
            Ok(_) if is_folder && !is_empty_folder => {
                return Err(failure(io::Error::other(
                    "it exists already; name a new or an empty folder",
                )));
            }
            Ok(other) if !is_folder && !other.is_file() => {
                return Err(failure(io::Error::other("it is not a regular file")));
            }
            Ok(_) if !is_folder && !overwrite => return Err(OutputError::Exists(path.into())),
            _ => {}
        }
        let near = if nearest == target { nearest.parent().unwrap_or(&nearest) } else { &nearest };
        let staging =
            tempfile::Builder::new().prefix(".recordscope-").suffix(".part").tempdir_in(near);
        let name = target.file_name().filter(|_| !is_folder).map(|it| it.to_string_lossy().into());
        Ok(Self {
            staging: staging.map_err(failure)?,
            path: target,
            segment_name: name,
            overwrite,
            current: None,
        })
    }

    /// The name to give `SalvageOptions`.
    pub fn segment_name(&self) -> Option<&str> {
        self.segment_name.as_deref()
    }

    /// Appends a chunk to its file.
    pub fn write(&mut self, chunk: &Chunk) -> Result<(), OutputError> {
        self.try_write(chunk).map_err(|cause| OutputError::Io(self.path.clone(), cause))
    }

    fn try_write(&mut self, chunk: &Chunk) -> io::Result<()> {
        if let Some((_, finished)) = self.current.take_if(|(name, _)| *name != chunk.file) {
            finished.sync_all()?;
        }
        let (_, file) = match &mut self.current {
            Some(current) => current,
            none => none.insert((
                chunk.file.clone(),
                File::create_new(self.staging.path().join(&*chunk.file))?,
            )),
        };
        file.write_all(&chunk.bytes)
    }

    /// Makes the output appear, once all of it is on the disk.
    pub fn commit(mut self) -> Result<(), OutputError> {
        let failure = |cause| OutputError::Io(self.path.clone(), cause);
        self.current.take().map_or(Ok(()), |(_, file)| file.sync_all()).map_err(failure)?;
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder).map_err(failure)?;
        let Some(segment) = &self.segment_name else {
            fs::rename(self.staging.path(), &self.path).map_err(failure)?;
            self.staging.disable_cleanup(true);
            return Ok(());
        };
        let entries =
            fs::read_dir(self.staging.path()).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut names: Vec<_> =
            entries.map_err(failure)?.iter().map(fs::DirEntry::file_name).collect();
        // The segment comes last, so that it is never there without its indexes.
        names.sort_by_key(|name| name == segment.as_str());
        let taken = names.iter().map(|name| folder.join(name)).find(|path| path.exists());
        if let Some(taken) = taken.filter(|_| !self.overwrite) {
            return Err(OutputError::Exists(taken));
        }
        let publish = |name| fs::rename(self.staging.path().join(name), folder.join(name));
        names.iter().try_for_each(publish).map_err(failure)
    }
}

/// The one that holds a partition's folder, or a segment's partition.
fn log_directory_of(input: &Path) -> Option<PathBuf> {
    let input = input.canonicalize().ok()?;
    let directory = input.ancestors().nth(if input.is_dir() { 1 } else { 2 })?;
    directory.join("meta.properties").exists().then(|| directory.into())
}
