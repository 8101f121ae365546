//! The part of a source that is in memory.

use std::io::{self, ErrorKind};
use std::ops::Range;

use bytes::{Bytes, BytesMut};

use super::{ReadAt, Source};

/// Small enough to stay in a core's own cache between the read, the checksum and the parse.
const BLOCK: usize = 256 << 10;
const LARGEST_BLOCK: usize = 4 << 20;
/// A look further ahead than this goes to a seekable source directly, and buffers nothing.
const FAR: u64 = 4 << 20;
/// Buffers kept for reuse. A fresh one costs a page fault for every 4 KiB.
const MAX_RETIRED: usize = 16;

/// Slides forward over a source. Slices of it can be handed to other threads without a copy.
pub(crate) struct Window {
    source: Source,
    bytes: Bytes,
    start: u64,
    released: u64,
    /// For a stream, known only once it has been reached.
    end: Option<u64>,
    block: usize,
    retired: Vec<Bytes>,
}

impl Window {
    pub fn new(source: Source) -> Self {
        let (bytes, end) = match &source {
            Source::Memory(bytes) => (bytes.clone(), Some(bytes.len() as u64)),
            Source::Seekable(file) => (Bytes::new(), Some(file.size())),
            Source::Stream(_) => (Bytes::new(), None),
        };
        Self { source, bytes, start: 0, released: 0, end, block: BLOCK, retired: Vec::new() }
    }

    /// Promises that nothing before `position` will be asked for again.
    pub fn release(&mut self, position: u64) {
        self.released = position;
    }

    /// What is in memory from `position` on.
    #[inline]
    pub fn buffered(&self, position: u64) -> &[u8] {
        let skipped = usize::try_from(position - self.start).ok();
        skipped.and_then(|skipped| self.bytes.get(skipped..)).unwrap_or_default()
    }

    /// Whether asking for the bytes before `end` needs no read.
    #[inline]
    pub fn has_reached(&self, end: u64) -> bool {
        self.buffered_end() >= end.min(self.end.unwrap_or(u64::MAX))
    }

    /// At least `length` bytes from `position` on, or all that there are.
    #[inline]
    pub fn view(&mut self, position: u64, length: usize) -> io::Result<&[u8]> {
        let end = position + length as u64;
        while !self.has_reached(end) {
            self.refill(end)?;
        }
        Ok(self.buffered(position))
    }

    /// Shares bytes that are in memory.
    pub fn share(&self, range: Range<u64>) -> Bytes {
        self.bytes.slice_ref(&self.buffered(range.start)[..(range.end - range.start) as usize])
    }

    /// Shows `visit` as much of `range` as exists, in order, and returns whether all of it does.
    /// Unlike [`Window::view`], this is safe to call with a length that is not yet trusted.
    pub fn visit(&mut self, range: Range<u64>, mut visit: impl FnMut(&[u8])) -> io::Result<bool> {
        let length = range.end - range.start;
        match &self.source {
            Source::Seekable(file)
                if range.end > self.buffered_end() && range.end > self.released + FAR =>
            {
                let end = range.end.min(file.size());
                let mut block = vec![0; length.min(BLOCK as u64) as usize];
                for position in (range.start..end).step_by(BLOCK) {
                    let block = &mut block[..(end - position).min(BLOCK as u64) as usize];
                    read_exactly(file.as_ref(), position, block)?;
                    visit(block);
                }
                Ok(end == range.end)
            }
            _ => {
                let bytes = self.view(range.start, length as usize)?;
                visit(&bytes[..bytes.len().min(length as usize)]);
                Ok(bytes.len() as u64 >= length)
            }
        }
    }

    /// Whether the source is known to end exactly there. A stream must have been read past it.
    pub fn ends_at(&self, position: u64) -> bool {
        self.end == Some(position)
    }

