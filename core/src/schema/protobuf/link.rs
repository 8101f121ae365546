//! Gathers a schema and all that it imports into one pool of descriptors.

use prost_reflect::DescriptorPool;
use prost_reflect::prost::Message as _;
use prost_reflect::prost_types::field_descriptor_proto::Type;
use prost_reflect::prost_types::{
    DescriptorProto, FieldDescriptorProto, FileDescriptorProto, MessageOptions,
};

use super::builtin;
use super::tidy::tidy;
use crate::limits::MAX_SCHEMA_DEPTH;
use crate::schema::{Reference, Schema, SchemaError};

/// No import can have this name.
const ROOT: &str = "<schema>";

pub struct Linked {
    pub pool: DescriptorPool,
    /// The full name of each message of the schema's own file, and its indexes if it is counted.
    pub messages: Vec<(String, Option<Vec<u32>>)>,
}

pub fn link(schema: Schema<'_>) -> Result<Linked, SchemaError> {
    let (file, is_text) = read(schema.text())?;
    let mut linker = Linker {
        schema,
        references: schema.references(),
        pool: DescriptorPool::new(),
        importers: Vec::new(),
        missing: None,
    };
    let wrapped = wrapped_import(&file).and_then(|path| linker.given(path));
    let wrapped = wrapped.as_deref().map(read).transpose()?;
    let (own, is_text) = wrapped.as_ref().map_or((&file, is_text), |it| (&it.0, it.1));
    let mut messages = Vec::new();
    list_messages(own.package(), &own.message_type, &[], Some(&[]), is_text, &mut messages);
    linker.add(ROOT, file)?;
    if linker.pool.get_file_by_name("google/protobuf/any.proto").is_some() {
        // An `Any` may hold these without importing them. They fail only if already defined.
        for name in ["duration", "empty", "field_mask", "struct", "timestamp", "wrappers"] {
            let _ = linker.import(&format!("google/protobuf/{name}.proto"));
        }
    }
    Ok(Linked { pool: linker.pool, messages })
}

/// In a file that is nothing but one `import public`, the indexes count in the imported one.
fn wrapped_import(file: &FileDescriptorProto) -> Option<&str> {
    let &[index] = &file.public_dependency[..] else { return None };
    let is_empty = file.message_type.is_empty() && file.enum_type.is_empty();
    file.dependency.get(index as usize).filter(|_| is_empty).map(String::as_str)
}

/// Java counts the messages that the registered text declares. The ones that a compiler makes for
/// `map<>` and `group` are not among them.
fn list_messages(
    scope: &str,
    messages: &[DescriptorProto],
    fields: &[FieldDescriptorProto],
    path: Option<&[u32]>,
    is_text: bool,
    out: &mut Vec<(String, Option<Vec<u32>>)>,
) {
    let mut next_index = 0..;
    for message in messages {
        let is_its_group = |field: &FieldDescriptorProto| {
            field.r#type() == Type::Group && field.type_name() == message.name()
        };
        // Spelled out as an option, `map_entry` is still uninterpreted here.
        let is_made = message.options.as_ref().is_some_and(MessageOptions::map_entry)
            || fields.iter().any(is_its_group);
        let indexes = path.filter(|_| !(is_text && is_made));
        let indexes = indexes.and_then(|path| Some([path, &[next_index.next()?]].concat()));
        let name = format!("{scope}.{}", message.name()).trim_start_matches('.').to_owned();
        out.push((name.clone(), indexes.clone()));
        list_messages(
            &name,
            &message.nested_type,
            &message.field,
            indexes.as_deref(),
            is_text,
            out,
        );
    }
}

/// The descriptor, and whether it came from text. Text that defines anything is not base64.
fn read(text: &str) -> Result<(FileDescriptorProto, bool), SchemaError> {
    match base64_simd::STANDARD.decode_to_vec(text.trim()) {
        Ok(bytes) => {
            Ok((FileDescriptorProto::decode(&*bytes).map_err(SchemaError::invalid)?, false))
        }
        Err(_) => Ok((parse(text)?, true)),
    }
}

#[cfg(feature = "proto-text")]
fn parse(text: &str) -> Result<FileDescriptorProto, SchemaError> {
    use crate::schema::dialects::{edition_as_proto3, with_unsigned_words, without_option_lists};

    let plain = with_unsigned_words(&without_option_lists(text));
    let edition = edition_as_proto3(&plain);
    let text = edition.as_ref().unwrap_or(&plain);
    let mut file = protox_parse::parse(ROOT, text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or(text);
        SchemaError::Invalid(format!("{error}, on line {}", before.split('\n').count()))
    })?;
    if edition.is_some() {
        super::edition::apply_features(&mut file)?;
    }
    Ok(file)
}

#[cfg(not(feature = "proto-text"))]
fn parse(_: &str) -> Result<FileDescriptorProto, SchemaError> {
    Err(SchemaError::NotBuiltIn("proto-text"))
}

struct Linker<'a> {
    schema: Schema<'a>,
    references: Vec<(&'a Reference, Option<Schema<'a>>)>,
    pool: DescriptorPool,
    importers: Vec<String>,
    /// An import that was not found. Many only declare options, so it matters only if linking fails.
    missing: Option<String>,
}

impl Linker<'_> {
    fn add(&mut self, name: &str, mut file: FileDescriptorProto) -> Result<(), SchemaError> {
        if self.importers.len() > MAX_SCHEMA_DEPTH || self.importers.iter().any(|own| own == name) {
            return Err(SchemaError::Invalid(format!("the imports of `{name}` never end")));
        }
        self.importers.push(name.into());
        let mut found = Vec::new();
        for import in std::mem::take(&mut file.dependency) {
            if self.import(&import)? {
                found.push(import);
            }
        }
        self.importers.pop();
        tidy(&mut file);
        let file = FileDescriptorProto {
            name: Some(name.into()),
            // Registries accept types that are imported only indirectly.
            public_dependency: (0..found.len() as i32).collect(),
            dependency: found,
            weak_dependency: Vec::new(),
            service: Vec::new(),
            options: None,
            source_code_info: None,
            ..file
        };
        self.pool.add_file_descriptor_proto(file).map_err(|error| match self.missing.take() {
            Some(import) => SchemaError::MissingImport(import),
            None => SchemaError::invalid(error),
        })
    }

    /// Whether the file was found.
    fn import(&mut self, path: &str) -> Result<bool, SchemaError> {
        if self.pool.get_file_by_name(path).is_some() {
            return Ok(true);
        }
        let file = if let Some(known) = DescriptorPool::global().get_file_by_name(path) {
            known.file_descriptor_proto().clone()
        } else if let Some(text) = self.given(path).or_else(|| builtin::source(path)) {
            read(&text)?.0
        } else {
            self.missing.get_or_insert_with(|| path.into());
            return Ok(false);
        };
        self.add(path, file).map(|()| true)
    }

    fn given(&self, path: &str) -> Option<String> {
        let referenced = self.references.iter().find(|(reference, _)| reference.name == path);
        let schema = referenced.and_then(|(_, found)| *found);
        Some(schema.or_else(|| self.schema.neighbour(path))?.text().into())
    }
}
