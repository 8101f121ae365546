//! Puts the files of one output on the disk: all of them, or none.

use std::path::{Path, PathBuf};
use std::{fs, io};

use recordscope_core::ops::salvage::Chunk;

use crate::audience::Mode;
use crate::guard;
use crate::inputs::Inputs;
use crate::output::{OutputError, names_folder};
use crate::staging::folder_of;
use crate::stash::Stash;

/// The files have no names until [`OutputFiles::commit`]. Dropping it before that removes them.
#[derive(Debug)]
pub struct OutputFiles {
    path: PathBuf,
    /// `None` if `path` is a folder.
    segment_name: Option<String>,
    overwrite: bool,
    inputs: Inputs,
    mode: Mode,
    stash: Stash,
}

impl OutputFiles {
    /// The output is a folder if it must be, or if `path` is one or ends with a slash. Then it
    /// must be new or empty. Otherwise it is a segment, which `overwrite` allows to exist.
    /// `inputs` count as for [`OutputFile::create`](crate::OutputFile::create).
    pub fn create(
        path: &Path,
        inputs: &[&Path],
        is_folder: bool,
        overwrite: bool,
    ) -> Result<Self, OutputError> {
        let failure = |cause| OutputError::Io(path.into(), cause);
        let (is_folder, inputs) = (is_folder || names_folder(path), Inputs::list(inputs));
        let target = guard::admit(path, &inputs)?;
        let is_empty_folder = fs::read_dir(&target).is_ok_and(|mut all| all.next().is_none());
        match fs::metadata(&target).or_else(|_| fs::metadata(path)) {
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
        let near = target.ancestors().skip(1).find(|place| place.exists()).unwrap_or(&target);
        let name = target.file_name().filter(|_| !is_folder).map(|it| it.to_string_lossy().into());
        Ok(Self {
            mode: Mode::of(&target, near, &inputs).map_err(failure)?,
            stash: Stash::new(near).map_err(failure)?,
            path: target,
            segment_name: name,
            overwrite,
            inputs,
        })
    }

    /// The name to give `SalvageOptions`.
    pub fn segment_name(&self) -> Option<&str> {
        self.segment_name.as_deref()
    }

    /// Appends a chunk to its file.
    pub fn write(&mut self, chunk: &Chunk) -> Result<(), OutputError> {
        let failure = |cause| OutputError::Io(self.path.clone(), cause);
        if self.stash.names().next_back() != Some(&chunk.file) {
            let mut mode = self.mode;
            // A segment's indexes are outputs of their own, beside it.
            if self.segment_name.is_some() {
                let path = self.path.with_file_name(&*chunk.file);
                guard::admit(&path, &self.inputs)?;
                mode = Mode::of(&path, self.stash.folder(), &self.inputs).map_err(failure)?;
            }
            self.stash.begin(chunk.file.clone(), mode).map_err(failure)?;
        }
        self.stash.write(&chunk.bytes).map_err(failure)
    }

    /// Makes the output appear, once all of it is on the disk.
    pub fn commit(self) -> Result<(), OutputError> {
        let failure = |cause| OutputError::Io(self.path.clone(), cause);
        let folder = folder_of(&self.path);
        let mut names = Vec::from_iter(self.stash.names().map(String::from));
        if let Some(segment) = &self.segment_name {
            // The segment comes last, so that it is never there without its indexes.
            names.sort_by_key(|name| name == segment);
            let taken = names.iter().map(|name| folder.join(name)).find(|path| path.exists());
            if let Some(taken) = taken.filter(|_| !self.overwrite) {
                return Err(OutputError::Exists(taken));
            }
        }
        let publish = |hidden: &Path| {
            fs::create_dir_all(folder)?;
            match self.segment_name {
                None => fs::rename(hidden, &self.path),
                Some(_) => {
                    names.iter().try_for_each(|it| fs::rename(hidden.join(it), folder.join(it)))
                }
            }
        };
        self.stash.unpack(self.mode).and_then(|hidden| hidden.hold(publish)).map_err(failure)
    }
}
