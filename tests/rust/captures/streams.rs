//! Connections that the real captures do not have.

use recordscope_core::ops::inspect::Inspection;
use recordscope_core::scan::{Filter, Sequential};
use recordscope_core::task::Task;
use serde_json::json;

use super::packets::*;
use super::pick;
use crate::support::*;

const TOPIC: &[u8] = b"\0\0\0\x01\0\x06orders\0\0\0\x01\0\0\0\0";

/// Produce v3 to `orders-0`.
fn produce(id: i32, batches: &[u8]) -> (bool, Vec<u8>) {
    request(0, 3, id, &[b"\xff\xff\0\x01\0\0\0\0", TOPIC, &sized(&[batches])].concat())
}

fn produced(id: i32, offset: i64) -> (bool, Vec<u8>) {
    response(id, &[TOPIC, &[0, 0], &offset.to_be_bytes(), &[0xff; 8], &[0; 4]].concat())
}

/// Fetch v4 from `orders-0`, and its response.
fn fetch(id: i32, offset: i64, end: i64, batches: &[u8]) -> [(bool, Vec<u8>); 2] {
    let asked = [&[0xff; 4][..], &[0; 13], TOPIC, &offset.to_be_bytes(), &[0, 1, 0, 0]].concat();
    let end = end.to_be_bytes();
    let answer = [&[0; 4], TOPIC, &[0, 0], &end, &end, &[0; 4], &sized(&[batches])].concat();
    [request(1, 4, id, &asked), response(id, &answer)]
}

fn read_connection(messages: &[(bool, Vec<u8>)]) -> Reading {
    read_capture(&PLAIN.write(&connection(40_000, messages)))
}

fn offsets(reading: &Reading) -> serde_json::Value {
    column(&reading.records, "offset").into()
}

#[test]
fn tls_is_named_with_what_to_do() {
    let record = |kind: u8, seed| [&[kind, 3, 3, 1, 0][..], &noise(seed, 256)].concat();
    let messages: Vec<_> =
        (0..8).map(|at| (at % 2 == 0, record(if at < 2 { 0x16 } else { 0x17 }, at))).collect();
    let encrypted = connection(40_001, &messages);
    for skipped in [0, 5] {
        let findings = read_capture(&PLAIN.write(&encrypted[skipped..])).findings;
        assert_eq!((codes(&findings), findings[0].is_error()), (vec!["tls"], true));
        assert!(
            findings[0].message.contains("127.0.0.1:22592") && findings[0].fix.contains("kcat")
        );
    }
    let mixed = read_capture(&PLAIN.write(&[encrypted, segments("errors")].concat()));
    assert_eq!((mixed.records.len(), codes(&mixed.findings)), (6, vec!["tls"]));
    assert!(!mixed.findings[0].is_error());
}

#[test]
fn other_protocols_are_not_taken_for_kafka() {
    let zookeeper = sized(&[&[0; 12], &[0, 0, 0x46, 0x50], &[0; 8], &sized(&[&[0; 16]]), &[0]]);
    let postgres = b"\0\0\0\x17\0\x03\0\0user\0postgres\0\0".to_vec();
    for first in
        [b"GET / HTTP/1.1\r\n\r\n".to_vec(), zookeeper, postgres, vec![0; 5000], noise(1, 200_000)]
    {
        let segments =
            connection(40_000, &[(true, first.clone()), (false, first.clone()), (true, first)]);
        for skipped in [0, 2] {
            let reading = read_capture(&PLAIN.write(&segments[skipped..]));
            assert_eq!(
                (reading.requests.len(), codes(&reading.findings)),
                (0, vec!["no-kafka-traffic"])
            );
        }
    }
}

#[test]
fn a_proxys_preamble_is_passed_over() {
    let preamble = (true, b"PROXY TCP4 10.0.0.1 10.0.0.2 40000 9092\r\n".to_vec());
    let reading = read_connection(&[preamble, produce(1, &batch(0..2)), produced(1, 50)]);
    assert_eq!(offsets(&reading), json!([50, 51]));
}

#[test]
fn bare_sasl_tokens_are_not_read_as_requests() {
    let reading = read_connection(&[
        request(17, 0, 1, b"\0\x05PLAIN"),
        response(1, b"\0\0\0\0\0\x01\0\x05PLAIN"),
        (true, sized(&[b"\0Alice\0dummy-password"])),
        (false, sized(&[])),
        produce(2, &batch(0..1)),
        produced(2, 9),
    ]);
    assert_eq!(column(&reading.requests, "api"), ["SaslHandshake", "Produce"]);
    assert_eq!((offsets(&reading), reading.findings), (json!([9]), vec![]));
}

#[test]
fn unknown_and_malformed_calls_are_listed_and_reading_goes_on() {
    let reading = read_connection(&[
        request(0, 3, 1, b"\xff\xff\0\x01\0\0\0\0\x7f\0\0\0"),
        request(10_001, 0, 2, b"\0"),
        response(2, b"\0"),
        request(1, 90, 3, b"\0new"),
        (true, b"\xff\xff\xff\xffnot a request".to_vec()),
        produce(4, &batch(0..1)),
        produced(4, 9),
    ]);
    assert_eq!(column(&reading.requests, "api"), ["Produce", "Api10001", "Fetch", "Produce"]);
    assert_eq!(
        codes(&reading.findings),
        ["bad-message", "unknown-version", "bad-message", "partial-message"]
    );
    assert_eq!(offsets(&reading), json!([9]));
}

