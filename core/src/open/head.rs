//! The first bytes of an input, read in such a way that a stream loses nothing.

use std::io::{self, BufReader, Cursor, ErrorKind, Read};
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use crate::source::{ReadAt, Segment, Source};

const BLOCK: usize = 64 << 10;

pub(super) type Reader = Box<dyn Read + Send>;

/// Reads any source from front to back.
pub(crate) fn reader(source: Source) -> Reader {
    match source {
        Source::Memory(bytes) => Box::new(Cursor::new(bytes)),
        Source::Seekable(file) => Box::new(InOrder { file, position: 0 }),
        Source::Stream(stream) => stream,
    }
}

struct InOrder {
    file: Arc<dyn ReadAt>,
    position: u64,
}

impl Read for InOrder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length =
            self.file.size().saturating_sub(self.position).min(buffer.len() as u64) as usize;
        let read = if length == 0 {
            0
        } else {
            self.file.read_at(self.position, &mut buffer[..length])?
        };
        self.position += read as u64;
        Ok(read)
    }
}

pub(super) struct Head {
    pub bytes: Vec<u8>,
    /// Whether `bytes` reach the end of the input.
    pub is_whole: bool,
    rest: BufReader<Reader>,
    is_stream: bool,
}

impl Head {
    pub fn of(segment: &Segment) -> io::Result<Self> {
        let source = (segment.open)()?;
        let is_stream = matches!(source, Source::Stream(_));
        // What has arrived of a pipe stays together, so that a scan can tell when it is quiet.
        let rest = BufReader::with_capacity(if is_stream { BLOCK } else { 0 }, reader(source));
        Ok(Self { bytes: Vec::new(), is_whole: false, rest, is_stream })
    }

    /// Reads until there are `length` bytes, or no more.
    pub fn fill(&mut self, length: usize) -> io::Result<()> {
        if let Some(wanted) = length.checked_sub(self.bytes.len()).filter(|_| !self.is_whole) {
            self.is_whole =
                self.rest.by_ref().take(wanted as u64).read_to_end(&mut self.bytes)? < wanted;
        }
        Ok(())
    }

    /// Reads only what has arrived, so that a slow pipe does not block. After the first blocks it
    /// doubles the size instead, so that a caller that rescans all the bytes takes linear time.
    pub fn grow(&mut self) -> io::Result<()> {
        let length = self.bytes.len();
        if length > 4 * BLOCK {
            return self.fill(2 * length);
        }
        self.bytes.resize(length + BLOCK, 0);
        let read = loop {
            match self.rest.read(&mut self.bytes[length..]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => break read,
            }
        };
        self.bytes.truncate(length + read.as_ref().map_or(0, |read| *read));
        self.is_whole = read? == 0;
        Ok(())
    }

    /// Returns a segment that reads from the start again, even if it is a stream.
    pub fn put_back(mut self, segment: Segment) -> Segment {
        if !self.is_stream {
            return segment;
        }
        if self.is_whole {
            return Segment::of_bytes(segment.origin, Bytes::from(self.bytes));
        }
        self.bytes.extend_from_slice(self.rest.buffer());
        let begun = Cursor::new(self.bytes).chain(self.rest.into_inner());
        let begun = Mutex::new(Some(Box::new(begun)));
        let reopen = segment.open.clone();
        let open = move || match begun.lock().ok().and_then(|mut begun| begun.take()) {
            Some(stream) => Ok(Source::Stream(stream)),
            None => reopen(),
        };
        Segment { open: Arc::new(open), ..segment }
    }
}
