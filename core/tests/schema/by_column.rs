//! A table is the same whether its payloads are decoded together or, in batches of one, each alone.

use arrow_array::RecordBatch;
use arrow_schema::{DataType, SchemaRef, TimeUnit};
use fastrand::Rng;
use recordscope_core::api::{CountOptions, Input};
use recordscope_core::log::Log;
use recordscope_core::payload::{DecodeOptions, Decoding};
use recordscope_core::record::{BatchSettings, Builder, Header, TimestampType};
use recordscope_core::scan::Sequential;
use recordscope_core::schema::{Definition, Format, Schemas};
use recordscope_core::table::{Draft, TableOptions};
use serde_json::{Map, Value, json};

use crate::corpus::{lines, load};
use crate::differential::{any, integer, text};
use crate::mutation::mutate;
use crate::{EXACT, avro, base64, compile};

const PLANTS: &str = r#"syntax = "proto3";
    import "google/protobuf/duration.proto";
    import "google/protobuf/struct.proto";
    import "google/protobuf/timestamp.proto";
    import "google/protobuf/wrappers.proto";
    message Plant {
      int32 a = 1; sint32 b = 2; fixed32 c = 3; sint64 d = 4; sfixed64 e = 5; uint64 f = 6;
      float g = 7; double h = 8; bool i = 9; string j = 10; bytes k = 11; Light l = 12;
      optional string m = 13;
      oneof home { string n = 14; Pot o = 15; }
      repeated sint32 p = 16; repeated double q = 17 [packed = false]; repeated string r = 18;
      repeated Pot s = 19; map<string, int32> t = 20;
      google.protobuf.Timestamp u = 21; google.protobuf.Duration v = 22;
      google.protobuf.Int32Value w = 23; google.protobuf.NullValue x = 24;
      Plant y = 3000;
    }
    message Pot { int32 a = 1; repeated string r = 18; google.protobuf.Timestamp u = 21; }
    enum Light { SHADE = 0; SUN = 5; BRIGHT_BUT_INDIRECT = 1; }"#;
const PLANT_FRAME: &[u8] = &[0, 0, 0, 0, 1, 0];

type Payloads = Vec<Option<Vec<u8>>>;

fn message(rng: &mut Rng, fields: &str) -> Value {
    let mut members = Map::new();
    for name in fields.chars() {
        let mut list = |item: fn(&mut Rng) -> Value| (0..rng.u8(..4)).map(|_| item(rng)).collect();
        let value = match name {
            'p' => list(|rng| (integer(rng) as i32).into()),
            'q' => list(|rng| rng.f64().into()),
            'r' => list(|rng| text(rng).into()),
            's' => list(|rng| message(rng, "aru")),
            'a' | 'b' | 'w' => (integer(rng) as i32).into(),
            'c' => (integer(rng) as u32).into(),
            'd' | 'e' => integer(rng).to_string().into(),
            'f' => (integer(rng) as u64).to_string().into(),
            'g' | 'h' => rng.f32().into(),
            'i' => rng.bool().into(),
            'k' => "AP8=".into(),
            'l' => {
                if rng.bool() {
                    "SUN".into()
                } else {
                    rng.i32(-1..3).into()
                }
            }
            'o' if members.contains_key("n") => continue,
            'o' => message(rng, "aru"),
            't' => json!({text(rng): 1, text(rng): 2}),
            'u' => format!("{}-01-02T03:04:05.{:03}Z", rng.u16(1900..2100), rng.u8(..)).into(),
            'v' => format!("{}.5s", rng.i16(..)).into(),
            'y' => message(rng, "ajs"),
            _ => text(rng).into(),
        };
        if rng.u8(..4) > 0 {
            members.insert(name.into(), value);
        }
    }
    members.into()
}

fn decoding(format: Format, texts: &[String]) -> Decoding {
    let mut schemas = Schemas::default();
    for (id, text) in (1..).zip(texts) {
        schemas.add(Definition { format, text: text.clone(), id: Some(id), ..Default::default() });
    }
    Decoding::new(schemas, Vec::new(), Default::default()).unwrap()
}

/// With some tombstones.
fn drawn(rng: &mut Rng, mut draw: impl FnMut(&mut Rng) -> Vec<u8>) -> Payloads {
    (0..rng.u8(20..40)).map(|_| (rng.u8(..10) > 0).then(|| draw(rng))).collect()
}

