//! What a broker says of the groups that it coordinates.

use super::Problem;
use super::answers::{check, text};
use super::requests::Body;
use crate::message_spec::Value;

/// One group, filled in by one answer after the other.
#[derive(Clone, Debug, Default)]
pub struct Group {
    /// Its id.
    pub id: String,
    /// `classic`, `consumer`, `share` or `streams`; empty before Kafka 3.8.
    pub kind: String,
    /// As the broker names it.
    pub state: String,
    /// Its epoch, which the classic protocol does not tell.
    pub epoch: Option<i64>,
    /// The name of its assignor.
    pub assignor: String,
    /// `None` if they were not asked for.
    pub members: Option<Vec<Member>>,
    /// Its committed offsets.
    pub commits: Vec<Commit>,
}

/// One of a group's members.
#[derive(Clone, Debug)]
pub struct Member {
    /// The id that its coordinator gave it.
    pub id: String,
    /// Its `group.instance.id`.
    pub instance_id: Option<String>,
    /// Its `client.id`.
    pub client_id: String,
    /// Its address.
    pub host: String,
    /// Its partitions.
    pub assignment: Vec<(String, i32)>,
}

/// A group's offset in one partition.
#[derive(Clone, Debug)]
pub struct Commit {
    /// The topic and the partition.
    pub place: (String, i32),
    /// The next offset to read.
    pub offset: i64,
    /// -1 if the consumer gave none.
    pub leader_epoch: i64,
    /// What the consumer has added.
    pub metadata: Option<String>,
}

pub(super) fn listed(body: Body<'_>) -> Result<Vec<Group>, Problem> {
    let value = body.value()?;
    check(value.get("errorCode").int())?;
    let group = |it: &Value| Group {
        id: text(it, "groupId"),
        kind: text(it, "groupType").to_lowercase(),
        state: text(it, "groupState"),
        ..Group::default()
    };
    Ok(value.get("groups").items().iter().map(group).collect())
}

/// Of either protocol, whose fields have different names.
pub(super) fn described(body: Body<'_>) -> Result<Group, Problem> {
    let value = body.value()?;
    let group = value.get("groups").items().first().unwrap_or(&Value::Null);
    check(group.get("errorCode").int())?;
    let either = |it: &Value, [one, other]: [&str; 2]| {
        it.get(one).text().or(it.get(other).text()).map(String::from)
    };
    let member = |it: &Value| {
        let topics = [
            it.get("memberAssignment").get("assignedPartitions"),
            it.get("assignment").get("topicPartitions"),
        ];
        let assignment = topics.into_iter().flat_map(Value::items).flat_map(|topic| {
            let name = either(topic, ["topic", "topicName"]).unwrap_or_default();
            topic.get("partitions").items().iter().map(move |it| (name.clone(), it.int() as i32))
        });
        let mut assignment = Vec::from_iter(assignment);
        assignment.sort();
        let instance_id = either(it, ["groupInstanceId", "instanceId"]);
        Member {
            id: text(it, "memberId"),
            instance_id,
            client_id: text(it, "clientId"),
            host: text(it, "clientHost"),
            assignment,
        }
    };
    Ok(Group {
        state: text(group, "groupState"),
        epoch: group.get("groupEpoch").as_int(),
        assignor: either(group, ["protocolData", "assignorName"]).unwrap_or_default(),
        members: Some(group.get("members").items().iter().map(member).collect()),
        ..Group::default()
    })
}

pub(super) fn commits(body: Body<'_>) -> Result<Vec<Commit>, Problem> {
    let value = body.value()?;
    check(value.get("errorCode").int())?;
    let all = value.get("topics").items().iter().flat_map(|topic| {
        topic.get("partitions").items().iter().map(|it| {
            check(it.get("errorCode").int())?;
            Ok(Commit {
                place: (text(topic, "name"), it.get("partitionIndex").int() as i32),
                offset: it.get("committedOffset").int(),
                leader_epoch: it.get("committedLeaderEpoch").int(),
                metadata: it.get("metadata").text().map(Into::into),
            })
        })
    });
    all.collect()
}
