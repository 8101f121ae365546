//! A group's members and state, from the last value of each of its keys.
//!
//! A classic group is one record. The later protocols have a record for the group's epoch, one for
//! the epoch of its assignment, and two for each member, under names that differ only in a prefix.

use std::collections::BTreeMap;
use std::mem::take;

use super::entries::{TopicId, known};
use super::names::TopicNames;
use super::{Change, Group, Member, Protocol, State};
use crate::internal::InternalRecord;
use crate::message_spec::Value;

const PREFIXES: [(&str, Protocol); 3] = [
    ("ConsumerGroup", Protocol::Consumer),
    ("ShareGroup", Protocol::Share),
    ("StreamsGroup", Protocol::Streams),
];

#[derive(Default)]
pub(super) struct Membership {
    classic: Option<Value>,
    /// Of the records below.
    protocol: Protocol,
    metadata: Option<Value>,
    assignment_epoch: Option<i64>,
    topology: Option<Value>,
    members: BTreeMap<String, Value>,
    assignments: BTreeMap<String, Value>,
    /// Since the last epoch.
    joined: Vec<String>,
    left: Vec<String>,
}

impl Membership {
    /// Takes in one record, and says what it means if it completes a change.
    pub fn apply(&mut self, key: &InternalRecord, value: Option<Value>) -> Option<Change> {
        if key.name == "GroupMetadata" {
            return self.apply_classic(value);
        }
        let (record, protocol) = PREFIXES
            .iter()
            .find_map(|(prefix, protocol)| Some((key.name.strip_prefix(prefix)?, *protocol)))?;
        if value.is_some() {
            self.protocol = protocol;
        }
        let id = text(&key.data, "memberId").unwrap_or_default();
        match (record, value) {
            ("Metadata", value) => return self.apply_epoch(value),
            ("Topology", value) => self.topology = value,
            ("TargetAssignmentMetadata", value) => {
                self.assignment_epoch = value.map(|value| value.get("assignmentEpoch").int());
            }
            ("MemberMetadata", Some(value)) => {
                let is_new = self.members.insert(id.clone(), value).is_none();
                self.joined.extend(is_new.then_some(id));
            }
            ("MemberMetadata", None) => self.left.extend(self.members.remove(&id).map(|_| id)),
            ("CurrentMemberAssignment", Some(value)) => drop(self.assignments.insert(id, value)),
            ("CurrentMemberAssignment", None) => drop(self.assignments.remove(&id)),
            _ => {}
        }
        None
    }

    fn apply_classic(&mut self, value: Option<Value>) -> Option<Change> {
        let old = std::mem::replace(&mut self.classic, value).unwrap_or(Value::Null);
        let Some(new) = &self.classic else { return Some(Change::GroupDeleted) };
        let ids = |group: &Value| -> Vec<String> {
            group.get("members").items().iter().filter_map(|it| text(it, "memberId")).collect()
        };
        let (before, after) = (ids(&old), ids(new));
        let only_in = |these: &[String], others: &[String]| -> Vec<String> {
            let others: std::collections::HashSet<_> = others.iter().collect();
            these.iter().filter(|id| !others.contains(id)).cloned().collect()
        };
        let (joined, left) = (only_in(&after, &before), only_in(&before, &after));
        let generation = new.get("generation").int();
        (generation != old.get("generation").int() || !joined.is_empty() || !left.is_empty())
            .then_some(Change::Rebalance { generation, members: after.len() as u64, joined, left })
    }

    fn apply_epoch(&mut self, value: Option<Value>) -> Option<Change> {
        let (joined, left) = (take(&mut self.joined), take(&mut self.left));
        self.metadata = value;
        let members = self.members.len() as u64;
        Some(self.epoch().map_or(Change::GroupDeleted, |generation| Change::Rebalance {
            generation,
            members,
            joined,
            left,
        }))
    }

    fn epoch(&self) -> Option<i64> {
        self.metadata.as_ref().map(|metadata| metadata.get("epoch").int())
    }

    fn is_classic(&self) -> bool {
        self.metadata.is_none() && self.members.is_empty()
    }

    pub fn exists(&self) -> bool {
        self.classic.is_some() || !self.is_classic()
    }

    /// The topics that its members have by id.
    pub fn topic_ids(&self) -> impl Iterator<Item = TopicId> {
        let lists = self.assignments.values().flat_map(|assignment| {
            ["assignedPartitions", "partitionsPendingRevocation"].map(|list| assignment.get(list))
        });
        lists.flat_map(Value::items).filter_map(|topic| topic.get("topicId").uuid())
    }

