//! Reads the JSON of an Avro schema.
//!
//! What does not affect the bytes, such as the spelling of names and the type of a default, is not
//! checked: registries hold such schemas, and their records must be readable.

use std::collections::{HashMap, HashSet};

use serde_json::Value as Json;

use super::logical::Logical;
use super::types::{Field, Kind, Named, Types};
use crate::limits::MAX_SCHEMA_DEPTH;
use crate::schema::SchemaError;
use crate::schema::dialects::without_comments;

type Parsing<T> = Result<T, SchemaError>;

/// Parses `text`. A name that it does not define is looked for in `others`, first to last.
pub fn parse(text: &str, others: &[&str]) -> Parsing<Types> {
    let json = read_json(text)?;
    let others: Vec<_> = others.iter().filter_map(|text| read_json(text).ok()).collect();
    let mut parser = Parser::default();
    for document in std::iter::once(&json).chain(&others) {
        parser.collect(document, "");
    }
    let root = parser.any(&json, "", 0)?;
    Ok(Types { root, all: parser.types.into() })
}

fn read_json(text: &str) -> Parsing<Json> {
    let parse = |text: &str| serde_json::from_str(text);
    parse(text).or_else(|_| parse(&without_comments(text))).map_err(SchemaError::invalid)
}

#[derive(Default)]
struct Parser<'a> {
    types: Vec<(Kind, Option<Logical>)>,
    /// Every definition in sight, with the namespace around it.
    available: HashMap<String, (&'a Json, String)>,
    defined: HashMap<String, (usize, &'a Json)>,
}

impl<'a> Parser<'a> {
    fn collect(&mut self, json: &'a Json, namespace: &str) {
        if let Json::Array(branches) = json {
            return branches.iter().for_each(|branch| self.collect(branch, namespace));
        }
        let is_named = matches!(json["type"].as_str(), Some("record" | "error" | "enum" | "fixed"));
        match full_name(json, namespace) {
            Ok(name) if is_named => {
                for field in json["fields"].as_array().into_iter().flatten() {
                    self.collect(&field["type"], namespace_of(&name));
                }
                self.available.entry(name).or_insert((json, namespace.into()));
            }
            _ => {
                let parts = ["type", "items", "values"].into_iter().filter_map(|key| json.get(key));
                parts.for_each(|part| self.collect(part, namespace));
            }
        }
    }

    fn push(&mut self, kind: Kind, json: &Json) -> usize {
        let logical = Logical::of(json, &kind);
        self.types.push((kind, logical));
        self.types.len() - 1
    }

    fn any(&mut self, json: &'a Json, namespace: &str, depth: usize) -> Parsing<usize> {
        if depth > MAX_SCHEMA_DEPTH {
            let why = format!("it nests deeper than the limit of {MAX_SCHEMA_DEPTH}");
            return Err(SchemaError::Invalid(why));
        }
        let keyword = match (json, json.get("type")) {
            (Json::String(name), _) => return self.by_name(name, json, namespace, depth),
            (Json::Array(branches), _) => return self.union(branches, namespace, depth),
            (_, Some(Json::String(keyword))) => keyword.as_str(),
            (_, Some(inner)) => return self.any(inner, namespace, depth + 1),
            _ => return Err(SchemaError::invalid("a type must be a name, a list, or have `type`")),
        };
        let kind = match keyword {
            "record" | "error" | "enum" | "fixed" => return self.define(json, namespace, depth),
            "array" => Kind::Array(self.any(member(json, "items", Some)?, namespace, depth + 1)?),
            "map" => Kind::Map(self.any(member(json, "values", Some)?, namespace, depth + 1)?),
            name => return self.by_name(name, json, namespace, depth),
        };
        Ok(self.push(kind, json))
    }

    fn by_name(
        &mut self,
        name: &str,
        json: &Json,
        namespace: &str,
        depth: usize,
    ) -> Parsing<usize> {
        let kind = match name {
            "null" => Kind::Null,
            "boolean" => Kind::Boolean,
            "int" => Kind::Int,
            "long" => Kind::Long,
            "float" => Kind::Float,
            "double" => Kind::Double,
            "bytes" => Kind::Bytes,
            "string" => Kind::String,
            _ => return self.look_up(name, namespace, depth),
        };
        Ok(self.push(kind, json))
    }

    /// Like Java, tries the enclosing namespace and then none.
    fn look_up(&mut self, name: &str, namespace: &str, depth: usize) -> Parsing<usize> {
        for candidate in [qualify(name, namespace), name.into()] {
            if let Some(&(index, _)) = self.defined.get(&candidate) {
                return Ok(index);
            }
            if let Some((json, namespace)) = self.available.get(&candidate).cloned() {
                return self.define(json, &namespace, depth);
            }
        }
        Err(SchemaError::MissingImport(qualify(name, namespace)))
    }

    fn union(&mut self, branches: &'a [Json], namespace: &str, depth: usize) -> Parsing<usize> {
        let branches = branches.iter().map(|branch| self.any(branch, namespace, depth + 1));
        let branches = branches.collect::<Parsing<Vec<_>>>()?;
        if branches.iter().any(|&branch| matches!(self.types[branch].0, Kind::Union(_))) {
            return Err(SchemaError::invalid("a union holds a union"));
        }
        Ok(self.push(Kind::Union(branches), &Json::Null))
    }

    fn define(&mut self, json: &'a Json, namespace: &str, depth: usize) -> Parsing<usize> {
        let full_name = full_name(json, namespace)?;
        match self.defined.get(&full_name) {
            Some(&(index, first)) if first == json => return Ok(index),
            Some(_) => return Err(SchemaError::Invalid(format!("`{full_name}` is defined twice"))),
            None => {}
        }
        // The place is taken first, so that the fields can refer to it.
        let index = self.push(Kind::Null, json);
        self.defined.insert(full_name.clone(), (index, json));
        let namespace = namespace_of(&full_name);
        let aliases = strings(&json["aliases"]).map(|alias| qualify(&alias, namespace)).collect();
        let named = Named { full_name: full_name.clone(), aliases };
        let kind = match json["type"].as_str() {
            Some("fixed") => {
                let size = member(json, "size", |size| usize::try_from(size.as_u64()?).ok())?;
                Kind::Fixed { named, size }
            }
            Some("enum") => {
                let symbols = member(json, "symbols", |symbols| {
                    symbols.as_array()?.iter().map(|symbol| Some(symbol.as_str()?.into())).collect()
                })?;
                Kind::Enum { named, symbols, default: json["default"].as_str().map(Into::into) }
            }
            _ => Kind::Record { named, fields: self.fields(json, namespace, depth)? },
        };
        let logical = Logical::of(json, &kind);
        self.types[index] = (kind, logical);
        Ok(index)
    }

    fn fields(&mut self, record: &'a Json, namespace: &str, depth: usize) -> Parsing<Vec<Field>> {
        let mut names = HashSet::new();
        let fields = member(record, "fields", Json::as_array)?.iter().map(|json| {
            let name = member(json, "name", Json::as_str)?;
            if !names.insert(name) {
                return Err(SchemaError::Invalid(format!("two fields are named `{name}`")));
            }
            Ok(Field {
                name: name.into(),
                key: crate::schema::Name::new(name),
                aliases: strings(&json["aliases"]).collect(),
                type_index: self.any(member(json, "type", Some)?, namespace, depth + 1)?,
                default: json.get("default").cloned(),
            })
        });
        fields.collect()
    }
}

fn member<'a, T>(json: &'a Json, key: &str, read: impl Fn(&'a Json) -> Option<T>) -> Parsing<T> {
    json.get(key).and_then(read).ok_or_else(|| {
        let owner = json["name"].as_str().or(json["type"].as_str()).unwrap_or("field");
        SchemaError::Invalid(format!("`{owner}` has no valid `{key}`"))
    })
}

fn strings(json: &Json) -> impl Iterator<Item = String> {
    json.as_array().into_iter().flatten().filter_map(Json::as_str).map(Into::into)
}

fn full_name(json: &Json, enclosing: &str) -> Parsing<String> {
    let namespace = json["namespace"].as_str().unwrap_or(enclosing);
    Ok(qualify(member(json, "name", Json::as_str)?, namespace))
}

fn qualify(name: &str, namespace: &str) -> String {
    if name.contains('.') || namespace.is_empty() {
        name.trim_start_matches('.').into()
    } else {
        format!("{namespace}.{name}")
    }
}

fn namespace_of(full_name: &str) -> &str {
    full_name.rsplit_once('.').map_or("", |(namespace, _)| namespace)
}
