//! Decodes many messages together: the first field of each, then the second, and so on.
//!
//! Like `in_order`, it gives up unless all fields are known and come in order.

use super::in_order::time_of;
use super::{Decoder, signed};
use crate::limits::MAX_VALUE_DEPTH;
use crate::schema::protobuf::types::{Field, Form, Kind, MessageType, Shape};
use crate::schema::protobuf::wire::{Raw, Reader, Tags, Wire};
use crate::schema::{Cell, ColumnSink, Value};

/// What is left of one message.
struct Rest<'a> {
    tags: Tags<'a>,
    row: usize,
    oneofs_seen: u64,
}

#[inline(always)]
fn cell(row: usize, Raw { bits, start, end, .. }: Raw) -> Cell {
    Cell { row, bits, start, end }
}

#[inline(always)]
fn raw(&Cell { bits, start, end, .. }: &Cell) -> Raw {
    Raw { end, ..Raw::absent(start, bits) }
}

impl<'a, S: ColumnSink> Decoder<'a, '_, S> {
    /// Takes values that have been cut out of their messages.
    pub(super) fn column(&mut self, kind: Kind, column: usize, cells: &[Cell]) -> Option<()> {
        let (sink, types, bytes) = (&mut *self.sink, self.types, self.bytes);
        macro_rules! each {
            (|$cell:ident| $value:expr) => {
                sink.values(column, cells, |$cell| Some($value))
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
            Kind::String { .. } => sink.texts(column, cells, bytes),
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
                    |it| time_of(form, bytes, &raw(it)),
                )
            }
            Kind::Message(index)
                if let message @ MessageType { form: Form::Plain, .. } = &types.messages[index]
                    && let Some(columns) = sink.records(column, cells, &message.record) =>
            {
                self.messages(message, &columns, cells)
            }
            _ => cells.iter().try_for_each(|it| {
                self.sink.go(column, it.row);
                self.single(kind, raw(it))
            }),
        }
    }

    fn messages(&mut self, message: &MessageType, columns: &[usize], all: &[Cell]) -> Option<()> {
        self.depth += 1;
        // The one level more is for a timestamp.
        (self.depth < MAX_VALUE_DEPTH).then_some(())?;
        let (mut rests, mut cells) = (Vec::with_capacity(all.len()), Vec::with_capacity(all.len()));
        for it in all {
            rests.push(Rest {
                tags: Tags::new(self.bytes, &raw(it))?,
                row: it.row,
                oneofs_seen: 0,
            });
        }
        for (field, &column) in message.fields.iter().zip(columns) {
            if let Some(oneof) = field.oneof {
                claim_oneof(field, 1 << (oneof % 64), &mut rests)?;
            }
            match field.shape {
                Shape::Single => {
                    let absent = (!field.has_presence).then(|| self.default(field.kind));
                    take_singles(field, absent, &mut rests, &mut cells)?;
                    (!field.is_required || cells.len() == rests.len()).then_some(())?;
                    self.column(field.kind, column, &cells)?;
                }
                Shape::List | Shape::Packed
                    if !field.has_presence
                        && let Some((items, next_row)) = self.sink.items(column) =>
                {
                    let lists = self.take_lists(field, next_row, &mut rests, &mut cells)?;
                    self.sink.lists(column, &lists);
                    self.column(field.kind, items, &cells)?;
                }
                _ => self.repeated_one_by_one(field, column, &mut rests)?,
            }
        }
        self.depth -= 1;
        rests.iter().all(|rest| rest.tags.is_done()).then_some(())
    }

    /// Leaves the items in `items`, and returns where each list ends.
    fn take_lists(
        &self,
        field: &Field,
        first_row: usize,
        rests: &mut [Rest<'_>],
        items: &mut Vec<Cell>,
    ) -> Option<Vec<Cell>> {
        items.clear();
        let mut lists = Vec::with_capacity(rests.len());
        for Rest { tags, row, .. } in rests {
            while tags.number() == field.number {
                if field.wire.is_packable() && tags.is(Wire::Sized) {
                    let mut packed = Reader::new(self.bytes, &tags.take(Wire::Sized)?);
                    while !packed.is_done() {
                        let bits = packed.bits(field.wire).ok()?;
                        items.push(cell(first_row + items.len(), Raw::absent(0, bits)));
                    }
                } else {
                    items.push(cell(first_row + items.len(), tags.take(field.wire)?));
                }
            }
            lists.push(cell(*row, Raw::absent(0, (first_row + items.len()) as u64)));
        }
        Some(lists)
    }

    fn repeated_one_by_one(
        &mut self,
        field: &Field,
        column: usize,
        rests: &mut [Rest<'_>],
    ) -> Option<()> {
        for Rest { tags, row, .. } in rests {
            if tags.number() == field.number || !field.has_presence {
                self.sink.go(column, *row);
                self.repeated(field, tags)?;
            }
        }
        Some(())
    }
}

/// Fails if a message has two fields of the oneof, as then only the last counts.
fn claim_oneof(field: &Field, bit: u64, rests: &mut [Rest<'_>]) -> Option<()> {
    let mut twice = 0;
    for rest in rests {
        let claimed = bit * u64::from(rest.tags.number() == field.number);
        twice |= rest.oneofs_seen & claimed;
        rest.oneofs_seen |= claimed;
    }
    (twice == 0).then_some(())
}

/// Leaves the values in `cells`, with `absent` for each message that lacks the field.
fn take_singles(
    field: &Field,
    absent: Option<Raw>,
    rests: &mut [Rest<'_>],
    cells: &mut Vec<Cell>,
) -> Option<()> {
    cells.resize(rests.len(), Cell::default());
    let (number, mut count) = (field.number, 0);
    // Each arm has a loop of its own, with no choice left in it.
    macro_rules! each_as {
        ($($name:ident),*) => {
            match field.wire {
                $(Wire::$name => for Rest { tags, row, .. } in rests {
                    let is_present = tags.number() == number;
                    let found = if is_present { Some(tags.take(Wire::$name)?) } else { absent };
                    if let Some(found) = found {
                        cells[count] = cell(*row, found);
                        count += 1;
                    }
                })*
            }
        };
    }
    each_as!(Varint, Fixed64, Sized, Fixed32, Group, GroupEnd);
    cells.truncate(count);
    Some(())
}
