//! tar: for each file a header of 512 bytes, then its data, padded to the same size.
//!
//! | At | Bytes | Field (numbers are octal text, or big-endian after a set high bit) |
//! |---|---|---|
//! | 0 | 100 | name |
//! | 124, 136 | 12 | size; time of the last change, in seconds |
//! | 148 | 8 | sum of the header's bytes, with spaces in place of this field |
//! | 156 | 1 | type: `0` file, `1` hard link, `S` sparse file; `L`, `K` and `x` describe the next |
//! | 157 | 100 | the target of a link |
//! | 257 | 6 | `ustar` |
//! | 345 | 155 | POSIX: the start of the name |
//! | 386, 482, 483 | 96, 1, 12 | GNU: four starts and lengths of data; whether more follow; real size |

use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::Arc;

use super::store::{Patch, Patchwork};
use super::{Store, broken, tidy};
use crate::limits::{MAX_ARCHIVE_HEADER, MAX_SPARSE_SIZE};
use crate::log::Wrapping;
use crate::open::head::Reader;
use crate::source::{File, ReadAt, Segment, Source, read_exactly};

pub(in crate::open) const BLOCK: usize = 512;

pub(in crate::open) fn is_tar(start: &[u8]) -> bool {
    start.get(..BLOCK).is_some_and(|header| {
        let sum: u64 = header[..148]
            .iter()
            .chain(&[b' '; 8])
            .chain(&header[156..])
            .map(|&byte| u64::from(byte))
            .sum();
        number(&header[148..156]) == Some(sum) && number(&header[124..136]).is_some()
    })
}

fn number(field: &[u8]) -> Option<u64> {
    if field.first() == Some(&0x80) {
        return field[1..]
            .iter()
            .try_fold(0u64, |sum, &byte| sum.checked_mul(256)?.checked_add(byte.into()));
    }
    u64::from_str_radix(str::from_utf8(until_nul(field)).ok()?.trim(), 8).ok()
}

fn until_nul(field: &[u8]) -> &[u8] {
    field.split(|&byte| byte == 0).next().unwrap_or_default()
}

enum Medium {
    /// Its members stay in it.
    File(Arc<dyn ReadAt>),
    /// Its members go to the store.
    Stream(Reader),
}

/// The archive from front to back.
struct Tape<'a> {
    medium: Medium,
    position: u64,
    store: &'a Store,
}

impl Tape<'_> {
    /// Fewer bytes only at the end.
    fn read(&mut self, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match &mut self.medium {
            Medium::File(file) => {
                bytes.resize(length.min(file.size().saturating_sub(self.position)) as usize, 0);
                read_exactly(file.as_ref(), self.position, &mut bytes)?;
            }
            Medium::Stream(stream) => drop(stream.take(length).read_to_end(&mut bytes)?),
        }
        self.position += bytes.len() as u64;
        Ok(bytes)
    }

    fn take(&mut self, length: u64) -> io::Result<Arc<dyn ReadAt>> {
        let data = match &mut self.medium {
            Medium::File(file) => Patchwork::slice(file, self.position, length),
            Medium::Stream(stream) => self.store.keep(&mut stream.take(length))?,
        };
        self.position += data.size;
        Ok(Arc::new(data))
    }

    fn skip_padding(&mut self) -> io::Result<()> {
        self.read(self.position.next_multiple_of(BLOCK as u64) - self.position).map(drop)
    }
}

