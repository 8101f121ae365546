//! Takes out of a schema's text what Java's parsers accept and our libraries do not. Lines keep
//! their numbers.

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Code,
    Quoted(char),
    Escaped(char),
    LineComment,
    /// With the characters of the comment so far, and the last of them.
    BlockComment(usize, char),
}

/// Each character, and where it is. JSON with comments and `.proto` text are alike in this.
fn places(text: &str) -> impl Iterator<Item = (char, Place)> {
    use Place::*;
    text.char_indices().scan(Code, |next, (at, character)| {
        let place = match (*next, character) {
            (Code, '/') if text[at..].starts_with("//") => LineComment,
            (Code, '/') if text[at..].starts_with("/*") => BlockComment(0, '/'),
            (place, _) => place,
        };
        *next = match (place, character) {
            (Code, '"' | '\'') => Quoted(character),
            (Escaped(quote), _) => Quoted(quote),
            (Quoted(quote), '\\') => Escaped(quote),
            (Quoted(quote), _) if quote == character => Code,
            (LineComment, '\n') | (BlockComment(3.., '*'), '/') => Code,
            (BlockComment(length, _), _) => BlockComment(length + 1, character),
            _ => place,
        };
        Some((character, place))
    })
}

fn is_comment(place: Place) -> bool {
    matches!(place, Place::LineComment | Place::BlockComment(..))
}

fn blank(character: char) -> char {
    if character == '\n' { character } else { ' ' }
}

/// An `.avsc` file often starts with a licence.
pub(super) fn without_comments(text: &str) -> String {
    places(text).map(|(it, place)| if is_comment(place) { blank(it) } else { it }).collect()
}

/// Puts 0 for each option's value that is a list, as in `(confluent.field_meta).tags = ["PII"]`.
#[cfg(feature = "proto-text")]
pub(super) fn without_option_lists(text: &str) -> String {
    let (mut depth, mut follows_equals) = (0usize, false);
    let rewrite = |(character, place): (char, Place)| {
        let code = (place == Place::Code).then_some(character);
        let was_inside = depth > 0;
        match code {
            Some('[') if was_inside || follows_equals => depth += 1,
            Some(']') if was_inside => depth -= 1,
            _ => {}
        }
        if !is_comment(place) && !character.is_whitespace() {
            follows_equals = code == Some('=');
        }
        match (was_inside, depth) {
            (true, _) => blank(character),
            (false, 0) => character,
            (false, _) => '0',
        }
    };
    places(text).map(rewrite).collect()
}

/// Replaces what `pattern` captures outside comments, keeping the line breaks in it.
#[cfg(feature = "proto-text")]
fn rewrite(text: &str, pattern: &str, replacement: &str) -> Option<String> {
    let regex = regex::bytes::RegexBuilder::new(pattern).unicode(false).build();
    let regex = regex.expect("the patterns in this file are valid");
    let code = without_comments(text);
    let is_code: Vec<_> = places(&code)
        .flat_map(|(it, place)| std::iter::repeat_n(place == Place::Code, it.len_utf8()))
        .collect();
    let spans = regex.captures_iter(code.as_bytes()).filter_map(|it| Some(it.get(1)?.range()));
    let (mut result, mut end) = (String::new(), 0);
    for span in spans.filter(|span| is_code[span.start]) {
        result.extend([&code[end..span.start], replacement]);
        end = span.end;
        result.extend(code[span].matches('\n'));
    }
    (end > 0).then(|| result + &code[end..])
}

/// Takes the sign off `-inf` and `-nan`. They occur only in options, and never change a value.
#[cfg(feature = "proto-text")]
pub(super) fn with_unsigned_words(text: &str) -> String {
    rewrite(text, r"(-)\s*(?:inf|infinity|nan)\b", " ").unwrap_or_else(|| text.into())
}

/// `None` unless it is of the edition 2023. proto3 forbids defaults, so they become custom options.
#[cfg(feature = "proto-text")]
pub(super) fn edition_as_proto3(text: &str) -> Option<String> {
    let text = rewrite(text, r#"^\s*(edition\s*=\s*["']2023["'])"#, r#"syntax = "proto3""#)?;
    Some(rewrite(&text, r"[\[,]\s*(default)\s*=", "(default)").unwrap_or(text))
}
