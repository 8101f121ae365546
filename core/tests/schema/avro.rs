//! What the corpus lacks of Avro: Connect's types, mismatches and limits.

use recordscope_core::limits::{MAX_EMPTY_VALUES, MAX_VALUE_DEPTH};
use recordscope_core::schema::DecodeErrorKind::*;
use recordscope_core::schema::{NullSink, Options, SchemaError};
use serde_json::{Value, json};

use crate::{EXACT, avro, compile, decode};

fn record(name: &str, fields: &[(&str, Value)]) -> Value {
    let fields = fields.iter().map(|(name, schema)| json!({"name": name, "type": schema}));
    json!({"type": "record", "name": name, "fields": Vec::from_iter(fields)})
}

fn long(number: usize) -> Vec<u8> {
    avro(&json!("long")).encode(&number.into(), EXACT).unwrap()
}

#[test]
fn connect_and_debezium_types_show_as_values() {
    let marked = |base, name| json!({"type": base, "connect.name": name, "connect.parameters": {"scale": "2"}});
    let variable = [("scale", json!("int")), ("value", json!("bytes"))];
    let plan = avro(&record(
        "Row",
        &[
            ("fixed", marked("bytes", "org.apache.kafka.connect.data.Decimal")),
            ("free", record("io.debezium.data.VariableScaleDecimal", &variable)),
            ("day", marked("int", "io.debezium.time.Date")),
            ("at", marked("long", "io.debezium.time.MicroTimestamp")),
            ("span", marked("long", "io.debezium.time.MicroTime")),
        ],
    ));
    let bytes = [2, 0xff, 6, 4, 0x30, 0x39, 4, 2, 1];
    let shown = json!({"fixed": "-0.01", "free": "12.345", "day": "1970-01-03",
        "at": "1970-01-01T00:00:00.000001", "span": -1});
    assert_eq!(decode(&plan, &bytes, Options { debezium_times: true, ..EXACT }), Ok(shown.clone()));
    assert_eq!(decode(&plan, &bytes, EXACT).unwrap()["day"], 2);
    assert_eq!(plan.encode(&shown, EXACT).unwrap(), bytes);
}

