//! Takes captures apart into TCP segments, and writes those in any format.

use recordscope_core::finding::Finding;
use recordscope_core::log::Log;
use recordscope_core::ops::records::RecordLines;
use recordscope_core::ops::requests::{RequestOptions, requests};
use recordscope_core::scan::{Filter, Sequential};
use recordscope_core::source::{Origin, Segment, Source};
use serde_json::Value;

use crate::support::*;

pub const FIN: u8 = 0x01;
pub const SYN: u8 = 0x02;
pub const ACK: u8 = 0x10;
pub const BROKER: u16 = 22592;

#[derive(Clone, Debug)]
pub struct Tcp {
    pub microseconds: u64,
    pub ports: [u16; 2],
    pub sequence: u32,
    pub acknowledged: u32,
    pub flags: u8,
    pub payload: Vec<u8>,
}

impl Tcp {
    /// The part of it that carries `range` of the payload.
    pub fn part(&self, range: std::ops::Range<usize>) -> Self {
        let flags = if range.end < self.payload.len() { self.flags & !FIN } else { self.flags };
        let sequence = self.sequence.wrapping_add(range.start as u32);
        Self { sequence, flags, payload: self.payload[range].into(), ..self.clone() }
    }
}

/// The segments of a little-endian pcap of IPv4 over Ethernet, in microseconds.
pub fn segments(name: &str) -> Vec<Tcp> {
    let file = std::fs::read(data(&format!("captures/{name}.pcap"))).unwrap();
    assert_eq!((&file[..4], file[20]), (&[0xd4, 0xc3, 0xb2, 0xa1][..], 1), "{name}");
    let (mut rest, mut segments) = (&file[24..], Vec::new());
    while !rest.is_empty() {
        let field = |at: usize| u32::from_le_bytes(rest[at..at + 4].try_into().unwrap());
        let (packet, after) = rest[16..].split_at(field(8) as usize);
        let tcp = &packet[34..];
        let number = |at: usize| u32::from_be_bytes(tcp[at..at + 4].try_into().unwrap());
        segments.push(Tcp {
            microseconds: u64::from(field(0)) * 1_000_000 + u64::from(field(4)),
            ports: [(number(0) >> 16) as u16, number(0) as u16],
            sequence: number(4),
            acknowledged: number(8),
            flags: tcp[13],
            payload: tcp[usize::from(tcp[12] >> 4) * 4..].into(),
        });
        rest = after;
    }
    segments
}

/// One connection, with its handshake. Each item is whether the client sends, and what.
pub fn connection(port: u16, messages: &[(bool, Vec<u8>)]) -> Vec<Tcp> {
    let mut next = [u32::MAX - 40, 7000];
    let opening = [(true, SYN, &[][..]), (false, SYN | ACK, &[])];
    let sent = messages
        .iter()
        .flat_map(|(is_client, bytes)| bytes.chunks(60_000).map(|chunk| (*is_client, ACK, chunk)));
    let segment = |((is_client, flags, payload), index): ((bool, u8, &[u8]), u64)| {
        let side = usize::from(!is_client);
        let (sequence, acknowledged) = (next[side], next[1 - side]);
        next[side] = sequence.wrapping_add(payload.len() as u32 + u32::from(flags & SYN != 0));
        let ports = if is_client { [port, BROKER] } else { [BROKER, port] };
        let microseconds = FIRST_TIME as u64 * 1000 + index * 1500;
        Tcp { microseconds, ports, sequence, acknowledged, flags, payload: payload.into() }
    };
    opening.into_iter().chain(sent).zip(0..).map(segment).collect()
}

pub fn sized(parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(body.len() as u32).to_be_bytes()[..], &body].concat()
}

/// From the client `test`, in a version that is not flexible.
pub fn request(key: i16, version: i16, id: i32, body: &[u8]) -> (bool, Vec<u8>) {
    let header = [&key.to_be_bytes()[..], &version.to_be_bytes(), &id.to_be_bytes(), b"\0\x04test"];
    (true, sized(&[&header.concat(), body]))
}

