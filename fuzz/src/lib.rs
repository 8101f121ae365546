//! A target for each parser of the core. `cargo xtask fuzz` runs them under libFuzzer, and the
//! tests replay their seeds and the inputs in `found/`.

mod data;
pub mod past_limits;
mod questions;
pub mod seal;
mod targets;

use targets::{directories, payloads, queries, segments, wire};

/// One way to feed arbitrary bytes to the core.
pub struct Target {
    /// Also the name of its folder in `seeds/` and `found/`.
    pub name: &'static str,
    /// Panics on a fault, and on nothing else.
    pub run: fn(&[u8]),
    from_test_data: fn() -> Vec<Vec<u8>>,
}

const fn target(name: &'static str, run: fn(&[u8]), seeds: fn() -> Vec<Vec<u8>>) -> Target {
    Target { name, run, from_test_data: seeds }
}

/// All of them.
pub static TARGETS: [Target; 12] = [
    target("batches", segments::batches, segments::segment_seeds),
    target("codecs", segments::codecs, segments::compressed_seeds),
    target("avro", payloads::avro, payloads::avro_seeds),
    target("protobuf", payloads::protobuf, payloads::protobuf_seeds),
    target("framings", payloads::framings, payloads::framed_seeds),
    target("protocol", wire::protocol, wire::message_seeds),
    target("captures", wire::captures, wire::capture_seeds),
    target("brokers", wire::brokers, wire::message_seeds),
    target("indexes", directories::indexes, directories::file_seeds),
    target("internal", directories::internal_topics, directories::internal_seeds),
    target("pasted", payloads::pasted, payloads::posted_seeds),
    target("queries", queries::queries, Vec::new),
];

impl Target {
    /// `None` if there is no such target.
    pub fn named(name: &str) -> Option<&'static Self> {
        TARGETS.iter().find(|target| target.name == name)
    }

    /// Valid inputs to start from.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        let kept = data::files(&format!("fuzz/seeds/{}", self.name));
        kept.into_iter().map(|file| file.1).chain((self.from_test_data)()).collect()
    }

    /// The inputs on which it once failed, with their names.
    pub fn found(&self) -> Vec<(String, Vec<u8>)> {
        data::files(&format!("fuzz/found/{}", self.name))
    }
}
