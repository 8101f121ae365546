//! Reads a condition. From loose to tight, SQL binds `or`, `and`, `not`, `is`, and the comparisons.

use super::column::{Column, instant};
use super::condition::{Condition, Operand, Operator, Test};
use super::constant::Constant;
use super::path::{Path, Step};
use super::pattern;
use super::scalar::{Exact, Scalar, Temporal};
use super::tokens::{Mistake, Token, Tokens};
use crate::limits::{MAX_CONDITION_DEPTH, MAX_CONDITION_SIZE, MAX_QUERY_PATHS};
use crate::text::{Size, check_milliseconds, escape};

pub(super) struct Parsed {
    pub condition: Condition,
    pub paths: Vec<Path>,
    /// The text of each test.
    pub tests: Vec<String>,
}

pub(super) fn parse(text: &str) -> Result<Parsed, String> {
    if text.len() > MAX_CONDITION_SIZE {
        return Err(format!("a condition may have at most {}", Size(MAX_CONDITION_SIZE as u64)));
    }
    let read = || {
        let (paths, tests) = Default::default();
        let mut parser = Parser { tokens: Tokens::new(text)?, paths, tests, depth: 0, patterns: 0 };
        let condition = parser.any()?;
        parser.tokens.skip(";")?;
        match parser.tokens.next {
            Token::End => Ok(Parsed { condition, paths: parser.paths, tests: parser.tests }),
            _ => Err(parser.tokens.expected("`and`, `or` or the end")),
        }
    };
    read().map_err(|Mistake { problem, at }| {
        format!("at character {}, {}", text[..at].chars().count() + 1, escape(&problem))
    })
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    paths: Vec<Path>,
    tests: Vec<String>,
    depth: usize,
    patterns: usize,
}

/// What parentheses may hold.
enum Term {
    Condition(Condition),
    Operand(Operand),
}

type Parsing<T> = Result<T, Mistake>;

