//! Counts and sizes as people read and type them.

use std::fmt;

/// A number with its thousands grouped: `1,048,576`.
#[derive(Clone, Copy, Debug)]
pub struct Grouped(pub u64);

impl fmt::Display for Grouped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            small @ 0..1000 => f.pad(&small.to_string()),
            large => f.pad(&format!("{},{:03}", Grouped(large / 1000), large % 1000)),
        }
    }
}

/// A number and a regular noun in the right form: `1 batch`, `2,000 batches`.
#[derive(Clone, Copy, Debug)]
pub struct Count(pub u64, pub &'static str);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(count, noun) = *self;
        let ending = match count {
            1 => "",
            _ if noun.ends_with("ch") && !noun.ends_with("epoch") => "es",
            _ => "s",
        };
        f.pad(&format!("{} {noun}{ending}", Grouped(count)))
    }
}

/// `first` alone if it equals `last`, else both with `between` them.
pub fn range<T: fmt::Display>(first: T, between: &str, last: T) -> String {
    let (first, last) = (first.to_string(), last.to_string());
    if first == last { first } else { format!("{first}{between}{last}") }
}

/// The first few items with commas between them, and how many more there are.
pub(crate) fn list_some(items: impl ExactSizeIterator<Item: fmt::Display>) -> String {
    const SHOWN: usize = 10;
    let more = items
        .len()
        .checked_sub(SHOWN + 1)
        .map(|more| format!("and {} more", Grouped(more as u64 + 1)));
    items.take(SHOWN).map(|item| item.to_string()).chain(more).collect::<Vec<_>>().join(", ")
}

/// A number of bytes in binary units: `779 B`, `1.5 MiB`.
#[derive(Clone, Copy, Debug)]
pub struct Size(pub u64);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
        let power = self.0.max(1).ilog2() / 10;
        let amount = self.0 as f64 / (1u64 << (10 * power)) as f64;
        let decimals = usize::from(power > 0);
        f.pad(&format!("{amount:.decimals$} {}", UNITS[power as usize]))
    }
}

/// Reads a size such as `4096`, `512K`, `1.5MiB` or `20MB`. `K` and `KiB` are 1,024; `KB` is 1,000.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let invalid = || format!("`{text}` is not a size; write it like 4096, 512KiB or 1GiB");
    let lower = text.trim().to_ascii_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let (power, suffix) = match unit.chars().next().and_then(|prefix| "kmgt".find(prefix)) {
        Some(index) => (index as i32 + 1, &unit[1..]),
        None => (0, unit),
    };
    let base: f64 = match suffix {
        "b" => 1000.0,
        "" | "i" | "ib" => 1024.0,
        _ => return Err(invalid()),
    };
    let bytes = number.trim().parse::<f64>().map_err(|_| invalid())? * base.powi(power);
    if bytes >= 1.0 { Ok(bytes as u64) } else { Err(invalid()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_counts_and_sizes() {
        assert_eq!(Count(1_002_003, "batch").to_string(), "1,002,003 batches");
        assert_eq!(Count(1, "record").to_string(), "1 record");
        assert_eq!(
            [0, 1023, 3 << 19].map(|size| Size(size).to_string()),
            ["0 B", "1023 B", "1.5 MiB"]
        );
    }

    #[test]
    fn reads_sizes() {
        assert_eq!(
            ["4096", "2k", "1.5 MiB", "20MB"].map(parse_size),
            [4096, 2048, 3 << 19, 20_000_000].map(Ok)
        );
        assert!(["", "0", "-1", "5x", "MiB", "5é"].map(parse_size).iter().all(Result::is_err));
    }
}
