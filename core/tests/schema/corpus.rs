//! Every value of `cases.jsonl`, with its framing taken off.

use std::fs;
use std::path::{Path, PathBuf};

use recordscope_core::schema::{
    ByteMap, Container, DecodeErrorKind, Definition, Format, JsonSink, MessageChoice, Options,
    Plan, Schema, Schemas,
};
use serde_json::Value;

use crate::{EXACT, base64, decode, same};

pub struct Case {
    pub name: String,
    pub plan: Plan,
    pub body: Vec<u8>,
    pub options: Options,
    line: Value,
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data/framing")
}

pub fn load(folders: &[&str]) -> Schemas {
    let mut schemas = Schemas::default();
    for folder in folders {
        let paths = fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path());
        for path in paths.filter(|path| path.is_file()) {
            let name = format!("{folder}/{}", path.file_name().unwrap().display());
            schemas.add(Definition::from_file(&name, &fs::read_to_string(&path).unwrap()).unwrap());
        }
    }
    schemas
}

fn everything() -> Schemas {
    load(&["registry", "plain", "plain/common"])
}

/// The lines of one framing, or of all the others.
pub fn lines(is_container: bool) -> Vec<Value> {
    let text = fs::read_to_string(root().join("cases.jsonl")).unwrap();
    let lines = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let lines = lines.filter(|line| !line["payload"].is_null());
    lines.filter(|line| (line["framing"] == "avro-container") == is_container).collect()
}

fn schema_of<'a>(schemas: &'a Schemas, line: &Value) -> Option<Schema<'a>> {
    match (line["schema_file"].as_str(), &line["schema_id"]) {
        (Some(file), _) => {
            schemas.iter().find(|own| own.definition().file.as_deref() == Some(file))
        }
        (None, Value::String(guid)) => schemas.by_guid(guid.parse().ok()?),
        (None, id) => schemas.by_id(id.as_u64()?),
    }
}

fn unframe(line: &Value) -> Vec<u8> {
    let payload = base64(&line["payload"]);
    let is_protobuf = line["format"] == "protobuf";
    let framing = line["framing"].as_str().unwrap();
    let mut body = match framing {
        "confluent" => payload[if payload[0] == 0 { 5 } else { 17 }..].to_vec(),
        "apicurio" => payload[1 + line["id_bytes"].as_u64().unwrap() as usize..].to_vec(),
        "avro-single-object" => payload[10..].to_vec(),
        "glue" if payload[1] == 0 => payload[18..].to_vec(),
        "glue" => {
            let mut body = Vec::new();
            std::io::copy(&mut flate2::read::ZlibDecoder::new(&payload[18..]), &mut body).unwrap();
            body
        }
        _ => payload,
    };
    let before_message = match framing {
        "confluent" if is_protobuf && body[0] > 0 => {
            1 + line["message_indexes"].as_array().unwrap().len()
        }
        "confluent" | "glue" if is_protobuf => 1,
        "apicurio" | "apicurio-header" if is_protobuf && body[1] == 0x0a => {
            1 + usize::from(body[0])
        }
        _ => 0,
    };
    body.split_off(before_message)
}

fn case(schemas: &Schemas, line: Value) -> Option<Case> {
    let name = line["name"].as_str().unwrap().to_owned();
    let schema = schema_of(schemas, &line)?;
    let indexes: Option<Vec<u32>> =
        serde_json::from_value(line["message_indexes"].clone()).unwrap();
    let by_name = line["message_type"].as_str().map_or(MessageChoice::First, MessageChoice::Name);
    let message = match indexes.as_deref() {
        Some(&[index]) if line["framing"] == "glue" => MessageChoice::Sorted(index),
        // A descriptor counts map entries, where the text that the writer registered may not.
        Some(indexes) if schema.text().contains(' ') => MessageChoice::Indexes(indexes),
        _ => by_name,
    };
    let mut plan = schema.plan(message).expect(&name).clone();
    if let Some(message_type) = line["message_type"].as_str() {
        assert_eq!(plan.full_name(), Some(message_type), "{name}");
    }
    if let Some(id) = line["reader_schema_id"].as_u64() {
        plan = plan.read_as(schemas.by_id(id)?.plan(by_name).unwrap()).unwrap();
    }
    let unprefixed_bytes = line["framing"].as_str().unwrap().starts_with("confluent");
    let options = Options { unprefixed_bytes, ..EXACT };
    let mut body = unframe(&line);
    if name == "apicurio-header-encoding-json" {
        body = plan.encode_avro_json(&serde_json::from_slice(&body).unwrap(), options).unwrap();
    }
    Some(Case { name, plan, body, options, line })
}

