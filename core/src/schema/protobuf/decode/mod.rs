//! The second pass over a message: gives its fields to a sink, by Protobuf's JSON mapping.

#[cfg(feature = "complete")]
mod by_column;
mod in_order;
mod map;
mod well_known;

use std::cell::Cell;
use std::ops::Range;

use super::scan::{Entry, UNKNOWN, scan};
use super::tree;
use super::types::{Field, Form, Kind, MessageType, Shape, Types};
use super::wire::{self, Raw, Reader, Wire};
use crate::limits::MAX_VALUE_DEPTH;
use crate::schema::error::{Decoding, Step};
use crate::schema::value::not_utf8;
use crate::schema::{DecodeError, DecodeErrorKind, Decoded, Options, Sink, Value};
use crate::wire::varint::unzigzag;

/// Room for more entries than this is not kept for the next payload.
const MAX_KEPT_ENTRIES: usize = 4096;

thread_local! {
    static SPARE_ENTRIES: Cell<Vec<Entry>> = const { Cell::new(Vec::new()) };
}

/// Consecutive places in [`Decoder::entries`].
type Run = Range<usize>;

struct Decoder<'a, 's, S> {
    types: &'a Types,
    bytes: &'a [u8],
    sink: &'s mut S,
    options: Options,
    /// A stack: the entries of each open message lie above those of the one around it.
    entries: Vec<Entry>,
    depth: usize,
    decoded: Decoded,
}

/// `None` unless one pass will do; the sink must then be rolled back.
#[inline]
pub fn decode_in_order(
    types: &Types,
    message: usize,
    bytes: &[u8],
    options: Options,
    sink: &mut impl Sink,
) -> Option<Decoded> {
    let message = Some(&types.messages[message]).filter(|it| it.form == Form::Plain)?;
    let mut decoder = Decoder::new(types, bytes, options, sink);
    decoder.record_in_order(message, wire::whole(bytes).ok()?).map(|()| decoder.decoded)
}

#[cfg(feature = "complete")]
pub fn decode_by_column(
    types: &Types,
    message: usize,
    (bytes, payloads): (&[u8], &mut [crate::schema::Cell]),
    options: Options,
    sink: &mut impl crate::schema::ColumnSink,
    column: usize,
) -> Option<()> {
    let mut decoder = Decoder::new(types, bytes, options, sink);
    decoder.column(Kind::Message(message), column, payloads)?;
    (decoder.decoded.unknown_fields == 0).then_some(())
}

#[inline(never)]
pub fn decode(
    types: &Types,
    message: usize,
    bytes: &[u8],
    options: Options,
    sink: &mut impl Sink,
) -> Decoding<Decoded> {
    let mut decoder = Decoder::new(types, bytes, options, sink);
    decoder.borrow_entries();
    decoder.entries.push(Entry { field: 0, raw: wire::whole(bytes)? });
    decoder.message(&types.messages[message], 0..1).map(|()| decoder.decoded)
}

impl<S> Drop for Decoder<'_, '_, S> {
    #[inline]
    fn drop(&mut self) {
        if (1..=MAX_KEPT_ENTRIES).contains(&self.entries.capacity()) {
            self.entries.clear();
            SPARE_ENTRIES.set(std::mem::take(&mut self.entries));
        }
    }
}

impl<'a, 's, S: Sink> Decoder<'a, 's, S> {
    #[inline]
    fn new(types: &'a Types, bytes: &'a [u8], options: Options, sink: &'s mut S) -> Self {
        let decoded = Decoded { consumed: bytes.len(), ..Decoded::default() };
        Self { types, bytes, sink, options, entries: Vec::new(), depth: 0, decoded }
    }

    /// Takes the thread's buffer, which most payloads do not need.
    fn borrow_entries(&mut self) {
        if self.entries.capacity() == 0 {
            self.entries = SPARE_ENTRIES.take();
        }
    }

