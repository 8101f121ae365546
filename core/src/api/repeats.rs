//! Findings that repeat over partitions, so that people read each only once.

use crate::broker_files::FolderName;
use crate::finding::Finding;
use crate::text::{Count, list_some};

/// A finding, and those like it in other partitions.
pub struct Repeated<'a> {
    /// The one that is shown in full.
    pub first: &'a Finding,
    others: Vec<&'a Finding>,
}

impl Repeated<'_> {
    /// A sentence on where else it is, if it repeats.
    pub fn elsewhere(&self) -> Option<String> {
        let places =
            list_some(self.others.iter().map(|it| match (partition_of(it), it.first_offset) {
                (Some(partition), Some(offset)) => format!("{partition} from offset {offset}"),
                (partition, _) => partition.unwrap_or_default().into(),
            }));
        let count = Count(self.others.len() as u64, "more partition");
        (!self.others.is_empty()).then(|| format!("The same in {count}: {places}."))
    }
}

/// `findings` in their order. Those with one code and one fix, but for its numbers, are merged if
/// each is of another partition.
pub fn merge_repeats(findings: &[Finding]) -> Vec<Repeated<'_>> {
    let mut merged: Vec<Repeated<'_>> = Vec::new();
    for finding in findings {
        let (first, own) = (finding, partition_of(finding));
        let is_repeat = |earlier: &&mut Repeated<'_>| {
            let mut places =
                earlier.others.iter().chain([&earlier.first]).map(|it| partition_of(it));
            own.is_some()
                && are_alike(earlier.first, finding)
                && places.all(|it| it.is_some() && it != own)
        };
        match merged.iter_mut().find(is_repeat) {
            Some(earlier) => earlier.others.push(finding),
            None => merged.push(Repeated { first, others: Vec::new() }),
        }
    }
    merged
}

fn are_alike(a: &Finding, b: &Finding) -> bool {
    fn words(finding: &Finding) -> impl Iterator<Item = char> {
        finding.fix.chars().filter(|letter| letter.is_alphabetic())
    }
    (a.code, a.severity, a.blame) == (b.code, b.severity, b.blame) && words(a).eq(words(b))
}

/// The path of the partition's folder that it is about, or that its file is in.
fn partition_of(finding: &Finding) -> Option<&str> {
    let path = finding.file.as_deref()?;
    let folder = path.rsplit_once('/').map(|it| it.0);
    [Some(path), folder].into_iter().flatten().find(|it| FolderName::of_path(it).is_some())
}
