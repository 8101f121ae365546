//! The error messages about bytes that clients and brokers print, and what they mean.

use crate::finding::Blame;

pub(super) struct KnownMessage {
    pub name: &'static str,
    pub blame: Blame,
    /// Any one of these, in lower case, identifies it.
    pub phrases: &'static [&'static str],
    pub meaning: &'static str,
    pub usual_causes: &'static [&'static str],
    pub fix: &'static str,
    pub command: Option<&'static str>,
}

const EXPLAIN_TOPIC: Option<&str> = Some("recordscope explain PARTITION --schemas REGISTRY_URL");
const INSPECT: Option<&str> = Some("recordscope inspect PARTITION");
const COMPAT: Option<&str> = Some("recordscope compat PARTITION --broker VERSION --client VERSION");

/// The more specific come first.
pub(super) const KNOWN_MESSAGES: &[KnownMessage] = &[
    KnownMessage {
        name: "unknown-magic-byte",
        blame: Blame::Record,
        phrases: &[
            "unknown magic byte",
            "invalid magic byte",
            "unexpected magic byte",
            "does not start with magic byte",
            "expecting data framing of length",
            "message encoded with magic byte",
        ],
        meaning: "A Schema Registry deserializer got a key or value that does not start with the \
                  byte 0 and a schema id. Kafka and the log are fine: a producer wrote something else.",
        usual_causes: &[
            "A producer sent plain JSON or text, as kafka-console-producer does.",
            "The key is a plain string or number, and the key's deserializer or converter expects a schema.",
            "A producer wrote Avro or Protobuf without the registry's serializer, or with that of Glue or Apicurio.",
            "The schema id is in a header, which clients before Confluent 8.0 do not read.",
        ],
        fix: "Find the records and their producer. Then skip them, or repair them with `recordscope reframe`.",
        command: EXPLAIN_TOPIC,
    },
    KnownMessage {
        name: "headers-need-magic-2",
        blame: Blame::Unknown,
        phrases: &["does not support record headers"],
        meaning: "Records with headers had to be written in a message format from before Kafka 0.11, \
                  which has no place for them. On a broker the whole fetch fails with error -1, and \
                  the consumer stays stuck.",
        usual_causes: &[
            "A consumer older than 0.11, or any Scala consumer, reads from a broker 0.11.0.x, 1.0.0, 1.0.1 or 1.1.0.",
            "A producer adds headers, often by way of tracing or Spring's type headers, and its broker or topic is older than 0.11.",
        ],
        fix: "Upgrade the consumer, or the broker to 1.0.2, 1.1.1 or later, which drop the headers. \
              Otherwise stop sending headers and skip the records that have them.",
        command: COMPAT,
    },
    KnownMessage {
        name: "subject-not-found",
        blame: Blame::Unknown,
        phrases: &["subject not found", "error code: 40401", "code 40401", "\"error_code\":40401"],
        meaning: "The registry has no subject of the name that the client derived.",
        usual_causes: &[
            "The schema was never registered, and auto.register.schemas is false.",
            "The client uses another subject name strategy or context than the one that registered it.",
            "The subject was deleted.",
        ],
        fix: "Register the schema under that subject, or set the same strategy on all clients.",
        command: EXPLAIN_TOPIC,
    },
    KnownMessage {
        name: "registry-refused",
        blame: Blame::Consumer,
        phrases: &[
            "unauthorized; error code: 401",
            "error code: 40101",
            "error code: 40301",
            "http status code 401",
            "http status code 403",
        ],
        meaning: "The schema registry refused the client's credentials. Nothing is known to be wrong with the records.",
        usual_causes: &[
            "The client has the cluster's key in place of the registry's.",
            "basic.auth.credentials.source is not set, so no credentials are sent.",
        ],
        fix: "Give the client credentials that may read the subject.",
        command: None,
    },
    KnownMessage {
        name: "schema-not-found",
        blame: Blame::Unknown,
        phrases: &["schema not found", "40403", "schema for id", "schema id not found"],
        meaning: "The client could not get a schema from the registry: a consumer for the id in a \
                  payload, or a producer for the schema that it was about to use.",
        usual_causes: &[
            "The records were written against another registry or context, and then mirrored.",
            "The schema was deleted for good, or the registry lost its _schemas topic.",
            "The payload has no id at all, and merely starts with a zero: a long key, or bare Avro.",
            "A producer with auto.register.schemas=false has a schema that differs from the registered one.",
            "The registry could not be reached; the last `Caused by` says so.",
        ],
        fix: "Point the client at the registry that issued the id, or map the ids with `recordscope reframe --map OLD=NEW`.",
        command: EXPLAIN_TOPIC,
    },
    KnownMessage {
        name: "payload-does-not-fit-schema",
        blame: Blame::Record,
        phrases: &[
            "malformed data. length is negative",
            "invalid int encoding",
            "invalid long encoding",
            "invalidprotocolbufferexception",
            "wire format was corrupt",
            "invalid message indexes",
            "invalid msgidx",
        ],
        meaning: "The bytes are not what the schema that they were read with describes.",
        usual_causes: &[
            "A plain Avro or Protobuf reader was given the registry's five-byte frame as well.",
            "The id names another schema in this registry than in the producer's.",
            "The payload was cut short, or passed through a string.",
            "A Protobuf producer wrote no message indexes, or their old form.",
        ],
        fix: "Find out which schema the bytes do fit, and repair them with `recordscope reframe`.",
        command: EXPLAIN_TOPIC,
    },
    KnownMessage {
        name: "connect-envelope-missing",
        blame: Blame::Consumer,
        phrases: &["jsonconverter with schemas.enable requires"],
        meaning: "Connect's JsonConverter expects an object of `schema` and `payload`, and got other JSON.",
        usual_causes: &[
            "The topic holds ordinary JSON, and schemas.enable has its default of true.",
        ],
        fix: "Set value.converter.schemas.enable=false, or key.converter.schemas.enable=false.",
        command: Some("recordscope explain PARTITION"),
    },
    KnownMessage {
        name: "corrupt-record",
        blame: Blame::Record,
        phrases: &[
            "record is corrupt",
            "message is corrupt",
            "record batch is corrupt",
            "record batch for partition",
            "encountered corrupt message",
            "minimum record overhead",
            "invalid magic found in record",
            "found invalid messages in log segment",
            "failed crc32",
        ],
        meaning: "A batch has a wrong checksum, length or magic. Brokers serve batches without \
                  checking them, so a consumer is often the first to notice.",
        usual_causes: &[
            "A disk fault or a crash damaged the segment, or left zeros in it.",
            "A client older than 0.11 was sent magic 2, because message.format.version was lowered after the records were written.",
            "The bytes were damaged on the way, in which case another attempt succeeds.",
        ],
        fix: "Check each replica's copy. Restore the partition from an intact one, or skip the damaged offsets.",
        command: INSPECT,
    },
    KnownMessage {
        name: "unknown-compression",
        blame: Blame::Consumer,
        phrases: &[
            "unknown compression type id",
            "is an unknown compression codec",
            "zstandard-compressed batches is not supported",
        ],
        meaning: "The records use a codec that the client is too old for: 4 is zstd (from 2.1), 3 is lz4 (from 0.8.2).",
        usual_causes: &[
            "A producer or the topic was switched to a newer codec before the consumers were upgraded.",
        ],
        fix: "Upgrade the consumer, or go back to the earlier codec and skip those batches.",
        command: COMPAT,
    },
    KnownMessage {
        name: "no-type-information",
        blame: Blame::Consumer,
        phrases: &["no type information in headers"],
        meaning: "Spring's JSON deserializer does not know which class to make. It has not looked at the payload.",
        usual_causes: &["The producer is not Spring's, or has spring.json.add.type.headers=false."],
        fix: "Set spring.json.value.default.type, or spring.json.key.default.type, on the consumer.",
        command: None,
    },
    KnownMessage {
        name: "untrusted-package",
        blame: Blame::Consumer,
        phrases: &["not in the trusted packages"],
        meaning: "Spring's JSON deserializer refuses the class that the record's type header names.",
        usual_causes: &["The producer's class is in a package that the consumer does not list."],
        fix: "Add the package to spring.json.trusted.packages, or map the name with spring.json.type.mapping.",
        command: None,
    },
    KnownMessage {
        name: "class-not-found",
        blame: Blame::Consumer,
        phrases: &["could not find class", "failed to resolve class name"],
        meaning: "The consumer lacks the class that the record's schema or type header names.",
        usual_causes: &[
            "specific.avro.reader is true, and the generated class is missing or in another package.",
            "Spring's type header names a class that only the producer has.",
        ],
        fix: "Put the class on the consumer's class path, or read generic records, or set spring.json.type.mapping.",
        command: None,
    },
    KnownMessage {
        name: "reader-schema-does-not-match",
        blame: Blame::Consumer,
        phrases: &[", missing required field"],
        meaning: "The consumer's Avro schema has a field that the writer's lacks, and no default for it.",
        usual_causes: &["A field was added or renamed in the consumer's classes."],
        fix: "Give the field a default, or an alias for its old name.",
        command: Some("recordscope explain PARTITION --schemas REGISTRY_URL --reader-schema FILE"),
    },
    KnownMessage {
        name: "not-json",
        blame: Blame::Record,
        phrases: &["jackson.core.jsonparseexception"],
        meaning: "A JSON deserializer got bytes that are not JSON.",
        usual_causes: &[
            "A producer sent plain text, or JSON that is cut short.",
            "The topic holds Avro or Protobuf. Then every record fails, and the consumer needs another deserializer.",
        ],
        fix: "Find out what the topic holds before you skip anything.",
        command: Some("recordscope explain PARTITION"),
    },
    KnownMessage {
        name: "deserializer-failed",
        blame: Blame::Unknown,
        phrases: &[
            "error deserializing",
            "recorddeserializationexception",
            "failed to deserialize data",
        ],
        meaning: "The consumer's deserializer failed on one record, and will on every poll until the consumer moves past it.",
        usual_causes: &[
            "Another producer wrote a different format to the topic.",
            "The consumer has the wrong deserializer or settings, or cannot reach its registry.",
        ],
        fix: "This alone does not tell whose failure it is. Paste the `Caused by` lines too, or look at the records.",
        command: EXPLAIN_TOPIC,
    },
];
