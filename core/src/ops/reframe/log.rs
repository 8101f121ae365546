//! Reframes every record of a log. A batch in which nothing changes is copied as it is.

use super::repair::{Change, Repairer};
use super::{ReframeOptions, ReframeReport, Registration};
use crate::error::Error;
use crate::finding::{Finding, FindingList};
use crate::log::Log;
use crate::payload::write::is_framing_header;
use crate::payload::{Cache, Decoding, Part, Payload};
use crate::record::{Batch, BatchSettings, BuildError, Builder, Header, Record, Records};
use crate::scan::{Executor, Filter, Job, Scope, Step, Stream};
use crate::source::{Origin, has_shrunk};
use crate::task::Task;

const PARTS: [Part; 2] = [Part::Key, Part::Value];

struct Reframe(Decoding, ReframeOptions);

#[derive(Default)]
struct Output {
    bytes: Vec<u8>,
    report: ReframeReport,
    refusal: Option<Finding>,
}

impl Job for Reframe {
    type Output = Output;
    type Scratch = (Cache, Builder);

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (cache, builder): &mut Self::Scratch,
        out: &mut Output,
    ) {
        if let Some(refusal) = self.0.secrecy(Some(origin)).refusal(records) {
            out.refusal.get_or_insert(refusal.in_file(origin.file.clone()).at(batch.span()));
            return;
        }
        let repairer = Repairer::new(self.0.reader(cache, Some(origin)), &self.1, Some(origin));
        let data = records.iter().filter(|_| !batch.header.control);
        let changes: Vec<_> =
            data.map(|record| repair(&repairer, &record, origin, &mut out.report)).collect();
        let is_whole = records.len() == batch.header.record_count as usize && batch.crc_valid;
        if batch.header.control || is_whole && changes.iter().flatten().all(Option::is_none) {
            return out.bytes.extend_from_slice(batch.bytes);
        }
        if let Err(error) = rebuild(builder, batch, records, &changes, &mut out.bytes) {
            out.refusal
                .get_or_insert(Finding::from(error).in_file(origin.file.clone()).at(batch.span()));
        }
    }
}

/// If either part cannot be repaired, the whole record stays as it was.
fn repair(
    repairer: &Repairer<'_>,
    record: &Record<'_>,
    origin: &Origin,
    report: &mut ReframeReport,
) -> [Option<Change>; 2] {
    report.records += 1;
    let repair_part = |part| {
        let payload = Payload::of(record, part);
        let is_new = |change: &Change| {
            let old = record.headers.clone().filter(|header| is_framing_header(part, header.name));
            Some(&change.framed.bytes[..]) != payload.bytes || !old.eq(headers_of(change))
        };
        repairer.repair(payload).map(|change| change.filter(is_new))
    };
    match PARTS.map(repair_part) {
        [Ok(None), Ok(None)] => report.unchanged += 1,
        [Ok(key), Ok(value)] => {
            report.changed += 1;
            report.unchecked +=
                u64::from(key.iter().chain(&value).any(|change| !change.is_checked));
            return [key, value];
        }
        [_, Err(refusal)] | [Err(refusal), _] => {
            report.unrepaired += 1;
            add_new(&mut report.registrations, refusal.registration);
            let offset = Some(record.offset);
            report
                .findings
                .push(refusal.finding.in_file(origin.file.clone()).offsets(offset, offset));
        }
    }
    [None, None]
}

fn add_new(all: &mut Vec<Registration>, more: impl IntoIterator<Item = Registration>) {
    for registration in more {
        if all.len() < crate::limits::MAX_LISTED_RANGES && !all.contains(&registration) {
            all.push(registration);
        }
    }
}

fn headers_of(change: &Change) -> impl Iterator<Item = Header<'_>> {
    change
        .framed
        .headers
        .iter()
        .map(|(name, value)| Header { name: name.as_bytes(), value: Some(value) })
}

fn rebuild(
    builder: &mut Builder,
    batch: &Batch<'_>,
    records: Records<'_>,
    changes: &[[Option<Change>; 2]],
    out: &mut Vec<u8>,
) -> Result<(), BuildError> {
    let mut open = builder.begin(BatchSettings::like(&batch.header, batch.header.magic), out)?;
    for (record, changes) in records.iter().zip(changes) {
        let is_replaced = |header: &Header<'_>| {
            PARTS
                .iter()
                .zip(changes)
                .any(|(&part, change)| change.is_some() && is_framing_header(part, header.name))
        };
        let kept = record.headers.clone().filter(|header| !is_replaced(header));
        let headers: Vec<_> = kept.chain(changes.iter().flatten().flat_map(headers_of)).collect();
        let [key, value] =
            changes.each_ref().map(|change| change.as_ref().map(|it| &it.framed.bytes[..]));
        open.append(
            record.offset,
            record.timestamp,
            key.or(record.key),
            value.or(record.value),
            headers,
        )?;
    }
    open.finish().map(drop)
}

/// A log being reframed. Keep its output only if the report is not `refused`.
pub struct Reframing {
    steps: Stream<Step<Output>>,
    skip_damage: bool,
    totals: ReframeReport,
    findings: FindingList,
    refusal: Option<Finding>,
}

impl Reframing {
    /// Reframes the values that `filter` selects, and the keys that are framed or should be. With
    /// a `part` among the decoding's options, only that part.
    pub fn new(
        log: &Log,
        decoding: &Decoding,
        filter: &Filter,
        options: ReframeOptions,
        executor: &impl Executor,
    ) -> Self {
        let (skip_damage, filter) =
            (options.skip_damage, &Filter { control: true, ..filter.clone() });
        Self {
            steps: decoding.read(log, Reframe(decoding.clone(), options), filter, executor),
            skip_damage,
            totals: ReframeReport::default(),
            findings: FindingList::default(),
            refusal: log.refuse_several_partitions(filter),
        }
    }

    /// The report on what has been done so far.
    fn so_far(&self) -> ReframeReport {
        let findings = [self.findings.to_vec(), Vec::from_iter(self.refusal.clone())].concat();
        let mut report =
            ReframeReport { findings, refused: self.refusal.is_some(), ..self.totals.clone() };
        report.warn_of_unchecked();
        report
    }

    fn take(&mut self, Step { output, finding, progress, .. }: Step<Output>) -> Step<Vec<u8>> {
        let (totals, step) = (&mut self.totals, output.report);
        totals.records += step.records;
        totals.changed += step.changed;
        totals.unchanged += step.unchanged;
        totals.unrepaired += step.unrepaired;
        totals.unchecked += step.unchecked;
        add_new(&mut totals.registrations, step.registrations);
        self.findings.extend(step.findings);
        self.refusal = output.refusal;
        match finding.filter(|_| self.refusal.is_none()) {
            Some(damage) if damage.is_error() && !self.skip_damage || has_shrunk(&damage) => {
                self.refusal = Some(damage)
            }
            other => self.findings.extend(other),
        }
        Step::at(progress, output.bytes)
    }
}

impl Task for Reframing {
    type Output = Vec<u8>;
    type Report = ReframeReport;

    fn step(&mut self) -> Result<Option<Step<Self::Output>>, Error> {
        let step = self.refusal.is_none().then(|| self.steps.next()).flatten().transpose()?;
        Ok(step.map(|step| self.take(step)))
    }

    fn report(self: Box<Self>) -> ReframeReport {
        self.so_far()
    }
}
