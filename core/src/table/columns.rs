//! The columns of a run of records while they are being filled.

use std::iter::repeat_n;
use std::sync::Arc;

use arrow_array::builder::{LargeBinaryBuilder, TimestampMillisecondBuilder};
use arrow_array::{Array, ArrayRef, Int32Array, Int64Array, LargeStringArray, RecordBatch};

use super::headers::{HeaderColumn, HeaderSizes};
use super::{TIME_ZONE, raw_schema};
use crate::record::Record;
use crate::source::Origin;

/// How much each buffer of a run of rows holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sizes {
    rows: usize,
    key_bytes: usize,
    value_bytes: usize,
    headers: HeaderSizes,
}

/// Enough room that a slightly larger step moves no buffer.
pub(super) fn with_margin(size: usize) -> usize {
    size + size / 8
}

#[derive(Debug)]
pub(super) struct Columns {
    offsets: Vec<i64>,
    timestamps: TimestampMillisecondBuilder,
    keys: LargeBinaryBuilder,
    values: LargeBinaryBuilder,
    headers: HeaderColumn,
}

impl Columns {
    pub fn expecting(sizes: &Sizes) -> Self {
        let rows = with_margin(sizes.rows);
        Self {
            offsets: Vec::with_capacity(rows),
            timestamps: TimestampMillisecondBuilder::with_capacity(rows),
            keys: LargeBinaryBuilder::with_capacity(rows, with_margin(sizes.key_bytes)),
            values: LargeBinaryBuilder::with_capacity(rows, with_margin(sizes.value_bytes)),
            headers: HeaderColumn::expecting(rows, &sizes.headers),
        }
    }

    pub fn sizes(&self) -> Sizes {
        Sizes {
            rows: self.offsets.len(),
            key_bytes: self.keys.values_slice().len(),
            value_bytes: self.values.values_slice().len(),
            headers: self.headers.sizes(),
        }
    }

    #[inline]
    pub fn push(&mut self, record: Record<'_>) {
        self.offsets.push(record.offset);
        self.timestamps.append_option(Some(record.timestamp).filter(|&time| time != -1));
        self.keys.append_option(record.key);
        self.values.append_option(record.value);
        self.headers.push(record.headers);
    }

    pub fn finish(mut self, origin: &Origin) -> RecordBatch {
        let rows = self.offsets.len();
        let topics = match &origin.topic {
            Some(topic) => LargeStringArray::from_iter_values(repeat_n(topic, rows)),
            None => LargeStringArray::new_null(rows),
        };
        let partitions = match origin.partition {
            Some(partition) => Int32Array::from_value(partition, rows),
            None => Int32Array::new_null(rows),
        };
        let mut columns: Vec<ArrayRef> = vec![
            Arc::new(topics),
            Arc::new(partitions),
            Arc::new(Int64Array::from(self.offsets)),
            Arc::new(self.timestamps.finish().with_timezone(TIME_ZONE)),
            Arc::new(self.keys.finish()),
            Arc::new(self.values.finish()),
            Arc::new(self.headers.finish()),
        ];
        columns.iter_mut().for_each(Array::shrink_to_fit);
        RecordBatch::try_new(raw_schema(), columns).expect("the columns follow the schema")
    }
}
