//! `partition.metadata`, from Kafka 2.8 on. It is text.
//!
//! | Line | Holds |
//! |---|---|
//! | 1 | `version: 0` |
//! | 2 | `topic_id: ID`, 16 bytes in URL-safe base64 |

use super::FileError;
use super::text_lines::{Line, lines};

/// The id as Kafka prints it.
pub(crate) fn read_topic_id(bytes: &[u8]) -> Result<String, FileError> {
    let mut lines = lines(bytes);
    let missing = |number| FileError::at(0..bytes.len(), format!("line {number} is missing"));
    let version = lines.next().ok_or_else(|| missing(1))?;
    // Kafka reads any later version too, so that a broker can be downgraded.
    if value(&version).is_none_or(|version| version.parse::<u32>().is_err()) {
        return Err(version.is_not("`version: 0`"));
    }
    let line = lines.next().ok_or_else(|| missing(2))?;
    let id = value(&line).filter(|id| read_uuid(id).is_some_and(|id| id != 0));
    id.map(Into::into).ok_or_else(|| line.is_not("`topic_id: ` and an id of 22 characters"))
}

fn value<'a>(line: &Line<'a>) -> Option<&'a str> {
    let (_, value) = line.text()?.split_once(':')?;
    value.starts_with(char::is_whitespace).then(|| value.trim_ascii_start())
}

pub(super) fn read_uuid(text: &str) -> Option<u128> {
    let text = text.strip_suffix("==").unwrap_or(text);
    // Java ignores the four spare bits of the last character, which a strict decoder refuses.
    let bytes = base64_simd::URL_SAFE_NO_PAD.decode_to_vec(format!("{text}AA")).ok()?;
    bytes.first_chunk().filter(|_| text.len() == 22).map(|id| u128::from_be_bytes(*id))
}
