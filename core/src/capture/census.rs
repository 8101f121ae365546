//! What a capture holds besides calls, and what it lacks. There is one finding for each kind.

use std::collections::BTreeSet;
use std::net::SocketAddr;

use super::flow::Stamp;
use crate::finding::{Code, Finding};
use crate::limits::MAX_COUNTED_ITEMS;
use crate::text::{Count, Size, list_some};

/// Bytes that were lost in one way.
#[derive(Clone, Copy, Default)]
pub(super) struct Loss {
    places: u64,
    bytes: u64,
    first_frame: u64,
}

impl Loss {
    pub fn add(&mut self, bytes: u64, stamp: Stamp) {
        self.merge(Self { places: 1, bytes, first_frame: stamp.frame });
    }

    fn merge(&mut self, other: Self) {
        if other.bytes > 0 {
            if self.places == 0 || other.first_frame < self.first_frame {
                self.first_frame = other.first_frame;
            }
            self.places += other.places;
            self.bytes = self.bytes.saturating_add(other.bytes);
        }
    }
}

#[derive(Default)]
pub(super) struct Losses {
    /// Bytes in packets that are not in the capture.
    pub missing: Loss,
    /// Bytes that the snap length cut off.
    pub cut: Loss,
    /// Bytes of messages whose start or end is not in the capture.
    pub partial: Loss,
}

/// A count of connections, and the servers that they were made to.
#[derive(Default)]
struct Servers {
    connections: u64,
    addresses: BTreeSet<SocketAddr>,
}

impl Servers {
    fn add(&mut self, server: SocketAddr) {
        self.connections += 1;
        if self.addresses.len() < MAX_COUNTED_ITEMS {
            self.addresses.insert(server);
        }
    }

    fn describe(&self) -> String {
        format!("{} to {}", Count(self.connections, "connection"), list_some(self.addresses.iter()))
    }
}

#[derive(Default)]
pub(super) struct Census {
    kafka_connections: u64,
    losses: Losses,
    strays: u64,
    tls: Servers,
    other: Servers,
    /// The packets that were cut short, of any protocol.
    pub cut_packets: u64,
    pub unknown_link_type: Option<u16>,
}

impl Census {
    pub fn add_kafka(&mut self, losses: &Losses, strays: u64) {
        self.kafka_connections += 1;
        self.losses.missing.merge(losses.missing);
        self.losses.cut.merge(losses.cut);
        self.losses.partial.merge(losses.partial);
        self.strays += strays;
    }

    pub fn add_tls(&mut self, server: SocketAddr) {
        self.tls.add(server);
    }

    pub fn add_other(&mut self, server: SocketAddr) {
        self.other.add(server);
    }

    pub fn findings(&self, packets: u64) -> impl Iterator<Item = Finding> {
        [self.missing(), self.cut(), self.partial(), self.tls(), self.link(), self.nothing(packets)]
            .into_iter()
            .flatten()
    }

    /// Makes a finding about unread traffic an error if no Kafka traffic was read at all.
    fn unread(&self, finding: Finding) -> Finding {
        if self.kafka_connections > 0 { finding.downgraded() } else { finding }
    }

    fn missing(&self) -> Option<Finding> {
        let Loss { places: places @ 1.., bytes, first_frame } = self.losses.missing else {
            return None;
        };
        Some(Finding::error(
            Code::CaptureGap,
            format!(
                "The capture lacks {} of Kafka traffic, in {}; the first is before frame {first_frame}. The calls and batches there are left out.",
                Size(bytes),
                Count(places, "gap")
            ),
            "The capturing tool dropped packets. Give it a larger buffer and less to do: `tcpdump -B 65536 -w FILE port 9092`.",
        ).in_frame(first_frame))
    }

    fn cut(&self) -> Option<Finding> {
        let message = match self.losses.cut {
            Loss { places: places @ 1.., bytes, first_frame } => format!(
                "The snap length cut {} off {}, from frame {first_frame} on. The batches and errors there are left out.",
                Size(bytes),
                Count(places, "packet")
            ),
            _ if self.kafka_connections == 0
                && self.tls.connections == 0
                && self.cut_packets > 0 =>
            {
                format!(
                    "The snap length cut {} short, and no Kafka call can be made out.",
                    Count(self.cut_packets, "packet")
                )
            }
            _ => return None,
        };
        let frame = Some(self.losses.cut.first_frame).filter(|_| self.losses.cut.places > 0);
        let finding =
            Finding::error(Code::PacketsCut, message, "Capture whole packets: `tcpdump -s 0`.");
        Some(Finding { frame, ..finding })
    }

    fn partial(&self) -> Option<Finding> {
        let Loss { places, bytes, .. } = self.losses.partial;
        let parts = [
            (places > 0).then(|| {
                format!("{} of messages that start or end outside the capture", Size(bytes))
            }),
            (self.strays > 0).then(|| {
                format!("{} without a request in the capture", Count(self.strays, "response"))
            }),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        (!parts.is_empty()).then(|| {
            Finding::warning(
                Code::PartialMessage,
                format!("Left out: {}.", parts.join(", and ")),
                "That is normal where a capture starts or stops during a connection. To see everything, capture both directions, and start before the client does.",
            )
        })
    }

    fn tls(&self) -> Option<Finding> {
        (self.tls.connections > 0).then(|| {
            self.unread(Finding::error(
                Code::Tls,
                format!("TLS encrypts {}, so what was sent there cannot be read.", self.tls.describe()),
                "Capture on a PLAINTEXT listener, or behind the proxy that ends TLS. Or dump the records with kcat, as the README shows, or read the broker's segments.",
            ))
        })
    }

    fn link(&self) -> Option<Finding> {
        Some(self.unread(Finding::error(
            Code::BadCapture,
            format!("Packets of link type {} are not read.", self.unknown_link_type?),
            "Capture on an Ethernet or loopback interface, or with `-i any` on Linux.",
        )))
    }

    fn nothing(&self, packets: u64) -> Option<Finding> {
        let is_explained =
            self.tls.connections > 0 || self.unknown_link_type.is_some() || self.cut().is_some();
        (self.kafka_connections == 0 && !is_explained).then(|| {
            let holds = match self.other.connections {
                0 => "no TCP".into(),
                _ => self.other.describe(),
            };
            let finding = Finding::error(
                Code::NoKafkaTraffic,
                format!("The capture has {} with {holds}, and no Kafka call.", Count(packets, "packet")),
                "Check the interface and the port, and capture while a client is at work: `tcpdump -i any -w FILE port 9092`.",
            );
            if packets == 0 { finding.downgraded() } else { finding }
        })
    }
}
