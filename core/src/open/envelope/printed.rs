//! Records as a program prints them.
//!
//! | Printed by | Looks like |
//! |---|---|
//! | kafka-python, aiokafka | `ConsumerRecord(topic='t', partition=0, …, key=b'…', value=b'…', …)` |
//! | Java | `ConsumerRecord(topic = t, partition = 0, …, headers = RecordHeaders(…), key = …, value = …)` |
//! | the console consumer | `CreateTime:…`, `Partition:…` and `Offset:…`, headers, key and value, with tabs between |

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::Entry;
use crate::assemble::{NewHeader, NewRecord};
use crate::open::literal::literal;
use crate::text::as_text;

const OBJECT: &str = "ConsumerRecord(topic";
const LABELS: [&str; 5] =
    ["CreateTime:", "LogAppendTime:", "NO_TIMESTAMP\t", "Partition:", "Offset:"];

/// A record, or a predicate that says why it cannot be read.
pub(super) type Read = Result<Printed, &'static str>;

pub(super) struct Printed {
    pub entry: Entry,
    /// Whether a deserializer has made its key or value, so that the bytes are not here.
    pub was_decoded: bool,
}

/// Where the next record starts and ends. It ends with `bytes` if no other follows.
pub(super) fn next_span(bytes: &[u8]) -> Option<std::ops::Range<usize>> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let labels =
            r"(?:CreateTime:-?\d+|LogAppendTime:\d+|NO_TIMESTAMP|Partition:\d+|Offset:\d+)\t";
        Regex::new(&format!(r"(?m-u)ConsumerRecord\(topic(?:='| = )|^{labels}"))
            .expect("it is valid")
    });
    let mut starts = START.find_iter(bytes).map(|it| it.start());
    let start = starts.next()?;
    Some(start..starts.next().unwrap_or(bytes.len()))
}

/// Whether the first record can be read. One that cannot is likelier part of an error message.
pub(super) fn is_print(start: &[u8]) -> bool {
    let is_console = LABELS.iter().any(|label| start.starts_with(label.as_bytes()));
    let has_object = || {
        memchr::memmem::find(start, OBJECT.as_bytes()).is_some()
            && !start.trim_ascii_start().starts_with(b"{")
    };
    let is_text = || crate::text::is_textual(&start[..start.len().min(512)]);
    // The reading engine declines either way, and so needs no parser.
    let is_read = || {
        !cfg!(feature = "complete")
            || next_span(start).is_some_and(|span| read(&start[span]).is_ok())
    };
    (is_console || is_text() && has_object()) && is_read()
}

pub(super) fn read(bytes: &[u8]) -> Read {
    const BROKEN: &str = "is cut short, or not as its client prints it";
    let Some(fields) = bytes.strip_prefix(OBJECT.as_bytes()) else {
        return console(bytes).ok_or(BROKEN);
    };
    let fields = String::from_utf8_lossy(fields);
    match fields.strip_prefix(" = ") {
        Some(rest) if rest.contains(" = [B@") => {
            Err("has only the address of its bytes, as Java prints an array")
        }
        Some(rest) => java(rest).ok_or(BROKEN),
        None => python(&fields[1..]).ok_or(BROKEN),
    }
}

/// The number after `label`.
fn number(text: &str, label: &str) -> Option<i64> {
    let rest = text.split_once(label)?.1;
    rest[..rest.find(|c: char| !c.is_ascii_digit() && c != '-').unwrap_or(rest.len())].parse().ok()
}

fn printed(
    topic: &str,
    [partition, offset, time]: [Option<i64>; 3],
    record: NewRecord,
    was_decoded: bool,
) -> Printed {
    let record = NewRecord {
        offset: offset.filter(|&it| it >= 0),
        timestamp: time.map(|it| it.max(-1)),
        ..record
    };
    let topic = Some(topic.to_owned()).filter(|it| !it.is_empty());
    Printed {
        entry: Entry { topic, partition: partition.and_then(|it| it.try_into().ok()), record },
        was_decoded,
    }
}

fn python(text: &str) -> Option<Printed> {
    let (topic, rest) = literal(text)?;
    let (start, rest) = rest.split_once(" key=")?;
    let place = [", partition=", ", offset=", ", timestamp="].map(|label| number(start, label));
    let mut was_decoded = false;
    let mut part = |text: &'_ str, ends: &[&str]| match literal(text) {
        _ if text.starts_with("None,") => Some((None, "None".len())),
        Some((bytes, rest)) => Some((Some(bytes), text.len() - rest.len())),
        None => {
            was_decoded = true;
            let end = ends.iter().filter_map(|end| text.find(end)).min()?;
            Some((Some(text[..end].into()), end))
        }
    };
    let (key, end) = part(rest, &[", value="])?;
    let rest = rest[end..].strip_prefix(", value=")?;
    let (value, end) = part(rest, &[", headers=", ", checksum="])?;
    let mut rest = rest[end..].split_once(", headers=").map_or("", |it| it.1);
    let mut headers = Vec::new();
    while let Some((name, after)) = literal(rest.trim_start_matches(['[', '(', ' '])) {
        let after = after.strip_prefix(", ")?;
        let (value, after) = match after.strip_prefix("None") {
            Some(after) => (None, after),
            None => literal(after).map(|(value, after)| (Some(value), after))?,
        };
        headers.push((name, value));
        rest = after.strip_prefix(')')?.trim_start_matches(',');
    }
    let record = NewRecord { key, value, headers, ..NewRecord::default() };
    Some(printed(str::from_utf8(&topic).ok()?, place, record, was_decoded))
}

