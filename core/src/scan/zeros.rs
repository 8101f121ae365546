//! Notes the runs of zeros in a damaged span. They tell preallocation and lost pages from noise.

use std::ops::Range;

#[derive(Clone, Debug)]
pub(super) struct Zeros {
    /// The run that ends at the last byte seen; empty if that byte is not zero.
    pub trailing: Range<u64>,
    /// The longest run, among those long enough to matter.
    pub longest: Range<u64>,
}

impl Zeros {
    const STEP: usize = 64;

    pub fn starting_at(position: u64) -> Self {
        Self { trailing: position..position, longest: position..position }
    }

    /// The number of zeros that `bytes` start with.
    pub fn leading(bytes: &[u8]) -> usize {
        let whole_steps = bytes
            .as_chunks::<{ Self::STEP }>()
            .0
            .iter()
            .take_while(|step| **step == [0; Self::STEP])
            .count();
        let skipped = whole_steps * Self::STEP;
        skipped + bytes[skipped..].iter().take_while(|&&byte| byte == 0).count()
    }

    /// Takes in the next bytes of the span. A run within one step is too short to matter.
    pub fn observe(&mut self, bytes: &[u8]) {
        for step in bytes.chunks(Self::STEP) {
            let end = self.trailing.end + step.len() as u64;
            let leading = Self::leading(step);
            self.trailing.end += leading as u64;
            if self.trailing.end - self.trailing.start > self.longest.end - self.longest.start {
                self.longest = self.trailing.clone();
            }
            if leading < step.len() {
                self.trailing =
                    end - step.iter().rev().take_while(|&&byte| byte == 0).count() as u64..end;
            }
        }
    }
}
