//! `quorum-state`: what a KRaft node remembers of the last election, as one line of JSON.
//!
//! | Key | `data_version` | Holds |
//! |---|---|---|
//! | `leaderId`, `leaderEpoch` | 0, 1 | the leader, or -1, and the current epoch |
//! | `votedId` | 0, 1 | whom it voted for in this epoch, or -1 |
//! | `currentVoters` | 0 | `{"voterId": N}` for each voter |
//! | `votedDirectoryId` | 1 | that candidate's directory |

use serde::Serialize;
use serde_json::Value;

use super::FileError;
use super::text_lines::lines;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub(crate) struct QuorumState {
    pub version: i64,
    pub leader_id: i64,
    pub leader_epoch: i64,
    pub voted_id: i64,
    pub voted_directory_id: Option<String>,
    /// The voters. From version 1 on, they are in the log instead.
    pub voters: Option<Vec<i64>>,
}

impl QuorumState {
    pub fn read(bytes: &[u8]) -> Result<Self, FileError> {
        let line = lines(bytes).next().ok_or_else(|| FileError::at(0..0, "it is empty".into()))?;
        let json: Value =
            serde_json::from_slice(line.bytes).map_err(|_| line.is_not("a JSON object"))?;
        let number =
            |key: &str| json[key].as_i64().ok_or_else(|| line.error(format!("has no `{key}`")));
        let voter_ids =
            |voters: &Vec<Value>| voters.iter().filter_map(|one| one["voterId"].as_i64()).collect();
        Ok(Self {
            version: number("data_version")?,
            leader_id: number("leaderId")?,
            leader_epoch: number("leaderEpoch")?,
            voted_id: number("votedId")?,
            voted_directory_id: json["votedDirectoryId"].as_str().map(Into::into),
            voters: json["currentVoters"].as_array().map(voter_ids),
        })
    }
}
