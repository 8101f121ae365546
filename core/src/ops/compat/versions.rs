//! What each Kafka release does, as read from its source at each tag.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

/// A Kafka release, such as `0.11.0.0`, `1.1.1` or `4.x`. A part that is left out is 0; `x` is the
/// newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    parts: [u16; 4],
    /// How many parts were written.
    given: usize,
}

const NEWEST: u16 = u16::MAX;

/// The release that each Fetch version came with. No release stops at 4, 9 or 14.
const FETCH_VERSIONS: [([u16; 3], u8); 16] = [
    ([0, 8, 0], 0),
    ([0, 9, 0], 1),
    ([0, 10, 0], 2),
    ([0, 10, 1], 3),
    ([0, 11, 0], 5),
    ([1, 0, 0], 6),
    ([1, 1, 0], 7),
    ([2, 0, 0], 8),
    ([2, 1, 0], 10),
    ([2, 3, 0], 11),
    ([2, 7, 0], 12),
    ([3, 1, 0], 13),
    ([3, 5, 0], 15),
    ([3, 7, 0], 16),
    ([3, 9, 0], 17),
    ([4, 1, 0], 18),
];

/// The first Fetch version that promises that its client can read zstd.
pub(super) const FETCH_WITH_ZSTD: u8 = 10;
/// The first Fetch version that is always sent at least one whole batch.
pub(super) const FETCH_WITH_WHOLE_BATCH: u8 = 3;

/// The newest magic that a client of this Fetch version can read.
pub(crate) fn magic_of_fetch(fetch: u8) -> u8 {
    (fetch / 2).min(2)
}

impl Version {
    pub(super) fn is_at_least(self, release: &[u16]) -> bool {
        self.parts[..] >= *release
    }

    pub(super) fn newest_fetch(self) -> u8 {
        FETCH_VERSIONS
            .iter()
            .rfind(|(release, _)| self.is_at_least(release))
            .map_or(0, |&(_, fetch)| fetch)
    }

    pub(super) fn oldest_fetch(self) -> u8 {
        if self.is_at_least(&[4]) { 4 } else { 0 }
    }

    pub(super) fn magic(self) -> u8 {
        magic_of_fetch(self.newest_fetch())
    }

    pub(super) fn has_lz4(self) -> bool {
        self.is_at_least(&[0, 8, 2])
    }

    pub(super) fn has_zstd(self) -> bool {
        self.newest_fetch() >= FETCH_WITH_ZSTD
    }

    /// Whether its client asks the broker which versions it serves.
    pub(super) fn negotiates(self) -> bool {
        self.is_at_least(&[0, 10, 2])
    }

    /// Whether its broker throws on a header that it has to convert down (KAFKA-6739).
    pub(super) fn refuses_headers(self) -> bool {
        matches!(self.parts, [0, 11, ..] | [1, 0, 0 | 1, _] | [1, 1, 0, _])
    }

    /// Whether the patch number was left out where it decides what happens to headers.
    pub(super) fn lacks_deciding_patch(self) -> bool {
        self.parts[0] == 1 && self.given < 3 && self.refuses_headers()
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let invalid = || {
            format!(
                "`{text}` is not a Kafka version from 0.8 to 4.x; write it like 0.11.0.0, 1.1.1 or 3.x"
            )
        };
        // As in `2.8.1-cp1` or `0.10.0-IV1`, a suffix changes nothing here.
        let numbers = text.trim().trim_start_matches('v').split('-').next().unwrap_or_default();
        let given: Vec<&str> = numbers.split('.').collect();
        let mut parts = [0; 4];
        for (part, text) in parts.get_mut(..given.len()).ok_or_else(invalid)?.iter_mut().zip(&given)
        {
            *part = if *text == "x" { NEWEST } else { text.parse().map_err(|_| invalid())? };
        }
        match parts {
            [0, 8..=11, ..]
            | [1, 0..=1 | NEWEST, ..]
            | [2, 0..=8 | NEWEST, ..]
            | [3, 0..=9 | NEWEST, ..]
            | [4, ..] => Ok(Self { parts, given: given.len() }),
            [5..=8, ..] => Err(format!(
                "{}. For Confluent Platform, give the Kafka version inside it",
                invalid()
            )),
            _ => Err(invalid()),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.parts[..self.given]
            .iter()
            .map(|&part| if part == NEWEST { "x".into() } else { part.to_string() });
        f.pad(&parts.collect::<Vec<_>>().join("."))
    }
}

crate::options::by_name!(Version);

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
