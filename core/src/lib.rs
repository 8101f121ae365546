//! Reads Kafka record batches of every magic, without a broker.
//!
//! All of recordscope's format knowledge is here. The crate does no I/O and starts no thread, so it
//! builds for wasm; `recordscope-native` adds files, folders and threads.
//!
//! ```
//! use recordscope_core::log::Log;
//! use recordscope_core::ops::records::CollectRecords;
//! use recordscope_core::scan::{Filter, Sequential};
//!
//! # let segment = include_bytes!("../../tests/data/batches/segment-v2-zstd.log").to_vec();
//! let log = Log::from_bytes(Default::default(), segment);
//! let mut offsets = Vec::new();
//! for step in log.read(CollectRecords, &Filter::default(), &Sequential) {
//!     let step = step?;
//!     for (_header, records) in &step.output {
//!         offsets.extend(records.view().iter().map(|record| record.offset));
//!     }
//!     if let Some(finding) = step.finding {
//!         eprintln!("{finding}");
//!     }
//! }
//! assert_eq!(offsets, Vec::from_iter(100..110));
//! # Ok::<(), recordscope_core::source::ReadError>(())
//! ```
//!
//! A module uses only those above it:
//!
//! | Module | Its one job |
//! |---|---|
//! | [`limits`], [`text`], [`finding`] | every size limit; data as safe text; what can be wrong |
//! | `wire`, [`source`] | primitive types and checksums; where bytes come from |
//! | [`broker_files`] | a broker's other files: indexes, snapshots, checkpoints, and their names |
//! | [`codec`] | gzip, snappy, lz4 and zstd as Kafka's clients frame them |
//! | [`record`] | one batch of magic 0, 1 or 2 |
//! | [`scan`] | many batches: recovery after damage, filters, sharing out the work |
//! | [`schema`] | a set of schemas; Avro, Protobuf and JSON decoded and encoded |
//! | `message_spec` | the fields of Kafka's messages, declared as data, and their one reader |
//! | `internal` | the records of Kafka's own topics |
//! | `partition` | many segments: which offsets they should hold, seeking, transactions and leader epochs |
//! | `protocol` | Kafka's requests, responses and error codes |
//! | [`capture`] | packets, TCP streams, and the calls in them |
//! | [`log`] | anything that holds records |
//! | [`payload`] | framings; what a key or value is, and why a consumer fails on it |
//! | `registry` | what to ask a schema registry, and what its answers mean; behind the feature `complete` |
//! | [`ops`] | one module for each thing that a user asks |
//! | [`open`] | the one way in: what an input is, through pasted text, envelopes and archives |
//! | `table` | records as Arrow columns; behind the feature of that name |

#[cfg(not(any(feature = "portable", feature = "accelerated")))]
compile_error!("turn on the feature `portable` or `accelerated`");

pub mod broker_files;
pub mod capture;
pub mod codec;
pub mod finding;
mod internal;
pub mod limits;
pub mod log;
mod message_spec;
pub mod open;
pub mod ops;
mod partition;
pub mod payload;
mod protocol;
pub mod record;
#[cfg(feature = "complete")]
pub mod registry;
pub mod scan;
pub mod schema;
pub mod source;
#[cfg(feature = "table")]
pub mod table;
pub mod text;
mod wire;
