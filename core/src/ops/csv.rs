//! Records as CSV (RFC 4180), in which no cell is a spreadsheet's formula.

use super::records::write_header;
use crate::finding::{Code, Finding};
use crate::message_spec::HIDDEN;
use crate::payload::{Cache, Decoding, Format, HIDDEN_FORMAT, Part, Payload, Reader};
use crate::record::control::ControlType;
use crate::record::{Batch, Records, Transaction};
use crate::scan::{Job, Scope};
use crate::schema::JsonSink;
use crate::source::Origin;
use crate::text::Clock;
use crate::text::csv::Csv;
use crate::text::json::Json;

/// Writes a line for each record. Run it with [`Decoding::read`], unless it is raw.
///
/// Text is written as it is, and any other decoded value as JSON. What does not decode is written
/// in base64, with the format `error`. The last column warns of a flaw that Java reads past.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RecordCsv {
    /// Whether keys, values and header values are all base64.
    pub raw: bool,
    /// How they are decoded otherwise, and whether secrets are shown.
    pub decoding: Decoding,
    /// Whether `api`, `api_version` and `client_id` follow; see [`Log::has_calls`](crate::log::Log::has_calls).
    pub with_calls: bool,
    /// Whether `transaction`, `control` and `refused` follow those, which tell data from the rest.
    pub with_marks: bool,
}

impl RecordCsv {
    /// The first line, which names the columns.
    pub fn header(&self) -> String {
        let calls = if self.with_calls { ",api,api_version,client_id" } else { "" };
        let marks = if self.with_marks { ",transaction,control,refused" } else { "" };
        format!(
            "topic,partition,offset,timestamp,key,key_format,key_schema_id,\
             value,value_format,value_schema_id,headers,error{calls}{marks},warning\r\n"
        )
    }
}

impl Job for RecordCsv {
    type Output = Vec<u8>;
    /// The JSON of one cell, and the schemas in use.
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

    fn hidden_secrets(&self, origin: &Origin, records: Records<'_>) -> Option<Finding> {
        self.raw.then(|| self.decoding.secrecy(Some(origin)).warning(records))?
    }

    fn needs_outcomes(&self) -> bool {
        self.with_marks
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

impl RecordCsv {
    /// Does what [`Job::visit`] does, and returns how many of the records did not decode.
    pub fn write(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (json, cache): &mut (Vec<u8>, Cache),
        out: &mut Vec<u8>,
    ) -> u64 {
        let mut faults = 0;
        let is_decoded = !self.raw && !batch.header.control;
        let mut reader = is_decoded.then(|| self.decoding.reader(cache, Some(origin)));
        let secrecy = self.raw.then(|| self.decoding.secrecy(Some(origin)));
        let (csv, mut clock) = (&mut Csv(out), Clock::default());
        for record in records.iter() {
            csv.optional_text(origin.topic.as_deref()).integer(batch.partition_of(origin, &record));
            csv.integer((!origin.lacks_offsets).then_some(record.offset));
            if record.timestamp != -1 {
                clock.write(csv.0, record.timestamp);
            }
            csv.0.push(b',');
            let key = write_payload(csv, reader.as_mut(), Payload::of(&record, Part::Key), json);
            let value = if secrecy.is_some_and(|it| it.hides(record.value)) {
                csv.text(HIDDEN).word(Some(HIDDEN_FORMAT)).word(None);
                Ok(None)
            } else {
                write_payload(csv, reader.as_mut(), Payload::of(&record, Part::Value), json)
            };
            json.clear();
            Json(json).array(record.headers, |json, header| write_header(json, header, self.raw));
            let error = value.err().or(key.err());
            csv.json(json).word(error.map(Code::name));
            if self.with_calls {
                let call = origin.call.as_deref();
                csv.word(call.map(|call| call.api)).integer(call.map(|call| call.api_version));
                csv.optional_text(call.and_then(|call| call.client_id.as_deref()));
            }
            if self.with_marks {
                let kind = || ControlType::of(record.key).unwrap_or(ControlType(-1)).name();
                csv.word(batch.transaction.map(Transaction::name));
                csv.optional_text(batch.header.control.then(kind)).word(origin.refusal());
            }
            let warning = value.ok().flatten().or(key.ok().flatten());
            csv.word(warning.map(Code::name)).end_line();
            faults += u64::from(error.is_some());
        }
        faults
    }
}

/// Writes the three cells of one part; without a reader, in base64. Returns its warning, or
/// else its fault.
fn write_payload(
    csv: &mut Csv<'_>,
    reader: Option<&mut Reader<'_>>,
    payload: Payload<'_>,
    json: &mut Vec<u8>,
) -> Result<Option<Code>, Code> {
    json.clear();
    let outcome = reader.map(|reader| reader.decode(payload, &mut JsonSink::new(json)));
    if let Some(Ok(outcome)) = outcome {
        csv.json(json).word(outcome.format.map(Format::name)).number(outcome.schema_id);
        return Ok(outcome.warning);
    }
    let cause = outcome.and_then(Result::err).map(|problem| problem.cause);
    let format = if cause.is_some() { "error" } else { Format::Base64.name() };
    Json(json).nullable(payload.bytes, Json::base64);
    csv.json(json).word(payload.bytes.map(|_| format)).word(None);
    cause.map_or(Ok(None), Err)
}