/// Changes one payload, behind its frame and after the first few.
fn damaged(rng: &mut Rng, payloads: &Payloads) -> Payloads {
    let mut payloads = payloads.clone();
    if let Some(bytes) = rng.choice(&mut payloads[4..]).unwrap() {
        let body = bytes.split_off(bytes.len().min(5));
        bytes.extend(mutate(rng, &body));
    }
    payloads
}

fn log_of(payloads: &Payloads, in_batch: usize) -> Log {
    let (mut builder, mut segment, mut offsets) = (Builder::default(), Vec::new(), 0..);
    for (number, payloads) in payloads.chunks(in_batch).enumerate() {
        // Small batches with one timestamp type would be merged, and decoded together after all.
        let mut settings = BatchSettings::new(2);
        settings.timestamp_type = [TimestampType::Create, TimestampType::LogAppend][number % 2];
        settings.max_timestamp = Some(0);
        let mut batch = builder.begin(settings, &mut segment).unwrap();
        for (payload, offset) in payloads.iter().zip(&mut offsets) {
            let key = match offset % 23 {
                11 => None,
                22 => payload.clone(),
                _ => Some(b"fern".repeat(offset as usize % 10)),
            };
            let id = Header { name: b"__value_schema_id", value: Some(&[0, 0, 0, 0, 1]) };
            let headers = (offset % 93 == 30).then_some(id);
            batch.append(offset, 0, key.as_deref(), payload.as_deref(), headers).unwrap();
        }
        batch.finish().unwrap();
    }
    Log::from_bytes(Default::default(), segment)
}

fn table(
    decoding: &Decoding,
    payloads: &Payloads,
    in_batch: usize,
    options: &TableOptions,
) -> Option<(Vec<RecordBatch>, u64)> {
    let log = log_of(payloads, in_batch);
    let mut draft = Draft::new(&log, decoding, &Default::default(), options.clone()).unwrap();
    while draft.advance(&Sequential).unwrap().is_some() {}
    let chunks = Vec::from_iter(draft.table().ok()?.read(&Sequential).map(|it| it.unwrap().output));
    let faults = chunks.iter().map(|chunk| chunk.faults).sum();
    Some((chunks.into_iter().filter_map(|chunk| chunk.rows).collect(), faults))
}

/// Returns the table's schema, and its number of faults.
fn compare(
    decoding: &Decoding,
    payloads: &Payloads,
    options: &TableOptions,
) -> Option<(SchemaRef, u64)> {
    let alone = table(decoding, payloads, 1, options);
    assert_eq!(table(decoding, payloads, 1000, options), alone, "{payloads:?}");
    alone.map(|(rows, faults)| (rows[0].schema(), faults))
}

/// As they are, damaged, with only some columns, and with the columns of other payloads.
fn compare_in_all_ways(
    rng: &mut Rng,
    decoding: &Decoding,
    payloads: &Payloads,
    other: &mut Option<SchemaRef>,
) -> u64 {
    let (mut some, mut foreign) = (TableOptions::default(), TableOptions::default());
    some.columns = rng
        .choice([["error", "key"], ["value.f1", "error"], ["value.r", "value.o"]])
        .map(|it| it.map(Into::into).into());
    foreign.schema = other.take();
    compare(decoding, payloads, &some);
    compare(decoding, payloads, &foreign);
    *other = compare(decoding, payloads, &Default::default()).map(|(schema, _)| schema);
    let mut faults = 0;
    for options in [&some, &Default::default(), &Default::default()] {
        faults += compare(decoding, &damaged(rng, payloads), options).map_or(0, |it| it.1);
    }
    faults
}

#[test]
fn random_avro() {
    let (mut faults, mut other) = (0, None);
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let (mut texts, mut payloads) = (Vec::new(), Vec::new());
        for id in 1..=rng.u8(1..3) {
            let (schema, draw) = any(rng, 0);
            let plan = avro(&schema);
            payloads.extend(drawn(rng, |rng| {
                [vec![0, 0, 0, 0, id], plan.encode(&draw(rng).1, EXACT).unwrap()].concat()
            }));
            texts.push(schema.to_string());
        }
        faults += compare_in_all_ways(rng, &decoding(Format::Avro, &texts), &payloads, &mut other);
    }
    assert!(faults > 300, "{faults}");
}

