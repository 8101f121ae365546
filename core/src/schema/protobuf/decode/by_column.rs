//! Decodes many messages together: the first field of each, then the second, and so on.
//!
//! It gives up unless all fields are known and come in order.

use std::hint::select_unpredictable;

use super::in_order::time_of;
use super::{Decoder, signed};
use crate::limits::MAX_VALUE_DEPTH;
use crate::schema::protobuf::types::{Field, Form, Kind, MessageType, Shape};
use crate::schema::protobuf::wire::{Raw, Reader, Tag, Tags, Wire, value_at};
use crate::schema::{Cell, ColumnSink, Value};

#[inline(always)]
fn raw(&Cell { bits, start, end, .. }: &Cell) -> Raw {
    Raw { end, ..Raw::absent(start, bits) }
}

impl<'a, S: ColumnSink> Decoder<'a, '_, S> {
    /// Takes values that have been cut out of their messages.
    pub(super) fn column(&mut self, kind: Kind, column: usize, cells: &mut [Cell]) -> Option<()> {
        let (sink, types, bytes) = (&mut *self.sink, self.types, self.bytes);
        macro_rules! each {
            (|$cell:ident| $value:expr) => {
                sink.values(
                    column,
                    cells,
                    #[inline(always)]
                    move |$cell| Some($value),
                )
            };
        }
        match kind {
            _ if cells.is_empty() => Some(()),
            Kind::Double => each!(|it| Value::Double(f64::from_bits(it.bits))),
            Kind::Float => each!(|it| Value::Float(f32::from_bits(it.bits as u32))),
            Kind::Int32 | Kind::Uint32 | Kind::Sint32 => {
                each!(|it| Value::Integer(signed(kind, it.bits)))
            }
            Kind::Int64 | Kind::Sint64 => each!(|it| Value::Int64(signed(kind, it.bits))),
            Kind::Uint64 => each!(|it| Value::Uint64(it.bits)),
            Kind::Bool => each!(|it| Value::Boolean(it.bits != 0)),
            Kind::String { .. } => sink.texts(column, cells, bytes, |_, it| Some(it.span())),
            Kind::Bytes => each!(|it| Value::Bytes(&bytes[it.span()])),
            Kind::Enum(index) if !types.enums[index].is_null => {
                let symbols = &types.enums[index];
                each!(|it| match symbols.name_of(it.bits as i32) {
                    Some(name) => Value::Symbol(name),
                    None => Value::Integer((it.bits as i32).into()),
                })
            }
            Kind::Message(index)
                if let form @ (Form::Timestamp | Form::Duration) = types.messages[index].form =>
            {
                sink.values(
                    column,
                    cells,
                    #[inline(always)]
                    move |it| time_of(form, bytes, &raw(it)),
                )
            }
            Kind::Message(index)
                if let message @ MessageType { form: Form::Plain, .. } = &types.messages[index]
                    && let Some(columns) = sink.records(column, cells, &message.record) =>
            {
                self.messages(message, false, &columns, cells)
            }
            _ => cells.iter().try_for_each(|it| {
                self.sink.go(column, it.row);
                self.single(kind, raw(it))
            }),
        }
    }

    /// The key and the value of a map's entry are never absent.
    fn messages(
        &mut self,
        message: &MessageType,
        is_entry: bool,
        columns: &[usize],
        all: &[Cell],
    ) -> Option<()> {
        self.depth += 1;
        // The one level more is for a timestamp.
        (self.depth < MAX_VALUE_DEPTH).then_some(())?;
        // What is left of each message. Its `bits` are the oneofs that it has had.
        let mut rests = Vec::from_iter(all.iter().map(|&it| Cell { bits: 0, ..it }));
        let mut room = rests.clone();
        for (field, &column) in message.fields.iter().zip(columns) {
            if let Some(oneof) = field.oneof {
                claim_oneof(self.bytes, field, 1 << (oneof % 64), &mut rests)?;
            }
            match field.shape {
                Shape::Single => {
                    let has_default = is_entry || !field.has_presence;
                    let absent = has_default.then(|| self.default(field.kind).bits);
                    let cells = take_singles(self.bytes, field, absent, &mut rests, &mut room)?;
                    (!field.is_required || cells.len() == all.len()).then_some(())?;
                    self.column(field.kind, column, cells)?;
                }
                _ if field.has_presence => self.repeated_one_by_one(field, column, &mut rests)?,
                Shape::List | Shape::Packed if let Some((items, row)) = self.sink.items(column) => {
                    let mut cells = take_lists(self.bytes, field, row, &mut rests, &mut room)?;
                    self.sink.containers(column, &mut room);
                    self.column(field.kind, items, &mut cells)?;
                }
                Shape::Map(entry) if let Some((parts, row)) = self.sink.entries(column) => {
                    let cells = take_lists(self.bytes, field, row, &mut rests, &mut room)?;
                    self.sink.containers(column, &mut room);
                    self.messages(&self.types.messages[entry], true, &parts, &cells)?;
                }
                _ => self.repeated_one_by_one(field, column, &mut rests)?,
            }
        }
        self.depth -= 1;
        rests.iter().fold(true, |all, rest| all & (rest.start == rest.end)).then_some(())
    }

    fn repeated_one_by_one(
        &mut self,
        field: &Field,
        column: usize,
        rests: &mut [Cell],
    ) -> Option<()> {
        for rest in rests {
            let tags = &mut Tags::new(self.bytes, &raw(rest))?;
            if tags.number() == field.number || !field.has_presence {
                self.sink.go(column, rest.row);
                self.repeated(field, tags)?;
                rest.start = tags.tag_at as u32;
            }
        }
        Some(())
    }
}

