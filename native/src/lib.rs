//! What only a process can do for `recordscope-core`: files, folders, threads and registries.

mod audience;
mod clock;
#[cfg(feature = "export")]
mod export;
mod guard;
mod inputs;
mod open;
mod output;
#[cfg(feature = "registry")]
mod registry;
mod salvage;
mod schemas;
mod spool;
mod staging;
mod stash;
mod survey;
mod temporary;
mod threads;
mod throttle;
mod unnamed;

pub use clock::now;
#[cfg(feature = "export")]
pub use export::{Export, ExportError, ExportFormat, ExportStep};
pub use open::{OpenError, Opener, open_options};
pub use output::{OutputError, OutputFile};
pub use salvage::SalvageOutput;
pub use schemas::{SchemaSourceError, SchemaSources};
pub use spool::spool;
pub use survey::survey;
pub use temporary::leave_nothing_on_signals;
pub use threads::Threads;
