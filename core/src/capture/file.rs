//! The packets of a capture file.
//!
//! | | pcap | pcapng |
//! |---|---|---|
//! | starts with | 24 bytes: a magic number, which gives byte order and time unit, and the link type | a section block, which gives the byte order |
//! | then | for each packet: seconds, fraction, bytes stored, bytes sent, the bytes | blocks: type, length, contents, length |
//!
//! In pcapng each interface has a block of its own, with its link type and time unit.

use std::io;

use pcap_parser::{
    Block, InterfaceDescriptionBlock, PcapHeader, parse_block_be, parse_block_le, parse_pcap_frame,
    parse_pcap_frame_be, parse_pcap_frame_modified, parse_pcap_header,
};

use crate::finding::{Code, Finding};
use crate::limits::{MAX_COUNTED_ITEMS, MAX_PACKET_SIZE};
use crate::source::{Source, Window};

const PCAP_HEADER_SIZE: usize = 24;
const SECTION: [u8; 4] = [0x0a, 0x0d, 0x0d, 0x0a];
const BIG_ENDIAN_SECTION: [u8; 4] = [0x1a, 0x2b, 0x3c, 0x4d];
const LITTLE_ENDIAN_SECTION: [u8; 4] = [0x4d, 0x3c, 0x2b, 0x1a];
/// Enough of any block to tell its size.
const HEAD: usize = 12;
const OBSOLETE_PACKET: u32 = 2;
const NANOSECONDS: i64 = 1_000_000_000;

/// Whether these first bytes of an input, 12 or more, are those of a pcap or pcapng file.
pub fn is_capture(start: &[u8]) -> bool {
    is_pcap(start) || section_is_big_endian(start).is_some()
}

fn is_pcap(start: &[u8]) -> bool {
    matches!(
        start,
        [0xa1, 0xb2, 0xc3, 0xd4, 0, 2, ..]
            | [0xa1, 0xb2, 0x3c, 0x4d, 0, 2, ..]
            | [0xd4, 0xc3, 0xb2, 0xa1, 2, 0, ..]
            | [0x4d, 0x3c, 0xb2, 0xa1, 2, 0, ..]
            | [0x34, 0xcd, 0xb2, 0xa1, 2, 0, ..]
    )
}

fn section_is_big_endian(start: &[u8]) -> Option<bool> {
    let order = start.get(8..12).filter(|_| start.starts_with(&SECTION))?;
    [LITTLE_ENDIAN_SECTION, BIG_ENDIAN_SECTION].iter().position(|it| it == order).map(|it| it == 1)
}

pub(super) struct Packet<'a> {
    /// From 1, as in Wireshark.
    pub frame: u64,
    /// Nanoseconds since 1970.
    pub time: i64,
    pub link_type: u16,
    pub bytes: &'a [u8],
    /// The bytes that the snap length cut off.
    pub cut: usize,
}

pub(super) enum Next<'a> {
    Packet(Packet<'a>),
    /// A block that holds no packet.
    Other,
    /// A block without a packet that still has a frame number in Wireshark.
    Numbered,
    End(Option<Finding>),
}

pub(super) struct PacketFile {
    window: Window,
    format: Format,
    pub position: u64,
    pub packets: u64,
}

enum Format {
    Unread,
    Pcap(PcapHeader),
    Pcapng { is_big_endian: bool, interfaces: Vec<Interface> },
}

struct Interface {
    link_type: u16,
    snap_length: u32,
    units_per_second: u128,
    offset_seconds: i64,
}

impl PacketFile {
    pub fn new(source: Source) -> Self {
        Self { window: Window::new(source), format: Format::Unread, position: 0, packets: 0 }
    }

    pub fn next(&mut self) -> io::Result<Next<'_>> {
        let (start, frame) = (self.position, self.packets + 1);
        self.window.release(start);
        let head = self.window.view(start, HEAD)?;
        if head.len() < HEAD {
            return Ok(Next::End((!head.is_empty()).then(|| truncated(start, head.len(), frame))));
        }
        let Some(size) = self.format.block_size(head).filter(|&size| size <= MAX_PACKET_SIZE)
        else {
            return Ok(Next::End(Some(unreadable(start, frame))));
        };
        let bytes = self.window.view(start, size)?;
        let Some(block) = bytes.get(..size) else {
            self.position += bytes.len() as u64;
            return Ok(Next::End(Some(truncated(start, bytes.len(), frame))));
        };
        self.position += size as u64;
        let next = self.format.read(block, frame);
        self.packets += u64::from(matches!(next, Some(Next::Packet(_) | Next::Numbered)));
        Ok(next.unwrap_or_else(|| Next::End(Some(unreadable(start, frame)))))
    }
}

impl Format {
    /// A file's header is also taken in the middle, where `cat` has joined two captures.
    fn block_size(&self, head: &[u8]) -> Option<usize> {
        let number = |at: usize, is_big_endian: bool| {
            let bytes = *head[at..].first_chunk()?;
            let read = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
            usize::try_from(read(bytes)).ok()
        };
        match (self, section_is_big_endian(head)) {
            _ if is_pcap(head) => Some(PCAP_HEADER_SIZE),
            (_, Some(is_big_endian)) | (&Self::Pcapng { is_big_endian, .. }, _) => {
                number(4, is_big_endian).filter(|&size| size >= HEAD)
            }
            (Self::Pcap(header), _) => number(8, header.is_bigendian())?
                .checked_add(if header.is_modified_format() { 24 } else { 16 }),
            (Self::Unread, _) => None,
        }
    }

