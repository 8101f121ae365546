//! The quotes and escapes of literals in Python, Go, C, Java, Rust and JSON.

/// The bytes of the Python literal that `text` starts with, and what follows it.
pub(super) fn literal(text: &str) -> Option<(Vec<u8>, &str)> {
    let quote = usize::from(text.starts_with('b'));
    text[quote..].starts_with(['"', '\'']).then_some(())?;
    let (content, end, true) = quoted(text, quote, false) else { return None };
    let (mut bytes, mut rest) = (Vec::new(), &*content);
    while !rest.is_empty() {
        let (unit, after) = next_unit(rest)?;
        match unit {
            Unit::Byte(byte) if quote == 1 => bytes.push(byte),
            Unit::Byte(code) => bytes.extend(char::from(code).to_string().bytes()),
            Unit::Char(c) => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
        rest = after;
    }
    Some((bytes, &text[end..]))
}

/// The byte of the character literal that `text` starts with, as in Go, C and Java, and its length.
pub(super) fn character(text: &str) -> Option<(u8, usize)> {
    let (unit, after) = next_unit(text.strip_prefix('\'')?)?;
    let byte = match unit {
        Unit::Byte(byte) => byte,
        Unit::Char(c) => c.try_into().ok()?,
    };
    Some((byte, text.len() - after.strip_prefix('\'')?.len()))
}

/// What stands between the quotes, where they end, and whether the second is there.
pub(super) fn quoted(text: &str, quote: usize, may_wrap: bool) -> (String, usize, bool) {
    let (bytes, mut at) = (text.as_bytes(), quote + 1);
    while let Some(&byte) = bytes.get(at) {
        if byte == bytes[quote] {
            return (text[quote + 1..at].replace('\n', ""), at + 1, true);
        }
        if byte == b'\n' && (!may_wrap || text[at + 1..].starts_with("```")) {
            break;
        }
        at += if byte == b'\\' { 2 } else { 1 };
    }
    let end = at.min(text.len());
    (text[quote + 1..end].replace('\n', ""), end, false)
}

pub(super) enum Unit {
    Byte(u8),
    Char(char),
}

pub(super) fn next_unit(text: &str) -> Option<(Unit, &str)> {
    let mut chars = text.chars();
    let first = chars.next()?;
    if first != '\\' {
        return Some((Unit::Char(first), chars.as_str()));
    }
    let (letter, rest) = (chars.next()?, chars.as_str());
    let code = |(value, rest)| Some((Unit::Char(char::from_u32(value)?), rest));
    match letter {
        'x' => hex(rest, 2).map(|(value, rest)| (Unit::Byte(value as u8), rest)),
        '0'..='7' => {
            let digits =
                text[1..].bytes().take(3).take_while(|byte| (b'0'..=b'7').contains(byte)).count();
            // Rust writes `\0` before any character, and C pads octal to three digits before a digit.
            let digits = if letter == '0' && digits == 2 { 1 } else { digits };
            Some((Unit::Byte(u8::from_str_radix(&text[1..=digits], 8).ok()?), &text[1 + digits..]))
        }
        'u' if rest.starts_with('{') => {
            let (value, rest) =
                hex(&rest[1..], rest.bytes().take(8).position(|byte| byte == b'}')? - 1)?;
            code((value, &rest[1..]))
        }
        'u' => match hex(rest, 4)? {
            (high @ 0xd800..0xdc00, rest) => {
                let (low, rest) = hex(rest.strip_prefix("\\u")?, 4)?;
                code((0x10000 + ((high - 0xd800) << 10) + low.checked_sub(0xdc00)?, rest))
            }
            // Python's stand-in for a byte that is not UTF-8.
            (escaped @ 0xdc80..0xdd00, rest) => Some((Unit::Byte(escaped as u8), rest)),
            other => code(other),
        },
        'U' => code(hex(rest, 8)?),
        '\\' | '\'' | '"' | '/' | '?' | '`' => Some((Unit::Char(letter), rest)),
        _ => Some((Unit::Char(control(letter)?.into()), rest)),
    }
}

fn hex(text: &str, length: usize) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at_checked(length)?;
    Some((u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?, rest))
}

/// The byte that a letter after a backslash stands for.
pub(super) fn control(letter: char) -> Option<u8> {
    "abtnvfr".find(letter).map(|index| 7 + index as u8).or((letter == 'e').then_some(0x1b))
}
