//! zip: `rawzip` reads the directory at its end. A member is unpacked when it is first read.

use std::io::{self, ErrorKind, Read};
use std::sync::{Arc, OnceLock};

use rawzip::time::{UtcDateTime, ZipDateTimeKind};
use rawzip::{CompressionMethod, ZipLocator};

use super::growth::bomb;
use super::store::Patchwork;
use super::{Store, stream, tidy};
use crate::codec::zstd_reader;
use crate::log::Wrapping;
use crate::open::head::Reader;
use crate::open::invalid;
use crate::source::{File, ReadAt, Segment, Source};

struct Archive(Arc<dyn ReadAt>);

impl rawzip::ReaderAt for Archive {
    fn read_at(&self, buffer: &mut [u8], position: u64) -> io::Result<usize> {
        if position < self.0.size() { self.0.read_at(position, buffer) } else { Ok(0) }
    }
}

pub(super) fn list(
    archive: &Segment,
    store: &Store,
    wrapping: &mut Wrapping,
) -> io::Result<Vec<File>> {
    let whole = store.seekable((archive.open)()?)?;
    let damaged = |error: rawzip::Error| {
        invalid(format!(
            "the zip archive is cut short or damaged ({error}); copy it again, or rescue its files with `zip -FF`"
        ))
    };
    let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let directory =
        ZipLocator::new().locate_in_reader(Archive(whole.clone()), &mut buffer, whole.size());
    let directory = directory.map_err(|(_, error)| damaged(error))?;
    let (mut entries, mut files) = (directory.entries(&mut buffer), Vec::new());
    let mut unclaimed = whole.size();
    while let Some(entry) = entries.next_entry().map_err(damaged)? {
        let name = entry.file_path();
        if entry.is_dir() || entry.mode().is_symlink() || name.as_bytes().ends_with(b"\\") {
            continue;
        }
        let (path, method) = (tidy(name.as_bytes()), entry.compression_method());
        if entry.flags().is_encrypted() {
            return Err(invalid(
                "the zip archive is encrypted; unpack it with its password, and give what is inside",
            ));
        }
        let (start, end) =
            directory.get_entry(entry.wayfinder()).map_err(damaged)?.compressed_data_range();
        let stored: Arc<dyn ReadAt> =
            Arc::new(Patchwork::slice(&whole, start, end.saturating_sub(start)));
        unclaimed =
            unclaimed.checked_sub(stored.size()).ok_or_else(|| bomb("its files overlap"))?;
        let (found, kept, crc) = (Arc::new(OnceLock::new()), OnceLock::new(), entry.crc32());
        wrapping.breaks.push(found.clone());
        let (subject, origin, keeper) =
            (format!("In the zip archive, {path}"), archive.origin.clone(), store.clone());
        let open = move || {
            if method == CompressionMethod::STORE {
                return Ok(stored.clone());
            } else if let Some(kept) = kept.get() {
                return Ok(Arc::clone(kept));
            }
            let decoder = Box::new(Checked(flate2::CrcReader::new(decoder(method, &stored)?), crc));
            let unpacked = keeper.keep(&mut stream::tolerant(
                decoder,
                subject.clone(),
                origin.clone(),
                found.clone(),
                keeper.allowance(),
            ))?;
            Ok(kept.get_or_init(|| Arc::new(unpacked) as Arc<dyn ReadAt>).clone())
        };
        files.push(store.member(
            path,
            entry.uncompressed_size_hint(),
            milliseconds(entry.last_modified()),
            open,
        )?);
    }
    Ok(files)
}

fn decoder(method: CompressionMethod, stored: &Arc<dyn ReadAt>) -> io::Result<Reader> {
    let input = stream::buffered(Source::Seekable(stored.clone()));
    match method {
        CompressionMethod::DEFLATE => Ok(Box::new(flate2::bufread::DeflateDecoder::new(input))),
        CompressionMethod::ZSTD => Ok(Box::new(zstd_reader(input))),
        _ => {
            let name = method.name().unwrap_or("an unknown method");
            Err(invalid(format!(
                "the zip archive compresses it with {name}; unpack that, and give what is inside"
            )))
        }
    }
}

/// Without a time zone, the time is taken for UTC.
fn milliseconds(time: ZipDateTimeKind) -> Option<i64> {
    let (date, clock) =
        ((time.year(), time.month(), time.day()), (time.hour(), time.minute(), time.second()));
    let seconds =
        UtcDateTime::from_components(date.0, date.1, date.2, clock.0, clock.1, clock.2, 0)?
            .to_unix();
    Some(seconds * 1000 + i64::from(time.nanosecond() / 1_000_000))
}

/// Fails at the end of the data unless its CRC-32 is this one.
struct Checked(flate2::CrcReader<Reader>, u32);

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() && self.0.crc().sum() != self.1 => {
                Err(io::Error::new(ErrorKind::InvalidData, "its checksum is wrong"))
            }
            read => Ok(read),
        }
    }
}