pub fn response(id: i32, body: &[u8]) -> (bool, Vec<u8>) {
    (false, sized(&[&id.to_be_bytes(), body]))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Ethernet,
    Vlan,
    TwoVlans,
    Vxlan,
    Geneve,
    Loopback,
    Raw,
    Cooked,
    CookedV2,
}

#[derive(Clone, Copy, Debug)]
pub enum Container {
    Pcap,
    PcapNanoseconds,
    Pcapng,
    PcapngNanoseconds,
    /// With the packet block that came before the enhanced one.
    PcapngObsolete,
}

#[derive(Clone, Copy, Debug)]
pub struct Wrapping {
    pub link: Link,
    pub container: Container,
    pub is_ipv6: bool,
    pub is_big_endian: bool,
    pub snap_length: usize,
}

pub const PLAIN: Wrapping = Wrapping {
    link: Link::Ethernet,
    container: Container::Pcap,
    is_ipv6: false,
    is_big_endian: false,
    snap_length: 1 << 18,
};

fn ipv4(protocol: u8, payload: &[u8]) -> Vec<u8> {
    let length = (20 + payload.len() as u16).to_be_bytes();
    let addresses = [127, 0, 0, 1, 127, 0, 0, 1];
    [&[0x45, 0][..], &length, &[0, 0, 0x40, 0, 64, protocol, 0, 0], &addresses, payload].concat()
}

impl Wrapping {
    fn packet(&self, segment: &Tcp) -> Vec<u8> {
        let tcp = [
            &segment.ports.map(u16::to_be_bytes).concat()[..],
            &segment.sequence.to_be_bytes(),
            &segment.acknowledged.to_be_bytes(),
            &[0x50, segment.flags, 0xff, 0xff, 0, 0, 0, 0],
            &segment.payload,
        ]
        .concat();
        let (kind, ip): (&[u8], _) = if self.is_ipv6 {
            let (length, host) = ((tcp.len() as u16).to_be_bytes(), 1u128.to_be_bytes());
            (&[0x86, 0xdd], [&[0x60, 0, 0, 0][..], &length, &[6, 64], &host, &host, &tcp].concat())
        } else {
            (&[0x08, 0], ipv4(6, &tcp))
        };
        let ethernet = |tags: &[u8]| {
            let mut frame = [&[0; 12], tags, kind, &ip].concat();
            // Padding, which is not payload.
            frame.resize(frame.len().max(60), 0xee);
            frame
        };
        let tunnel = |port: u16, header: &[u8]| {
            let inner = [header, &ethernet(&[])].concat();
            let udp = [50_000, port, 8 + inner.len() as u16, 0].map(u16::to_be_bytes).concat();
            [&[0; 12][..], &[0x08, 0], &ipv4(17, &[udp, inner].concat())].concat()
        };
        match self.link {
            Link::Ethernet => ethernet(&[]),
            Link::Vlan => ethernet(&[0x81, 0, 0, 5]),
            Link::TwoVlans => ethernet(&[0x88, 0xa8, 0, 4, 0x81, 0, 0, 5]),
            Link::Vxlan => tunnel(4789, &[8, 0, 0, 0, 0, 0, 1, 0]),
            Link::Geneve => tunnel(6081, &[1, 0, 0x65, 0x58, 0, 0, 1, 0, 1, 8, 1, 0]),
            Link::Loopback => [&[if self.is_ipv6 { 30 } else { 2 }, 0, 0, 0][..], &ip].concat(),
            Link::Raw => ip.clone(),
            Link::Cooked => [&[0; 14], kind, &ip].concat(),
            Link::CookedV2 => [kind, &[0; 18], &ip].concat(),
        }
    }

    fn words(&self, words: &[u32]) -> Vec<u8> {
        let bytes = if self.is_big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
        words.iter().copied().flat_map(bytes).collect()
    }

