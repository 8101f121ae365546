//! Turns filled columns into Arrow arrays. Text, binaries and 64-bit values are not copied.

use std::mem::take;
use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BinaryViewArray, BooleanArray, GenericByteArray,
    GenericListArray, MapArray, OffsetSizeTrait, PrimitiveArray, StringViewArray, StructArray,
    new_null_array,
};
use arrow_buffer::{
    ArrowNativeType, BooleanBuffer, Buffer, NullBuffer, OffsetBuffer, ScalarBuffer,
};
use arrow_schema::{ArrowError, DataType, TimeUnit};

use super::column::Column;
use super::columns::Columns;
use super::tree::{Kind, Tree};
use super::types::fields_of;

type Built<T = ArrayRef> = Result<T, ArrowError>;

/// Arrays of nothing but nulls, by node. They take room, so the chunks of a scan share them.
#[derive(Default)]
pub(super) struct NullArrays(std::collections::HashMap<usize, ArrayRef>);

pub(super) struct Arrays<'a> {
    tree: &'a Tree,
    columns: Columns,
    null_arrays: &'a mut NullArrays,
    /// A field may be asked for both alone and in its struct.
    done: Vec<Option<ArrayRef>>,
}

impl<'a> Arrays<'a> {
    pub fn new(tree: &'a Tree, columns: Columns, null_arrays: &'a mut NullArrays) -> Self {
        Self { tree, columns, null_arrays, done: vec![None; tree.nodes.len()] }
    }

    pub fn get(&mut self, node: usize, rows: usize) -> Built {
        if let Some(array) = &self.done[node] {
            return Ok(array.clone());
        }
        let data_type = self.tree.nodes[node].field.data_type();
        let array = if self.columns.all[node].len() == 0 {
            let make = || new_null_array(data_type, rows);
            let shared = self.null_arrays.0.entry(node).or_insert_with(make);
            if shared.len() < rows {
                *shared = make();
            }
            shared.slice(0, rows)
        } else {
            self.build(node, rows, data_type)?
        };
        Ok(self.done[node].insert(array).clone())
    }

    fn build(&mut self, node: usize, rows: usize, data_type: &DataType) -> Built {
        let column = &mut self.columns.all[node];
        if column.kind == Kind::Json && self.tree.nodes[node].is_mixed {
            column.unquote();
        }
        column.pad(rows);
        let (child_rows, parts) = (column.child_rows(rows), Parts::take(column));
        let children = self.tree.nodes[node].children.iter();
        let mut children: Vec<_> =
            children.map(|&child| self.get(child, child_rows)).collect::<Built<_>>()?;
        Ok(match data_type {
            DataType::Struct(fields) => Arc::new(StructArray::try_new_with_length(
                fields.clone(),
                children,
                parts.nulls,
                rows,
            )?),
            DataType::List(item) => {
                let (ends, items) = (parts.ends::<i32>()?, children.remove(0));
                Arc::new(GenericListArray::try_new(item.clone(), ends, items, parts.nulls)?)
            }
            DataType::LargeList(item) => {
                let (ends, items) = (parts.ends::<i64>()?, children.remove(0));
                Arc::new(GenericListArray::try_new(item.clone(), ends, items, parts.nulls)?)
            }
            DataType::Map(field, _) => {
                let entries = StructArray::try_new(fields_of(field), children, None)?;
                Arc::new(MapArray::try_new(
                    field.clone(),
                    parts.ends()?,
                    entries,
                    parts.nulls,
                    false,
                )?)
            }
            _ => parts.leaf(data_type)?,
        })
    }
}

/// A column's buffers.
struct Parts {
    words: ScalarBuffer<i64>,
    bytes: Buffer,
    nulls: Option<NullBuffer>,
}

