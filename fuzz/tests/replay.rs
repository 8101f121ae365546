//! Runs the fuzz targets on known inputs, without a fuzzer.

use std::panic::catch_unwind;

use recordscope_fuzz::TARGETS;

/// Of each target; all of them would take minutes without optimisation.
const SEEDS: usize = 24;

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
