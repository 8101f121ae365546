//! Opens a file, a folder or standard input.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use recordscope_core::api::{self, Error, Given, OpenOptions};
use recordscope_core::broker_files::{files_beside, is_brokers_file, is_segment_file};
use recordscope_core::log::{Log, is_neighbour};
use recordscope_core::options::at_least;
use recordscope_core::source::{self, ReadAt, ReadError, Source};
use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use crate::follow::reopener;
use crate::survey::survey;
use crate::throttle::Throttle;
use crate::{ClientConfig, Threads};

/// Anything that has been opened, with threads to read it.
pub type Input = api::Input<Threads>;

/// How much of the machine to use.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct HostOptions {
    /// The most threads to use; by default one for each core.
    pub threads: Option<u64>,
    /// Read at most this many bytes a second from files or a cluster, to spare a live broker.
    pub max_read_rate: Option<u64>,
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| ReadError { file: Some(path.display().to_string()), cause }.into()
}

/// Opens inputs. They are only ever read.
#[derive(Clone, Debug, Default)]
pub struct Opener {
    throttle: Throttle,
    threads: Threads,
    client: ClientConfig,
}

impl Opener {
    /// Fails if an option is zero.
    pub fn new(HostOptions { threads, max_read_rate }: HostOptions) -> Result<Self, Error> {
        at_least("threads", threads, 1)?;
        at_least("max_read_rate", max_read_rate, 1)?;
        let threads = threads.and_then(|count| NonZeroUsize::new(count.try_into().ok()?));
        let throttle = Throttle::new(max_read_rate.and_then(NonZeroU64::new));
        Ok(Self { throttle, threads: Threads::new(threads), client: ClientConfig::default() })
    }

    /// The same, with the settings for a cluster.
    pub fn connecting_by(self, client: ClientConfig) -> Self {
        Self { client, ..self }
    }

    /// Opens a file or a folder in any form, or a cluster by its `kafka://` URL.
    pub fn open(&self, path: &Path, options: &OpenOptions) -> Result<Input, Error> {
        #[cfg(feature = "cluster")]
        if crate::is_cluster(path) {
            return Ok(self.adopt(crate::cluster::open(
                path,
                &self.client,
                self.throttle.clone(),
                options,
            )?));
        }
        let metadata = fs::metadata(path).map_err(unreadable(path))?;
        let given = if metadata.is_dir() {
            let root = absolute(path);
            self.folder(&root, files_below(path, &root)?.into_iter().chain(files_about(&root)))
        } else {
            let file = File::open(path).map_err(unreadable(path))?;
            let name = path.file_name().unwrap_or_default().to_string_lossy().into();
            match metadata.is_file() {
                true => Given::File(self.file(name, absolute(path), &metadata), folder_of(path)),
                false => self.stream(file),
            }
        };
        Ok(self.open_at(path, given, options)?.reopened_by(reopener(self.clone(), absolute(path))))
    }

    /// Opens segments and folders as one folder, or one input in any form.
    pub fn open_all(&self, paths: &[PathBuf], options: &OpenOptions) -> Result<Input, Error> {
        let [first, _, ..] = paths else {
            return self.open(paths.first().map_or(Path::new(""), |it| it), options);
        };
        let (mut root, mut found, mut folders) =
            (absolute(first), BTreeMap::new(), BTreeSet::new());
        for given in paths {
            if given.to_string_lossy().contains("://") {
                return Err(Error::Invalid("a URL must be the only input; choose among a cluster's topics with the filters".into()));
            }
            let (path, metadata) =
                (absolute(given), fs::metadata(given).map_err(unreadable(given))?);
            let name = path.to_string_lossy();
            if !metadata.is_dir() && !is_segment_file(&name) && !is_brokers_file(&name) {
                return Err(Error::Invalid(format!(
                    "several inputs must be folders, or segments whose names end in .log, and {} is neither. Give it by itself; dumps can be joined with cat, and captures with mergecap",
                    given.display()
                )));
            }
            let folder = if metadata.is_dir() { &path } else { path.parent().unwrap_or(&path) };
            while !folder.starts_with(&root) && root.pop() {}
            folders.insert(folder.to_owned());
            match metadata.is_dir() {
                true => found.extend(files_below(given, &path)?),
                false => drop(found.insert(path, metadata)),
            }
        }
        // Below `root`, Kafka's own topics would be read as records, and not just as evidence.
        for folder in &folders {
            let is_checkpoint = |path: &Path| path.parent() == folder.parent();
            found.extend(files_about(folder).filter(|it| *folder == root || is_checkpoint(&it.0)));
        }
        self.open_at(&root, self.folder(&root, found), options)
    }

    /// The records of a file or a folder.
    pub fn open_log(&self, path: &Path) -> Result<Log, Error> {
        Ok(self.open(path, &OpenOptions::default())?.log().clone())
    }

    /// Opens what has no path. An archive's contents go to a temporary file that has no name.
    pub fn open_given(&self, given: Given, options: &OpenOptions) -> Result<Input, Error> {
        let mut options = options.clone();
        options.spool = Some(Arc::new(|| Ok(Box::new(tempfile::tempfile()?))));
        Ok(self.adopt(api::Input::open(given, &options)?))
    }

    /// Gives threads to an input that is open already.
    pub fn adopt(&self, input: api::Input) -> Input {
        let threads = self.threads.stalling(input.is_live());
        input.run_by(threads)
    }

