//! Reads Kafka record batches of every magic, without a broker.
//!
//! All of recordscope's format knowledge is here. The crate does no I/O and starts no thread, so it
//! builds for wasm; `recordscope-native` adds files, folders and threads.
//!
//! [`api::Input`] is the way in. Programs use it through the crate `recordscope`.
//!
//! The other modules are public only for the crates of this workspace, and change freely. A module uses only those above it:
//!
//! | Module | Its one job |
//! |---|---|
//! | `limits`, `text`, [`finding`] | every size limit; data as safe text; what can be wrong |
//! | `wire`, `source` | primitive types and checksums; where bytes come from |
//! | [`error`], `options` | why a call fails; the options of a call in Python or JavaScript |
//! | `broker_files` | a broker's other files: indexes, snapshots, checkpoints, and their names |
//! | `codec` | gzip, snappy, lz4 and zstd as Kafka's clients frame them |
//! | `record` | one batch of magic 0, 1 or 2 |
//! | `scan` | many batches: recovery after damage, filters, sharing out the work |
//! | `task` | long work, a step at a time |
//! | `schema` | a set of schemas; Avro, Protobuf and JSON decoded and encoded |
//! | `message_spec` | the fields of Kafka's messages, declared as data, and their one reader |
//! | `internal` | the records of Kafka's own topics |
//! | `partition` | many segments: which offsets they should hold, seeking, transactions and leader epochs |
//! | `protocol` | Kafka's requests, responses and error codes |
//! | `capture` | packets, TCP streams, and the calls in them |
//! | `cluster` | what to ask a live cluster, and which of its batches a filter needs; behind the feature of that name |
//! | `log` | anything that holds records |
//! | `payload` | framings; what a key or value is, and why a consumer fails on it |
//! | `query` | `where`, and the columns that it, `count` and a listing name; behind the feature `complete` |
//! | `registry` | what to ask a schema registry, and what its answers mean; behind the feature `complete` |
//! | `assemble` | batches from descriptions of records, for `build` and for what other tools print |
//! | `open` | what an input is, through pasted text, envelopes and archives |
//! | `ops` | the algorithm and the report of each command |
//! | `table` | records as Arrow columns; behind the feature of that name |
//! | [`api`] | a method for each command, and every rule about inputs, options and verdicts |

#[cfg(not(any(feature = "portable", feature = "accelerated")))]
compile_error!("turn on the feature `portable` or `accelerated`");

pub mod api;
mod assemble;
#[doc(hidden)]
pub mod broker_files;
#[doc(hidden)]
pub mod capture;
#[cfg(feature = "cluster")]
#[doc(hidden)]
pub mod cluster;
#[doc(hidden)]
pub mod codec;
pub mod error;
pub mod finding;
mod internal;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod log;
mod message_spec;
#[doc(hidden)]
pub mod open;
#[doc(hidden)]
pub mod ops;
#[doc(hidden)]
pub mod options;
mod partition;
#[doc(hidden)]
pub mod payload;
mod protocol;
#[cfg(feature = "complete")]
#[doc(hidden)]
pub mod query;
#[doc(hidden)]
pub mod record;
#[cfg(feature = "complete")]
#[doc(hidden)]
pub mod registry;
#[doc(hidden)]
pub mod scan;
#[doc(hidden)]
pub mod schema;
#[doc(hidden)]
pub mod source;
#[cfg(feature = "table")]
#[doc(hidden)]
pub mod table;
#[doc(hidden)]
pub mod task;
#[doc(hidden)]
pub mod text;
mod wire;
