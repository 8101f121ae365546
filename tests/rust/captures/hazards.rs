//! What TCP and capturing do to real traffic. The seed is fixed.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use recordscope_core::ops::inspect::Inspection;
use recordscope_core::scan::{Filter, Sequential};
use recordscope_core::task::Task;
use serde_json::Value;

use super::packets::*;
use super::pick;
use crate::support::*;

const CAPTURES: [&str; 8] = [
    "acks-0",
    "errors",
    "every-produce-version",
    "fetch-cut-by-max-bytes",
    "java-transactions",
    "kafka-python-0.8.2",
    "librdkafka",
    "transactions-old-client",
];
const LINKS: [Link; 9] = [
    Link::Ethernet,
    Link::Vlan,
    Link::TwoVlans,
    Link::Vxlan,
    Link::Geneve,
    Link::Loopback,
    Link::Raw,
    Link::Cooked,
    Link::CookedV2,
];
const CONTAINERS: [Container; 5] = [
    Container::Pcap,
    Container::PcapNanoseconds,
    Container::Pcapng,
    Container::PcapngNanoseconds,
    Container::PcapngObsolete,
];

const RECORD: [&str; 10] = [
    "api",
    "api_version",
    "client_id",
    "correlation_id",
    "topic",
    "partition",
    "offset",
    "key",
    "value",
    "headers",
];
/// What stays true of a record when its request, its response or the Metadata is lost.
const CONTENT: [&str; 7] =
    ["api", "correlation_id", "partition", "timestamp", "key", "value", "headers"];
const CALL: [&str; 8] = [
    "connection",
    "api",
    "api_version",
    "correlation_id",
    "client_id",
    "errors",
    "response_size",
    "partitions",
];

fn sorted(lines: &[Value], fields: &[&str]) -> Vec<String> {
    let mut lines = pick(lines, fields);
    lines.sort();
    lines
}

/// Cuts each segment into parts of up to `size` bytes.
fn resegment(segments: &[Tcp], size: usize, seed: u64) -> Vec<Tcp> {
    let (mut dice, mut parts) = (noise(seed, 997).into_iter().cycle(), Vec::new());
    for segment in segments {
        let mut start = 0;
        loop {
            let length = 1 + usize::from(dice.next().unwrap()) * size / 256;
            let end = segment.payload.len().min(start + length);
            parts.push(segment.part(start..end));
            start = end;
            if end == segment.payload.len() {
                break;
            }
        }
    }
    parts
}

/// Nothing is invented, and an offset is right or null.
fn assert_part_of(reading: &Reading, whole: &Reading) {
    let with_offset = [&CONTENT[..], &["offset"]].concat();
    let (contents, numbered) = (pick(&whole.records, &CONTENT), pick(&whole.records, &with_offset));
    for record in reading.records.chunks(1) {
        let (known, fields) = if record[0]["offset"].is_null() {
            (&contents, &CONTENT[..])
        } else {
            (&numbered, &with_offset[..])
        };
        assert!(known.contains(&pick(record, fields)[0]), "{}", record[0]);
    }
    let known = pick(&whole.requests, &CALL[..4]);
    for call in pick(&reading.requests, &CALL[..4]) {
        assert!(known.contains(&call), "{call}");
    }
    let about_the_capture =
        ["capture-gap", "packets-cut", "partial-message", "no-kafka-traffic", "truncated-capture"];
    assert!(
        codes(&reading.findings).iter().all(|code| about_the_capture.contains(code)),
        "{:?}",
        reading.findings
    );
}

#[test]
fn every_link_type_and_file_format_gives_the_same() {
    let segments = segments("errors");
    let whole = read_capture(&std::fs::read(super::capture("errors.pcap")).unwrap());
    assert_eq!((whole.records.len(), whole.requests.len()), (6, 11));
    for (link, container) in LINKS.into_iter().flat_map(|link| CONTAINERS.map(|it| (link, it))) {
        for (is_ipv6, is_big_endian) in [(false, false), (false, true), (true, false), (true, true)]
        {
            let wrapping = Wrapping { link, container, is_ipv6, is_big_endian, ..PLAIN };
            let reading = read_capture(&wrapping.write(&segments));
            assert_eq!(reading.findings, [], "{wrapping:?}");
            let as_ipv4 = |lines| Value::Array(lines).to_string().replace("[::1]", "127.0.0.1");
            assert_eq!(as_ipv4(reading.records), as_ipv4(whole.records.clone()), "{wrapping:?}");
            assert_eq!(as_ipv4(reading.requests), as_ipv4(whole.requests.clone()), "{wrapping:?}");
        }
    }
}

