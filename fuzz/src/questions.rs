//! What a user can ask of an input. An error is an answer; only a panic is a fault.

use std::hint::black_box;

use recordscope_core::api::{
    BytesOptions, ConvertOptions, CountOptions, CutOptions, EpochsOptions, Error, Filter, Input,
    Isolation, Listing, OffsetsOptions, OpenOptions, PerPartition, Place, Run, View,
};
use recordscope_core::log::Log;
use recordscope_core::payload::Decoding;
use recordscope_core::record::{BatchSettings, Builder, TimestampType};
use recordscope_core::scan::Sequential;
use recordscope_core::table::{Draft, Table, TableOptions, TextFormat};
use serde::Serialize;
use serde::de::IgnoredAny;

/// Small enough that the fuzzer spends no time on bombs, which have tests of their own.
pub(crate) const MAX_BATCH_SIZE: usize = 1 << 18;

pub(crate) fn small_batches() -> OpenOptions {
    OpenOptions { max_batch_size: Some(MAX_BATCH_SIZE as u64), ..OpenOptions::default() }
}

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

pub(crate) fn input(log: &Log) -> Input {
    Input::of_log(log.clone(), Decoding::default())
}

pub(crate) fn answer<O: 'static, R: Serialize + 'static>(run: Result<Run<O, R>, Error>) {
    show(run.and_then(Run::finish));
}

pub(crate) fn answers<R: Serialize + 'static>(run: Result<Run<(), PerPartition<R>>, Error>) {
    show(run.and_then(Run::finish).map(|all| all.reports));
}

fn outputs<O: 'static, R: 'static>(run: Result<Run<O, R>, Error>) -> impl Iterator<Item = O> {
    let mut run = run.ok();
    std::iter::from_fn(move || Some(run.as_mut()?.step().ok()??.output))
}

fn lines(listing: Result<Listing<Vec<u8>>, Error>) {
    outputs(listing).for_each(|text| assert_json_lines(&text));
}

pub(crate) fn records(log: &Log, decoding: &Decoding) {
    let everything = Filter { control: true, ..Filter::default() };
    lines(input(log).decoded_by(decoding.clone()).record_lines(&everything, false));
}

/// Whatever the payloads are, redacting them gives sound batches.
pub(crate) fn redaction(log: &Log, decoding: &Decoding) {
    let options = CutOptions { redact: true, ..Default::default() };
    let cut = input(log).decoded_by(decoding.clone()).cut(&Filter::default(), options);
    let written = Log::from_bytes(Default::default(), Vec::from_iter(outputs(cut).flatten()));
    assert_eq!(input(&written).findings().expect("memory can be read"), []);
}

pub(crate) fn overview(log: &Log) {
    let (input, all) = (input(log), Filter::default());
    answer(input.inspect(&all));
    answer(input.shape(&all));
    lines(input.batch_lines(&all, false));
}

pub(crate) fn bytes(log: &Log, decoding: &Decoding) {
    let input = input(log).decoded_by(decoding.clone());
    lines(input.field_lines(&Filter::default(), BytesOptions::default()));
}

pub(crate) fn poison_pills(log: &Log, decoding: &Decoding) {
    answer(input(log).decoded_by(decoding.clone()).explain(&Filter::default()));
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
        let steps = table_of(&in_batches(values, in_batch)?, decoding)?.read(&Sequential);
        Some(Vec::from_iter(steps.map_while(Result::ok).filter_map(|step| step.output.rows)))
    });
    // Larger tables end their chunks at different rows.
    if together.iter().chain(&alone).all(|chunks| chunks.len() < 2) {
        assert_eq!(together, alone);
    }
    let [together, alone] = [values.len(), 1].map(|in_batch| {
        let input = Input::of_log(in_batches(values, in_batch)?, decoding.clone());
        let by = Some(vec!["value_schema_id".into(), "error".into(), "undecoded_value".into()]);
        let report = input.count(&Filter::default(), CountOptions { by }).ok()?.finish().ok()?;
        serde_json::to_string(&report.groups).ok()
    });
    assert_eq!(together, alone);
}

/// A log of `values`, so many in each batch. Their timestamp types alternate, so none are merged.
pub(crate) fn in_batches(values: &[&[u8]], in_batch: usize) -> Option<Log> {
    let (mut builder, mut bytes, mut offsets) = (Builder::default(), Vec::new(), 0..);
    let kinds = [TimestampType::Create, TimestampType::LogAppend].into_iter().cycle();
    for (values, kind) in values.chunks(in_batch).zip(kinds) {
        let mut settings = BatchSettings::new(2);
        (settings.timestamp_type, settings.max_timestamp) = (kind, Some(0));
        let mut batch = builder.begin(settings, &mut bytes).ok()?;
        for (&value, offset) in values.iter().zip(&mut offsets) {
            batch.append(offset, 0, None, Some(value), []).ok()?;
        }
        batch.finish().ok()?;
    }
    Some(Log::from_bytes(Default::default(), bytes))
}

/// Whatever a conversion writes must read back without damage.
pub(crate) fn conversion(log: &Log, magic: u8) {
    answer(input(log).compat(Default::default()));
    let options = ConvertOptions { magic: Some(magic), skip_damage: true, ..Default::default() };
    let written = Vec::from_iter(outputs(input(log).convert(View::default(), options)).flatten());
    let written = input(&Log::from_bytes(Default::default(), written));
    for finding in written.findings().expect("memory can be read") {
        assert!(!["crc-mismatch", "bad-record"].contains(&finding.code.name()), "{finding}");
    }
}

/// What an operator asks of one partition.
pub(crate) fn partition(log: &Log, time: i64) {
    let (input, all, committed) = (input(log), Filter::default(), Some(Isolation::ReadCommitted));
    answers(input.transactions(Place::default()));
    answers(input.epochs(Place::default(), EpochsOptions { end_of: Some(1) }));
    for time in [time, -1, -2, -3].map(Some) {
        let options = OffsetsOptions { time, isolation: committed, ..Default::default() };
        answers(input.offsets(Place::default(), options));
    }
    let options = OffsetsOptions { before: Some(time), max: Some(2), ..Default::default() };
    answers(input.offsets(Place::default(), options));
    let from_60 = Filter { isolation: committed, from_offset: Some(60), ..all.clone() };
    lines(input.batch_lines(&from_60, false));
    let isolation = Some(Isolation::SkipAborted);
    lines(
        input.record_lines(&Filter { isolation, since: Some(time), tail: Some(9), ..all }, false),
    );
    answer(input.salvage(Default::default()));
    answer(input.audit(&Filter::default(), Default::default()));
    answer(input.diff_content(&input, Place::default(), Default::default()));
}

pub(crate) fn verify(log: &Log) {
    answer(input(log).verify(&[], Default::default()));
}
