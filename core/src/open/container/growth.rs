//! Tells an archive bomb from an archive, by how far it grows through all its layers.
//!
//! Zeros have an allowance of their own, because a broker pads its indexes with them and may
//! preallocate its segments.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::limits::{MAX_GROWTH, MAX_ZERO_GROWTH, MAX_ZERO_RUN, UNCHECKED_GROWTH};
use crate::open::invalid;
use crate::source::{ReadAt, Segment, Source};
use crate::text::Size;

/// A run of zeros shorter than this is stored, and not made a hole.
pub(super) const PAGE: usize = 4 << 10;

pub(super) fn is_blank(page: &[u8]) -> bool {
    page == &[0; PAGE][..page.len()]
}

/// What may still be unpacked of one input. Reading the input itself adds to it.
#[derive(Default)]
pub(super) struct Allowance {
    data: AtomicU64,
    zeros: AtomicU64,
}

impl Allowance {
    /// Wraps `outermost` so that each byte read from it adds to the allowance.
    pub fn earned_by(self: &Arc<Self>, outermost: &Segment) -> Segment {
        let (allowance, open) = (self.clone(), outermost.open.clone());
        let open = move || {
            allowance.data.fetch_max(UNCHECKED_GROWTH, Relaxed);
            allowance.zeros.fetch_max(MAX_ZERO_RUN, Relaxed);
            let allowance = allowance.clone();
            Ok(match open()? {
                Source::Memory(bytes) => {
                    let file: Arc<dyn ReadAt> = Arc::new(bytes);
                    Source::Seekable(Arc::new(Earning(file, allowance)))
                }
                Source::Seekable(file) => Source::Seekable(Arc::new(Earning(file, allowance))),
                Source::Stream(stream) => Source::Stream(Box::new(Earning(stream, allowance))),
            })
        };
        Segment { open: Arc::new(open), ..outermost.clone() }
    }

    fn earn(&self, read: usize) {
        self.data.fetch_add(read as u64 * MAX_GROWTH, Relaxed);
        self.zeros.fetch_add(read as u64 * MAX_ZERO_GROWTH, Relaxed);
    }

    /// Charges unpacked bytes to the allowance. `run` counts the zeros at the end of their stream
    /// so far.
    pub fn spend(&self, unpacked: &[u8], run: &mut u64) -> io::Result<()> {
        let mut zeros = 0;
        for page in unpacked.chunks(PAGE) {
            let blank = if is_blank(page) { page.len() as u64 } else { 0 };
            (zeros, *run) = (zeros + blank, if blank > 0 { *run + blank } else { 0 });
        }
        let pay = |left: &AtomicU64, bytes| {
            left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)).is_ok()
        };
        let sign = if *run > MAX_ZERO_RUN {
            format!("it holds more than {} of zeros in a row", Size(MAX_ZERO_RUN))
        } else if !pay(&self.zeros, zeros) {
            format!("its zeros take more than {MAX_ZERO_GROWTH} times its size")
        } else if !pay(&self.data, unpacked.len() as u64 - zeros) {
            format!("it grows to more than {MAX_GROWTH} times its size")
        } else {
            return Ok(());
        };
        Err(bomb(&sign))
    }
}

pub(super) fn bomb(sign: &str) -> io::Error {
    invalid(format!(
        "{sign}, as an archive bomb does; if you trust it, unpack it and give what is inside"
    ))
}

struct Earning<R>(R, Arc<Allowance>);

impl<R: Read> Read for Earning<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&read| self.1.earn(read))
    }
}

impl ReadAt for Earning<Arc<dyn ReadAt>> {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read_at(position, buffer).inspect(|&read| self.1.earn(read))
    }
}