    /// Lets `read` go over the entries of the message that is made of `parts`.
    #[inline(always)]
    fn inside<T>(
        &mut self,
        message: &MessageType,
        parts: Run,
        read: impl FnOnce(&mut Self, Run) -> Decoding<T>,
    ) -> Decoding<T> {
        self.depth += 1;
        if self.depth > MAX_VALUE_DEPTH {
            return Err(DecodeError::too_deep(self.extent(parts).start));
        }
        let all = scan(&mut self.entries, self.bytes, message, parts, self.depth);
        let all = all.map_err(|error| if self.depth > 1 { error.inside_whole() } else { error })?;
        let result = read(self, all.clone());
        self.entries.truncate(all.start);
        self.depth -= 1;
        result
    }

    fn extent(&self, run: Run) -> Range<usize> {
        let (first, last) = (self.entries[run.clone()].first(), self.entries[run].last());
        first.zip(last).map_or(0..0, |(first, last)| first.raw.span().start..last.raw.span().end)
    }

    /// Takes the entries of the field at `index` off the front of `rest`.
    #[inline(always)]
    fn take_run(&self, rest: &mut Run, index: usize) -> Run {
        let start = rest.start;
        while rest.start < rest.end && self.entries[rest.start].field as usize == index {
            rest.start += 1;
        }
        start..rest.start
    }

    fn message(&mut self, message: &'a MessageType, parts: Run) -> Decoding {
        self.inside(message, parts.clone(), |this, all| match message.form {
            Form::Plain => this.record(message, all),
            _ => this.well_known(message, parts, all),
        })
    }

    #[inline(always)]
    fn record(&mut self, message: &'a MessageType, all: Run) -> Decoding {
        self.sink.begin_record(&message.record);
        self.fields(message, all)?;
        self.sink.end_record();
        Ok(())
    }

    fn fields(&mut self, message: &'a MessageType, all: Run) -> Decoding {
        let mut rest = all.clone();
        for (index, (field, name)) in message.fields.iter().zip(&message.record.fields).enumerate()
        {
            let run = self.take_run(&mut rest, index);
            if !(run.is_empty() && field.has_presence) {
                self.sink.field(index, name);
                self.field(field, run).map_err(|error| error.within(Step::Field(name.as_str())))?;
            } else if field.is_required && self.options.exact {
                let message = format_args!("the required field `{}` is missing", name.as_str());
                let at = self.extent(all).end;
                return Err(DecodeError::new(DecodeErrorKind::MissingField, at, message));
            }
        }
        self.decoded.known_fields += rest.start - all.start;
        if !rest.is_empty() {
            self.leftovers(rest, self.options.unknown_fields);
        }
        Ok(())
    }

    /// The entries that are no part of the value.
    #[inline(never)]
    fn leftovers(&mut self, run: Run, shows_unknown: bool) {
        let mut shown = Vec::new();
        for Entry { field, raw } in &self.entries[run] {
            self.decoded.unknown_fields += usize::from(*field == UNKNOWN);
            if *field == UNKNOWN && shows_unknown {
                shown.push(*raw);
            } else {
                let label = if *field == UNKNOWN { "unknown" } else { "replaced" };
                raw.report(self.bytes, self.sink);
                self.sink.detail(label, Value::Bytes(&self.bytes[raw.span()]), raw.span());
            }
        }
        tree::members(self.bytes, shown, "#", self.depth, self.sink);
    }

    #[inline(always)]
    fn field(&mut self, field: &Field, run: Run) -> Decoding {
        match (field.shape, field.kind) {
            (Shape::Single, Kind::Message(message)) => self.nested(message, run),
            (Shape::Single, kind) => {
                let raw = self.last(kind, run);
                raw.report(self.bytes, self.sink);
                self.scalar(kind, &raw)
            }
            (Shape::Map(entry), _) => self.map(&self.types.messages[entry], run),
            _ => self.list(field, run),
        }
    }

    /// For the less busy callers, so that [`Self::field`] is inlined in one loop only.
    #[inline(never)]
    fn outlined(&mut self, field: &Field, run: Run) -> Decoding {
        self.field(field, run)
    }

    #[inline(always)]
    fn nested(&mut self, message: usize, parts: Run) -> Decoding {
        for part in self.entries.get(parts.clone()).unwrap_or_default() {
            part.raw.report(self.bytes, self.sink);
        }
        self.message(&self.types.messages[message], parts)
    }