pub fn cases() -> Vec<Case> {
    let schemas = everything();
    let has_schema = |line: &Value| !(line["schema_id"].is_null() && line["schema_file"].is_null());
    let lines = lines(false).into_iter().filter(has_schema);
    let cases = Vec::from_iter(lines.map(|line| case(&schemas, line).unwrap()));
    assert!(cases.len() > 190);
    cases
}

fn assert_decodes(case: &Case, bytes: &[u8]) {
    let value = decode(&case.plan, bytes, case.options).expect(&case.name);
    assert!(same(&value, &case.line["value"]), "{}:\n{value}\n{}", case.name, case.line["value"]);
}

#[test]
fn every_value_decodes() {
    cases().iter().for_each(|case| assert_decodes(case, &case.body));
}

#[test]
fn descriptors_give_the_same_values_as_text() {
    let schemas = load(&["registry-serialized"]);
    let cases = Vec::from_iter(lines(false).into_iter().filter_map(|line| case(&schemas, line)));
    assert!(cases.len() > 50);
    cases.iter().for_each(|case| assert_decodes(case, &case.body));
}

#[test]
fn every_value_encodes_to_bytes_that_decode_to_it() {
    let mut identical = 0;
    for case in cases().iter().filter(|case| case.line["reader_schema_id"].is_null()) {
        let bytes = case.plan.encode(&case.line["value"], case.options).expect(&case.name);
        assert_decodes(case, &bytes);
        assert_eq!(case.plan.validate(&case.line["value"]), Ok(vec![]), "{}", case.name);
        identical += usize::from(bytes == case.body);
    }
    // The rest differ in the order of map keys, in blocks, or in unknown fields.
    assert!(identical > 135, "{identical}");
}

#[test]
fn the_byte_map_covers_every_byte_once() {
    for case in cases() {
        let mut map = ByteMap::default();
        case.plan.decode(&case.body, case.options, &mut map).unwrap();
        let end = map.into_fields().iter().fold(0, |at, field| {
            assert_eq!(field.start, at, "{}: {field:?}", case.name);
            field.end
        });
        assert_eq!(end, case.body.len(), "{}", case.name);
    }
}

#[test]
fn avro_that_is_cut_anywhere_is_cut_short() {
    for case in cases().iter().filter(|case| case.plan.format() == Format::Avro) {
        for length in (0..case.body.len()).filter(|_| !case.name.contains("top-bytes")) {
            let error = decode(&case.plan, &case.body[..length], case.options).unwrap_err();
            assert_eq!(error.kind, DecodeErrorKind::CutShort, "{}: {error}", case.name);
        }
    }
}

#[test]
fn containers_decode() {
    let lines = lines(true);
    assert!(!lines.is_empty());
    for line in lines {
        let (bytes, mut text) = (base64(&line["payload"]), Vec::new());
        let container = Container::open(&bytes).unwrap();
        let count = container.decode(EXACT, &mut JsonSink::new(&mut text)).unwrap();
        assert!(same(&serde_json::from_slice(&text).unwrap(), &line["value"]));
        let records = container.records().unwrap();
        let values =
            Vec::from_iter(records.iter().map(|one| decode(container.plan(), one, EXACT).unwrap()));
        assert!(values.len() == count && same(&values.into(), &line["value"]));
    }
}

#[test]
fn guids_and_fingerprints_are_those_of_the_writers() {
    for schema in load(&["registry"]).iter() {
        let mut alone = Schemas::default();
        let key = alone.add(Definition { guid: None, ..schema.definition().clone() });
        assert_eq!(Some(alone.get(key).guid()), schema.definition().guid);
    }
    let schemas = everything();
    for Case { plan, line, .. } in cases() {
        let payload = base64(&line["payload"]);
        if line["framing"] == "avro-single-object" {
            let found =
                schemas.by_fingerprint(u64::from_le_bytes(payload[2..10].try_into().unwrap()));
            assert_eq!(found.unwrap().plans().unwrap()[0].full_name(), plan.full_name());
        }
    }
}
