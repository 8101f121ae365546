//! Cuts values out of many payloads, for decoding by column. It names no error.

use super::Decoder;
use crate::limits::MAX_VALUE_DEPTH;
use crate::schema::avro::input::Input;
use crate::schema::avro::resolve::Op;
use crate::schema::error::Decoding;
use crate::schema::{Cell, NullSink, Options};

/// The encodings that are read in a loop of their own.
#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Int,
    Long,
    Symbol,
    OneByte,
    FourBytes,
    EightBytes,
    Prefixed,
}

/// Compiles `$work` once for each encoding, so that no choice is left in its loop.
macro_rules! for_encoding {
    ($encoding:ident, $work:expr) => {
        for_encoding!($encoding, $work, Int Long Symbol OneByte FourBytes EightBytes Prefixed)
    };
    ($encoding:ident, $work:expr, $($name:ident)*) => {
        match $encoding {
            $(Encoding::$name => {
                let $encoding = Encoding::$name;
                $work
            })*
        }
    };
}

impl Encoding {
    #[inline(always)]
    pub fn of(op: &Op) -> Option<Self> {
        Some(match op {
            Op::Int | Op::Temporal { is_long: false, .. } => Self::Int,
            Op::Long | Op::Temporal { .. } => Self::Long,
            Op::Enum(_) => Self::Symbol,
            Op::Boolean => Self::OneByte,
            Op::Float => Self::FourBytes,
            Op::Double => Self::EightBytes,
            Op::String | Op::Bytes => Self::Prefixed,
            _ => return None,
        })
    }

    #[inline(always)]
    fn read(self, input: &mut Input<'_>, row: usize) -> Option<Cell> {
        let number = |bits| Cell { row, bits, start: 0, end: 0 };
        Some(match self {
            Self::Int => number(i32::try_from(input.long_of_any_size()?).ok()? as u64),
            Self::Long => number(input.long_of_any_size()? as u64),
            Self::Symbol => number(sound(input.long())? as u64),
            Self::OneByte => number(u8::from_le_bytes(sound(input.array())?).into()),
            Self::FourBytes => number(u32::from_le_bytes(sound(input.array())?).into()),
            Self::EightBytes => number(u64::from_le_bytes(sound(input.array())?)),
            Self::Prefixed => {
                let (length, end) = (sound(input.prefixed())?.len(), input.at);
                Cell { row, bits: 0, start: (end - length) as u32, end: end as u32 }
            }
        })
    }
}

/// `Result::ok` would stay a call, for the sake of dropping the error.
#[inline(always)]
#[expect(clippy::manual_ok_err)]
fn sound<T>(result: Decoding<T>) -> Option<T> {
    if let Ok(value) = result { Some(value) } else { None }
}

/// Takes one value off each of `rests`, into `room`.
pub(super) fn read_each<'c>(
    bytes: &[u8],
    rests: &mut [Cell],
    encoding: Encoding,
    room: &'c mut [Cell],
) -> Option<&'c [Cell]> {
    let cells = &mut room[..rests.len()];
    for_encoding!(
        encoding,
        for (rest, cell) in rests.iter_mut().zip(&mut *cells) {
            // It sees all the bytes, so that it can load eight at once near a payload's end too.
            let input = &mut Input::new(bytes, rest.start as usize);
            *cell = encoding.read(input, rest.row)?;
            move_to(rest, input.at)?;
        }
    );
    Some(cells)
}

/// Fails past the end of `rest`.
#[inline(always)]
fn move_to(rest: &mut Cell, at: usize) -> Option<()> {
    rest.start = at as u32;
    (rest.start <= rest.end).then_some(())
}

/// The items of many arrays or maps. One with an [`Encoding`] is read, and any other is spanned.
pub(super) struct Items {
    pub keys: Vec<Cell>,
    pub items: Vec<Cell>,
}