#[test]
fn other_frames_and_none() {
    let glue = [&[3, 0][..], &[7; 16]].concat();
    let (mut faults, mut other) = (0, None);
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let (of, draw) = any(rng, 0);
        // A null in front makes data without a frame start like one.
        let fields = json!([{"name": "f0", "type": ["null", "int"]}, {"name": "f1", "type": of}]);
        let schema = json!({"type": "record", "name": "R", "fields": fields});
        let (plan, mut schemas) = (avro(&schema), Schemas::default());
        let value_schema =
            Some(schemas.add(Definition { text: schema.to_string(), ..Default::default() }));
        let options = DecodeOptions { value_schema, ..Default::default() };
        let decoding = Decoding::new(schemas, Vec::new(), options).unwrap();
        let bodies = drawn(rng, |rng| {
            let value = json!({"f0": rng.bool().then_some(1), "f1": draw(rng).1});
            plan.encode(&value, EXACT).unwrap()
        });
        let framed = |frame: &[u8]| {
            Vec::from_iter(bodies.iter().map(|body| Some([frame, body.as_ref()?].concat())))
        };
        for frame in [&[][..], &[0, 0, 0, 0, 0, 0, 0, 0, 9], &glue] {
            faults += compare_in_all_ways(rng, &decoding, &framed(frame), &mut other);
        }
    }
    assert!(faults > 100, "{faults}");
}

#[test]
fn interleaved_ids() {
    let (mut faults, mut other) = (0, None);
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let kinds = Vec::from_iter((0..rng.u8(2..5)).map(|_| any(rng, 0)));
        // Two ids with one schema fill the same columns.
        let kinds = Vec::from_iter(kinds.iter().chain(&kinds[..1]));
        let plans = Vec::from_iter(kinds.iter().map(|(schema, _)| avro(schema)));
        let mut payloads = Vec::new();
        while payloads.len() < 200 {
            payloads.extend(drawn(rng, |rng| {
                let kind = rng.usize(..kinds.len());
                let body = plans[kind].encode(&kinds[kind].1(rng).1, EXACT).unwrap();
                [vec![0, 0, 0, 0, 1 + kind as u8], body].concat()
            }));
        }
        let texts = Vec::from_iter(kinds.iter().map(|(schema, _)| schema.to_string()));
        faults += compare_in_all_ways(rng, &decoding(Format::Avro, &texts), &payloads, &mut other);
    }
    assert!(faults > 100, "{faults}");
}

#[test]
fn random_protobuf() {
    let plan = compile(&[("plants.proto", PLANTS)]).unwrap();
    let (decoding, mut faults, mut other) = (decoding(Format::Protobuf, &[PLANTS.into()]), 0, None);
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let payloads = drawn(rng, |rng| {
            let plant = message(rng, "abcdefghijklmnopqrstuvwy");
            [PLANT_FRAME, &plan.encode(&plant, EXACT).unwrap()].concat()
        });
        faults += compare_in_all_ways(rng, &decoding, &payloads, &mut other);
    }
    assert!(faults > 50, "{faults}");
}

#[test]
fn what_real_serializers_wrote() {
    let decoding = Decoding::new(load(&["registry"]), Vec::new(), Default::default()).unwrap();
    let (rng, mut faults, mut other) = (&mut Rng::with_seed(1), 0, None);
    for line in lines(false).iter().filter(|line| line["framing"] == "confluent") {
        let payload = base64(&line["payload"]);
        if payload.len() < 2000 {
            faults += compare_in_all_ways(rng, &decoding, &vec![Some(payload); 12], &mut other);
        }
    }
    assert!(faults > 50, "{faults}");
}

/// Each of `odd` in turn among sound payloads, and how many faults that gives.
fn faults_among(decoding: &Decoding, frame: &[u8], sound: &[u8], odd: &[&[u8]]) -> u64 {
    let bodies = [&[sound; 10], odd, &[sound; 10]].concat();
    let payloads = Vec::from_iter(bodies.iter().map(|body| Some([frame, body].concat())));
    compare(decoding, &payloads, &Default::default()).unwrap().1
}