impl Parts {
    fn take(column: &mut Column) -> Self {
        let (mut nulls, rows) = (take(&mut column.nulls), column.len());
        let nulls = nulls.contains(&true).then(|| {
            nulls.resize(rows.next_multiple_of(8), false);
            // The product has the lowest bit of each byte in its top byte.
            let valid = |eight: &[bool; 8]| {
                !(u64::from_le_bytes(eight.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56)
                    as u8
            };
            NullBuffer::new(BooleanBuffer::new(
                Vec::from_iter(nulls.as_chunks().0.iter().map(valid)).into(),
                0,
                rows,
            ))
        });
        let (words, bytes) = (trimmed(&mut column.words), trimmed(&mut column.bytes));
        Self { words: words.into(), bytes: Buffer::from_vec(bytes), nulls }
    }

    fn leaf(self, data_type: &DataType) -> Built {
        use TimeUnit::*;
        let double = |word: i64| f64::from_bits(word as u64);
        Ok(match data_type {
            DataType::Boolean => {
                let rows = self.words.len() - 1;
                let values = BooleanBuffer::collect_bool(rows, |row| self.words[row + 1] != 0);
                Arc::new(BooleanArray::new(values, self.nulls))
            }
            DataType::Int8 => self.narrow::<Int8Type>(|word| word as _),
            DataType::Int16 => self.narrow::<Int16Type>(|word| word as _),
            DataType::Int32 => self.narrow::<Int32Type>(|word| word as _),
            DataType::UInt8 => self.narrow::<UInt8Type>(|word| word as _),
            DataType::UInt16 => self.narrow::<UInt16Type>(|word| word as _),
            DataType::UInt32 => self.narrow::<UInt32Type>(|word| word as _),
            DataType::Float32 => self.narrow::<Float32Type>(|word| double(word) as _),
            DataType::Date32 => self.narrow::<Date32Type>(|word| word as _),
            DataType::Time32(Second) => self.narrow::<Time32SecondType>(|word| word as _),
            DataType::Time32(_) => self.narrow::<Time32MillisecondType>(|word| word as _),
            DataType::Int64 => self.wide::<Int64Type>(data_type),
            DataType::UInt64 => self.wide::<UInt64Type>(data_type),
            DataType::Float64 => self.wide::<Float64Type>(data_type),
            DataType::Time64(Microsecond) => self.wide::<Time64MicrosecondType>(data_type),
            DataType::Time64(_) => self.wide::<Time64NanosecondType>(data_type),
            DataType::Timestamp(Second, _) => self.wide::<TimestampSecondType>(data_type),
            DataType::Timestamp(Millisecond, _) => self.wide::<TimestampMillisecondType>(data_type),
            DataType::Timestamp(Microsecond, _) => self.wide::<TimestampMicrosecondType>(data_type),
            DataType::Timestamp(Nanosecond, _) => self.wide::<TimestampNanosecondType>(data_type),
            DataType::Duration(Second) => self.wide::<DurationSecondType>(data_type),
            DataType::Duration(Millisecond) => self.wide::<DurationMillisecondType>(data_type),
            DataType::Duration(Microsecond) => self.wide::<DurationMicrosecondType>(data_type),
            DataType::Duration(Nanosecond) => self.wide::<DurationNanosecondType>(data_type),
            DataType::Decimal128(..) => {
                let stored =
                    self.words.windows(2).map(|at| &self.bytes[at[0] as usize..at[1] as usize]);
                let numbers = stored.map(|bytes| bytes.try_into().map_or(0, i128::from_le_bytes));
                let array =
                    PrimitiveArray::<Decimal128Type>::new(numbers.collect(), self.nulls.clone());
                Arc::new(array.with_data_type(data_type.clone()))
            }
            DataType::Utf8 => Arc::new(self.sized::<Utf8Type>()?),
            DataType::LargeUtf8 => Arc::new(self.sized::<LargeUtf8Type>()?),
            DataType::Utf8View => Arc::new(StringViewArray::from(&self.sized::<Utf8Type>()?)),
            DataType::Binary => Arc::new(self.sized::<BinaryType>()?),
            DataType::BinaryView => Arc::new(BinaryViewArray::from(&self.sized::<BinaryType>()?)),
            _ => Arc::new(self.sized::<LargeBinaryType>()?),
        })
    }

    fn narrow<T: ArrowPrimitiveType>(self, narrow: impl Fn(i64) -> T::Native) -> ArrayRef {
        let values = self.words[1..].iter().map(|&word| narrow(word)).collect();
        Arc::new(PrimitiveArray::<T>::new(values, self.nulls))
    }

    fn wide<T: ArrowPrimitiveType>(self, data_type: &DataType) -> ArrayRef {
        let rows = self.words.len() - 1;
        let values = ScalarBuffer::new(self.words.into_inner(), 1, rows);
        Arc::new(PrimitiveArray::<T>::new(values, self.nulls).with_data_type(data_type.clone()))
    }

    fn sized<T: ByteArrayType>(self) -> Built<GenericByteArray<T>> {
        GenericByteArray::try_new(self.ends()?, self.bytes, self.nulls)
    }

    fn ends<O: OffsetSizeTrait>(&self) -> Built<OffsetBuffer<O>> {
        let last = self.words[self.words.len() - 1].as_usize();
        O::from_usize(last).ok_or(ArrowError::OffsetOverflowError(last))?;
        Ok(OffsetBuffer::new(match O::IS_LARGE {
            true => self.words.inner().clone().into(),
            false => self.words.iter().map(|end| O::usize_as(end.as_usize())).collect(),
        }))
    }
}

/// A little room is kept: giving it back would split the huge pages that it lies in.
fn trimmed<T>(buffer: &mut Vec<T>) -> Vec<T> {
    if buffer.capacity() - buffer.len() > buffer.len() / 4 {
        buffer.shrink_to_fit();
    }
    take(buffer)
}
