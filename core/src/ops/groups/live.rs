//! The groups of a live cluster, from their coordinators.

use std::collections::BTreeMap;

use super::entries::known;
use super::ledger::Place;
use super::positions::Line;
use super::{Group, GroupsOptions, Member, Position, Protocol, State};
use crate::cluster::{Cluster, groups};
use crate::finding::{Code, Finding};
use crate::partition::Bounds;
use crate::source::ReadError;
use crate::text::{LATEST, escape, list_some};

/// The groups, their lines with each one's lag, and what is left unsaid.
type Answers = (Vec<Group>, Vec<Line>, Vec<Finding>);

pub(super) fn ask(cluster: &Cluster, options: &GroupsOptions) -> Result<Answers, ReadError> {
    let topic = options.topic.as_ref().or(cluster.topic.as_ref());
    let own = cluster.partitions.iter().filter(|it| topic.is_none_or(|topic| *topic == it.topic));
    let own = Vec::from_iter(own);
    let mut all = cluster.brokers.groups(&options.groups)?;
    // Only after the commits, or a group that keeps up would seem to be past the end.
    let ends = cluster.brokers.offsets(&own, LATEST, false)?;
    let bounds = BTreeMap::from_iter(own.iter().zip(ends).map(|(it, end)| {
        ((it.topic.clone(), it.partition), Bounds::of_leader(it.log_start, end.offset))
    }));

    let absent = options.groups.iter().filter(|id| all.iter().all(|it| it.id != **id));
    let mut findings = Vec::from_iter(absent.map(|id| not_found(id)));
    findings.extend((all.is_empty() && findings.is_empty()).then(|| {
        let fix = "If it has some, this user needs the ACL Describe on them.";
        Finding::warning(Code::GroupNotFound, "The cluster lists no group.", fix)
    }));
    let (mut lines, mut unasked) = (Vec::new(), Vec::new());
    all.retain(|group| {
        let is_named = !options.groups.is_empty();
        let more = bounds.keys().filter(|_| is_named && topic.is_some());
        let mut own = positions(group, more);
        own.retain(|it| topic.is_none() || bounds.contains_key(&(it.topic.clone(), it.partition)));
        let is_kept = is_named || topic.is_none() || !own.is_empty();
        unasked.extend(group.members.is_none().then(|| escape(&group.id).into_owned()));
        lines.extend(own.into_iter().map(|position| {
            let (known, mut line) =
                (bounds.get(&(position.topic.clone(), position.partition)), Line::from(position));
            known.inspect(|bounds| line.measure(bounds, None));
            line
        }));
        is_kept
    });
    findings.extend((!unasked.is_empty()).then(|| {
        let message = format!("The members of share and streams groups are not asked for, nor a share group's offsets: {}.", list_some(unasked.iter()));
        Finding::warning(Code::Assumption, message, "A broker's directory has them.")
    }));
    Ok((all.into_iter().map(describe).collect(), lines, findings))
}

fn positions<'a>(group: &groups::Group, more: impl Iterator<Item = &'a Place>) -> Vec<Position> {
    let mut places = BTreeMap::from_iter(more.map(|place| (place.clone(), Position::default())));
    for commit in group.commits.iter().filter(|it| it.offset >= 0) {
        let own = places.entry(commit.place.clone()).or_default();
        (own.offset, own.leader_epoch) = (Some(commit.offset), known(commit.leader_epoch));
        own.metadata = commit.metadata.clone();
    }
    for member in group.members.iter().flatten() {
        for place in &member.assignment {
            places.entry(place.clone()).or_default().owner = Some(member.id.clone());
        }
    }
    let state = State::from_name(&group.state);
    let whole = |((topic, partition), own)| Position {
        group: group.id.clone(),
        topic,
        partition,
        state,
        ..own
    };
    places.into_iter().map(whole).collect()
}

fn describe(group: groups::Group) -> Group {
    let member = |it: groups::Member| Member {
        member_id: it.id,
        group_instance_id: it.instance_id,
        client_id: it.client_id,
        host: it.host,
        assignment: it.assignment,
        ..Member::default()
    };
    let protocols = [Protocol::Consumer, Protocol::Share, Protocol::Streams];
    Group {
        protocol: protocols.into_iter().find(|it| it.name() == group.kind).unwrap_or_default(),
        state: State::from_name(&group.state),
        generation: group.epoch,
        assignor: Some(group.assignor).filter(|it| !it.is_empty()),
        members: group.members.into_iter().flatten().map(member).collect(),
        group: group.id,
    }
}

fn not_found(group: &str) -> Finding {
    let fix = "Check its name, and that this user has the ACL Describe on it. A group's offsets expire 7 days after its last member leaves, by default.";
    Finding::warning(Code::GroupNotFound, format!("The cluster lists no group `{group}`."), fix)
}
