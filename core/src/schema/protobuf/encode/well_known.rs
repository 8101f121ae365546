//! Encodes the messages of `google/protobuf/` from the forms that the JSON mapping gives them.

use serde_json::{Map, Value as Json, json};

use super::{Encoder, Encoding};
use crate::schema::ValueError;
use crate::schema::protobuf::types::{Form, MessageType};
use crate::schema::protobuf::wire::Wire;
use crate::schema::value::calendar::{NANOS_PER_SECOND, parse_duration, parse_timestamp};

impl Encoder<'_> {
    pub(super) fn well_known(&mut self, message: &MessageType, value: &Json) -> Encoding {
        let expected = || ValueError::expected(message.record.name.as_str(), value);
        match (message.form, value) {
            (Form::Transparent, _) => self.field(&message.fields[0], value),
            (Form::Value, _) => self.field(&message.fields[member_of_value(value)], value),
            (Form::Any, Json::Object(members)) => self.any(message, members),
            (form, Json::String(text)) => {
                let parts = parts_of(form, text).ok_or_else(expected)?;
                message
                    .fields
                    .iter()
                    .zip(&parts)
                    .try_for_each(|(field, part)| self.field(field, part))
            }
            _ => Err(expected()),
        }
    }

    fn any(&mut self, any: &MessageType, members: &Map<String, Json>) -> Encoding {
        if members.is_empty() {
            return Ok(());
        }
        let mut rest = members.clone();
        let url = rest.remove("@type").ok_or_else(|| ValueError::new("an `Any` lacks `@type`"))?;
        self.field(&any.fields[0], &url)?;
        let lone_value = || rest.get("value").filter(|_| rest.len() == 1);
        let Some(held) = url.as_str().and_then(|url| self.types.by_url(url)) else {
            let unknown = || ValueError::expected("a type that the schema has", &url);
            return self.field(&any.fields[1], lone_value().ok_or_else(unknown)?);
        };
        let content = match held.form {
            Form::Plain => Json::Object(rest),
            _ => lone_value().ok_or_else(|| ValueError::new("an `Any` lacks `value`"))?.clone(),
        };
        let start = self.out.len();
        self.tag(any.fields[1].number, Wire::Sized);
        self.sized(|this| this.message(held, &content))?;
        // Empty bytes are a default, which is not written.
        if self.out.len() == start + 2 {
            self.out.truncate(start);
        }
        Ok(())
    }
}

/// The index of the field of `google.protobuf.Value` that holds such JSON.
fn member_of_value(value: &Json) -> usize {
    match value {
        Json::Null => 0,
        Json::Number(_) => 1,
        Json::String(_) => 2,
        Json::Bool(_) => 3,
        Json::Object(_) => 4,
        Json::Array(_) => 5,
    }
}

/// The fields of a message that is shown as one string.
fn parts_of(form: Form, text: &str) -> Option<Vec<Json>> {
    let second = i128::from(NANOS_PER_SECOND);
    let (seconds, nanos) = match form {
        Form::Timestamp => {
            let (nanos, _) = parse_timestamp(text).filter(|&(_, has_zone)| has_zone)?;
            (nanos.div_euclid(second), nanos.rem_euclid(second))
        }
        Form::Duration => parse_duration(text).map(|nanos| (nanos / second, nanos % second))?,
        Form::FieldMask => return Some(vec![text.split_terminator(',').map(snake_case).collect()]),
        _ => return None,
    };
    Some(vec![json!(i64::try_from(seconds).ok()?), json!(nanos as i32)])
}

fn snake_case(path: &str) -> String {
    let letters =
        path.chars().map(|c| [c.is_ascii_uppercase().then_some('_'), Some(c.to_ascii_lowercase())]);
    letters.flatten().flatten().collect()
}
