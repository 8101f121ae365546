//! Knows the metadata records that hold a secret by their bytes, whatever their topic is called.
//!
//! Only their first fields are looked at, so one that is cut off or of a newer version is known too.

use super::Topic;
use crate::message_spec::{Field, Scalar, Secrets, Visitor};
use crate::text::as_text;
use crate::wire::Cursor;

const CONFIG: u8 = 4;
const DELEGATION_TOKEN: u8 = 10;
const SCRAM_CREDENTIAL: u8 = 11;
const REMOVE_DELEGATION_TOKEN: u8 = 26;

/// A token's id is a UUID in base64.
const TOKEN_ID_SIZE: u8 = 22;

/// Whether a value holds a secret, or may and cannot be read. `is_metadata` says that its topic is
/// known to be the metadata log, where the record type is evidence enough.
#[inline]
pub(crate) fn holds_secret(value: &[u8], is_metadata: bool) -> bool {
    matches!(value, [_, CONFIG | DELEGATION_TOKEN | SCRAM_CREDENTIAL | REMOVE_DELEGATION_TOKEN, ..])
        && (is_metadata || has_known_start(value))
        && has_secret_field(value)
}

/// Whether a record of a type that has secrets starts anywhere in bytes that could not be parsed.
pub(crate) fn has_secret_within(bytes: &[u8]) -> bool {
    memchr::memchr_iter(1, bytes).any(|at| has_known_start(&bytes[at..]))
}

#[inline]
fn has_known_start(value: &[u8]) -> bool {
    matches!(value, [1, kind, ..0x10, fields @ ..] if first_fields_fit(*kind, fields).is_some())
}

fn first_fields_fit(kind: u8, fields: &[u8]) -> Option<()> {
    let is_word = |bytes: &[u8]| bytes.iter().all(u8::is_ascii_graphic);
    let fits = match (kind, fields) {
        // A resource's type and name, and a setting's name.
        (CONFIG, [2 | 4 | 8 | 16 | 32, rest @ ..]) => {
            let (setting, _) = split_text(split_text(rest)?.1)?;
            setting.len() > 2 && is_word(setting.as_bytes())
        }
        // The owner and the requester, as in `User:amy`.
        (DELEGATION_TOKEN, _) => {
            let (owner, rest) = split_text(fields)?;
            owner.contains(':') && split_text(rest)?.0.contains(':')
        }
        // A user, SHA-256 or SHA-512, a salt, and two keys of one size, unless it ends in the first.
        (SCRAM_CREDENTIAL, _) => {
            let (user, [1 | 2, rest @ ..]) = split_text(fields)? else { return None };
            let keys = split_bytes(rest)?.1;
            !user.is_empty()
                && match split_bytes(keys) {
                    Some((stored, [size, ..])) => !stored.is_empty() && *size == keys[0],
                    _ => matches!(keys, [33 | 65, ..]),
                }
        }
        (REMOVE_DELEGATION_TOKEN, [length, id @ ..]) if *length == TOKEN_ID_SIZE + 1 => {
            id.len() >= 8 && is_word(&id[..id.len().min(TOKEN_ID_SIZE.into())])
        }
        _ => false,
    };
    fits.then_some(())
}

/// A compact string, and what follows it.
fn split_text(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let (text, rest) = split_bytes(bytes)?;
    Some((if text.is_empty() { "" } else { as_text(text)? }, rest))
}

fn split_bytes(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let observer = &mut ();
    let mut cursor = Cursor::new(bytes, 0, observer);
    let length = usize::try_from(cursor.compact_length("length").ok()?).ok()?;
    // Kafka's strings are no longer, which bounds the search of any bytes.
    cursor.rest().split_at_checked(length).filter(|_| length < 1 << 15)
}

#[cold]
fn has_secret_field(value: &[u8]) -> bool {
    let Ok(located) = Topic::ClusterMetadata.locate_value(None, value) else { return true };
    let mut search = Search::default();
    located.spec.walk(value, located.body_at, located.version, &mut search).is_err()
        || search.has_found
}

#[derive(Default)]
struct Search {
    secrets: Secrets,
    has_found: bool,
}

impl Visitor<'_> for Search {
    fn value(&mut self, field: &'static Field, value: Scalar<'_>, _: std::ops::Range<usize>) {
        self.has_found |= self.secrets.is_secret(field, value);
    }
}

#[cfg(test)]
mod tests {
    use super::holds_secret;
    use crate::message_spec::parse;

    #[test]
    fn the_record_types_are_those_whose_layouts_have_a_secret() {
        for spec in parse(include_str!("cluster_metadata.spec")) {
            let unreadable = [1, spec.id as u8, 99];
            assert_eq!(holds_secret(&unreadable, true), spec.may_hold_secret(), "{}", spec.name);
        }
    }
}