    /// Whether it is a stream, and all that has arrived of it ends there.
    #[inline]
    pub fn is_drained_at(&self, position: u64) -> bool {
        self.end.is_none() && self.buffered_end() == position
    }

    /// Whether the source is known to end before `position`.
    pub fn ends_before(&self, position: u64) -> bool {
        self.end.is_some_and(|end| end < position)
    }

    fn buffered_end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    /// Moves to a buffer that starts with what is still needed and reaches toward `wanted_end`.
    ///
    /// It at most doubles, so only bytes that really arrive size it. It also grows by a
    /// fraction of what it copies, which keeps many small steps linear.
    #[cold]
    fn refill(&mut self, wanted_end: u64) -> io::Result<()> {
        let can_skip = !matches!(self.source, Source::Stream(_));
        let start = if can_skip { self.released } else { self.released.min(self.buffered_end()) };
        let kept = self.buffered(start).len();
        let read_from = start + kept as u64;
        let left = self.end.map_or(u64::MAX, |end| end.saturating_sub(read_from));
        let length = (self.grown_length(kept, wanted_end - start) as u64)
            .min(left.saturating_add(kept as u64)) as usize;

        let mut buffer = self.spare_buffer(length);
        buffer[..kept].copy_from_slice(self.buffered(start));
        let room = &mut buffer[kept..length];
        let read = match &mut self.source {
            Source::Memory(_) => 0,
            Source::Seekable(file) => {
                read_exactly(file.as_ref(), read_from, room).map(|()| room.len())?
            }
            Source::Stream(stream) => {
                // A pipe that is slow to fill must not hold back a batch that has arrived.
                let needed = (wanted_end - read_from).min(room.len() as u64) as usize;
                let needed = if kept > BLOCK { room.len() } else { needed };
                let read = read_at_least(needed, room, |_, room| stream.read(room))?;
                if read < needed {
                    self.end = Some(read_from + read as u64);
                }
                read
            }
        };
        let buffer = buffer.freeze();
        self.bytes = buffer.slice(..kept + read);
        self.start = start;
        if buffer.len() == self.block && self.retired.len() < MAX_RETIRED {
            self.retired.push(buffer);
        }
        Ok(())
    }

    fn grown_length(&mut self, kept: usize, wanted: u64) -> usize {
        // Large batches come in company, so the block stays large enough for them.
        while self.block < 2 * kept && self.block < LARGEST_BLOCK {
            self.block *= 2;
            self.retired.clear();
        }
        let (least, most) = (kept as u64 * 5 / 4, kept as u64 * 2);
        self.block.max((wanted + BLOCK as u64).clamp(least, most) as usize)
    }

    /// A buffer of at least `length` bytes, reused if one is free.
    fn spare_buffer(&mut self, length: usize) -> BytesMut {
        let free =
            self.retired.iter().rposition(|buffer| buffer.len() >= length && buffer.is_unique());
        let reused = free.and_then(|index| self.retired.remove(index).try_into_mut().ok());
        reused.unwrap_or_else(|| BytesMut::zeroed(length))
    }
}

pub(crate) fn read_exactly(file: &dyn ReadAt, position: u64, buffer: &mut [u8]) -> io::Result<()> {
    let read = read_at_least(buffer.len(), buffer, |done, room| {
        file.read_at(position + done as u64, room)
    })?;
    if read < buffer.len() {
        let problem = format!(
            "it shrank from {} bytes while it was being read; copy it, and read the copy",
            file.size()
        );
        return Err(io::Error::new(ErrorKind::UnexpectedEof, problem));
    }
    Ok(())
}

/// Returns less than `needed` only at the end of the input.
fn read_at_least(
    needed: usize,
    buffer: &mut [u8],
    mut read: impl FnMut(usize, &mut [u8]) -> io::Result<usize>,
) -> io::Result<usize> {
    let mut done = 0;
    while done < needed {
        match read(done, &mut buffer[done..]) {
            Ok(0) => break,
            Ok(count) => done += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(done)
}
