//! The requests that answer one question.
//!
//! The code that asks is written as if it could wait. It stops at the first answer that is not yet
//! there, and is run again from its start once the host has brought that.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::exchange::{Answer, Exchange};
use super::{Address, ApicurioId, Failure, Reach, Response, apicurio, confluent};
use crate::payload::{SchemaId, Wanted};
use crate::schema::Definition;

/// One question to one registry.
pub struct Inquiry {
    wanted: Wanted,
    heard: Heard,
    exchange: Option<Exchange>,
}

/// What the host does next.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Wait, send a `GET`, and give the result to [`Inquiry::answer`].
    Get {
        /// Always at the registry's own origin.
        url: String,
        /// How long to wait first.
        pause: Duration,
    },
    /// The schemas, each also as JSON that reads back as it; none if there is no such thing.
    Done(Result<Vec<(Definition, Value)>, Failure>),
}

pub(super) struct Heard {
    pub address: Address,
    answers: BTreeMap<String, Answer>,
}

pub(super) enum Stop {
    /// This path has to be fetched first.
    Unheard(String),
    Failed(Failure),
}

impl Inquiry {
    /// Nothing is asked yet.
    pub fn new(address: Address, wanted: Wanted) -> Self {
        Self { wanted, heard: Heard { address, answers: BTreeMap::new() }, exchange: None }
    }

    /// The same until there is an answer.
    pub fn step(&mut self) -> Step {
        let exchange = match self.exchange.take() {
            Some(exchange) => exchange,
            None => match self.ask() {
                Ok(found) => return Step::Done(found.into_iter().map(read).collect()),
                Err(Stop::Failed(failure)) => return Step::Done(Err(failure)),
                Err(Stop::Unheard(path)) => Exchange::new(path),
            },
        };
        let Exchange { target, pause, .. } = self.exchange.insert(exchange);
        Step::Get { url: format!("{}{target}", self.heard.address.origin()), pause: *pause }
    }

    /// Takes the result of the last [`Step::Get`].
    pub fn answer(&mut self, result: Result<Response, Failure>) {
        let Some(mut exchange) = self.exchange.take() else { return };
        match exchange.take(&self.heard.address, result) {
            Some(answer) => drop(self.heard.answers.insert(exchange.path, answer)),
            None => self.exchange = Some(exchange),
        }
    }

    fn ask(&self) -> Result<Vec<Value>, Stop> {
        let (heard, address) = (&self.heard, &self.heard.address);
        let in_frame = |id, subject, usual| match &address.apicurio {
            Some(api) if address.apicurio_id.unwrap_or(usual) == ApicurioId::Global => {
                apicurio::by_global_id(heard, api, id)
            }
            _ => confluent::by_id(heard, id, subject),
        };
        let found = match (&self.wanted, &address.apicurio) {
            (Wanted::Id(SchemaId::Guid(guid)), _) => confluent::by_guid(heard, *guid),
            (Wanted::Id(SchemaId::Number(id)), _) => in_frame(*id, "", ApicurioId::Content),
            (Wanted::IdOfSubject(id, subject), _) => in_frame(*id, subject, ApicurioId::Content),
            (Wanted::LongId(id), _) => in_frame(*id, "", ApicurioId::Global),
            (Wanted::ContentId(id), _) => confluent::by_id(heard, *id, ""),
            (Wanted::GlobalId(id), Some(api)) => apicurio::by_global_id(heard, api, *id),
            // Here the same number would be some other schema.
            (Wanted::GlobalId(_), None) => Ok(None),
            (Wanted::Version(place, _), Some(api)) if apicurio::is_place(place) => {
                apicurio::by_place(heard, api, place)
            }
            (Wanted::Version(subject, version), _) => {
                confluent::by_reference(heard, subject, *version)
            }
            (Wanted::Subject(subject), _) => {
                return optional(confluent::by_subject(heard, subject));
            }
        };
        found.map(Vec::from_iter)
    }
}

fn read(json: Value) -> Result<(Definition, Value), Failure> {
    Ok((Definition::deserialize(&json).map_err(|_| Failure::of_stranger(200))?, json))
}

impl Heard {
    /// `None` if the registry has no such thing.
    pub fn bytes(&self, path: &str) -> Result<Option<&[u8]>, Stop> {
        let answer = self.answers.get(path).ok_or_else(|| Stop::Unheard(path.into()))?;
        answer.as_ref().map(Option::as_deref).map_err(|failure| Stop::Failed(failure.clone()))
    }

    /// The same for JSON of some shape.
    pub fn json<'a, T: Deserialize<'a>>(&'a self, path: &str) -> Result<Option<T>, Stop> {
        let json = self.bytes(path)?.map(serde_json::from_slice).transpose();
        json.map_err(|_| Stop::Failed(Failure::of_stranger(200)))
    }
}

/// For what older registries do not tell, or not to everyone. An outage is still a failure.
pub(super) fn optional<T: Default>(result: Result<T, Stop>) -> Result<T, Stop> {
    match result {
        Err(Stop::Failed(Failure { reach: Reach::Request, .. })) => Ok(T::default()),
        other => other,
    }
}
