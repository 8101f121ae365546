//! Types for the npm package.

use std::collections::BTreeMap;

use recordscope_core::text::Spelling;
use serde_json::{Value, json};

use crate::NOTICE;
use crate::schema::{
    Shape, Types, all_properties, description, properties, shapes, union, variants,
};

const REPORT_TYPES: &str = "\
/** Decoded data, as in JSON. An integer beyond 2^53 is a `bigint`. */
export type Value = null | boolean | number | bigint | string | Value[] | { [name: string]: Value };

/** A schema's number, or its UUID. */
export type SchemaId = number | bigint | string;

/** Names may repeat within a record. */
export type Header = [name: string, value: Uint8Array | null];

type HeaderList = Header[];
";

const OPTION_TYPES: &str = "\
/** A date, milliseconds since 1970, or text such as `2h ago`. */
export type Time = Date | number | bigint | string;

/** A string stands for its UTF-8 bytes. */
export type Bytes = Uint8Array | ArrayBuffer | string;

export type Headers = readonly (readonly [Bytes, Bytes | null])[] | ByName<Bytes | null>;

type ByName<T> = Readonly<Record<string, T>> | ReadonlyMap<string, T>;
type SchemaId = number | bigint | string;
type IdMap = ByName<SchemaId> | ReadonlyMap<SchemaId, SchemaId>;
type Settings = ByName<string | boolean>;
type WantedHeaders = string | readonly string[] | ByName<Bytes | true | null>;
type Names = string | readonly string[];
type Partitions = number | readonly number[];
";

/// The options of files, threads and tables, which JavaScript lacks.
const NATIVE_ONLY: [&str; 3] = ["HostOptions", "SchemaSources", "TableOptions"];

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Report,
    Option,
}

pub fn reports(types: &Types) -> String {
    let declarations = String::from_iter(types.iter().map(|it| Side::Report.declare(it)));
    let names = String::from_iter(types.keys().map(|name| format!("  {name}: {name};\n")));
    let table = types.iter().filter_map(|(name, schema)| {
        let fields = all_properties(schema, types).into_iter();
        let fields = fields.filter_map(|it| Some((it.name, bigint_holder(it.schema, types)?)));
        let fields = BTreeMap::from_iter(fields);
        (!fields.is_empty()).then(|| format!("  {name}: {},\n", json!(fields)))
    });
    format!(
        "// {NOTICE}\n\n{REPORT_TYPES}{declarations}\nexport interface Reports {{\n{names}}}\n\n\
         /** @internal For each type, the fields that are a `bigint` or hold one. */\n\
         export const BIGINTS: Record<string, Record<string, string>> = {{\n{}}};\n",
        String::from_iter(table)
    )
}

/// `bigint`, or the name of a type that holds one, also if `schema` is a list of those.
fn bigint_holder<'a>(schema: &'a Value, types: &'a Types) -> Option<&'a str> {
    shapes(schema).into_iter().find_map(|shape| match shape {
        Shape::Integer { is_long: true } => Some("bigint"),
        Shape::List(item) | Shape::Pair(item) => bigint_holder(item, types),
        Shape::Named(name) => {
            let fields = all_properties(&types[name], types);
            fields.iter().any(|it| bigint_holder(it.schema, types).is_some()).then_some(name)
        }
        _ => None,
    })
}

pub fn options(types: &Types) -> String {
    let shared = || types.iter().filter(|it| !NATIVE_ONLY.contains(&it.0.as_str()));
    let declarations = String::from_iter(shared().map(|it| Side::Option.declare(it)));
    let names = ["DecodeOptions", "EncodeOptions", "OpenOptions", "PayloadOptions"].map(|name| {
        let names = properties(&types[name]).map(|it| Spelling::JavaScript.name(it.name));
        format!("  {name}: {},\n", json!(Vec::from_iter(names)))
    });
    format!(
        "// {NOTICE}\n\n{OPTION_TYPES}{declarations}\n/** @internal */\n\
         export const OPTION_NAMES = {{\n{}}};\n",
        names.concat()
    )
}

impl Side {
    fn declare(self, (name, schema): (&String, &Value)) -> String {
        let comment = comment(schema, "");
        match schema.get("properties").is_some() && variants(schema).is_empty() {
            true => format!("\n{comment}export interface {name} {}\n", self.object(schema)),
            false => format!("\n{comment}export type {name} = {};\n", self.of(schema)),
        }
    }

    fn object(self, schema: &Value) -> String {
        let fields = properties(schema).map(|field| {
            let spelling = if self == Self::Option {
                Spelling::JavaScript.name(field.name)
            } else {
                field.name.into()
            };
            let mark = if field.is_required { "" } else { "?" };
            // An absent field is never null as well, unless its schema says so.
            let is_nullable = field.is_required || field.schema["x-nullable"] == true;
            let kinds = shapes(field.schema).into_iter();
            let kind = self.union(kinds.filter(|it| is_nullable || !matches!(it, Shape::Null)));
            format!("{}  {spelling}{mark}: {kind};\n", comment(field.schema, "  "))
        });
        let rest =
            schema.get("additionalProperties").map(|_| "  [field: string]: Value | undefined;\n");
        format!("{{\n{}{}}}", String::from_iter(fields), rest.unwrap_or_default())
    }

    fn of(self, schema: &Value) -> String {
        self.union(shapes(schema).into_iter())
    }

    fn union<'a>(self, shapes: impl Iterator<Item = Shape<'a>>) -> String {
        union(shapes.map(|shape| match (shape, self) {
            (Shape::Named(name) | Shape::Host(name), _) => name.into(),
            (Shape::Constant(value), _) => value.to_string(),
            (Shape::Null, _) => "null".into(),
            (Shape::Boolean, _) => "boolean".into(),
            (Shape::Text, _) => "string".into(),
            (Shape::Integer { is_long: true }, Self::Report) => "bigint".into(),
            (Shape::Integer { is_long: true }, Self::Option) => "number | bigint".into(),
            (Shape::Integer { .. } | Shape::Float, _) => "number".into(),
            (Shape::Pair(item), _) => format!("[{0}, {0}]", self.of(item)),
            (Shape::List(item), Self::Report) if shapes_in(item) > 1 => {
                format!("({})[]", self.of(item))
            }
            (Shape::List(item), Self::Report) => format!("{}[]", self.of(item)),
            (Shape::List(item), Self::Option) => format!("{0} | readonly {0}[]", self.of(item)),
            (Shape::Tuple(items), _) => {
                format!("[{}]", Vec::from_iter(items.iter().map(|it| self.of(it))).join(", "))
            }
            (Shape::Map(value), _) => format!("Record<string, {}>", self.of(value)),
            (Shape::Object(schema), _) if variants(schema).is_empty() => self.object(schema),
            (Shape::Object(schema), _) => {
                let others = union(variants(schema).iter().map(|it| self.of(it)));
                format!("{} & ({others})", self.object(schema))
            }
            (Shape::Any, _) => "Value".into(),
        }))
    }
}

fn shapes_in(schema: &Value) -> usize {
    shapes(schema).len()
}

fn comment(schema: &Value, indent: &str) -> String {
    description(schema).map_or(String::new(), |text| format!("{indent}/** {text} */\n"))
}
