//! Compares a topic with a copy whose offsets, batches and schema ids are its own.

mod anchors;
mod matching;
mod prints;
mod report;

pub use report::ContentDiffReport;

use self::prints::{Print, Printing};
use super::hash::is_sampled;
use crate::error::Error;
use crate::finding::FindingList;
use crate::limits::MAX_COMPARED_RECORDS;
use crate::log::{Log, Upkeeps};
use crate::options::label;
use crate::payload::Decoding;
use crate::record::Transaction;
use crate::scan::{Executor, Filter, Step, Stream};
use crate::source::Origin;
use crate::task::Task;
use crate::text::escape;

struct Side {
    log: Log,
    upkeeps: Upkeeps,
    steps: Stream<Step<Vec<Print>>>,
    /// All the records, or the same sample of both sides.
    prints: Vec<Print>,
    /// Each with its last offset.
    partitions: Vec<(Origin, i64)>,
    records: u64,
    /// The contents of the aborted records, which do not count, and how many those are.
    aborted: (Vec<u64>, u64),
    /// The sum of all contents, which no order changes.
    checksum: u64,
    is_compacted: bool,
    /// The offsets between its records that hold none.
    gaps: u64,
    findings: FindingList,
    progress: u64,
}

impl Side {
    fn add(
        &mut self,
        origin: &Origin,
        prints: &[Print],
        level: u32,
        option: &str,
    ) -> Result<(), Error> {
        if let Some((first, _)) = self.partitions.first().filter(|it| it.0.topic != origin.topic) {
            let [one, other] = [first, origin]
                .map(|it| escape(it.topic.as_deref().unwrap_or("one without a name")));
            return Err(Error::Invalid(format!(
                "an input holds several topics, such as {one} and {other}; choose one with {}",
                label(option)
            )));
        }
        let known = self.partitions.iter().rposition(|it| it.0.partition == origin.partition);
        let partition = known.unwrap_or_else(|| {
            self.is_compacted |=
                self.partitions.is_empty() && self.upkeeps.of(origin).may_be_compacted;
            self.partitions.push((Origin { file: None, ..origin.clone() }, -1));
            self.partitions.len() - 1
        });
        let place = u16::try_from(partition)
            .map_err(|_| Error::Invalid("a topic may have at most 65,536 partitions".into()))?;
        // A capture or a dump may have a record twice that the log has once.
        let may_repeat = self.log.has_record_sets() && !origin.lacks_offsets;
        let last_offset = &mut self.partitions[partition].1;
        for print in prints {
            if may_repeat && print.offset <= *last_offset {
                continue;
            }
            if (0..print.offset).contains(last_offset) {
                self.gaps = self.gaps.saturating_add(print.offset.abs_diff(*last_offset) - 1);
            }
            *last_offset = print.offset;
            if print.transaction == Some(Transaction::Aborted) {
                let (contents, count) = &mut self.aborted;
                contents.extend((contents.len() < MAX_COMPARED_RECORDS).then_some(print.content));
                *count += 1;
                continue;
            }
            self.records += 1;
            self.checksum = self.checksum.wrapping_add(print.content);
            self.prints.extend(
                is_sampled(print.content, level).then_some(Print { partition: place, ..*print }),
            );
        }
        Ok(())
    }
}

pub(crate) struct ContentDiff {
    sides: [Side; 2],
    /// The side that is being read.
    current: usize,
    decodes: bool,
    /// One record in `2^level` is kept.
    level: u32,
    /// Whether some partitions were chosen.
    is_part: bool,
}

impl ContentDiff {
    /// The source, and then the copy.
    pub fn new(sides: [(&Log, &Decoding, &Filter); 2], executor: &impl Executor) -> Self {
        let decodes = sides.iter().any(|it| it.1.is_asked_for());
        let is_part = !sides[0].2.partition.is_any();
        let sides = sides.map(|(log, decoding, filter)| {
            let job = Printing { log: log.clone(), decoding: decoding.clone(), decodes };
            Side {
                log: log.clone(),
                upkeeps: Upkeeps::new(log, filter),
                steps: decoding.read(log, job, filter, executor),
                prints: Vec::new(),
                partitions: Vec::new(),
                records: 0,
                aborted: Default::default(),
                checksum: 0,
                is_compacted: false,
                gaps: 0,
                findings: FindingList::default(),
                progress: 0,
            }
        });
        Self { sides, current: 0, decodes, level: 0, is_part }
    }
}

impl Task for ContentDiff {
    type Output = ();
    type Report = ContentDiffReport;

    fn step(&mut self) -> Result<Option<Step<()>>, Error> {
        let Some(side) = self.sides.get_mut(self.current) else { return Ok(None) };
        let Some(mut step) = side.steps.next().transpose()? else {
            self.current += 1;
            return self.step();
        };
        if !step.output.is_empty() && step.origin.refusal().is_none() {
            side.add(
                &step.origin,
                &step.output,
                self.level,
                ["topic", "copy_topic"][self.current],
            )?;
        }
        let name = ["source", "copy"][self.current];
        if let Some(mut finding) = step.finding.take() {
            finding.message = format!("In the {name}: {}", finding.message);
            side.findings.push(finding);
        }
        side.progress = step.progress;
        while self.sides.iter().any(|it| it.prints.len() > MAX_COMPARED_RECORDS) {
            self.level += 1;
            self.sides
                .iter_mut()
                .for_each(|it| it.prints.retain(|it| is_sampled(it.content, self.level)));
        }
        step.progress = self.sides.iter().map(|it| it.progress).sum();
        Ok(Some(step.map(drop)))
    }

    fn report(self: Box<Self>) -> ContentDiffReport {
        ContentDiffReport::of(&self)
    }
}
