//! What only a process can do for `recordscope-core`: files, folders, threads and registries.

mod export;
mod open;
mod output;
mod registry;
mod schemas;
mod staging;
mod threads;
mod throttle;

pub use export::{Export, ExportError, ExportFormat, ExportStep};
pub use open::{OpenError, Opener, open_options};
pub use output::{OutputError, OutputFile};
pub use schemas::{SchemaSourceError, SchemaSources};
pub use threads::Threads;
