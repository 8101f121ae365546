//! Random schemas and values, written by `apache-avro`.

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value as Peer;
use apache_avro::writer::datum::GenericDatumWriter;
use fastrand::Rng;
use jiff::Timestamp;
use recordscope_core::schema::{Definition, Schemas};
use serde_json::{Map, Value, json};

use crate::{EXACT, avro, decode};

/// Draws a value as the peer holds it, and as it should be shown.
pub type Draw = Box<dyn Fn(&mut Rng) -> (Peer, Value)>;

fn leaf(schema: Value, draw: fn(&mut Rng) -> (Peer, Value)) -> (Value, Draw) {
    (schema, Box::new(draw))
}

pub fn integer(rng: &mut Rng) -> i64 {
    rng.i64(..) >> rng.u8(..64)
}

pub fn text(rng: &mut Rng) -> String {
    let letters = ['a', 'Z', ' ', '"', '\\', '\n', '\0', ',', 'é', '\u{2028}', '苔', '🌱'];
    let letters = &letters[..if rng.bool() { 3 } else { letters.len() }];
    (0..rng.u8(..40)).map(|_| letters[rng.usize(..letters.len())]).collect()
}

fn bytes(rng: &mut Rng, length: usize) -> (Vec<u8>, Value) {
    let bytes = Vec::from_iter((0..length).map(|_| rng.u8(..)));
    let shown = base64_simd::STANDARD.encode_to_string(&bytes).into();
    (bytes, shown)
}

fn both<T: Clone + Into<Value>>(value: T, wrap: fn(T) -> Peer) -> (Peer, Value) {
    (wrap(value.clone()), value.into())
}

/// Types below 13 have no parts. Those up to 7 may share a union.
fn scalar(kind: u8, name: String) -> (Value, Draw) {
    let logical = |base, name| json!({"type": base, "logicalType": name});
    match kind {
        0 => leaf(json!("null"), |_| (Peer::Null, Value::Null)),
        1 => leaf(json!("boolean"), |rng| both(rng.bool(), Peer::Boolean)),
        2 => leaf(json!("int"), |rng| both(integer(rng) as i32, Peer::Int)),
        3 => leaf(json!("long"), |rng| both(integer(rng), Peer::Long)),
        4 => leaf(json!("float"), |rng| both(integer(rng) as f32 * rng.f32(), Peer::Float)),
        5 => {
            leaf(json!("double"), |rng| both(f64::from_bits(rng.u64(..0x7ff << 52)), Peer::Double))
        }
        6 => leaf(json!("string"), |rng| both(text(rng), Peer::String)),
        7 => leaf(json!({"type": "enum", "name": name, "symbols": ["S0", "S1", "S2"]}), |rng| {
            let index = rng.u32(..3);
            (Peer::Enum(index, format!("S{index}")), format!("S{index}").into())
        }),
        8 => leaf(json!("bytes"), |rng| {
            let length = rng.usize(..200);
            let (bytes, shown) = bytes(rng, length);
            (Peer::Bytes(bytes), shown)
        }),
        9 => leaf(json!({"type": "fixed", "name": name, "size": 5}), |rng| {
            let (bytes, shown) = bytes(rng, 5);
            (Peer::Fixed(5, bytes), shown)
        }),
        10 => leaf(logical("int", "date"), |rng| {
            let days = rng.i32(-719_162..2_932_000);
            let midnight = Timestamp::from_second(i64::from(days) * 86_400).unwrap();
            (Peer::Date(days), midnight.to_string()[..10].into())
        }),
        11 => leaf(logical("long", "timestamp-micros"), |rng| {
            let micros = integer(rng) >> 8;
            let time = Timestamp::from_microsecond(micros).unwrap();
            (Peer::TimestampMicros(micros), format!("{time:.6}").into())
        }),
        _ => leaf(
            json!({"type": "bytes", "logicalType": "decimal", "precision": 39, "scale": 3}),
            |rng| {
                let number = rng.i128(..) >> rng.u8(1..128);
                let (sign, size) = (if number < 0 { "-" } else { "" }, number.unsigned_abs());
                let shown = format!("{sign}{}.{:03}", size / 1000, size % 1000);
                (
                    Peer::Decimal(apache_avro::Decimal::new(number.to_be_bytes()).unwrap()),
                    shown.into(),
                )
            },
        ),
    }
}

