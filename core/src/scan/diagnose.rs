//! Names the cause of a damaged span.

use std::ops::Range;

use super::copying;
use super::guess::guess;
use super::search::{Claim, Damage};
use crate::finding::{Code, Finding};
use crate::record::{BatchStart, RAISE_LIMIT, SALVAGE_FIRST};
use crate::text::{Count, Size};

/// Fewer zeros than this in a row can be part of any batch.
const NOTABLE_ZEROS: u64 = 64;
/// Fewer zeros than this at the end of a batch are no sign of a torn write.
const TORN_ZEROS: u64 = 8;

const RECOVERY_CUTS: &str =
    "A broker that recovers this segment cuts it here, and loses every batch after this point.";

/// What lies around a damaged span.
pub(super) struct Surroundings<'a> {
    /// Empty for bytes without a name.
    pub file: &'a str,
    pub is_at_end: bool,
    /// The first offset of the batch that follows.
    pub next_offset: Option<i64>,
    pub max_batch_size: usize,
    /// Whether the search left candidates unchecked.
    pub has_skipped: bool,
}

/// The findings for a span, in order: one, or two where zeros follow a batch that was torn.
pub(super) fn diagnose(damage: &Damage, around: &Surroundings<'_>) -> Vec<Finding> {
    let zeros = &damage.zeros.trailing;
    if around.is_at_end && zeros.start == damage.start {
        return vec![zero_tail(zeros.clone())];
    }
    let torn = damage
        .claim
        .filter(|claim| around.is_at_end && zeros.start <= claim.end && claim.end < damage.end);
    let torn = torn.filter(|_| !damage.only_length_is_wrong);
    let span = damage.start..torn.map_or(damage.end, |claim| claim.end);
    let mut finding = cause(damage, around, &span);
    if let Some(copied) = copying::name(&damage.evidence, damage.start == 0, around.is_at_end) {
        finding = Finding { kafka: finding.kafka, ..copied };
    }
    if !matches!(finding.code, Code::NotKafkaData | Code::TrailingNewline) {
        let (first, last) = lost_offsets(damage, around, &span);
        finding = finding.offsets(first, last);
    }
    if around.has_skipped {
        finding.message += " The span holds so many false batch headers that not all were checked.";
    }
    let tail = torn.map(|claim| zero_tail(claim.end..damage.end));
    [finding.at(span)].into_iter().chain(tail).collect()
}

fn cause(damage: &Damage, around: &Surroundings<'_>, span: &Range<u64>) -> Finding {
    let size = span.end - span.start;
    // A zeroed page or a few first bytes are no sign of another format, if it is named like a segment.
    let could_be_segment = around.file.ends_with(".log")
        && damage
            .evidence
            .iter()
            .take(if size > BatchStart::MAGIC_AT as u64 { 512 } else { 1 })
            .all(|&byte| byte == 0);
    let is_everything = damage.start == 0 && around.is_at_end && !could_be_segment;
    match (BatchStart::peek(&damage.evidence), damage.claim, damage.right_magic) {
        (Some(peeked), ..) if damage.only_length_is_wrong => {
            wrong_length(&peeked, size, damage.start)
        }
        (_, Some(claim), Some(magic)) => wrong_magic(&claim.peeked, magic, damage.start),
        (_, Some(claim), _) if is_everything && !is_convincing(&claim, damage, around) => {
            not_kafka(damage, around)
        }
        (_, Some(claim), _) if claim.end > span.end && around.is_at_end => {
            cut_off(Some(&claim.peeked), size)
        }
        (_, Some(claim), _) if claim.end > span.end => cut_short(&claim.peeked, size),
        (_, Some(claim), _) if claim.peeked.size() > around.max_batch_size => {
            too_large(&claim.peeked, around.max_batch_size)
        }
        (_, Some(claim), _) if claim.peeked.is_well_formed() => {
            wrong_checksum(&claim, damage, span)
        }
        _ if is_everything => not_kafka(damage, around),
        (None, ..) if around.is_at_end && matches!(damage.evidence.first(), Some(0 | 0xff)) => {
            cut_off(None, size)
        }
        (peeked, ..) => unreadable(peeked.as_ref(), damage, around),
    }
}

