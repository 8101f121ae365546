//! A set of schemas, and unframed bytes decoded and encoded with them.
//!
//! A [`Definition`] goes into [`Schemas`]. On first use it is compiled, once, into a [`Plan`]. The
//! plan drives a [`Sink`], so no tree of values is built on the way.
//!
//! ```
//! use recordscope_core::schema::{Definition, JsonSink, MessageChoice, Options, Schemas};
//!
//! let text = r#"{"type": "record", "name": "Pot", "fields": [{"name": "cm", "type": "int"}]}"#;
//! let mut schemas = Schemas::default();
//! let key = schemas.add(Definition::from_file("pot.avsc", text)?);
//! let plan = schemas.get(key).plan(MessageChoice::First)?;
//!
//! let mut json = Vec::new();
//! let decoded = plan.decode(&[18], Options::default(), &mut JsonSink::new(&mut json))?;
//! assert_eq!((decoded.consumed, &json[..]), (1, &br#"{"cm":9}"#[..]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod avro;
#[cfg(feature = "complete")]
mod changes;
mod datum;
mod definition;
mod dialects;
mod effect;
mod error;
mod guid;
pub(crate) mod json;
mod plan;
mod protobuf;
mod set;
#[cfg(feature = "complete")]
pub(crate) mod shape;
mod sink;
pub(crate) mod value;

pub use avro::Container;
#[cfg(feature = "complete")]
pub(crate) use changes::Changes;
pub use datum::{Datum, Encoding, Seen, Visit, write_json};
pub(crate) use definition::split_context;
pub use definition::{Definition, Encryption, Format, Reference};
pub use effect::{Effect, FieldChange};
pub use error::{DecodeError, DecodeErrorKind, SchemaError, ValueError};
pub use guid::Guid;
pub use plan::{Decoded, MessageChoice, Options, Plan};
pub use protobuf::field_tree;
pub use set::{Schema, SchemaKey, Schemas};
#[cfg(feature = "complete")]
pub(crate) use sink::{Branched, Cell, ColumnSink};
pub use sink::{ByteMap, JsonSink, MappedField, Name, NullSink, RecordType, Sink};
pub use value::Value;
