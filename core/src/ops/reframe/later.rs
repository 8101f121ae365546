//! Finds the repaired records whose keys have a later record. Compaction keeps a key's last record,
//! so one that is sent again would take the place of a newer value.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use twox_hash::XxHash3_64;

use crate::record::{Batch, Records, Transaction};
use crate::scan::{Job, Scope};
use crate::source::Origin;

/// For the hash of each key of a repaired record: its last offset so far, and whether its topic is
/// known to be compacted. As a job, it lists the records that have such a key.
#[derive(Clone, Default)]
pub(super) struct LaterKeys(Arc<RwLock<HashMap<u64, (i64, bool)>>>);

pub(super) fn key_hash(origin: &Origin, key: &[u8]) -> u64 {
    let topic = origin.topic.as_deref().unwrap_or_default().as_bytes();
    let place = XxHash3_64::oneshot_with_seed(origin.partition.unwrap_or(-1) as u64, topic);
    XxHash3_64::oneshot_with_seed(place, key)
}

impl LaterKeys {
    pub fn watch(&self, keys: Vec<u64>, is_compacted: bool) {
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        known.extend(keys.into_iter().map(|key| (key, (-1, is_compacted))));
    }

    pub fn is_empty(&self) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    pub fn add(&self, records: Vec<(u64, i64)>) {
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for (key, offset) in records {
            known.entry(key).and_modify(|it| it.0 = it.0.max(offset));
        }
    }

    /// If one of `keys` has a record after `offset`: whether its topic is known to be compacted.
    pub fn after(&self, offset: i64, mut keys: impl Iterator<Item = u64>) -> Option<bool> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        keys.find_map(|key| known.get(&key).filter(|it| it.0 > offset)).map(|it| it.1)
    }
}

impl Job for LaterKeys {
    type Output = Vec<(u64, i64)>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn needs_outcomes(&self) -> bool {
        true
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        out: &mut Self::Output,
    ) {
        // An open transaction may yet commit.
        let is_void = batch.transaction == Some(Transaction::Aborted) || origin.refusal().is_some();
        if !batch.header.control && !is_void {
            let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
            let keys = records.iter().filter_map(|it| Some((key_hash(origin, it.key?), it.offset)));
            out.extend(keys.filter(|it| known.contains_key(&it.0)));
        }
    }
}
