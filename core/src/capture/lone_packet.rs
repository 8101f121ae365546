//! One packet by itself, as Wireshark or `tcpdump -X` dumps it, made into a capture.

/// Where the IP header starts after none, a loopback, Ethernet, cooked v1, VLAN or cooked v2 header.
const LINK_HEADER_SIZES: [usize; 6] = [0, 4, 14, 16, 18, 20];
const TCP: u8 = 6;
/// The link type of a packet that starts with its IP header.
const RAW_IP: u32 = 101;

/// The TCP packet that fills `bytes` exactly, from its IP header on.
pub(crate) fn lone_packet(bytes: &[u8]) -> Option<&[u8]> {
    LINK_HEADER_SIZES.iter().find_map(|&at| {
        let packet = bytes.get(at..)?;
        let length = match *packet {
            [0x45..=0x4f, _, high, low, _, _, _, _, _, TCP, ..] => {
                usize::from(u16::from_be_bytes([high, low]))
            }
            [0x60..=0x6f, _, _, _, high, low, TCP, ..] => {
                usize::from(u16::from_be_bytes([high, low])) + 40
            }
            _ => return None,
        };
        (length == packet.len() && length >= 40).then_some(packet)
    })
}

/// A pcap file with just that packet, at time 0.
pub(crate) fn capture_of(packet: &[u8]) -> Vec<u8> {
    let size = packet.len() as u32;
    let headers = [0xa1b2_c3d4, 0x0002_0004, 0, 0, 1 << 18, RAW_IP, 0, 0, size, size];
    [headers.map(u32::to_be_bytes).as_flattened(), packet].concat()
}
