//! A message into a payload's sink, and so into JSON text or Python objects.

use std::ops::Range;

use super::{Field, HIDDEN, MessageSpec, Scalar, Secrets, Struct, Visitor, uuid_text};
use crate::schema::{Sink, Value};
use crate::wire::Malformed;

impl MessageSpec {
    /// Gives `sink` the message that starts at `at` as one record, and returns where it ends. The
    /// caller begins and commits.
    pub fn decode(
        &self,
        bytes: &[u8],
        at: usize,
        version: i16,
        show_secrets: bool,
        sink: &mut dyn Sink,
    ) -> Result<usize, Malformed> {
        sink.begin_record(&self.body.record);
        let secrets = (!show_secrets).then(Secrets::default);
        let mut adapter = Adapter { sink, secrets, open: vec![Some(self.body)] };
        let end = self.walk(bytes, at, version, &mut adapter)?;
        sink.end_record();
        Ok(end)
    }
}

struct Adapter<'s> {
    sink: &'s mut dyn Sink,
    secrets: Option<Secrets>,
    /// The open structs; `None` for a list.
    open: Vec<Option<&'static Struct>>,
}

impl Adapter<'_> {
    fn announce(&mut self, field: &Field) {
        match self.open.last() {
            Some(Some(body)) => self.sink.field(field.index, &body.record.fields[field.index]),
            _ => self.sink.item(),
        }
    }

    fn undeclared(&mut self, name: &str, bytes: &[u8], span: Range<usize>) {
        self.sink.key(name, span.start..span.start);
        self.sink.value(Value::Bytes(bytes), span);
    }
}

impl Visitor<'_> for Adapter<'_> {
    fn value(&mut self, field: &'static Field, value: Scalar<'_>, span: Range<usize>) {
        self.announce(field);
        if self.secrets.as_mut().is_some_and(|secrets| secrets.is_secret(field, value)) {
            return self.sink.value(Value::Text(HIDDEN), span);
        }
        match value {
            Scalar::Null => self.sink.value(Value::Null, span),
            Scalar::Bool(value) => self.sink.value(Value::Boolean(value), span),
            Scalar::Int(number) => {
                self.sink
                    .value(field.symbol(number).map_or(Value::Integer(number), Value::Text), span);
            }
            Scalar::Float(number) => self.sink.value(Value::Double(number), span),
            Scalar::Text(text) => {
                self.sink.value(Value::Text(&String::from_utf8_lossy(text)), span);
            }
            Scalar::Bytes(bytes) => self.sink.value(Value::Bytes(bytes), span),
            Scalar::Uuid(bytes) => self.sink.value(Value::Text(&uuid_text(bytes)), span),
        }
    }

    fn begin_struct(&mut self, field: &'static Field) {
        self.announce(field);
        self.sink.begin_record(&field.body().record);
        self.open.push(Some(field.body()));
    }

    fn end_struct(&mut self, _: &'static Field) {
        self.open.pop();
        self.sink.end_record();
    }

    fn begin_list(&mut self, field: &'static Field) {
        self.announce(field);
        self.sink.begin_list();
        self.open.push(None);
    }

    fn end_list(&mut self, _: &'static Field) {
        self.open.pop();
        self.sink.end_list();
    }

    fn unknown_tag(&mut self, tag: u32, bytes: &[u8], span: Range<usize>) {
        self.undeclared(&format!("unknownTag{tag}"), bytes, span);
    }

    fn surplus(&mut self, bytes: &[u8], span: Range<usize>) {
        self.undeclared("unknownBytes", bytes, span);
    }
}