    pub fn describe(&self, id: &str, names: &TopicNames) -> Group {
        let mut group = Group { group: id.into(), ..Group::default() };
        if self.is_classic() {
            let stored = self.classic.as_ref().unwrap_or(&Value::Null);
            group.members = stored.get("members").items().iter().map(classic_member).collect();
            group.members.sort_by(|a, b| a.member_id.cmp(&b.member_id));
            // The states in between are never written.
            group.state = Some(if group.members.is_empty() { State::Empty } else { State::Stable });
            group.generation = stored.get("generation").as_int();
            group.assignor = text(stored, "protocol");
        } else {
            let members = self.members.iter().map(|(id, stored)| self.member(id, stored, names));
            group.members = members.collect();
            group.state = Some(self.state(&group.members));
            (group.protocol, group.generation) = (self.protocol, self.epoch());
            group.assignor = self.members.values().find_map(|it| text(it, "serverAssignor"));
        }
        group
    }

    fn state(&self, members: &[Member]) -> State {
        let target = self.assignment_epoch.unwrap_or(0);
        let settled = if self.protocol == Protocol::Streams { 1 } else { 0 };
        let is_reconciled = |id| {
            self.assignments.get(id).is_some_and(|current| {
                (current.get("state").int(), current.get("memberEpoch").int()) == (settled, target)
            })
        };
        match self.protocol {
            _ if members.is_empty() => State::Empty,
            Protocol::Share => State::Stable,
            // Kafka 4.1 stores no validated epoch, but it hands out tasks only when it is ready.
            Protocol::Streams
                if !self.is_validated() && members.iter().all(|it| it.assignment.is_empty()) =>
            {
                State::NotReady
            }
            _ if self.epoch() > Some(target) => State::Assigning,
            _ if self.members.keys().all(is_reconciled) => State::Stable,
            _ => State::Reconciling,
        }
    }

    fn is_validated(&self) -> bool {
        self.topology.as_ref().zip(self.metadata.as_ref()).is_some_and(|(topology, metadata)| {
            topology.get("epoch").int() == metadata.get("validatedTopologyEpoch").int()
        })
    }

    fn member(&self, id: &str, stored: &Value, names: &TopicNames) -> Member {
        let current = self.assignments.get(id).unwrap_or(&Value::Null);
        let list = |by_id, by_task| match self.protocol {
            Protocol::Streams => partitions(current.get(by_task), |task| self.inputs_of(task)),
            _ => partitions(current.get(by_id), |topic| {
                topic.get("topicId").uuid().map(|id| names.name(id))
            }),
        };
        let classic = stored.get("classicMemberMetadata");
        Member {
            member_id: id.into(),
            group_instance_id: text(stored, "instanceId"),
            session_timeout_ms: timeout(classic, "sessionTimeoutMs"),
            rebalance_timeout_ms: timeout(stored, "rebalanceTimeoutMs"),
            assignment: list("assignedPartitions", "activeTasks"),
            revoking: list("partitionsPendingRevocation", "activeTasksPendingRevocation"),
            ..client(stored)
        }
    }

    /// A task reads the partition with its own number from each input of its subtopology.
    fn inputs_of(&self, task: &Value) -> Vec<String> {
        let all = self.topology.iter().flat_map(|topology| topology.get("subtopologies").items());
        all.filter(|it| it.get("subtopologyId").text() == task.get("subtopologyId").text())
            .flat_map(|subtopology| {
                let sources = subtopology.get("sourceTopics").items().iter();
                let repartitioned = subtopology.get("repartitionSourceTopics").items().iter();
                sources.chain(repartitioned.map(|topic| topic.get("name")))
            })
            .filter_map(|name| name.text().map(Into::into))
            .collect()
    }
}

fn classic_member(stored: &Value) -> Member {
    let assigned = stored.get("assignment").get("assignedPartitions");
    Member {
        member_id: text(stored, "memberId").unwrap_or_default(),
        group_instance_id: text(stored, "groupInstanceId"),
        session_timeout_ms: timeout(stored, "sessionTimeout"),
        rebalance_timeout_ms: timeout(stored, "rebalanceTimeout"),
        assignment: partitions(assigned, |topic| text(topic, "topic")),
        ..client(stored)
    }
}

fn client(stored: &Value) -> Member {
    Member {
        client_id: text(stored, "clientId").unwrap_or_default(),
        host: text(stored, "clientHost").unwrap_or_default(),
        ..Member::default()
    }
}

/// Flattens a list whose items each have `partitions`, of the topics that `topics_of` names.
fn partitions<T: IntoIterator<Item = String>>(
    list: &Value,
    topics_of: impl Fn(&Value) -> T,
) -> Vec<(String, i32)> {
    let mut all = Vec::new();
    for item in list.items() {
        for topic in topics_of(item) {
            let numbers = item.get("partitions").items().iter();
            all.extend(numbers.map(|number| (topic.clone(), number.int() as i32)));
        }
    }
    all.sort();
    all
}

fn text(record: &Value, field: &str) -> Option<String> {
    record.get(field).text().map(Into::into)
}

fn timeout(record: &Value, field: &str) -> Option<i64> {
    record.get(field).as_int().and_then(known)
}
