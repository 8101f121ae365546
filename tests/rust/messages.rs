//! `explain` on error messages.

use serde_json::{Value, json};

use crate::support::*;

const TRACE: &str = "\
org.apache.kafka.common.errors.RecordDeserializationException: Error deserializing VALUE for partition orders.eu-2-11 at offset 4120. If needed, please seek past the record to continue consumption.
\tat org.apache.kafka.clients.consumer.internals.CompletedFetch.parseRecord(CompletedFetch.java:331)
Caused by: org.apache.kafka.common.errors.SerializationException: Unknown magic byte!
";

fn explained(text: &str) -> Value {
    run(&["explain", "--json", "--text", text]).json()
}

#[test]
fn a_stack_trace_gives_its_cause_and_the_command_that_skips_the_record() {
    let scratch = Scratch::new();
    let report = explained(TRACE);
    assert_eq!(
        (&report["cause"], &report["other_causes"]),
        (&json!("unknown-magic-byte"), &json!([]))
    );
    assert!(
        report["skip_command"]
            .as_str()
            .unwrap()
            .contains("--topic orders.eu-2:11 --reset-offsets --to-offset 4121")
    );
    assert_eq!(run_with(&["explain", "--json"], TRACE.as_bytes()).ok().json(), report);
    assert_eq!(
        run(&["explain", "--json", &scratch.file("consumer.log", TRACE)]).ok().json(),
        report
    );
}

#[test]
fn errors_are_known_in_each_clients_spelling() {
    for (text, cause) in [
        ("SerializationError: Invalid magic byte", "unknown-magic-byte"),
        (
            "java.lang.IllegalArgumentException: Magic v0 does not support record headers",
            "headers-need-magic-2",
        ),
        ("RestClientException: Schema 912 not found; error code: 40403", "schema-not-found"),
        ("Record is corrupt (stored crc = 1, computed crc = 2)", "corrupt-record"),
        ("-1", "UNKNOWN_SERVER_ERROR"),
        ("136", "CONTROLLER_ID_NOT_REGISTERED"),
        ("offset_out_of_range", "OFFSET_OUT_OF_RANGE"),
        (
            "Error while fetching metadata with correlation id 3 : {orders=LEADER_NOT_AVAILABLE}",
            "LEADER_NOT_AVAILABLE",
        ),
        (
            "org.apache.kafka.common.errors.NotLeaderForPartitionException: moved",
            "NOT_LEADER_OR_FOLLOWER",
        ),
        ("Unexpected error code 35 while fetching data", "UNSUPPORTED_VERSION"),
        ("kafka.errors.MessageSizeTooLargeError: 2000000 bytes", "MESSAGE_TOO_LARGE"),
        (
            "% ERROR: Topic x error: Broker: Unknown topic or partition",
            "UNKNOWN_TOPIC_OR_PARTITION",
        ),
    ] {
        assert_eq!(explained(text)["cause"], cause, "{text}");
    }
}

#[test]
fn errors_of_brokers_and_groups_are_known() {
    for (text, cause) in [
        (
            "java.io.IOException: Malformed line in checkpoint file [/data/cleaner-offset-checkpoint]: ",
            "bad-checkpoint",
        ),
        (
            "Failed to acquire lock on file .lock in /data. A Kafka instance in another process",
            "directory-locked",
        ),
        (
            "Configured broker.id 2 doesn't match stored broker.id Some(1) in meta.properties.",
            "node-id-mismatch",
        ),
        (
            "Stored node id 1 doesn't match previous id 2 in /data/meta.properties",
            "node-id-mismatch",
        ),
        (
            "Invalid cluster.id in: /data/meta.properties. Expected a, but read b",
            "cluster-id-mismatch",
        ),
        (
            "The Cluster ID a doesn't match stored clusterId Some(b) in meta.properties.",
            "cluster-id-mismatch",
        ),
        (
            "Tried to assign topic ID a to log for topic partition t-0,but log already contained topic ID b",
            "topic-id-mismatch",
        ),
        (
            "Found directory /data/lost+found, 'lost+found' is not in the form of topic-partition",
            "foreign-folder",
        ),
        (
            "The leader epoch in the request is older than the epoch on the broker.",
            "FENCED_LEADER_EPOCH",
        ),
        ("Broker: Leader epoch is older than broker epoch", "FENCED_LEADER_EPOCH"),
        ("Broker: Group rebalance in progress", "REBALANCE_IN_PROGRESS"),
        ("Attempt to heartbeat failed since group is rebalancing", "REBALANCE_IN_PROGRESS"),
        ("for partition [t,0] since its associated leader epoch 3 is old.", "stale-leader-epoch"),
        ("app_host-17 can't rebalance after 4 retries", "rebalance-failed"),
        ("Broker had a stale broker epoch (12), retrying.", "STALE_BROKER_EPOCH"),
        ("This server does not host this topic-partition.", "UNKNOWN_TOPIC_OR_PARTITION"),
        ("The group is rebalancing, so a rejoin is needed.", "REBALANCE_IN_PROGRESS"),
        ("Commit cannot be completed since the group has already rebalanced", "removed-from-group"),
    ] {
        assert_eq!(explained(text)["cause"], cause, "{text}");
    }
}

#[test]
fn an_impossible_id_is_a_clue() {
    let report = explained("Error retrieving Avro value schema for id 117440512");
    assert_eq!(report["errors"][0]["usual_causes"][0], "Id 117440512 is 7 written little-endian.");
}

#[test]
fn other_text_is_refused() {
    for text in [
        "",
        "137",
        "at java.util.concurrent.TimeoutException: 30 s",
        "the network is none too fast",
    ] {
        let ran = run(&["explain", "--json", "--text", text]);
        assert_eq!((ran.status, ran.codes()), (1, vec![json!("unknown-error")]), "{text}");
    }
}
