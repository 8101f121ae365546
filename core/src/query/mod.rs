//! Questions about decoded records: `where`, and the columns of a listing or a count.
//!
//! ```text
//! text -> tokens -> Condition and its Paths
//! batch -> Picker: plan -> Probe, which keeps only what the paths name -> Picked -> Scalar -> truth
//! ```
//!
//! No pass comes first to fix the types, as it does for a table: each value is compared as what it
//! is. So a query reads its input once, and works on a stream.

mod bounds;
mod column;
mod condition;
mod constant;
mod evidence;
mod fields;
mod parse;
mod path;
mod pattern;
mod picked;
mod picker;
mod probe;
mod rank;
mod scalar;
mod select;
mod tokens;

pub(crate) use column::Column;
pub use column::column_names;
pub(crate) use fields::Fields;
pub(crate) use path::Path;
pub(crate) use picked::Picked;
pub(crate) use picker::Picker;
pub(crate) use rank::Rank;
pub(crate) use select::{Strictness, narrow};