#[test]
fn avro_that_only_a_close_look_refuses() {
    let faults = |of: Value, sound: &[u8], odd: &[&[u8]]| {
        let schema = json!({"type": "record", "name": "R", "fields": [{"name": "f", "type": of}]});
        faults_among(&decoding(Format::Avro, &[schema.to_string()]), &[0, 0, 0, 0, 1], sound, odd)
    };
    let list = |items| json!({"type": "array", "items": items});
    // Together, these two are `é`. Apart, each is U+FFFD, as in Java.
    assert_eq!(faults(json!("string"), b"\x02a", &[b"\x02\xc3", b"\x02\xa9"]), 0);
    // A number to the decoder, but what a conversion to a string leaves of one.
    assert_eq!(faults(json!("long"), &[1], &[b"\xef\xbf\xbd\x01"]), 1);
    assert_eq!(faults(json!("boolean"), &[1], &[&[2]]), 1);
    assert_eq!(faults(json!("int"), &[1], &[&[0x80, 0x80, 0x80, 0x80, 0x20]]), 1);
    assert_eq!(faults(json!(["null", "int"]), &[0], &[&[4]]), 1);
    assert_eq!(faults(list("int"), &[0], &[&[3, 4, 1, 1, 2, 1, 0]]), 0);
    assert_eq!(faults(list("int"), &[0], &[&[3, 6, 1, 1, 0]]), 1);
    assert_eq!(faults(list("null"), &[0], &[&[0x80, 0x80, 0x10, 0]]), 1);
}

#[test]
fn lists_and_maps_of_flat_items() {
    let optional = json!(["null", "string"]);
    let fields = json!([{"name": "a", "type": "int"}, {"name": "b", "type": optional}]);
    let list = |items| json!({"type": "array", "items": items});
    let members = json!([
        {"name": "f0", "type": list(json!({"type": "record", "name": "Line", "fields": fields}))},
        {"name": "f1", "type": {"type": "map", "values": optional}},
        {"name": "f2", "type": list(optional)},
    ]);
    let schema = json!({"type": "record", "name": "R", "fields": members});
    let (plan, decoding) = (avro(&schema), decoding(Format::Avro, &[schema.to_string()]));
    let (mut faults, mut other) = (0, None);
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let payloads = drawn(rng, |rng| {
            let texts = Vec::from_iter((0..rng.u8(..4)).map(|_| rng.bool().then(|| text(rng))));
            let lines = Vec::from_iter(texts.iter().map(|it| json!({"a": rng.i32(..), "b": it})));
            let map = Map::from_iter(texts.iter().map(|it| (text(rng), json!(it))));
            let value = json!({"f0": lines, "f1": map, "f2": texts});
            [vec![0, 0, 0, 0, 1], plan.encode(&value, EXACT).unwrap()].concat()
        });
        faults += compare_in_all_ways(rng, &decoding, &payloads, &mut other);

        let paths = ["value.f0[2].b", "value.f0[-1].a", "value.f2[2]"];
        let counts = [1, 1000].map(|in_batch| {
            let input = Input::of_log(log_of(&payloads, in_batch), decoding.clone());
            let by = Some(paths.map(Into::into).into());
            let report = input.count(&Default::default(), CountOptions { by }).unwrap().finish();
            serde_json::to_value(report.unwrap().groups).unwrap()
        });
        assert_eq!(counts[0], counts[1]);
    }
    assert!(faults > 50, "{faults}");
}

#[test]
fn protobuf_that_no_serializer_would_write() {
    let decoding = decoding(Format::Protobuf, &[PLANTS.into()]);
    let both_of_a_oneof = b"\x72\x01a\x7a\x00";
    let (out_of_order, twice, unknown) =
        (b"\x10\x01\x08\x01", b"\x08\x01\x08\x02", b"\xf8\x07\x01");
    let (year_10000, unknown_in_a_wrapper) =
        (b"\xaa\x01\x07\x08\x80\x83\xd1\xff\xaf\x07", b"\xba\x01\x02\x10\x01");
    for odd in [&both_of_a_oneof[..], out_of_order, twice, unknown, unknown_in_a_wrapper] {
        assert_eq!(faults_among(&decoding, PLANT_FRAME, b"\x08\x01", &[odd]), 0);
    }
    assert_eq!(faults_among(&decoding, PLANT_FRAME, b"\x08\x01", &[year_10000]), 1);
}

/// The type of one column, and the number of faults.
fn type_of(decoding: &Decoding, payloads: &Payloads, path: &str) -> (DataType, u64) {
    let options = TableOptions { columns: Some(vec![path.into()]), ..Default::default() };
    let (schema, faults) = compare(decoding, payloads, &options).unwrap();
    (schema.field(0).data_type().clone(), faults)
}

