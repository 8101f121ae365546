//! The accidents, and the states that look like one and are healthy.

use std::sync::Arc;

use super::disk::{Content, Disk, VICTIMS};

/// SplitMix64, so that a case is its seed.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }
}

/// Does one thing to a segment that still has bytes, if there is one.
pub fn accident(disk: &mut Disk, dice: &mut Dice) {
    let mut segments = disk.segments();
    segments.retain(|path| !disk.files[path].bytes.is_empty());
    if segments.is_empty() {
        return;
    }
    let path = dice.pick(&segments).clone();
    let (stem, content) = (path.trim_end_matches("log").to_owned(), disk.files[&path].clone());
    let (size, name) = (content.bytes.len(), &path[disk.path("").len()..]);
    // A disk's sectors count too, as most of these segments are shorter than two pages.
    let page_size = if size > 8192 { 4096 } else { *dice.pick(&[512, 512, 4096]) };
    let start = dice.below(size.div_ceil(page_size)) * page_size;
    let page = start..size.min(start + page_size);
    let what = match dice.below(14) {
        0 => {
            disk.files.remove(&path);
            "removed".into()
        }
        1 => {
            disk.files.retain(|other, _| !other.starts_with(&stem));
            "removed with its indexes".into()
        }
        2 => {
            disk.put(&path, "");
            "emptied".into()
        }
        kind @ (3 | 4) => {
            let mut at = dice.below(size);
            let starts_batch = |at: &usize| {
                disk.victim.batches.iter().any(|it| Some(it.source) == content.sources[*at])
            };
            if kind == 4 {
                at = (0..=at).rfind(starts_batch).unwrap_or(0);
            }
            disk.edit(&path).splice(at..size, Content::default());
            format!("cut at {at}")
        }
        5 => {
            disk.edit(&path).splice(page.clone(), Content::foreign(vec![0; page.len()]));
            format!("zeroed at {page:?}")
        }
        6 => {
            let (at, bit) = (dice.below(size), dice.below(8));
            disk.edit(&path).bytes[at] ^= 1 << bit;
            format!("bit {bit} flipped at {at}")
        }
        7 => {
            disk.edit(&path).splice(page.end..page.end, content.part(page.clone()));
            format!("has {page:?} twice")
        }
        kind @ 8..=10 => {
            let other = if kind == 10 { dice.pick(&VICTIMS) } else { disk.victim };
            let from = dice.pick(&Disk::of(other).segments()).clone();
            let bytes = &other.files[&from].bytes;
            let at = dice.below(bytes.len().div_ceil(page_size).max(1)) * page_size;
            let mut stale = bytes[at..].to_vec();
            stale.resize(page.len(), 0);
            disk.edit(&path).splice(page.clone(), Content::foreign(stale));
            format!("has at {page:?} the page at {at} of {from}")
        }
        11 => {
            let other = dice.pick(&segments);
            let theirs = disk.files.insert(other.clone(), content).unwrap();
            disk.files.insert(path.clone(), theirs);
            format!("swapped with {other}")
        }
        12 => {
            disk.edit(&path).splice(size..size, Content::foreign(content.bytes.clone()));
            "appended to itself".into()
        }
        _ => {
            let copy =
                dice.pick(&["# (1).log", "backup/#.log", "._#.log", ".recordscope-a.part/#.log"]);
            let copy = disk.path(&copy.replace('#', name.trim_end_matches(".log")));
            let attributes =
                Arc::new(Content::foreign(*b"\0\x05\x16\x07\0\x02\0\0Mac OS X        "));
            disk.files.insert(copy.clone(), if copy.contains("._") { attributes } else { content });
            format!("copied to {copy}")
        }
    };
    disk.history.push(format!("{name} {what}"));
}

/// Leaves every record that the partition should have here.
pub fn healthy_state(disk: &mut Disk, dice: &mut Dice) {
    let (victim, segments) = (disk.victim, disk.segments());
    let end = victim.batches.last().unwrap().last + 1;
    let what = match dice.below(5) {
        0 => {
            // A broker that still appends keeps its last index padded.
            let index = segments.last().unwrap().replace(".log", ".index");
            disk.edit(&index).bytes.extend([0; 80]);
            disk.checkpoint("replication", Some(end + 1 + dice.below(500) as i64));
            "a hot copy, whose checkpoint is newer"
        }
        1 => {
            disk.checkpoint("replication", Some(dice.below(end as usize) as i64));
            "a hot copy, whose checkpoint is older"
        }
        2 => {
            disk.checkpoint("cleaner", None);
            if dice.below(2) == 0 {
                disk.files.retain(|path, _| !path.starts_with("__cluster_metadata"));
            }
            "a new follower"
        }
        3 => {
            disk.files.retain(|path, _| path.starts_with(&format!("{}/", victim.name)));
            "a lone folder"
        }
        _ => "as the broker left it",
    };
    disk.history.push(what.into());
}
