//! ListOffsets version 0, or `getOffsetsBefore`, which goes by when each segment was last written.

use serde::Serialize;

use super::{EARLIEST, LATEST, seconds_warning};
use crate::finding::{Code, Finding};
use crate::log::Log;
use crate::partition::Partition;
use crate::source::ReadError;
use crate::text::{Count, Timestamp, spelt};

/// A copy writes segments within this many milliseconds, plus one for every [`SLOW_COPY`] bytes.
const COPY_OVERHEAD: u64 = 2000;
const SLOW_COPY: u64 = 50_000;

/// What a broker up to 3.9 answers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct OffsetsBefore {
    /// Base offsets of segments and perhaps the log end, highest first.
    pub offsets: Vec<i64>,
    /// The earliest offset, if there are none.
    pub fallback: Option<i64>,
    /// The topic, if the folder's name tells it.
    pub topic: Option<String>,
    /// The partition, likewise.
    pub partition: Option<i32>,
    /// What the answer means, as a sentence.
    pub summary: String,
    /// What is wrong or uncertain.
    pub findings: Vec<Finding>,
}

/// `time` is in milliseconds, or [`EARLIEST`] or [`LATEST`]. `now` stands for the broker's clock.
pub fn offsets_before(
    log: &Log,
    time: i64,
    max: Option<usize>,
    now: i64,
) -> Result<OffsetsBefore, ReadError> {
    let (partition, bounds) = log.bounded_partition()?;
    let mut findings: Vec<_> =
        seconds_warning(time).into_iter().chain(bounds.findings.clone()).collect();
    let mut marks: Vec<_> = (partition.segments.iter())
        .map(|it| (it.base_offset.unwrap_or(0).max(bounds.log_start), it.log.modified()))
        .collect();
    if partition.segments.last().is_none_or(|active| active.log.size() > 0) {
        marks.push((bounds.log_end, Some(now)));
    }
    let count = match time {
        LATEST => marks.len(),
        EARLIEST => 1,
        _ => {
            findings.extend(doubt_times(&partition));
            // The broker reads its clock after the caller has.
            let is_by_then = |at: i64| at <= time && (at, time) != (now, now);
            marks.iter().rposition(|(_, at)| at.is_some_and(is_by_then)).map_or(0, |last| last + 1)
        }
    };
    let chosen = marks.iter().take(count).rev().take(max.unwrap_or(usize::MAX));
    let mut offsets: Vec<_> = chosen.map(|&(offset, _)| offset).collect();
    if offsets.first().is_some_and(|&highest| highest > bounds.high_watermark) {
        offsets.retain(|&offset| offset <= bounds.high_watermark);
        offsets.insert(0, bounds.high_watermark);
        findings.extend(bounds.staleness());
    }
    let summary = match time {
        _ if count == 0 => {
            let first_write = marks.iter().filter_map(|&(_, at)| at).min().unwrap_or(now);
            findings.push(explain_empty(time, first_write, bounds.log_start));
            format!(
                "A broker answers with an empty list. The earliest offset is {}.",
                bounds.log_start
            )
        }
        _ if offsets.is_empty() => "None were asked for.".into(),
        EARLIEST => "This is the log start offset.".into(),
        LATEST => format!(
            "The first is {}. Any others are where segments start.",
            bounds.describe_high_watermark()
        ),
        _ if count > partition.segments.len() => {
            "That time is yet to come, so the list starts at the end, as for latest.".into()
        }
        time => format!(
            "Segments start there. The first is the newest whose file was last written by {}; the records' timestamps play no part.",
            Timestamp(time)
        ),
    };
    Ok(OffsetsBefore {
        fallback: offsets.is_empty().then_some(bounds.log_start),
        offsets,
        topic: partition.topic.clone(),
        partition: partition.partition,
        summary,
        findings,
    })
}

fn explain_empty(time: i64, first_write: i64, earliest: i64) -> Finding {
    let message = format!(
        "Every segment was last written after {}; the oldest modification time is {}. This lookup goes by those times alone, so it finds nothing even if older records exist.",
        Timestamp(time),
        Timestamp(first_write)
    );
    let fix = format!(
        "Fall back to the earliest offset, {earliest}, or look up by the records' timestamps with {}.",
        spelt("{--time}")
    );
    Finding::warning(Code::LookupMisses, message, fix)
        .kafka("The broker reports no error, and a caller that takes the first offset of the list crashes.")
}

fn doubt_times(partition: &Partition) -> Option<Finding> {
    let fix =
        "Copy with the times kept (cp -p, rsync -t, tar), or run this on the broker's own disk.";
    let times: Option<Vec<i64>> = partition.segments.iter().map(|it| it.log.modified()).collect();
    let Some(times) = times else {
        let message = "The input does not say when its segments were last written, and this lookup goes by nothing else.";
        return Some(Finding::error(Code::ModificationTimes, message, fix));
    };
    let span = times.iter().max()?.abs_diff(*times.iter().min()?);
    let evidence = if times.len() > 1 && span <= COPY_OVERHEAD + partition.size() / SLOW_COPY {
        let (segments, seconds) = (times.len() as u64, span.div_ceil(1000).max(1));
        format!(
            "All {} were last written within {}",
            Count(segments, "segment"),
            Count(seconds, "second")
        )
    } else if !times.is_sorted() {
        "The segments' modification times are out of order".into()
    } else {
        return None;
    };
    let message = format!(
        "{evidence}, as when a copy has reset them. The broker that wrote them may have answered otherwise."
    );
    Some(Finding::warning(Code::ModificationTimes, message, fix))
}
