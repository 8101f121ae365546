//! What the front ends call. [`Input`] has a method for each command, and owns every rule: what an
//! input is, what its options mean, and what the verdict is.
//!
//! A method checks its options and returns a [`Run`], which does the work a step at a time.

#[cfg(feature = "complete")]
mod audits;
mod identity;
mod input;
#[cfg(feature = "complete")]
mod lines;
mod listing;
mod partitions;
mod payloads;
#[cfg(feature = "complete")]
mod queries;
mod reading;
mod records;
mod repeats;
mod run;
mod selection;
#[cfg(feature = "table")]
mod tables;
mod verdict;
mod writing;

#[cfg(feature = "complete")]
pub use audits::{AuditOptions, ContentDiffOptions};
pub use identity::{Identity, InputKind};
pub use input::{Download, Input};
#[cfg(feature = "complete")]
pub use lines::build;
pub use listing::{BytesOptions, CsvOptions, dump_log};
pub use partitions::{EpochsOptions, OffsetsOptions, OffsetsReport, PerPartition};
pub use payloads::{Decoded, Explained, PayloadOptions, decode};
#[cfg(feature = "complete")]
pub use queries::{ColumnOptions, Columns, CountOptions};
pub use reading::{InspectOptions, Inspected, PayloadReport};
pub use records::{Record, Records};
pub use repeats::{Repeated, merge_repeats};
pub use run::{Listing, Run};
pub use selection::{Place, Selection, View};
#[cfg(feature = "table")]
pub use tables::{Collected, Preview, TableQuery, TableRows, TableStep};
pub use verdict::{Answer, Headlined, Tone, Verdict, describe_payload};
pub use writing::{BuildReport, CutOptions, assembler};

pub use crate::error::Error;
pub use crate::open::{Given, OpenOptions};
#[cfg(feature = "complete")]
pub use crate::ops::audit::AuditReport;
pub use crate::ops::build::BuildOptions;
pub use crate::ops::compat::{CompatOptions, CompatReport};
#[cfg(feature = "complete")]
pub use crate::ops::content_diff::ContentDiffReport;
pub use crate::ops::convert::{ConvertOptions, ConvertReport};
#[cfg(feature = "complete")]
pub use crate::ops::count::{CountReport, CountedGroup};
pub use crate::ops::diff::DiffReport;
pub use crate::ops::dump_log::DumpOptions;
pub use crate::ops::epochs::EpochReport;
pub use crate::ops::groups::{GroupsOptions, GroupsReport};
#[cfg(feature = "cluster")]
pub use crate::ops::pull::{PullReport, PulledPartition};
pub use crate::ops::reframe::{CleanupPolicy, ReframeOptions, ReframeReport};
pub use crate::ops::requests::RequestOptions;
pub use crate::ops::salvage::{SalvageOptions, SalvageReport};
pub use crate::ops::transactions::TransactionReport;
pub use crate::ops::verify::{VerifyOptions, VerifyReport};
pub use crate::options::Choice;
pub use crate::payload::DecodeOptions;
#[cfg(feature = "complete")]
pub use crate::payload::EncodeOptions;
pub use crate::scan::{Filter, Isolation, Step};
