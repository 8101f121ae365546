//! Keeps what can be unpacked only once, so that it can be read in any order. Zeros take no room.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use bytes::Bytes;

use super::growth::Allowance;
use crate::limits::{MAX_ARCHIVE_LISTING, MAX_UNPACKED_IN_MEMORY};
use crate::log::{Form, Wrapping};
use crate::open::head::reader;
use crate::open::{OpenOptions, invalid};
use crate::source::{File, ReadAt, Segment, Source};
use crate::text::Size;

const BLOCK: usize = 256 << 10;
/// Fewer zeros than this are not worth a hole.
pub(super) const PAGE: usize = 4 << 10;
/// A small archive needs no temporary file, which a container may have no place for.
const BEFORE_SPOOLING: u64 = 4 << 20;

pub(super) fn is_blank(page: &[u8]) -> bool {
    page == &[0; PAGE][..page.len()]
}

/// A temporary file. It starts empty.
pub trait Spool: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> Spool for T {}

/// Pieces of other sources, with zeros between them.
#[derive(Default)]
pub(super) struct Patchwork {
    pub size: u64,
    /// In order.
    pub patches: Vec<Patch>,
}

pub(super) struct Patch {
    pub start: u64,
    pub length: u64,
    pub source: Arc<dyn ReadAt>,
    /// Where in `source` it starts.
    pub at: u64,
}

impl Patchwork {
    /// As much of a range as `source` has.
    pub fn slice(source: &Arc<dyn ReadAt>, at: u64, length: u64) -> Self {
        let length = length.min(source.size().saturating_sub(at));
        Self { size: length, patches: vec![Patch { start: 0, length, source: source.clone(), at }] }
    }
}

impl ReadAt for Patchwork {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let patch =
            self.patches.get(self.patches.partition_point(|it| it.start + it.length <= position));
        let room = buffer.len() as u64;
        let until = |end: u64| end.min(self.size).saturating_sub(position).min(room) as usize;
        match patch {
            Some(patch) if patch.start <= position => {
                let buffer = &mut buffer[..until(patch.start + patch.length)];
                patch.source.read_at(patch.at + (position - patch.start), buffer)
            }
            next => {
                let length = until(next.map_or(self.size, |next| next.start));
                buffer[..length].fill(0);
                Ok(length)
            }
        }
    }
}

struct Spooled {
    file: Mutex<Box<dyn Spool>>,
    size: AtomicU64,
}

impl Spooled {
    fn at<T>(
        &self,
        place: SeekFrom,
        act: impl FnOnce(&mut dyn Spool, u64) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut file =
            self.file.lock().map_err(|_| io::Error::other("the temporary file is unusable"))?;
        let position = file.seek(place)?;
        act(file.as_mut(), position)
    }

    /// Returns where the bytes start.
    fn append(&self, bytes: &[u8]) -> io::Result<u64> {
        self.at(SeekFrom::End(0), |file, position| {
            file.write_all(bytes)?;
            self.size.store(position + bytes.len() as u64, Relaxed);
            Ok(position)
        })
    }
}

impl ReadAt for Spooled {
    fn size(&self) -> u64 {
        self.size.load(Relaxed)
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.at(SeekFrom::Start(position), |file, _| file.read(buffer))
    }
}

/// One for each opened input. Cheap to clone.
#[derive(Clone)]
pub(in crate::open) struct Store(Arc<Shared>);

struct Shared {
    options: OpenOptions,
    spooled: OnceLock<Arc<Spooled>>,
    allowance: Arc<Allowance>,
    kept: AtomicU64,
    listing: AtomicU64,
    unpacked: AtomicU64,
}

impl Store {
    pub fn new(options: &OpenOptions) -> Self {
        let [kept, listing, unpacked] = Default::default();
        Self(Arc::new(Shared {
            options: options.clone(),
            spooled: OnceLock::new(),
            allowance: Arc::default(),
            kept,
            listing,
            unpacked,
        }))
    }

    pub(super) fn allowance(&self) -> Arc<Allowance> {
        self.0.allowance.clone()
    }

    /// A compressed file or an archive that is about to be opened inside `wrapping`.
    pub fn counted_if_outermost(&self, packed: &Segment, wrapping: &Wrapping) -> Segment {
        let is_packing =
            |form: &Form| matches!(form, Form::Gzip | Form::Zstd | Form::Tar | Form::Zip);
        match wrapping.form.iter().any(is_packing) {
            true => packed.clone(),
            false => self.0.allowance.earned_by(packed),
        }
    }

