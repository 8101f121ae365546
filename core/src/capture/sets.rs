//! The record sets of a capture's calls.

use std::collections::BTreeMap;

use super::exchange::Exchange;
use super::{Event, Part};
use crate::message_spec::uuid_text;
use crate::protocol::{Api, KafkaError};
use crate::scan::{Found, Numbering, RecordSet, Stream};
use crate::source::{Call, Origin};

/// Positions in a set count from the start of its message.
pub(crate) fn record_sets(events: Stream<Event>, file: Option<String>) -> Stream<Found> {
    if !cfg!(feature = "complete") {
        unimplemented!("record sets need the feature `complete`");
    }
    Box::new(events.flat_map(move |event| match event {
        Ok(Event::Exchange(call)) => {
            sets_of(&call, &file).map(Found::Set).chain(ended_by(&call)).map(Ok).collect()
        }
        Ok(Event::Finding(finding)) => vec![Ok(Found::Finding(finding))],
        Ok(Event::Progress { bytes, .. }) => vec![Ok(Found::Progress(bytes))],
        Err(error) => vec![Err(error)],
    }))
}

/// A producer never sees its markers, but an EndTxn that the coordinator accepts settles them.
fn ended_by(exchange: &Exchange) -> Option<Found> {
    let (request, response) = (&exchange.request.as_ref()?.body, &exchange.response.as_ref()?);
    let is_accepted = exchange.api_key == Api::END_TXN
        && response.is_whole
        && response.body.end.is_ok()
        && exchange.answered().iter().all(|part| part.error == 0);
    is_accepted.then_some(Found::EndedTransaction(request.producer_id?, request.is_commit?))
}

pub(crate) fn sets_of(
    exchange: &Exchange,
    file: &Option<String>,
) -> impl Iterator<Item = RecordSet> {
    let (api, message) = match exchange.api_key {
        Api::PRODUCE => ("produce", exchange.request.as_ref()),
        Api::FETCH => ("fetch", exchange.response.as_ref()),
        Api::SHARE_FETCH => ("share_fetch", exchange.response.as_ref()),
        _ => ("", None),
    };
    let is_produce = exchange.api_key == Api::PRODUCE;
    let accepted = exchange.answered().iter().filter(|part| is_produce && part.error == 0);
    let base_offsets: BTreeMap<_, _> =
        accepted.filter_map(|part| Some((part.place(), part.offset?))).collect();
    let refused = exchange.answered().iter().filter(|part| is_produce && part.error != 0);
    let name = |code| KafkaError::from_code(code).map_or("UNKNOWN_SERVER_ERROR", |it| it.name);
    let refusals: BTreeMap<_, _> = refused.map(|part| (part.place(), name(part.error))).collect();
    let numbering = move |part: &Part| match is_produce {
        true => {
            base_offsets.get(&part.place()).map_or(Numbering::Unknown, |&at| Numbering::From(at))
        }
        false => Numbering::Fetched,
    };
    let parts = message.into_iter().flat_map(|it| it.body.parts.iter().map(move |part| (it, part)));
    parts.filter_map(move |(message, part)| {
        let span = part.records.clone()?;
        let is_captured = message.position.is_none();
        let call = Call {
            api,
            api_version: exchange.api_version,
            client_id: exchange.client_id.clone(),
            correlation_id: Some(exchange.correlation_id).filter(|&id| is_captured || id != -1),
            topic_id: part.topic_id.map(uuid_text),
            connection: is_captured.then(|| exchange.peers.name.clone()),
            frame: is_captured.then_some(message.stamp.frame),
            time: is_captured.then(|| message.stamp.milliseconds()),
            refusal: refusals.get(&part.place()).copied(),
        };
        let origin = Origin {
            file: file.clone(),
            topic: part.topic.as_deref().map(String::from),
            partition: part.partition,
            call: Some(Box::new(call)),
            ..Origin::default()
        };
        let set = RecordSet::new(
            origin,
            message.position.unwrap_or(0) + span.start as u64,
            message.slice(&span),
            numbering(part),
        );
        Some(RecordSet { has_holes: !message.is_whole, ..set })
    })
}
