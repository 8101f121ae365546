//! Kafka's error codes up to 4.4. `errors.tsv` has one a line.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Names that earlier releases, librdkafka or kafka-python use for a code.
const OTHER_NAMES: &[(&str, i16)] = &[
    ("INVALID_MSG", 2),
    ("InvalidMessageException", 2),
    ("UNKNOWN_TOPIC_OR_PART", 3),
    ("NOT_LEADER_FOR_PARTITION", 6),
    ("NotLeaderForPartitionException", 6),
    ("MSG_SIZE_TOO_LARGE", 10),
    ("MessageSizeTooLargeException", 10),
    ("GROUP_LOAD_IN_PROGRESS", 14),
    ("GROUP_COORDINATOR_NOT_AVAILABLE", 15),
    ("NOT_COORDINATOR_FOR_GROUP", 16),
    ("TOPIC_EXCEPTION", 17),
];

/// One error code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KafkaError {
    pub code: i16,
    pub name: &'static str,
    /// The Java class that clients raise for it.
    pub exception: &'static str,
    pub meaning: &'static str,
    pub fix: &'static str,
}

impl KafkaError {
    pub fn all() -> impl Iterator<Item = Self> {
        include_str!("errors.tsv").lines().filter_map(|line| {
            let mut columns = line.split('\t');
            Some(Self {
                code: columns.next()?.parse().ok()?,
                name: columns.next()?,
                exception: columns.next()?,
                meaning: columns.next()?,
                fix: columns.next()?,
            })
        })
    }

    pub fn from_code(code: i16) -> Option<Self> {
        Self::all().find(|error| error.code == code)
    }

    /// Takes `OFFSET_OUT_OF_RANGE`, `OffsetOutOfRangeException` and `OffsetOutOfRangeError` alike.
    pub fn from_name(name: &str) -> Option<Self> {
        // Every word of a pasted log is looked up.
        static CODES: LazyLock<HashMap<String, i16>> = LazyLock::new(|| {
            let own =
                KafkaError::all().flat_map(|it| [(it.name, it.code), (it.exception, it.code)]);
            let mut codes = HashMap::new();
            for (name, code) in own.chain(OTHER_NAMES.iter().copied()) {
                codes.entry(stem(name)).or_insert(code);
            }
            codes
        });
        Self::from_code(*CODES.get(&Some(stem(name)).filter(|stem| !stem.is_empty())?)?)
    }
}

fn stem(name: &str) -> String {
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    name.to_ascii_lowercase().trim_end_matches("exception").trim_end_matches("error").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_code_is_missing_and_each_name_leads_back_to_its_code() {
        assert!(KafkaError::all().map(|error| error.code).eq(-1..=136));
        for error in KafkaError::all().filter(|error| error.code != 0) {
            assert_eq!(KafkaError::from_name(error.name), Some(error));
            assert_eq!(KafkaError::from_name(error.exception), Some(error));
        }
    }
}
