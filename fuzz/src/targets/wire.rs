//! Kafka's requests and responses, alone and in packet captures.

use std::collections::BTreeMap;

use recordscope_core::api::{Given, Input, OpenOptions};
use recordscope_core::cluster::groups::Group;
use recordscope_core::cluster::requests::{self as client, Request};
use recordscope_core::log::{Form, Log};
use recordscope_core::ops::bytes::annotate;
use recordscope_core::ops::requests::{RequestOptions, requests};
use recordscope_core::payload::Decoding;
use recordscope_core::scan::Filter;

use crate::{data, questions};

const LARGEST_SEED: usize = 8192;

fn opened(input: &[u8], form: Form) -> Option<Log> {
    // The fuzzer cannot find the batches inside to put their checksums right.
    let options = OpenOptions { kinds: vec![form], ignore_crc: true, ..questions::small_batches() };
    Input::open(Given::bytes(input.to_vec()), &options).ok().map(|it| it.log().clone())
}

fn ask(log: &Log, choice: usize) {
    match choice % 4 {
        0 => questions::overview(log),
        1 => questions::records(log, &Decoding::default()),
        2 => questions::bytes(log, &Decoding::default()),
        _ => requests(log, &Filter::default(), RequestOptions::default())
            .for_each(|step| questions::show(step.map(|step| step.output))),
    }
}

pub(crate) fn protocol(input: &[u8]) {
    for log in [Form::Request, Form::Response].into_iter().filter_map(|form| opened(input, form)) {
        (0..4).for_each(|choice| ask(&log, choice));
    }
}

/// A live broker's answer, after its size, to each request in each version that a client may use.
pub(crate) fn brokers(input: &[u8]) {
    fn answers<T>(request: &Request<T>, frame: &bytes::Bytes) -> Vec<T> {
        let id = frame.first_chunk().copied().map_or(0, i32::from_be_bytes);
        request.versions().filter_map(|version| request.answer(version, id, frame).ok()).collect()
    }
    let frame = &input.get(4..).unwrap_or_default().to_vec().into();
    answers(&client::api_versions(), frame);
    answers(&client::sasl_handshake(""), frame);
    answers(&client::sasl_authenticate(""), frame);
    answers(&client::metadata(None), frame);
    answers(&client::list_offsets(&[], 0, false), frame);
    answers(&client::settings(""), frame);
    answers(&client::list_groups(), frame);
    for kind in ["classic", "consumer"] {
        let group = Group { kind: kind.into(), ..Group::default() };
        client::describe_group(&group).map(|request| answers(&request, frame));
        client::commits(&group).map(|request| answers(&request, frame));
    }
    for fetch in answers(&client::fetch(("", 0), 0, 0, true), frame) {
        for offsets in [0..i64::MAX, 2..4] {
            let mut fetch = fetch.clone();
            if let Ok(recordscope_core::cluster::Reach::Offset(next)) = fetch.narrow(&offsets) {
                assert!(next > offsets.start, "a fetch must get further");
            }
        }
    }
}

/// The first byte chooses the question.
pub(crate) fn captures(input: &[u8]) {
    let Some((&choice, bytes)) = input.split_first() else { return };
    opened(bytes, Form::Capture).inspect(|log| ask(log, choice.into()));
}

fn all_captures() -> impl Iterator<Item = Vec<u8>> {
    ["tests/data/captures", "tests/data/kafka4/captures"]
        .into_iter()
        .flat_map(|folder| data::contents(folder, &[".pcap", ".pcapng"]))
}

pub(crate) fn capture_seeds() -> Vec<Vec<u8>> {
    let seed = |(capture, choice): (Vec<u8>, u8)| {
        [&[choice], &capture[..capture.len().min(LARGEST_SEED)]].concat()
    };
    all_captures().zip(0..).map(seed).collect()
}

/// One message of each size.
pub(crate) fn message_seeds() -> Vec<Vec<u8>> {
    let logs = all_captures().filter_map(|capture| opened(&capture, Form::Capture));
    let maps = logs.flat_map(|log| annotate(&log, None)).filter_map(|step| step.ok()?.output);
    let by_size: BTreeMap<_, _> = maps.map(|map| (map.bytes.len(), map.bytes.to_vec())).collect();
    by_size.into_values().take_while(|message| message.len() < LARGEST_SEED / 4).collect()
}
