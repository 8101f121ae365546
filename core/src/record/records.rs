//! The records of one batch, as places in its decompressed bytes.

use std::fmt;

use super::Fault;
use crate::wire::Span;

/// Where one record's parts lie in [`Records::body`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RecordSpans {
    /// The absolute offset.
    pub offset: i64,
    /// Milliseconds since 1970; -1 for none.
    pub timestamp: i64,
    /// The key.
    pub key: Span,
    /// The value.
    pub value: Span,
    /// The index of its first header in [`Records::header_spans`].
    pub first_header: u32,
    /// The number of its headers.
    pub header_count: u32,
}

/// Where one header's parts lie in [`Records::body`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HeaderSpans {
    /// The name, which is never null.
    pub name: Span,
    /// The value.
    pub value: Span,
}

/// What parsing a batch leaves behind. Reused from batch to batch.
#[derive(Clone, Debug, Default)]
pub(super) struct Index {
    pub records: Vec<RecordSpans>,
    pub headers: Vec<HeaderSpans>,
}

impl Index {
    /// Applies the size limit to the index too, since tiny records take more room here than in
    /// their batch.
    #[inline(always)]
    pub fn check_room(&self, records: usize, headers: usize, limit: usize) -> Result<(), Fault> {
        let size = |count: usize, each: usize| count as u64 * each as u64;
        let needed = size(self.records.len() + records, size_of::<RecordSpans>())
            + size(self.headers.len() + headers, size_of::<HeaderSpans>());
        if needed > limit.max(crate::limits::DEFAULT_MAX_BATCH_SIZE) as u64 {
            Err(Fault::TooManyRecords)
        } else {
            Ok(())
        }
    }
}

/// The records of one batch. All of them have been checked, so reading them cannot fail.
#[derive(Clone, Copy, Debug, Default)]
pub struct Records<'a> {
    pub(super) body: &'a [u8],
    pub(super) spans: &'a [RecordSpans],
    pub(super) headers: &'a [HeaderSpans],
}

impl<'a> Records<'a> {
    /// The number of records.
    #[inline]
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The record at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Record<'a>> {
        self.spans.get(index).map(|spans| self.record(spans))
    }

    /// The records in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record<'a>> + Clone + use<'a> {
        let records = *self;
        self.spans.iter().map(move |spans| records.record(spans))
    }

    /// The bytes that the spans point into.
    pub fn body(&self) -> &'a [u8] {
        self.body
    }

    /// Each record as places in [`Records::body`], for a host that copies the body in one piece.
    pub fn spans(&self) -> &'a [RecordSpans] {
        self.spans
    }

    /// The headers that [`RecordSpans::first_header`] points into.
    pub fn header_spans(&self) -> &'a [HeaderSpans] {
        self.headers
    }

    /// A copy that outlives the scan.
    pub fn into_owned(self) -> OwnedRecords {
        let index = Index { records: self.spans.to_vec(), headers: self.headers.to_vec() };
        OwnedRecords { body: self.body.to_vec(), index }
    }

    /// Other records of the same batch.
    pub(crate) fn only(self, spans: &'a [RecordSpans]) -> Self {
        Self { spans, ..self }
    }

    /// Adds the places of the records that are wanted to `spans`.
    #[inline]
    pub(crate) fn copy_where(
        &self,
        spans: &mut Vec<RecordSpans>,
        mut is_wanted: impl FnMut(&Record<'a>) -> bool,
    ) {
        spans.extend(self.spans.iter().filter(|spans| is_wanted(&self.record(spans))));
    }

    /// Leaves out the first `skip` records, and all after the next `take`.
    pub fn window(self, skip: usize, take: usize) -> Self {
        let spans = self.spans.get(skip..).unwrap_or_default();
        Self { spans: &spans[..take.min(spans.len())], ..self }
    }

    #[inline(always)]
    pub(super) fn record(&self, spans: &RecordSpans) -> Record<'a> {
        let first = spans.first_header as usize;
        let headers =
            self.headers.get(first..first + spans.header_count as usize).unwrap_or_default();
        Record {
            offset: spans.offset,
            timestamp: spans.timestamp,
            key: spans.key.of(self.body),
            value: spans.value.of(self.body),
            headers: Headers { body: self.body, spans: headers },
            at: spans.key.start,
        }
    }
}

