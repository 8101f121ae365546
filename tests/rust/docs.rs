//! The docs stay true.
