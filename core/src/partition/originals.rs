//! Tells which folders are copies of others, by their places, their names and what they hold.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Partition;
use super::seek::Seeker;
use crate::finding::{Code, Finding};
use crate::source::{Origin, split_path};

/// For each folder that is a copy of another, such as `backup` or `orders-0 (1)`: which that is.
pub(super) fn find_originals(
    partitions: &[Arc<Partition>],
    findings: &mut Vec<(Origin, Finding)>,
) -> Vec<Option<usize>> {
    let named = partitions.iter().enumerate().filter(|(_, it)| it.topic.is_some());
    let named: HashMap<_, _> = named.map(|(number, it)| (it.folder.as_str(), number)).collect();
    let around = |folder: &str| {
        let ends = folder.match_indices('/').map(|(at, _)| at).rev().chain([0]);
        ends.filter(|_| !folder.is_empty()).find_map(|end| named.get(&folder[..end]).copied())
    };
    let beside = |folder: &str| {
        let (parent, _) = split_path(folder);
        let ends = folder.char_indices().skip(parent.len() + 1).filter(|it| !it.1.is_ascii_digit());
        ends.filter_map(|(end, _)| named.get(&folder[..end]).copied()).last()
    };
    let has_same_start = |copy: &Partition, other: &Partition| {
        copy.segments.iter().filter(|it| it.log.size() > 0).any(|segment| {
            let twin =
                other.segments.binary_search_by_key(&segment.base_offset, |it| it.base_offset);
            let twin = twin.ok().and_then(|twin| other.segments[twin].first_intact_batch());
            twin.is_some() && twin == segment.first_intact_batch()
        })
    };
    // Named and listed folders come first, then those nearer the top, so that no copy has a copy.
    let is_unlisted = |it: &Partition| it.checkpoints.high_watermark.is_none();
    let mut order = Vec::from_iter(0..partitions.len());
    order.sort_by_key(|&it| {
        let it = &partitions[it];
        (it.topic.is_none(), is_unlisted(it), it.folder.len())
    });
    let (mut originals, mut own) = (vec![None; partitions.len()], Vec::<usize>::new());
    // A topic id costs a read for each folder, so ids are compared only where a name may be made
    // up.
    let is_made_up = |it: &Arc<Partition>| {
        it.is_brokers()
            && !it.is_metadata_log()
            && is_unlisted(it)
            && !it.segments.iter().any(|it| it.log.is_remote())
    };
    let made_up = partitions.iter().filter(|it| partitions.len() > 1 && is_made_up(it));
    let ids = HashSet::<_>::from_iter(made_up.filter_map(|it| it.topic_id()));
    let mut by_start = HashMap::new();
    for number in order {
        let copy = &partitions[number];
        let is_source = |other: &usize| has_same_start(copy, &partitions[*other]);
        let id = (!ids.is_empty()).then(|| copy.topic_id().filter(|id| ids.contains(id)));
        let start = id.flatten().and_then(|id| Some((id, copy.first_checksum()?)));
        let twin = start.map(|start| *by_start.entry(start).or_insert(number));
        let twin = twin.filter(|&it| is_made_up(copy) && partitions[it].name() != copy.name());
        // No two topics have one id, but two partitions may be sent the same batch.
        let renamed = twin.filter(|&it| partitions[it].topic != copy.topic);
        if let Some(twin) = twin.filter(|_| renamed.is_none()) {
            findings.push((copy.origin(), doubt_name(copy, &partitions[twin])));
        }
        let original = match copy.topic {
            Some(_) => around(&copy.folder).filter(is_source).or(renamed),
            None => (around(&copy.folder).or_else(|| beside(&copy.folder)))
                .or_else(|| own.iter().copied().find(is_source)),
        };
        originals[number] = original.map(|it| originals[it].unwrap_or(it));
        own.extend(original.is_none().then_some(number));
    }
    originals
}

fn doubt_name(one: &Partition, other: &Partition) -> Finding {
    let message = format!(
        "It has the topic id and the first batch of {}, so the two may be copies of one partition. They are read as two, because their names differ.",
        other.path()
    );
    let fix = "If they are copies, give each its partition's name, as in broker-1/orders-0.";
    Finding::warning(Code::CopyLeftOut, message, fix).in_file(Some(one.path().into()))
}

impl Partition {
    fn first_checksum(&self) -> Option<u32> {
        Some(Seeker::of_log(self.segments.first()?)?.batch_start_at(0)?.crc)
    }
}
