//! The fields of an index, a producer snapshot or a text file of a broker's.

use std::ops::Range;

use bytes::Bytes;

use super::{Annotation, Field, FieldPath, FieldValue};
use crate::broker_files::{
    AbortedEntry, Entry, FileKind, FileName, OffsetEntry, ProducerSnapshot, TimeEntry, lines,
    used_slots,
};
use crate::text::Timestamp;
use crate::wire::{Cursor, Observer, Value};

/// An index can have a million entries, so they are annotated this many at a time.
const ENTRIES_PER_PART: usize = 4096;

/// With `at`, which must be in the file, an index gives only the entry that holds that byte.
pub(crate) fn annotate_file(
    name: FileName,
    bytes: Bytes,
    at: Option<usize>,
) -> Box<dyn Iterator<Item = Annotation> + Send> {
    let base = name.offset.unwrap_or(0);
    let mut fields = Fields { base, path: FieldPath::default(), list: Vec::new() };
    match name.kind {
        FileKind::OffsetIndex => return Box::new(index::<OffsetEntry>(bytes, base, at)),
        FileKind::TimeIndex => return Box::new(index::<TimeEntry>(bytes, base, at)),
        FileKind::TransactionIndex => return Box::new(index::<AbortedEntry>(bytes, base, at)),
        // What does not parse is left for `finish`.
        FileKind::ProducerSnapshot => {
            drop(ProducerSnapshot::read(&mut Cursor::new(&bytes, 0, &mut fields)))
        }
        kind => fields.read_lines(&bytes, kind),
    }
    Box::new([fields.finish(&bytes, 0..bytes.len(), "unreadable")].into_iter())
}

fn index<E: Entry>(bytes: Bytes, base: i64, at: Option<usize>) -> impl Iterator<Item = Annotation> {
    let used = used_slots::<E>(&bytes);
    // The slot after the last entry stands for all that follows.
    let slots = match at.map(|at| used.min(at / E::SIZE)) {
        Some(slot) => slot..slot + 1,
        None => 0..used + usize::from(used * E::SIZE < bytes.len()),
    };
    slots.clone().step_by(ENTRIES_PER_PART).map(move |first| {
        let end = slots.end.min(first + ENTRIES_PER_PART);
        let mut fields = Fields { base, path: FieldPath::default(), list: Vec::new() };
        for slot in first..end.min(used) {
            fields.enter("entries", slot);
            let _ = E::read(&mut Cursor::new(&bytes, slot * E::SIZE, &mut fields), base);
            fields.leave();
        }
        let span = first * E::SIZE..if end > used { bytes.len() } else { end * E::SIZE };
        let is_whole = bytes.len().is_multiple_of(E::SIZE);
        fields.finish(&bytes, span, if is_whole { "padding" } else { "unreadable" })
    })
}

struct Fields {
    base: i64,
    path: FieldPath,
    list: Vec<Field>,
}

impl Fields {
    fn push(
        &mut self,
        path: String,
        span: Range<usize>,
        value: FieldValue,
        meaning: Option<String>,
    ) {
        let (start, end) = (span.start as u64, span.end as u64);
        self.list.push(Field { start, end, decompressed: None, path, value, meaning });
    }

    fn read_lines(&mut self, bytes: &[u8], kind: FileKind) {
        let entry = match kind {
            FileKind::LeaderEpochs => Some("an epoch, and its start offset"),
            _ => kind.is_offset_checkpoint().then_some("a topic, a partition and an offset"),
        };
        let ends = lines(bytes).skip(1).map(|next| next.span.start).chain([bytes.len()]);
        for (index, (line, end)) in lines(bytes).zip(ends).enumerate() {
            let (path, meaning) = match (entry, index) {
                (None, _) => (format!("lines[{index}]"), None),
                (_, 0) => ("version".into(), None),
                (_, 1) => ("entry_count".into(), None),
                _ => (format!("entries[{}]", index - 2), entry.map(Into::into)),
            };
            self.push(path, line.span.start..end, FieldValue::of_bytes(line.bytes), meaning);
        }
    }

    /// What the fields leave of `span` becomes one more, called `rest`.
    fn finish(mut self, file: &Bytes, span: Range<usize>, rest: &str) -> Annotation {
        let covered = self.list.last().map_or(span.start, |field| field.end as usize);
        if covered < span.end {
            self.push(rest.into(), covered..span.end, FieldValue::Binary, None);
        }
        let position = span.start as u64;
        Annotation { position, bytes: file.slice(span), decompressed: None, fields: self.list }
    }
}

impl Observer for Fields {
    fn field(&mut self, name: &'static str, span: Range<usize>, value: Value<'_>) {
        let Value::Integer(number) = value else { return };
        let meaning = match name {
            "relative_offset" => Some(format!("offset {}", self.base.wrapping_add(number))),
            _ if number == -1 => Some("none".into()),
            "timestamp" => Some(Timestamp(number).to_string()),
            _ => None,
        };
        self.push(self.path.join(name), span, FieldValue::Integer(number), meaning);
    }

    fn enter(&mut self, list: &'static str, index: usize) {
        self.path.enter(list, index);
    }

    fn leave(&mut self) {
        self.path.leave();
    }
}
