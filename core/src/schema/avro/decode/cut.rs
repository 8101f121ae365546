//! Cuts values out of many payloads, for decoding by column. It names no error.

use std::ops::Range;

use super::Decoder;
use crate::limits::MAX_VALUE_DEPTH;
use crate::schema::avro::input::Input;
use crate::schema::avro::resolve::Op;
use crate::schema::error::Decoding;
use crate::schema::{Cell, NullSink, Options};
use crate::wire::varint;

/// Takes an `int` or a `long` off the front of `rest`. Like the others here it sees all the bytes, so
/// that it can load eight at once near a payload's end too.
#[inline(always)]
pub(super) fn take_long(bytes: &[u8], rest: &mut Cell, is_long: bool) -> Option<i64> {
    let (zigzag, end) = varint::read_at_once::<10>(bytes, rest.start as usize)?;
    move_to(rest, end)?;
    long_of(zigzag, is_long)
}

#[inline(always)]
pub(super) fn long_of(zigzag: u64, is_long: bool) -> Option<i64> {
    (is_long || zigzag <= u32::MAX.into()).then(|| varint::unzigzag(zigzag))
}

/// The place of an enum's symbol, which is also left in `bits`.
#[inline(always)]
pub(super) fn take_symbol(bytes: &[u8], rest: &mut Cell) -> Option<usize> {
    let (place, end) = count_at(bytes, rest.start as usize)?;
    rest.bits = place as u64;
    move_to(rest, end).map(|()| place)
}

#[inline(always)]
pub(super) fn take_array<const N: usize>(bytes: &[u8], rest: &mut Cell) -> Option<[u8; N]> {
    let start = rest.start as usize;
    move_to(rest, start + N)?;
    bytes.get(start..start + N)?.try_into().ok()
}

/// Where the content of a string or of bytes lies.
#[inline(always)]
pub(super) fn take_prefixed(bytes: &[u8], rest: &mut Cell) -> Option<Range<usize>> {
    let (length, start) = count_at(bytes, rest.start as usize)?;
    move_to(rest, start + length).map(|()| start..start + length)
}

/// A number from 0 to `i32::MAX`, and where it ends.
#[inline(always)]
fn count_at(bytes: &[u8], at: usize) -> Option<(usize, usize)> {
    let first = *bytes.get(at)?;
    if first & 0x81 == 0 {
        return Some((usize::from(first / 2), at + 1));
    }
    let (zigzag, end) = varint::read_unsigned::<10>(bytes, at)?;
    (zigzag & !0xffff_fffe == 0).then_some((zigzag as usize / 2, end))
}

/// Fails past the end of `rest`.
#[inline(always)]
fn move_to(rest: &mut Cell, at: usize) -> Option<()> {
    rest.start = at as u32;
    (at <= rest.end as usize).then_some(())
}

/// `Result::ok` would stay a call, for the sake of dropping the error.
#[inline(always)]
#[expect(clippy::manual_ok_err)]
fn sound<T>(result: Decoding<T>) -> Option<T> {
    if let Ok(value) = result { Some(value) } else { None }
}

/// A loop over so few items would spend most of its time on mispredicting its end.
const FEW_ITEMS: usize = 8;

/// A short array or map that has items left.
#[derive(Clone, Copy, Default)]
struct Open {
    /// The places of the list, of its next item, and of the item after its last.
    list: u32,
    next: u32,
    end: u32,
}

/// Takes an array or map off each of `rests`, and leaves the row after its last item in its `bits`.
/// Returns a cell for each item, which spans its key too; an array's `int` or `long` is in `bits`.
/// `None`, with nothing taken, at an error or where a short block is not the last.
pub(super) fn cut_items(
    (ops, bytes): (&[Op], &[u8]),
    (has_keys, item): (bool, usize),
    first_row: usize,
    rests: &mut [Cell],
) -> Option<Vec<Cell>> {
    // A wrong count must not walk the rest of the batch. The word more is for a last number.
    let bytes = &bytes[..bytes.len().min(rests.last()?.end as usize + size_of::<u64>())];
    macro_rules! cut {
        (|$at:ident| $end:expr) => {
            cut_with(
                bytes,
                first_row,
                rests,
                #[inline(always)]
                move |$at| Some($end),
            )
        };
    }
    // The usual items get loops of their own.
    match &ops[item] {
        item if has_keys => cut!(|at| (0, end_of(ops, item, (bytes, end_of_text(bytes, at)?), 0)?)),
        Op::String => cut!(|at| (0, end_of_text(bytes, at)?)),
        Op::Int | Op::Long => cut!(|at| varint::read_at_once::<10>(bytes, at)?),
        item @ (Op::Boolean | Op::Float | Op::Double) => {
            let size = end_of(ops, item, (bytes, 0), 0)?;
            cut!(|at| (0, at + size))
        }
        item => cut!(|at| (0, end_of(ops, item, (bytes, at), 0)?)),
    }
}

/// `read_item` gives the bits and the end of the item at a position.
#[inline(never)]
fn cut_with(
    bytes: &[u8],
    first_row: usize,
    rests: &mut [Cell],
    read_item: impl Fn(usize) -> Option<(u64, usize)> + Copy,
) -> Option<Vec<Cell>> {
    let (mut lists, mut open) = (rests.to_vec(), vec![Open::default(); rests.len()]);
    let (mut items, mut total, mut open_count) = (Vec::new(), 0, 0);
    for (place, list) in lists.iter_mut().enumerate() {
        match count_at(bytes, list.start as usize) {
            Some((count @ ..=FEW_ITEMS, at)) => {
                move_to(list, at)?;
                let (next, end) = (total as u32, (total + count) as u32);
                open[open_count] = Open { list: place as u32, next, end };
                (total, open_count) = (total + count, open_count + usize::from(count > 0));
            }
            _ => {
                items.resize(total, Cell::default());
                cut_one(bytes, list, (&mut items, first_row), read_item)?;
                total = items.len();
            }
        }
        list.bits = (first_row + total) as u64;
    }
    open.truncate(open_count);
    items.resize(total, Cell::default());
    cut_in_rounds(open.clone(), (&mut lists, &mut items, first_row), read_item)?;
    for Open { list, .. } in open {
        (take_array(bytes, &mut lists[list as usize])? == [0]).then_some(())?;
    }
    rests.copy_from_slice(&lists);
    Some(items)
}

