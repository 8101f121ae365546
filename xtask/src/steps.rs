//! Runs steps side by side, each once those that it needs have passed.

use std::fs::File;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use xshell::Shell;

use crate::{say, target_dir};

pub struct Step {
    pub name: &'static str,
    pub needs: &'static [&'static str],
    pub run: fn(&Shell) -> Result<()>,
}

/// Runs `wanted` and what they need, one for each core, in the order of `all` where there is a
/// choice. A failure stops only the steps that need the failed one.
pub fn run(sh: &Shell, all: &[Step], mut wanted: Vec<&'static str>) -> Result<()> {
    // A step comes after those that it needs.
    for step in all.iter().rev() {
        if wanted.contains(&step.name) {
            wanted.extend(step.needs);
        }
    }
    let mut waiting: Vec<_> = all.iter().filter(|step| wanted.contains(&step.name)).collect();
    let (logs, start) = (sh.create_dir(target_dir(sh).join("test-logs"))?, Instant::now());
    let log_of = |name| logs.join(format!("{name}.log"));
    let (cores, (sender, ended)) = (thread::available_parallelism()?.get(), mpsc::channel());
    let (mut running, mut passed, mut failed, mut skips) = (0, Vec::new(), Vec::new(), Vec::new());
    loop {
        let is_ready = |step: &mut &Step| step.needs.iter().all(|need| passed.contains(need));
        for &Step { name, .. } in waiting.extract_if(.., is_ready).take(cores - running) {
            say(&format!("Starting {name}; its output goes to {}", log_of(name).display()));
            // A process of its own keeps its output apart from that of the others.
            let (log, sender, start) =
                (File::create(log_of(name))?, sender.clone(), Instant::now());
            let mut command = Command::new(std::env::current_exe()?);
            command.args(["step", name]).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
            thread::spawn(move || sender.send((name, command.status(), start.elapsed())));
            running += 1;
        }
        if running == 0 {
            break;
        }
        let (name, status, time) = ended.recv()?;
        running -= 1;
        let output = String::from_utf8_lossy(&sh.read_binary_file(log_of(name))?).into_owned();
        eprint!("{output}");
        skips.extend(output.lines().filter(|it| it.starts_with("SKIPPED")).map(str::to_owned));
        let (list, verdict) =
            if status?.success() { (&mut passed, "Passed") } else { (&mut failed, "FAILED") };
        list.push(name);
        say(&format!("{verdict}: {name} ({} s)", time.as_secs()));
    }
    skips.sort();
    skips.dedup();
    skips.iter().for_each(|skip| eprintln!("{skip}"));
    waiting.iter().for_each(|step| eprintln!("NOT RUN: {}", step.name));
    ensure!(
        failed.is_empty(),
        "failed: {}; `cargo xtask step NAME` repeats one",
        failed.join(", ")
    );
    say(&format!("Passed in {} s: {}", start.elapsed().as_secs(), passed.join(", ")));
    Ok(())
}
