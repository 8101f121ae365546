//! The shape that a JSON Schema declares. What it leaves open is left to the data.

use serde_json::Value as Json;

use super::infer::OBJECT_NAME;
use crate::schema::shape::{Conflict, Form, Shape, Unfolding};

/// The shape of `schema`, which is a part of `root`.
pub fn of(schema: &Json, root: &Json, unfolding: &mut Unfolding) -> Shape {
    unfolding.of(std::ptr::from_ref(schema).addr(), |unfolding| {
        let mut shape = Shape::default();
        let names = match &schema["type"] {
            Json::Array(names) => names.iter().filter_map(Json::as_str).collect(),
            Json::Null if schema["properties"].is_object() => vec!["object"],
            name => Vec::from_iter(name.as_str()),
        };
        for name in names {
            let form = of_type(name, schema, root, unfolding);
            shape.merge(Shape(Vec::from_iter(form)), Conflict::Json);
        }
        let target = schema["$ref"].as_str().and_then(|it| root.pointer(it.strip_prefix('#')?));
        let choices = ["allOf", "anyOf", "oneOf"].map(|keyword| schema[keyword].as_array());
        for part in target.into_iter().chain(choices.into_iter().flatten().flatten()) {
            shape.merge(of(part, root, unfolding), Conflict::Json);
        }
        shape
    })
}

fn of_type(name: &str, schema: &Json, root: &Json, unfolding: &mut Unfolding) -> Option<Form> {
    let mut part = |part: &Json| match part.is_object() {
        true => of(part, root, unfolding),
        false => Shape::default(),
    };
    Some(match name {
        "boolean" => Form::Boolean,
        "integer" => Form::Int53,
        "number" => Form::Double,
        "string" => Form::Text,
        "array" => Form::List(part(&schema["items"])),
        "object" => match (schema["properties"].as_object(), &schema["additionalProperties"]) {
            (None, values) if values.is_object() => Form::map_of(part(values)),
            (properties, _) => {
                let fields = properties.into_iter().flatten();
                let fields = fields.map(|(name, property)| (name.clone(), part(property)));
                Form::Record { names: vec![OBJECT_NAME.into()], fields: fields.collect() }
            }
        },
        _ => return None,
    })
}
