//! Files in no folder, which vanish even if the process is killed, and can be given a name later.
//! Only Linux has them.

pub(crate) use system::{create, link, spare_descriptors};

#[cfg(target_os = "linux")]
mod system {
    use std::fs::{self, File};
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, OFlags};
    use rustix::process::{Resource, getrlimit};

    use crate::audience::Mode;

    const HANDLES: &str = "/proc/self/fd";

    /// `None` if the file system has no such files, or there is no `/proc` to link it through.
    pub fn create(folder: &Path, mode: Mode) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, mode.of_files().into()).ok()?);
        handle_of(&file).exists().then_some(file)
    }

    /// Fails if `path` exists.
    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle_of(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    /// How many more files the process may open.
    pub fn spare_descriptors() -> u64 {
        let open = fs::read_dir(HANDLES).map_or(u64::MAX, |all| all.count() as u64);
        getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).saturating_sub(open)
    }

    fn handle_of(file: &File) -> PathBuf {
        format!("{HANDLES}/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    use crate::audience::Mode;

    pub fn create(_folder: &Path, _mode: Mode) -> Option<File> {
        None
    }

    pub fn link(_file: &File, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn spare_descriptors() -> u64 {
        0
    }
}
