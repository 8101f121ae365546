//! What is known about one connection: who the client is, and whether it speaks Kafka at all.

use super::census::Losses;
use super::exchange::CapturedMessage;
use super::flow::Stamp;
use super::pairing::Pairing;
use super::{Ends, Shared, message_size, sniff};
use crate::finding::{Code, Finding};
use crate::protocol::{Api, Direction};

/// Until a connection has proved to be Kafka's, no larger response is buffered.
const MAX_FIRST_RESPONSE: usize = 1 << 20;
/// No API has had, or will soon have, more versions.
const MAX_VERSION: i16 = 100;

pub(super) struct Conversation {
    ends: Ends,
    /// The index of the client in `ends`, and its calls.
    client: Option<(usize, Pairing)>,
    /// After SaslHandshake v0, both sides send tokens that have a size and no header.
    is_authenticating: bool,
    pub losses: Losses,
}

/// A conversation, as one of its ends takes part in it.
pub(super) struct Side<'a> {
    pub conversation: &'a mut Conversation,
    pub index: usize,
    pub shared: &'a mut Shared,
}

impl Conversation {
    pub fn new(ends: Ends) -> Self {
        Self { ends, client: None, is_authenticating: false, losses: Losses::default() }
    }

    pub fn set_client(&mut self, index: usize) {
        self.client.get_or_insert_with(|| (index, Pairing::new(self.ends, index)));
    }

    pub fn pairing(&mut self) -> Option<&mut Pairing> {
        self.client.as_mut().map(|(_, pairing)| pairing)
    }

    pub fn is_client(&self, index: usize) -> bool {
        self.client.as_ref().is_some_and(|(client, _)| *client == index)
    }

    pub fn is_kafka(&self) -> bool {
        self.client.as_ref().is_some_and(|(_, pairing)| pairing.has_calls)
    }

    /// Without a handshake, it is taken to be the end with the lower port.
    pub fn server(&self) -> std::net::SocketAddr {
        let lower = usize::from(self.ends[1].port() < self.ends[0].port());
        self.ends[self.client.as_ref().map_or(lower, |(client, _)| 1 - client)]
    }
}

impl Side<'_> {
    pub fn losses(&mut self) -> &mut Losses {
        &mut self.conversation.losses
    }

    fn may_send(&self, direction: Direction) -> bool {
        let client = self.conversation.client.as_ref();
        client
            .is_none_or(|(client, _)| (*client == self.index) == (direction == Direction::Request))
    }

    fn call_awaiting(&self, response: &[u8]) -> Option<(i16, i16)> {
        let (client, pairing) = self.conversation.client.as_ref()?;
        pairing.call_awaiting(response).filter(|_| *client != self.index)
    }

    /// Whether what may be a request is one, though its body cannot be checked.
    fn is_surely_header(&self, request: &[u8]) -> bool {
        sniff::is_named(request) == Some(true)
            && (self.conversation.client.is_some() || !sniff::may_be_response(request))
    }

    /// Whether `head` can start the message that follows another.
    pub fn may_follow(&self, head: &[u8]) -> bool {
        let Some(size) = message_size(head).filter(|&size| size <= self.shared.max_message_size)
        else {
            return false;
        };
        match (self.may_send(Direction::Request), self.conversation.is_kafka()) {
            _ if self.conversation.is_authenticating => true,
            (true, false) => sniff::may_be_request(head),
            // Vendors have APIs of their own.
            (true, true) => {
                let is_call = |(key, version)| key >= 0 && (0..MAX_VERSION).contains(&version);
                size >= 12 && sniff::call_of(head).is_none_or(is_call)
            }
            (false, is_kafka) => size >= 8 && (is_kafka || size <= MAX_FIRST_RESPONSE),
        }
    }

    /// Whether `head` may start a message, when nothing says that one starts there.
    pub fn may_start(&self, head: &[u8], starts_packet: bool) -> bool {
        let is_request = self.may_send(Direction::Request)
            && (starts_packet || sniff::is_named(head) != Some(false))
            && sniff::may_be_request(head);
        is_request
            || self.call_awaiting(head).is_some()
            || starts_packet
                && self.may_send(Direction::Response)
                && sniff::may_be_fetch_response(head)
    }

    /// Whether those bytes are a message indeed, which tells who the client is.
    pub fn recognise(&mut self, message: &[u8], starts_packet: bool) -> bool {
        let is_named = sniff::is_named(message) == Some(true);
        let is_request = self.may_send(Direction::Request)
            && (starts_packet || is_named)
            && sniff::may_be_request(message)
            && sniff::call_of(message)
                .and_then(|call| sniff::fits(message, Direction::Request, call))
                .unwrap_or(starts_packet && self.is_surely_header(message));
        if is_request {
            self.conversation.set_client(self.index);
            return true;
        }
        let is_response = match self.call_awaiting(message) {
            Some(call) => sniff::fits(message, Direction::Response, call).unwrap_or(starts_packet),
            None => {
                self.may_send(Direction::Response) && sniff::fetch_call(message, None).is_some()
            }
        };
        if is_response {
            self.conversation.set_client(1 - self.index);
        }
        is_response
    }

    /// The same for the start of a packet, where the rest of the message is lost.
    pub fn recognise_start(&mut self, start: &[u8]) -> bool {
        let is_request = self.may_send(Direction::Request)
            && self.is_surely_header(start)
            && sniff::may_be_request(start);
        if is_request {
            self.conversation.set_client(self.index);
        }
        is_request || self.call_awaiting(start).is_some()
    }

    /// Takes the next message. Returns false if that is none, so that the stream is out of step.
    pub fn hear(&mut self, message: CapturedMessage) -> bool {
        let (is_request, head) = (self.may_send(Direction::Request), message.intact());
        let call = sniff::call_of(head);
        let fits = || call.and_then(|call| sniff::fits(head, Direction::Request, call));
        if self.conversation.is_authenticating {
            // A token holds credentials, and must not be shown as a header.
            let is_token = match is_request {
                true => !sniff::may_be_request(head) || message.is_whole && fits() == Some(false),
                false => self.call_awaiting(head).is_none(),
            };
            if is_token {
                return true;
            }
        }
        if is_request {
            // ZooKeeper's first message, for one, passes for a Produce without a client id.
            let is_sure = self.conversation.is_kafka()
                || sniff::may_be_request(head)
                    && (sniff::is_named(head) == Some(true) || fits() == Some(true));
            if !is_sure {
                return false;
            }
            self.conversation.is_authenticating = call == Some((Api::SASL_HANDSHAKE, 0));
        }
        match self.conversation.pairing() {
            Some(pairing) if is_request => pairing.request(message, self.shared),
            Some(pairing) => pairing.response(message, self.shared),
            None => {}
        }
        true
    }

    /// Reports that what follows a message is none.
    pub fn lose_step(&mut self, stamp: Stamp) {
        let sender = if self.may_send(Direction::Request) { "client" } else { "broker" };
        if let Some(pairing) = self.conversation.pairing().filter(|pairing| pairing.has_calls) {
            let (name, frame) = (pairing.name(), stamp.frame);
            self.shared.report(Finding::error(
                Code::BadMessage,
                format!("On {name}, the {sender} sends bytes in frame {frame} that start no message, or one over the size limit. Reading goes on at the next message."),
                "The size before them is wrong: look at the sender, and at any proxy on the way.",
            ));
        }
    }
}
