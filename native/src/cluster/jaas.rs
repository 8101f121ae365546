//! The options in a `sasl.jaas.config`, as Java's `StreamTokenizer` splits them.

use std::collections::BTreeMap;

/// `Module required name="value" name=value;` gives each name with its value.
pub(super) fn options(text: &str) -> BTreeMap<String, String> {
    let (mut letters, mut words) = (text.chars().peekable(), Vec::new());
    let is_apart = |it: &char| it.is_whitespace() || "=;\"'".contains(*it);
    while let Some(first) = letters.next() {
        let mut word = String::new();
        match first {
            ';' => break,
            '=' => {
                words.push(None);
                continue;
            }
            '"' | '\'' => {
                while let Some(letter) = letters.next().filter(|it| *it != first) {
                    word.extend(if letter == '\\' {
                        letters.next().map(unescaped)
                    } else {
                        Some(letter)
                    });
                }
            }
            _ if first.is_whitespace() => continue,
            _ => word.extend(
                [first]
                    .into_iter()
                    .chain(std::iter::from_fn(|| letters.next_if(|it| !is_apart(it)))),
            ),
        }
        words.push(Some(word));
    }
    let pair = |three: &[Option<String>]| match three {
        [Some(name), None, Some(value)] => Some((name.clone(), value.clone())),
        _ => None,
    };
    words.windows(3).filter_map(pair).collect()
}

fn unescaped(letter: char) -> char {
    match letter {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        other => other,
    }
}
