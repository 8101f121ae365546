//! What only a process can do for `recordscope-core`: files, folders, threads, registries and clusters.

mod audience;
mod client_config;
#[cfg(feature = "cluster")]
mod cluster;
#[cfg(feature = "export")]
mod export;
mod files;
mod follow;
mod guard;
mod inputs;
mod open;
mod output;
#[cfg(feature = "registry")]
mod registry;
mod schemas;
mod spool;
mod staging;
mod stash;
mod survey;
mod temporary;
mod threads;
mod throttle;
mod unnamed;

pub use client_config::ClientConfig;
#[cfg(feature = "cluster")]
pub use cluster::{PullOutput, is_cluster};
#[cfg(feature = "export")]
pub use export::{ExportFormat, ExportReport, export};
pub use files::OutputFiles;
pub use open::{HostOptions, Input, Opener};
pub use output::{Addition, OutputError, OutputFile, can_start_over, names_folder};
pub use schemas::{LoadedSchemas, SchemaSources};
pub use temporary::leave_nothing_on_signals;
pub use threads::Threads;
