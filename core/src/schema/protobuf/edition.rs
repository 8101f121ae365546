//! Gives a file of the edition 2023, which was parsed as proto3, the meaning of its features.

use prost_reflect::prost_types::field_descriptor_proto::Label;
use prost_reflect::prost_types::{
    DescriptorProto, FileDescriptorProto, OneofDescriptorProto, UninterpretedOption,
};

use crate::schema::SchemaError;

#[derive(Clone, Copy)]
struct Features {
    has_presence: bool,
    is_packed: bool,
}

impl Features {
    /// What proto3 cannot express is refused, since it would be read wrongly.
    fn with(mut self, options: &[UninterpretedOption]) -> Result<Self, SchemaError> {
        for option in options {
            let [first, rest @ ..] = &option.name[..] else { continue };
            let is_of_a_language = rest.first().is_some_and(|part| part.is_extension);
            if first.is_extension || first.name_part != "features" || is_of_a_language {
                continue;
            }
            match (rest.first().map_or("", |part| &*part.name_part), option.identifier_value()) {
                ("field_presence", value @ ("EXPLICIT" | "IMPLICIT")) => {
                    self.has_presence = value == "EXPLICIT"
                }
                ("repeated_field_encoding", value) => self.is_packed = value == "PACKED",
                ("message_encoding", "LENGTH_PREFIXED")
                | ("utf8_validation", "VERIFY")
                | ("enum_type" | "json_format", _) => {}
                (name, value) => {
                    let why = format!("recordscope does not read `features.{name} = {value}`");
                    return Err(SchemaError::Invalid(why));
                }
            }
        }
        Ok(self)
    }
}

pub fn apply_features(file: &mut FileDescriptorProto) -> Result<(), SchemaError> {
    let options = file.options.take().unwrap_or_default().uninterpreted_option;
    let features = Features { has_presence: true, is_packed: true }.with(&options)?;
    file.message_type.iter_mut().try_for_each(|message| apply_to(message, features))
}

fn apply_to(message: &mut DescriptorProto, of_file: Features) -> Result<(), SchemaError> {
    if message.options.as_ref().is_some_and(|options| options.map_entry()) {
        return Ok(());
    }
    for field in &mut message.field {
        let is_repeated = field.label() == Label::Repeated;
        let options = field.options.get_or_insert_default();
        let features = of_file.with(&options.uninterpreted_option)?;
        if is_repeated && !features.is_packed {
            options.packed = Some(false);
        } else if !is_repeated && features.has_presence && field.oneof_index.is_none() {
            // This is how proto3 spells `optional`.
            field.proto3_optional = Some(true);
            field.oneof_index = Some(message.oneof_decl.len() as i32);
            let name = Some(format!("_{}_presence", field.name()));
            message.oneof_decl.push(OneofDescriptorProto { name, options: None });
        }
    }
    message.nested_type.iter_mut().try_for_each(|nested| apply_to(nested, of_file))
}
