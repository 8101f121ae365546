//! Packet captures: from pcap and pcapng to Kafka's calls.
//!
//! ```text
//! file -> link -> flow -> framer, search -> conversation -> pairing -> ledger -> events
//! packets  TCP    bytes   messages          is it Kafka?    calls      in order
//! ```

mod body;
mod census;
mod connection;
mod conversation;
mod events;
mod exchange;
mod file;
mod flow;
mod ledger;
mod link;
mod lone;
mod lone_packet;
mod pairing;
mod reader;
mod search;
mod sets;
mod sniff;
mod splitter;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

pub(crate) use body::{Part, Place};
pub(crate) use events::events;
pub(crate) use exchange::{CapturedMessage, Exchange};
pub use file::is_capture;
pub(crate) use lone::lone_calls;
pub(crate) use lone_packet::{capture_of, lone_packet};
pub(crate) use sets::{record_sets, sets_of};

use crate::finding::Finding;
use crate::limits::{DEFAULT_MAX_BATCH_SIZE, MAX_PARTITIONS_IN_MESSAGE};
use crate::protocol::Direction;
use crate::scan::ReadOptions;

/// The int32 before each message.
pub(crate) const SIZE_FIELD: usize = 4;

/// What reading a capture comes upon.
pub(crate) enum Event {
    Exchange(Box<Exchange>),
    Finding(Finding),
    /// How much has been read. Keeps the work for one event bounded.
    Progress {
        bytes: u64,
        packets: u64,
    },
}

/// Decides the order of calls, and which of their bytes are kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// In the order of the messages that hold records, with the bytes of those.
    Records,
    /// In the order of the requests, without bytes.
    Requests,
    /// Likewise, with the bytes of the messages that this frame completes.
    Frame(u64),
}

/// A connection's two addresses, the lower first.
type Ends = [SocketAddr; 2];

/// What all connections of a capture add to.
struct Shared {
    purpose: Purpose,
    max_message_size: usize,
    ledger: ledger::Ledger,
    census: census::Census,
    topic_names: HashMap<[u8; 16], Arc<str>>,
}

impl Shared {
    fn new(purpose: Purpose, options: ReadOptions) -> Self {
        Self {
            purpose,
            max_message_size: options.batch_size_limit().max(DEFAULT_MAX_BATCH_SIZE),
            ledger: Default::default(),
            census: Default::default(),
            topic_names: HashMap::new(),
        }
    }

    fn report(&mut self, finding: Finding) {
        let (ticket, weight) = (self.ledger.ticket(), 2 * size_of::<Finding>());
        self.ledger.put(ticket, Event::Finding(finding), weight);
    }

    /// Reads a message's body, learns from it, and drops its bytes unless they are wanted.
    fn read(
        &mut self,
        message: &mut CapturedMessage,
        direction: Direction,
        key: i16,
        version: i16,
    ) {
        if let Some(finding) = message.read(direction, key, version) {
            self.report(finding);
        }
        for part in &message.body.parts {
            if let (Some(id), Some(name)) = (part.topic_id, &part.topic)
                && !name.is_empty()
                && self.topic_names.len() < MAX_PARTITIONS_IN_MESSAGE
            {
                self.topic_names.insert(id, name.clone());
            }
        }
        let is_wanted = match self.purpose {
            Purpose::Records => message.body.has_records(),
            Purpose::Requests => false,
            Purpose::Frame(frame) => message.stamp.frame == frame,
        };
        if !is_wanted {
            message.bytes = Default::default();
        }
    }
}

/// The size of the message that starts with `head`, with its size field.
#[inline]
fn message_size(head: &[u8]) -> Option<usize> {
    usize::try_from(i32::from_be_bytes(*head.first_chunk()?)).ok().map(|size| size + SIZE_FIELD)
}
