//! Where an output is written before it gets its name.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::TempPath;

#[derive(Debug)]
pub(crate) enum Staging {
    /// A file in no folder, which vanishes even if the process is killed.
    #[cfg(target_os = "linux")]
    Unnamed,
    /// A hidden file, which is removed on drop.
    Hidden(TempPath),
}

impl Staging {
    /// A new file on `target`'s file system. As for any new file, the umask decides who may read it.
    pub fn beside(target: &Path) -> io::Result<(File, Self)> {
        #[cfg(target_os = "linux")]
        if let Some(file) = unnamed::create(folder_of(target)) {
            return Ok((file, Self::Unnamed));
        }
        hidden_beside(target, |path| File::create_new(path))
            .map(|(file, path)| (file, Self::Hidden(path)))
    }

    /// Waits until `file` is on the disk, and then names it `target` in one step.
    pub fn publish(self, file: &File, target: &Path, overwrite: bool) -> io::Result<()> {
        file.sync_all()?;
        let hidden = match self {
            // A link cannot replace a file, but a rename can.
            #[cfg(target_os = "linux")]
            Self::Unnamed => hidden_beside(target, |path| unnamed::link(file, path))?.1,
            Self::Hidden(path) => path,
        };
        Ok(if overwrite { hidden.persist(target) } else { hidden.persist_noclobber(target) }?)
    }
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(Path::new("."))
}

fn hidden_beside<T>(
    target: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    Ok(tempfile::Builder::new()
        .prefix(".recordscope-")
        .suffix(".part")
        .make_in(folder_of(target), create)?
        .into_parts())
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// `None` if the file system has no such files, or there is no `/proc` to link it through.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from(0o666)).ok()?);
        handle_of(&file).exists().then_some(file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle_of(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle_of(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}
