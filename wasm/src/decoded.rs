//! Decoded records and lone values, on tapes.

use std::cell::RefCell;

use js_sys::{Array, Float64Array, Uint8Array};
use recordscope_core::api::{self, Decoded, Error};
use recordscope_core::ops::records::{RecordLines, emit_usual_line};
use recordscope_core::payload::{Cache, Decoding, Outcome, Part, Payload, SchemaId};
use recordscope_core::record::{Batch, Records};
use recordscope_core::scan::{Job, Scope};
use recordscope_core::schema::{Sink, Value};
use recordscope_core::source::Origin;
use wasm_bindgen::prelude::*;

use crate::errors::JsResult;
use crate::input::Input;
use crate::options::parse;
use crate::scan::Scan;
use crate::schemas::SchemaSet;
use crate::tape::Tape;

thread_local! {
    /// The tape of the last lone value, which JavaScript reads before its next call.
    static LONE: RefCell<Tape> = RefCell::default();
}

/// A unit's text becomes a string in one call, which costs as much as decoding a small record.
/// Each of its slices keeps all of it alive.
const UNIT_SIZE: usize = 2 << 10;

/// Each item of a unit is `false` and lines as text, or `true` and a usual line: its key, value,
/// headers, offset and timestamp, and then its other fields or, if those are as before, `null`.
struct RecordTapes(RecordLines);

impl Job for RecordTapes {
    type Output = Tape;
    type Scratch = <RecordLines as Job>::Scratch;

    fn scope(&self) -> Scope {
        self.0.scope()
    }

    fn takes_merged_batches(&self) -> bool {
        true
    }

    fn needs_outcomes(&self) -> bool {
        self.0.needs_outcomes()
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        scratch: &mut Self::Scratch,
        tape: &mut Tape,
    ) {
        let mut reader = self.0.decoding.reader(&mut scratch.1, Some(origin));
        let (mut next, mut is_usual, mut before) = (0, true, None);
        while is_usual && next < records.len() {
            let end = tape.bytes.len() + UNIT_SIZE;
            tape.unit(|tape| {
                while let Some(record) =
                    records.get(next).filter(|_| is_usual && tape.bytes.len() < end)
                {
                    is_usual = tape.attempt(|tape| {
                        tape.value(Value::Boolean(true), 0..0);
                        let outcomes =
                            emit_usual_line((origin, batch, &record), &mut reader, tape)?;
                        tape.bits([record.offset, record.timestamp]);
                        match before.replace(outcomes) == Some(outcomes) {
                            true => tape.value(Value::Null, 0..0),
                            false => add_recurring(tape, (origin, batch), outcomes)?,
                        }
                        Some(())
                    });
                    next += usize::from(is_usual);
                }
            });
        }
        // The rest of its batch is likely to be unusual too, and would be decoded twice.
        if !is_usual {
            let mut lines = Vec::new();
            self.0.write(origin, batch, records.window(next, usize::MAX), scratch, &mut lines);
            tape.unit(|tape| {
                tape.value(Value::Boolean(false), 0..0);
                tape.value(Value::Text(&String::from_utf8_lossy(&lines)), 0..0);
            });
        }
    }
}

/// The fields that the lines of a batch mostly share, as a list.
#[inline(never)]
fn add_recurring(
    tape: &mut Tape,
    (origin, batch): (&Origin, &Batch<'_>),
    outcomes: [Outcome; 2],
) -> Option<()> {
    use Value::{Boolean, Integer, Null, Text};
    tape.begin_list();
    let mut add = |value: Option<Value<'_>>| tape.value(value.unwrap_or(Null), 0..0);
    add(origin.topic.as_deref().map(Text));
    add(origin.partition.map(|it| Integer(it.into())));
    add(Some(Boolean(origin.lacks_offsets)));
    add(Some(Integer(batch.header.magic.into())));
    add(batch.transaction.map(|it| Text(it.name())));
    for outcome in outcomes {
        add(outcome.format.map(|it| Text(it.name())));
        match outcome.schema_id {
            Some(SchemaId::Number(number)) => add(Some(Integer(number.try_into().ok()?))),
            guid => add(guid.map(|it| it.to_string()).as_deref().map(Text)),
        }
    }
    tape.end_list();
    Some(())
}

/// The address of the word that has the address of the tape's bytes, and then its one unit.
/// `None` for bytes in no known format.
fn decode_lone(
    (decoding, cache): (&Decoding, &mut Cache),
    origin: Option<&Origin>,
    payload: Payload<'_>,
    is_native: bool,
) -> Result<Option<usize>, Error> {
    LONE.with_borrow_mut(|tape| {
        tape.clear();
        tape.is_native = is_native;
        tape.words.push(0.0);
        let decoded = tape.unit(|tape| api::decode(decoding, cache, origin, payload, tape));
        tape.words[0] = tape.bytes.as_ptr().addr() as f64;
        Ok((decoded? == Decoded::Value).then(|| tape.words.as_ptr().addr()))
    })
}

#[wasm_bindgen]
impl Input {
    pub fn record_tapes(self, filters: &JsValue) -> JsResult<Scan> {
        let selection = self.0.select(&parse(filters)?)?;
        let mut lines = RecordLines::default();
        lines.decoding = selection.decoding.clone();
        Ok(Scan::new(
            selection.read_decoded(RecordTapes(lines)),
            |Tape { words, bytes, .. }| {
                Ok(Array::of2(&Float64Array::from(&words[..]), &Uint8Array::from(&bytes[..]))
                    .into())
            },
        ))
    }

    /// The address of the value's tape, or the bytes if they are in no known format.
    pub fn decode_native(self) -> JsResult<JsValue> {
        let (decoding, payload) = self.0.to_decode()?;
        let address = decode_lone((&decoding, &mut Cache::default()), None, payload, true)?;
        let bytes = || Uint8Array::from(payload.bytes.unwrap_or_default()).into();
        Ok(address.map_or_else(bytes, JsValue::from))
    }
}

#[wasm_bindgen]
impl SchemaSet {
    /// The address of the tape of a value that decodes, with no input to set up. Any other gives 0,
    /// and is for `Input::decode`.
    pub fn decode_sound(&mut self, bytes: &[u8], topic: Option<String>, is_native: bool) -> usize {
        let Ok(decoding) = self.compiled().map(|it| it.0.clone()) else { return 0 };
        let mut origin = Origin::default();
        origin.topic = topic;
        let payload = Payload::new(Part::Value, Some(bytes), []);
        let address = decode_lone((&decoding, &mut self.cache), Some(&origin), payload, is_native);
        address.ok().flatten().unwrap_or(0)
    }
}
