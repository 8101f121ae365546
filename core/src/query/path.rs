//! The way to a field: a column, and steps into its structs, lists and maps.

use super::column::{Column, NAMED};
use super::tokens::{Mistake, Token, Tokens};
use crate::limits::MAX_CONDITION_DEPTH;
use crate::text::escape;

#[derive(Clone, Debug)]
pub(crate) struct Path {
    /// As the user wrote it.
    pub name: String,
    pub column: Column,
    pub(super) steps: Vec<Step>,
    /// Whether a struct, list or map at its end is wanted as text, and not just its presence or length.
    pub(super) needs_text: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    /// `.name`: a field, a key, or the branch of a union.
    Name(String),
    /// `['key']`
    Key(String),
    /// `[1]` is a list's first item and `[-1]` its last. In a map it is a key.
    Index(i64),
    /// Every item of a list.
    Each,
}

impl Step {
    /// The field or key that it leads to.
    pub fn key(&self) -> Option<String> {
        match self {
            Self::Name(name) | Self::Key(name) => Some(name.clone()),
            Self::Index(index) => Some(index.to_string()),
            Self::Each => None,
        }
    }
}

impl Path {
    /// A name in a list of columns: a path as in a condition, or any names with dots between them.
    pub fn of_column(name: &str) -> Result<Self, String> {
        let whole = Tokens::new(name).and_then(|mut tokens| {
            let path = Self::read(&mut tokens)?;
            if tokens.next == Token::End { Ok(path) } else { Err(tokens.expected("a comma")) }
        });
        let path = match whole {
            Ok(path) => path,
            Err(mistake) if name.contains(['[', '(', '"']) => return Err(mistake.problem),
            Err(_) => Self::new(name, name, Vec::new())?,
        };
        Ok(Self { name: name.into(), ..path })
    }

    /// The path to one of its fields, whatever that is called.
    #[cfg(feature = "table")]
    pub fn field(&self, name: &str) -> Self {
        let steps = [&self.steps[..], &[Step::Name(name.into())]].concat();
        Self { name: format!("{}.{name}", self.name), steps, ..self.clone() }
    }

    pub(super) fn read(tokens: &mut Tokens<'_>) -> Result<Self, Mistake> {
        let (at, mut steps) = (tokens.span.start, Vec::new());
        let first = read_name(tokens)?;
        loop {
            if tokens.skip(".")? {
                steps.push(Step::Name(read_name(tokens)?));
            } else if tokens.skip("[")? {
                steps.push(read_index(tokens)?);
                tokens.expect("]")?;
            } else {
                let path = Self::new(tokens.since(at), &first, steps);
                return path.map_err(|problem| Mistake { problem, at });
            }
        }
    }

    /// `first` may have dots in it, as the name of a table's column does.
    fn new(name: &str, first: &str, later: Vec<Step>) -> Result<Self, String> {
        let mut names = first.split('.');
        let first = names.next().unwrap_or_default();
        let mut column = Column::named(first).ok_or_else(|| no_column(first, name))?;
        let mut steps = Vec::from_iter(names.map(|it| Step::Name(it.into())).chain(later));
        if steps.len() > MAX_CONDITION_DEPTH {
            return Err(format!("a path may have at most {MAX_CONDITION_DEPTH} steps"));
        }
        if column == Column::Headers && matches!(steps[..], [Step::Name(_) | Step::Key(_), ..]) {
            let names = Vec::from_iter(steps.drain(..).filter_map(|step| step.key()));
            column = Column::Header(names.join("."));
        }
        Ok(Self { name: name.into(), column, steps, needs_text: true })
    }
}

fn read_name(tokens: &mut Tokens<'_>) -> Result<String, Mistake> {
    let name = match &tokens.next {
        Token::Word(name) => (*name).into(),
        Token::Quoted(name) => name.clone(),
        _ => return Err(tokens.expected("a name")),
    };
    tokens.advance().map(|_| name)
}

fn read_index(tokens: &mut Tokens<'_>) -> Result<Step, Mistake> {
    let sign = if tokens.skip("-")? { "-" } else { "" };
    let step = match &tokens.next {
        Token::Text(key) if sign.is_empty() => Step::Key(key.clone()),
        Token::Number(digits) if let Ok(index) = format!("{sign}{digits}").parse() => {
            Step::Index(index)
        }
        _ => return Err(tokens.expected("a whole number, or a key in '…',")),
    };
    tokens.advance().map(|_| step)
}

fn no_column(first: &str, path: &str) -> String {
    let (first, path) = (escape(first), escape(path));
    if ["none", "nil", "undefined"].contains(&&*first.to_ascii_lowercase()) {
        return format!("for `{first}`, write `is null` or `is not null`");
    }
    match nearest(&first, NAMED.iter().map(|it| it.0)).filter(|it| it.1 > 0.7) {
        Some((column, _)) => format!("there is no column `{first}`; did you mean `{column}`?"),
        None => format!(
            "there is no column `{first}`; write a field as `value.{path}`, and put text in '…'"
        ),
    }
}

/// The one of `names` that is most like `wrong`, and how much, from 0 to 1.
pub(super) fn nearest<'a>(
    wrong: &str,
    names: impl Iterator<Item = &'a str>,
) -> Option<(&'a str, f64)> {
    // A long name takes long to compare, and its start tells enough.
    let start = |name: &str| String::from_iter(name.chars().take(100)).to_lowercase();
    let wrong = start(wrong);
    let likeness = |name| (name, strsim::normalized_damerau_levenshtein(&wrong, &start(name)));
    names.map(likeness).min_by(|a, b| b.1.total_cmp(&a.1))
}