    fn read<'a>(&mut self, block: &'a [u8], frame: u64) -> Option<Next<'a>> {
        if is_pcap(block) {
            *self = Self::Pcap(parse_pcap_header(block).ok()?.1);
            return Some(Next::Other);
        }
        if let Some(is_big_endian) = section_is_big_endian(block) {
            *self = Self::Pcapng { is_big_endian, interfaces: Vec::new() };
            return Some(Next::Other);
        }
        match self {
            Self::Unread => None,
            Self::Pcap(header) => read_pcap(header, block, frame).map(Next::Packet),
            Self::Pcapng { is_big_endian, interfaces } => {
                let parse = if *is_big_endian { parse_block_be } else { parse_block_le };
                read_pcapng(parse(block).ok()?.1, *is_big_endian, interfaces, frame)
            }
        }
    }
}

fn read_pcap<'a>(header: &PcapHeader, block: &'a [u8], frame: u64) -> Option<Packet<'a>> {
    let parse = match () {
        () if header.is_modified_format() => parse_pcap_frame_modified,
        () if header.is_bigendian() => parse_pcap_frame_be,
        () => parse_pcap_frame,
    };
    let packet = parse(block).ok()?.1;
    let unit = if header.is_nanosecond_precision() { 1 } else { 1000 };
    Some(Packet {
        frame,
        time: i64::from(packet.ts_sec) * NANOSECONDS + i64::from(packet.ts_usec) * unit,
        // The upper bits describe a checksum after each packet.
        link_type: header.network.0 as u16,
        bytes: packet.data,
        cut: packet.origlen.saturating_sub(packet.caplen) as usize,
    })
}

fn read_pcapng<'a>(
    block: Block<'a>,
    is_big_endian: bool,
    interfaces: &mut Vec<Interface>,
    frame: u64,
) -> Option<Next<'a>> {
    let number = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let (interface, units, bytes, sent) = match block {
        Block::InterfaceDescription(_) if interfaces.len() >= 16 * MAX_COUNTED_ITEMS => {
            return None;
        }
        Block::InterfaceDescription(description) => {
            interfaces.push(Interface::new(&description, is_big_endian)?);
            return Some(Next::Other);
        }
        Block::EnhancedPacket(packet) => (
            interfaces.get(packet.if_id as usize)?,
            u64::from(packet.ts_high) << 32 | u64::from(packet.ts_low),
            packet.data.get(..packet.caplen as usize)?,
            packet.origlen,
        ),
        Block::SimplePacket(packet) => {
            let interface = interfaces.first()?;
            let stored =
                (packet.origlen.min(interface.snap_length) as usize).min(packet.data.len());
            (interface, 0, &packet.data[..stored], packet.origlen)
        }
        // Like the enhanced one, with half of the interface's number taken by a count of drops.
        Block::Unknown(block) if number(block.block_type.to_le_bytes()) == OBSOLETE_PACKET => {
            let (fields, data) = block.data.split_first_chunk::<20>()?;
            let field = |index: usize| number(fields.as_chunks().0[index]);
            let interface = if is_big_endian { field(0) >> 16 } else { field(0) & 0xffff };
            let units = u64::from(field(1)) << 32 | u64::from(field(2));
            (interfaces.get(interface as usize)?, units, data.get(..field(3) as usize)?, field(4))
        }
        Block::Custom(_) | Block::SystemdJournalExport(_) => return Some(Next::Numbered),
        _ => return Some(Next::Other),
    };
    let since_offset = u128::from(units) * NANOSECONDS as u128 / interface.units_per_second;
    let time = i64::try_from(since_offset)
        .unwrap_or(i64::MAX)
        .saturating_add(interface.offset_seconds.saturating_mul(NANOSECONDS));
    let cut = (sent as usize).saturating_sub(bytes.len());
    Some(Next::Packet(Packet { frame, time, link_type: interface.link_type, bytes, cut }))
}

impl Interface {
    /// The library takes no binary time unit, and reads the offset as little-endian.
    fn new(description: &InterfaceDescriptionBlock<'_>, is_big_endian: bool) -> Option<Self> {
        let (unit, offset) = (description.if_tsresol, description.if_tsoffset);
        let base: u128 = if unit & 0x80 == 0 { 10 } else { 2 };
        Some(Self {
            link_type: description.linktype.0 as u16,
            snap_length: if description.snaplen == 0 { u32::MAX } else { description.snaplen },
            units_per_second: base.checked_pow((unit & 0x7f).into())?,
            offset_seconds: if is_big_endian { offset.swap_bytes() } else { offset },
        })
    }
}

fn truncated(start: u64, length: usize, frame: u64) -> Finding {
    Finding::warning(
        Code::TruncatedCapture,
        format!("The file ends inside packet {frame}. The packets before it were read."),
        "Stop the capture with Ctrl-C before you copy the file, and check that the copy is whole.",
    )
    .at(start..start + length as u64)
}

fn unreadable(start: u64, frame: u64) -> Finding {
    let (message, fix) = match start {
        0 => {
            ("This is not a pcap or pcapng file.".into(), "Take a capture with `tcpdump -w FILE`.")
        }
        _ => (
            format!(
                "The file's own structure is broken at packet {frame}, so nothing after it was read."
            ),
            "Copy the file again, in binary mode: a terminal, as with `ssh -t` or `kubectl exec -t`, changes bytes.",
        ),
    };
    Finding::error(Code::BadCapture, message, fix).at(start..start + HEAD as u64)
}