/// [`Records`] that hold their own bytes.
#[derive(Clone, Debug, Default)]
pub struct OwnedRecords {
    body: Vec<u8>,
    index: Index,
}

impl OwnedRecords {
    /// The records.
    #[inline]
    pub fn view(&self) -> Records<'_> {
        Records { body: &self.body, spans: &self.index.records, headers: &self.index.headers }
    }

    /// Numbers the records from `first` on.
    pub(crate) fn renumber(&mut self, first: i64) {
        self.index
            .records
            .iter_mut()
            .zip(first..)
            .for_each(|(record, offset)| record.offset = offset);
    }

    pub(crate) fn clear(&mut self) {
        self.body.clear();
        self.index.records.clear();
        self.index.headers.clear();
    }

    /// Adds a copy of a whole batch's records, with its body in one piece.
    #[inline]
    pub(crate) fn append(&mut self, records: Records<'_>) {
        let Self { body, index } = self;
        let (bytes_before, headers_before) = (body.len() as u32, index.headers.len() as u32);
        let moved = |span: Span| Span { start: span.start + bytes_before, ..span };
        body.extend_from_slice(records.body);
        index.records.extend(records.spans.iter().map(|it| RecordSpans {
            key: moved(it.key),
            value: moved(it.value),
            first_header: it.first_header + headers_before,
            ..*it
        }));
        let headers = records.headers.iter();
        index
            .headers
            .extend(headers.map(|it| HeaderSpans { name: moved(it.name), value: moved(it.value) }));
    }

    /// Adds copies of `records`.
    pub(crate) fn extend<'a>(&mut self, records: impl IntoIterator<Item = Record<'a>>) {
        let Self { body, index } = self;
        let mut copy = |bytes: Option<&[u8]>| {
            let span = Span {
                start: body.len() as u32,
                length: bytes.map_or(-1, |bytes| bytes.len() as i32),
            };
            body.extend_from_slice(bytes.unwrap_or_default());
            span
        };
        for Record { offset, timestamp, key, value, headers, .. } in records {
            let (first_header, header_count) = (index.headers.len() as u32, headers.len() as u32);
            index.records.push(RecordSpans {
                offset,
                timestamp,
                key: copy(key),
                value: copy(value),
                first_header,
                header_count,
            });
            index.headers.extend(headers.map(|header| HeaderSpans {
                name: copy(Some(header.name)),
                value: copy(header.value),
            }));
        }
    }
}

/// One record, borrowed from its batch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record<'a> {
    /// The absolute offset.
    pub offset: i64,
    /// Milliseconds since 1970; -1 for none.
    pub timestamp: i64,
    /// The key; `None` is null, which differs from empty.
    pub key: Option<&'a [u8]>,
    /// The value; `None` is a tombstone.
    pub value: Option<&'a [u8]>,
    /// The headers in order. Names may repeat.
    pub headers: Headers<'a>,
    /// A place inside it, in [`Records::body`].
    pub(crate) at: u32,
}

impl Record<'_> {
    /// The bytes of its key, value and headers together.
    #[inline]
    pub fn payload_size(&self) -> usize {
        let size = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
        let headers = self
            .headers
            .spans
            .iter()
            .map(|header| (header.name.length + header.value.length.max(0)) as usize);
        size(self.key) + size(self.value) + headers.sum::<usize>()
    }
}

/// One header of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header<'a> {
    /// Meant to be UTF-8, though nothing enforces that.
    pub name: &'a [u8],
    /// The value; `None` is null.
    pub value: Option<&'a [u8]>,
}

/// The headers of one record.
#[derive(Clone)]
pub struct Headers<'a> {
    body: &'a [u8],
    spans: &'a [HeaderSpans],
}

impl<'a> Iterator for Headers<'a> {
    type Item = Header<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Header<'a>> {
        let spans = self.spans.split_off_first()?;
        Some(Header {
            name: spans.name.of(self.body).unwrap_or_default(),
            value: spans.value.of(self.body),
        })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.spans.len(), Some(self.spans.len()))
    }
}

impl ExactSizeIterator for Headers<'_> {}

impl fmt::Debug for Headers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
