//! `cargo xtask fuzz`: runs the targets of `fuzz/` under libFuzzer.

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::{say, stamp, target_dir};

const CARGO_FUZZ: &str = "cargo-fuzz@^0.13";

/// Fuzzes the named targets, or all of them, and goes on after a fault.
pub fn run(sh: &Shell, args: &[String]) -> Result<()> {
    let (minutes, names) = match args {
        [names @ .., flag, minutes] if flag == "--minutes" => {
            (minutes.parse::<u32>().context("--minutes takes a whole number")?, names)
        }
        names => (10, names),
    };
    // Read as text, since depending on that crate would make every command here build the core.
    let source = sh.read_file("fuzz/src/lib.rs")?;
    let lines = source.lines().filter_map(|line| line.trim_start().strip_prefix("target(\""));
    let targets: Vec<_> = lines.filter_map(|rest| rest.split('"').next()).collect();
    ensure!(!targets.is_empty(), "fuzz/src/lib.rs lists no target");
    for name in names {
        ensure!(targets.contains(&&**name), "choose from {}", targets.join(", "));
    }
    let home = target_dir(sh).join("fuzz");
    stamp::unless_fresh(sh, home.join(".stamp"), CARGO_FUZZ, || {
        say("Installing cargo-fuzz");
        Ok(cmd!(sh, "cargo install --locked --debug --root {home} {CARGO_FUZZ}").run()?)
    })?;
    let (cargo_fuzz, seconds) = (home.join("bin/cargo-fuzz"), (minutes * 60).to_string());
    let mut failed = Vec::new();
    for target in targets.iter().filter(|it| names.is_empty() || names.contains(&it.to_string())) {
        say(&format!("Fuzzing {target}"));
        let corpus = sh.create_dir(home.join("corpus").join(target))?;
        let faults = sh.create_dir(format!("fuzz/found/{target}"))?;
        // The core is safe Rust, so a sanitizer, which needs a nightly compiler, would add little.
        let fuzzer = cmd!(
            sh,
            "{cargo_fuzz} run --sanitizer none --debug-assertions --codegen-units 16
                --features libfuzzer-sys/link_libfuzzer --target-dir {home} fuzz {corpus} --
                -max_total_time={seconds} -timeout=5 -rss_limit_mb=1024 -artifact_prefix={faults}/"
        );
        if fuzzer.env("FUZZ_TARGET", target).env("FUZZ_SEEDS", &corpus).run().is_err() {
            failed.push(*target);
        }
    }
    ensure!(failed.is_empty(), "failed: {}; see fuzz/found/", failed.join(", "));
    Ok(())
}
