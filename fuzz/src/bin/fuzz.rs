//! Every target in one binary, which is linked once. `FUZZ_TARGET` names the one to run.

#![no_main]

use std::sync::LazyLock;

use recordscope_fuzz::Target;

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").expect("run this as `cargo xtask fuzz`");
    Target::named(&name).expect("FUZZ_TARGET names no target")
});

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| (TARGET.run)(input));

fn write_seeds() {
    let Some(folder) = std::env::var_os("FUZZ_SEEDS").map(std::path::PathBuf::from) else { return };
    for (number, seed) in TARGET.seeds().iter().enumerate() {
        std::fs::write(folder.join(format!("seed-{number}")), seed).expect("a writable folder");
    }
}
