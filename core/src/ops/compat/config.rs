//! The topic settings that change what a client gets.

use serde::de::{Deserialize, Deserializer, Error};

use super::Version;
use crate::options::Settings;

/// A topic's configuration, as far as it matters here. The default is Kafka's.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(inline, with = "Settings"))]
pub struct TopicConfig {
    pub(super) is_zstd: bool,
    pub(super) format_version: Option<Version>,
    pub(super) is_conversion_disabled: bool,
}

impl<'de> Deserialize<'de> for TopicConfig {
    fn deserialize<D: Deserializer<'de>>(given: D) -> Result<Self, D::Error> {
        let mut config = Self::default();
        for (name, value) in Settings::deserialize(given)? {
            config.set(&name, &value).map_err(Error::custom)?;
        }
        Ok(config)
    }
}

impl TopicConfig {
    /// Sets `compression.type`, `message.format.version` or `message.downconversion.enable`, by
    /// that name or by the broker's, which starts with `log.`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let value = value.trim().to_ascii_lowercase();
        match (name.trim().trim_start_matches("log."), value.as_str()) {
            (
                "compression.type",
                "producer" | "uncompressed" | "gzip" | "snappy" | "lz4" | "zstd",
            ) => self.is_zstd = value == "zstd",
            ("compression.type", _) => {
                return Err(format!(
                    "compression.type is producer, uncompressed, gzip, snappy, lz4 or zstd, not `{value}`"
                ));
            }
            ("message.format.version", _) => self.format_version = Some(value.parse()?),
            ("message.downconversion.enable", "true" | "false") => {
                self.is_conversion_disabled = value == "false"
            }
            ("message.downconversion.enable", _) => {
                return Err(format!(
                    "message.downconversion.enable is true or false, not `{value}`"
                ));
            }
            _ => {
                return Err(format!(
                    "`{name}` is none of compression.type, message.format.version and message.downconversion.enable"
                ));
            }
        }
        Ok(())
    }

    /// The format version that `broker` goes by: it came with 0.10, and is ignored from 3.0 on.
    pub(super) fn honoured_format(&self, broker: Version) -> Option<Version> {
        self.format_version.filter(|_| broker.is_at_least(&[0, 10]) && !broker.is_at_least(&[3]))
    }

    /// The setting came with 2.0, and went with down-conversion in 4.0.
    pub(super) fn forbids_conversion(&self, broker: Version) -> bool {
        self.is_conversion_disabled && broker.is_at_least(&[2]) && !broker.is_at_least(&[4])
    }
}
