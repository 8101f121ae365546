//! Where an output file is written before it gets its name.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::TempPath;

use crate::audience::Mode;
use crate::temporary::Temporary;
use crate::unnamed;

#[derive(Debug)]
pub(crate) enum Staging {
    Unnamed,
    Hidden(Temporary),
}

impl Staging {
    /// A new file on `target`'s file system.
    pub fn beside(target: &Path, mode: Mode) -> io::Result<(File, Self)> {
        if let Some(file) = unnamed::create(folder_of(target), mode) {
            return Ok((file, Self::Unnamed));
        }
        let (file, hidden) = Temporary::make_in(folder_of(target), |path| mode.create_file(path))?;
        Ok((file, Self::Hidden(hidden)))
    }

    /// Waits until `file` is on the disk, and then names it `target` in one step.
    pub fn publish(self, file: &File, target: &Path, overwrite: bool) -> io::Result<()> {
        file.sync_all()?;
        let hidden = match self {
            Self::Unnamed if !overwrite => return unnamed::link(file, target),
            // A link cannot replace a file, but a rename can.
            Self::Unnamed => Temporary::make_in(folder_of(target), |it| unnamed::link(file, it))?.1,
            Self::Hidden(hidden) => hidden,
        };
        hidden.hold(|path| {
            let path = TempPath::try_from_path(path)?;
            Ok(if overwrite { path.persist(target) } else { path.persist_noclobber(target) }?)
        })
    }
}

pub(crate) fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}
