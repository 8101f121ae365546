//! Tells from some keys and their partitions which partitioners placed them, among how many.

use serde::Serialize;

use crate::ops::hash::is_sampled;

/// The placements that are kept of a topic's keys, and again of those on several partitions.
const KEPT: usize = 512;
/// The partition counts that are tried, unless the partitions at hand call for more.
const TRIED_COUNTS: u32 = 256;
/// A rule counts if chance would explain as much less than once in `e^14` tries. About `e^7` are made.
const SIGNIFICANT: f64 = 14.0;
const MOST_RULES: usize = 4;

/// A hash of the key that chooses the partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Partitioner {
    /// The default of Java, kafka-python, aiokafka, franz-go and kafkajs 2.
    Murmur2,
    /// The default of librdkafka and its bindings.
    Crc32,
    /// The default of sarama.
    Fnv1a,
}

impl Partitioner {
    const ALL: [Self; 3] = [Self::Murmur2, Self::Crc32, Self::Fnv1a];

    /// Such as `Java's murmur2`.
    pub fn title(self) -> &'static str {
        ["Java's murmur2", "librdkafka's CRC32", "sarama's FNV-1a"][self as usize]
    }

    /// The partition is the rest of this by the partition count.
    fn hash(self, key: &[u8]) -> u32 {
        match self {
            Self::Murmur2 => murmur2::murmur2(key, murmur2::KAFKA_SEED) & 0x7fff_ffff,
            Self::Crc32 => crc32fast::hash(key),
            Self::Fnv1a => {
                let add = |hash: u32, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
                (key.iter().fold(0x811c_9dc5, add) as i32).unsigned_abs()
            }
        }
    }
}

/// A partitioner and a partition count that placed some of a topic's keys.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Partitioning {
    /// The hash.
    pub partitioner: Partitioner,
    /// The partitions that it chose from.
    pub partitions: u32,
}

impl Partitioning {
    /// Such as `Java's murmur2 over 6 partitions`.
    pub fn title(&self) -> String {
        format!("{} over {} partitions", self.partitioner.title(), self.partitions)
    }

    fn explains(self, (hashes, partition): &Placement) -> bool {
        hashes[self.partitioner as usize] % self.partitions == *partition
    }

    /// The logarithm of how unlikely it is that chance would explain as many keys (Chernoff's bound).
    /// A key in several partitions has as many chances.
    fn evidence(self, placements: &[Placement], keys: f64) -> f64 {
        let share = placements.iter().filter(|it| self.explains(it)).count() as f64 / keys;
        let chance = placements.len() as f64 / keys / f64::from(self.partitions);
        let term =
            |seen: f64, expected: f64| if seen > 0.0 { seen * (seen / expected).ln() } else { 0.0 };
        if share > chance {
            keys * (term(share, chance) + term(1.0 - share, 1.0 - chance))
        } else {
            0.0
        }
    }
}

/// A key's hashes, and a partition that it is in.
type Placement = ([u32; 3], u32);

/// All the placements of a sample of keys, each with the hash that chose it.
#[derive(Default)]
pub(super) struct Placements {
    kept: Vec<(u64, Placement)>,
    level: u32,
}

impl Placements {
    #[inline]
    pub fn add(&mut self, (key, hash): (&[u8], u64), partition: u32) {
        // librdkafka places an empty key at random.
        if is_sampled(hash, self.level) && !key.is_empty() {
            self.kept.push((hash, (Partitioner::ALL.map(|it| it.hash(key)), partition)));
        }
        if self.kept.len() >= KEPT {
            self.level += 1;
            self.kept.retain(|it| is_sampled(it.0, self.level));
        }
    }

    /// The rules that explain `all` and `spread`, and whether they leave few of `spread` out.
    pub fn rules(all: &Self, spread: &Self) -> (Vec<Partitioning>, bool) {
        let mut rest = Vec::from_iter(all.kept.iter().chain(&spread.kept).map(|it| it.1));
        rest.sort_unstable();
        rest.dedup();
        let highest = rest.iter().map(|it| it.1).max().unwrap_or(0);
        let counts = 2..=highest.saturating_mul(4).clamp(TRIED_COUNTS, 16 * TRIED_COUNTS);
        let tried = Vec::from_iter(counts.flat_map(|partitions| {
            Partitioner::ALL.map(|partitioner| Partitioning { partitioner, partitions })
        }));
        let mut rules: Vec<Partitioning> = Vec::new();
        while rules.len() < MOST_RULES
            && !rest.is_empty()
            && let keys = rest.chunk_by(|one, next| one.0 == next.0).count() as f64
            && let Some((best, evidence)) = tried
                .iter()
                .map(|it| (*it, it.evidence(&rest, keys)))
                .max_by(|a, b| a.1.total_cmp(&b.1))
            && evidence >= SIGNIFICANT
        {
            rest.retain(|it| !best.explains(it));
            rules.push(best);
        }
        let left = spread.kept.iter().filter(|it| !rules.iter().any(|rule| rule.explains(&it.1)));
        let is_explained = left.count() * 10 <= spread.kept.len();
        (rules, is_explained)
    }
}
