//! `meta.properties`: whose log directory this is, in Java's properties format.
//!
//! | Key | Version 0 (ZooKeeper) | Version 1 (KRaft) |
//! |---|---|---|
//! | `version` | 0, or absent | 1 |
//! | `broker.id` | optional | |
//! | `node.id` | | required |
//! | `cluster.id` | optional | required |
//! | `directory.id` | optional | optional, from 3.7 |

use serde::Serialize;

use super::FileError;
use super::partition_metadata::read_uuid;
use super::text_lines::{Line, lines};

/// Lower ids stand for a directory that is unassigned, lost or migrating.
const LEAST_DIRECTORY_ID: u128 = 100;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub(crate) struct MetaProperties {
    pub version: i32,
    pub node_id: Option<i32>,
    pub cluster_id: Option<String>,
    pub directory_id: Option<String>,
}

fn id_key(version: i32) -> &'static str {
    if version == 0 { "broker.id" } else { "node.id" }
}

impl MetaProperties {
    /// What the file calls the node's id.
    pub fn id_key(&self) -> &'static str {
        id_key(self.version)
    }

    pub fn read(bytes: &[u8]) -> Result<Self, FileError> {
        let version = property(bytes, "version", "`version=0` or `version=1`", |text| {
            text.trim_ascii().parse().ok().filter(|version| matches!(version, 0 | 1))
        })?
        .unwrap_or(0);
        let id_key = id_key(version);
        let node_id =
            property(bytes, id_key, &format!("`{id_key}=NUMBER`"), |text| text.parse().ok())?;
        let cluster_id = property(bytes, "cluster.id", "", |text| Some(text.to_owned()))?;
        let directory_id =
            property(bytes, "directory.id", "`directory.id=` and a random id", |text| {
                read_uuid(text).filter(|&id| id >= LEAST_DIRECTORY_ID).map(|_| text.to_owned())
            })?;
        let missing = match (node_id, &cluster_id) {
            (None, None) if version == 0 => "it has no `broker.id`, `node.id` or `cluster.id`",
            (None, _) if version == 1 => "it has no `node.id`",
            (_, None) if version == 1 => "it has no `cluster.id`",
            _ => return Ok(Self { version, node_id, cluster_id, directory_id }),
        };
        Err(FileError::at(0..bytes.len(), missing.into()))
    }
}

/// The last line with `key` counts. White space after a value belongs to it.
fn property<T>(
    file: &[u8],
    key: &str,
    shape: &str,
    read: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, FileError> {
    let found = lines(file).filter_map(|line| Some((value_of(&line, key)?, line))).last();
    found.map(|(value, line)| read(value).ok_or_else(|| line.is_not(shape))).transpose()
}

fn value_of<'a>(line: &Line<'a>, key: &str) -> Option<&'a str> {
    let after_key = line.text()?.trim_ascii_start().strip_prefix(key)?;
    let rest = after_key.trim_ascii_start();
    let is_spaced = rest.len() < after_key.len();
    rest.strip_prefix(['=', ':']).map(str::trim_ascii_start).or(is_spaced.then_some(rest))
}
