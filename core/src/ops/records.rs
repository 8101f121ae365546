//! The records of an input: as JSON lines, or as values that outlive the scan.

use std::ops::Range;

use super::bytes::FieldPath;
use crate::finding::{Code, Finding};
use crate::message_spec::HIDDEN;
use crate::payload::{
    Cache, Decoding, Format, HIDDEN_FORMAT, Outcome, Part, Payload, Problem, Reader, SchemaId,
    decode_header,
};
use crate::record::control::{self, ControlType};
use crate::record::{Batch, BatchHeader, Header, Record, Records, Transaction};
pub use crate::scan::collect::CollectRecords;
use crate::scan::{Job, Scope};
use crate::schema::{self, JsonSink, Sink};
use crate::source::Origin;
use crate::text::json::Json;
use crate::text::{json_line, preview};
use crate::wire::{Cursor, Observer, Value};

/// Writes the lines of `records --json`. Run it with [`Decoding::read`], unless it is raw.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RecordLines {
    /// Whether keys, values and header values are all base64.
    pub raw: bool,
    /// How they are decoded otherwise, and whether secrets are shown.
    pub decoding: Decoding,
}

impl Job for RecordLines {
    type Output = Vec<u8>;
    /// The start of a line, which is the same for a partition, and the schemas in use.
    type Scratch = (Vec<u8>, Cache);

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn takes_merged_batches(&self) -> bool {
        true
    }

    fn takes_mixed_partitions(&self) -> bool {
        true
    }

    fn needs_outcomes(&self) -> bool {
        true
    }

    fn hidden_secrets(&self, origin: &Origin, records: Records<'_>) -> Option<Finding> {
        self.raw.then(|| self.decoding.secrecy(Some(origin)).warning(records))?
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        scratch: &mut Self::Scratch,
        out: &mut Vec<u8>,
    ) {
        self.write(origin, batch, records, scratch, out);
    }
}

impl RecordLines {
    /// Does what [`Job::visit`] does, and returns how many of the records did not decode.
    pub fn write(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (start, cache): &mut (Vec<u8>, Cache),
        out: &mut Vec<u8>,
    ) -> u64 {
        let mut faults = 0;
        start.clear();
        Json(start).raw("{\"topic\":").nullable(origin.topic.as_deref(), Json::string);
        let (topic_size, mut started) = (start.len(), None);
        let is_decoded = !self.raw && !batch.header.control;
        let mut reader = is_decoded.then(|| self.decoding.reader(cache, Some(origin)));
        let secrecy = self.raw.then(|| self.decoding.secrecy(Some(origin)));
        for record in records.iter() {
            let partition = batch.partition_of(origin, &record);
            if started.replace(partition) != Some(partition) {
                start.truncate(topic_size);
                Json(start).raw(",\"partition\":").nullable(partition, Json::integer);
                write_call(&mut Json(start), origin);
                if origin.call.is_some() {
                    Json(start).raw(",\"refused\":").nullable(origin.refusal(), Json::string);
                }
                Json(start).raw(",\"offset\":");
            }
            out.extend_from_slice(start);
            let json = &mut Json(out);
            json.nullable((!origin.lacks_offsets).then_some(record.offset), Json::integer)
                .raw(",\"timestamp\":")
                .integer(record.timestamp);
            json.raw(",\"magic\":").integer(batch.header.magic);
            let key = write_payload(json, reader.as_mut(), Payload::of(&record, Part::Key));
            let value = if secrecy.is_some_and(|it| it.hides(record.value)) {
                json.raw(",\"value\":").string(HIDDEN);
                json.raw(",\"value_format\":")
                    .string(HIDDEN_FORMAT)
                    .raw(",\"value_schema_id\":null");
                Ok(None)
            } else {
                write_payload(json, reader.as_mut(), Payload::of(&record, Part::Value))
            };
            json.raw(",\"headers\":")
                .array(record.headers.clone(), |json, header| write_header(json, header, self.raw));
            if let (Ok(key), Ok(value), false) = (key, value, self.raw)
                && looks_raw(&record, [key, value])
            {
                json.raw(",\"header_format\":\"text\"");
            }
            if batch.header.control {
                write_control(json, &batch.header, &record);
            }
            json.raw(",\"transaction\":")
                .nullable(batch.transaction.map(Transaction::name), Json::string);
            let fault = value.and(key).err();
            json.raw(",\"error\":").nullable(fault.map(Code::name), Json::string).raw("}\n");
            faults += u64::from(fault.is_some());
        }
        faults
    }
}