/// Fails if a message has two fields of the oneof, as then only the last counts.
fn claim_oneof(bytes: &[u8], field: &Field, bit: u64, rests: &mut [Cell]) -> Option<()> {
    let (tag, mut twice) = (Tag::new(field.number, field.wire), 0);
    for rest in rests {
        let claimed = bit * u64::from(tag.peek(bytes, rest.span()).0);
        twice |= rest.bits & claimed;
        rest.bits |= claimed;
    }
    (twice == 0).then_some(())
}

/// Takes the field off each message that starts with it, into `room`. The others get the bits for
/// `absent`, or else no cell.
fn take_singles<'c>(
    bytes: &[u8],
    field: &Field,
    absent: Option<u64>,
    rests: &mut [Cell],
    room: &'c mut [Cell],
) -> Option<&'c mut [Cell]> {
    let tag = Tag::new(field.number, field.wire);
    // Each wire type gets loops of its own.
    macro_rules! each_as {
        ($($name:ident),*) => {
            match field.wire {
                $(Wire::$name => take_as(bytes, (tag, || Wire::$name), absent, rests, room),)*
                _ => rests.iter().all(|rest| !tag.peek(bytes, rest.span()).0).then_some(0),
            }
        };
    }
    let count = each_as!(Varint, Fixed64, Sized, Fixed32)?;
    Some(&mut room[..count])
}

#[inline(never)]
fn take_as(
    bytes: &[u8],
    (tag, wire): (Tag, impl Fn() -> Wire),
    absent: Option<u64>,
    rests: &mut [Cell],
    room: &mut [Cell],
) -> Option<usize> {
    let mut count = 0;
    // Most fields are in every message, which takes half as many steps.
    for (rest, cell) in rests.iter_mut().zip(&mut *room) {
        if !tag.peek(bytes, rest.span()).0 {
            break;
        }
        *cell = take_tagged(bytes, (&tag, wire()), rest)?;
        count += 1;
    }
    let (default, has_default) = (absent.unwrap_or_default(), absent.is_some());
    // The others are absent at random, so a short one takes no jump.
    for rest in &mut rests[count..] {
        let (is_present, first) = tag.peek(bytes, rest.span());
        let (at, first) = (rest.start as usize, first * u8::from(is_present));
        let from = at + tag.size * usize::from(is_present);
        let after = from + usize::from(is_present);
        let value = match wire() {
            Wire::Sized if first < 0x80 => (0, after, after + usize::from(first)),
            Wire::Varint if first < 0x80 => {
                (select_unpredictable(is_present, first.into(), default), at, after)
            }
            wire if is_present => value_at::<true>(bytes, from, wire)?,
            _ => (default, at, at),
        };
        room[count] = take(rest, value)?;
        count += usize::from(is_present | has_default);
    }
    Some(count)
}

/// Moves `rest` past a value, unless that ends outside it.
#[inline(always)]
fn take(rest: &mut Cell, (bits, start, end): (u64, usize, usize)) -> Option<Cell> {
    rest.start = end as u32;
    let cell = Cell { row: rest.row, bits, start: start as u32, end: end as u32 };
    (end <= rest.end as usize).then_some(cell)
}

/// The field that `rest` starts with, after its tag.
#[inline(always)]
fn take_tagged(bytes: &[u8], (tag, wire): (&Tag, Wire), rest: &mut Cell) -> Option<Cell> {
    take(rest, value_at::<true>(bytes, rest.start as usize + tag.size, wire)?)
}

/// Returns the items, and leaves where each list ends in `lists`.
#[inline(never)]
fn take_lists(
    bytes: &[u8],
    field: &Field,
    first_row: usize,
    rests: &mut [Cell],
    lists: &mut [Cell],
) -> Option<Vec<Cell>> {
    let (wire, mut items) = (field.wire, Vec::with_capacity(4 * rests.len()));
    let [tag, packed_tag] = [wire, Wire::Sized].map(|wire| Tag::new(field.number, wire));
    for (rest, list) in rests.iter_mut().zip(lists) {
        loop {
            if tag.peek(bytes, rest.span()).0 {
                let item = take_tagged(bytes, (&tag, wire), rest)?;
                items.push(Cell { row: first_row + items.len(), ..item });
            } else if wire.is_packable() && packed_tag.peek(bytes, rest.span()).0 {
                let packed = take_tagged(bytes, (&packed_tag, Wire::Sized), rest)?;
                take_packed(Reader::new(bytes, &raw(&packed)), wire, (&mut items, first_row))?;
            } else {
                break;
            }
        }
        (list.row, list.bits) = (rest.row, (first_row + items.len()) as u64);
    }
    Some(items)
}

#[inline(never)]
fn take_packed(
    mut packed: Reader<'_>,
    wire: Wire,
    (items, first_row): (&mut Vec<Cell>, usize),
) -> Option<()> {
    while !packed.is_done() {
        let bits = packed.bits(wire).ok()?;
        items.push(Cell { row: first_row + items.len(), bits, start: 0, end: 0 });
    }
    Some(())
}
