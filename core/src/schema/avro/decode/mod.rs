//! Runs the operations of a resolved schema over bytes, into a sink.
//!
//! | Type | Bytes |
//! |---|---|
//! | record | its fields, in order, with nothing between them |
//! | enum, union | the index of the symbol; the index of the branch, then its value |
//! | array, map | blocks of a count and that many items, until a count of 0 |

#[cfg(feature = "complete")]
mod by_column;
#[cfg(feature = "complete")]
mod cut;

use super::input::{Input, invalid_number};
use super::logical::{duration_text, split_big_decimal};
use super::resolve::{Branch, Op, Record};
use crate::limits::{MAX_DECIMAL_DIGITS, MAX_EMPTY_VALUES, MAX_VALUE_DEPTH};
use crate::schema::error::{Decoding, Step};
use crate::schema::value::{decimal, not_utf8, utf8};
use crate::schema::{DecodeError, DecodeErrorKind, NullSink, Options, Sink, Value};

pub struct Decoder<'a, 's, S> {
    ops: &'a [Op],
    pub input: Input<'a>,
    sink: &'s mut S,
    options: Options,
    depth: usize,
    pub empty_values: usize,
    /// Whether a string may be other than UTF-8.
    pub is_lossy: bool,
}

impl<'a, 's, S: Sink> Decoder<'a, 's, S> {
    #[inline]
    pub fn new(ops: &'a [Op], input: Input<'a>, options: Options, sink: &'s mut S) -> Self {
        Self { ops, input, sink, options, depth: 0, empty_values: 0, is_lossy: false }
    }

    #[inline]
    pub fn root(&mut self) -> Decoding {
        match &self.ops[0] {
            Op::Record(record) => self.record(record),
            _ => self.outlined(0),
        }
    }

    /// The root, as the next item of a list.
    pub fn item(&mut self) -> Decoding {
        let start = self.input.at;
        self.sink.item();
        self.root()?;
        self.count_if_empty(start, 1)
    }

    /// For the less busy callers, so that [`Self::value`] is inlined in two loops only.
    #[inline(never)]
    fn outlined(&mut self, op: usize) -> Decoding {
        self.value(op)
    }

    #[inline(always)]
    fn value(&mut self, op: usize) -> Decoding {
        let op = self.enter_union(&self.ops[op])?;
        let start = self.input.at;
        // Each arm emits for itself, so that the sink's own match is decided at compile time.
        macro_rules! emit {
            ($value:expr) => {{
                let value = $value;
                self.sink.value(value, start..self.input.at);
                Ok(())
            }};
        }
        match *op {
            Op::Null => emit!(Value::Null),
            Op::Boolean => match self.input.array()? {
                [byte @ (0 | 1)] => emit!(Value::Boolean(byte == 1)),
                [byte] => Err(invalid_number(start, byte.into(), "is not a boolean")),
            },
            Op::Int | Op::Long => {
                emit!(Value::Integer(self.input.integer(matches!(op, Op::Long))?))
            }
            Op::Float if self.sink.keeps_floats() => {
                emit!(Value::Float(f32::from_le_bytes(self.input.array()?)))
            }
            Op::Float => emit!(Value::Double(f32::from_le_bytes(self.input.array()?).into())),
            Op::Double => emit!(Value::Double(f64::from_le_bytes(self.input.array()?))),
            Op::String => {
                let (bytes, start) = self.sized(None)?;
                let is_text = self.sink.text(bytes, start..self.input.at);
                if is_text { Ok(()) } else { self.bad_string(bytes, start) }
            }
            Op::Temporal { is_long, meaning, is_debezium } => {
                let number = self.input.integer(is_long)?;
                let is_shown = !is_debezium || self.options.debezium_times;
                emit!(if is_shown { meaning.value(number) } else { Value::Integer(number) })
            }
            Op::Enum(ref symbols) => match self.choose(symbols, "is not a symbol of the enum")? {
                (_, Ok(symbol)) => emit!(Value::Symbol(symbol)),
                (_, Err(symbol)) => Err(incompatible(start, &format!("it lacks `{symbol}`"))),
            },
            Op::Record(ref record) => self.record(record),
            Op::Array(items) => self.array(items),
            _ => self.rarer_value(op),
        }
    }

