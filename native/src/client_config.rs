//! The settings that a user has for a cluster's clients, in Java's names or in librdkafka's.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fmt, fs};

use recordscope_core::error::Error;
use serde::Deserialize;

/// Only librdkafka has these, and its files have no escapes.
const LIBRDKAFKAS: [&str; 7] = [
    "sasl.username",
    "sasl.password",
    "sasl.mechanisms",
    "sasl.oauthbearer.method",
    "ssl.ca.",
    "ssl.certificate.",
    "metadata.broker.list",
];

/// Where the settings are.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct ClientConfig {
    /// A `client.properties`, or a file of librdkafka's or kcat's.
    pub command_config: Option<PathBuf>,
    /// `NAME=VALUE`, each of which wins over the file.
    pub properties: Vec<String>,
    /// A command that prints an OAuth token. No file can name one.
    pub token_command: Option<String>,
}

impl fmt::Debug for ClientConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientConfig").finish_non_exhaustive()
    }
}

/// No message repeats a value, which may be a secret.
#[derive(Clone, Default)]
pub(crate) struct Settings(BTreeMap<String, String>);

impl ClientConfig {
    pub(crate) fn settings(&self) -> Result<Settings, Error> {
        let mut all = BTreeMap::new();
        if let Some(path) = &self.command_config {
            let failure = |why| {
                // A setting that is given in a file's place may be a password.
                let shown = path.to_string_lossy();
                let shown = shown.split_inclusive('=').next().unwrap_or_default();
                Error::Invalid(format!("cannot read the settings in {shown}: {why}"))
            };
            let bytes = fs::read(path).map_err(|cause| failure(cause.to_string()))?;
            all.extend(read_file(&bytes).map_err(failure)?.into_iter().map(with_javas_name));
        }
        for property in &self.properties {
            let problem =
                || Error::Invalid("write each of a client's settings as NAME=VALUE".into());
            all.extend([with_javas_name(pair(property).ok_or_else(problem)?)]);
        }
        Ok(Settings(all))
    }
}

/// So that a later setting wins under either name.
fn with_javas_name((name, value): (String, String)) -> (String, String) {
    let javas = match name.as_str() {
        "sasl.mechanisms" => "sasl.mechanism",
        "socket.timeout.ms" => "request.timeout.ms",
        "ssl.ca.location" => "ssl.truststore.location",
        other => other,
    };
    (javas.into(), value)
}

fn pair(line: &str) -> Option<(String, String)> {
    line.split_once('=').map(|(name, value)| (name.trim().into(), value.trim().into()))
}

fn read_file(bytes: &[u8]) -> Result<Vec<(String, String)>, String> {
    if bytes.contains(&0) {
        return Err("it is not text, or is UTF-16; save it as UTF-8".into());
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let text = String::from_utf8_lossy(bytes);
    let lines = || text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'));
    if lines().any(|line| LIBRDKAFKAS.iter().any(|name| line.starts_with(name))) {
        return Ok(lines().filter_map(pair).collect());
    }
    java_properties(bytes)
}

#[cfg(feature = "cluster")]
fn java_properties(bytes: &[u8]) -> Result<Vec<(String, String)>, String> {
    let broken = |error: java_properties::PropertiesError| {
        format!("line {} is not as Java's properties are", error.line_number().unwrap_or(1))
    };
    let all = java_properties::read(bytes).map_err(broken)?;
    Ok(all.into_iter().map(|(name, value)| (name, value.trim().into())).collect())
}

#[cfg(not(feature = "cluster"))]
fn java_properties(_: &[u8]) -> Result<Vec<(String, String)>, String> {
    Err("that needs the feature `cluster` of recordscope-native".into())
}

impl Settings {
    /// The first of `names` that is set, even if to nothing.
    pub fn given(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.0.get(*name)).map(String::as_str)
    }

    /// The first of `names` that has a value.
    pub fn get(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.given(&[name]).filter(|it| !it.is_empty()))
    }

    /// The registry's URL, if there is one. Of several, the first is asked.
    pub fn registry(&self) -> Option<&str> {
        self.get(&["schema.registry.url"])?.split(',').next().map(str::trim)
    }
}
