//! What a record's key or value is: its framing, its schema, its value, and why it cannot be read.
//!
//! A [`Decoding`] holds the schemas and the user's choices, and is shared by all threads. A
//! [`Reader`] decodes with it, into any [`Sink`](crate::schema::Sink).
//!
//! ```
//! use recordscope_core::payload::{Cache, DecodeOptions, Decoding, Part, Payload, SchemaId};
//! use recordscope_core::schema::{Definition, JsonSink, Schemas};
//!
//! let mut schemas = Schemas::default();
//! schemas.add(Definition::from_registry_json(r#"{"id": 7, "schema": "\"string\""}"#)?);
//! let decoding = Decoding::new(schemas, Vec::new(), DecodeOptions::default())?;
//!
//! let (mut cache, mut json) = (Cache::default(), Vec::new());
//! let payload = Payload::new(Part::Value, Some(b"\0\0\0\0\x07\x06ivy"), []);
//! let outcome = decoding.reader(&mut cache, None).decode(payload, &mut JsonSink::new(&mut json));
//! assert_eq!(outcome.unwrap().schema_id, Some(SchemaId::Number(7)));
//! assert_eq!(json, br#""ivy""#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod amqp;
pub(crate) mod byte_map;
mod call;
mod candidates;
mod catalog;
pub(crate) mod connect;
mod decoding;
pub(crate) mod diagnose;
pub(crate) mod document;
mod embedded;
#[cfg(feature = "complete")]
mod encode;
mod files;
mod fit;
mod frame;
mod frameworks;
mod info;
mod internal;
mod names;
mod outline;
#[cfg(feature = "complete")]
mod pace;
mod plain;
mod prefix;
mod profile;
mod reader;
mod repeats;
#[cfg(feature = "complete")]
mod run;
pub mod schemas_topic;
mod secrecy;
mod shown;
mod wanted;
mod window;
pub(crate) mod write;

pub use call::Call;
pub(crate) use catalog::Known;
pub use catalog::Registry;
pub use decoding::{DecodeOptions, Decoding};
#[cfg(feature = "table")]
pub(crate) use diagnose::Effort;
#[cfg(feature = "complete")]
pub(crate) use encode::lacks_schema;
#[cfg(feature = "complete")]
pub use encode::{EncodeOptions, Encoder};
pub use files::{is_schema_file, is_schema_text, read_schema_file, write_schema_file};
pub(crate) use fit::{Content, Fit};
pub use frame::Payload;
#[cfg(feature = "complete")]
pub(crate) use frame::RECENT_TIMES;
pub(crate) use frame::{Frame, Neighbours};
pub use info::SchemaInfo;
pub use names::{Consumer, Format, Framing, Holds, Part, SchemaId};
pub use outline::Outline;
#[cfg(feature = "complete")]
pub(crate) use pace::{Pace, Taker};
pub use plain::decode_header;
pub(crate) use plain::{header_text, is_meant_as_json};
pub use profile::{Basis, FormatChange, PartProfile};
pub(crate) use profile::{Pending, Profile, Profiles, Readers};
#[cfg(feature = "complete")]
pub(crate) use reader::counterpart;
#[cfg(feature = "table")]
pub(crate) use reader::read_as;
pub use reader::{Cache, Outcome, Problem, Reader};
#[cfg(feature = "complete")]
pub(crate) use run::{PayloadRun, Run};
pub(crate) use secrecy::HIDDEN_FORMAT;
pub use secrecy::{HIDDEN_VALUE, Secrecy};
pub(crate) use shown::ShownTest;
pub use wanted::Wanted;
pub(crate) use wanted::subject_of;
