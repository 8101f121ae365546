//! Schemas, the payloads that they describe, and the text that people paste.

use std::sync::LazyLock;

use recordscope_core::api::{Given, Input, OpenOptions};
use recordscope_core::log::Log;
use recordscope_core::ops::build::{Assembler, BuildOptions};
use recordscope_core::ops::bytes::annotate_payload;
use recordscope_core::ops::explain;
use recordscope_core::ops::reframe::{self, ReframeOptions};
use recordscope_core::payload::{DecodeOptions, Decoding, Framing, Part, Payload};
use recordscope_core::schema::{Definition, Format, JsonSink, NullSink, Schemas};
use serde_json::Value;

use super::{halves, joined};
use crate::past_limits::holding;
use crate::{data, questions};

static REGISTRY: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    let entries = data::contents("tests/data/framing/registry", &[".json"]);
    entries.map(|json| serde_json::from_slice(&json).expect("a registry's JSON")).collect()
});
static WITH_REGISTRY: LazyLock<Decoding> = LazyLock::new(|| decoding_with(REGISTRY.clone()));

fn decoding_with(definitions: impl IntoIterator<Item = Definition>) -> Decoding {
    let mut schemas = Schemas::default();
    for definition in definitions {
        schemas.add(definition);
    }
    Decoding::new(schemas, Vec::new(), DecodeOptions::default()).expect("no schema is named")
}

fn ask(decoding: &Decoding, value: &[u8]) {
    let payload = Payload::new(Part::Value, Some(value), []);
    questions::show::<()>(Ok(explain::payload(decoding, payload)));
    annotate_payload(decoding, payload);
    reframe::payload(decoding, payload, &ReframeOptions::new(Framing::Confluent));
    let log = Log::from_bytes(Default::default(), holding(value));
    questions::records(&log, decoding);
    questions::table(&log, decoding);
    questions::redaction(&log, decoding);
}

/// A schema's text, a zero byte, and a payload whose frame names id 1. Id 2 has the same schema.
fn with_schema(format: Format, input: &[u8]) {
    let Some((text, value)) = halves(input) else { return };
    let definition = Definition { format, text: text.into(), id: Some(1), ..Default::default() };
    let twin = Definition { id: Some(2), ..definition.clone() };
    let (decoding, sound) = (decoding_with([definition.clone(), twin]), sound_payload(definition));
    ask(&decoding, value);
    // Payloads are decoded together only after a sound one with the same frame.
    let sound = sound.as_deref().unwrap_or(value);
    questions::table_in_any_batches(&[[sound; 5], [value; 5]].concat(), &decoding);
    if let [0, 0, 0, 0, 1, body @ ..] = value {
        let twin = [&[0, 0, 0, 0, 2], body].concat();
        questions::table_in_any_batches(&[sound, &twin, value, &twin].repeat(15), &decoding);
    }
}

/// Zeros are a value of most schemas, if there is the right number of them.
fn sound_payload(definition: Definition) -> Option<Vec<u8>> {
    let (mut schemas, zeros) = (Schemas::default(), [0; 256]);
    let (format, key) = (definition.format, schemas.add(definition));
    let plan = schemas.get(key).plans().ok()?.first()?;
    let size = match format {
        // The index of the first message, and no fields.
        Format::Protobuf => 1,
        _ => plan.decode(&zeros, Default::default(), &mut NullSink).ok()?.consumed,
    };
    Some([&[0, 0, 0, 0, 1], &zeros[..size]].concat())
}

pub(crate) fn avro(input: &[u8]) {
    with_schema(Format::Avro, input);
}

pub(crate) fn protobuf(input: &[u8]) {
    with_schema(Format::Protobuf, input);
    compare_passes(input);
}

/// An unknown field at the end changes no value, but takes the decoder's two passes and not its one.
fn compare_passes(input: &[u8]) -> Option<()> {
    let (text, payload) = halves(input)?;
    let mut schemas = Schemas::default();
    let definition =
        Definition { format: Format::Protobuf, text: text.into(), ..Default::default() };
    let key = schemas.add(definition);
    let (plan, body) = (schemas.get(key).plans().ok()?.first()?, payload.get(6..)?);
    let read = |bytes: &[u8]| {
        let mut json = Vec::new();
        let decoded = plan.decode(bytes, Default::default(), &mut JsonSink::new(&mut json)).ok()?;
        Some((json, decoded.known_fields, decoded.unknown_fields))
    };
    let (json, known, unknown) = read(body)?;
    // No schema may use the number 19,000.
    assert_eq!(read(&[body, &[0xc0, 0xa3, 0x09, 0]].concat()), Some((json, known, unknown + 1)));
    Some(())
}

/// A payload, with every schema of the test data at hand.
pub(crate) fn framings(input: &[u8]) {
    ask(&WITH_REGISTRY, input);
}

/// Anything that `open` takes, archives and envelopes too; and the lines that `build` takes.
pub(crate) fn pasted(input: &[u8]) {
    let is_even = input.len().is_multiple_of(2);
    let options =
        OpenOptions { prefers_payload: is_even, is_typed: is_even, ..questions::small_batches() };
    if let Ok(opened) = Input::open(Given::bytes(input.to_vec()), &options) {
        match opened.payload() {
            Some(_) => questions::answer(opened.explain(&Default::default())),
            None => questions::records(opened.log(), opened.decoding()),
        }
    }
    let (mut assembler, mut built) = (Assembler::new(BuildOptions::new(0)), Vec::new());
    if input.split(|&byte| byte == b'\n').all(|line| assembler.push_line(line, &mut built).is_ok())
    {
        let _ = assembler.finish(&mut built);
    }
}

/// What people post: printed records, frameworks' payloads, and error messages.
pub(crate) fn posted_seeds() -> Vec<Vec<u8>> {
    let files = data::contents("tests/data/field", &[".bin", ".json", ".log", ".out", ".txt"]);
    let cases = Vec::from_iter(data::contents("tests/data/field", &["cases.jsonl"]).flatten());
    let cases = serde_json::Deserializer::from_slice(&cases).into_iter::<Value>().flatten();
    files.chain(cases.filter_map(|case| Some(case["args"][2].as_str()?.into()))).collect()
}

pub(crate) fn framed_seeds() -> Vec<Vec<u8>> {
    let text = Vec::from_iter(
        data::contents("tests/data/framing", &["cases.jsonl", "diagnose.jsonl"]).flatten(),
    );
    let cases = serde_json::Deserializer::from_slice(&text).into_iter::<Value>().flatten();
    let payload = |case: Value| base64_simd::STANDARD.decode_to_vec(case["payload"].as_str()?).ok();
    cases.filter_map(payload).filter(|payload| payload.len() < 2000).collect()
}

fn seeds_with_schema(format: Format) -> Vec<Vec<u8>> {
    let seed = |payload: Vec<u8>| {
        let ([0, id @ ..], body) = payload.split_first_chunk::<5>()? else { return None };
        let id = Some(u32::from_be_bytes(*id).into());
        let schema = REGISTRY.iter().find(|schema| (schema.id, schema.format) == (id, format))?;
        Some(joined(&schema.text, &[&[0, 0, 0, 0, 1], body].concat()))
    };
    framed_seeds().into_iter().filter_map(seed).collect()
}

pub(crate) fn avro_seeds() -> Vec<Vec<u8>> {
    seeds_with_schema(Format::Avro)
}

pub(crate) fn protobuf_seeds() -> Vec<Vec<u8>> {
    seeds_with_schema(Format::Protobuf)
}
