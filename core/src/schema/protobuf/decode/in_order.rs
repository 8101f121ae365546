//! One pass over a message whose fields come in order, as serializers write them, and any that the
//! schema lacks come last.
//!
//! It gives up on anything else, errors too, and leaves the verdict to the two passes.

use super::well_known::time;
use super::{Decoder, Run};
use crate::limits::MAX_VALUE_DEPTH;
use crate::schema::protobuf::scan::Entry;
use crate::schema::protobuf::types::{Field, Form, Kind, MessageType, Shape};
use crate::schema::protobuf::wire::{Raw, Reader, Tags, Wire};
use crate::schema::{Sink, Value};
use crate::wire::varint;

/// The timestamp or duration that `content` holds.
#[inline(always)]
pub(super) fn time_of(form: Form, bytes: &[u8], content: &Raw) -> Option<Value<'static>> {
    let (mut at, end) = (content.start as usize, content.end as usize);
    let mut parts = [0; 2];
    for (part, tag) in parts.iter_mut().zip([1 << 3, 2 << 3]) {
        if at < end && bytes[at] == tag {
            // It sees all the bytes, so that it can load eight at once near the end too.
            (*part, at) = varint::read_at_once::<10>(bytes, at + 1)?;
        }
    }
    time(form, parts[0] as i64, parts[1] as i32).filter(|_| at == end)
}

impl<'a, S: Sink> Decoder<'a, '_, S> {
    /// `message` must be plain.
    pub(super) fn record_in_order(&mut self, message: &'a MessageType, content: Raw) -> Option<()> {
        self.depth += 1;
        // The one level more is for a timestamp.
        (self.depth < MAX_VALUE_DEPTH).then_some(())?;
        self.sink.begin_record(&message.record);
        let (mut tags, mut oneofs_seen, mut count) = (Tags::new(self.bytes, &content)?, 0u64, 0);
        for (index, (field, name)) in message.fields.iter().zip(&message.record.fields).enumerate()
        {
            let is_present = tags.number() == field.number;
            if !is_present && field.has_presence {
                (!field.is_required).then_some(())?;
                continue;
            }
            self.sink.field(index, name);
            if let Some(oneof) = field.oneof {
                let bit = 1 << (oneof % 64);
                (oneofs_seen & bit == 0).then(|| oneofs_seen |= bit)?;
            }
            match (field.shape, field.kind) {
                (Shape::Single, kind) if is_present => {
                    count += 1;
                    self.single(kind, tags.take(field.wire)?)?;
                }
                (Shape::Single, kind) => self.scalar(kind, &self.default(kind)).ok()?,
                _ => count += self.repeated(field, &mut tags)?,
            }
        }
        if !tags.is_done() {
            self.later_fields(message, Raw { start: tags.tag_at as u32, ..content })?;
        }
        self.sink.end_record();
        self.depth -= 1;
        self.decoded.known_fields += count;
        Some(())
    }

    /// Counts the fields that a later version of the schema has added at the end.
    #[cold]
    fn later_fields(&mut self, message: &MessageType, rest: Raw) -> Option<()> {
        // Only the two passes can show them.
        (!self.options.unknown_fields).then_some(())?;
        let mut reader = Reader::new(self.bytes, &rest);
        while !reader.is_done() {
            let number = reader.field(self.depth).ok()?.number;
            message.index_of(number).is_none().then_some(())?;
            self.decoded.unknown_fields += 1;
        }
        Some(())
    }

    #[inline(always)]
    pub(super) fn single(&mut self, kind: Kind, raw: Raw) -> Option<()> {
        let Kind::Message(message) = kind else {
            return self.scalar(kind, &raw).ok();
        };
        match &self.types.messages[message] {
            plain if plain.form == Form::Plain => self.record_in_order(plain, raw),
            MessageType { form: form @ (Form::Timestamp | Form::Duration), .. } => {
                self.time_in_order(*form, raw)
            }
            _ => self.in_two_passes([Some(raw)], |this, run| this.nested(message, run).ok()),
        }
    }

    #[inline(always)]
    fn time_in_order(&mut self, form: Form, content: Raw) -> Option<()> {
        self.sink.value(time_of(form, self.bytes, &content)?, content.span());
        Some(())
    }

    /// Returns how often the field came.
    #[inline(always)]
    pub(super) fn repeated(&mut self, field: &Field, tags: &mut Tags<'_>) -> Option<usize> {
        match field.shape {
            Shape::Map(_) => self.gathered(field, tags),
            _ => self.list_in_order(field, tags),
        }
    }

    #[inline(never)]
    fn list_in_order(&mut self, field: &Field, tags: &mut Tags<'_>) -> Option<usize> {
        self.sink.begin_list();
        let mut count = 0;
        while tags.number() == field.number {
            if field.wire.is_packable() && tags.is(Wire::Sized) {
                self.packed(field, &tags.take(Wire::Sized)?, &mut 0).ok()?;
            } else {
                self.sink.item();
                self.single(field.kind, tags.take(field.wire)?)?;
            }
            count += 1;
        }
        self.sink.end_list();
        Some(count)
    }

    /// For a field that cannot be given to the sink before all of it is seen.
    #[inline(never)]
    fn gathered(&mut self, field: &Field, tags: &mut Tags<'_>) -> Option<usize> {
        let parts =
            std::iter::from_fn(|| (tags.number() == field.number).then(|| tags.take(field.wire)));
        self.in_two_passes(parts, |this, run| {
            this.outlined(field, run.clone()).ok().map(|()| run.len())
        })
    }

    #[inline(never)]
    fn in_two_passes<T>(
        &mut self,
        parts: impl IntoIterator<Item = Option<Raw>>,
        read: impl FnOnce(&mut Self, Run) -> Option<T>,
    ) -> Option<T> {
        self.borrow_entries();
        let first = self.entries.len();
        for raw in parts {
            self.entries.push(Entry { field: 0, raw: raw? });
        }
        let result = read(self, first..self.entries.len());
        self.entries.truncate(first);
        result
    }
}
