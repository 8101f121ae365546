//! The error messages about directories, epochs, partitions and groups, and what they mean.

use super::client_errors::KnownMessage;
use crate::finding::Blame;

const VERIFY: Option<&str> = Some("recordscope verify LOG_DIR...");
const VERIFY_NODE: Option<&str> = Some("recordscope verify LOG_DIR... --node-id ID");

/// The sentences that brokers and clients give the error codes, in lower case. Logs often have only these.
pub(super) const ERROR_SENTENCES: &[(&str, i16)] = &[
    ("this server does not host this topic-partition", 3),
    ("topic or partition that does not exist on this broker", 3),
    ("the controller moved to another broker", 11),
    ("stalecontrollerepochcode", 11),
    ("from an old controller epoch", 11),
    ("since its controller epoch", 11),
    ("specified group generation id is not valid", 22),
    ("the coordinator is not aware of this member", 25),
    ("broker: unknown member", 25),
    ("group is rebalancing", 27),
    ("group is already rebalancing", 27),
    ("group rebalance in progress", 27),
    ("attempted to produce with an old epoch", 47),
    ("leader epoch in the request is older than the epoch on the broker", 74),
    ("leader epoch is older than broker epoch", 74),
    ("leader epoch is newer than broker epoch", 75),
    ("leader epoch in the request is newer than the epoch on the broker", 75),
    ("broker epoch has changed", 77),
    ("stale broker epoch", 77),
    ("this server does not host this topic id", 100),
    ("topic id did not match the topic id in the request", 103),
    ("clusterid in the request does not match that found on the server", 104),
    ("the member epoch is fenced by the group coordinator", 110),
    ("the member epoch is stale", 113),
];