    /// Accounts for memory that lists files or their holes.
    pub(super) fn charge(&self, bytes: usize) -> io::Result<()> {
        if self.0.listing.fetch_add(bytes as u64, Relaxed) <= MAX_ARCHIVE_LISTING {
            return Ok(());
        }
        let limit = Size(MAX_ARCHIVE_LISTING);
        Err(invalid(format!(
            "the list of the archive's files takes more than {limit}; unpack it, and give the folder"
        )))
    }

    /// A file that `open` delivers when it is read.
    pub(super) fn member(
        &self,
        path: String,
        size: u64,
        modified: Option<i64>,
        open: impl Fn() -> io::Result<Arc<dyn ReadAt>> + Send + Sync + 'static,
    ) -> io::Result<File> {
        self.charge(512 + 2 * path.len())?;
        Ok(File::new(path, size, modified, move || open().map(Source::Seekable)))
    }

    /// Reads all of `segment` now, to learn its size.
    pub fn file(&self, segment: &Segment, modified: Option<i64>) -> io::Result<File> {
        let kept = self.seekable((segment.open)()?)?;
        self.member(
            segment.origin.file.clone().unwrap_or_default(),
            kept.size(),
            modified,
            move || Ok(kept.clone()),
        )
    }

    pub(super) fn seekable(&self, source: Source) -> io::Result<Arc<dyn ReadAt>> {
        Ok(match source {
            Source::Memory(bytes) => Arc::new(bytes),
            Source::Seekable(file) => file,
            stream => Arc::new(self.keep(&mut reader(stream))?),
        })
    }

    pub(super) fn keep(&self, stream: &mut dyn Read) -> io::Result<Patchwork> {
        let (mut kept, mut block, mut was_spooled) = (Patchwork::default(), Vec::new(), false);
        loop {
            block.clear();
            let length = stream.take(BLOCK as u64).read_to_end(&mut block)?;
            let last_page = block.chunks(PAGE).rposition(|page| !is_blank(page));
            let data = &block[..last_page.map_or(0, |page| length.min((page + 1) * PAGE))];
            if !data.is_empty() {
                let (patch, is_spooled) = self.put(data, kept.size)?;
                let is_next = |last: &&mut Patch| {
                    last.start + last.length == patch.start && last.at + last.length == patch.at
                };
                match kept.patches.last_mut().filter(is_next).filter(|_| was_spooled) {
                    Some(last) => last.length += patch.length,
                    None => self.charge(size_of::<Patch>()).map(|()| kept.patches.push(patch))?,
                }
                was_spooled = is_spooled;
            }
            kept.size += length as u64;
            let unpacked = self.0.unpacked.fetch_add(length as u64, Relaxed);
            self.0
                .options
                .on_progress
                .iter()
                .try_for_each(|tell| tell(unpacked + length as u64))?;
            if length < BLOCK {
                return Ok(kept);
            }
        }
    }

    /// Also says whether the bytes went to the temporary file.
    fn put(&self, data: &[u8], start: u64) -> io::Result<(Patch, bool)> {
        let length = data.len() as u64;
        let total = self.0.kept.fetch_add(length, Relaxed) + length;
        if let Some(make) = self.0.options.spool.as_ref().filter(|_| total > BEFORE_SPOOLING) {
            let explain = |cause: io::Error| {
                io::Error::other(format!(
                    "its contents need a temporary file, which fails: {cause}; set TMPDIR to a folder with room"
                ))
            };
            let spooled = match self.0.spooled.get() {
                Some(spooled) => spooled,
                None => {
                    let file = Mutex::new(make().map_err(explain)?);
                    self.0.spooled.get_or_init(|| Arc::new(Spooled { file, size: 0.into() }))
                }
            };
            let at = spooled.append(data).map_err(explain)?;
            return Ok((Patch { start, length, source: spooled.clone(), at }, true));
        }
        if total > MAX_UNPACKED_IN_MEMORY {
            let limit = Size(MAX_UNPACKED_IN_MEMORY);
            return Err(invalid(format!(
                "its contents take more than {limit} of memory; unpack it, or use the command line"
            )));
        }
        Ok((Patch { start, length, source: Arc::new(Bytes::copy_from_slice(data)), at: 0 }, false))
    }
}
