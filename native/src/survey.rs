//! What only the file system knows about a log directory: its lock, and its folders without files.

use std::fs;
use std::path::Path;

use recordscope_core::log::Log;
use recordscope_core::ops::verify::Subject;

/// Looks at the log directories of `log`, which was opened from `path`. No lock is taken.
pub(crate) fn survey(name: &str, path: &Path, log: Log) -> Subject {
    let mut subject = Subject::new(name, log);
    for directory in subject.log_directories() {
        let folder = path.join(&directory);
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.path().is_dir()) {
            subject.add_folder(&directory, &entry.file_name().to_string_lossy());
        }
        if let Some(holder) = holder_of(&folder.join(".lock")) {
            subject.add_lock(&directory, holder.process_id);
        }
    }
    subject
}

struct Holder {
    /// Unknown for a process in another container or on another host.
    process_id: Option<u32>,
}

/// Linux's list comes first: closing the file would release a lock of this very process.
#[cfg(unix)]
fn holder_of(lock: &Path) -> Option<Holder> {
    use rustix::process::{Flock, FlockType, fcntl_getlk};

    let metadata = fs::metadata(lock).ok().filter(fs::Metadata::is_file)?;
    listed_holder(&metadata).or_else(|| {
        let file = fs::File::open(lock).ok()?;
        let held = fcntl_getlk(&file, &Flock::from(FlockType::WriteLock)).ok()??;
        Some(Holder {
            process_id: held.pid.and_then(|id| id.as_raw_nonzero().get().try_into().ok()),
        })
    })
}

/// A line reads like `1: POSIX  ADVISORY  WRITE 4242 fe:01:5366108 0 EOF`.
#[cfg(unix)]
fn listed_holder(lock: &fs::Metadata) -> Option<Holder> {
    use std::os::unix::fs::MetadataExt;

    let device = lock.dev() as rustix::fs::Dev;
    let (major, minor) = (rustix::fs::major(device), rustix::fs::minor(device));
    let identity = format!("{major:02x}:{minor:02x}:{}", lock.ino());
    fs::read_to_string("/proc/locks").ok()?.lines().find_map(|line| {
        let words: Vec<_> = line.split_whitespace().collect();
        let [_, _, _, _, process, file, ..] = words[..] else { return None };
        (file == identity).then(|| Holder { process_id: process.parse().ok().filter(|&id| id > 0) })
    })
}

/// On Windows, a locked file cannot be read.
#[cfg(not(unix))]
fn holder_of(lock: &Path) -> Option<Holder> {
    const ERROR_LOCK_VIOLATION: i32 = 33;
    let error = fs::read(lock).err()?;
    (error.raw_os_error() == Some(ERROR_LOCK_VIOLATION)).then_some(Holder { process_id: None })
}