pub fn any(rng: &mut Rng, depth: u8) -> (Value, Draw) {
    let kind = rng.u8(if depth == 0 {
        11..22
    } else if depth < 4 {
        0..22
    } else {
        0..13
    });
    of_kind(rng, kind, depth)
}

fn of_kind(rng: &mut Rng, kind: u8, depth: u8) -> (Value, Draw) {
    let name = format!("space{}.T{}", rng.u8(..3), rng.u64(..));
    match kind {
        ..13 => scalar(kind, name),
        13 => {
            let (items, draw) = any(rng, depth + 1);
            let draw = move |rng: &mut Rng| {
                let (peer, shown) = (0..rng.u8(..4)).map(|_| draw(rng)).unzip();
                (Peer::Array(peer), Value::Array(shown))
            };
            (json!({"type": "array", "items": items}), Box::new(draw))
        }
        14 => {
            let (values, draw) = any(rng, depth + 1);
            let draw = move |rng: &mut Rng| {
                let entries = (0..rng.u8(..4)).map(|_| member(text(rng), draw(rng)));
                let (peer, shown) = entries.unzip::<_, _, _, Map<_, _>>();
                (Peer::Map(peer), shown.into())
            };
            (json!({"type": "map", "values": values}), Box::new(draw))
        }
        15..19 => {
            let parts = (0..rng.u8(..7)).map(|index| (format!("f{index}"), any(rng, depth + 1)));
            let (fields, draws): (Vec<_>, Vec<_>) = parts
                .map(|(name, (schema, draw))| (json!({"name": name, "type": schema}), (name, draw)))
                .unzip();
            let draw = move |rng: &mut Rng| {
                let fields = draws.iter().map(|(name, draw)| member(name.clone(), draw(rng)));
                let (peer, shown) = fields.unzip::<_, _, _, Map<_, _>>();
                (Peer::Record(peer), shown.into())
            };
            (json!({"type": "record", "name": name, "fields": fields}), Box::new(draw))
        }
        _ => {
            let mut kinds = [0, 1, 2, 3, 4, 5, 6, 7, 13, 15];
            rng.shuffle(&mut kinds);
            let (branches, draws): (Vec<_>, Vec<_>) =
                kinds[..rng.usize(1..5)].iter().map(|&kind| of_kind(rng, kind, depth + 1)).unzip();
            let draw = move |rng: &mut Rng| {
                let index = rng.usize(..draws.len());
                let (peer, shown) = draws[index](rng);
                (Peer::Union(index as u32, Box::new(peer)), shown)
            };
            (branches.into(), Box::new(draw))
        }
    }
}

fn member(key: String, (peer, shown): (Peer, Value)) -> ((String, Peer), (String, Value)) {
    ((key.clone(), peer), (key, shown))
}

#[test]
fn each_reads_what_the_other_writes() {
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let (schema, draw) = any(&mut rng, 0);
        let (plan, peer_schema) = (avro(&schema), apache_avro::Schema::parse(schema).unwrap());
        let writer = GenericDatumWriter::builder(&peer_schema).build().unwrap();
        let reader = GenericDatumReader::builder(&peer_schema).build().unwrap();
        for _ in 0..5 {
            let (peer, shown) = draw(&mut rng);
            let bytes = writer.write_value_to_vec(peer).unwrap();
            assert_eq!(decode(&plan, &bytes, EXACT).as_ref(), Ok(&shown), "seed {seed}");
            let ours = plan.encode(&shown, EXACT).unwrap();
            let rewritten = writer.write_value_to_vec(reader.read_value(&mut &ours[..]).unwrap());
            assert_eq!(decode(&plan, &rewritten.unwrap(), EXACT), Ok(shown), "seed {seed}");
        }
    }
}

#[test]
fn fingerprints_agree() {
    let schemas = (0..300).map(|seed| any(&mut Rng::with_seed(seed), 0).0.to_string());
    // The peer leaves parts of a logical type in its canonical form, which the specification forbids.
    for text in schemas.filter(|text| !text.contains("logicalType")) {
        let peer = apache_avro::Schema::parse_str(&text).unwrap();
        let mut schemas = Schemas::default();
        let key = schemas.add(Definition { text, ..Definition::default() });
        let ours = schemas.get(key).fingerprint().unwrap().to_le_bytes();
        assert_eq!(peer.fingerprint::<apache_avro::rabin::Rabin>().bytes, ours);
    }
}