/// What the entries before a file say about it, under the names of POSIX's extended headers.
#[derive(Default)]
struct Notes(HashMap<&'static str, Vec<u8>>);

impl Notes {
    const KEYS: [&str; 9] = [
        "path",
        "linkpath",
        "size",
        "mtime",
        "GNU.sparse.name",
        "GNU.sparse.realsize",
        "GNU.sparse.size",
        "GNU.sparse.map",
        "GNU.sparse.major",
    ];

    /// Each record is `LENGTH KEY=VALUE` and a line break.
    fn add(&mut self, mut records: &[u8]) -> Option<()> {
        while !records.is_empty() {
            let space = records.iter().position(|&byte| byte == b' ')?;
            let (record, rest) = records.split_at_checked(decimal(&records[..space])? as usize)?;
            let pair = record.get(space + 1..)?.strip_suffix(b"\n")?;
            let (key, value) = pair.split_at(pair.iter().position(|&byte| byte == b'=')?);
            if let Some(key) = Self::KEYS.into_iter().find(|known| known.as_bytes() == key) {
                self.0.insert(key, value[1..].into());
            } else if key == b"GNU.sparse.offset" || key == b"GNU.sparse.numbytes" {
                let map = self.0.entry("GNU.sparse.map").or_default();
                (map.len() < MAX_ARCHIVE_HEADER)
                    .then(|| map.extend(value[1..].iter().chain(b",")))?;
            }
            records = rest;
        }
        Some(())
    }

    fn number(&self, key: &str) -> Option<u64> {
        decimal(self.0.get(key)?)
    }

    fn milliseconds(&self) -> Option<i64> {
        let text = str::from_utf8(self.0.get("mtime")?).ok()?;
        let (seconds, fraction) = text.split_once('.').unwrap_or((text, ""));
        format!("{seconds}{fraction:0<3.3}").parse().ok()
    }
}

fn decimal(text: &[u8]) -> Option<u64> {
    str::from_utf8(text).ok()?.parse().ok()
}

pub(super) fn list(
    archive: &Segment,
    store: &Store,
    wrapping: &mut Wrapping,
) -> io::Result<Vec<File>> {
    let medium = match (archive.open)()? {
        Source::Stream(stream) => Medium::Stream(stream),
        other => Medium::File(store.seekable(other)?),
    };
    let (mut tape, mut files) = (Tape { medium, position: 0, store }, Vec::new());
    if let Some(fault) = read_entries(&mut tape, &mut files)? {
        wrapping.findings.push(broken(&archive.origin, format!("The tar archive {fault}.")));
    }
    // The checksum of a compressed file comes last.
    if let Medium::Stream(stream) = &mut tape.medium {
        io::copy(stream, &mut io::sink())?;
    }
    Ok(files)
}

/// Returns what stopped it before the end.
fn read_entries(tape: &mut Tape<'_>, files: &mut Vec<File>) -> io::Result<Option<String>> {
    let (mut notes, mut by_path) = (Notes::default(), HashMap::<String, usize>::new());
    loop {
        tape.skip_padding()?;
        let (at, header) = (tape.position, tape.read(BLOCK as u64)?);
        let damaged = || {
            Ok(Some(format!("has a damaged header at byte {at}, and the files after it are lost")))
        };
        if header.len() < BLOCK {
            return Ok(Some(format!(
                "is cut short at byte {}, so files may be missing",
                tape.position
            )));
        } else if header.iter().all(|&byte| byte == 0) {
            return Ok(None);
        }
        let Some(size) = number(&header[124..136]).filter(|_| is_tar(&header)) else {
            return damaged();
        };
        let kind = header[156];
        if matches!(kind, b'L' | b'K' | b'x') {
            if size > MAX_ARCHIVE_HEADER as u64 {
                return damaged();
            }
            let text = tape.read(size)?;
            match kind {
                b'x' if notes.add(&text).is_none() => return damaged(),
                b'x' => {}
                _ => drop(notes.0.insert(
                    if kind == b'L' { "path" } else { "linkpath" },
                    until_nul(&text).into(),
                )),
            }
            continue;
        }
        let notes = std::mem::take(&mut notes);
        let prefix =
            if &header[257..263] == b"ustar\0" { until_nul(&header[345..500]) } else { b"" };
        let name = [prefix, b"/", until_nul(&header[..100])].concat();
        let name = notes.0.get("GNU.sparse.name").or(notes.0.get("path")).unwrap_or(&name);
        // Links, devices and folders have no data, whatever their size.
        let mut size =
            if matches!(kind, b'2'..=b'6') { 0 } else { notes.number("size").unwrap_or(size) };
        let Some(holes) = read_holes(tape, &header, &notes, &mut size)? else { return damaged() };
        let (path, stored) = (tidy(name), tape.take(size)?);
        let seconds =
            number(&header[136..148]).and_then(|it| i64::try_from(it).ok()?.checked_mul(1000));
        let file = match kind {
            b'0' | b'7' | b'S' | 0 if !name.ends_with(b"/") => {
                let Some(data) = holes.map_or(Some(stored.clone()), |holes| holes.around(&stored))
                else {
                    return damaged();
                };
                Some(tape.store.member(
                    path.clone(),
                    data.size(),
                    notes.milliseconds().or(seconds),
                    move || Ok(data.clone()),
                )?)
            }
            b'1' => {
                tape.store.charge(BLOCK + 2 * path.len())?;
                let target = tidy(
                    notes.0.get("linkpath").map_or(until_nul(&header[157..257]), Vec::as_slice),
                );
                by_path.get(&target).map(|&index| files[index].renamed(&path))
            }
            _ => None,
        };
        if let Some(file) = file {
            by_path.insert(path.clone(), files.len());
            files.push(file);
        }
        if stored.size() < size {
            return Ok(Some(format!(
                "is cut short inside {path}, and the files after it are lost"
            )));
        }
    }
}

/// Where the stored pieces of a sparse file belong. A live broker's indexes are such files.
struct Holes {
    /// Starts and lengths, in turn.
    pieces: Vec<u64>,
    size: u64,
}

impl Holes {
    fn around(&self, stored: &Arc<dyn ReadAt>) -> Option<Arc<dyn ReadAt>> {
        let (mut file, mut at, mut end) =
            (Patchwork { size: self.size, patches: Vec::new() }, 0u64, 0);
        for &[start, length] in self.pieces.as_chunks().0 {
            end = start.checked_add(length).filter(|&new| start >= end && new <= self.size)?;
            let left = stored.size().saturating_sub(at);
            file.patches.push(Patch {
                start,
                length: length.min(left),
                source: stored.clone(),
                at,
            });
            if left < length {
                file.size = start + left;
                break;
            }
            at += length;
        }
        Some(Arc::new(file))
    }
}

/// The outer `None` is for damage. Takes from `size` what the list takes of the file's data.
fn read_holes(
    tape: &mut Tape<'_>,
    header: &[u8],
    notes: &Notes,
    size: &mut u64,
) -> io::Result<Option<Option<Holes>>> {
    let numbers =
        |text: &[u8]| Vec::from_iter(text.split(|byte| b",\n".contains(byte)).map_while(decimal));
    let (mut pieces, mut real_size) =
        (Vec::new(), notes.number("GNU.sparse.realsize").or(notes.number("GNU.sparse.size")));
    if header[156] == b'S' {
        real_size = number(&header[483..495]);
        pieces.extend(header[386..482].chunks(12).map_while(number));
        let mut has_more = header[482] != 0;
        while has_more && pieces.len() < MAX_ARCHIVE_HEADER {
            let block = tape.read(BLOCK as u64)?;
            pieces.extend(block.chunks(12).take(42).map_while(number));
            has_more = block.get(504).is_some_and(|&flag| flag != 0);
        }
    } else if notes.number("GNU.sparse.major") == Some(1) {
        // A count, then that many pairs, one number to a line.
        let (mut text, mut lines) = (Vec::new(), 0);
        let count = |text: &[u8]| decimal(text.split(|&byte| byte == b'\n').next()?);
        while lines == 0 || count(&text).is_some_and(|count| lines <= count.saturating_mul(2)) {
            let block = tape.read(BLOCK as u64)?;
            let Some(left) = size
                .checked_sub(BLOCK as u64)
                .filter(|_| block.len() == BLOCK && text.len() < MAX_ARCHIVE_HEADER)
            else {
                return Ok(None);
            };
            (*size, lines) =
                (left, lines + block.iter().filter(|&&byte| byte == b'\n').count() as u64);
            text.extend(block);
        }
        pieces = numbers(&text).into_iter().skip(1).collect();
    } else if let Some(map) = notes.0.get("GNU.sparse.map") {
        pieces = numbers(map);
    } else {
        return Ok(Some(None));
    }
    tape.store.charge(pieces.len() * size_of::<Patch>())?;
    Ok(real_size.filter(|&size| size <= MAX_SPARSE_SIZE).map(|size| Some(Holes { pieces, size })))
}
