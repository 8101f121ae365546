//! Packet captures.

mod answers;
mod commands;
mod hazards;
mod packets;
mod streams;

use serde_json::Value;

use crate::support::*;

fn capture(name: &str) -> String {
    data(&format!("captures/{name}"))
}

/// Those of Kafka 3.8, then those of 4.2.
fn all_captures() -> Vec<String> {
    [files("captures", ".pcap"), files("captures", ".pcapng"), files("kafka4/captures", ".pcap")]
        .concat()
}

/// Some fields of each line, as text that can be sorted and compared.
fn pick(lines: &[Value], fields: &[&str]) -> Vec<String> {
    let line =
        |line: &Value| Value::from_iter(fields.iter().map(|&name| line[name].clone())).to_string();
    lines.iter().map(line).collect()
}
