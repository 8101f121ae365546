//! A field of mixed types is filled with JSON, which `export` writes as it is. Arrow gets its
//! strings without their quotes, so that they compare as in any other column of text.

use super::column::Column;

impl Column {
    /// Removes the quotes in place, which works because no string grows.
    pub fn unquote(&mut self) {
        let (mut start, mut kept) = (0, 0);
        for word in &mut self.words[1..] {
            let (end, json) = (*word as usize, &self.bytes[start..*word as usize]);
            let is_string = json.starts_with(b"\"");
            let text = if is_string && !json.contains(&b'\\') {
                start + 1..end - 1
            } else if is_string && let Ok(text) = serde_json::from_slice::<String>(json) {
                self.bytes[start..][..text.len()].copy_from_slice(text.as_bytes());
                start..start + text.len()
            } else {
                // A string with half a surrogate pair is not Unicode text, so it stays as it is
                // too.
                start..end
            };
            let length = text.len();
            self.bytes.copy_within(text, kept);
            (start, kept) = (end, kept + length);
            *word = kept as i64;
        }
        self.bytes.truncate(kept);
    }
}
