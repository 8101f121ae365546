//! How a reader's JSON Schema differs from a writer's, in its properties and their types.

use serde_json::Value as Json;

use crate::schema::{Changes, Effect};

/// A part of a schema, with the whole that its `$ref`s point into.
type Part<'a> = (&'a Json, &'a Json);

pub fn compare(writer: Part<'_>, reader: Part<'_>, changes: &mut Changes) {
    let [own, read] = [writer, reader].map(|(part, whole)| {
        let pointer = part["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
        pointer.and_then(|it| whole.pointer(it)).unwrap_or(part)
    });
    if !changes.is_new(std::ptr::from_ref(own).addr(), std::ptr::from_ref(read).addr()) {
        return;
    }
    let (written, expected) = (types(own), types(read));
    if !written.is_empty() && !expected.is_empty() && written != expected {
        let is_read =
            |it: &&str| expected.contains(it) || *it == "integer" && expected.contains(&"number");
        let effect = if written.iter().all(is_read) { Effect::Read } else { Effect::Fails };
        return changes.note(name(own), name(read), effect);
    }
    if own["items"].is_object() && read["items"].is_object() {
        compare((&own["items"], writer.1), (&read["items"], reader.1), changes);
    }
    let requires = |it: &Json, field: &String| {
        it["required"].as_array().is_some_and(|all| all.iter().any(|it| it == field.as_str()))
    };
    for (field, part) in own["properties"].as_object().into_iter().flatten() {
        changes.within(field, |changes| match read["properties"].get(field) {
            Some(theirs) => {
                if requires(read, field) && !requires(own, field) {
                    changes.note(Some("optional".into()), Some("required".into()), Effect::Fails);
                }
                compare((part, writer.1), (theirs, reader.1), changes);
            }
            None if read["additionalProperties"] == false => {
                changes.note(name(part), None, Effect::Fails)
            }
            None => changes.note(name(part), None, Effect::Ignored),
        });
    }
    let added = read["properties"].as_object().into_iter().flatten();
    for (field, part) in added.filter(|(field, _)| own["properties"].get(field).is_none()) {
        let effect = if requires(read, field) { Effect::Fails } else { Effect::Default };
        changes.within(field, |it| it.note(None, name(part), effect));
    }
}

fn types(schema: &Json) -> Vec<&str> {
    let listed = schema["type"].as_array().into_iter().flatten().chain([&schema["type"]]);
    let mut names = Vec::from_iter(listed.filter_map(Json::as_str));
    names.sort_unstable();
    names
}

fn name(schema: &Json) -> Option<String> {
    Some(Some(types(schema).join(" or ")).filter(|it| !it.is_empty()).unwrap_or("present".into()))
}