#[test]
fn one_extreme_time_decides_the_type_of_its_own_field() {
    let plan = compile(&[("plants.proto", PLANTS)]).unwrap();
    let decoding = decoding(Format::Protobuf, &[PLANTS.into()]);
    let plant = |value: Value| [PLANT_FRAME, &plan.encode(&value, EXACT).unwrap()].concat();
    let among = |odd: &[Vec<u8>]| {
        let usual = vec![plant(json!({"u": "2024-01-01T00:00:00Z", "v": "1s"})); 10];
        Vec::from_iter([&usual, odd, &usual].concat().into_iter().map(Some))
    };
    let time = |unit| DataType::Timestamp(unit, Some("UTC".into()));
    let far = plant(json!({"u": "9000-01-01T00:00:00Z"}));
    let fine = plant(json!({"u": "2024-01-01T00:00:00.000000001Z"}));

    let one_far = among(std::slice::from_ref(&far));
    assert_eq!(type_of(&decoding, &one_far, "value.u"), (time(TimeUnit::Microsecond), 0));
    assert_eq!(type_of(&decoding, &one_far, "value.v").0, DataType::Duration(TimeUnit::Nanosecond));
    assert_eq!(type_of(&decoding, &among(&[far.clone(), fine]), "value.u").0, DataType::LargeUtf8);
    // The time is sound, but the payload is cut off after it.
    let cut = among(&[[far, vec![0xb2, 0x01, 0x09]].concat()]);
    assert_eq!(type_of(&decoding, &cut, "value.u"), (time(TimeUnit::Nanosecond), 1));
}

#[test]
fn a_large_decimal_after_a_record_in_one_list_has_a_place() {
    let tag = json!({"type": "record", "name": "Tag", "fields": [{"name": "id", "type": "int"}]});
    let decimal = json!({"type": "bytes", "logicalType": "decimal", "precision": 60, "scale": 0});
    let field = json!({"name": "f", "type": {"type": "array", "items": [tag, decimal]}});
    let schema = json!({"type": "record", "name": "R", "fields": [field]});
    let payload = [&[0, 0, 0, 0, 1, 4, 0, 2, 2, 40][..], &[0x11; 20], &[0]].concat();
    let decoding = decoding(Format::Avro, &[schema.to_string()]);
    assert_eq!(type_of(&decoding, &vec![Some(payload); 20], "value.f").1, 0);
}

#[test]
fn an_any_fills_the_struct_that_it_is_given() {
    let schema = |held: &str| {
        let text = format!(
            r#"syntax = "proto3"; import "google/protobuf/any.proto";
            message Bed {{ int32 id = 1; {held} held = 2; }} message Pot {{ int32 cm = 1; }}"#
        );
        decoding(Format::Protobuf, &[text])
    };
    let beds =
        |held: &[u8]| vec![Some([PLANT_FRAME, &[8, 1, 0x12, held.len() as u8], held].concat()); 20];
    let mut options = TableOptions { columns: Some(vec!["value".into()]), ..Default::default() };
    let plain = table(&schema("Pot"), &beds(b"\x08\x09"), 20, &options).unwrap();
    options.schema = Some(plain.0[0].schema());
    let any = beds(b"\x0a\x04/Pot\x12\x02\x08\x09");
    assert_eq!(table(&schema("google.protobuf.Any"), &any, 20, &options), Some(plain));
}

#[test]
fn unions_of_several_types() {
    let pot =
        |name| json!({"type": "record", "name": name, "fields": [{"name": name, "type": "int"}]});
    let light = json!({"type": "enum", "name": "Light", "symbols": ["SUN"]});
    let members = json!([
        {"name": "f0", "type": ["null", "long", "string", "boolean", "double"]},
        {"name": "f1", "type": [pot("A"), "null", pot("B"), "int"]},
        // These share a column.
        {"name": "f2", "type": [light, "string", "int", "long"]},
    ]);
    let schema = json!({"type": "record", "name": "R", "fields": members});
    let (plan, decoding) = (avro(&schema), decoding(Format::Avro, &[schema.to_string()]));
    let (mut faults, mut other) = (0, None);
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let payloads = drawn(rng, |rng| {
            let scalars =
                [json!(null), json!(integer(rng)), json!(text(rng)), json!(true), json!(0.5)];
            let records = [json!({"A": 1}), json!(null), json!({"B": rng.i32(..)}), json!(7)];
            let shared = [json!("SUN"), json!("x"), json!(1), json!(i64::MAX)];
            let value = json!({"f0": rng.choice(scalars), "f1": rng.choice(records), "f2": rng.choice(shared)});
            [vec![0, 0, 0, 0, 1], plan.encode(&value, EXACT).unwrap()].concat()
        });
        faults += compare_in_all_ways(rng, &decoding, &payloads, &mut other);
    }
    assert!(faults > 50, "{faults}");
}