#[test]
fn a_damaged_batch_is_reported_with_its_call() {
    let mut damaged = batch(3..5);
    *damaged.last_mut().unwrap() ^= 1;
    let reading = read_connection(&fetch(1, 0, 7, &[batch(0..3), damaged, batch(5..7)].concat()));
    assert_eq!(
        (offsets(&reading), codes(&reading.findings)),
        (json!([0, 1, 2, 5, 6]), vec!["crc-mismatch"])
    );
    assert!(reading.findings[0].message.starts_with("In the fetch of orders-0 in frame 4"));
}

#[test]
fn a_port_can_be_used_again_and_an_id_can_stay_the_same() {
    let messages =
        [produce(0, &batch(0..1)), produced(0, 5), produce(0, &batch(0..1)), produced(0, 6)];
    let first = connection(40_000, &messages);
    let mut second = first.clone();
    for segment in &mut second {
        segment.sequence = segment.sequence.wrapping_sub(100_000);
        segment.acknowledged = segment.acknowledged.wrapping_sub(100_000);
    }
    assert_eq!(
        offsets(&read_capture(&PLAIN.write(&[first.clone(), second].concat()))),
        json!([5, 6, 5, 6])
    );
    let late = [&first[..2], &first[3..]].concat();
    assert_eq!(offsets(&read_capture(&PLAIN.write(&late))), json!([6]));
}

#[test]
fn a_capture_may_start_with_segments_in_reverse() {
    let segments = connection(40_000, &[produce(1, &batch(0..2)), produced(1, 50)]);
    let parts = [60..segments[2].payload.len(), 10..60, 0..10].map(|part| segments[2].part(part));
    let reading = read_capture(&PLAIN.write(&[&parts, &segments[3..]].concat()));
    assert_eq!((offsets(&reading), reading.findings), (json!([50, 51]), vec![]));
}

#[test]
fn a_fetch_that_was_asked_before_the_capture_takes_the_next_ones_version() {
    let messages = [fetch(7, 0, 4, &batch(0..2)), fetch(8, 2, 4, &batch(2..4))].concat();
    let reading = read_capture(&PLAIN.write(&connection(40_000, &messages)[3..]));
    let calls = pick(&reading.records, &["offset", "api_version", "client_id"]);
    assert_eq!(calls, [0, 1, 2, 3].map(|offset| format!("[{offset},4,\"test\"]")));
}

/// More is fetched meanwhile than may be held back, so it comes late, and with its offset.
#[test]
fn a_slow_produce_keeps_its_offset() {
    let large = batch_with(settings(2, Default::default()), 0..1, &vec![7; 1 << 20]);
    let fetches: Vec<_> = (0..20).flat_map(|id| fetch(id, 0, 1, &large)).collect();
    let slow = connection(40_001, &[produce(1, &batch(0..1)), produced(1, 99)]);
    let log = open(&PLAIN.write(&[&slow[..3], &connection(40_000, &fetches), &slow[3..]].concat()));
    let (offsets, findings) = read_log(&log, &Filter::default());
    assert_eq!((offsets, findings), ([vec![0; 20], vec![99]].concat(), vec![]));
}

#[test]
fn a_topic_is_named_by_metadata_that_comes_later() {
    let whole = read_capture(&PLAIN.write(&segments("errors")));
    let metadata = whole.requests.iter().rfind(|call| call["api"] == "Metadata").unwrap();
    let index = |field: &str| metadata[field].as_u64().unwrap() as usize - 1;
    let mut segments = segments("errors");
    let mut moved = [index("frame"), index("response_frame")].map(|at| segments[at].clone());
    moved
        .iter_mut()
        .for_each(|it| it.ports = it.ports.map(|port| if port == BROKER { port } else { 40_000 }));
    segments = [&segments[index("response_frame") + 1..], &moved].concat();
    let reading = read_capture(&PLAIN.write(&segments));
    let by_id = reading.requests.iter().find(|call| call["api_version"] == 16).unwrap();
    assert_eq!(by_id["errors"][0]["topic"], "cut");
}

#[test]
fn a_consumer_is_stuck_only_if_there_is_more_to_read() {
    let findings = |fetches: &[(i64, i64)]| {
        let call = |(&(offset, end), id): (&(i64, i64), i32)| {
            fetch(id, offset, end, &if offset < end { batch(offset..offset + 1) } else { vec![] })
        };
        let messages: Vec<_> = fetches.iter().zip(0..).flat_map(call).collect();
        let log = open(&PLAIN.write(&connection(40_000, &messages)));
        Inspection::new(&log, &Default::default(), &Filter::default(), &Sequential)
            .finish()
            .unwrap()
            .findings
    };
    assert_eq!(findings(&[(5, 5); 20]), []);
    assert_eq!(findings(&[(5, 9), (5, 9), (5, 9), (6, 9)]), []);
    let stuck = findings(&[(4, 9), (5, 9), (5, 9), (5, 9)]);
    assert_eq!((codes(&stuck), stuck[0].first_offset), (vec!["stuck-consumer"], Some(5)));
    assert_eq!(codes(&findings(&[&[(5, 9); 10][..], &[(6, 9)]].concat())), ["stuck-consumer"]);
}
