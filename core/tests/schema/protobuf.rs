//! What the corpus lacks of Protobuf: odd but valid bytes, imports and limits.

use recordscope_core::limits::MAX_VALUE_DEPTH;
use recordscope_core::schema::DecodeErrorKind::*;
use recordscope_core::schema::{JsonSink, NullSink, Options, Plan, SchemaError, field_tree};
use serde_json::json;

use crate::{EXACT, compile, decode};

fn proto3(body: &str) -> Plan {
    compile(&[("a.proto", &format!("syntax = 'proto3'; {body}"))]).unwrap()
}

#[test]
fn the_last_scalar_wins_and_messages_merge() {
    let plan = proto3("message M { int32 a = 1; M m = 2; repeated int32 r = 3; }");
    let bytes = [0x12, 2, 8, 5, 0x18, 1, 8, 1, 0x1a, 2, 2, 3, 0x12, 2, 0x18, 9, 8, 2];
    let expected = json!({"a": 2, "m": {"a": 5, "r": [9]}, "r": [1, 2, 3]});
    assert_eq!(decode(&plan, &bytes, EXACT), Ok(expected));
}

#[test]
fn a_rival_clears_its_oneof_and_a_key_comes_once() {
    let plan = proto3(
        "message M { oneof o { P p = 1; bool b = 2; } map<int32, bool> m = 3; }
         message P { int32 x = 1; int32 y = 2; }",
    );
    let bytes = [10, 2, 8, 1, 16, 1, 10, 2, 16, 2, 26, 2, 16, 1, 26, 2, 8, 0];
    let mut text = Vec::new();
    plan.decode(&bytes, EXACT, &mut JsonSink::new(&mut text)).unwrap();
    assert_eq!(str::from_utf8(&text), Ok(r#"{"p":{"x":0,"y":2},"m":{"0":false}}"#));
    assert!(plan.encode(&json!({"p": {}, "b": true}), EXACT).is_err());
}

#[test]
fn unknown_fields_are_counted_and_shown_on_request() {
    let plan = proto3("message M { string s = 1; }");
    let bytes = [8, 7, 0x12, 2, b'h', b'i', 0x1b, 8, 1, 0x1c, 0x12, 2, 8, 3];
    assert_eq!(plan.decode(&bytes, EXACT, &mut NullSink).unwrap().unknown_fields, 4);
    let expected = json!({"s": "", "#1": 7, "#2": ["hi", {"1": 3}], "#3": {"1": 1}});
    assert_eq!(decode(&plan, &bytes, Options { unknown_fields: true, ..EXACT }), Ok(expected));
}

#[test]
fn only_the_outermost_message_can_be_cut_short() {
    let plan = proto3("message M { M m = 1; string s = 2; }");
    let failure =
        |bytes| decode(&plan, bytes, EXACT).map_err(|e| (e.kind, e.at, e.path)).unwrap_err();
    assert_eq!(failure(&[0x12, 5, b'a']), (CutShort, 2, "s".into()));
    assert_eq!(failure(&[10, 3, 0x12, 5, b'a']), (Invalid, 4, "m.s".into()));
    assert_eq!(failure(&[0x12, 2, b'a', 0xff]), (Invalid, 3, "s".into()));
    assert_eq!(failure(&[0]), (Invalid, 0, "".into()));
}

#[test]
fn nesting_meets_a_limit() {
    let plan = proto3("message M { M m = 1; }");
    let deepest = (1..MAX_VALUE_DEPTH).fold(json!({}), |inner, _| json!({"m": inner}));
    let bytes = plan.encode(&deepest, EXACT).unwrap();
    assert_eq!(decode(&plan, &bytes, EXACT), Ok(deepest));
    let deeper = [&[10, bytes.len() as u8 | 0x80, (bytes.len() >> 7) as u8], &bytes[..]].concat();
    assert_eq!(decode(&plan, &deeper, EXACT).unwrap_err().kind, Limit);
    assert_eq!(decode(&plan, &[0x13; 100_000], EXACT).unwrap_err().kind, Limit);
}

#[test]
fn well_known_types_without_a_json_form_stay_visible() {
    let plan = proto3(
        "import 'google/protobuf/any.proto'; import 'google/protobuf/timestamp.proto';
         message M { google.protobuf.Timestamp t = 1; google.protobuf.Any a = 2; }",
    );
    let value = json!({"t": {"seconds": "999999999999", "nanos": 0}, "a": {"@type": "x/y.Z", "value": "CAE="}});
    assert_eq!(decode(&plan, &plan.encode(&value, EXACT).unwrap(), EXACT), Ok(value));
}

#[test]
fn extensions_have_their_full_name() {
    let text = "package p; message M { extensions 5 to 9; } extend M { optional sint32 e = 7; }";
    let plan = compile(&[("a.proto", text)]).unwrap();
    assert_eq!(decode(&plan, &[0x38, 3], EXACT), Ok(json!({"[p.e]": -2})));
}

#[test]
fn every_built_in_import_compiles() {
    let names = "CalendarPeriod:calendar_period Color:color Date:date DateTime:datetime \
        DayOfWeek:dayofweek Decimal:decimal Expr:expr Fraction:fraction Interval:interval \
        LatLng:latlng LocalizedText:localized_text Money:money Month:month PhoneNumber:phone_number \
        PostalAddress:postal_address Quaternion:quaternion TimeOfDay:timeofday";
    for (name, file) in names.split(' ').filter_map(|pair| pair.split_once(':')) {
        let body =
            format!("import 'google/type/{file}.proto'; message M {{ google.type.{name} f = 1; }}");
        assert_eq!(proto3(&body).full_name(), Some("M"));
    }
}

#[test]
fn an_import_is_needed_only_for_its_types() {
    let with = |field: &str| {
        let text = format!(
            "syntax = 'proto3'; import 'confluent/meta.proto'; import 'x/rules.proto'; message M {{ {field} }}"
        );
        compile(&[("a.proto", &text)])
    };
    assert!(with("int32 a = 1 [(x.rules).min = 1, (confluent.field_meta) = {doc: 'd'}];").is_ok());
    assert_eq!(
        with("x.Rule r = 1;").unwrap_err(),
        SchemaError::MissingImport("x/rules.proto".into())
    );
    let circle = [("a.proto", "import 'b.proto';"), ("b.proto", "import 'b.proto';")];
    assert!(compile(&circle).unwrap_err().to_string().contains("never end"));
}

#[test]
fn the_field_tree_needs_no_schema() {
    let bytes = [
        &[8, 150, 1, 0x12, 4, 10, 2, b'h', b'i', 0x19][..],
        &1.5f64.to_le_bytes(),
        &[0x22, 1, 0xff],
    ];
    let mut text = Vec::new();
    field_tree(&bytes.concat(), &mut JsonSink::new(&mut text)).unwrap();
    assert_eq!(str::from_utf8(&text), Ok(r#"{"1":150,"2":{"1":"hi"},"3":1.5,"4":"/w=="}"#));
}

#[test]
fn what_only_a_registry_accepts_is_read() {
    let plan = proto3(
        r#"import "confluent/type/variant.proto";
        message M {
          int32 userid = 1 [(confluent.field_meta).tags = /* [ */ ["PII]", ["x"]], (a) = "= ["];
          int32 user_id = 2;
          enum E { BAD = -1; UNSET = 0; }
          E e = 3;
          confluent.type.Variant v = 4;
        }"#,
    );
    let (bytes, value) = ([8, 1, 0x10, 2], json!({"userid": 1, "user_id": 2, "e": "UNSET"}));
    assert_eq!(decode(&plan, &bytes, EXACT), Ok(value.clone()));
    assert_eq!(plan.encode(&value, EXACT), Ok(bytes.into()));
}

#[test]
fn a_file_that_only_imports_publicly_stands_for_that_file() {
    let files = [
        ("a.proto", "syntax = 'proto3'; import public 'b.proto';"),
        ("b.proto", "syntax = 'proto3'; package p; message B { int32 b = 1; }"),
    ];
    assert_eq!(decode(&compile(&files).unwrap(), &[8, 1], EXACT), Ok(json!({"b": 1})));
}

/// An unknown field at the end keeps a payload from being read in one pass.
#[test]
fn one_pass_gives_what_two_give() {
    let plan = proto3(
        "import 'google/protobuf/timestamp.proto'; import 'google/protobuf/wrappers.proto';
         message M { enum E { A = 0; B = 2; } sint32 a = 1; M m = 2; repeated int32 r = 3;
           oneof o { string s = 4; E e = 5; } map<int32, M> p = 6; repeated M l = 7;
           google.protobuf.Timestamp t = 8; google.protobuf.BoolValue w = 9; float f = 10; }",
    );
    let parts: [&[u8]; 15] = [
        &[0x08, 3],
        &[0x0a, 0],
        &[0x12, 4, 0x08, 1, 0x28, 2],
        &[0x12, 4, 0x28, 1, 0x08, 1],
        &[0x18, 1],
        &[0x1a, 2, 2, 3],
        &[0x22, 2, 0xc3, 0xa9],
        &[0x28, 1],
        &[0x32, 6, 0x08, 1, 0x12, 2, 0x08, 2],
        &[0x3a, 0],
        &[0x42, 4, 0x08, 9, 0x10, 1],
        &[0x42, 6, 0x10, 0xff, 0xff, 0xff, 0xff, 7],
        &[0x4a, 2, 0x08, 1],
        &[0x55, 0, 0, 0x80, 0x3f],
        &[0x62, 1, 0],
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let times = |part: &&[u8]| part.repeat([0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 2][rng.usize(..11)]);
        let bytes = Vec::from_iter(parts.iter().flat_map(times));
        let read = |bytes: &[u8]| {
            let known = plan.decode(bytes, EXACT, &mut NullSink).unwrap().known_fields;
            (decode(&plan, bytes, EXACT).unwrap().to_string(), known)
        };
        assert_eq!(read(&bytes), read(&[&bytes[..], &[0x78, 0]].concat()), "{bytes:x?}");
    }
}

#[test]
fn a_name_that_comes_twice_is_refused_also_beside_its_twin() {
    let text = r#"syntax = "proto3"; message M { int32 CM = 1; int32 cm = 2; int32 cm = 3; }"#;
    assert!(compile(&[("m.proto", text)]).is_err());
    assert!(compile(&[("m.proto", &text.replace("cm = 3", "Cm = 3"))]).is_ok());
}
