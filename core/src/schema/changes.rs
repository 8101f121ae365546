//! Collects the changes between a writer's schema and a reader's. Each language finds its own.

use std::collections::HashSet;

use super::{Effect, FieldChange};
use crate::limits::{MAX_LISTED_FINDINGS, MAX_SCHEMA_DEPTH};

#[derive(Default)]
pub(crate) struct Changes {
    pub list: Vec<FieldChange>,
    path: Vec<String>,
    /// The pairs of types that have been compared, since one can hold itself.
    seen: HashSet<[usize; 2]>,
}

impl Changes {
    /// Has `compare` note its changes under the field `name`.
    pub fn within(&mut self, name: &str, compare: impl FnOnce(&mut Self)) {
        self.path.push(name.into());
        if self.path.len() < MAX_SCHEMA_DEPTH {
            compare(self);
        }
        self.path.pop();
    }

    pub(super) fn is_new(&mut self, writer: usize, reader: usize) -> bool {
        self.seen.insert([writer, reader])
    }

    pub(super) fn note(
        &mut self,
        written: Option<String>,
        expected: Option<String>,
        effect: Effect,
    ) {
        if self.list.len() < MAX_LISTED_FINDINGS {
            self.list.push(FieldChange { field: self.path.join("."), written, expected, effect });
        }
    }
}
