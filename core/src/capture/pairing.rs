//! Pairs one connection's responses with its requests. A broker answers in order.

use std::collections::VecDeque;
use std::sync::Arc;

use super::exchange::{CapturedMessage, Exchange, Peers};
use super::ledger::Ticket;
use super::{Ends, Event, Purpose, SIZE_FIELD, Shared, sniff};
use crate::limits::MAX_UNANSWERED_CALLS;
use crate::protocol::{Api, Direction, RequestHeader};

pub(super) struct Pairing {
    ends: Ends,
    peers: Arc<Peers>,
    unanswered: VecDeque<(Ticket, Box<Exchange>)>,
    /// Responses whose request is missing, or comes later in the capture.
    unclaimed: VecDeque<Unclaimed>,
    client_id: Option<Arc<str>>,
    /// The API and version with which records were last fetched.
    fetch_call: Option<(i16, i16)>,
    /// Whether any call has been recognised.
    pub has_calls: bool,
    is_counted: bool,
    /// Responses that nothing could be made of.
    pub strays: u64,
}

struct Unclaimed {
    ticket: Ticket,
    correlation_id: i32,
    message: CapturedMessage,
}

impl Pairing {
    pub fn new(ends: Ends, client: usize) -> Self {
        let name = format!("{} -> {}", ends[client], ends[1 - client]).into();
        Self {
            ends,
            peers: Arc::new(Peers { client: ends[client], name }),
            unanswered: VecDeque::new(),
            unclaimed: VecDeque::new(),
            client_id: None,
            fetch_call: None,
            has_calls: false,
            is_counted: false,
            strays: 0,
        }
    }

    pub fn name(&self) -> &str {
        &self.peers.name
    }

    /// The API and version of the request that a response would answer. Ids nearly always rise.
    pub fn call_awaiting(&self, response: &[u8]) -> Option<(i16, i16)> {
        let id = sniff::int32(response, SIZE_FIELD)?;
        let found = self.unanswered.binary_search_by_key(&id, |(_, call)| call.correlation_id);
        let (_, call) = self.unanswered.get(found.unwrap_or(0))?;
        (call.correlation_id == id).then_some((call.api_key, call.api_version))
    }

    pub fn request(&mut self, mut message: CapturedMessage, shared: &mut Shared) {
        let head = message.intact();
        let (Some((key, version)), Some(id)) = (sniff::call_of(head), sniff::int32(head, 8)) else {
            return;
        };
        // Where the header is cut, the client is taken to keep its name.
        if let Ok(RequestHeader { client_id, .. }) = RequestHeader::read(&head[SIZE_FIELD..])
            && client_id != self.client_id.as_deref().map(str::as_bytes)
        {
            self.client_id = client_id.map(|name| String::from_utf8_lossy(name).into());
        }
        if matches!(key, Api::FETCH | Api::SHARE_FETCH) {
            self.fetch_call = Some((key, version));
        }
        shared.read(&mut message, Direction::Request, key, version);
        let (stamp, weight, has_no_response) =
            (message.stamp, message.weight(), message.body.acks == Some(0));
        let mut call = self.exchange(key, version, id);
        call.request = Some(message);
        let keeps_place = shared.purpose != Purpose::Records || key == Api::PRODUCE;
        let ticket = shared.ledger.wait(self.ends, weight, keeps_place);
        if has_no_response {
            return deliver(ticket, call, shared);
        }
        self.unanswered.push_back((ticket, call));
        let is_answer =
            |it: &Unclaimed| it.correlation_id == id && !stamp.answers(it.message.stamp);
        if let Some(index) = self.unclaimed.iter().position(is_answer) {
            (0..index).for_each(|_| self.give_up_response(shared));
            if let Some(Unclaimed { ticket, message, .. }) = self.unclaimed.pop_front() {
                shared.ledger.stop_waiting(ticket);
                self.answer(self.unanswered.len() - 1, message, ticket, shared);
            }
        } else if self.unanswered.len() > MAX_UNANSWERED_CALLS {
            self.give_up_request(shared);
        }
    }

    pub fn response(&mut self, message: CapturedMessage, shared: &mut Shared) {
        let Some(correlation_id) = sniff::int32(message.intact(), SIZE_FIELD) else { return };
        let index = self.unanswered.iter().position(|(_, it)| it.correlation_id == correlation_id);
        if let Some(index) = index {
            while !self.unclaimed.is_empty() {
                self.give_up_response(shared);
            }
            return self.answer(index, message, shared.ledger.ticket(), shared);
        }
        // The version is settled later, when the client's next fetch may have told it.
        let call = sniff::fetch_call(message.intact(), self.fetch_call);
        self.fetch_call = self.fetch_call.or(call);
        self.has_calls |= call.is_some();
        let keeps_place = call.is_some() && shared.purpose == Purpose::Records;
        let ticket = shared.ledger.wait(self.ends, message.weight(), keeps_place);
        self.unclaimed.push_back(Unclaimed { ticket, correlation_id, message });
        if self.unclaimed.len() > MAX_UNANSWERED_CALLS {
            self.give_up_response(shared);
        }
    }

    /// Stops waiting for the other half of every message up to `ticket`.
    pub fn give_up(&mut self, ticket: Ticket, shared: &mut Shared) {
        while self.unanswered.front().is_some_and(|(first, _)| *first <= ticket) {
            self.give_up_request(shared);
        }
        while self.unclaimed.front().is_some_and(|first| first.ticket <= ticket) {
            self.give_up_response(shared);
        }
    }

    fn exchange(&mut self, api_key: i16, api_version: i16, correlation_id: i32) -> Box<Exchange> {
        self.has_calls = true;
        Box::new(Exchange {
            peers: self.peers.clone(),
            is_first: !std::mem::replace(&mut self.is_counted, true),
            api_key,
            api_version,
            correlation_id,
            client_id: self.client_id.clone(),
            request: None,
            response: None,
        })
    }

    /// The requests before the one at `index` will get no answer now.
    fn answer(
        &mut self,
        index: usize,
        mut message: CapturedMessage,
        arrival: Ticket,
        shared: &mut Shared,
    ) {
        (0..index).for_each(|_| self.give_up_request(shared));
        let Some((mut ticket, mut call)) = self.unanswered.pop_front() else { return };
        shared.read(&mut message, Direction::Response, call.api_key, call.api_version);
        call.response = Some(message);
        if shared.purpose == Purpose::Records && call.api_key != Api::PRODUCE {
            shared.ledger.stop_waiting(std::mem::replace(&mut ticket, arrival));
        }
        deliver(ticket, call, shared);
    }

    fn give_up_request(&mut self, shared: &mut Shared) {
        if let Some((ticket, call)) = self.unanswered.pop_front() {
            deliver(ticket, call, shared);
        }
    }

    fn give_up_response(&mut self, shared: &mut Shared) {
        let Some(Unclaimed { ticket, correlation_id, mut message }) = self.unclaimed.pop_front()
        else {
            return;
        };
        let Some((key, version)) = sniff::fetch_call(message.intact(), self.fetch_call) else {
            self.strays += 1;
            return shared.ledger.stop_waiting(ticket);
        };
        shared.read(&mut message, Direction::Response, key, version);
        let mut call = self.exchange(key, version, correlation_id);
        call.response = Some(message);
        deliver(ticket, call, shared);
    }
}

fn deliver(ticket: Ticket, call: Box<Exchange>, shared: &mut Shared) {
    let weight = call.messages().map(CapturedMessage::weight).sum();
    shared.ledger.stop_waiting(ticket);
    shared.ledger.put(ticket, Event::Exchange(call), weight);
}
