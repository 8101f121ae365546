//! Reads a capture packet by packet, and sorts them into connections.

use std::collections::{HashMap, VecDeque};
use std::io;

use super::connection::Connection;
use super::file::{Next, PacketFile};
use super::link::{UnknownLink, tcp_segment};
use super::{Ends, Event, Purpose, Shared};
use crate::limits::MAX_CONNECTIONS;
use crate::scan::ReadOptions;
use crate::source::Source;

/// The bytes of the file between two reports of progress.
const STEP_SIZE: u64 = 1 << 20;
/// A closed connection is kept until it has been quiet for this many packets, so that a late one
/// is not taken for a new connection.
const LINGER: u64 = 4096;

pub(super) struct Reader {
    file: PacketFile,
    connections: HashMap<Ends, Box<Connection>>,
    /// Closed connections, each with the frame from which it may be dropped.
    closed: VecDeque<(u64, Ends)>,
    pub shared: Shared,
    reported: u64,
    has_ended: bool,
}

impl Reader {
    pub fn new(source: Source, purpose: Purpose, options: ReadOptions) -> Self {
        Self {
            file: PacketFile::new(source),
            connections: HashMap::new(),
            closed: VecDeque::new(),
            shared: Shared::new(purpose, options),
            reported: 0,
            has_ended: false,
        }
    }

    pub fn position(&self) -> u64 {
        self.file.position
    }

    pub fn next(&mut self) -> io::Result<Option<Event>> {
        loop {
            let unreported = self.file.position - self.reported;
            if unreported >= STEP_SIZE || self.has_ended && unreported > 0 {
                self.reported = self.file.position;
                return Ok(Some(Event::Progress {
                    bytes: self.reported,
                    packets: self.file.packets,
                }));
            }
            let event = self.shared.ledger.pop();
            if event.is_some() || self.has_ended {
                return Ok(event);
            }
            self.read_packet()?;
            self.make_room();
        }
    }

    fn read_packet(&mut self) -> io::Result<()> {
        let packet = match self.file.next()? {
            Next::Packet(packet) => packet,
            Next::Other | Next::Numbered => return Ok(()),
            Next::End(finding) => {
                self.finish_quiet_since(u64::MAX);
                let is_unread = finding.is_some() && self.file.packets == 0;
                let census = std::mem::take(&mut self.shared.census);
                let summary = census.findings(self.file.packets).filter(|_| !is_unread);
                finding.into_iter().chain(summary).for_each(|finding| self.shared.report(finding));
                self.has_ended = true;
                return Ok(());
            }
        };
        self.shared.census.cut_packets += u64::from(packet.cut > 0);
        let segment = match tcp_segment(&packet) {
            Ok(Some(segment)) => segment,
            Ok(None) => return Ok(()),
            Err(UnknownLink) => {
                self.shared.census.unknown_link_type = Some(packet.link_type);
                return Ok(());
            }
        };
        let sender = usize::from(segment.from > segment.to);
        let ends =
            if sender == 0 { [segment.from, segment.to] } else { [segment.to, segment.from] };
        let connection =
            self.connections.entry(ends).or_insert_with(|| Box::new(Connection::new(ends)));
        if connection.is_replaced_by(&segment, sender) {
            std::mem::replace(&mut **connection, Connection::new(ends)).finish(&mut self.shared);
        }
        let was_closed = connection.is_closed();
        connection.push(&segment, sender, packet.frame, packet.time, &mut self.shared);
        if connection.is_closed() && !was_closed {
            self.closed.push_back((packet.frame + LINGER, ends));
        }
        Ok(())
    }

    fn make_room(&mut self) {
        let frame = self.file.packets;
        while let Some((_, ends)) = self.closed.pop_front_if(|(due, _)| *due <= frame) {
            match self.connections.get(&ends).filter(|it| it.is_closed()) {
                Some(it) if it.last_frame + LINGER > frame => {
                    self.closed.push_back((frame + LINGER, ends))
                }
                Some(_) => self.finish(ends),
                None => {}
            }
        }
        if self.connections.len() > MAX_CONNECTIONS {
            let mut frames: Vec<_> = self.connections.values().map(|it| it.last_frame).collect();
            self.finish_quiet_since(*frames.select_nth_unstable(MAX_CONNECTIONS / 2).1);
        }
        while let Some((ticket, ends)) = self.shared.ledger.overdue() {
            self.shared.ledger.stop_waiting(ticket);
            if let Some(connection) = self.connections.get_mut(&ends) {
                connection.give_up(ticket, &mut self.shared);
            }
        }
    }

    fn finish_quiet_since(&mut self, frame: u64) {
        let all = self.connections.iter().map(|(ends, connection)| (connection.last_frame, *ends));
        let mut quiet: Vec<_> = all.filter(|(last_frame, _)| *last_frame <= frame).collect();
        quiet.sort_unstable();
        quiet.into_iter().for_each(|(_, ends)| self.finish(ends));
    }

    fn finish(&mut self, ends: Ends) {
        if let Some(connection) = self.connections.remove(&ends) {
            connection.finish(&mut self.shared);
        }
    }
}
