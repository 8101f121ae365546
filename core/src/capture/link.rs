//! The TCP segment in a packet.
//!
//! | Link type | Before the IP header |
//! |---|---|
//! | Ethernet | two addresses, then at 12 the EtherType; each VLAN tag adds 4 bytes |
//! | BSD loopback | 4 bytes of address family |
//! | raw IP | nothing |
//! | Linux cooked v1 | 16 bytes, with the EtherType at 14 |
//! | Linux cooked v2 | 20 bytes, with the EtherType at 0 |

use std::net::SocketAddr;

use etherparse::{EtherType, IpNumber, LaxIpSlice, LenSource, TcpSlice, UdpSlice};

use super::file::Packet;

/// The standard's port, which traffic mirroring uses, and Linux's own.
const VXLAN_PORTS: [u16; 2] = [4789, 8472];
const GENEVE_PORT: u16 = 6081;
/// The header of VXLAN and of Geneve, whose options follow it.
const TUNNEL_HEADER_SIZE: usize = 8;
const MAX_TUNNELS: usize = 3;

pub(super) struct TcpSegment<'a> {
    pub from: SocketAddr,
    pub to: SocketAddr,
    pub tcp: TcpSlice<'a>,
    /// The bytes after the payload that were sent, and not stored.
    pub cut: usize,
}

/// The packet has a link type that is not supported.
pub(super) struct UnknownLink;

pub(super) fn tcp_segment<'a>(packet: &Packet<'a>) -> Result<Option<TcpSegment<'a>>, UnknownLink> {
    let bytes = packet.bytes;
    let ip = match packet.link_type {
        0 | 108 => bytes.get(4..),
        1 => ip_packet(bytes, 12, 14),
        12 | 14 | 101 | 228 | 229 => Some(bytes),
        113 => ip_packet(bytes, 14, 16),
        276 => ip_packet(bytes, 0, 20),
        _ => return Err(UnknownLink),
    };
    Ok(ip.and_then(|ip| in_ip(ip, packet.cut)))
}

fn ip_packet(bytes: &[u8], mut type_at: usize, mut payload_at: usize) -> Option<&[u8]> {
    loop {
        match EtherType(u16::from_be_bytes(*bytes.get(type_at..)?.first_chunk()?)) {
            EtherType::IPV4 | EtherType::IPV6 => return bytes.get(payload_at..),
            EtherType::VLAN_TAGGED_FRAME
            | EtherType::PROVIDER_BRIDGING
            | EtherType::VLAN_DOUBLE_TAGGED_FRAME => {
                (type_at, payload_at) = (payload_at + 2, payload_at + 4);
            }
            _ => return None,
        }
    }
}

fn in_tunnel<'a>(udp: &UdpSlice<'a>) -> Option<&'a [u8]> {
    let (port, bytes) = (udp.destination_port(), udp.payload());
    let mut start = TUNNEL_HEADER_SIZE;
    if port == GENEVE_PORT {
        start += 4 * usize::from(bytes.first()? & 0x3f);
        // It may hold IP directly, and then has its EtherType.
        if let Some(ip) = ip_packet(bytes, 2, start) {
            return Some(ip);
        }
    } else if !VXLAN_PORTS.contains(&port) {
        return None;
    }
    ip_packet(bytes.get(start..)?, 12, 14)
}

fn in_ip(mut bytes: &[u8], cut_from_packet: usize) -> Option<TcpSegment<'_>> {
    for _ in 0..=MAX_TUNNELS {
        let ip = LaxIpSlice::from_slice(bytes).ok()?.0;
        let payload = Some(ip.payload()).filter(|payload| !payload.fragmented)?;
        bytes = match payload.ip_number {
            IpNumber::IPV4 | IpNumber::IPV6 => payload.payload,
            IpNumber::UDP => in_tunnel(&UdpSlice::from_slice_lax(payload.payload).ok()?)?,
            IpNumber::TCP => {
                let tcp = TcpSlice::from_slice(payload.payload).ok()?;
                let declared = match &ip {
                    LaxIpSlice::Ipv4(ip) => usize::from(ip.header().total_len()),
                    LaxIpSlice::Ipv6(ip) => 40 + usize::from(ip.header().payload_length()),
                };
                let cut = match payload.len_source {
                    _ if payload.incomplete => declared.saturating_sub(bytes.len()),
                    // A sender that leaves segmenting to its network card may leave the length 0.
                    LenSource::Slice => cut_from_packet,
                    _ => 0,
                };
                let from = SocketAddr::new(ip.source_addr(), tcp.source_port());
                let to = SocketAddr::new(ip.destination_addr(), tcp.destination_port());
                return Some(TcpSegment { from, to, tcp, cut });
            }
            _ => return None,
        };
    }
    None
}
