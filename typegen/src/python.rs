//! Types for the Python package.

use recordscope_core::text::Spelling;
use serde_json::Value;

use crate::NOTICE;
use crate::schema::{Shape, Types, all_properties, description, properties, shapes, union};

const REPORT_IMPORTS: &str = "\
from __future__ import annotations

from typing import Any, Literal

from ._answers import Answer, FindingBase, TransactionReportBase
from ._rows import Rows

SchemaId = int | str
HeaderList = list[tuple[str, bytes]]
";

const OPTION_IMPORTS: &str = "\
from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime
from os import PathLike
from typing import Any, Literal, TypedDict
from uuid import UUID

Time = datetime | int | str
Bytes = bytes | bytearray | memoryview | str
Path = str | PathLike[str]
SchemaId = int | str | UUID
IdMap = Mapping[Any, SchemaId]
Settings = Mapping[str, str | bool]
Headers = Iterable[tuple[Bytes, Bytes | None]] | Mapping[Any, Bytes | None]
WantedHeaders = str | Iterable[str] | Mapping[Any, Bytes | bool | None]
Names = str | Iterable[str]
Partitions = int | Iterable[int]
";

/// The names that Python's users know. One class stands for both kinds of explanation.
const RENAMED: [(&str, &str); 7] = [
    ("LogReport", "Report"),
    ("ConsumerGroup", "Group"),
    ("GroupsReport", "GroupReport"),
    ("CompatAnswer", "Verdict"),
    ("CompatMatrix", "Matrix"),
    ("Explained", "Explanation"),
    ("SchemaSources", "SchemaFiles"),
];

/// Python has `Record` and `Batch` of its own, and `Explained` has the fields of both its kinds.
const LEFT_OUT: [&str; 6] =
    ["DecodedRecord", "BatchLine", "BatchFields", "Explanation", "TopicExplanation", "Entries"];

/// The classes with methods, which `_answers.py` has.
const WITH_BASE: [&str; 2] = ["Finding", "TransactionReport"];

pub fn reports(types: &Types) -> String {
    let is_class = |(name, schema): &(&String, &Value)| {
        let is_object = schema.get("properties").is_some() || *name == "Explained";
        is_object && !LEFT_OUT.contains(&name.as_str())
    };
    let classes = types.iter().filter(is_class).map(|(name, schema)| {
        let fields = all_properties(schema, types);
        // The lists of a whole report are tables too.
        let list = if fields.iter().any(|it| it.name == "headline") { "Rows" } else { "list" };
        let writer = Writer { types, list };
        let mut body = String::from("    __slots__ = ()\n");
        let times = fields.iter().filter(|it| it.schema["x-unit"] == "epoch-ms");
        let times = String::from_iter(times.map(|it| format!("{:?},", it.name)));
        if !times.is_empty() {
            body += &format!("    _TIMES = ({times})\n");
        }
        let optional = fields.iter().filter(|it| !it.is_required);
        let optional = String::from_iter(optional.map(|it| format!("{:?},", it.name)));
        if !optional.is_empty() {
            body += &format!("    _OPTIONAL = ({optional})\n");
        }
        for (at, field) in fields.iter().enumerate() {
            // `from` is a keyword, and the others are methods of a dict. They are items only.
            let is_reserved = ["from", "items", "keys", "values"].contains(&field.name);
            if is_reserved || fields[..at].iter().any(|it| it.name == field.name) {
                continue;
            }
            let namesakes = fields.iter().filter(|it| it.name == field.name);
            let kind = writer.union(namesakes.flat_map(|it| shapes(it.schema)).collect());
            body += &format!("    {}: {kind}\n{}", field.name, docstring(field.schema));
        }
        let base = if WITH_BASE.contains(&name.as_str()) {
            format!("{name}Base")
        } else {
            "Answer".into()
        };
        format!("\n\nclass {}({base}):\n{}{body}", renamed(name), docstring(schema))
    });
    format!("# {NOTICE}\n\n{REPORT_IMPORTS}{}", String::from_iter(classes))
}

pub fn options(types: &Types) -> String {
    let writer = Writer { types, list: "Iterable" };
    let declarations = types.iter().map(|(name, schema)| {
        if schema.get("properties").is_none() {
            return format!("\n\n{name} = {}\n", writer.of(schema));
        }
        // `schemas` may be a `Schemas`, which is written by hand.
        let fields = properties(schema).filter(|it| it.name != "schemas").map(|field| {
            let kinds = shapes(field.schema).into_iter().chain([Shape::Null]);
            let name = Spelling::Python.name(field.name);
            format!("    {name}: {}\n{}", writer.union(kinds.collect()), docstring(field.schema))
        });
        let (name, docstring) = (renamed(name), docstring(schema));
        format!(
            "\n\nclass {name}(TypedDict, total=False):\n{docstring}{}",
            String::from_iter(fields)
        )
    });
    format!("# {NOTICE}\n\n{OPTION_IMPORTS}{}", String::from_iter(declarations))
}

struct Writer<'a> {
    types: &'a Types,
    /// The container of a list of objects.
    list: &'static str,
}

impl<'a> Writer<'a> {
    fn of(&self, schema: &'a Value) -> String {
        self.union(shapes(schema))
    }

    /// All constants become one `Literal`, which comes first, and `None` comes last.
    fn union(&self, mut waiting: Vec<Shape<'a>>) -> String {
        let (mut constants, mut kinds, mut is_nullable) = (Vec::new(), Vec::new(), false);
        while !waiting.is_empty() {
            match waiting.remove(0) {
                Shape::Null | Shape::Constant(Value::Null) => is_nullable = true,
                Shape::Constant(value) => constants.push(value.to_string()),
                Shape::Named("Entries") => kinds.push("Rows[Answer]".into()),
                Shape::Named(name) if self.types[name].get("properties").is_none() => {
                    waiting.extend(shapes(&self.types[name]));
                }
                other => kinds.push(self.name(other)),
            }
        }
        let literal = format!("Literal[{}]", union(constants).replace(" | ", ", "));
        let literal = (literal != "Literal[]").then_some(literal);
        union(literal.into_iter().chain(kinds).chain(is_nullable.then(|| "None".into())))
    }

    fn name(&self, shape: Shape<'a>) -> String {
        match shape {
            Shape::Named(name) | Shape::Host(name) => renamed(name).into(),
            Shape::Boolean => "bool".into(),
            Shape::Text => "str".into(),
            Shape::Float => "float".into(),
            Shape::Integer { .. } => "int".into(),
            Shape::List(item) if self.list == "Iterable" => {
                format!("{0} | Iterable[{0}]", self.of(item))
            }
            Shape::List(item) if !all_properties(item, self.types).is_empty() => {
                format!("{}[{}]", self.list, self.of(item))
            }
            Shape::List(item) | Shape::Pair(item) => format!("list[{}]", self.of(item)),
            Shape::Tuple(_) => "list[Any]".into(),
            Shape::Map(value) => format!("dict[str, {}]", self.of(value)),
            Shape::Object(_) => "dict[str, Any]".into(),
            Shape::Null | Shape::Constant(_) | Shape::Any => "Any".into(),
        }
    }
}

fn renamed(name: &str) -> &str {
    RENAMED.iter().find(|it| it.0 == name).map_or(name, |it| it.1)
}

fn docstring(schema: &Value) -> String {
    description(schema).map_or(String::new(), |text| {
        format!("    \"\"\"{}\"\"\"\n", text.replace('\\', "\\\\").replace('"', "'"))
    })
}
