//! Finds the repaired records whose keys have a later record. Compaction keeps a key's last record,
//! so one that is sent again would take the place of a newer value.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use twox_hash::XxHash3_64;

use crate::record::{Batch, Records, Transaction};
use crate::scan::{Job, Scope};
use crate::source::Origin;

/// What is known of each key of a repaired record, by its hash. As a job, it lists the records that
/// have such a key.
#[derive(Clone, Default)]
pub(super) struct LaterKeys(Arc<RwLock<HashMap<u64, Key>>>);

struct Key {
    /// The last offsets so far: of a committed record, and of one in an open transaction.
    last: [i64; 2],
    is_known_compacted: bool,
}

/// A key's hash, an offset, and whether that is in an open transaction.
pub(super) type Sighting = (u64, i64, bool);

/// Why a record that needs repair cannot simply be sent, the strongest reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Obstacle {
    Superseded,
    /// By a record that may yet be aborted.
    SupersededByOpen,
    /// If the topic is compacted. These alone are written.
    MaybeSuperseded,
    Open,
}

pub(super) fn key_hash(origin: &Origin, key: &[u8]) -> u64 {
    let topic = origin.topic.as_deref().unwrap_or_default().as_bytes();
    let place = XxHash3_64::oneshot_with_seed(origin.partition.unwrap_or(-1) as u64, topic);
    XxHash3_64::oneshot_with_seed(place, key)
}

impl LaterKeys {
    pub fn watch(&self, keys: Vec<u64>, is_known_compacted: bool) {
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        known.extend(keys.into_iter().map(|key| (key, Key { last: [-1; 2], is_known_compacted })));
    }

    pub fn is_empty(&self) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    pub fn add(&self, records: Vec<Sighting>) {
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for (key, offset, is_open) in records {
            if let Some(last) = known.get_mut(&key).map(|it| &mut it.last[usize::from(is_open)]) {
                *last = offset.max(*last);
            }
        }
    }

    /// What a record of one of `keys` after `offset` means for it.
    pub fn after(&self, offset: i64, keys: impl Iterator<Item = u64>) -> Option<Obstacle> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let obstacle = |key: &Key| match key.last.map(|it| it > offset) {
            [false, false] => None,
            _ if !key.is_known_compacted => Some(Obstacle::MaybeSuperseded),
            [true, _] => Some(Obstacle::Superseded),
            _ => Some(Obstacle::SupersededByOpen),
        };
        keys.filter_map(|key| obstacle(known.get(&key)?)).min()
    }
}

impl Job for LaterKeys {
    type Output = Vec<Sighting>;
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
        let is_open = batch.transaction == Some(Transaction::Open);
        let is_void = batch.transaction == Some(Transaction::Aborted) || origin.refusal().is_some();
        if !batch.header.control && !is_void {
            let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
            let keys = records
                .iter()
                .filter_map(|it| Some((key_hash(origin, it.key?), it.offset, is_open)));
            out.extend(keys.filter(|it| known.contains_key(&it.0)));
        }
    }
}
