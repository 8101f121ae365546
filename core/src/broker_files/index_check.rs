//! What can be wrong with an index, and what that does to a broker.

use super::{Entry, FileKind};
use crate::finding::{Code, Finding};

/// `problem` is said of the entry in `slot`, or else of the whole index.
pub(crate) fn bad_index<E: Entry>(slot: Option<usize>, problem: &str) -> Finding {
    let (kafka, rebuilt_without) = match E::KIND {
        FileKind::OffsetIndex => ("Fetches that start near here can fail, or skip records.", "it"),
        FileKind::TimeIndex => (
            "Lookups by time can miss records, and retention can delete the segment at the wrong time.",
            "the segment's .index",
        ),
        _ => (
            "A read_committed consumer can get aborted records, or miss committed ones.",
            "the segment's .index",
        ),
    };
    let subject =
        slot.map_or("The index".into(), |slot| format!("Entry {} of the index", slot + 1));
    let fix = format!(
        "The records are not affected. If `recordscope verify` finds no damage in the segment, delete {rebuilt_without} with the broker down, and the broker rebuilds the indexes. Otherwise use `recordscope salvage`."
    );
    let finding = Finding::error(Code::BadIndex, format!("{subject} {problem}."), fix).kafka(kafka);
    match slot.map(|slot| (slot * E::SIZE) as u64) {
        Some(start) => finding.at(start..start + E::SIZE as u64),
        None => finding,
    }
}

/// The same finding for an index that still has its padding. Truncating a log only moves the end of
/// its index, and the entries past that stay in the file until it is closed.
pub(crate) fn in_active_index(mut finding: Finding) -> Finding {
    finding.message += " The index is still open, and keeps such entries after a log is truncated.";
    finding.fix = "Nothing is needed.".into();
    finding.downgraded().kafka(
        "A running broker does not use them, and one that starts after a crash rebuilds the index.",
    )
}

/// The first thing that is wrong with the entries of a file of `size` bytes, whatever its segment holds.
pub(crate) fn check_index<E: Entry>(entries: &[E], size: u64, base: i64) -> Option<Finding> {
    let impossible = entries.iter().position(|entry| !entry.is_possible(base));
    let falling = entries.windows(2).position(|pair| !pair[1].follows(&pair[0])).map(|it| it + 1);
    match impossible.into_iter().chain(falling).min() {
        slot @ Some(_) if slot == impossible => {
            Some(bad_index::<E>(slot, "has a value that no broker writes"))
        }
        slot @ Some(_) => Some(bad_index::<E>(slot, "is not higher than the one before it")),
        None => (!size.is_multiple_of(E::SIZE as u64)).then(|| {
            bad_index::<E>(
                None,
                &format!("has {size} bytes, which is not a multiple of {}", E::SIZE),
            )
        }),
    }
}