/// The more specific come first.
pub(super) const BROKER_MESSAGES: &[KnownMessage] = &[
    KnownMessage {
        name: "bad-checkpoint",
        blame: Blame::Unknown,
        phrases: &[
            "malformed line in checkpoint file",
            "error while reading checkpoint file",
            "entries in checkpoint file",
            "unrecognised version:",
            "unrecognized version of the checkpoint file",
            "unrecognized version of the highwatermark checkpoint file",
            "malformed line in offset checkpoint file",
            "checkpointfile.read",
            "checkpointreadbuffer.read",
        ],
        meaning: "The broker cannot parse one of its checkpoint files, such as cleaner-offset-checkpoint. \
                  It takes that log directory offline, and shuts down if it has no other. The records are not affected.",
        usual_causes: &[
            "A power cut or a full disk left the file cut short, or filled with zeros.",
            "An edit left a blank line, or did not correct the number of entries on line 2.",
        ],
        fix: "With the broker down, delete a cleaner-offset-checkpoint: no data is lost. For the other \
              checkpoints, `recordscope verify` names the line and what deleting the file costs.",
        command: VERIFY,
    },
    KnownMessage {
        name: "directory-locked",
        blame: Blame::Unknown,
        phrases: &["failed to acquire lock on file .lock", "overlappingfilelockexception"],
        meaning: "Another process holds the lock on a log directory's .lock file, so this broker does not start.",
        usual_causes: &[
            "The previous broker process is still running, or still shutting down.",
            "Two brokers, or a broker and a controller, have the same log.dirs or share a volume.",
        ],
        fix: "Stop the other process, or give each its own directory. Do not delete .lock: the lock ends \
              with its process, and two brokers in one directory destroy it.",
        command: VERIFY,
    },
    KnownMessage {
        name: "node-id-mismatch",
        blame: Blame::Unknown,
        phrases: &[
            "stored node id",
            "match stored node.id",
            "match stored broker.id",
            "match stored brokerid",
            "inconsistentbrokeridexception",
            "inconsistentnodeidexception",
        ],
        meaning: "The id in a log directory's meta.properties is not the configured node.id or broker.id, \
                  or not that of the node's other directories.",
        usual_causes: &[
            "Another broker's volume was mounted.",
            "The configured id changed, as when it is derived from a host name.",
        ],
        fix: "Configure the stored id, or mount the right volume. Change meta.properties only if the data really is this node's.",
        command: VERIFY_NODE,
    },
    KnownMessage {
        name: "cluster-id-mismatch",
        blame: Blame::Unknown,
        phrases: &["invalid cluster.id in", "match stored clusterid", "mismatched cluster ids"],
        meaning: "The cluster.id in a log directory's meta.properties is not that of the cluster, or of the node's other directories.",
        usual_causes: &[
            "ZooKeeper lost its data and made up a new id, or zookeeper.connect names another ensemble or chroot.",
            "A directory was formatted with another id, as when a container makes a random one at each start.",
        ],
        fix: "Point the node at its own cluster, or empty the new directory and format it with the stored id. Deleting \
              meta.properties hides the mistake, and the broker may then discard its partitions.",
        command: VERIFY,
    },
    KnownMessage {
        name: "meta-properties-missing",
        blame: Blame::Unknown,
        phrases: &["no readable meta.properties", "no `meta.properties` found"],
        meaning: "A KRaft node starts only on formatted directories, and one has no readable meta.properties.",
        usual_causes: &[
            "The volume is not mounted, or log.dirs names the wrong folder.",
            "The directory is new, and was never formatted.",
        ],
        fix: "Check the mount first. For a new directory, run `kafka-storage.sh format --config server.properties --cluster-id ID --ignore-formatted`. On a controller without controller.quorum.voters, add `--no-initial-controllers`.",
        command: VERIFY,
    },
    KnownMessage {
        name: "topic-id-mismatch",
        blame: Blame::Unknown,
        phrases: &["tried to assign topic id", "does not match the topic id"],
        meaning: "The topic id in a partition's partition.metadata is not the one that the controller has for that name.",
        usual_causes: &[
            "The topic was deleted and created again while this broker was down.",
            "The folder was restored from a backup or another cluster.",
            "A tool for ZooKeeper from before Kafka 2.8 rewrote the topic, which gave it a new id.",
        ],
        fix: "With the broker down, move a stale folder out of the log directory. If its records are the topic's, correct the id in partition.metadata; if the broker has renamed the folder to -stray, put it back in place of the new one.",
        command: VERIFY,
    },
    KnownMessage {
        name: "duplicate-directory",
        blame: Blame::Unknown,
        phrases: &["duplicate log directories", "duplicate directory id"],
        meaning: "Two of the broker's log directories hold the same partition, or have the same directory.id.",
        usual_causes: &[
            "A folder or a whole disk was copied, and the original is still in log.dirs.",
            "A disk came back after the broker had made the partition anew on another.",
        ],
        fix: "Compare the two with `recordscope diff`, and move the one that is behind out of log.dirs.",
        command: VERIFY,
    },
    KnownMessage {
        name: "foreign-folder",
        blame: Blame::Unknown,
        phrases: &["is not in the form of topic-partition"],
        meaning: "A log directory holds a folder that is not named TOPIC-PARTITION, so the broker does not start.",
        usual_causes: &[
            "log.dirs is the top of a volume, which has lost+found.",
            "A backup of a partition was left beside it.",
        ],
        fix: "Move the folder away, or keep the data in a folder below the top of the volume.",
        command: VERIFY,
    },
    KnownMessage {
        name: "corrupt-index",
        blame: Blame::Unknown,
        phrases: &[
            "corrupt index found",
            "corrupt time index found",
            "found a corrupted index file",
        ],
        meaning: "An index fails Kafka's sanity check. At start-up the broker rebuilds it, and cuts the segment at any damage that it meets.",
        usual_causes: &[
            "After an unclean shutdown, the active segment's index still has its padding of zeros. That is harmless.",
        ],
        fix: "Nothing is needed if the segment is intact.",
        command: VERIFY,
    },
    KnownMessage {
        name: "log-directory-failed",
        blame: Blame::Unknown,
        phrases: &["shutdown broker because"],
        meaning: "The broker stopped because it cannot use its log directories. The first error before this line says why.",
        usual_causes: &[
            "The disk is full, read-only or failing, or the broker's user may not write there.",
            "A checkpoint file cannot be parsed.",
            "Something else deleted files, as the cleaning of /tmp does.",
        ],
        fix: "Check free space, permissions and the kernel's log, and then the files.",
        command: VERIFY,
    },
    KnownMessage {
        name: "log-truncated",
        blame: Blame::Unknown,
        phrases: &["truncation detected for partition", "logtruncationexception"],
        meaning: "The leader's log ends, in the consumer's epoch, before the consumer's position: it has read records that no longer exist.",
        usual_causes: &[
            "An unclean election made a replica leader that was behind.",
            "The topic was deleted and created again.",
        ],
        fix: "Find out what was lost from a copy of the old leader's folder, and seek to the offset at which the logs diverge.",
        command: Some("recordscope diff LEADER FOLLOWER"),
    },
    KnownMessage {
        name: "stale-leader-epoch",
        blame: Blame::Unknown,
        phrases: &["since its associated leader epoch", "staleleaderepochcode"],
        meaning: "A broker ignored the controller's order to lead or follow a partition, as it already has that leader epoch or a later one.",
        usual_causes: &[
            "The order was sent twice, as after the controller has moved. That is harmless.",
            "The topic was deleted and created again, and this broker still has the old partition.",
            "Two brokers act as controller, after one lost its ZooKeeper session.",
        ],
        fix: "Nothing is needed if the partition has a leader. Otherwise compare the broker's last epoch with leader_epoch \
              in ZooKeeper's /brokers/topics/TOPIC/partitions/N/state, and restart the broker.",
        command: Some("recordscope epochs PARTITION"),
    },
    KnownMessage {
        name: "rebalance-failed",
        blame: Blame::Unknown,
        phrases: &["consumerrebalancefailedexception", "can't rebalance after"],
        meaning: "An old consumer, which coordinates through ZooKeeper, could not claim its partitions within rebalance.max.retries, and gave up.",
        usual_causes: &[
            "A dead member still owns them, until its ZooKeeper session expires.",
            "Members start and stop faster than a rebalance takes.",
        ],
        fix: "Make rebalance.max.retries times rebalance.backoff.ms longer than zookeeper.session.timeout.ms.",
        command: None,
    },
    KnownMessage {
        name: "topic-not-in-metadata",
        blame: Blame::Unknown,
        phrases: &["not present in metadata after"],
        meaning: "A producer waited max.block.ms, and learned nothing of the topic or partition.",
        usual_causes: &[
            "The topic does not exist, and is not created automatically.",
            "The record names a partition that the topic does not have.",
            "No broker can be reached: the address, the listener or the security protocol is wrong.",
        ],
        fix: "Run `kafka-topics --bootstrap-server HOST:PORT --describe` from the producer's host, with its settings.",
        command: None,
    },
    KnownMessage {
        name: "removed-from-group",
        blame: Blame::Unknown,
        phrases: &[
            "commitfailedexception",
            "since the group has already rebalanced",
            "not part of an active group",
            "consumer poll timeout has expired",
            "application maximum poll interval",
        ],
        meaning: "The group rebalanced without this consumer. Its commit is refused, and another member reads those records again.",
        usual_causes: &[
            "Handling one poll's records took longer than max.poll.interval.ms.",
            "A pause or a lost connection outlasted session.timeout.ms.",
        ],
        fix: "Lower max.poll.records, or raise max.poll.interval.ms.",
        command: Some("recordscope groups LOG_DIR..."),
    },
    KnownMessage {
        name: "commit-during-rebalance",
        blame: Blame::Unknown,
        phrases: &["consumer is undergoing a rebalance"],
        meaning: "The consumer tried to commit while its group was handing out partitions anew.",
        usual_causes: &["A member joined or left, as during a rolling restart."],
        fix: "Poll, which completes the rebalance, and commit again.",
        command: Some("recordscope groups LOG_DIR..."),
    },
];