    fn open_at(&self, path: &Path, given: Given, options: &OpenOptions) -> Result<Input, Error> {
        let input = self.open_given(given, options).map_err(|error| match error {
            Error::Read(error) => unreadable(path)(error.cause),
            other => other,
        })?;
        let (name, path) = (path.display().to_string(), absolute(path));
        Ok(input.surveyed_by(move |log| survey(&name, &path, log)))
    }

    /// Opens a file as bytes, whatever it holds.
    pub fn open_seekable(&self, path: &Path) -> io::Result<Arc<dyn ReadAt>> {
        // Asked first, because opening a pipe can block.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let (file, throttle) = (File::open(path)?, self.throttle.clone());
        Ok(Arc::new(SegmentFile { size: file.metadata()?.len(), file, throttle }))
    }

    /// Opens some of the files below `root` as one folder. Those that are gone are left out.
    pub fn open_files(
        &self,
        root: &Path,
        paths: &[String],
        options: &OpenOptions,
    ) -> Result<Input, Error> {
        let root = absolute(root);
        let mut files = Vec::new();
        for within in paths {
            let path = root.join(within);
            match fs::metadata(&path) {
                Ok(metadata) => files.push(self.file(within.clone(), path, &metadata)),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                Err(cause) => return Err(unreadable(&path)(cause)),
            }
        }
        self.open_at(&root, Given::Folder(Some(with_slashes(&root)), files), options)
    }

    /// Something that can be read only once, such as standard input.
    pub fn stream(&self, stream: impl Read + Send + 'static) -> Given {
        Given::stream(ThrottledStream { stream, throttle: self.throttle.clone() })
    }

    /// What lies beside `root` gets a name that starts with `../`.
    fn folder(&self, root: &Path, files: impl IntoIterator<Item = (PathBuf, Metadata)>) -> Given {
        let file = |(path, metadata): (PathBuf, Metadata)| {
            let beside =
                || Some(format!("../{}", with_slashes(path.strip_prefix(root.parent()?).ok()?)));
            let name = path.strip_prefix(root).ok().map(with_slashes).or_else(beside);
            self.file(name.unwrap_or_default(), path, &metadata)
        };
        Given::Folder(Some(with_slashes(root)), files.into_iter().map(file).collect())
    }

    /// `path` is absolute, because the working directory may change before a later scan.
    fn file(&self, name: String, path: PathBuf, metadata: &Metadata) -> source::File {
        let age = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let (path, throttle) = (path.into_boxed_path(), self.throttle.clone());
        source::File::new(name, metadata.len(), age.map(|age| age.as_millis() as i64), move || {
            let file = File::open(&path)?;
            Ok(Source::Seekable(Arc::new(SegmentFile {
                size: file.metadata()?.len(),
                file,
                throttle: throttle.clone(),
            })))
        })
    }
}

/// The files below `root`, with paths that start with `absolute`.
fn files_below(root: &Path, absolute: &Path) -> Result<Vec<(PathBuf, Metadata)>, Error> {
    // `lost+found` belongs to the file system, and only root may look into it.
    let is_wanted = |entry: &DirEntry| entry.depth() == 0 || entry.file_name() != "lost+found";
    let mut files = Vec::new();
    for entry in WalkDir::new(root).follow_links(true).into_iter().filter_entry(is_wanted) {
        match entry.and_then(|it| Ok((it.metadata()?, it))) {
            Ok((metadata, entry)) if metadata.is_file() => {
                let within = entry.path().strip_prefix(root).unwrap_or(entry.path());
                files.push((absolute.join(within), metadata));
            }
            Err(error) if !is_harmless(&error) => {
                let path = error.path().unwrap_or(root).to_owned();
                return Err(unreadable(&path)(error.into()));
            }
            _ => {}
        }
    }
    Ok(files)
}

/// The files beside a partition's folder that tell something about it.
fn files_about(folder: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> {
    let checkpoints =
        Vec::from_iter(files_beside(&with_slashes(folder)).map(|it| folder.with_file_name(it)));
    let parent = folder.parent().filter(|_| !checkpoints.is_empty());
    let neighbours = parent.into_iter().flat_map(neighbours_in);
    // One of Kafka's own topics is no neighbour of itself.
    let paths = checkpoints.into_iter().chain(neighbours.filter(move |it| !it.starts_with(folder)));
    paths.filter_map(|path| fs::metadata(&path).ok().filter(Metadata::is_file).map(|it| (path, it)))
}

/// A live broker deletes files while they are being listed. A link to a segment that leads nowhere
/// is another matter.
fn is_harmless(error: &walkdir::Error) -> bool {
    let is_segment_link =
        |path: &Path| path.is_symlink() && is_segment_file(&path.to_string_lossy());
    error.io_error().is_some_and(|cause| cause.kind() == io::ErrorKind::NotFound)
        && !error.path().is_some_and(is_segment_link)
}

pub(crate) fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    // Only `..` leaves a folder without a name of its own.
    if path.file_name().is_some() { path } else { path.canonicalize().unwrap_or(path) }
}

fn folder_of(file: &Path) -> Option<String> {
    Some(with_slashes(&absolute(absolute(file).parent()?)))
}

fn with_slashes(path: &Path) -> String {
    Vec::from_iter(path.iter().map(OsStr::to_string_lossy)).join("/")
}

/// The files of Kafka's own topics that may tell something about a partition in `directory`.
/// They are only evidence, so what cannot be listed is done without.
fn neighbours_in(directory: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries(directory).filter(|it| is_neighbour(&it.file_name().to_string_lossy()));
    folders.flat_map(move |folder| entries(&folder.path())).map(|file| file.path())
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
