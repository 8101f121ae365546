//! One `GET`, with its redirects and its further attempts. What the server wrote is never put in a
//! message, since it may echo the request and its credentials.

use std::time::Duration;

use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::Value;

use super::Address;

/// Before the second and the third attempt, unless the server asks for longer.
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(800)];
/// A server that asks for a longer pause has failed.
const MAX_PAUSE: Duration = Duration::from_secs(20);
/// No `Retry-After` keeps a service away for longer.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(300);
const MAX_REDIRECTS: usize = 3;

/// What a server answered. The host follows no redirect itself.
#[derive(Clone, Debug, Default)]
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// The whole body.
    pub body: Vec<u8>,
    /// The header `Location`.
    pub location: Option<String>,
    /// The header `Retry-After`.
    pub retry_after: Option<String>,
    /// The header `Date`, from which a date in `Retry-After` counts.
    pub date: Option<String>,
}

/// How far a failure reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// It is about this request alone.
    Request,
    /// Another attempt may do better. If none does, the registry is down.
    Attempt,
    /// Every request would end like this.
    Registry,
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// What follows "the registry" in a sentence.
    pub problem: String,
    /// How far it reaches.
    pub reach: Reach,
    /// The HTTP status, if that is the problem.
    pub status: Option<u16>,
    /// How long the server wants to be left alone.
    pub retry_after: Duration,
}

impl Failure {
    /// `problem` is like `cannot be reached`.
    pub fn new(reach: Reach, problem: impl Into<String>) -> Self {
        Self { problem: problem.into(), reach, status: None, retry_after: Duration::ZERO }
    }

    /// The whole sentence.
    pub fn describe(&self, address: &Address) -> String {
        format!("the registry at {} {}", address.origin(), self.problem)
    }

    pub(super) fn of_stranger(status: u16) -> Self {
        let problem =
            format!("answered {status}, but not as a schema registry does; check the URL");
        Self { status: Some(status), ..Self::new(Reach::Request, problem) }
    }
}

/// The body; `None` if the registry says that it has no such thing.
pub(super) type Answer = Result<Option<Vec<u8>>, Failure>;

pub(super) struct Exchange {
    /// What is asked for.
    pub path: String,
    /// Where redirects have led.
    pub target: String,
    /// Before the next request.
    pub pause: Duration,
    retries: usize,
    redirects: usize,
}

impl Exchange {
    pub fn new(path: String) -> Self {
        Self { target: path.clone(), path, pause: Duration::ZERO, retries: 0, redirects: 0 }
    }

    /// `None` if there is to be another request.
    pub fn take(&mut self, address: &Address, got: Result<Response, Failure>) -> Option<Answer> {
        let answer = match got {
            Ok(Response { status: 300..400, location, .. }) => {
                Err(self.follow(address, location.as_deref()).err()?)
            }
            other => other.and_then(judge),
        };
        match (&answer, PAUSES.get(self.retries)) {
            (Err(Failure { reach: Reach::Attempt, retry_after, .. }), Some(pause))
                if *retry_after <= MAX_PAUSE =>
            {
                let (pause, retries) = (*pause.max(retry_after), self.retries + 1);
                *self = Self { pause, retries, ..Self::new(self.path.clone()) };
                None
            }
            _ => Some(answer),
        }
    }

    fn follow(&mut self, address: &Address, location: Option<&str>) -> Result<(), Failure> {
        let problem = match location.and_then(|location| address.own_path(location)) {
            Some(path) if self.redirects < MAX_REDIRECTS => {
                (self.target, self.pause) = (path.into(), Duration::ZERO);
                self.redirects += 1;
                return Ok(());
            }
            Some(_) => format!("redirects more than {MAX_REDIRECTS} times"),
            None => "redirects to what may be another host; give that URL if you trust it".into(),
        };
        Err(Failure::new(Reach::Registry, problem))
    }
}

fn judge(response: Response) -> Answer {
    let status = response.status;
    let (reach, remark) = match status {
        200 => return Ok(Some(response.body)),
        404 if names_what_is_missing(&response.body) => return Ok(None),
        404 => return Err(Failure::of_stranger(status)),
        401 => (Reach::Registry, ", unauthorized"),
        403 => (Reach::Request, ": the credentials may not read that"),
        408 | 429 | 500.. => (Reach::Attempt, ""),
        _ => (Reach::Request, ""),
    };
    let retry_after = retry_after(&response).filter(|_| reach == Reach::Attempt);
    Err(Failure {
        status: Some(status),
        retry_after: retry_after.unwrap_or_default().min(MAX_RETRY_AFTER),
        ..Failure::new(reach, format!("answered {status}{remark}"))
    })
}

/// As in Confluent's 40403 and Apicurio's `ArtifactNotFoundException`. A plain 404 means that there
/// is no such route, which says nothing about a schema.
fn names_what_is_missing(body: &[u8]) -> bool {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    let thing = json["name"].as_str().and_then(|name| name.strip_suffix("NotFoundException"));
    json["error_code"].as_i64().is_some_and(|code| (40400..40500).contains(&code))
        || thing.is_some_and(|thing| !thing.is_empty())
}

fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.retry_after.as_deref()?.trim();
    let time = |text: &str| DateTimeParser::new().parse_timestamp(text).ok();
    let until = || time(text)?.duration_since(time(response.date.as_deref()?)?).try_into().ok();
    text.parse().ok().map(Duration::from_secs).or_else(until)
}
