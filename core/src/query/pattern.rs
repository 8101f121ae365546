//! The patterns of `like`, `ilike` and `regexp_matches`, as regular expressions.

use regex::bytes::{Regex, RegexBuilder};

use crate::limits::MAX_PATTERN_SIZE;
use crate::text::Size;

/// `%` stands for any text and `_` for one character, unless `escape` comes before it.
pub(super) fn like(
    pattern: &str,
    escape: Option<char>,
    ignores_case: bool,
) -> Result<Regex, String> {
    const ANY: &str = "(?s-u:.)*";
    let (mut regex, mut letters) = (String::from("^"), pattern.chars());
    while let Some(letter) = letters.next() {
        let literal = |letter: char| regex::escape(letter.encode_utf8(&mut [0; 4]));
        regex += &match letter {
            _ if Some(letter) == escape => {
                literal(letters.next().ok_or("the pattern ends with its escape")?)
            }
            '%' => ANY.into(),
            '_' => "(?s:.)".into(),
            _ => literal(letter),
        };
    }
    // Without anchors, the search can skip to the literal text.
    let regex = regex.strip_suffix(ANY).map_or_else(|| format!("{regex}$"), Into::into);
    let unanchored = regex.strip_prefix('^').and_then(|rest| rest.strip_prefix(ANY));
    build(RegexBuilder::new(unanchored.unwrap_or(&regex)).case_insensitive(ignores_case))
}

/// DuckDB uses RE2, in which `\d`, `\s`, `\w` and `\b` are about ASCII alone.
pub(super) fn regexp(pattern: &str, options: &str) -> Result<Regex, String> {
    if let Some(other) = options.chars().find(|option| !"cis".contains(*option)) {
        return Err(format!("`{other}` is no option of regexp_matches; there are c, i and s"));
    }
    let (mut regex, mut letters) = (String::new(), pattern.chars());
    while let Some(letter) = letters.next() {
        match (letter == '\\').then(|| letters.next()).flatten() {
            Some('d') => regex += "[0-9]",
            Some('D') => regex += "[^0-9]",
            Some('s') => regex += r"[\t\n\f\r ]",
            Some('S') => regex += r"[^\t\n\f\r ]",
            Some('w') => regex += "[0-9A-Za-z_]",
            Some('W') => regex += "[^0-9A-Za-z_]",
            Some('b') => regex += r"(?-u:\b)",
            Some('B') => regex += r"(?-u:\B)",
            Some(sign @ ('<' | '>')) => regex.push(sign),
            escaped => regex.extend([letter].into_iter().chain(escaped)),
        }
    }
    let ignores_case = options.rfind('i') > options.rfind('c');
    let mut builder = RegexBuilder::new(&regex);
    build(builder.case_insensitive(ignores_case).dot_matches_new_line(options.contains('s')))
}

fn build(builder: &mut RegexBuilder) -> Result<Regex, String> {
    builder.size_limit(MAX_PATTERN_SIZE).build().map_err(|error| match error {
        regex::Error::CompiledTooBig(_) => {
            format!("a pattern may take at most {}", Size(MAX_PATTERN_SIZE as u64))
        }
        other => {
            let report = other.to_string();
            let reason = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("the pattern is no regular expression: {reason}")
        }
    })
}
