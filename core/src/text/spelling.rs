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
        let (name, value) = flag.split_once(' ').unwrap_or((flag, ""));
        let name = self.name(&name.replace('-', "_"));
        match (self, value) {
            (Self::CommandLine, _) => format!("--{flag}"),
            (Self::Page, _) => format!("the command line's --{flag}"),
            (Self::Python, "") => format!("{name}="),
            (Self::Python, _) => format!("{name}=\"{value}\""),
            (Self::JavaScript, "") => format!("`{name}`"),
            (Self::JavaScript, _) => format!("`{name}: \"{value}\"`"),
        }
    }
}

/// Writes each `{--flag}` or `{--flag value}` in `template` as the current front end spells it.
///
/// The template is static, so that nothing in a user's data is ever taken for a flag.
pub fn spelt(template: &'static str) -> String {
    let mut parts = template.split("{--");
    let mut text = String::from(parts.next().unwrap_or_default());
    for (flag, rest) in parts.filter_map(|part| part.split_once('}')) {
        text += &Spelling::current().write(flag);
        text += rest;
    }
    text
}
