//! Runs the fuzz targets on known inputs, without a fuzzer.

use std::panic::catch_unwind;

use recordscope_fuzz::{TARGETS, Target};

/// Of each target; all of them would take minutes without optimisation.
const SEEDS: usize = 24;
/// In bytes.
const SMALL_SEED: std::ops::Range<usize> = 60..300;

#[test]
fn each_target_takes_its_seeds_and_what_once_broke_it() {
    for target in &TARGETS {
        let seeds = target.seeds();
        assert!(seeds.len() >= 10, "{} has {} seeds", target.name, seeds.len());
        seeds.iter().step_by(seeds.len().div_ceil(SEEDS)).for_each(|seed| (target.run)(seed));
        for (name, input) in target.found() {
            assert!(catch_unwind(|| (target.run)(&input)).is_ok(), "found/{}/{name}", target.name);
        }
    }
}

/// `tests/rust/recovery.rs` checks that each such change to a batch is also reported.
#[test]
fn no_cut_and_no_flipped_bit_in_a_small_seed_makes_a_target_panic() {
    let harm = |target: &Target| {
        let seeds = target.seeds().into_iter().filter(|seed| seed.len() >= SMALL_SEED.start);
        let mut seed = seeds.min_by_key(Vec::len).unwrap();
        seed.truncate(SMALL_SEED.end);
        for (at, bit) in (0..seed.len()).flat_map(|at| (0..8).map(move |bit| (at, 1 << bit))) {
            seed[at] ^= bit;
            (target.run)(&seed);
            seed[at] ^= bit;
        }
        (0..seed.len()).for_each(|length| (target.run)(&seed[..length]));
    };
    std::thread::scope(|scope| TARGETS.iter().for_each(|it| _ = scope.spawn(move || harm(it))));
}
