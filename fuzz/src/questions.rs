//! What a user can ask of an input. An error is an answer; only a panic is a fault.

use std::hint::black_box;

use recordscope_core::log::Log;
use recordscope_core::ops::batches::BatchLines;
use recordscope_core::ops::bytes::annotate_decoded;
use recordscope_core::ops::compat::{CompatCheck, Question};
use recordscope_core::ops::convert::{Conversion, ConvertOptions};
use recordscope_core::ops::epochs::EpochCheck;
use recordscope_core::ops::explain::TopicScan;
use recordscope_core::ops::inspect::Inspection;
use recordscope_core::ops::offsets::{OffsetLookup, offsets_before};
use recordscope_core::ops::records::RecordLines;
use recordscope_core::ops::salvage::{Salvage, SalvageOptions};
use recordscope_core::ops::shape::Shaping;
use recordscope_core::ops::transactions::TransactionScan;
use recordscope_core::ops::verify::{Subject, Verification, VerifyOptions};
use recordscope_core::payload::Decoding;
use recordscope_core::record::{BatchSettings, Builder};
use recordscope_core::scan::{Filter, Isolation, Job, Sequential};
use recordscope_core::table::{Draft, Table, TableOptions, TextFormat};
use serde::Serialize;
use serde::de::IgnoredAny;

/// Small enough that the fuzzer spends no time on bombs, which have tests of their own.
pub(crate) const MAX_BATCH_SIZE: usize = 1 << 18;

/// Every answer must serialise.
pub(crate) fn show<E>(answer: Result<impl Serialize, E>) {
    if let Ok(answer) = answer {
        black_box(serde_json::to_vec(&answer).expect("an answer is JSON"));
    }
}

/// Runs steps up to the first error.
pub(crate) fn drain<T, E>(steps: impl Iterator<Item = Result<T, E>>) {
    steps.map_while(Result::ok).for_each(|step| drop(black_box(step)));
}

fn assert_json_lines(text: &[u8]) {
    for line in str::from_utf8(text).expect("lines are UTF-8").lines() {
        assert!(serde_json::from_str::<IgnoredAny>(line).is_ok(), "not JSON: {line}");
    }
}

fn lines(log: &Log, job: impl Job<Output = Vec<u8>>, filter: &Filter) {
    let steps = log.read(job, filter, &Sequential).map_while(Result::ok);
    steps.for_each(|step| assert_json_lines(&step.output));
}

pub(crate) fn records(log: &Log, decoding: &Decoding) {
    let (mut job, mut everything) = (RecordLines::default(), Filter::default());
    (job.decoding, everything.control) = (decoding.clone(), true);
    lines(log, job, &everything);
}

pub(crate) fn overview(log: &Log) {
    show(Inspection::new(log, &Filter::default(), &Sequential).finish());
    show(Shaping::new(log, &Filter::default(), &Sequential).finish());
    lines(log, BatchLines::default(), &Filter::default());
}

pub(crate) fn bytes(log: &Log, decoding: &Decoding) {
    let steps = annotate_decoded(log, &Filter::default(), None, decoding).map_while(Result::ok);
    for annotation in steps.filter_map(|step| step.output) {
        let mut text = Vec::new();
        annotation.write_json_lines(None, &mut text);
        assert_json_lines(&text);
    }
}

pub(crate) fn poison_pills(log: &Log, decoding: &Decoding) {
    show(TopicScan::new(log, decoding, &Filter::default(), &Sequential).finish());
}

fn table_of(log: &Log, decoding: &Decoding) -> Option<Table> {
    let mut draft = Draft::new(log, decoding, &Filter::default(), TableOptions::default()).ok()?;
    while let Ok(Some(_)) = draft.advance(&Sequential) {}
    draft.table().ok()
}

pub(crate) fn table(log: &Log, decoding: &Decoding) {
    if let Some(table) = table_of(log, decoding) {
        drain(table.read(&Sequential));
        drain(table.read_text(TextFormat::Csv, &Sequential));
    }
}

/// Values that share a batch are decoded a field at a time, which must change nothing.
pub(crate) fn table_in_any_batches(values: &[&[u8]], decoding: &Decoding) {
    let [together, alone] = [values.len(), 1].map(|in_batch| {
        let (mut builder, mut bytes, mut offsets) = (Builder::default(), Vec::new(), 0..);
        for values in values.chunks(in_batch) {
            let mut batch = builder.begin(BatchSettings::new(2), &mut bytes).ok()?;
            for (&value, offset) in values.iter().zip(&mut offsets) {
                batch.append(offset, 0, None, Some(value), []).ok()?;
            }
            batch.finish().ok()?;
        }
        let steps =
            table_of(&Log::from_bytes(Default::default(), bytes), decoding)?.read(&Sequential);
        Some(Vec::from_iter(steps.map_while(Result::ok).filter_map(|step| step.output.rows)))
    });
    // Larger tables end their chunks at different rows.
    if together.iter().chain(&alone).all(|chunks| chunks.len() < 2) {
        assert_eq!(together, alone);
    }
}

/// Whatever a conversion writes must read back without damage.
pub(crate) fn conversion(log: &Log, magic: u8) {
    show(CompatCheck::new(log, Question::default(), &Sequential).finish());
    let mut options = ConvertOptions::default();
    (options.magic, options.skip_damage) = (Some(magic), true);
    let chunks = Conversion::new(log, options, &Sequential).map_while(Result::ok);
    let written =
        Log::from_bytes(Default::default(), Vec::from_iter(chunks.flat_map(|it| it.bytes)));
    let report = Inspection::new(&written, &Filter::default(), &Sequential).finish();
    for finding in report.expect("memory can be read").findings {
        assert!(!["crc-mismatch", "bad-record"].contains(&finding.code.name()), "{finding}");
    }
}

/// What an operator asks of one partition.
pub(crate) fn partition(log: &Log, time: i64) {
    show(TransactionScan::new(log).and_then(TransactionScan::finish));
    show(EpochCheck::new(log, Some(1)).and_then(EpochCheck::finish));
    for time in [time, -1, -2, -3] {
        show(OffsetLookup::new(log, time, Isolation::ReadCommitted).and_then(OffsetLookup::finish));
    }
    show(offsets_before(log, time, Some(2), time));
    let mut committed = Filter::default();
    (committed.isolation, committed.from_offset) = (Isolation::ReadCommitted, Some(60));
    lines(log, BatchLines::default(), &committed);
    let mut skipping = Filter::default();
    (skipping.isolation, skipping.since, skipping.tail) =
        (Isolation::SkipAborted, Some(time), Some(9));
    lines(log, RecordLines::default(), &skipping);
    drain(Salvage::new(log, SalvageOptions::default()));
}

pub(crate) fn verify(log: &Log) {
    let subjects = [Subject::new("input", log.clone())];
    show(Verification::new(&subjects, VerifyOptions::default(), &Sequential).finish());
}
