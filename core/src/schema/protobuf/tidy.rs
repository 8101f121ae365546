//! Makes a file that a registry accepts into one that `prost-reflect` does, with the same bytes.

use std::collections::HashSet;

use prost_reflect::prost_types::{
    DescriptorProto, EnumDescriptorProto, EnumOptions, FieldDescriptorProto, FieldOptions,
    FileDescriptorProto, MessageOptions, UninterpretedOption,
};

/// No name has this, so what follows it is ours.
const TWIN_MARK: char = '#';

pub fn tidy(file: &mut FileDescriptorProto) {
    let is_proto3 = file.syntax() == "proto3";
    tidy_scope(&mut file.message_type, &mut file.enum_type, &mut file.extension, is_proto3);
}

/// The name that the schema gave a field.
pub fn declared_name(name: &str) -> &str {
    name.split(TWIN_MARK).next().unwrap_or(name)
}

/// The library refuses names that differ only in case and underscores, as protoc once did.
fn rename_twins(fields: &mut [FieldDescriptorProto]) {
    // A name that comes twice is left for the library to refuse.
    if HashSet::<&str>::from_iter(fields.iter().map(|field| field.name())).len() < fields.len() {
        return;
    }
    let mut folded = HashSet::new();
    for field in fields {
        let name = field.name().to_owned();
        if !folded.insert(name.to_lowercase().replace('_', "")) {
            field.name = Some(format!("{name}{TWIN_MARK}{}", field.number()));
            field.json_name = None;
        }
    }
}

/// Keeps only the options that affect the bytes, so that custom ones need no definition.
fn tidy_scope(
    messages: &mut [DescriptorProto],
    enums: &mut [EnumDescriptorProto],
    extensions: &mut Vec<FieldDescriptorProto>,
    is_proto3: bool,
) {
    extensions.retain(|field| !field.extendee().contains("google.protobuf."));
    extensions.iter_mut().for_each(strip_field_options);
    for definition in enums {
        definition.options = Some(EnumOptions { allow_alias: Some(true), ..Default::default() });
        definition.value.iter_mut().for_each(|value| value.options = None);
        // A registry that normalises sorts the values, which puts negative ones first.
        let zero = definition.value.iter().position(|value| value.number() == 0);
        if let Some(zero) = zero.filter(|_| is_proto3) {
            definition.value[..=zero].rotate_right(1);
        }
    }
    for message in messages {
        let has_key_and_value = message.field.iter().map(|field| field.number()).eq([1, 2]);
        let map_entry = message.options.take().filter(|_| has_key_and_value);
        let map_entry = map_entry
            .and_then(|own| own.map_entry.or(flag(&own.uninterpreted_option, "map_entry")));
        message.options = Some(MessageOptions { map_entry, ..Default::default() });
        message.field.iter_mut().for_each(strip_field_options);
        message.oneof_decl.iter_mut().for_each(|oneof| oneof.options = None);
        message.extension_range.iter_mut().for_each(|range| range.options = None);
        rename_twins(&mut message.field);
        tidy_scope(
            &mut message.nested_type,
            &mut message.enum_type,
            &mut message.extension,
            is_proto3,
        );
    }
}

fn strip_field_options(field: &mut FieldDescriptorProto) {
    let options = field.options.take().unwrap_or_default();
    let packed = options.packed.or(flag(&options.uninterpreted_option, "packed"));
    field.options = packed.map(|_| FieldOptions { packed, ..Default::default() });
}

fn flag(options: &[UninterpretedOption], name: &str) -> Option<bool> {
    let is_it = |option: &&UninterpretedOption| matches!(&option.name[..], [part] if part.name_part == name && !part.is_extension);
    Some(options.iter().find(is_it)?.identifier_value() == "true")
}
