//! What a pasted error message or stack trace means.

use serde::Serialize;

use super::catalogue::{self, Entry};
use super::clues::{self, Place, captures};
use super::{Explanation, Kind, skip_command, trace};
use crate::finding::{Blame, Code, Finding};
use crate::payload::Framing;
use crate::protocol::KafkaError;

const BATCH: &str = "record batch for partition";
/// Words that tie a bare error code to Kafka, and a text that is nothing but one.
const OF_KAFKA: &str = r"kafka|broker|topic|partition|offset|fetch|produc|consum|correlation|coordinator|error_?code|^\s*error(?: code)?[ :=]+-?\d+\s*$";

/// One error that a text mentions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KnownError {
    /// Kafka's name for an error code, or a name such as `unknown-magic-byte`.
    pub name: &'static str,
    /// Kafka's number for it.
    pub error_code: Option<i16>,
    /// The Java class that stands for that number.
    pub exception: Option<&'static str>,
    /// Whose failure it is.
    pub blame: Blame,
    /// What it means.
    pub meaning: String,
    /// What usually lies behind it, the likeliest first.
    pub usual_causes: Vec<String>,
    /// What to do.
    pub fix: &'static str,
    /// The command that settles which cause it is.
    pub command: Option<String>,
}

/// Explains every error that `text` mentions. It may also be just a code's name or number.
pub fn message(text: &str) -> Explanation {
    // The reading engine opens no text, and saying so keeps the catalogue out of it.
    if !cfg!(feature = "complete") {
        return Explanation::default();
    }
    let trace = trace::unwrapped(text);
    let text = trace.as_deref().unwrap_or(text);
    let (lower, place) = (text.to_ascii_lowercase(), Place::in_text(text));
    let (own, codes): (Vec<_>, Vec<_>) =
        catalogue::matching(&lower).into_iter().partition(|it| it.get("meaning").is_some());
    let mut errors = Vec::from_iter(own.into_iter().map(|it| describe(it, text, &lower, place)));
    let by_sentence = codes.into_iter().filter_map(|it| KafkaError::from_name(it.name));
    for error in kafka_errors(text).into_iter().chain(by_sentence) {
        if errors.iter().all(|known| known.error_code != Some(error.code)) {
            errors.push(error.into());
        }
    }
    let mut findings: Vec<_> = errors
        .iter()
        .map(|error| {
            Finding::warning(Code::KnownError, &error.meaning, error.fix).blaming(error.blame)
        })
        .collect();
    if errors.is_empty() {
        findings.push(
            Finding::error(
                Code::UnknownError,
                match trace::is_trace(text) {
                    true => "It is a stack trace, but recordscope knows none of its errors.",
                    false => {
                        "The text holds no error message, name or number that recordscope knows."
                    }
                },
                "Paste the whole stack trace with its `Caused by` lines. If the text is itself a \
             record's key or value, save it and run `recordscope explain FILE --as payload`.",
            )
            .blaming(Blame::Unknown),
        );
    }
    // A consumer that is set up wrongly would fail on the next record too.
    let is_blamed = |blame: &Blame| errors.iter().any(|error| error.blame == *blame);
    let blame = [Blame::Consumer, Blame::Record].into_iter().find(is_blamed);
    Explanation {
        kind: Kind::Message,
        value: trace.as_ref().and_then(|it| serde_json::value::to_raw_value(it).ok()),
        cause: errors.first().map(|error| error.name),
        other_causes: errors.iter().skip(1).map(|error| error.name).collect(),
        blame: Some(blame.unwrap_or(Blame::Unknown)),
        skip_command: skip_record(text).filter(|_| blame == Some(Blame::Record)),
        errors,
        findings,
        ..Explanation::default()
    }
}

impl Explanation {
    /// Adds the error message in which the payload's bytes were found.
    pub(crate) fn add_message(&mut self, text: &str) {
        let message = message(text);
        if message.cause.is_none() || !cfg!(feature = "complete") {
            return;
        }
        if self.cause == Some(Code::UnknownFormat.name()) {
            // Numbers in a stack trace need not be the payload that it is about.
            self.other_causes.extend(std::mem::replace(&mut self.cause, message.cause));
            self.blame = None;
        }
        self.blame = message.blame.filter(|&blame| blame != Blame::Unknown).or(self.blame);
        let is_framed = self.framing.is_some_and(|framing| framing != Framing::None);
        if is_framed && message.cause == Some("not-json") {
            self.blame = Some(Blame::Consumer);
        }
        self.skip_command = skip_record(text).filter(|_| self.blame == Some(Blame::Record));
        self.errors = message.errors;
    }
}

