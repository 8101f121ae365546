//! Holds any number of files without a name, so that a killed process leaves none of them.
//!
//! Each takes a descriptor while there are some to spare. The others follow one another in one
//! shared file, and are copied out of it at the end.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use recordscope_core::broker_files::is_segment_file;

use crate::audience::Mode;
use crate::temporary::Temporary;
use crate::unnamed;

/// The last descriptors go only to segments, which cost the most to copy.
const KEPT_FOR_SEGMENTS: u64 = 400;

#[derive(Debug)]
pub(crate) struct Stash {
    /// On the output's file system.
    folder: PathBuf,
    files: Vec<(Arc<str>, Place)>,
    shared: File,
    /// How many more files may take a descriptor.
    descriptors: u64,
}

#[derive(Debug)]
enum Place {
    Own(File),
    /// In the shared file, up to the next one there.
    Shared {
        start: u64,
        mode: Mode,
    },
}

impl Stash {
    pub fn new(folder: &Path) -> io::Result<Self> {
        // An open file outlives its name.
        let (shared, _) = Temporary::make_in(folder, |path| Mode::PRIVATE.create_file(path))?;
        // The other half is for the inputs, and for the rest of the process.
        let descriptors = unnamed::spare_descriptors() / 2;
        Ok(Self { folder: folder.into(), files: Vec::new(), shared, descriptors })
    }

    /// The folder in which its files are created.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// In the order of writing.
    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.files.iter().map(|(name, _)| &**name)
    }

    /// Ends the last file, and starts another.
    pub fn begin(&mut self, name: Arc<str>, mode: Mode) -> io::Result<()> {
        self.sync_last()?;
        let reserved = if is_segment_file(&name) { 0 } else { KEPT_FOR_SEGMENTS };
        let own = (self.descriptors > reserved).then(|| unnamed::create(&self.folder, mode));
        let place = match own.flatten() {
            Some(file) => {
                self.descriptors -= 1;
                Place::Own(file)
            }
            None => Place::Shared { start: self.shared.stream_position()?, mode },
        };
        self.files.push((name, place));
        Ok(())
    }

    /// Appends to the last file.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self.files.last_mut() {
            Some((_, Place::Own(file))) => file.write_all(bytes),
            _ => self.shared.write_all(bytes),
        }
    }

    fn sync_last(&self) -> io::Result<()> {
        match self.files.last() {
            Some((_, Place::Own(file))) => file.sync_all(),
            _ => Ok(()),
        }
    }

    /// Puts all the files on the disk, in a hidden folder.
    pub fn unpack(mut self, mode: Mode) -> io::Result<Temporary> {
        self.sync_last()?;
        let ((), hidden) = Temporary::make_in(&self.folder, |path| mode.create_folder(path))?;
        // From the end, so that the shared file shrinks as the copies grow.
        for (name, place) in self.files.iter().rev() {
            if let Some((folder, _)) = name.rsplit_once('/') {
                hidden.hold(|it| std::fs::create_dir_all(it.join(folder)))?;
            }
            match *place {
                Place::Own(ref file) => hidden.hold(|it| unnamed::link(file, &it.join(&**name)))?,
                Place::Shared { start, mode } => {
                    let mut file = hidden.hold(|it| mode.create_file(&it.join(&**name)))?;
                    self.shared.seek(SeekFrom::Start(start))?;
                    io::copy(&mut self.shared, &mut file)?;
                    file.sync_all()?;
                    self.shared.set_len(start)?;
                }
            }
        }
        Ok(hidden)
    }
}
