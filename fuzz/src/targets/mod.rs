//! How each target reads its input, and its seeds in that same form.

pub(crate) mod directories;
pub(crate) mod payloads;
pub(crate) mod queries;
pub(crate) mod segments;
pub(crate) mod wire;

/// An input in two parts, which a zero byte separates.
fn halves(input: &[u8]) -> Option<(&str, &[u8])> {
    let at = input.iter().position(|&byte| byte == 0)?;
    Some((str::from_utf8(&input[..at]).ok()?, &input[at + 1..]))
}

fn joined(text: &str, bytes: &[u8]) -> Vec<u8> {
    [text.as_bytes(), &[0], bytes].concat()
}