/// Takes an array or map off each of `rests`, and leaves the row after its last item in its `bits`.
pub(super) fn cut_items(
    (ops, bytes): (&[Op], &[u8]),
    (has_keys, item): (bool, usize),
    first_row: usize,
    rests: &mut [Cell],
) -> Option<Items> {
    let lists = Lists { bytes, has_keys, first_row, rests };
    let Some(encoding) = Encoding::of(&ops[item]) else {
        return lists.cut(|input, row| {
            let start = input.at as u32;
            input.at = end_of(ops, item, (input.bytes, input.at), 0)?;
            Some(Cell { row, bits: 0, start, end: input.at as u32 })
        });
    };
    for_encoding!(
        encoding,
        lists.cut(
            #[inline(always)]
            |input, row| encoding.read(input, row)
        )
    )
}

struct Lists<'a> {
    bytes: &'a [u8],
    has_keys: bool,
    first_row: usize,
    rests: &'a mut [Cell],
}

impl Lists<'_> {
    #[inline(always)]
    fn cut(self, read: impl Fn(&mut Input<'_>, usize) -> Option<Cell>) -> Option<Items> {
        let Self { bytes, has_keys, first_row, rests } = self;
        let likely = 4 * rests.len();
        let mut keys = Vec::with_capacity(if has_keys { likely } else { 0 });
        let mut items = Vec::with_capacity(likely);
        for rest in rests {
            // A wrong count must not walk the rest of the batch. The word more is for a last number.
            let seen = bytes.len().min(rest.end as usize + size_of::<u64>());
            let input = &mut Input::new(&bytes[..seen], rest.start as usize);
            blocks(
                input,
                #[inline(always)]
                |input| {
                    let row = first_row + items.len();
                    if has_keys {
                        keys.push(Encoding::Prefixed.read(input, row)?);
                    }
                    read(input, row).map(|item| items.push(item))
                },
            )?;
            move_to(rest, input.at)?;
            rest.bits = (first_row + items.len()) as u64;
        }
        Some(Items { keys, items })
    }
}

/// Refuses an item that takes no bytes, so the items are no more than the bytes.
#[inline(always)]
fn blocks(input: &mut Input<'_>, mut read: impl FnMut(&mut Input<'_>) -> Option<()>) -> Option<()> {
    loop {
        let ((count, size), first) = (sound(input.block())?, input.at);
        if count == 0 {
            return Some(());
        }
        for _ in 0..count {
            let start = input.at;
            read(input)?;
            (start < input.at).then_some(())?;
        }
        size.is_none_or(|size| size == input.at - first).then_some(())?;
    }
}

/// Where a value ends. It is checked later, when it is decoded.
#[inline(always)]
fn end_of(ops: &[Op], op: usize, (bytes, at): (&[u8], usize), depth: usize) -> Option<usize> {
    let input = &mut Input::new(bytes, at);
    let op = match &ops[op] {
        Op::Union(branches) => branches.get(usize::try_from(sound(input.long())?).ok()?)?.op,
        _ => op,
    };
    match Encoding::of(&ops[op]) {
        Some(encoding) => encoding.read(input, 0).map(|_| input.at),
        None if matches!(ops[op], Op::Null) => Some(input.at),
        None => end_of_nested(ops, op, (bytes, input.at), depth + 1),
    }
}

#[inline(never)]
fn end_of_nested(
    ops: &[Op],
    op: usize,
    (bytes, at): (&[u8], usize),
    depth: usize,
) -> Option<usize> {
    (depth < MAX_VALUE_DEPTH).then_some(())?;
    let mut input = Input::new(bytes, at);
    match &ops[op] {
        Op::Record(record) => {
            for step in &record.steps {
                input.at = end_of(ops, step.op, (bytes, input.at), depth)?;
            }
        }
        list @ (Op::Array(item) | Op::Map(item)) => blocks(&mut input, |input| {
            if let Op::Map(_) = list {
                sound(input.prefixed())?;
            }
            end_of(ops, *item, (bytes, input.at), depth).map(|end| input.at = end)
        })?,
        _ => {
            let sink = &mut NullSink;
            let mut decoder = Decoder::new(ops, input, Options::default(), sink);
            decoder.outlined(op).ok()?;
            input = decoder.input;
        }
    }
    // Values without bytes have a limit, which only decoding one by one keeps count of.
    (at < input.at).then_some(input.at)
}