#[test]
fn either_direction_alone_gives_its_records() {
    for name in CAPTURES {
        let segments = segments(name);
        let whole = read_capture(&PLAIN.write(&segments));
        for (end, api) in [(0, "fetch"), (1, "produce")] {
            let half: Vec<_> =
                segments.iter().filter(|it| it.ports[end] == BROKER).cloned().collect();
            let expected: Vec<_> =
                whole.records.iter().filter(|it| it["api"] == api).cloned().collect();
            let reading = read_capture(&PLAIN.write(&half));
            assert_eq!(
                sorted(&reading.records, &CONTENT),
                sorted(&expected, &CONTENT),
                "{name} {api}"
            );
            assert_part_of(&reading, &whole);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(2024),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn splitting_repeating_and_reordering_change_nothing(
        name in select(&CAPTURES[..]),
        size in select(&[10, 40, 500, 5000][..]),
        seed in 0..1u64 << 32,
        shift in any::<u32>(),
    ) {
        // Without its handshake, nothing tells which segment of a connection is the first.
        let mut original = segments(name);
        let opened: Vec<_> = original.iter().filter(|it| it.flags & SYN != 0).map(|it| it.ports).collect();
        original.retain(|it| opened.contains(&it.ports));
        let whole = read_capture(&PLAIN.write(&original));
        // Cut twice in different places, so that retransmissions overlap.
        let mut parts = Vec::new();
        for (segment, dice) in original.iter().zip(noise(seed, original.len())) {
            parts.extend(resegment(std::slice::from_ref(segment), size, seed));
            if dice < 64 {
                parts.extend(resegment(std::slice::from_ref(segment), 2 * size, seed + 1));
            }
        }
        for (at, dice) in noise(seed + 2, parts.len()).into_iter().enumerate() {
            let other = (at + usize::from(dice % 8)).min(parts.len() - 1);
            if dice < 100 && parts[at..=other].iter().all(|it| it.flags & SYN == 0) {
                parts.swap(at, other);
            }
        }
        // Makes one connection's sequence numbers wrap around.
        let shift = (shift % 300).wrapping_neg().wrapping_sub(original[0].sequence);
        for part in &mut parts {
            part.sequence = part.sequence.wrapping_add(shift);
            part.acknowledged = part.acknowledged.wrapping_add(shift);
        }
        let reading = read_capture(&PLAIN.write(&parts));
        prop_assert_eq!(&reading.findings, &[]);
        prop_assert_eq!(sorted(&reading.records, &RECORD), sorted(&whole.records, &RECORD));
        prop_assert_eq!(sorted(&reading.requests, &CALL), sorted(&whole.requests, &CALL));
    }

    #[test]
    fn a_late_start_loses_only_what_came_before(
        name in select(&CAPTURES[..]),
        size in select(&[20, 200, 1500][..]),
        start in any::<Index>(),
    ) {
        let original = segments(name);
        let whole = read_capture(&PLAIN.write(&original));
        let start = start.index(original.len());
        let parts = resegment(&original[start..], size, 1);
        let reading = read_capture(&PLAIN.write(&parts[1..]));
        assert_part_of(&reading, &whole);
        // A message takes at most a few packets in these captures.
        let is_later = |line: &&Value| line["frame"].as_u64().unwrap() > start as u64 + 4;
        let (records, calls) = (pick(&reading.records, &CONTENT), pick(&reading.requests, &CALL[..5]));
        for record in pick(&Vec::from_iter(whole.records.iter().filter(is_later).cloned()), &CONTENT) {
            prop_assert!(records.contains(&record), "{}", record);
        }
        for call in pick(&Vec::from_iter(whole.requests.iter().filter(is_later).cloned()), &CALL[..5]) {
            prop_assert!(calls.contains(&call), "{}", call);
        }
    }

    #[test]
    fn a_lost_packet_costs_only_its_own_message(
        name in select(&CAPTURES[..]),
        size in select(&[60, 400, 5000][..]),
        lost in any::<Index>(),
    ) {
        let mut parts = resegment(&segments(name), size, 2);
        let whole = read_capture(&PLAIN.write(&parts));
        let with_bytes: Vec<_> = (0..parts.len()).filter(|&at| parts[at].payload.len() > 1).collect();
        let lost = parts.remove(*lost.get(&with_bytes));
        let reading = read_capture(&PLAIN.write(&parts));
        assert_part_of(&reading, &whole);
        prop_assert!(codes(&reading.findings).iter().any(|code| ["capture-gap", "partial-message"].contains(code)) || reading.records.len() == whole.records.len());
        let (mut left, mut damaged) = (pick(&reading.records, &CONTENT), Vec::new());
        for record in whole.records.chunks(1) {
            match left.iter().position(|it| *it == pick(record, &CONTENT)[0]) {
                Some(at) => drop(left.remove(at)),
                None => damaged.push(record[0]["frame"].clone()),
            }
        }
        damaged.dedup();
        prop_assert!(damaged.len() <= 2, "{:?} for {:?}", damaged, lost);
        prop_assert!(reading.requests.len() + 2 >= whole.requests.len());
    }

    #[test]
    fn the_snap_length_is_named_and_leaves_the_requests(
        name in select(&CAPTURES[..]),
        snap_length in 96..260usize,
        container in select(&CONTAINERS[..]),
    ) {
        let segments = segments(name);
        let whole = read_capture(&PLAIN.write(&segments));
        let reading = read_capture(&Wrapping { snap_length, container, ..PLAIN }.write(&segments));
        assert_part_of(&reading, &whole);
        prop_assert!(codes(&reading.findings).contains(&"packets-cut"));
        let fields = ["frame", "api", "client_id", "correlation_id", "response_frame"];
        prop_assert_eq!(pick(&reading.requests, &fields), pick(&whole.requests, &fields));
    }

    #[test]
    fn a_file_that_ends_early_is_read_up_to_there(
        name in select(&CAPTURES[..]),
        container in select(&CONTAINERS[..]),
        end in any::<Index>(),
    ) {
        let file = Wrapping { container, ..PLAIN }.write(&segments(name));
        let (whole, reading) = (read_capture(&file), read_capture(&file[..end.index(file.len()) | 1]));
        assert_part_of(&reading, &whole);
        prop_assert!(pick(&whole.records, &CONTENT).starts_with(&pick(&reading.records, &CONTENT)));
    }

    #[test]
    fn changed_bytes_never_give_a_wrong_record(
        name in select(&CAPTURES[..]),
        container in select(&CONTAINERS[..]),
        changes in proptest::collection::vec((any::<Index>(), any::<u8>()), 1..60),
        are_anywhere in any::<bool>(),
    ) {
        let mut segments = segments(name);
        let wrapping = Wrapping { container, ..PLAIN };
        let values = pick(&read_capture(&wrapping.write(&segments)).records, &["key", "value"]);
        for (at, byte) in &changes {
            let payload = &mut at.get_mut(&mut segments).payload;
            payload.iter_mut().skip(usize::from(*byte) % 64).take(1).for_each(|it| *it ^= byte);
        }
        let mut file = wrapping.write(&segments);
        for (at, byte) in changes.iter().filter(|_| are_anywhere) {
            *at.get_mut(&mut file) = *byte;
        }
        for record in pick(&read_capture(&file).records, &["key", "value"]) {
            prop_assert!(values.contains(&record));
        }
        let report = Inspection::new(&open(&file), &Default::default(), &Filter::default(), &Sequential).finish().unwrap();
        prop_assert!(report.size <= file.len() as u64);
    }
}
