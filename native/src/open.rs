//! Opens a file, a folder or standard input.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use recordscope_core::input::{Log, is_live_folder, is_segment_file};
use recordscope_core::source::{Origin, ReadAt, Segment, Source};
use walkdir::WalkDir;

use crate::throttle::Throttle;

/// An input could not be opened.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", path.display())]
#[non_exhaustive]
pub struct OpenError {
    /// The file or folder at fault.
    pub path: PathBuf,
    /// What went wrong.
    pub cause: io::Error,
}

impl OpenError {
    fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self { path: path.into(), cause }
    }
}

/// Opens inputs. They are only ever read.
#[derive(Clone, Debug, Default)]
pub struct Opener {
    throttle: Throttle,
}

impl Opener {
    /// Reads at most this many bytes a second, to spare a live broker's disk.
    pub fn with_max_read_rate(rate: Option<NonZeroU64>) -> Self {
        Self { throttle: Throttle::new(rate) }
    }

    /// Opens a segment, or every `.log` file below a folder.
    pub fn open(&self, path: &Path) -> Result<Log, OpenError> {
        let metadata = fs::metadata(path).map_err(OpenError::at(path))?;
        if metadata.is_dir() {
            return self.open_folder(path);
        }
        let file = File::open(path).map_err(OpenError::at(path))?;
        if !metadata.is_file() {
            return Ok(self.open_stream(file));
        }
        let origin = Origin::new(
            path.file_name().unwrap_or_default().to_string_lossy(),
            folder_name(path).as_deref(),
        );
        Ok(Log::from_segment(self.segment(path, origin, metadata.len())))
    }

    /// Opens something that can be read only once, such as standard input.
    pub fn open_stream(&self, stream: impl Read + Send + 'static) -> Log {
        Log::from_stream(
            Origin::default(),
            ThrottledStream { stream, throttle: self.throttle.clone() },
        )
    }

    fn open_folder(&self, root: &Path) -> Result<Log, OpenError> {
        let is_wanted = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            // `lost+found` belongs to the file system, and only root may look into it.
            entry.depth() == 0 || is_live_folder(&name) && name != "lost+found"
        };
        let mut segments = Vec::new();
        for entry in WalkDir::new(root).follow_links(true).into_iter().filter_entry(is_wanted) {
            let failure = |error: walkdir::Error| OpenError {
                path: error.path().unwrap_or(root).into(),
                cause: error.into(),
            };
            let entry = entry.map_err(failure)?;
            if entry.file_type().is_file() && is_segment_file(&entry.file_name().to_string_lossy())
            {
                let parts: Vec<_> = entry
                    .path()
                    .strip_prefix(root)
                    .unwrap_or(entry.path())
                    .iter()
                    .map(OsStr::to_string_lossy)
                    .collect();
                let origin = Origin::new(parts.join("/"), folder_name(entry.path()).as_deref());
                segments.push(self.segment(
                    entry.path(),
                    origin,
                    entry.metadata().map_err(failure)?.len(),
                ));
            }
        }
        if segments.is_empty() {
            let problem = "the folder holds no .log file; give a partition's folder, or the one that log.dirs names";
            return Err(OpenError::at(root)(io::Error::new(io::ErrorKind::NotFound, problem)));
        }
        Ok(Log::from_folder(segments))
    }

    fn segment(&self, path: &Path, origin: Origin, size: u64) -> Segment {
        // Absolute, because the working directory may change before a later scan.
        let (path, throttle) =
            (std::path::absolute(path).unwrap_or_else(|_| path.into()), self.throttle.clone());
        Segment::new(origin, Some(size), move || {
            let file = File::open(&path)?;
            Ok(Source::Seekable(Arc::new(SegmentFile {
                size: file.metadata()?.len(),
                file,
                throttle: throttle.clone(),
            })))
        })
    }
}

fn folder_name(file: &Path) -> Option<String> {
    let folder = std::path::absolute(file).ok()?.parent()?.to_owned();
    // Only `..` leaves a folder without a name of its own.
    let folder = if folder.file_name().is_some() { folder } else { folder.canonicalize().ok()? };
    Some(folder.file_name()?.to_string_lossy().into())
}

/// Read by position and never mapped: a live broker truncates its files, which would kill a
/// process that had them mapped.
struct SegmentFile {
    file: File,
    size: u64,
    throttle: Throttle,
}

impl ReadAt for SegmentFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(&self.file, buffer, position)?;
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(&self.file, buffer, position)?;
        self.throttle.pay(read);
        Ok(read)
    }
}

struct ThrottledStream<R> {
    stream: R,
    throttle: Throttle,
}

impl<R: Read> Read for ThrottledStream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer).inspect(|&read| self.throttle.pay(read))
    }
}
