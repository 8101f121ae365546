//! One TCP connection: segments in, calls out.

use super::conversation::{Conversation, Side};
use super::flow::{Flow, Run, Stamp};
use super::ledger::Ticket;
use super::link::TcpSegment;
use super::splitter::Splitter;
use super::{Ends, Shared, sniff};
use crate::limits::MAX_SEARCHED_SIZE;

/// After this many packets that start like TLS, and no call, a connection is not searched further.
const SURELY_TLS: u64 = 4;

pub(super) struct Connection {
    flows: [Flow; 2],
    framers: [Splitter; 2],
    conversation: Conversation,
    has_ended: [bool; 2],
    tls_packets: u64,
    bytes: u64,
    pub last_frame: u64,
}

impl Connection {
    pub fn new(ends: Ends) -> Self {
        Self {
            flows: Default::default(),
            framers: Default::default(),
            conversation: Conversation::new(ends),
            has_ended: [false; 2],
            tls_packets: 0,
            bytes: 0,
            last_frame: 0,
        }
    }

    pub fn is_closed(&self) -> bool {
        self.has_ended == [true; 2]
    }

    /// Whether `segment` opens another connection between the same ports.
    pub fn is_replaced_by(&self, segment: &TcpSegment<'_>, sender: usize) -> bool {
        let first = segment.tcp.sequence_number().wrapping_add(1);
        segment.tcp.syn() && self.flows[sender].first().is_some_and(|known| known != first)
    }

    /// `sender` is the index of the segment's source among the ends.
    pub fn push(
        &mut self,
        segment: &TcpSegment<'_>,
        sender: usize,
        frame: u64,
        time: i64,
        shared: &mut Shared,
    ) {
        let tcp = &segment.tcp;
        let sequence = tcp.sequence_number().wrapping_add(tcp.syn().into());
        let stamp = Stamp { frame, time, sequence, acknowledged: tcp.acknowledgment_number() };
        self.last_frame = frame;
        self.has_ended[sender] |= tcp.fin();
        if tcp.rst() {
            self.has_ended = [true; 2];
            return;
        }
        if tcp.syn() && self.flows[sender].first().is_none() {
            self.conversation.set_client(if tcp.ack() { 1 - sender } else { sender });
            self.flows[sender].start_at(sequence);
            self.framers[sender] = Splitter::at_start();
        }
        if tcp.ack() {
            self.flows[1 - sender].acknowledge(stamp.acknowledged);
        }
        if !self.conversation.is_kafka() {
            self.tls_packets += u64::from(sniff::is_tls(tcp.payload()));
            self.bytes += tcp.payload().len() as u64;
            if self.tls_packets >= SURELY_TLS || self.bytes > 2 * MAX_SEARCHED_SIZE as u64 {
                return;
            }
        }
        let mut side = Side { conversation: &mut self.conversation, index: sender, shared };
        let (flow, splitter) = (&mut self.flows[sender], &mut self.framers[sender]);
        if !tcp.payload().is_empty() && flow.rewind(sequence) {
            *splitter = Splitter::default();
        }
        let take = &mut |run: Run<'_>, stamp| splitter.push(run, stamp, &mut side);
        flow.push(tcp.payload(), segment.cut, stamp, take);
        if matches!(splitter, Splitter::InStep(_)) {
            flow.settle();
        }
    }

    pub fn give_up(&mut self, ticket: Ticket, shared: &mut Shared) {
        if let Some(pairing) = self.conversation.pairing() {
            pairing.give_up(ticket, shared);
        }
    }

    /// Makes what it can of all that is still waiting.
    pub fn finish(mut self, shared: &mut Shared) {
        // Requests first, so that a search among the responses knows what to look for.
        let client = usize::from(self.conversation.is_client(1));
        for index in [client, 1 - client] {
            let mut side = Side { conversation: &mut self.conversation, index, shared };
            let splitter = &mut self.framers[index];
            self.flows[index].finish(&mut |run, stamp| splitter.push(run, stamp, &mut side));
            splitter.finish(&mut side);
        }
        self.give_up(Ticket::MAX, shared);
        if self.conversation.is_kafka() {
            let strays = self.conversation.pairing().map_or(0, |pairing| pairing.strays);
            shared.census.add_kafka(&self.conversation.losses, strays);
        } else if self.tls_packets > 0 {
            shared.census.add_tls(self.conversation.server());
        } else {
            shared.census.add_other(self.conversation.server());
        }
    }
}