impl Parser<'_> {
    fn any(&mut self) -> Parsing<Condition> {
        let start = self.tokens.span.start;
        self.any_term().map(|term| self.as_condition(term, start))
    }

    fn any_term(&mut self) -> Parsing<Term> {
        self.joined("or", Condition::Any, |it| it.joined("and", Condition::All, Self::negated))
    }

    fn joined(
        &mut self,
        word: &str,
        join: fn(Vec<Condition>) -> Condition,
        part: fn(&mut Self) -> Parsing<Term>,
    ) -> Parsing<Term> {
        let mut parts = Vec::new();
        loop {
            let (start, term) = (self.tokens.span.start, part(self)?);
            if parts.is_empty() && !self.tokens.is_at(word) {
                return Ok(term);
            }
            parts.push(self.as_condition(term, start));
            if !self.tokens.skip(word)? {
                return Ok(Term::Condition(join(parts)));
            }
        }
    }

    fn negated(&mut self) -> Parsing<Term> {
        self.nested(|parser| {
            if !parser.tokens.skip("not")? {
                return parser.with_is();
            }
            let (start, term) = (parser.tokens.span.start, parser.negated()?);
            Ok(Term::Condition(not_if(true, parser.as_condition(term, start))))
        })
    }

    fn with_is(&mut self) -> Parsing<Term> {
        let (start, term) = (self.tokens.span.start, self.compared()?);
        if !self.tokens.skip("is")? {
            return Ok(term);
        }
        let is_negated = self.tokens.skip("not")?;
        let choices = [("null", None), ("true", Some(true)), ("false", Some(false))];
        let Some((word, wanted)) = choices.into_iter().find(|it| self.tokens.is_at(it.0)) else {
            return Err(self.tokens.expected("`null`"));
        };
        self.tokens.expect(word)?;
        let condition = match term {
            Term::Operand(operand) if wanted.is_none() => Condition::IsNull(operand),
            term => Condition::Is(self.as_condition(term, start).into(), wanted),
        };
        Ok(Term::Condition(not_if(is_negated, condition)))
    }

    fn compared(&mut self) -> Parsing<Term> {
        let start = self.tokens.span.start;
        let left = match self.term()? {
            Term::Operand(left) => left,
            _ if Operator::named(self.tokens.written()).is_some() => {
                return Err(self.tokens.unsupported("a comparison of conditions"));
            }
            condition => return Ok(condition),
        };
        if let Some(operator) = Operator::named(self.tokens.written()) {
            self.tokens.advance()?;
            let right = self.operand()?;
            return self.comparison(start, left, operator, right).map(Term::Condition);
        }
        let is_negated = self.tokens.skip("not")?;
        let condition = if self.tokens.skip("between")? {
            let low = self.operand()?;
            self.tokens.expect("and")?;
            let high = self.operand()?;
            let from = self.comparison(start, left.clone(), Operator::AT_LEAST, low)?;
            Condition::All(vec![from, self.comparison(start, left, Operator::AT_MOST, high)?])
        } else if self.tokens.skip("in")? {
            let test = self.choices(&left)?;
            self.test(start, left, test)
        } else if self.tokens.is_at("like") || self.tokens.is_at("ilike") {
            let test = self.like()?;
            self.test(start, left, test)
        } else if is_negated {
            return Err(self.tokens.expected("`in`, `between`, `like` or `ilike`"));
        } else {
            return Ok(Term::Operand(left));
        };
        Ok(Term::Condition(not_if(is_negated, condition)))
    }

    /// A constant goes to the right, where it takes the other side's type.
    fn comparison(
        &mut self,
        start: usize,
        left: Operand,
        operator: Operator,
        right: Operand,
    ) -> Parsing<Condition> {
        let (left, operator, right) = match left.constant() {
            Some(_) => (right, operator.mirrored(), left),
            None => (left, operator, right),
        };
        let right = self.beside(&left, right)?;
        Ok(self.test(start, left, Test::Compare(operator, right)))
    }

    /// Beside `timestamp`, a whole number is Kafka's milliseconds, as `records` lists them.
    fn beside(&self, left: &Operand, right: Operand) -> Parsing<Operand> {
        match (left, right.constant().map(Constant::scalar)) {
            (&Operand::Path(path), Some(Scalar::Exact(Exact::Short(number, 0))))
                if self.paths[path].column == Column::Timestamp
                    && let Ok(number) = i64::try_from(number) =>
            {
                let time = check_milliseconds(number).map_err(|it| self.tokens.mistake(it))?;
                let time = Scalar::of_fixed(instant(time)).map(Constant::typed);
                Ok(time.map_or(Operand::Null, |time| Operand::Constant(time.into())))
            }
            _ => Ok(right),
        }
    }

    fn choices(&mut self, left: &Operand) -> Parsing<Test> {
        self.tokens.expect("(")?;
        let mut choices = Vec::new();
        while choices.is_empty() || self.tokens.skip(",")? && !self.tokens.is_at(")") {
            let choice = self.operand()?;
            choices.push(self.beside(left, choice)?);
        }
        self.tokens.expect(")")?;
        fn scalar(choice: &Operand) -> Option<Scalar<'_>> {
            choice.constant().map(Constant::scalar)
        }
        let is_sortable = choices.iter().all(|it| matches!(scalar(it), Some(Scalar::Text(_))))
            || choices.iter().all(|it| matches!(scalar(it), Some(Scalar::Exact(_))));
        if is_sortable {
            let order = |a: &Operand, b: &Operand| scalar(a)?.compare(scalar(b)?);
            choices.sort_by(|a, b| order(a, b).unwrap_or(std::cmp::Ordering::Equal));
        }
        Ok(Test::In(choices, is_sortable))
    }

    fn like(&mut self) -> Parsing<Test> {
        let ignores_case = self.tokens.is_at("ilike");
        self.tokens.advance()?;
        let (at, pattern) = (self.tokens.span.start, self.text("a pattern in '…'")?);
        let escape = self.tokens.skip("escape")?.then(|| self.text("a character in '…'"));
        let escape = escape.transpose()?.unwrap_or_default();
        if escape.chars().count() > 1 {
            return Err(self.tokens.mistake("an escape is one character"));
        }
        self.matches(at, || pattern::like(&pattern, escape.chars().next(), ignores_case))
    }

    fn matches(
        &mut self,
        at: usize,
        compile: impl FnOnce() -> Result<regex::bytes::Regex, String>,
    ) -> Parsing<Test> {
        self.patterns += 1;
        let regex = match self.patterns {
            ..=MAX_QUERY_PATHS => compile(),
            _ => Err(format!("a condition may have at most {MAX_QUERY_PATHS} patterns")),
        };
        regex.map(Test::Matches).map_err(|problem| Mistake { problem, at })
    }

    fn text(&mut self, wanted: &str) -> Parsing<String> {
        let Token::Text(text) = self.tokens.next.clone() else {
            return Err(self.tokens.expected(wanted));
        };
        self.tokens.advance().map(|_| text)
    }

    fn operand(&mut self) -> Parsing<Operand> {
        match self.term()? {
            Term::Operand(operand) => Ok(operand),
            Term::Condition(_) => Err(self.tokens.unsupported("a comparison of conditions")),
        }
    }

    fn term(&mut self) -> Parsing<Term> {
        if self.tokens.skip("(")? {
            let term = self.any_term()?;
            return self.tokens.expect(")").map(|()| term);
        }
        if let Some(constant) = self.constant()? {
            return Ok(Term::Operand(constant));
        }
        let (start, mut after) = (self.tokens.span.start, self.tokens.clone());
        after.advance()?;
        match self.tokens.next {
            Token::Word(name) if after.is_at("(") && !self.tokens.is_at("not") => {
                let unsupported = self.tokens.unsupported(&format!("`{name}(…)`"));
                self.tokens = after;
                self.call(start, &name.to_ascii_lowercase())?.ok_or(unsupported)
            }
            _ if ["case", "select", "interval", "not"].iter().any(|it| self.tokens.is_at(it)) => {
                Err(self.tokens.expected("a column or a value"))
            }
            Token::Word(_) | Token::Quoted(_) => {
                let path = Path::read(&mut self.tokens)?;
                let needs_text = !self.tokens.is_at("is");
                Ok(Term::Operand(Operand::Path(self.number_of(Path { needs_text, ..path })?)))
            }
            _ => Err(self.tokens.expected("a column or a value")),
        }
    }

    /// `None` if there is no such function.
    fn call(&mut self, start: usize, name: &str) -> Parsing<Option<Term>> {
        if !["len", "list_contains", "regexp_matches"].contains(&name) {
            return Ok(None);
        }
        self.tokens.expect("(")?;
        let path = Path::read(&mut self.tokens)?;
        let number =
            self.number_of(Path { needs_text: name == "regexp_matches", ..path.clone() })?;
        if name == "len" {
            return self.tokens.expect(")").map(|()| Some(Term::Operand(Operand::Length(number))));
        }
        self.tokens.expect(",")?;
        let test = if name == "list_contains" {
            let steps = [path.steps, vec![Step::Each]].concat();
            Test::Contains(self.number_of(Path { steps, ..path })?, self.nested(Self::operand)?)
        } else {
            let (at, pattern) = (self.tokens.span.start, self.text("a pattern in '…'")?);
            let options = self.tokens.skip(",")?.then(|| self.text("options in '…'"));
            let options = options.transpose()?.unwrap_or_default();
            self.matches(at, || pattern::regexp(&pattern, &options))?
        };
        self.tokens.expect(")")?;
        Ok(Some(Term::Condition(self.test(start, Operand::Path(number), test))))
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsing<T>) -> Parsing<T> {
        self.depth += 1;
        if self.depth > MAX_CONDITION_DEPTH {
            let problem = format!("a condition may nest at most {MAX_CONDITION_DEPTH} deep");
            return Err(self.tokens.mistake(problem));
        }
        read(self).inspect(|_| self.depth -= 1)
    }

    fn constant(&mut self) -> Parsing<Option<Operand>> {
        let mut after = self.tokens.clone();
        let first = after.advance()?;
        let word =
            if let Token::Word(word) = first { word.to_ascii_lowercase() } else { String::new() };
        let constant = match (first, &*word, after.next.clone()) {
            (Token::Text(text), ..) => Some(Constant::text(text).into()),
            (Token::Number(digits), ..) => Some(self.number(digits)?),
            (Token::Sign(sign @ ("-" | "+")), _, Token::Number(digits)) => {
                after.advance()?;
                Some(self.number(&[sign.trim_start_matches('+'), digits].concat())?)
            }
            (_, "null", _) => None,
            (_, "true" | "false", _) => Some(Constant::boolean(word == "true").into()),
            (_, "date" | "time" | "timestamp" | "timestamptz", Token::Text(text)) => {
                let kind = match &*word {
                    "date" => Temporal::Date,
                    "time" => Temporal::Time,
                    "timestamp" => Temporal::Local,
                    _ => Temporal::Instant,
                };
                let wanted = Scalar::Temporal(kind, 0).type_name();
                let mistake = after.mistake(format!("'{text}' is not {wanted}"));
                after.advance()?;
                Some(Constant::temporal(kind, &text).ok_or(mistake)?.into())
            }
            _ => return Ok(None),
        };
        self.tokens = after;
        Ok(Some(constant.map_or(Operand::Null, Operand::Constant)))
    }

    fn number(&self, digits: &str) -> Parsing<Box<Constant>> {
        let problem = || format!("`{digits}` is no number; put text, a date or a time in '…'");
        Constant::number(digits).ok_or_else(|| self.tokens.mistake(problem()))
    }

    /// The number of a path, which is the same each time that it is named.
    fn number_of(&mut self, path: Path) -> Parsing<usize> {
        let is_same = |it: &Path| it.column == path.column && it.steps == path.steps;
        match self.paths.iter().position(is_same) {
            Some(number) => {
                self.paths[number].needs_text |= path.needs_text;
                Ok(number)
            }
            None if self.paths.len() == MAX_QUERY_PATHS => Err(self
                .tokens
                .mistake(format!("a query may name at most {MAX_QUERY_PATHS} fields"))),
            None => {
                self.paths.push(path);
                Ok(self.paths.len() - 1)
            }
        }
    }

    fn test(&mut self, start: usize, left: Operand, test: Test) -> Condition {
        self.tests.push(self.tokens.since(start).into());
        Condition::Test(self.tests.len() - 1, left, test)
    }

    /// A value by itself must be true.
    fn as_condition(&mut self, term: Term, start: usize) -> Condition {
        match term {
            Term::Condition(condition) => condition,
            Term::Operand(operand) => {
                let falsehood = Operand::Constant(Constant::boolean(false).into());
                self.test(start, operand, Test::Compare(Operator::UNEQUAL, falsehood))
            }
        }
    }
}

fn not_if(is_negated: bool, condition: Condition) -> Condition {
    if is_negated { Condition::Not(condition.into()) } else { condition }
}
