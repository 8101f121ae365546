//! The error messages that are known. `messages.txt` has them, and describes its own format.

use std::sync::LazyLock;

use crate::finding::Blame;

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| parse(include_str!("messages.txt")));

/// A name and its lines, each a key and a value.
pub(super) struct Entry {
    pub name: &'static str,
    lines: Vec<(&'static str, &'static str)>,
}

/// The file is part of the program, and a test parses it, so a mistake in it panics.
fn parse(text: &'static str) -> Vec<Entry> {
    let mut entries = Vec::<Entry>::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            Some(name) => entries.push(Entry { name, lines: Vec::new() }),
            None => entries.last_mut().expect(line).lines.push(line.split_once(": ").expect(line)),
        }
    }
    entries
}

fn has(lower: &str, phrases: &str) -> bool {
    phrases
        .split(" && ")
        .all(|phrase| memchr::memmem::find(lower.as_bytes(), phrase.as_bytes()).is_some())
}

/// The entries for a text in lower case, the most specific first.
pub(super) fn matching(lower: &str) -> Vec<&'static Entry> {
    let is_there = |entry: &Entry, key| entry.all(key).any(|phrases| has(lower, phrases));
    let mut found = Vec::from_iter(
        ENTRIES.iter().filter(|it| is_there(it, "match") && !is_there(it, "unless")),
    );
    let replaced = Vec::from_iter(found.iter().flat_map(|it| it.all("replaces")));
    found.retain(|it| !replaced.contains(&it.name));
    match found.iter().all(|it| it.get("general").is_some()) {
        true => found.truncate(1),
        false => found.retain(|it| it.get("general").is_none()),
    }
    found
}

impl Entry {
    pub fn all(&self, key: &'static str) -> impl Iterator<Item = &'static str> {
        self.lines.iter().filter(move |line| line.0 == key).map(|line| line.1)
    }

    pub fn get(&self, key: &'static str) -> Option<&'static str> {
        self.all(key).next()
    }

    pub fn blame(&self, lower: &str) -> Blame {
        let mut rules = self.all("blame-if").filter_map(|rule| rule.split_once(" <- "));
        match rules.find(|rule| has(lower, rule.1)).map(|rule| rule.0).or(self.get("blame")) {
            Some("record") => Blame::Record,
            Some("consumer") => Blame::Consumer,
            _ => Blame::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::KafkaError;

    #[test]
    fn each_example_is_explained_by_its_entry() {
        for entry in ENTRIES.iter() {
            assert!(entry.get("example").is_some(), "{} has no example", entry.name);
            for example in entry.all("example") {
                let text = example.replace(r"\n", "\n").replace(r"\t", "\t");
                assert_eq!(super::super::message(&text).cause, Some(entry.name), "{example}");
            }
        }
    }

    #[test]
    fn each_entry_is_whole_and_has_only_known_lines() {
        let keys = "match unless replaces general blame blame-if meaning cause fix command example";
        let blames = ["record", "consumer", "unknown"];
        for entry in ENTRIES.iter() {
            let name = entry.name;
            assert_eq!(ENTRIES.iter().filter(|it| it.name == name).count(), 1, "{name}");
            let is_code = KafkaError::all().any(|it| it.name == name);
            for key in ["blame", "meaning", "fix"] {
                assert_eq!(entry.all(key).count(), usize::from(!is_code), "{name}: {key}");
            }
            for &(key, value) in &entry.lines {
                let is_right = match key {
                    "match" | "unless" => value == value.to_ascii_lowercase(),
                    "replaces" => ENTRIES.iter().any(|it| it.name == value),
                    "blame" => blames.contains(&value),
                    "blame-if" => value.split_once(" <- ").is_some_and(|it| blames.contains(&it.0)),
                    _ => keys.split(' ').any(|it| it == key),
                };
                assert!(is_right, "{name}: {key}: {value}");
            }
        }
    }
}