fn java(text: &str) -> Option<Printed> {
    let (start, rest) = match text.split_once(", isReadOnly = ") {
        Some((start, rest)) => (start, rest.split_once("), key = ")?.1),
        None => text.split_once(", key = ")?,
    };
    let place = [", partition = ", ", offset = ", "Time = "].map(|label| number(start, label));
    let [key_size, value_size] =
        ["key size = ", "value size = "].map(|it| usize::try_from(number(start, it)?).ok());
    // The sizes tell where text ends that holds anything, and whether it is the stored bytes.
    let by_size = |text: &'_ str, size: Option<usize>, end: &str| {
        size.filter(|&it| text.get(it..).is_some_and(|rest| rest.starts_with(end)))
    };
    let key_end = by_size(rest, key_size, ", value = ").or(rest.find(", value = "))?;
    let (key, rest) = (&rest[..key_end], &rest[key_end + ", value = ".len()..]);
    let value =
        &rest[..by_size(rest, value_size, ")").or_else(|| rest.lines().next()?.rfind(')'))?];
    let parts = [(key, key_size), (value, value_size)];
    let was_decoded = parts.iter().any(|(text, size)| size.is_some_and(|size| size != text.len()));
    // A deserializer that fails may give null for bytes that are there.
    let [key, value] =
        parts.map(|(text, size)| (size.is_some() || text != "null").then(|| text.into()));
    let headers =
        start.split("RecordHeader(key = ").skip(1).map(java_header).collect::<Option<_>>()?;
    let record = NewRecord { key, value, headers, ..NewRecord::default() };
    Some(printed(start.split_once(',')?.0, place, record, was_decoded))
}

fn java_header(text: &str) -> Option<NewHeader> {
    let (name, rest) = text.split_once(", value = ")?;
    let Some(list) = rest.strip_prefix('[') else { return Some((name.into(), None)) };
    let numbers = list.split_once(']')?.0.split(',').map(str::trim).filter(|it| !it.is_empty());
    let bytes = numbers.map(|it| it.parse::<i8>().ok().map(|it| it as u8));
    Some((name.into(), Some(bytes.collect::<Option<_>>()?)))
}

fn console(bytes: &[u8]) -> Option<Printed> {
    // The tool's own lines: its last one, also after Ctrl-C, and those of its logger.
    static OWN: LazyLock<Regex> = LazyLock::new(|| {
        let own = r"(?-u)\n(?:\^C|Processed a total of |\[\d{4}-\d\d-\d\d [\d:,]+\] [A-Z]+ )";
        Regex::new(own).expect("it is valid")
    });
    let closing = OWN.find(bytes).map(|it| it.start() + 1);
    let line = &bytes[..closing.unwrap_or(bytes.len())];
    let mut rest = line.strip_suffix(b"\n").unwrap_or(line);
    let (mut labelled, mut cells) = (String::new(), Vec::new());
    // Only text is split further, since binary data has tabs of its own.
    while let Some(tab) = memchr::memchr(b'\t', rest).filter(|_| cells.len() < 2)
        && let Some(cell) = as_text(&rest[..tab]).filter(|it| !it.contains('\n'))
    {
        let is_label = |label: &&str| cell.starts_with(label.trim_end());
        match cells.is_empty() && LABELS.iter().chain(&["Epoch:", "Delivery:"]).any(is_label) {
            true => labelled += &format!("{cell} "),
            false => cells.push(cell),
        }
        rest = &rest[tab + 1..];
    }
    let unless_null = |bytes: &[u8]| (bytes != b"null").then(|| bytes.to_vec());
    let (headers, key) = match cells[..] {
        [headers, key] => (headers, key),
        [key] if key != "NO_HEADERS" => ("", key),
        _ => ("", "null"),
    };
    let headers = headers.split(',').filter_map(|it| it.split_once(':'));
    let headers =
        headers.map(|(name, value)| (name.into(), unless_null(value.as_bytes()))).collect();
    let record = NewRecord {
        key: unless_null(key.as_bytes()),
        value: unless_null(rest),
        headers,
        ..NewRecord::default()
    };
    Some(printed(
        "",
        ["Partition:", "Offset:", "Time:"].map(|it| number(&labelled, it)),
        record,
        false,
    ))
}
