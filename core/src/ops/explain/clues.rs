//! What the numbers and names in an error message give away.

use regex::bytes::RegexBuilder;

use crate::text::as_text;

/// The record at which a consumer is stuck, as far as a message names it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place<'t> {
    pub topic: &'t str,
    pub partition: i32,
    pub offset: Option<i64>,
}

impl<'t> Place<'t> {
    /// `None` for several too: nothing says which goes with which cause.
    pub fn in_text(text: &'t str) -> Option<Self> {
        let with_offsets = [
            // Java's consumer
            r"partition ([\w.-]+)-(\d+) at offset (\d+)",
            // Connect
            r"topic '([\w.-]+)' partition (\d+) at offset (\d+)",
            // Streams, ClickHouse, and Connect's error log
            r"topic[=:] ?'?([\w.-]+)'?, partition[=:] ?(\d+), offset[=:] ?(\d+)",
            // Spring
            r"(?:for|of) ([\w.-]+)-(\d+)@(\d+)",
        ];
        let without = r"next record from ([\w.-]+)-(\d+)()\b";
        let mut found = Vec::from_iter(with_offsets.iter().flat_map(|it| captures(it, text)));
        if found.is_empty() {
            found = captures(without, text);
        }
        found.dedup();
        let [[topic, partition, offset]] = found[..] else { return None };
        Some(Self { topic, partition: partition.parse().ok()?, offset: offset.parse().ok() })
    }
}

/// What the bytes really were, if the message of the entry `name` quotes some of them.
pub(super) fn quoted_bytes(name: &str, text: &str) -> Option<String> {
    match name {
        "schema-not-found" => schema_id(text),
        "unknown-magic-byte" if text.contains("data size is 0 bytes") => {
            Some("The payload is empty, which is not the same as null.".into())
        }
        "unknown-magic-byte" => first_byte(text),
        _ if text.contains("byte 0x8b in position 1:") || text.contains("CTRL-CHAR, code 31)") => {
            Some("That byte is of gzip's signature, so the producer likely compressed the payload itself.".into())
        }
        _ => size(text),
    }
}

/// An id that no registry would give out.
fn schema_id(text: &str) -> Option<String> {
    let [id] = *captures(r"(?:for id|schema) (-?\d+)", text).first()?;
    let id: i32 = id.parse().ok()?;
    Some(match id {
        0 => "Id 0 is never given out: the bytes are a small big-endian long, or have Apicurio's 8-byte id.".into(),
        -1..0x100_0000 => return None,
        _ if (1..1 << 20).contains(&id.swap_bytes()) => {
            format!("Id {id} is {} written little-endian.", id.swap_bytes())
        }
        _ => format!("No registry has an id like {id}: these four bytes are data, not an id."),
    })
}

fn first_byte(text: &str) -> Option<String> {
    let number = r#"(?:magic byte(?: was|:| =| should be 0, not)?|zero byte, found) \(?(?:\{"type":"Buffer","data":\[)?(-?\d{1,3})\b"#;
    let as_number = || Some(captures::<1>(number, text).first()?[0].parse::<i16>().ok()? as u8);
    let as_character =
        || captures::<1>(r#"magic byte, got `"(.)"`"#, text).first()?[0].bytes().next();
    let byte = as_character().or_else(as_number)?;
    let what = match byte {
        b'{' | b'[' => "JSON with no frame",
        b'"' => "a JSON string with no frame",
        1 => "a frame with a GUID, which needs a newer client",
        3 => "AWS Glue's frame",
        0x08 | 0x0a | 0x12 => "Protobuf or Avro with no frame",
        0x1f => "gzip",
        0xac => "a serialized Java object",
        0xc3 => "Avro's single-object encoding",
        0xff => "Spring Cloud Stream's embedded headers",
        b'O' => "an Avro file, or text",
        b' '..=b'~' => "text, or Avro with no frame",
        _ => return None,
    };
    let shown =
        if byte.is_ascii_graphic() { format!(", `{}`", char::from(byte)) } else { String::new() };
    Some(format!("The payload starts with the byte {byte}{shown}, so it is likely {what}."))
}

/// A message starts with its size, so the first bytes of another protocol are read as one.
fn size(text: &str) -> Option<String> {
    let pattern = r"(?:receive \(size = |(?:response|frame|request) (?:size|length):? |message of length )(-?\d{7,10})\b";
    let size: i64 = captures::<1>(pattern, text).first()?[0].parse().ok()?;
    let bytes = (size as u32).to_be_bytes();
    let what = match &bytes {
        [0x14..=0x17, 3, 0..=4, _] => {
            "the start of a TLS record: one side uses TLS, and the other does not"
        }
        b"GET " | b"POST" | b"PUT " | b"HEAD" | b"OPTI" | b"CONN" | b"DELE" | b"PRI " => {
            "the start of an HTTP request: a browser, a health check or a scraper talks to the Kafka port"
        }
        b"HTTP" => "the start of an HTTP response: the address is that of a web server or a proxy",
        b"SSH-" => "the greeting of SSH: the port is not Kafka's",
        b"PROX" | b"\r\n\r\n" => "a load balancer's PROXY header, which Kafka does not read",
        _ if as_text(&bytes).is_some() => "text: the other side does not speak Kafka's protocol",
        _ => return None,
    };
    let hex = bytes.map(|byte| format!("{byte:02x}")).join(" ");
    Some(format!("The size {size} is the bytes {hex}, which are {what}. No limit needs raising."))
}

pub(super) fn captures<'a, const N: usize>(pattern: &str, text: &'a str) -> Vec<[&'a str; N]> {
    let regex = RegexBuilder::new(pattern).unicode(false).case_insensitive(true).build();
    let regex = regex.expect("our own patterns are valid");
    let as_str = |bytes| std::str::from_utf8(bytes).unwrap_or_default();
    regex.captures_iter(text.as_bytes()).map(|found| found.extract().1.map(as_str)).collect()
}
