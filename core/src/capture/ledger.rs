//! Keeps calls in the capture's order while some wait for their responses, in bounded memory.

use std::collections::{BTreeMap, BTreeSet};

use super::{Ends, Event};
use crate::limits::{MAX_HELD_BACK_SIZE, MAX_UNANSWERED_SIZE};

/// At least this many messages may wait, whatever their size.
const LEAST_WAITING: usize = 8;

/// A place in the order.
pub(super) type Ticket = u64;

#[derive(Default)]
pub(super) struct Ledger {
    next: Ticket,
    /// Requests and responses that are not paired yet, with their connection and size in memory.
    waiting: BTreeMap<Ticket, (Ends, usize)>,
    waiting_size: usize,
    /// The waiting messages that later events must not overtake.
    holding: BTreeSet<Ticket>,
    ready: BTreeMap<Ticket, (Event, usize)>,
    ready_size: usize,
}

impl Ledger {
    pub fn ticket(&mut self) -> Ticket {
        self.next += 1;
        self.next
    }

    pub fn wait(&mut self, ends: Ends, weight: usize, keeps_place: bool) -> Ticket {
        let ticket = self.ticket();
        self.waiting.insert(ticket, (ends, weight));
        self.waiting_size += weight;
        if keeps_place {
            self.holding.insert(ticket);
        }
        ticket
    }

    pub fn stop_waiting(&mut self, ticket: Ticket) {
        self.waiting_size -= self.waiting.remove(&ticket).map_or(0, |(_, weight)| weight);
        self.holding.remove(&ticket);
    }

    pub fn put(&mut self, ticket: Ticket, event: Event, weight: usize) {
        self.ready.insert(ticket, (event, weight));
        self.ready_size += weight;
    }

    /// The message that has waited longest, if too many wait.
    pub fn overdue(&self) -> Option<(Ticket, Ends)> {
        let is_full = self.waiting_size > MAX_UNANSWERED_SIZE && self.waiting.len() > LEAST_WAITING;
        let (&ticket, &(ends, _)) = self.waiting.first_key_value().filter(|_| is_full)?;
        Some((ticket, ends))
    }

    /// The next event in order. A slow call that holds back too much is moved to where it is
    /// answered.
    pub fn pop(&mut self) -> Option<Event> {
        let first = self.ready.first_entry()?;
        while self.holding.first().is_some_and(|holding| holding < first.key()) {
            if self.ready_size <= MAX_HELD_BACK_SIZE {
                return None;
            }
            self.holding.pop_first();
        }
        let (event, weight) = first.remove();
        self.ready_size -= weight;
        Some(event)
    }
}
