//! Reads the JSON Schemas that schemars makes.

use serde_json::{Map, Value};

/// Schemas by the names of their types.
pub type Types = Map<String, Value>;

/// One field of an object.
#[derive(Clone, Copy)]
pub struct Property<'a> {
    pub name: &'a str,
    pub schema: &'a Value,
    pub is_required: bool,
}

/// What a schema allows, as far as a type in another language tells.
pub enum Shape<'a> {
    Named(&'a str),
    /// A type that each language writes in its own way.
    Host(&'a str),
    Constant(&'a Value),
    Null,
    Boolean,
    Text,
    Float,
    /// Whether it may be past 2^53, as offsets, timestamps and producer ids may.
    Integer {
        is_long: bool,
    },
    List(&'a Value),
    Tuple(&'a [Value]),
    Map(&'a Value),
    Object(&'a Value),
    Any,
}

/// The alternatives of a schema.
pub fn shapes(schema: &Value) -> Vec<Shape<'_>> {
    if let Some(host) = schema["x-host-type"].as_str() {
        return vec![Shape::Host(host)];
    } else if let Some(name) = reference(schema) {
        return vec![Shape::Named(name)];
    } else if let Some(constant) = schema.get("const") {
        return vec![Shape::Constant(constant)];
    } else if let Some(constants) = schema["enum"].as_array() {
        return constants.iter().map(Shape::Constant).collect();
    }
    let kinds = match &schema["type"] {
        Value::Array(kinds) => kinds.as_slice(),
        Value::Null if variants(schema).is_empty() => return vec![Shape::Any],
        Value::Null => return variants(schema).iter().flat_map(shapes).collect(),
        kind => std::slice::from_ref(kind),
    };
    let shape = |kind: &Value| match (kind.as_str(), schema["prefixItems"].as_array()) {
        (Some("null"), _) => Shape::Null,
        (Some("boolean"), _) => Shape::Boolean,
        (Some("string"), _) => Shape::Text,
        (Some("number"), _) => Shape::Float,
        (Some("integer"), _) => Shape::Integer { is_long: schema["format"] == "int64" },
        (Some("array"), Some(items)) => Shape::Tuple(items),
        (Some("array"), None) => Shape::List(&schema["items"]),
        _ if schema.get("properties").is_some() => Shape::Object(schema),
        _ => Shape::Map(&schema["additionalProperties"]),
    };
    kinds.iter().map(shape).collect()
}

pub fn reference(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix("#/$defs/")
}

pub fn variants(schema: &Value) -> &[Value] {
    schema["oneOf"].as_array().or(schema["anyOf"].as_array()).map_or(&[], Vec::as_slice)
}

/// The doc comment, on one line.
pub fn description(schema: &Value) -> Option<String> {
    Some(Vec::from_iter(schema["description"].as_str()?.split_whitespace()).join(" "))
}

/// The fields that an object itself declares.
pub fn properties(schema: &Value) -> impl Iterator<Item = Property<'_>> {
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    schema["properties"].as_object().into_iter().flatten().map(|(name, schema)| Property {
        name,
        schema,
        is_required: required.iter().any(|it| it == name),
    })
}

/// Those, and the fields of all its variants and items. A name may repeat.
pub fn all_properties<'a>(schema: &'a Value, types: &'a Types) -> Vec<Property<'a>> {
    let named = reference(schema).map(|name| &types[name]);
    let inner = variants(schema).iter().chain(named).chain(schema.get("items"));
    let inner = inner.flat_map(|it| all_properties(it, types));
    properties(schema).chain(inner).collect()
}

/// `items` without repeats, joined by `|`.
pub fn union(items: impl IntoIterator<Item = String>) -> String {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct.join(" | ")
}