    #[cold]
    #[inline(never)]
    fn bad_string(&mut self, bytes: &[u8], start: usize) -> Decoding {
        if !self.is_lossy {
            return Err(not_utf8(bytes, start));
        }
        self.sink.value(Value::Text(&String::from_utf8_lossy(bytes)), start..self.input.at);
        Ok(())
    }

    #[inline(never)]
    fn rarer_value(&mut self, op: &'a Op) -> Decoding {
        let (start, text) = (self.input.at, &mut String::new());
        let (value, start) = match *op {
            Op::Duration if self.options.rare_types => {
                *text = duration_text(self.input.array()?);
                (Value::Text(text), start)
            }
            Op::Duration => (Value::Bytes(self.input.take(12)?), start),
            Op::BigDecimal => {
                let (bytes, start) = self.sized(None)?;
                match split_big_decimal(bytes).filter(|_| self.options.rare_types) {
                    Some((unscaled, scale)) => (decimal(unscaled, scale, start)?, start),
                    None => (Value::Bytes(bytes), start),
                }
            }
            Op::Map(values) => return self.map(values),
            Op::Bytes => self.sized(None).map(|(bytes, start)| (Value::Bytes(bytes), start))?,
            Op::Fixed(size) => (Value::Bytes(self.input.take(size)?), start),
            Op::Uuid => (Value::Uuid(self.input.array()?), start),
            Op::Promoted { is_long, to_float } => {
                let number = self.input.integer(is_long)?;
                (
                    Value::Double(if to_float { (number as f32).into() } else { number as f64 }),
                    start,
                )
            }
            Op::Decimal { size, scale } => self.decimal(size, scale.into())?,
            Op::VariableScaleDecimal => {
                let scale = self.input.integer(false)?;
                self.sink.detail("scale", Value::Integer(scale), start..self.input.at);
                self.decimal(None, scale)?
            }
            Op::Fail(ref why) => return Err(incompatible(start, why)),
            _ => unreachable!("`value` reads the other types, and no union holds a union"),
        };
        self.sink.value(value, start..self.input.at);
        Ok(())
    }