#[test]
fn errors_have_their_byte_and_field() {
    let line = record("Line", &[("tags", json!({"type": "map", "values": "boolean"}))]);
    let plan = avro(&record("Order", &[("lines", json!({"type": "array", "items": line}))]));
    let error = decode(&plan, &[4, 0, 2, 2, b'k', 7], EXACT).unwrap_err();
    assert_eq!(error.to_string(), r#"7 is not a boolean at byte 5, in `lines[1].tags["k"]`"#);
    assert_eq!(decode(&plan, &[0, 9], EXACT).unwrap_err().kind, TrailingBytes);
    assert_eq!(plan.decode(&[0, 9], Options::default(), &mut NullSink).unwrap().consumed, 1);
    let error = plan.encode(&json!({"lines": [{"tags": {}, "tag": 1}]}), EXACT).unwrap_err();
    assert_eq!(error.path, "lines[0].tag");
}

#[test]
fn the_encoder_never_rounds_or_guesses() {
    let millis = json!({"type": "long", "logicalType": "timestamp-millis"});
    let decimal = json!({"type": "bytes", "logicalType": "decimal", "precision": 3, "scale": 1});
    for (schema, value) in [
        (&json!("int"), json!(1u64 << 31)),
        (&json!("long"), json!(1.5)),
        (&json!("float"), json!(1e300)),
        (&millis, json!("2024-01-01T00:00:00.0001Z")),
        (&millis, json!("2024-01-01T00:00:00")),
        (&decimal, json!("1.25")),
        (&decimal, json!("100.0")),
    ] {
        assert!(avro(schema).encode(&value, EXACT).is_err(), "{value}");
    }
}

#[test]
fn avro_json_names_its_branch() {
    let plan = avro(&json!(["null", "string", "bytes"]));
    assert_eq!(plan.encode_avro_json(&json!({"bytes": "\u{ff}"}), EXACT), Ok(vec![4, 2, 0xff]));
    assert!(plan.encode_avro_json(&json!("bare"), EXACT).is_err());
}

#[test]
fn a_mismatch_fails_at_once_or_when_its_branch_comes() {
    let of = |schema| avro(&record("R", &[("a", schema)]));
    assert!(matches!(
        of(json!("long")).read_as(&of(json!("int"))),
        Err(SchemaError::Incompatible(_))
    ));
    let plan = of(json!(["null", "int"])).read_as(&of(json!("double"))).unwrap();
    assert_eq!(decode(&plan, &[2, 6], EXACT), Ok(json!({"a": 3.0})));
    assert_eq!(decode(&plan, &[0], EXACT).unwrap_err().kind, Incompatible);
}

#[test]
fn a_reader_with_another_unit_does_not_misread() {
    let of = |unit| avro(&json!({"type": "long", "logicalType": unit}));
    let plan = of("timestamp-millis").read_as(&of("timestamp-micros")).unwrap();
    assert_eq!(decode(&plan, &[2], EXACT), Ok(json!("1970-01-01T00:00:00.001Z")));
}

#[test]
fn values_without_bytes_meet_a_limit() {
    let plan = avro(&json!({"type": "array", "items": "null"}));
    assert!(decode(&plan, &[long(MAX_EMPTY_VALUES), vec![0]].concat(), EXACT).is_ok());
    assert_eq!(decode(&plan, &long(usize::MAX >> 1), EXACT).unwrap_err().kind, Limit);
    let doubling = (1..30).fold(record("T0", &[]), |inner, level| {
        record(&format!("T{level}"), &[("a", inner), ("b", format!("T{}", level - 1).into())])
    });
    assert_eq!(decode(&avro(&doubling), &[], EXACT).unwrap_err().kind, Limit);
}

#[test]
fn nesting_meets_a_limit() {
    let plan = avro(&record("Link", &[("next", json!(["null", "Link"]))]));
    let chain = |links: usize| [vec![2; links - 1], vec![0]].concat();
    let deepest = decode(&plan, &chain(MAX_VALUE_DEPTH), EXACT).unwrap();
    assert_eq!(plan.encode(&deepest, EXACT), Ok(chain(MAX_VALUE_DEPTH)));
    assert_eq!(decode(&plan, &chain(MAX_VALUE_DEPTH + 1), EXACT).unwrap_err().kind, Limit);
    assert_eq!(
        decode(&avro(&record("Own", &[("a", json!("Own"))])), &[], EXACT).unwrap_err().kind,
        Limit
    );
}

#[test]
fn trying_branches_meets_a_limit() {
    let second = record("B", &[("next", json!(["A", "B"]))]);
    let plan = avro(&record("A", &[("next", json!(["A", second]))]));
    let value = (0..60).fold(json!(1), |inner, _| json!({"next": inner}));
    assert!(plan.encode(&value, EXACT).unwrap_err().message.contains("steps"));
}

#[test]
fn broken_schemas_say_what_is_wrong() {
    for (text, expected) in [
        (r#"{"type": "record", "name": "R"}"#, "`R` has no valid `fields`"),
        (r#"[["int"]]"#, "a union holds a union"),
        (r#"{"type": "array", "items": "a.B"}"#, "needs `a.B`"),
    ] {
        let error = compile(&[("a.avsc", text)]).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_decimal_alone_has_no_length_in_confluents_frame() {
    let plan =
        avro(&json!({"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}));
    let options = recordscope_core::schema::Options { unprefixed_bytes: true, ..EXACT };
    assert_eq!(decode(&plan, &[2, 0x39], options), Ok(json!("5.69")));
    assert_eq!(plan.encode(&json!("123.45"), options), Ok(vec![0x30, 0x39]));
}

#[test]
fn a_file_may_have_comments() {
    let text = r#"/*/ A licence. **/ {"type": "enum", // It's a "list".
        "name": "E", "symbols": ["A"], "doc": "\" // /* none"}"#;
    assert_eq!(decode(&crate::compile(&[("a.avsc", text)]).unwrap(), &[0], EXACT), Ok(json!("A")));
}
