//! Skips a step whose inputs are what they were when it last succeeded.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::Result;
use xshell::Shell;

/// Runs `step` unless `stamp` records a success with the same `inputs`. Keep the stamp inside the
/// step's output folder, so that deleting the output deletes the stamp.
pub fn unless_fresh(
    sh: &Shell,
    stamp: impl AsRef<Path>,
    inputs: impl Hash,
    step: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    let digest = hasher.finish().to_string();
    if sh.read_file(&stamp).is_ok_and(|recorded| recorded == digest) {
        return Ok(());
    }
    sh.remove_path(&stamp)?;
    step()?;
    Ok(sh.write_file(stamp, digest)?)
}
