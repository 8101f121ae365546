//! Checks a broker's directory, and fails if it has an error: `verify_directory INPUT`.

use std::process::ExitCode;

use recordscope::{Answer, Tone, VerifyOptions};

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("give a log directory or a partition's folder")?;
    let mut run = recordscope::open(&path)?.verify(&[], VerifyOptions::default())?;
    // Each step is a bounded amount of work, so this is the place for progress or a timeout.
    while let Some(step) = run.step()? {
        step.output.iter().for_each(|finding| eprintln!("{finding}"));
    }
    let verdict = run.finish()?.verdict(&path);
    println!("{} {}", verdict.title, verdict.text);
    Ok(if verdict.tone == Tone::Error { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
