//! The names of options, as each front end spells them.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// A front end's way of writing options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// `--from-offset 5`
    CommandLine,
    /// `from_offset=5`
    Python,
    /// `fromOffset: 5`
    JavaScript,
    /// The label of a control. Options are passed as in JavaScript.
    Page,
}

static CURRENT: AtomicU8 = AtomicU8::new(Spelling::CommandLine as u8);

/// The options whose names do not follow the rule: the core's name, Python's and JavaScript's.
const IRREGULAR: [(&str, &str, &str); 5] = [
    ("as", "as_", "as"),
    ("errors", "errors", "errorsOnly"),
    ("group", "group", "groups"),
    ("header", "header", "headers"),
    ("slower_than", "slower_than", "minLatencyMs"),
];

/// The flags that take no value, among those that messages name.
const SWITCHES: [&str; 4] = ["force", "history", "include-deleted", "show-secrets"];

/// The page's own control for a flag.
const CONTROLS: [(&str, &str); 14] = [
    ("by", "the Count by field"),
    ("compression", "the Compression setting"),
    ("expect", "the Consumer’s deserializer setting"),
    ("headers", "the Headers setting"),
    ("key-format", "the Key format setting"),
    ("key-schema", "the Key schema setting"),
    ("map", "the Change ids field"),
    ("message-type", "the Protobuf message field"),
    ("schema-id", "the Schema id field"),
    ("schemas", "the Schemas tab"),
    ("to", "the Write setting"),
    ("value-format", "the Value format setting"),
    ("value-schema", "the Value schema setting"),
    ("where", "the search box"),
];

impl Spelling {
    /// Makes all later messages use it. A process has one front end, so this is global.
    pub fn adopt(self) {
        CURRENT.store(self as u8, Relaxed);
    }

    /// The one that was adopted; by default the command line's.
    pub fn current() -> Self {
        [Self::CommandLine, Self::Python, Self::JavaScript, Self::Page]
            [usize::from(CURRENT.load(Relaxed))]
    }

    /// The page's control for a flag, if this is the page and it has one.
    pub(crate) fn control(self, long: &str) -> Option<&'static str> {
        CONTROLS.iter().find(|it| matches!(self, Self::Page) && it.0 == long).map(|it| it.1)
    }

    /// The name of the option that the core calls `field`.
    pub fn name(self, field: &str) -> String {
        self.letters(field).collect()
    }

    pub(crate) fn letters(self, field: &str) -> impl Iterator<Item = char> {
        let (prefix, name) = match (self, IRREGULAR.iter().find(|it| it.0 == field)) {
            (Self::CommandLine, _) => ("--", field),
            (_, None) => ("", field),
            (Self::Python, Some(names)) => ("", names.1),
            (_, Some(names)) => ("", names.2),
        };
        let mut starts_word = false;
        prefix.chars().chain(name.chars().filter_map(move |letter| {
            match (self, letter, std::mem::replace(&mut starts_word, letter == '_')) {
                (Self::CommandLine, '_', _) => Some('-'),
                (Self::CommandLine | Self::Python, ..) => Some(letter),
                (_, '_', _) => None,
                (.., true) => Some(letter.to_ascii_uppercase()),
                _ => Some(letter),
            }
        }))
    }

    /// `flag` is as on the command line, without its dashes and perhaps with a value.
    fn write(self, flag: &str) -> String {
        let (long, value) = flag.split_once(' ').unwrap_or((flag, ""));
        let name = self.name(&long.replace('-', "_"));
        // A placeholder such as OLD=NEW shows the command line's syntax only.
        let is_placeholder = value.starts_with(|letter: char| letter.is_ascii_uppercase());
        let value = if is_placeholder { "" } else { value };
        let quoted = format!("\"{}\"", value.replace(", ", "\", \"").replace(" or ", "\" or \""));
        match (self, value, self.control(long)) {
            (Self::CommandLine, ..) => format!("--{flag}"),
            (Self::Page, _, None) => format!("the command line's --{flag}"),
            (Self::Page, "", Some(control)) => control.into(),
            (Self::Page, _, Some(control)) => format!("{control} {quoted}"),
            (Self::Python, ..) if SWITCHES.contains(&long) => format!("{name}=True"),
            (Self::Python, "", _) => format!("{name}="),
            (Self::Python, ..) => format!("{name}={quoted}"),
            (Self::JavaScript, ..) if SWITCHES.contains(&long) => format!("`{name}: true`"),
            (Self::JavaScript, "", _) => format!("`{name}`"),
            (Self::JavaScript, ..) => format!("`{name}: {quoted}`"),
        }
    }
}

/// Spells one flag that is put together at run time. `flag` has no dashes in front, and may have a
/// value, which must not come from a user's data.
pub(crate) fn spelt_flag(flag: &str) -> String {
    Spelling::current().write(flag)
}

/// Writes each `{--flag}` or `{--flag value}` in `template` as the current front end spells it.
///
/// The value may be a choice, as in `text or bytes`, or a placeholder in capitals.
/// The template is static, so that nothing in a user's data is ever taken for a flag.
pub fn spelt(template: &'static str) -> String {
    let mut parts = template.split("{--");
    let mut text = String::from(parts.next().unwrap_or_default());
    for (flag, rest) in parts.filter_map(|part| part.split_once('}')) {
        text += &spelt_flag(flag);
        text += rest;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::Spelling::*;

    #[test]
    fn each_front_end_has_its_own_spelling() {
        for (flag, expected) in [
            ("schemas", ["schemas=", "`schemas`", "the Schemas tab"]),
            ("map OLD=NEW", ["map=", "`map`", "the Change ids field"]),
            ("as hex", ["as_=\"hex\"", "`as: \"hex\"`", "the command line's --as hex"]),
            (
                "show-secrets",
                ["show_secrets=True", "`showSecrets: true`", "the command line's --show-secrets"],
            ),
            (
                "key-format text or bytes",
                [
                    r#"key_format="text" or "bytes""#,
                    r#"`keyFormat: "text" or "bytes"`"#,
                    r#"the Key format setting "text" or "bytes""#,
                ],
            ),
        ] {
            assert_eq!(CommandLine.write(flag), format!("--{flag}"));
            assert_eq!([Python, JavaScript, Page].map(|it| it.write(flag)), expected);
        }
    }
}