/// Gives `sink` the key, the value and the headers of a line that has only the usual fields, and
/// returns what the first two are. Each header is its name, its value and the name of any object
/// around that, all in one list.
///
/// `None` if the line has more fields or an error. What `sink` has got is then of no use.
pub fn emit_usual_line(
    (origin, batch, record): (&Origin, &Batch<'_>, &Record<'_>),
    reader: &mut Reader<'_>,
    sink: &mut impl Sink,
) -> Option<[Outcome; 2]> {
    use schema::Value::{Null, Text};
    (origin.call.is_none() && !batch.header.control).then_some(())?;
    let mut emit_part = |part| {
        let payload = Payload::of(record, part);
        let outcome = reader.decode(payload, sink).ok()?;
        let has_outline =
            outcome.format == Some(Format::Base64) && reader.outline(payload).is_some();
        (!has_outline && !outcome.has_unknown_fields && outcome.warning.is_none())
            .then_some(outcome)
    };
    let outcomes = [emit_part(Part::Key)?, emit_part(Part::Value)?];
    sink.begin_list();
    for header in record.headers.clone() {
        sink.value(Text(&String::from_utf8_lossy(header.name)), 0..0);
        let wrapper = header_wrapper(decode_header(header, sink));
        sink.value(wrapper.map_or(Null, Text), 0..0);
    }
    sink.end_list();
    (!looks_raw(record, outcomes.map(|it| it.format))).then_some(outcomes)
}

/// Whether nothing else on its line would tell `build` that its headers are not base64.
fn looks_raw(record: &Record<'_>, formats: [Option<Format>; 2]) -> bool {
    record.headers.len() > 0 && formats.iter().all(|it| matches!(it, None | Some(Format::Base64)))
}

/// A header has no format field to tell these from text, so they stand in an object.
fn header_wrapper(format: Option<Format>) -> Option<&'static str> {
    use Format::{Amqp, Base64, Cbor, MessagePack};
    format.filter(|it| matches!(it, Base64 | MessagePack | Cbor | Amqp)).map(Format::name)
}

/// Writes the fields that say which call carried some records, each after a comma.
pub(super) fn write_call(json: &mut Json<'_>, origin: &Origin) {
    let Some(call) = &origin.call else { return };
    json.raw(",\"topic_id\":").nullable(call.topic_id.as_deref(), Json::string);
    json.raw(",\"api\":").string(call.api).raw(",\"api_version\":").integer(call.api_version);
    json.raw(",\"client_id\":").nullable(call.client_id.as_deref(), Json::string);
    json.raw(",\"correlation_id\":").nullable(call.correlation_id, Json::integer);
    if let Some(frame) = call.frame {
        json.raw(",\"connection\":").nullable(call.connection.as_deref(), Json::string);
        json.raw(",\"frame\":").integer(frame).raw(",\"time\":").nullable(call.time, Json::integer);
    }
}

pub(super) fn write_header(json: &mut Json<'_>, header: Header<'_>, is_raw: bool) {
    json.raw("[").lossy_string(header.name).raw(",");
    if is_raw {
        json.nullable(header.value, Json::base64).raw("]");
        return;
    }
    let start = json.0.len();
    if let Some(name) = header_wrapper(decode_header(header, &mut JsonSink::new(json.0))) {
        json.0.splice(start..start, format!("{{\"{name}\":").into_bytes());
        json.raw("}");
    }
    json.raw("]");
}