/// Whether a file is an error message or a stack trace, and not a payload.
pub fn is_message(text: &str) -> bool {
    let is_trace = trace::is_trace(text) || trace::unwrapped(text).is_some();
    let may_be_one =
        || !crate::text::json::is_document(text) && text.trim().parse::<i64>().is_err();
    is_trace || may_be_one() && message(text).cause.is_some()
}

/// The same for what a person has typed, which is a payload only if it is meant to be JSON.
pub(crate) fn is_typed_message(text: &str) -> bool {
    !crate::payload::is_meant_as_json(text) || is_message(text) || message(text).cause.is_some()
}

fn describe(entry: &Entry, text: &str, lower: &str, place: Option<Place<'_>>) -> KnownError {
    let command = entry.get("command").map(|command| match place {
        Some(it) => command.replace("PARTITION", &format!("{}-{}", it.topic, it.partition)),
        None => command.into(),
    });
    let batch = match entry.name == "corrupt-record" && lower.contains(BATCH) {
        true => {
            " The offset is the first of a whole batch, so a consumer that moves on by one stays stuck."
        }
        false => "",
    };
    let clue = clues::quoted_bytes(entry.name, text);
    KnownError {
        name: entry.name,
        blame: entry.blame(lower),
        error_code: None,
        exception: None,
        meaning: format!("{}{batch}", entry.get("meaning").unwrap_or_default()),
        usual_causes: clue.into_iter().chain(entry.all("cause").map(Into::into)).collect(),
        fix: entry.get("fix").unwrap_or_default(),
        command,
    }
}

impl From<KafkaError> for KnownError {
    fn from(error: KafkaError) -> Self {
        let quoted = error.fix.split('`').nth(1);
        Self {
            name: error.name,
            blame: Blame::Unknown,
            error_code: Some(error.code),
            exception: (error.code != 0).then_some(error.exception),
            meaning: error.meaning.into(),
            usual_causes: Vec::new(),
            fix: error.fix,
            command: quoted.map(Into::into),
        }
    }
}

/// `None` for a batch: the text does not say where that ends.
fn skip_record(text: &str) -> Option<String> {
    let it = Place::in_text(text).filter(|_| captures::<0>(BATCH, text).is_empty())?;
    Some(skip_command(Some(it.topic), Some(it.partition), it.offset?.saturating_add(1)))
}

fn kafka_errors(text: &str) -> Vec<KafkaError> {
    let by_number = |number: &str| KafkaError::from_code(number.parse().ok()?);
    let whole = text.trim();
    if whole.len() < 80
        && let Some(error) = by_number(whole).or_else(|| KafkaError::from_name(whole))
    {
        return vec![error];
    }
    let mut words = captures(r"([\w.]*\w)", text);
    // The last `Caused by` of a stack trace is the root.
    words.reverse();
    let mut seen = std::collections::HashSet::new();
    let named =
        words.into_iter().filter(|word| seen.insert(*word)).filter_map(|[word]| by_word(word));
    let phrased = captures(r"Broker: ([a-z ]+)", text)
        .into_iter()
        .filter_map(|[words]| KafkaError::from_name(words));
    // Other programs have codes too, so a number counts only in the words of Kafka's clients.
    let numbered = [
        r#"(\bexit\w* (?:with )?|)\berr(?:or)?[ _]?code"?[ :=]+(-?\d+)\b"#,
        r"(\bexit\w* (?:with )?|)\b(?-i:[Ee]rror)[ :=]+(-?\d+)\b",
        r"()KafkaError\{[^}]*\bval=(-?\d+)",
    ];
    let is_kafkas = !captures::<0>(OF_KAFKA, text).is_empty();
    let numbered = numbered
        .into_iter()
        .filter(|_| is_kafkas)
        .flat_map(|pattern| captures(pattern, text))
        .filter(|[exit, _]| exit.is_empty())
        .filter_map(|[_, number]| by_number(number).filter(|error| error.code != 0));
    named.chain(phrased).chain(numbered).collect()
}

/// Within prose, only a constant or a class counts, and only if it is not of another library.
fn by_word(word: &str) -> Option<KafkaError> {
    let (package, name) = word.rsplit_once('.').unwrap_or(("kafka", word));
    let is_kafkas =
        package.contains("kafka") || package.ends_with("Errors") || package.ends_with("KafkaError");
    let is_class =
        name.bytes().filter(u8::is_ascii_uppercase).count() > 1 && name != "TimeoutError";
    let is_constant = name.contains('_');
    let has_case = name.bytes().any(|byte| byte.is_ascii_lowercase());
    (is_kafkas && (is_constant || is_class && has_case))
        .then(|| KafkaError::from_name(name.trim_start_matches("RD_KAFKA_RESP_ERR_")))?
}
