//! Finding schemas and what they refer to; JSON and its validation.

use recordscope_core::schema::{DecodeErrorKind, Definition, MessageChoice, SchemaError, Schemas};
use serde_json::json;

use crate::corpus::load;
use crate::{EXACT, compile, decode};

#[test]
fn a_missing_reference_is_named_and_can_come_later() {
    let (registry, mut schemas) = (load(&["registry"]), Schemas::default());
    let key = schemas.add(registry.by_id(21).unwrap().definition().clone());
    assert!(matches!(schemas.get(key).plans(), Err(SchemaError::MissingReference(_))));
    for wanted in schemas.get(key).missing_references() {
        let found = registry.by_subject(&wanted.subject, Some(wanted.version)).unwrap();
        schemas.add(found.definition().clone());
    }
    std::thread::scope(|scope| {
        scope.spawn(|| assert!(schemas.get(key).plan(MessageChoice::First).is_ok()));
    });
}

#[test]
fn one_id_serves_several_subjects_and_the_latest_is_not_deleted() {
    let mut schemas = Schemas::default();
    for (id, subject, version, deleted) in
        [(1, "a", 1, false), (1, "b", 4, false), (2, "a", 2, true)]
    {
        let json = json!({"schema": "\"int\"", "id": id, "subject": subject, "version": version, "deleted": deleted});
        schemas.add(Definition::from_registry_json(&json.to_string()).unwrap());
    }
    assert_eq!(schemas.by_id(1).unwrap().subjects(), [("a".into(), 1), ("b".into(), 4)]);
    assert_eq!(schemas.by_subject("a", None).unwrap().id(), Some(1));
    assert_eq!(schemas.by_subject("a", Some(2)).unwrap().id(), Some(2));
}

#[test]
fn every_plain_file_finds_its_imports() {
    for schema in load(&["plain", "plain/common"]).iter() {
        let plans = schema
            .plans()
            .unwrap_or_else(|error| panic!("{:?}: {error}", schema.definition().file));
        assert!(plans[0].validate(&json!(null)).is_ok());
    }
}

#[test]
fn validation_follows_references_within_the_set() {
    let schemas = load(&["registry", "plain"]);
    let growers =
        Vec::from_iter(schemas.iter().filter(|schema| schema.text().contains("hectares")));
    assert_eq!(growers.len(), 2);
    for schema in growers {
        let errors = schema.plans().unwrap()[0].validate(&json!({"address": {"town": 5}})).unwrap();
        assert_eq!(Vec::from_iter(errors.iter().map(|error| &error.path)), ["address.town"]);
    }
}

#[test]
fn validation_reads_no_file() {
    let target =
        concat!("file://", env!("CARGO_MANIFEST_DIR"), "/../tests/data/framing/plain/note.json");
    let plan = compile(&[("a.json", &json!({"$ref": target}).to_string())]).unwrap();
    assert!(plan.validate(&json!("a")).unwrap_err().to_string().contains("give that schema too"));
}

#[test]
fn json_that_ends_early_differs_from_json_that_is_wrong() {
    let plan = compile(&[("a.json", "{}")]).unwrap();
    let failure = |bytes| decode(&plan, bytes, EXACT).map_err(|e| (e.kind, e.at)).unwrap_err();
    assert_eq!(failure(b"{\"a\": [1,"), (DecodeErrorKind::CutShort, 9));
    assert_eq!(failure(b"{\n\"a\": ?}"), (DecodeErrorKind::Invalid, 7));
}

#[test]
fn a_reference_stays_in_the_context_of_its_schema() {
    let record = |name, field, kind| {
        json!({"type": "record", "name": name, "fields": [{"name": field, "type": kind}]})
            .to_string()
    };
    let mut schemas = Schemas::default();
    let references = json!([{"name": "Money", "subject": "money", "version": 1}]);
    for (id, subject, schema, references) in [
        (1, "money", record("Money", "dollars", "long"), json!(null)),
        (2, ":.eu:money", record("Money", "cents", "long"), json!([])),
        (3, ":.eu:orders-value", record("Order", "price", "Money"), references),
    ] {
        let json = json!({"schema": schema, "id": id, "subject": subject, "version": 1, "references": references});
        schemas.add(Definition::from_registry_json(&json.to_string()).unwrap());
    }
    let plan = schemas.by_id(3).unwrap().plan(MessageChoice::First).unwrap();
    assert_eq!(decode(plan, &[4], EXACT), Ok(json!({"price": {"cents": 2}})));
}

#[test]
fn a_guid_covers_metadata_and_rules() {
    let guid = |json: serde_json::Value| {
        let mut schemas = Schemas::default();
        let key = schemas.add(Definition::from_registry_json(&json.to_string()).unwrap());
        schemas.get(key).guid()
    };
    let rule = json!({"disabled": true, "name": "r", "kind": "CONDITION", "params": {"p": "q"}});
    let metadata = json!({"properties": {"owner": "me"}, "tags": {"a": ["PII"]}});
    assert_eq!(
        guid(json!({"schema": "s", "metadata": metadata, "ruleSet": {"domainRules": [rule]}})),
        guid(json!({"schema": "s\u{1}aPIIownerme\u{1}rCONDITIONpq\u{1}", "metadata": null}))
    );
    assert_eq!(guid(json!({"schema": "s", "md5": "AQEBAQEBAQEBAQEBAQEBAQ=="})).0, [1; 16]);
}
