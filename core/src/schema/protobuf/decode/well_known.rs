//! The messages of `google/protobuf/` that the JSON mapping shows in a form of their own.
//!
//! One that has no such form, like a timestamp in the year 10000, is shown as a plain message.

use super::{Decoder, Run};
use crate::schema::error::Decoding;
use crate::schema::protobuf::scan::UNKNOWN;
use crate::schema::protobuf::types::{Form, Kind, MessageType};
use crate::schema::value::calendar::digits_needed;
use crate::schema::value::utf8;
use crate::schema::{Sink, Value};

/// From the year 1 to the year 9999.
const TIMESTAMP_SECONDS: std::ops::RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;
/// Ten thousand years.
const MAX_DURATION_SECONDS: u64 = 315_576_000_000;

impl<'a, S: Sink> Decoder<'a, '_, S> {
    /// `all` are the entries of the message that is made of `parts`.
    #[inline(never)]
    pub(super) fn well_known(
        &mut self,
        message: &'a MessageType,
        parts: Run,
        all: Run,
    ) -> Decoding {
        let unknown =
            self.entries[all.clone()].iter().filter(|entry| entry.field == UNKNOWN).count();
        if unknown > 0 && self.options.unknown_fields {
            return self.record(message, all);
        }
        let mut rest = all.clone();
        let (first, second) = (self.take_run(&mut rest, 0), self.take_run(&mut rest, 1));
        match message.form {
            Form::Transparent => {
                self.leftovers(rest, false);
                self.outlined(&message.fields[0], first)
            }
            Form::Value => self.dynamic_value(message, all),
            Form::Any => self.any(first, second, rest),
            form => {
                let paths = (form == Form::FieldMask).then(|| self.field_mask(first.clone()));
                let value = match paths.as_ref() {
                    Some(paths) => paths.as_deref().map(Value::Text),
                    None => time(form, self.bits(first) as i64, self.bits(second) as i32),
                };
                let Some(value) = value else { return self.record(message, all) };
                self.decoded.unknown_fields += unknown;
                self.sink.value(value, self.extent(parts));
                Ok(())
            }
        }
    }

    #[inline]
    fn bits(&self, run: Run) -> u64 {
        self.entries[run].last().map_or(0, |entry| entry.raw.bits)
    }

    fn dynamic_value(&mut self, message: &MessageType, mut rest: Run) -> Decoding {
        let index =
            self.entries[rest.clone()].first().map_or(UNKNOWN, |entry| entry.field) as usize;
        let Some(field) = message.fields.get(index) else {
            self.leftovers(rest, false);
            self.rare(Value::Null, 0..0);
            return Ok(());
        };
        let run = self.take_run(&mut rest, index);
        self.leftovers(rest, false);
        self.outlined(field, run)
    }

    /// The paths in camel case, unless one could not be turned back.
    fn field_mask(&self, run: Run) -> Option<String> {
        let paths = self.entries[run].iter().map(|entry| {
            let path = str::from_utf8(&self.bytes[entry.raw.span()]).ok()?;
            if path.is_empty() || path.contains(|c: char| c.is_ascii_uppercase() || c == ',') {
                return None;
            }
            let mut words = path.split('_');
            let mut camel = words.next()?.to_owned();
            for word in words {
                camel.push(
                    word.chars().next().filter(char::is_ascii_lowercase)?.to_ascii_uppercase(),
                );
                camel.push_str(&word[1..]);
            }
            Some(camel)
        });
        Some(paths.collect::<Option<Vec<_>>>()?.join(","))
    }

    /// The bytes of a type that the schema lacks are shown as `value`.
    fn any(&mut self, urls: Run, contents: Run, rest: Run) -> Decoding {
        self.leftovers(rest, false);
        let (url_field, content) =
            (self.last(Kind::Bytes, urls), self.last(Kind::Bytes, contents.clone()));
        url_field.report(self.bytes, self.sink);
        content.report(self.bytes, self.sink);
        let url = utf8(&self.bytes[url_field.span()], url_field.span().start)?;
        let parts = contents.start.max(contents.end.saturating_sub(1))..contents.end;
        let emit_type = |this: &mut Self| {
            this.sink.key("@type", 0..0);
            this.rare(Value::Text(url), url_field.span());
        };
        let held = self.types.by_url(url);
        if let Some(held) = held.filter(|held| held.form == Form::Plain) {
            self.sink.begin_record(&held.record);
            emit_type(self);
            self.inside(held, parts, |this, all| this.fields(held, all))?;
            self.sink.end_record();
            return Ok(());
        }
        self.sink.begin_map();
        if !url.is_empty() || !content.span().is_empty() {
            emit_type(self);
            self.sink.key("value", 0..0);
            match held {
                Some(held) => self.message(held, parts)?,
                None => self.rare(Value::Bytes(&self.bytes[content.span()]), content.span()),
            }
        }
        self.sink.end_map();
        Ok(())
    }
}

#[inline(always)]
pub(super) fn time(form: Form, seconds: i64, nanos: i32) -> Option<Value<'static>> {
    if nanos.unsigned_abs() >= 1_000_000_000 {
        return None;
    }
    if form == Form::Duration {
        let signs_agree = seconds.signum() * i64::from(nanos.signum()) >= 0;
        let is_valid = signs_agree && seconds.unsigned_abs() <= MAX_DURATION_SECONDS;
        return is_valid.then_some(Value::Duration { seconds, nanos });
    }
    let nanos = u32::try_from(nanos).ok().filter(|_| TIMESTAMP_SECONDS.contains(&seconds))?;
    Some(Value::Timestamp { seconds, nanos, digits: digits_needed(nanos), is_utc: true })
}
