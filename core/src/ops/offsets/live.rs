//! ListOffsets, from the leader itself.

use super::{OffsetAnswer, seconds_warning};
use crate::cluster::Found;
use crate::error::Error;
use crate::log::Log;
use crate::scan::Isolation;
use crate::text::Timestamp;

/// `log` is one partition of a cluster.
pub fn ask_leader(log: &Log, time: i64, isolation: Isolation) -> Result<OffsetAnswer, Error> {
    let only = log.cluster().and_then(|it| Some((&it.brokers, it.partitions.first()?)));
    let (brokers, bounds) = only.ok_or_else(|| Error::Invalid("it is no cluster".into()))?;
    let is_committed = isolation == Isolation::ReadCommitted;
    let Found { offset, timestamp, leader_epoch } =
        brokers.offsets(&[bounds], time, is_committed)?[0];
    let summary = match (offset, timestamp) {
        (..0, _) => "The leader has no record at or after that time.".into(),
        (_, ..0) => "That is the leader's own answer.".into(),
        _ => format!("The leader has a record there, of {}.", Timestamp(timestamp)),
    };
    let (topic, partition) = (Some(bounds.topic.clone()), Some(bounds.partition));
    let findings = Vec::from_iter(seconds_warning(time));
    Ok(OffsetAnswer { offset, timestamp, leader_epoch, topic, partition, summary, findings })
}