#[inline(never)]
fn cut_one(
    bytes: &[u8],
    list: &mut Cell,
    (items, first_row): (&mut Vec<Cell>, usize),
    read_item: impl Fn(usize) -> Option<(u64, usize)>,
) -> Option<()> {
    // A wrong count must not ask for more cells than the payload has bytes.
    let bytes = bytes.get(..list.end as usize)?;
    let end = blocks(bytes, list.start as usize, |mut at, count| {
        let rows = first_row + items.len()..first_row + items.len() + count;
        // Unlike a push for each item, this keeps the length in a register. So it cannot stop at an
        // error, and goes on where nothing can be read.
        items.extend(rows.map(|row| {
            let (start, (bits, end)) = (at as u32, read_item(at).unwrap_or_default());
            at = past(at, end, bytes).unwrap_or(i32::MAX as usize);
            Cell { row, bits, start, end: at as u32 }
        }));
        Some(at)
    });
    move_to(list, end?)
}

/// Cuts the first item of each list, then the second, and so on.
#[inline(never)]
fn cut_in_rounds(
    mut open: Vec<Open>,
    (lists, items, first_row): (&mut [Cell], &mut [Cell], usize),
    read_item: impl Fn(usize) -> Option<(u64, usize)>,
) -> Option<()> {
    let mut open = &mut open[..];
    while !open.is_empty() {
        let mut kept = 0;
        for place in 0..open.len() {
            let Open { list, next, end } = open[place];
            let rest = lists.get_mut(list as usize)?;
            let start = rest.start;
            let (bits, after) = read_item(start as usize).filter(|it| (start as usize) < it.1)?;
            move_to(rest, after)?;
            let row = first_row + next as usize;
            *items.get_mut(next as usize)? = Cell { row, bits, start, end: rest.start };
            *open.get_mut(kept)? = Open { list, next: next + 1, end };
            kept += usize::from(next + 1 < end);
        }
        open = &mut open[..kept];
    }
    Some(())
}

#[inline(always)]
fn end_of_text(bytes: &[u8], at: usize) -> Option<usize> {
    count_at(bytes, at).map(|(length, start)| start + length)
}

/// Where an array or map ends. `end_of_items` gets the start and the count of each block.
#[inline(always)]
fn blocks(
    bytes: &[u8],
    mut at: usize,
    mut end_of_items: impl FnMut(usize, usize) -> Option<usize>,
) -> Option<usize> {
    loop {
        let input = &mut Input::new(bytes, at);
        let ((count, size), first) = (sound(input.block())?, input.at);
        if count == 0 {
            return Some(first);
        }
        (count < (bytes.len() - first) as u64).then_some(())?;
        at = end_of_items(first, count as usize)?;
        size.is_none_or(|size| size == at - first).then_some(())?;
    }
}

/// The `end` of an item from `at`, unless that is outside `bytes`. Values without bytes are refused
/// too: they have a limit, which only decoding one by one keeps count of.
#[inline(always)]
fn past(at: usize, end: usize, bytes: &[u8]) -> Option<usize> {
    (at < end && end <= bytes.len()).then_some(end)
}

/// Where a value ends, which may be past the bytes. It is checked later, when it is decoded.
#[inline(always)]
fn end_of(ops: &[Op], op: &Op, (bytes, at): (&[u8], usize), depth: usize) -> Option<usize> {
    let (op, at) = match op {
        Op::Union(branches) => {
            let (place, end) = count_at(bytes, at)?;
            (&ops[branches.get(place)?.op], end)
        }
        _ => (op, at),
    };
    match op {
        Op::String | Op::Bytes => end_of_text(bytes, at),
        Op::Int | Op::Long | Op::Temporal { .. } | Op::Enum(_) => {
            varint::read_at_once::<10>(bytes, at).map(|(_, end)| end)
        }
        Op::Null => Some(at),
        Op::Boolean => Some(at + 1),
        Op::Float => Some(at + 4),
        Op::Double => Some(at + 8),
        _ => end_of_nested(ops, op, (bytes, at), depth + 1),
    }
}

#[inline(never)]
fn end_of_nested(ops: &[Op], op: &Op, (bytes, at): (&[u8], usize), depth: usize) -> Option<usize> {
    (depth < MAX_VALUE_DEPTH).then_some(())?;
    let end = match op {
        Op::Record(record) => record.steps.iter().try_fold(
            at,
            #[inline(always)]
            |at, step| end_of(ops, &ops[step.op], (bytes, at), depth),
        )?,
        Op::Array(item) | Op::Map(item) => blocks(bytes, at, |at, count| {
            (0..count).try_fold(at, |at, _| {
                let value = if let Op::Map(_) = op { end_of_text(bytes, at)? } else { at };
                past(at, end_of(ops, &ops[*item], (bytes, value), depth)?, bytes)
            })
        })?,
        _ => {
            let sink = &mut NullSink;
            let input = Input::new(bytes, at.min(bytes.len()));
            let mut decoder = Decoder::new(ops, input, Options::default(), sink);
            decoder.outlined(ops.element_offset(op)?).ok()?;
            decoder.input.at
        }
    };
    past(at, end, bytes)
}
