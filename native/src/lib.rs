//! What only a process can do for `recordscope-core`: files, folders and threads.

mod open;
mod output;
mod staging;
mod threads;
mod throttle;

pub use open::{OpenError, Opener};
pub use output::{OutputError, OutputFile};
pub use threads::Threads;