/// With no intact batch anywhere, a header has to stand on its own.
fn is_convincing(claim: &Claim, damage: &Damage, around: &Surroundings<'_>) -> bool {
    let peeked = &claim.peeked;
    claim.ends_on_boundary
        || peeked.size() <= around.max_batch_size.max(1 << 20)
            && peeked.lengths_agree(&damage.evidence)
        || peeked.magic == 2
}

fn lost_offsets(
    damage: &Damage,
    around: &Surroundings<'_>,
    span: &Range<u64>,
) -> (Option<i64>, Option<i64>) {
    let lowest = damage.previous_offset.map(|previous| previous.saturating_add(1));
    let highest = around.next_offset.filter(|&next| next > 0).map(|next| next - 1);
    let is_one_batch =
        damage.only_length_is_wrong || damage.claim.is_some_and(|claim| claim.end >= span.end);
    // A cut header may lack its last offset, and under a wrong magic only the offset field is right.
    let header_is_whole = damage.right_magic.is_none() && damage.evidence.len() >= 27;
    let stated = BatchStart::peek(&damage.evidence).filter(|peeked| {
        let fits = lowest.is_none_or(|lowest| peeked.offset >= lowest)
            && highest.is_none_or(|highest| peeked.last_offset <= highest);
        (is_one_batch || damage.claim.is_some())
            && fits
            && (0..=peeked.last_offset).contains(&peeked.offset)
    });
    let first = stated
        .filter(|_| damage.right_magic.is_none())
        .and_then(|peeked| peeked.first_offset())
        .or(lowest);
    let last = stated
        .filter(|_| is_one_batch && header_is_whole)
        .map(|peeked| peeked.last_offset)
        .or(highest);
    match (first, last) {
        (Some(first), Some(last)) if first > last => (None, None),
        range => range,
    }
}

fn zero_tail(span: Range<u64>) -> Finding {
    let size = span.end - span.start;
    let mut message = format!("A zero-filled tail of {} follows the data.", Count(size, "byte"));
    if size < BatchStart::PREFIX as u64 {
        message +=
            " So few zeros can also be the start of a last batch that was cut off (truncated).";
    }
    let fix = "This is normal for an active segment with log.preallocate=true, or one that was copied from a running broker. ";
    let kafka = match size < BatchStart::PREFIX as u64 {
        true => "Kafka ignores it.".into(),
        false => format!("Recovery trims it. {}", java_throws(None)),
    };
    Finding::warning(Code::ZeroTail, message, fix).kafka(kafka).at(span)
}

fn cut_off(peeked: Option<&BatchStart>, present: u64) -> Finding {
    let message = match peeked {
        Some(peeked) => format!(
            "The last batch is cut off: {present} of its {} are there.",
            Count(peeked.size() as u64, "byte")
        ),
        None => format!("The last batch is cut off after {}.", Count(present, "byte")),
    };
    let fix = "This is normal at the end of a fetch, or in a segment that is being written. Otherwise the copy is incomplete, or the broker crashed during the write.";
    Finding::warning(Code::TruncatedBatch, message, fix)
        .kafka("Kafka ignores it without an error, and recovery trims it.")
}

fn cut_short(peeked: &BatchStart, present: u64) -> Finding {
    let message = format!(
        "The batch declares {}, but the next intact batch starts after {present}: part of it is missing, or its header is damaged.",
        Count(peeked.size() as u64, "byte")
    );
    Finding::error(Code::BadLength, message, SALVAGE_FIRST).kafka(RECOVERY_CUTS)
}

fn wrong_length(peeked: &BatchStart, size: u64, start: u64) -> Finding {
    let right = size - BatchStart::PREFIX as u64;
    let message = format!(
        "The batch's length field says {}, but its checksum proves a length of {right}.",
        peeked.length
    );
    let fix = format!(
        "The rest of the batch is intact: in a copy, set the four bytes at {} to {right:08x} (hex).",
        start + 8
    );
    let consumer = match peeked.length < BatchStart::LEAST_LENGTH {
        true => java_throws(Some(peeked)),
        false => "A consumer fails the checksum or, if the length points past the end, stops here without an error.".into(),
    };
    Finding::error(Code::BadLength, message, fix).kafka(format!("{consumer} {RECOVERY_CUTS}"))
}

