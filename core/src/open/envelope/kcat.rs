//! What `kcat -f 'kcat %t %p %o %T %K %S\n%k%s\n%h\n.\n'` writes for each record.
//!
//! | Part | Holds |
//! |---|---|
//! | a line | `kcat`, topic, partition, offset, timestamp, sizes of the key and the value (-1 for null) |
//! | those sizes | the key and the value, as they are; a line break |
//! | up to a line with one dot | the headers as `NAME=VALUE,...`, with `NULL` for null |

use memchr::memmem;

use super::Entry;
use crate::assemble::{NewHeader, NewRecord};

const START: &[u8] = b"kcat ";
const END: &[u8] = b"\n.\n";
/// A topic has at most 249 characters.
const LONGEST_LINE: usize = 384;

pub(super) enum Next {
    /// A record, and its length.
    Record(Box<Entry>, usize),
    /// This many bytes are not a record.
    Broken(usize),
    /// The bytes end too soon to tell.
    Open,
}

pub(super) fn is_dump(start: &[u8]) -> bool {
    first_line(start).is_some()
}

/// The record without its contents, their sizes, and the line's length.
fn first_line(bytes: &[u8]) -> Option<(Entry, [Option<usize>; 2], usize)> {
    let rest = bytes[..bytes.len().min(LONGEST_LINE)].strip_prefix(START)?;
    let line = str::from_utf8(&rest[..memchr::memchr(b'\n', rest)?]).ok()?;
    let [topic, partition, offset, timestamp, key, value] =
        line.trim_end().split(' ').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let size = |text: &str| text.parse::<i32>().ok().map(|size| usize::try_from(size).ok());
    let offset = Some(offset.parse().ok().filter(|offset| *offset >= 0)?);
    let record = NewRecord {
        offset,
        timestamp: Some(timestamp.parse::<i64>().ok()?.max(-1)),
        ..NewRecord::default()
    };
    let entry =
        Entry { topic: Some(topic.into()), partition: Some(partition.parse().ok()?), record };
    Some((entry, [size(key)?, size(value)?], START.len() + line.len() + 1))
}

/// `is_all` says that no more bytes will come.
pub(super) fn next(bytes: &[u8], is_all: bool) -> Next {
    let broken = || match memmem::find(bytes, b"\nkcat ") {
        Some(at) => Next::Broken(at + 1),
        None if is_all => Next::Broken(bytes.len()),
        None => Next::Open,
    };
    // kcat writes no carriage return, and added ones shift the key and the value.
    let line = first_line(bytes).filter(|(.., length)| bytes[length - 2] != b'\r');
    let Some((mut entry, sizes, mut at)) = line else { return broken() };
    let end = at as u64 + sizes.iter().flatten().map(|&size| size as u64).sum::<u64>();
    let rest = usize::try_from(end).ok().and_then(|end| bytes.get(end..)).unwrap_or_default();
    let headers = match rest {
        [b'\n', rest @ ..] => memmem::find(rest, END).map(|length| &rest[..length]),
        [] => None,
        _ => return broken(),
    };
    let Some(headers) = headers else { return if is_all { broken() } else { Next::Open } };
    [entry.record.key, entry.record.value] = sizes.map(|size| {
        at += size?;
        Some(bytes[at - size?..at].into())
    });
    entry.record.headers = split_headers(headers);
    Next::Record(Box::new(entry), at + 1 + headers.len() + END.len())
}

/// kcat escapes nothing, so a comma ends a value only if a name and `=` follow it.
fn split_headers(text: &[u8]) -> Vec<NewHeader> {
    let mut headers: Vec<(Vec<u8>, Vec<u8>)> = Vec::new();
    for part in text.split(|&byte| byte == b',') {
        let equals = memchr::memchr(b'=', part);
        let is_name = |&at: &usize| {
            at > 0
                && part[..at]
                    .iter()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"._-:/$@".contains(byte))
        };
        match (equals.filter(|at| headers.is_empty() || is_name(at)), headers.last_mut()) {
            (Some(at), _) => headers.push((part[..at].into(), part[at + 1..].into())),
            (None, Some((_, value))) => value.extend(b",".iter().chain(part)),
            (None, None) => {}
        }
    }
    headers.into_iter().map(|(name, value)| (name, (value != b"NULL").then_some(value))).collect()
}