    /// Of a scalar that comes several times the last counts, and of an absent one its default.
    #[inline(always)]
    fn last(&mut self, kind: Kind, run: Run) -> Raw {
        if run.len() > 1 {
            let earlier = run.start..run.end - 1;
            self.leftovers(earlier, false);
        }
        self.entries[run].last().map_or_else(|| self.default(kind), |entry| entry.raw)
    }

    #[inline(always)]
    fn default(&self, kind: Kind) -> Raw {
        match kind {
            Kind::Enum(index) => Raw::absent(0, self.types.enums[index].default as u64),
            _ => Raw::absent(0, 0),
        }
    }

    #[inline(always)]
    fn scalar(&mut self, kind: Kind, raw: &Raw) -> Decoding {
        let (bits, span) = (raw.bits, raw.span());
        // Each arm emits for itself, so that the sink's own match is decided at compile time.
        match kind {
            Kind::Double => self.sink.value(Value::Double(f64::from_bits(bits)), span),
            Kind::Float => self.sink.value(Value::Float(f32::from_bits(bits as u32)), span),
            Kind::Int32 | Kind::Uint32 | Kind::Sint32 => {
                self.sink.value(Value::Integer(signed(kind, bits)), span);
            }
            Kind::Int64 | Kind::Sint64 => self.sink.value(Value::Int64(signed(kind, bits)), span),
            Kind::Uint64 => self.sink.value(Value::Uint64(bits), span),
            Kind::Bool => self.sink.value(Value::Boolean(bits != 0), span),
            Kind::String { is_checked } => match &self.bytes[raw.span()] {
                bytes if self.sink.text(bytes, raw.span()) => {}
                bytes if is_checked => return Err(not_utf8(bytes, span.start)),
                bytes => self.rare(Value::Text(&String::from_utf8_lossy(bytes)), span),
            },
            Kind::Enum(index) => match &self.types.enums[index] {
                symbols if symbols.is_null => self.rare(Value::Null, span),
                symbols => match symbols.name_of(bits as i32) {
                    Some(name) => self.sink.value(Value::Symbol(name), span),
                    None => self.rare(Value::Integer((bits as i32).into()), span),
                },
            },
            Kind::Bytes | Kind::Message(_) => {
                self.rare(Value::Bytes(&self.bytes[raw.span()]), span)
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn rare(&mut self, value: Value<'_>, span: Range<usize>) {
        self.sink.value(value, span);
    }

    #[inline(never)]
    fn list(&mut self, field: &Field, run: Run) -> Decoding {
        self.sink.begin_list();
        let mut index = 0;
        for at in run {
            let raw = self.entries[at].raw;
            let result = if raw.wire == Wire::Sized && field.wire.is_packable() {
                self.packed(field, &raw, &mut index)
            } else {
                self.item(field.kind, at).map(|()| index += 1)
            };
            result.map_err(|error| error.within(Step::Item(index)))?;
        }
        self.sink.end_list();
        Ok(())
    }

    #[inline(always)]
    fn item(&mut self, kind: Kind, at: usize) -> Decoding {
        self.sink.item();
        if let Kind::Message(message) = kind {
            return self.nested(message, at..at + 1);
        }
        let raw = self.entries[at].raw;
        raw.report(self.bytes, self.sink);
        self.scalar(kind, &raw)
    }

    fn packed(&mut self, field: &Field, raw: &Raw, index: &mut usize) -> Decoding {
        raw.report(self.bytes, self.sink);
        let mut reader = Reader::new(self.bytes, raw);
        while !reader.is_done() {
            let start = reader.at as u32;
            let bits = reader.bits(field.wire).map_err(DecodeError::inside_whole)?;
            self.sink.item();
            self.scalar(field.kind, &Raw { end: reader.at as u32, ..Raw::absent(start, bits) })?;
            *index += 1;
        }
        Ok(())
    }
}

/// Like Google's parsers, drops the upper half of a number that is too wide for its type.
#[inline(always)]
fn signed(kind: Kind, bits: u64) -> i64 {
    match kind {
        Kind::Int32 => (bits as i32).into(),
        Kind::Uint32 => (bits as u32).into(),
        Kind::Sint32 => unzigzag((bits as u32).into()),
        Kind::Sint64 => unzigzag(bits),
        Kind::Bool => (bits != 0).into(),
        _ => bits as i64,
    }
}
