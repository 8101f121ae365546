//! How a reader's Protobuf message differs from a writer's. The wire has only numbers and six wire
//! types, so most changes give no error.

use super::types::{Field, Kind, Shape, Types};
use super::wire::Wire;
use crate::schema::{Changes, Effect};

type Message<'a> = (&'a Types, usize);

pub fn compare((ours, writer): Message<'_>, (theirs, reader): Message<'_>, changes: &mut Changes) {
    if !changes.is_new(writer, reader) {
        return;
    }
    let (writer, reader) = (&ours.messages[writer], &theirs.messages[reader]);
    let read_names = || reader.record.fields.iter().map(|it| it.as_str());
    for (own, name) in writer.fields.iter().zip(&writer.record.fields) {
        let at_number = reader.index_of(own.number).map(|it| it as usize);
        let by_name = read_names().position(|it| it == name.as_str());
        changes.within(name.as_str(), |changes| {
            let written = Some(declared(ours, own));
            let Some(index) = at_number else {
                let moved = by_name.map(|it| declared(theirs, &reader.fields[it]));
                let effect = if moved.is_some() { Effect::Dropped } else { Effect::Ignored };
                return changes.note(written, moved, effect);
            };
            let (field, read_name) = (&reader.fields[index], reader.record.fields[index].as_str());
            let is_renamed = read_name != name.as_str();
            // A name that is still in use has not been replaced, so the number means another field.
            let is_swapped = is_renamed
                && (by_name.is_some()
                    || writer.record.fields.iter().any(|it| it.as_str() == read_name));
            let effect = match effect_of(own, field) {
                Effect::Read if is_swapped => Effect::Misread,
                effect => effect,
            };
            let expected = match is_renamed {
                true => format!("`{read_name}`, {}", declared(theirs, field)),
                false => declared(theirs, field),
            };
            if written.as_ref() != Some(&expected) || effect != Effect::Read {
                changes.note(written, Some(expected), effect);
            }
            match (own.kind, field.kind) {
                (Kind::Message(own), Kind::Message(field)) => {
                    compare((ours, own), (theirs, field), changes);
                }
                (Kind::Enum(own), Kind::Enum(field)) => {
                    compare_enums((ours, own), (theirs, field), changes);
                }
                _ => {}
            }
        });
    }
    for (field, name) in reader.fields.iter().zip(read_names()) {
        let is_written = writer.index_of(field.number).is_some()
            || !field.is_required && writer.record.fields.iter().any(|it| it.as_str() == name);
        if !is_written {
            let effect = if field.is_required { Effect::Fails } else { Effect::Default };
            changes.within(name, |it| it.note(None, Some(declared(theirs, field)), effect));
        }
    }
}

fn compare_enums((ours, own): Message<'_>, (theirs, read): Message<'_>, changes: &mut Changes) {
    let (own, read) = (&ours.enums[own], &theirs.enums[read]);
    for (number, name) in &own.values {
        let has = |number: Option<i32>| {
            let mut values = read.values.iter();
            values.any(|it| it.1.as_str() == name.as_str() && number.is_none_or(|own| own == it.0))
        };
        let effect = match read.name_of(*number) {
            _ if has(Some(*number)) => continue,
            Some(_) if has(None) => Effect::Misread,
            Some(_) => Effect::Read,
            None if has(None) => Effect::Dropped,
            None => Effect::Ignored,
        };
        let expected = read.name_of(*number).map(|it| format!("{} = {number}", it.as_str()));
        changes.note(Some(format!("{} = {number}", name.as_str())), expected, effect);
    }
}

fn effect_of(written: &Field, read: &Field) -> Effect {
    use Kind::*;
    let is_single = |field: &Field| field.shape == Shape::Single;
    // A repeated number is read whether it is packed or not.
    let as_packed = !is_single(read) && read.wire != Wire::Sized && read.wire != Wire::Group;
    let sent = if written.shape == Shape::Packed { Wire::Sized } else { written.wire };
    if sent != read.wire && !(sent == Wire::Sized && as_packed) {
        return if read.is_required { Effect::Fails } else { Effect::Dropped };
    }
    match (written.kind, read.kind) {
        _ if written.wire != read.wire || is_single(read) && !is_single(written) => Effect::Misread,
        (String { .. }, String { .. }) | (Message(_), Message(_)) | (Enum(_), Enum(_)) => {
            Effect::Read
        }
        (own, read) if own == read => Effect::Read,
        (Int32 | Uint32 | Enum(_), Int64) | (Uint32, Uint64) | (Sint32, Sint64) => Effect::Read,
        (Int32, Enum(_)) | (Enum(_), Int32) | (Bool, Int32 | Int64 | Uint32 | Uint64) => {
            Effect::Read
        }
        (String { .. } | Message(_), Bytes) => Effect::Read,
        _ => Effect::Misread,
    }
}

/// As a `.proto` file has it, with its number.
fn declared(types: &Types, field: &Field) -> String {
    let repeated =
        if matches!(field.shape, Shape::List | Shape::Packed) { "repeated " } else { "" };
    format!("{repeated}{} = {}", type_name(types, field), field.number)
}

fn type_name(types: &Types, field: &Field) -> String {
    match (field.kind, field.wire) {
        (Kind::Message(_), _) if matches!(field.shape, Shape::Map(_)) => "map".into(),
        (Kind::Message(index), _) => types.messages[index].record.name.as_str().into(),
        (Kind::Enum(index), _) => types.enums[index].full_name.clone(),
        (Kind::String { .. }, _) => "string".into(),
        (Kind::Uint32, Wire::Fixed32) => "fixed32".into(),
        (Kind::Uint64, Wire::Fixed64) => "fixed64".into(),
        (Kind::Int32, Wire::Fixed32) => "sfixed32".into(),
        (Kind::Int64, Wire::Fixed64) => "sfixed64".into(),
        (kind, _) => format!("{kind:?}").to_lowercase(),
    }
}