/// Writes the fields of one part; without a reader, in base64. Returns the format or the fault.
#[inline(always)]
fn write_payload(
    json: &mut Json<'_>,
    reader: Option<&mut Reader<'_>>,
    payload: Payload<'_>,
) -> Result<Option<Format>, Code> {
    let [value, format, schema_id] = match payload.part {
        Part::Key => [",\"key\":", ",\"key_format\":", ",\"key_schema_id\":"],
        Part::Value => [",\"value\":", ",\"value_format\":", ",\"value_schema_id\":"],
    };
    json.raw(value);
    let Some(reader) = reader else {
        json.nullable(payload.bytes, Json::base64).raw(format);
        json.raw(if payload.bytes.is_some() { "\"base64\"" } else { "null" })
            .raw(schema_id)
            .raw("null");
        return Ok(payload.bytes.map(|_| Format::Base64));
    };
    let outcome = reader.decode(payload, &mut JsonSink::new(json.0)).map_err(|problem| {
        json.raw("null").raw(format).raw("\"error\"").raw(schema_id).raw("null");
        write_problem(json, payload, &problem);
        problem.cause
    })?;
    json.raw(format).nullable(outcome.format, |json, it| json.raw("\"").raw(it.name()).raw("\""));
    json.raw(schema_id).nullable(outcome.schema_id, |json, id| match id {
        SchemaId::Number(number) => json.integer(number),
        SchemaId::Guid(guid) => json.string(&guid.to_string()),
    });
    if outcome.format == Some(Format::Base64)
        && let Some(outline) = reader.outline(payload)
    {
        json.raw(",\"")
            .raw(payload.part.name())
            .raw("_outline\":")
            .raw(json_line(&outline).trim_end());
    }
    if let Some(fields) =
        outcome.has_unknown_fields.then(|| reader.unknown_fields(payload)).flatten()
    {
        json.raw(",\"").raw(payload.part.name()).raw("_unknown_fields\":").raw(&fields);
    }
    if let Some(warning) = outcome.warning {
        json.raw(",\"").raw(payload.part.name()).raw("_warning\":").string(warning.name());
    }
    Ok(outcome.format)
}

#[cold]
fn write_problem(json: &mut Json<'_>, payload: Payload<'_>, problem: &Problem) {
    json.raw(",\"")
        .raw(payload.part.name())
        .raw("_problem\":{\"cause\":")
        .string(problem.cause.name());
    json.raw(if problem.is_readers { ",\"blame\":\"reader\"" } else { "" });
    json.raw(",\"message\":").string(&problem.message);
    json.raw(",\"value\":").nullable(problem.value.as_deref(), Json::document);
    json.raw(",\"base64\":").nullable(payload.bytes, Json::base64).raw("}");
}

fn write_control(json: &mut Json<'_>, batch: &BatchHeader, record: &Record<'_>) {
    let control = Control::of(record);
    json.raw(",\"control\":{\"type\":").string(control.kind);
    json.raw(",\"producer_id\":")
        .integer(batch.producer_id)
        .raw(",\"producer_epoch\":")
        .integer(batch.producer_epoch);
    for (path, value) in &control.fields {
        json.raw(",").string(path).raw(":").document(&value.to_string());
    }
    json.raw("}");
}

/// What a control record says.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Control {
    /// `commit`, `abort`, `leader_change` and so on, or `unknown`.
    pub kind: &'static str,
    /// The fields of its value by path, such as `voters[0].voter_id`; none if its layout is unknown.
    pub fields: Vec<(String, serde_json::Value)>,
}

impl Control {
    /// Reads a record of a control batch.
    pub fn of(record: &Record<'_>) -> Self {
        let kind = ControlType::of(record.key).unwrap_or(ControlType(-1));
        let mut listener = ControlFields::default();
        if let Some(value) = record.value.filter(|value| kind.describes(value)) {
            let _ = control::read_value(&mut Cursor::new(value, 0, &mut listener), kind);
        }
        Self { kind: kind.name(), fields: listener.fields }
    }
}

#[derive(Default)]
struct ControlFields {
    path: FieldPath,
    fields: Vec<(String, serde_json::Value)>,
}

impl Observer for ControlFields {
    fn field(&mut self, name: &'static str, _: Range<usize>, value: Value<'_>) {
        if name != "version" && !name.ends_with("_count") && !name.ends_with("_length") {
            let value = match value {
                Value::Integer(number) => number.into(),
                Value::Bytes(bytes) => preview(bytes, usize::MAX).into(),
            };
            self.fields.push((self.path.join(name), value));
        }
    }

    fn enter(&mut self, list: &'static str, index: usize) {
        self.path.enter(list, index);
    }

    fn leave(&mut self) {
        self.path.leave();
    }
}
