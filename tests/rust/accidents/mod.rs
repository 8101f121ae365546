//! Accidents that happen to real directories, and what every command must then say.
//!
//! Each case is one seed. `ACCIDENTS=FIRST..END` chooses the seeds.

mod copies;
mod disk;
mod gaps;
mod harm;
mod markers;
mod overlaps;
mod pages;
mod truth;

use std::ops::Range;

use disk::{Disk, VICTIMS};
use harm::{Dice, accident, healthy_state};
use truth::Doubts;

/// Rare cases that have shown a fault.
const TELLING_SEEDS: &[u64] = &[
    353, 725, 2685, 3561, 5063, 6594, 6720, 7243, 9806, 9878, 10584, 11842, 13217, 16627, 17741,
    19508, 22946, 27996, 44009, 64004,
];

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("ACCIDENTS") else { return 0..300 };
    let (first, end) = text.split_once("..").expect("ACCIDENTS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Every tenth case has no accident.
#[test]
fn no_row_is_lost_doubled_or_foreign_without_a_word() {
    let (mut failures, mut doubts) = (Vec::new(), Doubts::default());
    for seed in seeds().chain(TELLING_SEEDS.iter().copied().filter(|it| !seeds().contains(it))) {
        let mut dice = Dice(seed);
        let mut disk = Disk::of(dice.pick(&VICTIMS));
        let is_healthy = seed % 10 == 0;
        if is_healthy || dice.below(4) == 0 {
            healthy_state(&mut disk, &mut dice);
        }
        (0..if is_healthy { 0 } else { 1 + dice.below(3) })
            .for_each(|_| accident(&mut disk, &mut dice));
        match truth::check(&disk, is_healthy, &mut dice, &mut doubts) {
            Err(_) if truth::is_tangled(&disk) => doubts.tangled += 1,
            Err(problem) => {
                failures.push(format!("seed {seed}: {problem}\n    {}", disk.history.join("; ")))
            }
            Ok(()) => {}
        }
    }
    println!("{} cases, {doubts:?}", seeds().count());
    let shown = failures.join("\n");
    assert!(failures.is_empty(), "{} failed:\n{shown}", failures.len());
    assert!(doubts.are_rare(seeds().count()), "{doubts:?}");
}
