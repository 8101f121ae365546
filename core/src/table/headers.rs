//! The column of headers: a list and not a map, because names may repeat and their order counts.

use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, LargeBinaryBuilder};
use arrow_array::{ArrayRef, LargeBinaryArray, LargeListArray, LargeStringArray, StructArray};
use arrow_buffer::OffsetBufferBuilder;
use arrow_schema::{DataType, Field, FieldRef, Fields};

use super::columns::with_margin;
use crate::record::Headers;

fn fields() -> Fields {
    let name = Field::new("key", DataType::LargeUtf8, false);
    vec![name, Field::new("value", DataType::LargeBinary, true)].into()
}

fn item() -> FieldRef {
    Arc::new(Field::new_list_field(DataType::Struct(fields()), false))
}

pub(super) fn data_type() -> DataType {
    DataType::LargeList(item())
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct HeaderSizes {
    count: usize,
    name_bytes: usize,
    value_bytes: usize,
}

#[derive(Debug)]
pub(super) struct HeaderColumn {
    ends: OffsetBufferBuilder<i64>,
    /// Bytes for now: checking all names at once is faster than checking each.
    names: LargeBinaryBuilder,
    values: LargeBinaryBuilder,
}

impl HeaderColumn {
    pub fn expecting(rows: usize, sizes: &HeaderSizes) -> Self {
        let count = with_margin(sizes.count);
        Self {
            ends: OffsetBufferBuilder::new(rows),
            names: LargeBinaryBuilder::with_capacity(count, with_margin(sizes.name_bytes)),
            values: LargeBinaryBuilder::with_capacity(count, with_margin(sizes.value_bytes)),
        }
    }

    pub fn sizes(&self) -> HeaderSizes {
        HeaderSizes {
            count: self.names.len(),
            name_bytes: self.names.values_slice().len(),
            value_bytes: self.values.values_slice().len(),
        }
    }

    #[inline]
    pub fn push(&mut self, headers: Headers<'_>) {
        self.ends.push_length(headers.len());
        for header in headers {
            self.names.append_value(header.name);
            self.values.append_option(header.value);
        }
    }

    pub fn finish(mut self) -> LargeListArray {
        let parts: Vec<ArrayRef> =
            vec![Arc::new(as_text(self.names.finish())), Arc::new(self.values.finish())];
        let headers = StructArray::new(fields(), parts, None);
        LargeListArray::new(item(), self.ends.finish(), Arc::new(headers), None)
    }
}

/// Like Kafka's Java client, this puts U+FFFD where a name is not UTF-8.
fn as_text(names: LargeBinaryArray) -> LargeStringArray {
    LargeStringArray::try_from_binary(names.clone())
        .unwrap_or_else(|_| names.iter().map(|name| name.map(String::from_utf8_lossy)).collect())
}
