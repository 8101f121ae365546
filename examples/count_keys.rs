//! Prints the ten keys with the most records: `count_keys INPUT`.

use std::collections::HashMap;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("give a segment or a partition's folder")?;
    let mut counts = HashMap::<Vec<u8>, u64>::new();
    for record in recordscope::open(path)?.records() {
        if let Some(key) = record?.key() {
            *counts.entry(key.into()).or_default() += 1;
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    for (key, count) in counts.iter().take(10) {
        println!("{count}\t{}", key.escape_ascii());
    }
    Ok(())
}
