//! Which types are generated: the output of each command, and each struct of options.

use recordscope_core::api::{self, Answer};
use recordscope_core::finding::Finding;
use recordscope_core::ops::{dump_log, epochs, groups, requests, shape};
use recordscope_core::table::TableOptions;
use recordscope_native::{ExportReport, HostOptions, SchemaSources};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use crate::NOTICE;
use crate::lines::{BatchFields, BatchLine, DecodedRecord, Field, Place};
use crate::schema::{Types, reference, variants};

/// The types of all output.
pub struct Reports {
    pub types: Types,
    /// What a line of each command's `--json` may be.
    commands: Vec<(&'static str, Vec<Value>)>,
}

pub fn reports() -> Reports {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut all = Collector { generator: settings.into_generator(), answers: Vec::new() };
    let finding = all.line::<Finding>();
    let converted = all.answer::<api::ConvertReport>();
    let (record, field) = (all.line::<DecodedRecord>(), all.line::<Field>());
    let (position, group) = (all.line::<groups::Position>(), all.line::<groups::Group>());
    let commands = vec![
        ("inspect", vec![all.answer::<api::Inspected>()]),
        ("records", vec![record, converted.clone(), finding.clone()]),
        ("count", vec![all.line::<api::CountedGroup>(), finding.clone()]),
        ("batches", vec![all.line::<BatchLine>(), finding.clone()]),
        ("bytes", vec![field, finding.clone()]),
        ("explain", vec![all.answer::<api::Explained>()]),
        ("requests", vec![all.line::<requests::Request>(), finding.clone()]),
        ("verify", vec![finding.clone()]),
        ("groups", vec![position, group, all.line::<groups::Event>(), finding.clone()]),
        ("offsets", vec![all.answer::<api::OffsetsReport>()]),
        ("epochs", vec![all.line::<epochs::Epoch>(), finding]),
        ("transactions", vec![all.answer::<api::TransactionReport>()]),
        ("diff", vec![all.answer::<api::DiffReport>(), all.answer::<api::ContentDiffReport>()]),
        ("audit", vec![all.answer::<api::AuditReport>()]),
        ("compat", vec![all.answer::<api::CompatReport>()]),
        ("convert", vec![converted]),
        ("reframe", vec![all.answer::<api::ReframeReport>()]),
        ("salvage", vec![all.answer::<api::SalvageReport>()]),
        ("pull", vec![all.answer::<api::PullReport>()]),
        ("build", vec![all.answer::<api::BuildReport>()]),
        ("export", vec![all.answer::<ExportReport>()]),
    ];
    // Only the libraries return these.
    all.answer::<api::VerifyReport>();
    all.answer::<api::CountReport>();
    all.answer::<api::GroupsReport>();
    all.answer::<api::EpochReport>();
    all.line::<api::Identity>();
    all.line::<api::Verdict>();
    all.line::<recordscope_core::payload::SchemaInfo>();
    all.line::<shape::Shape>();
    all.line::<shape::Block>();
    all.line::<dump_log::Printed>();
    all.line::<Place>();
    all.line::<BatchFields>();
    Reports { types: all.finish(), commands }
}

impl Reports {
    /// One JSON Schema, with a definition for each command.
    pub fn published(&self) -> Value {
        let commands = self.commands.iter().map(|(name, lines)| {
            let description = format!("A line of `recordscope {name} --json`.");
            (name.to_string(), json!({"description": description, "anyOf": lines}))
        });
        let any = self.commands.iter().map(|(name, _)| json!({"$ref": format!("#/$defs/{name}")}));
        json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "$comment": NOTICE,
            "title": "A line of recordscope's --json",
            "anyOf": Vec::from_iter(any),
            "$defs": Types::from_iter(commands.chain(self.types.clone())),
        })
    }
}

pub fn options() -> Types {
    let generator = SchemaSettings::draft2020_12().for_deserialize().into_generator();
    let mut all = Collector { generator, answers: Vec::new() };
    macro_rules! add {
        ($($options:ty),*) => { $(all.line::<$options>();)* };
    }
    add!(api::OpenOptions, api::DecodeOptions, api::PayloadOptions, HostOptions, SchemaSources);
    add!(api::Filter, api::View, api::Place, api::BytesOptions, api::CsvOptions, TableOptions);
    add!(api::ConvertOptions, api::CutOptions, api::ReframeOptions, api::SalvageOptions);
    add!(api::BuildOptions, api::CompatOptions, api::DumpOptions, api::GroupsOptions);
    add!(api::VerifyOptions, api::EpochsOptions, api::OffsetsOptions, api::RequestOptions);
    add!(api::CountOptions, api::ColumnOptions, api::EncodeOptions, api::InspectOptions);
    add!(api::AuditOptions, api::ContentDiffOptions);
    all.finish()
}

struct Collector {
    generator: SchemaGenerator,
    answers: Vec<Value>,
}

impl Collector {
    fn line<T: JsonSchema>(&mut self) -> Value {
        self.generator.subschema_for::<T>().into()
    }

    /// A report that is printed with its headline.
    fn answer<T: JsonSchema + Answer>(&mut self) -> Value {
        let line = self.line::<T>();
        self.answers.push(line.clone());
        line
    }

    fn finish(mut self) -> Types {
        let text = Value::from(self.generator.take_definitions(true)).to_string();
        // schemars names each instance of a generic type by its argument.
        let text = text.replace("Busiest_string", "BusiestKey");
        let text = text.replace("Busiest_int64", "BusiestProducer");
        let mut types: Types = serde_json::from_str(&text).expect("it was just written");
        while let Some(answer) = self.answers.pop() {
            let report = &mut types[reference(&answer).expect("a report has a name")];
            if report.get("properties").is_none() {
                self.answers.extend(variants(report).iter().cloned());
                continue;
            }
            report["properties"]["headline"] = json!({"$ref": "#/$defs/Headline"});
            report["required"].as_array_mut().expect("it has findings").push("headline".into());
        }
        for name in types.keys() {
            assert!(!name.ends_with(char::is_numeric), "{name}: give one a `schemars(rename)`");
        }
        types.sort_keys();
        types
    }
}
