//! A broker's directory: its indexes, snapshots and checkpoints, and its own topics.

use std::io;
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use recordscope_core::api::{DumpOptions, GroupsOptions, dump_log};
use recordscope_core::log::Log;
use recordscope_core::ops::file::BrokerFile;
use recordscope_core::payload::Decoding;
use recordscope_core::scan::Filter;
use recordscope_core::source::{File, ReadAt};

use super::{halves, joined};
use crate::{data, questions, seal};

const BROKERS: [&str; 2] = ["tests/data/logdir/broker-1", "tests/data/kafka4/broker-1"];
/// Within the records of `payments-0`.
const TIME: i64 = 1_798_176_708_112;

type Files = Vec<(String, Bytes)>;

/// One partition with transactions, and the files that belong to no partition.
static DIRECTORY: LazyLock<Files> = LazyLock::new(|| {
    let is_wanted = |path: &str| {
        path.starts_with("payments-0/") || path.ends_with("quorum-state") || !path.contains('/')
    };
    let files = data::files(BROKERS[0]).into_iter().filter(|file| is_wanted(&file.0));
    files.map(|(path, bytes)| (path, bytes.into())).collect()
});

fn file_of((path, bytes): &(String, Bytes)) -> File {
    File::from_bytes(path.as_str(), Some(TIME), bytes.clone())
}

fn log_of(files: &Files) -> Log {
    let mut log = Log::from_files(Some("broker"), files.iter().map(file_of).collect());
    log.options.max_batch_size = questions::MAX_BATCH_SIZE;
    log
}

/// The input is a file's path, a zero byte and its contents, which join or replace the others.
fn directory_with(input: &[u8]) -> Option<(&str, Files)> {
    let (path, contents) = halves(input)?;
    let others = DIRECTORY.iter().filter(|file| file.0 != path).cloned();
    let contents =
        if path.ends_with(".snapshot") { seal::snapshot(contents) } else { seal::all(contents) };
    Some((path, others.chain([(path.into(), contents.into())]).collect()))
}

fn dump(path: &str, files: Files, options: DumpOptions) {
    let options = DumpOptions { deep_iteration: true, ..options };
    let open = move |path: &str| {
        let file = files.iter().find(|file| file.0 == path).ok_or(io::ErrorKind::NotFound)?;
        Ok(Arc::new(file.1.clone()) as Arc<dyn ReadAt>)
    };
    questions::answer(dump_log(path, options, open));
}

pub(crate) fn indexes(input: &[u8]) {
    let Some((path, files)) = directory_with(input) else { return };
    let alone = Log::from_file(file_of(&files[files.len() - 1]), None);
    if let Some(file) = BrokerFile::of(&alone) {
        questions::show(file.report());
        let _ = file.annotate(None).map(|annotations| annotations.into_iter().count());
    }
    let log = log_of(&files);
    questions::verify(&log);
    let untouched = log_of(&DIRECTORY).partitions(&Filter::default()).remove(0);
    for partition in log.partitions(&Filter::default()) {
        questions::partition(&partition, TIME);
        let [leader, follower] = [&untouched, &partition].map(questions::input);
        questions::answers(leader.diff(&follower, Default::default()));
    }
    dump(path, files, DumpOptions::default());
}

pub(crate) fn file_seeds() -> Vec<Vec<u8>> {
    DIRECTORY.iter().map(|(path, bytes)| joined(path, bytes)).collect()
}

pub(crate) fn internal_topics(input: &[u8]) {
    let Some((path, files)) = directory_with(input) else { return };
    let segment = log_of(&files[files.len() - 1..].to_vec());
    questions::records(&segment, &Decoding::default());
    questions::bytes(&segment, &Decoding::default());
    let history = input.len().is_multiple_of(2);
    let options = GroupsOptions { history, ..GroupsOptions::default() };
    questions::answer(questions::input(&log_of(&files)).groups(&[], options));
    let mut options = DumpOptions::default();
    match path.get(..5) {
        Some("__con") => options.offsets_decoder = true,
        Some("__tra") => options.transaction_log_decoder = true,
        _ => options.cluster_metadata_decoder = true,
    }
    dump(path, files, options);
}

/// Runs of a few batches, since the fuzzer is slow on whole segments.
pub(crate) fn internal_seeds() -> Vec<Vec<u8>> {
    let schemas = data::contents("tests/data/framing/topics", &["_schemas.log"])
        .map(|log| ("_schemas-0/00000000000000000000.log".into(), log));
    let segments = (BROKERS.into_iter().flat_map(data::files).chain(schemas))
        .filter(|(path, _)| path.starts_with('_') && path.ends_with(".log"));
    let mut seeds = Vec::new();
    for (path, log) in segments {
        let (mut start, mut end) = (0, 0);
        while let Some(size) = seal::batch_size(&log[end..]) {
            end += size;
            if end - start > 800 || end == log.len() {
                seeds.push(joined(&path, &log[start..end]));
                start = end;
            }
        }
    }
    seeds
}
