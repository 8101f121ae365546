//! Damaged payloads and schemas give a value or an error, never a panic.

use fastrand::Rng;
use recordscope_core::schema::{
    ByteMap, Container, Definition, JsonSink, NullSink, Options, Schemas, field_tree,
};

use crate::corpus::{cases, lines, load};
use crate::{EXACT, base64, decode};

pub fn mutate(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.u8(1..4) {
        let at = rng.usize(..=bytes.len());
        let end = rng.usize(at..=bytes.len().min(at + 12));
        let replacement = match rng.u8(..5) {
            0 => vec![],
            1 => bytes[at..end].repeat(2),
            2 => [vec![0xff; rng.usize(..11)], vec![rng.u8(..3)]].concat(),
            3 => bytes[at..end].iter().map(|byte| byte ^ u8::from(rng.u8(..4) == 0)).collect(),
            _ => vec![rng.u8(..)],
        };
        bytes.splice(at..end, replacement);
    }
    bytes
}

#[test]
fn damaged_payloads() {
    let (mut rng, cases) = (Rng::with_seed(1), cases());
    let mut decoded = 0;
    for case in cases.iter().cycle().take(20_000) {
        let bytes = mutate(&mut rng, &case.body);
        let plan =
            if rng.u8(..8) == 0 { &cases[rng.usize(..cases.len())].plan } else { &case.plan };
        let options = Options { unknown_fields: rng.bool(), debezium_times: true, ..case.options };
        let mut map = ByteMap::default();
        let is_sound = plan.decode(&bytes, options, &mut map).is_ok();
        assert!(map.into_fields().iter().all(|field| field.end <= bytes.len()));
        let mut tree = Vec::new();
        if field_tree(&bytes, &mut JsonSink::new(&mut tree)).is_ok() {
            serde_json::from_slice::<serde_json::Value>(&tree).unwrap();
        }
        if case.name.contains("json") || plan.format().name() == "json" {
            continue;
        }
        match decode(plan, &bytes, options) {
            Ok(value) => {
                decoded += usize::from(is_sound);
                let _ = plan.encode(&value, options);
            }
            Err(error) => assert!(!is_sound && error.at <= bytes.len(), "{}: {error}", case.name),
        }
    }
    assert!(decoded > 2000, "{decoded}");
}

#[test]
fn damaged_containers() {
    let mut rng = Rng::with_seed(2);
    let files = Vec::from_iter(lines(true).iter().map(|line| base64(&line["payload"])));
    let refused = files.iter().cycle().take(2000).filter(|file| {
        let bytes = mutate(&mut rng, file);
        Container::open(&bytes)
            .and_then(|container| container.decode(EXACT, &mut NullSink))
            .is_err()
    });
    assert!(refused.count() > 1000);
}

#[test]
fn damaged_schemas() {
    let (mut rng, cases) = (Rng::with_seed(3), cases());
    let originals = load(&["registry", "registry-serialized"]);
    let mut compiled = 0;
    for original in Vec::from_iter(originals.iter()).iter().cycle().take(4000) {
        let engine = base64_simd::STANDARD;
        let text = match engine.decode_to_vec(original.text()) {
            Ok(descriptor) => engine.encode_to_string(mutate(&mut rng, &descriptor)),
            Err(_) => String::from_utf8_lossy(&mutate(&mut rng, original.text().as_bytes())).into(),
        };
        let mut schemas = Schemas::default();
        let key = schemas.add(Definition { format: original.format(), text, ..Default::default() });
        for plan in schemas.get(key).plans().unwrap_or_default() {
            compiled += 1;
            let case = &cases[rng.usize(..cases.len())];
            let _ =
                case.plan.read_as(plan).map(|plan| plan.decode(&case.body, EXACT, &mut NullSink));
            let _ = plan.decode(&case.body, EXACT, &mut NullSink);
        }
    }
    assert!(compiled > 200, "{compiled}");
}
