//! Encodes the messages of `google/protobuf/` from the forms that the JSON mapping gives them.

use serde_json::{Map, Value as Json};

use super::Encoder;
use crate::schema::datum::parse_json;
use crate::schema::protobuf::types::{Form, MessageType};
use crate::schema::protobuf::wire::Wire;
use crate::schema::value::calendar::{NANOS_PER_SECOND, parse_duration, parse_timestamp};
use crate::schema::{Datum, Encoding, Seen, ValueError, write_json};
use crate::wire::varint;

impl Encoder<'_> {
    pub(super) fn well_known(&mut self, message: &MessageType, value: &impl Datum) -> Encoding {
        let seen = value.seen();
        let expected = || ValueError::expected(message.record.name.as_str(), &seen);
        match (message.form, &seen) {
            (Form::Transparent, _) => self.field(&message.fields[0], value),
            (Form::Value, _) => self.field(&message.fields[member_of_value(&seen)], value),
            (Form::Any, Seen::Object(_)) => {
                let mut json = Vec::new();
                write_json(value, self.depth, &mut json)?;
                self.any(message, parse_json(&json)?.as_object().ok_or_else(expected)?)
            }
            (Form::FieldMask, Seen::Text(text)) => {
                let paths = Json::from_iter(text.split_terminator(',').map(snake_case));
                self.field(&message.fields[0], &&paths)
            }
            (form, _) => {
                let parts = seconds_and_nanos(form, &seen).ok_or_else(expected)?;
                for (number, part) in (1..).zip(parts).filter(|it| it.1 != 0) {
                    self.tag(number, Wire::Varint);
                    varint::write_unsigned(self.out, part as u64);
                }
                Ok(())
            }
        }
    }

    fn any(&mut self, any: &MessageType, members: &Map<String, Json>) -> Encoding {
        if members.is_empty() {
            return Ok(());
        }
        let mut rest = members.clone();
        let url = rest.remove("@type").ok_or_else(|| ValueError::new("an `Any` lacks `@type`"))?;
        self.field(&any.fields[0], &&url)?;
        let lone_value = || rest.get("value").filter(|_| rest.len() == 1);
        let Some(held) = url.as_str().and_then(|url| self.types.by_url(url)) else {
            let unknown = || ValueError::expected("a type that the schema has", &Seen::from(&url));
            return self.field(&any.fields[1], &lone_value().ok_or_else(unknown)?);
        };
        let content = match held.form {
            Form::Plain => Json::Object(rest),
            _ => lone_value().ok_or_else(|| ValueError::new("an `Any` lacks `value`"))?.clone(),
        };
        let start = self.out.len();
        self.tag(any.fields[1].number, Wire::Sized);
        self.sized(|this| this.message(held, &&content))?;
        // Empty bytes are a default, which is not written.
        if self.out.len() == start + 2 {
            self.out.truncate(start);
        }
        Ok(())
    }
}

/// The index of the field of `google.protobuf.Value` that holds such a value.
fn member_of_value(value: &Seen<'_>) -> usize {
    match value {
        Seen::Null => 0,
        Seen::Integer(_) | Seen::Float(_) | Seen::Decimal(_) => 1,
        Seen::Boolean(_) => 3,
        Seen::Object(_) => 4,
        Seen::List(_) => 5,
        _ => 2,
    }
}

/// The two fields of a `Timestamp` or a `Duration`.
fn seconds_and_nanos(form: Form, value: &Seen<'_>) -> Option<[i64; 2]> {
    let nanos = match (form, value) {
        (Form::Timestamp, Seen::Text(text)) => parse_timestamp(text).filter(|it| it.1)?.0,
        (Form::Duration, Seen::Text(text)) => parse_duration(text)?,
        (Form::Timestamp, &Seen::Timestamp(nanos, None | Some(true)))
        | (Form::Duration, &Seen::Duration(nanos)) => nanos,
        _ => return None,
    };
    let second = i128::from(NANOS_PER_SECOND);
    let seconds = if form == Form::Duration { nanos / second } else { nanos.div_euclid(second) };
    Some([seconds.try_into().ok()?, (nanos - seconds * second) as i64])
}

fn snake_case(path: &str) -> String {
    let letters =
        path.chars().map(|c| [c.is_ascii_uppercase().then_some('_'), Some(c.to_ascii_lowercase())]);
    letters.flatten().flatten().collect()
}
