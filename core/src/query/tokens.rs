//! The words, literals and signs of SQL's `WHERE`.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A keyword or a name.
    Word(&'a str),
    /// A name in double quotes.
    Quoted(String),
    Text(String),
    Number(&'a str),
    Sign(&'a str),
    End,
}

/// What is wrong with a query's text, and the byte where that shows.
#[derive(Debug)]
pub(super) struct Mistake {
    pub problem: String,
    pub at: usize,
}

const LONG_SIGNS: [&str; 12] =
    ["<=", ">=", "<>", "!=", "==", "::", "||", "&&", "->", "=~", "--", "/*"];

/// Reads tokens one at a time.
#[derive(Clone)]
pub(super) struct Tokens<'a> {
    text: &'a str,
    pub next: Token<'a>,
    /// Where `next` lies.
    pub span: Range<usize>,
    /// Where the token before it ends.
    pub taken: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Result<Self, Mistake> {
        let mut tokens = Self { text, next: Token::End, span: 0..0, taken: 0 };
        tokens.advance().map(|_| tokens)
    }

    /// Moves on, and returns the token that was next.
    pub fn advance(&mut self) -> Result<Token<'a>, Mistake> {
        let is_space = |letter: char| letter.is_whitespace() || letter == '\u{feff}';
        let rest = self.text[self.span.end..].trim_start_matches(is_space);
        let at = self.text.len() - rest.len();
        let (token, length) = read(rest).map_err(|problem| Mistake { problem, at })?;
        (self.taken, self.span) = (self.span.end, at..at + length);
        Ok(std::mem::replace(&mut self.next, token))
    }

    /// Whether the next token is this keyword or sign.
    pub fn is_at(&self, wanted: &str) -> bool {
        matches!(self.next, Token::Word(it) | Token::Sign(it) if it.eq_ignore_ascii_case(wanted))
    }

    /// Moves past this keyword or sign, if it is next.
    pub fn skip(&mut self, wanted: &str) -> Result<bool, Mistake> {
        self.is_at(wanted).then(|| self.advance()).transpose().map(|token| token.is_some())
    }

    pub fn expect(&mut self, wanted: &str) -> Result<(), Mistake> {
        if self.skip(wanted)? { Ok(()) } else { Err(self.expected(&format!("`{wanted}`"))) }
    }

    /// The next token, as it was written.
    pub fn written(&self) -> &'a str {
        &self.text[self.span.clone()]
    }

    /// All from `start` up to the next token.
    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.taken]
    }

    pub fn mistake(&self, problem: impl Into<String>) -> Mistake {
        Mistake { problem: problem.into(), at: self.span.start }
    }

    /// The mistake that the next token is, where `wanted` should be.
    pub fn expected(&self, wanted: &str) -> Mistake {
        const OTHER_SQL: [&str; 22] = [
            "all", "any", "array", "at", "case", "cast", "collate", "distinct", "exists", "from",
            "glob", "group", "interval", "isnull", "limit", "notnull", "order", "regexp", "rlike",
            "select", "similar", "xor",
        ];
        let written = self.written();
        match self.next {
            Token::End => self.mistake(format!("it ends where {wanted} should follow")),
            Token::Sign("&&") => self.mistake("write `and` for `&&`"),
            Token::Sign("-") => self.mistake(
                "`-` is not supported. Put a date or text in '…', and a name with a dash in \"…\"; for arithmetic, give the records to DuckDB",
            ),
            Token::Sign("!") => self.mistake("write `not` for `!`"),
            Token::Sign(sign) if !"(),.;]".contains(sign) && !sign.starts_with(['<', '=', '>']) => {
                self.unsupported(&format!("`{sign}`"))
            }
            _ if OTHER_SQL.iter().any(|word| self.is_at(word)) => {
                self.unsupported(&format!("`{written}`"))
            }
            _ => self.mistake(format!("{wanted} should stand where `{written}` does")),
        }
    }

    pub fn unsupported(&self, what: &str) -> Mistake {
        self.mistake(format!(
            "{what} is not supported. There are comparisons, and, or, not, in, between, like, ilike, is null, regexp_matches, len and list_contains. For the rest of SQL, give the records to DuckDB, as a table in Python or by `export`"
        ))
    }
}

/// The first token of `text`, and its length.
fn read(text: &str) -> Result<(Token<'_>, usize), String> {
    let is_letter = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
    let Some(first) = text.chars().next() else { return Ok((Token::End, 0)) };
    let length = match text.as_bytes() {
        [b'\'', ..] => return quoted(text, '\'').map(|(it, length)| (Token::Text(it), length)),
        [b'"', ..] => return quoted(text, '"').map(|(it, length)| (Token::Quoted(it), length)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let mut previous = ' ';
            let is_past = |letter: char| {
                let is_exponent = matches!(std::mem::replace(&mut previous, letter), 'e' | 'E');
                !(is_letter(letter) || letter == '.' || is_exponent && matches!(letter, '+' | '-'))
            };
            let length = text.find(is_past).unwrap_or(text.len());
            return Ok((Token::Number(&text[..length]), length));
        }
        _ if "‘’“”„`´".contains(first) => {
            return Err(format!(
                "{first} is no quote of SQL's; put text in '…' and a name in \"…\""
            ));
        }
        _ if is_letter(first) => {
            let length = text.find(|letter| !is_letter(letter)).unwrap_or(text.len());
            return Ok((Token::Word(&text[..length]), length));
        }
        _ if LONG_SIGNS.iter().any(|sign| text.starts_with(sign)) => 2,
        _ => first.len_utf8(),
    };
    Ok((Token::Sign(&text[..length]), length))
}

/// What stands between two quotes, in which a doubled one stands for itself, and its length with them.
fn quoted(text: &str, quote: char) -> Result<(String, usize), String> {
    let (mut content, mut rest) = (String::new(), &text[1..]);
    loop {
        let (part, after) = rest.split_once(quote).ok_or(format!("a {quote} is never closed"))?;
        content += part;
        let Some(more) = after.strip_prefix(quote) else {
            return Ok((content, text.len() - after.len()));
        };
        content.push(quote);
        rest = more;
    }
}
