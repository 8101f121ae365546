//! Record batches, and the codecs' framings inside them.

use recordscope_core::log::Log;
use recordscope_core::payload::Decoding;

use crate::{data, questions, seal};

const LARGEST_SEED: usize = 2500;

fn log_of(bytes: Vec<u8>) -> Log {
    let mut log = Log::from_bytes(Default::default(), bytes);
    log.options.max_batch_size = questions::MAX_BATCH_SIZE;
    log
}

/// The first byte chooses the questions, and whether checksums are put right.
pub(crate) fn batches(input: &[u8]) {
    let Some((&choice, bytes)) = input.split_first() else { return };
    let log = log_of(if choice < 0xc0 { seal::all(bytes) } else { bytes.into() });
    let decoding = Decoding::default();
    match choice % 8 {
        magic @ 0..=2 => questions::conversion(&log, magic),
        3 => questions::overview(&log),
        4 => questions::bytes(&log, &decoding),
        5 => questions::partition(&log, 1_700_000_000_000),
        6 => {
            questions::verify(&log);
            questions::poison_pills(&log, &decoding);
        }
        _ => {
            questions::records(&log, &decoding);
            questions::table(&log, &decoding);
        }
    }
}

pub(crate) fn segment_seeds() -> Vec<Vec<u8>> {
    let logs = ["tests/data/batches", "tests/data/damaged", "tests/data/convert"]
        .into_iter()
        .flat_map(|folder| data::contents(folder, &[".log"]))
        .filter(|log| log.len() < LARGEST_SEED);
    logs.zip((0..=u8::MAX).cycle()).map(|(log, choice)| [vec![choice], log].concat()).collect()
}

/// One batch, whose length and checksum are put right.
pub(crate) fn codecs(input: &[u8]) {
    questions::records(&log_of(seal::as_one(input)), &Decoding::default());
}

pub(crate) fn compressed_seeds() -> Vec<Vec<u8>> {
    let first_batch = |log: Vec<u8>| Some(log[..seal::batch_size(&log)?].to_vec());
    let is_compressed = |batch: &[u8]| batch[if batch[16] == 2 { 22 } else { 17 }] & 7 != 0;
    data::contents("tests/data/batches", &[".log"])
        .filter_map(first_batch)
        .filter(|batch| batch.len() < LARGEST_SEED && is_compressed(batch))
        .collect()
}