    /// Two 16-bit numbers as one word.
    fn pair(&self, first: u32, second: u32) -> u32 {
        if self.is_big_endian { first << 16 | second } else { second << 16 | first }
    }

    fn block(&self, kind: u32, fields: &[u32], bytes: &[u8]) -> Vec<u8> {
        let mut body = [&self.words(fields), bytes].concat();
        body.resize(body.len().next_multiple_of(4), 0);
        let length = body.len() as u32 + 12;
        [self.words(&[kind, length]), body, self.words(&[length])].concat()
    }

    pub fn write(&self, segments: &[Tcp]) -> Vec<u8> {
        let link = match self.link {
            Link::Ethernet | Link::Vlan | Link::TwoVlans | Link::Vxlan | Link::Geneve => 1,
            Link::Loopback => 0,
            Link::Raw => 101,
            Link::Cooked => 113,
            Link::CookedV2 => 276,
        };
        let (is_ng, is_fine) = match self.container {
            Container::Pcap => (false, false),
            Container::PcapNanoseconds => (false, true),
            Container::Pcapng | Container::PcapngObsolete => (true, false),
            Container::PcapngNanoseconds => (true, true),
        };
        let (snap, scale) = (self.snap_length as u32, if is_fine { 1000 } else { 1 });
        let mut file = if is_ng {
            let unit = [if is_fine { 9 } else { 6 }, 0, 0, 0, 0, 0, 0, 0];
            // The packets are on the second interface.
            [
                self.block(0x0a0d_0d0a, &[0x1a2b_3c4d, self.pair(1, 0), u32::MAX, u32::MAX], &[]),
                self.block(1, &[self.pair(147, 0), snap], &[]),
                self.block(1, &[self.pair(link, 0), snap, self.pair(9, 1)], &unit),
            ]
            .concat()
        } else {
            let magic = if is_fine { 0xa1b2_3c4d } else { 0xa1b2_c3d4 };
            self.words(&[magic, self.pair(2, 4), 0, 0, snap, link])
        };
        for segment in segments {
            let packet = self.packet(segment);
            let stored = &packet[..packet.len().min(self.snap_length)];
            let (time, sizes) = (segment.microseconds, [stored.len() as u32, packet.len() as u32]);
            file.extend(if is_ng {
                let units = time * scale;
                let (kind, interface) = match self.container {
                    Container::PcapngObsolete => (2, self.pair(1, 9)),
                    _ => (6, 1),
                };
                self.block(
                    kind,
                    &[interface, (units >> 32) as u32, units as u32, sizes[0], sizes[1]],
                    stored,
                )
            } else {
                let (seconds, fraction) = (time / 1_000_000, time % 1_000_000 * scale);
                [&self.words(&[seconds as u32, fraction as u32, sizes[0], sizes[1]]), stored]
                    .concat()
            });
        }
        file
    }
}

/// What the core reads from a capture.
pub struct Reading {
    pub records: Vec<Value>,
    pub requests: Vec<Value>,
    pub findings: Vec<Finding>,
}

pub fn open(capture: &[u8]) -> Log {
    let (size, bytes) = (capture.len() as u64, capture.to_vec());
    let open = move || Ok(Source::Memory(bytes.clone().into()));
    Log::from_capture(Segment::new(Origin::default(), Some(size), open))
}

pub fn read_capture(capture: &[u8]) -> Reading {
    let (log, mut filter, mut lines) = (open(capture), Filter::default(), RecordLines::default());
    (filter.control, lines.raw) = (true, true);
    let (mut text, mut findings) = (Vec::new(), Vec::new());
    for step in log.read(lines, &filter, &Sequential).map(Result::unwrap) {
        text.extend(step.output);
        findings.extend(step.finding);
    }
    let calls =
        requests(&log, &filter, RequestOptions::default()).flat_map(|step| step.unwrap().output);
    Reading {
        records: parse_lines(str::from_utf8(&text).unwrap()),
        requests: calls.map(|call| serde_json::to_value(call).unwrap()).collect(),
        findings,
    }
}