fn wrong_magic(peeked: &BatchStart, right: u8, start: u64) -> Finding {
    let message = format!(
        "The batch's magic byte says {}, but its checksum proves magic {right}.",
        peeked.magic as i8
    );
    let fix = format!(
        "The rest of the batch is intact: in a copy, set byte {} to {right}.",
        start + BatchStart::MAGIC_AT as u64
    );
    Finding::error(Code::BadMagic, message, fix).kafka(java_throws(Some(peeked)))
}

fn too_large(peeked: &BatchStart, limit: usize) -> Finding {
    let message = format!(
        "The batch declares {}, over the limit of {}.",
        Size(peeked.size() as u64),
        Size(limit as u64)
    );
    Finding::error(Code::BatchTooLarge, message, RAISE_LIMIT)
}

pub(super) fn crc_mismatch(stored: u32, computed: Option<u32>) -> Finding {
    let computed = computed.map_or("another value".into(), |computed| computed.to_string());
    let message = format!(
        "The batch's checksum is {stored}, but its bytes give {computed}: they changed after it was written."
    );
    let kafka = format!(
        "A consumer throws \"Record is corrupt (stored crc = {stored}, computed crc = {computed})\" on every poll. {RECOVERY_CUTS}"
    );
    Finding::error(Code::CrcMismatch, message, SALVAGE_FIRST).kafka(kafka)
}

fn wrong_checksum(claim: &Claim, damage: &Damage, span: &Range<u64>) -> Finding {
    let mut finding = crc_mismatch(claim.peeked.crc, damage.computed_crc);
    let zeros = &damage.zeros.trailing;
    if zeros.start + TORN_ZEROS <= claim.end && span.end == claim.end {
        finding.message += &format!(
            " From byte {} on it is all zeros, as after a write that was torn by a crash.",
            zeros.start
        );
        return finding;
    }
    if span.end > claim.end {
        finding.message += &format!(
            " The {} after it hold no intact batch either.",
            Count(span.end - claim.end, "byte")
        );
    }
    finding.message += &zeroed_part(damage);
    finding
}

fn unreadable(peeked: Option<&BatchStart>, damage: &Damage, around: &Surroundings<'_>) -> Finding {
    let size = Count(damage.end - damage.start, "byte");
    let place = match (damage.start, around.is_at_end) {
        (0, true) => "of the input",
        (0, _) => "before the first intact batch",
        (_, true) => "after the last intact batch",
        _ => "between two intact batches",
    };
    let looks = guess(damage.first_bytes(), None)
        .map_or(String::new(), |guess| format!(" The start looks like {}.", guess.what));
    let message =
        format!("No batch can be read from the {size} {place}.{looks}{}", zeroed_part(damage));
    let fix = format!("If a script or a copy added these bytes, remove them. {SALVAGE_FIRST}");
    let finding = Finding::error(Code::UnreadableBytes, message, fix);
    match peeked {
        None if around.is_at_end => finding.downgraded().kafka("Kafka ignores so few bytes."),
        _ => finding.kafka(format!("{} {RECOVERY_CUTS}", java_throws(peeked))),
    }
}

fn not_kafka(damage: &Damage, around: &Surroundings<'_>) -> Finding {
    let guess = guess(&damage.evidence, Some(around.file));
    let looks = guess.map_or("binary data of an unknown kind", |guess| guess.what);
    let fix = guess.and_then(|guess| guess.fix).unwrap_or(
        "Give recordscope a segment: a .log file from a partition's folder, or that folder.",
    );
    Finding::error(
        Code::NotKafkaData,
        format!("This is not Kafka record data: it holds no batch. It looks like {looks}."),
        fix,
    )
}

fn zeroed_part(damage: &Damage) -> String {
    match &damage.zeros.longest {
        run if run.end - run.start < NOTABLE_ZEROS => String::new(),
        run => format!(
            " Bytes {}..{} are all zeros, as when a page never reached the disk.",
            run.start, run.end
        ),
    }
}

/// Java checks the length first, then the magic, then the checksum. `None` stands for zeros.
fn java_throws(peeked: Option<&BatchStart>) -> String {
    let text = match peeked.map_or((0, 0), |peeked| (peeked.length, peeked.magic)) {
        (length, _) if length < BatchStart::LEAST_LENGTH => {
            format!("Record size {length} is less than the minimum record overhead (14)")
        }
        (_, magic @ 3..) => format!("Invalid magic found in record: {}", magic as i8),
        _ => "Record is corrupt".into(),
    };
    format!("A consumer that is sent these bytes throws \"{text}\".")
}