    /// The operation for the value itself, after any index of a branch.
    #[inline(always)]
    fn enter_union(&mut self, op: &'a Op) -> Decoding<&'a Op> {
        let branch: Branch = match op {
            Op::Union(branches) => {
                let start = self.input.at;
                let (index, branch) = self.choose(branches, "is not a branch of the union")?;
                self.sink.detail("branch", Value::Integer(index), start..self.input.at);
                *branch
            }
            Op::IntoUnion(branch) => *branch,
            _ => return Ok(op),
        };
        if let Some(index) = branch.index {
            self.sink.branch(index);
        }
        Ok(&self.ops[branch.op])
    }

    #[inline(always)]
    fn choose<T>(&mut self, choices: &'a [T], otherwise: &str) -> Decoding<(i64, &'a T)> {
        let (start, index) = (self.input.at, self.input.long()?);
        let chosen = usize::try_from(index).ok().and_then(|index| choices.get(index));
        Ok((index, chosen.ok_or_else(|| invalid_number(start, index, otherwise))?))
    }

    /// Bytes of a fixed size or after their length, and where they begin.
    #[inline(always)]
    fn sized(&mut self, size: Option<usize>) -> Decoding<(&'a [u8], usize)> {
        let length_at = self.input.at;
        let length = match size {
            Some(size) => size,
            None => self.input.length()?,
        };
        let start = self.input.at;
        self.sink.detail("length", Value::Integer(length as i64), length_at..start);
        Ok((self.input.take(length)?, start))
    }

    #[inline]
    fn decimal(&mut self, size: Option<usize>, scale: i64) -> Decoding<(Value<'a>, usize)> {
        let (unscaled, start) = self.sized(size)?;
        Ok((decimal(unscaled, scale, start)?, start))
    }

    #[inline(always)]
    fn descend(&mut self) -> Decoding {
        self.depth += 1;
        if self.depth > MAX_VALUE_DEPTH {
            Err(DecodeError::too_deep(self.input.at))
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    fn count_if_empty(&mut self, start: usize, values: usize) -> Decoding {
        if self.input.at == start {
            self.empty_values += values;
            if self.empty_values > MAX_EMPTY_VALUES {
                let message =
                    format_args!("over the limit of {MAX_EMPTY_VALUES} values take no bytes");
                return Err(DecodeError::new(DecodeErrorKind::Limit, start, message));
            }
        }
        Ok(())
    }

    fn record(&mut self, record: &'a Record) -> Decoding {
        let start = self.input.at;
        self.descend()?;
        self.sink.begin_record(&record.reader);
        for step in &record.steps {
            match step.target {
                Ok(index) => {
                    let name = &record.reader.fields[index];
                    self.sink.field(index, name);
                    self.value(step.op)
                        .map_err(|error| error.within(Step::Field(name.as_str())))?;
                }
                Err(ref name) => self.skip(step.op, name)?,
            }
        }
        if !record.defaults.is_empty() {
            self.defaults(record)?;
        }
        self.sink.end_record();
        self.depth -= 1;
        self.count_if_empty(start, record.steps.len() + record.defaults.len())
    }

    #[inline(never)]
    fn skip(&mut self, op: usize, name: &str) -> Decoding {
        let (start, sink) = (self.input.at, &mut NullSink);
        let input = Input::new(self.input.bytes, start);
        let mut skipper = Decoder::new(self.ops, input, self.options, sink);
        (skipper.depth, skipper.empty_values) = (self.depth, self.empty_values);
        skipper.is_lossy = self.is_lossy;
        skipper.outlined(op).map_err(|error| error.within(Step::Field(name)))?;
        (self.input.at, self.empty_values) = (skipper.input.at, skipper.empty_values);
        self.sink.detail("skipped", Value::Text(name), start..self.input.at);
        Ok(())
    }

    #[inline(never)]
    fn defaults(&mut self, record: &'a Record) -> Decoding {
        let at = self.input.at;
        self.sink.elsewhere(Some(at..at));
        for (index, op, bytes) in &record.defaults {
            self.sink.field(*index, &record.reader.fields[*index]);
            let payload = std::mem::replace(&mut self.input, Input::new(bytes, 0));
            self.outlined(*op).map_err(|error| Box::new(DecodeError { at, ..*error }))?;
            self.input = payload;
        }
        self.sink.elsewhere(None);
        Ok(())
    }

    #[inline(never)]
    fn array(&mut self, items: usize) -> Decoding {
        self.sink.begin_list();
        let mut index = 0;
        self.blocks(|this| {
            this.sink.item();
            this.value(items).map_err(|error| error.within(Step::Item(index)))?;
            index += 1;
            Ok(())
        })?;
        self.sink.end_list();
        Ok(())
    }

    fn map(&mut self, values: usize) -> Decoding {
        self.sink.begin_map();
        self.blocks(|this| {
            let (start, bytes) = (this.input.at, this.input.prefixed()?);
            let replaced;
            let key = match utf8(bytes, this.input.at - bytes.len()) {
                Err(_) if this.is_lossy => {
                    replaced = String::from_utf8_lossy(bytes);
                    &*replaced
                }
                key => key?,
            };
            this.sink.key(key, start..this.input.at);
            this.outlined(values).map_err(|error| error.within(Step::Key(key)))
        })?;
        self.sink.end_map();
        Ok(())
    }

    #[inline(always)]
    fn blocks(&mut self, mut read_item: impl FnMut(&mut Self) -> Decoding) -> Decoding {
        self.descend()?;
        loop {
            let (start, (count, size)) = (self.input.at, self.input.block()?);
            let first = self.input.at;
            self.sink.detail("count", Value::Integer(count as i64), start..first);
            if count == 0 {
                self.depth -= 1;
                return Ok(());
            }
            for _ in 0..count {
                let item_start = self.input.at;
                read_item(self)?;
                self.count_if_empty(item_start, 1)?;
            }
            if let Some(size) = size.filter(|&size| size != self.input.at - first) {
                return Err(invalid_number(start, size as i64, "is not the size of the block"));
            }
        }
    }
}

#[inline]
pub fn decimal(unscaled: &[u8], scale: i64, at: usize) -> Decoding<Value<'_>> {
    if !decimal::is_within_limit(unscaled.len(), scale) {
        let message = format_args!("a decimal exceeds the limit of {MAX_DECIMAL_DIGITS} digits");
        return Err(DecodeError::new(DecodeErrorKind::Limit, at, message));
    }
    Ok(Value::Decimal { unscaled, scale: scale as i32 })
}

#[cold]
fn incompatible(at: usize, why: &str) -> Box<DecodeError> {
    DecodeError::new(DecodeErrorKind::Incompatible, at, why)
}
