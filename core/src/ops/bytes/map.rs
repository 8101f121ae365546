//! Listens to the parser, and writes down every field that it reads.

use std::ops::Range;

use bytes::Bytes;

use super::{Annotation, Field, FieldValue};
use crate::limits::MAX_ANNOTATED_FIELDS;
use crate::record::control::{self, ControlType};
use crate::record::{BatchHeader, BatchStart, Decoder, Fault, TimestampType};
use crate::text::{Size, Timestamp};
use crate::wire::{Cursor, Observer, Value};

/// The lists that the parser is inside of.
#[derive(Default)]
pub(crate) struct FieldPath(Vec<String>);

impl FieldPath {
    pub fn enter(&mut self, list: &str, index: usize) {
        self.0.push(format!("{list}[{index}]."));
    }

    pub fn leave(&mut self) {
        self.0.pop();
    }

    pub fn join(&self, name: &str) -> String {
        self.0.concat() + name
    }
}

pub(super) fn annotate(
    position: u64,
    batch: Bytes,
    decoder: &mut Decoder,
    limit: usize,
) -> (Annotation, Option<Fault>) {
    let mut map = Map::new(position, &batch);
    let mut cursor = Cursor::new(&batch, 0, &mut map);
    let result = BatchHeader::read(&mut cursor).and_then(|mut header| {
        cursor.observer.header = Some(header);
        decoder.decode(&batch, cursor, &mut header, limit).map(|decoded| decoded.flaw)
    });
    (map.finish(), result.unwrap_or_else(Some))
}

/// Damaged bytes are parsed as far as they go, if they start like a batch.
pub(super) fn annotate_damage(
    position: u64,
    bytes: Bytes,
    decoder: &mut Decoder,
    limit: usize,
) -> Annotation {
    let has_header = BatchStart::peek(&bytes)
        .is_some_and(|peeked| (-1..1 << 56).contains(&peeked.offset) && peeked.length != 0);
    if has_header {
        annotate(position, bytes, decoder, limit).0
    } else {
        Map::new(position, &bytes).finish()
    }
}

struct Map {
    annotation: Annotation,
    path: FieldPath,
    header: Option<BatchHeader>,
    /// Where the compressed records are, once the parser has gone into them.
    stored: Option<Range<usize>>,
    /// How far the fields reach, in the stored and in the decompressed bytes.
    covered: [usize; 2],
    /// The type of the control record being read.
    control_type: Option<ControlType>,
    /// Where the control key or value that is being read starts.
    nested_at: Option<usize>,
}

impl Map {
    fn new(position: u64, bytes: &Bytes) -> Self {
        let annotation =
            Annotation { position, bytes: bytes.clone(), decompressed: None, fields: Vec::new() };
        Self {
            annotation,
            path: FieldPath::default(),
            header: None,
            stored: None,
            covered: [0; 2],
            control_type: None,
            nested_at: None,
        }
    }

    fn finish(mut self) -> Annotation {
        let name = if self.annotation.fields.len() < MAX_ANNOTATED_FIELDS {
            "unreadable"
        } else {
            "not_annotated"
        };
        self.path = FieldPath::default();
        let spaces = [self.annotation.decompressed.clone(), Some(self.annotation.bytes.clone())];
        for bytes in spaces.into_iter().flatten() {
            let covered = self.covered[usize::from(self.stored.is_some())];
            if covered < bytes.len() {
                self.push(
                    name,
                    covered..bytes.len(),
                    FieldValue::of_bytes(&bytes[covered..]),
                    None,
                );
            }
            self.stored = None;
        }
        self.annotation
    }

    fn push(&mut self, name: &str, span: Range<usize>, value: FieldValue, meaning: Option<String>) {
        self.covered[usize::from(self.stored.is_some())] = span.end;
        let (stored, position) = (self.stored.as_ref().unwrap_or(&span), self.annotation.position);
        self.annotation.fields.push(Field {
            start: position + stored.start as u64,
            end: position + stored.end as u64,
            decompressed: self.stored.as_ref().map(|_| span.start as u64..span.end as u64),
            path: self.path.join(name),
            value,
            meaning,
        });
    }

    /// Shows the fields inside a control record's key or value, if its layout is known.
    fn read_control(&mut self, name: &'static str, at: usize, bytes: &[u8]) -> bool {
        let is_known = match name {
            "key" => bytes.len() == 4,
            "value" => self.control_type.is_some_and(|kind| kind.describes(bytes)),
            _ => false,
        };
        if !is_known || self.path.0.len() != 1 {
            return false;
        }
        self.path.0.push(format!("{name}."));
        self.nested_at = Some(at);
        self.control_type = match self.control_type.filter(|_| name == "value") {
            Some(kind) => {
                control::read_value(&mut Cursor::new(bytes, 0, self), kind).ok().and(None)
            }
            None => control::read_key(&mut Cursor::new(bytes, 0, self)).ok(),
        };
        self.nested_at = None;
        self.path.leave();
        true
    }

    fn meaning(&self, name: &str, number: i64) -> Option<String> {
        let magic =
            self.annotation.bytes.get(BatchStart::MAGIC_AT).copied().unwrap_or_default().min(2);
        let header = self.header.as_ref();
        let is_overridden =
            header.is_some_and(|header| header.timestamp_type == TimestampType::LogAppend);
        let time = |time: i64| {
            format!(
                "{}{}",
                Timestamp(time),
                if is_overridden { ", overridden by LogAppendTime" } else { "" }
            )
        };
        Some(match name {
            "attributes" if magic < 2 || header.is_none() => {
                BatchHeader::describe_attributes(magic, number as u16)
            }
            "type" => ControlType(number as i16).name().into(),
            "offset_delta" => format!("offset {}", header?.base_offset.wrapping_add(number)),
            "timestamp_delta" => time(header?.base_timestamp.wrapping_add(number)),
            "offset" if magic == 1 && header.is_some() => "relative".into(),
            "producer_id" | "producer_epoch" | "base_sequence" | "partition_leader_epoch"
                if number == -1 =>
            {
                "none".into()
            }
            _ if name.ends_with("timestamp") => {
                if number == -1 {
                    "none".into()
                } else {
                    time(number)
                }
            }
            _ if name.ends_with("_length") && number < 0 => "null".into(),
            _ => return None,
        })
    }
}

impl Observer for Map {
    fn field(&mut self, name: &'static str, span: Range<usize>, value: Value<'_>) {
        let base = self.nested_at.unwrap_or(0);
        let span = base + span.start..base + span.end;
        let is_control =
            self.nested_at.is_none() && self.header.is_some_and(|header| header.control);
        match value {
            _ if span.is_empty() || self.annotation.fields.len() >= MAX_ANNOTATED_FIELDS => {}
            Value::Integer(number) => {
                self.push(name, span, FieldValue::Integer(number), self.meaning(name, number))
            }
            Value::Bytes(bytes) if is_control && self.read_control(name, span.start, bytes) => {}
            Value::Bytes(bytes) => self.push(name, span, FieldValue::of_bytes(bytes), None),
        }
    }

    fn enter(&mut self, list: &'static str, index: usize) {
        self.path.enter(list, index);
    }

    fn leave(&mut self) {
        self.path.leave();
    }

    fn decompressed(&mut self, stored: Range<usize>, decompressed: &[u8]) {
        if let Some(compressed) = self.annotation.fields.last_mut().filter(|_| !stored.is_empty()) {
            compressed.meaning =
                Some(format!("decompresses to {}", Size(decompressed.len() as u64)));
        }
        self.annotation.decompressed = Some(Bytes::copy_from_slice(decompressed));
        self.stored = Some(stored);
    }
}
