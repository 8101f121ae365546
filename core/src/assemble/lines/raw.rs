//! Reads a line that is byte for byte as `records --raw` writes it, several times as fast as serde.
//!
//! It gives up at any difference, and leaves the verdict to the reader of all lines.

use crate::assemble::{NewHeader, NewRecord};
use crate::text::json_check::{take_digits, take_plain_string};

/// A record, and what its line says of its place.
pub(crate) struct RawLine<'a> {
    pub topic: Option<&'a str>,
    pub partition: Option<i32>,
    pub transaction: Option<&'a str>,
    pub record: NewRecord,
}

/// What is left of a line.
struct Rest<'a>(&'a [u8]);

impl<'a> RawLine<'a> {
    /// The line that `bytes` start with, and what follows its closing brace.
    #[inline]
    pub fn at_start_of(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let rest = &mut Rest(bytes);
        let text = |it: &mut Rest<'a>| str::from_utf8(it.text()?).ok();
        let topic = rest.after("{\"topic\":")?.nullable(text)?;
        let partition =
            rest.after(",\"partition\":")?.nullable(|it| it.number()?.try_into().ok())?;
        let offset = rest.after(",\"offset\":")?.nullable(Rest::number)?;
        let timestamp = match rest.after(",\"timestamp\":")?.after("-1") {
            Some(_) => -1,
            None => rest.number()?,
        };
        let record = NewRecord {
            offset,
            timestamp: Some(timestamp),
            magic: Some(rest.after(",\"magic\":")?.number()?.try_into().ok()?),
            key: rest.part([",\"key\":", ",\"key_format\":", ",\"key_schema_id\":null"])?,
            value: rest.part([",\"value\":", ",\"value_format\":", ",\"value_schema_id\":null"])?,
            headers: rest.after(",\"headers\":[")?.headers()?,
            control: None,
        };
        let transaction = rest.after(",\"transaction\":")?.nullable(text)?;
        Some((Self { topic, partition, transaction, record }, rest.after(",\"error\":null}")?.0))
    }
}

impl<'a> Rest<'a> {
    #[inline(always)]
    fn after(&mut self, start: &str) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(start.as_bytes())?;
        Some(self)
    }

    #[inline(always)]
    fn nullable<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        if self.after("null").is_some() { Some(None) } else { read(self).map(Some) }
    }

    #[inline(always)]
    fn number(&mut self) -> Option<i64> {
        let (number, count) = take_digits(self.0)?;
        (count == 1 || self.0[0] != b'0').then_some(())?;
        self.0 = &self.0[count..];
        Some(number)
    }

    #[inline(always)]
    fn text(&mut self) -> Option<&'a [u8]> {
        let text;
        (text, self.0) = take_plain_string(self.0)?;
        Some(text)
    }

    #[inline(always)]
    fn base64(&mut self) -> Option<Option<Vec<u8>>> {
        self.nullable(|it| base64_simd::STANDARD.decode_to_vec(it.text()?).ok())
    }

    #[inline(always)]
    fn part(&mut self, [name, format, id]: [&str; 3]) -> Option<Option<Vec<u8>>> {
        let bytes = self.after(name)?.base64()?;
        self.after(format)?;
        if bytes.is_some() { self.after("\"base64\"") } else { self.after("null") }?.after(id)?;
        Some(bytes)
    }

    fn headers(&mut self) -> Option<Vec<NewHeader>> {
        let mut headers = Vec::new();
        while self.after("]").is_none() {
            let name =
                if headers.is_empty() { self.after("[") } else { self.after(",[") }?.text()?;
            headers.push((str::from_utf8(name).ok()?.into(), self.after(",")?.base64()?));
            self.after("]")?;
        }
        Some(headers)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Line, parse};
    use super::*;

    #[test]
    fn whatever_it_takes_is_what_the_reader_of_all_lines_gives() {
        let sound = r#"{"topic":"a","partition":0,"offset":17,"timestamp":1700000000000,"magic":2,"key":null,"key_format":null,"key_schema_id":null,"value":"AAEC/w==","value_format":"base64","value_schema_id":null,"headers":[["n","eA=="],["é",null]],"transaction":null,"error":null}"#;
        let (mut rng, mut taken) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..50_000 {
            let (mut line, at) = (Vec::from(sound), rng.usize(..sound.len()));
            let added = rng.choice(b"0019-.e\\\"=A,[] \xff\t").filter(|_| rng.bool());
            line.splice(at..at + rng.usize(..2), added.copied());
            let Some((quick, b"")) = RawLine::at_start_of(&line) else { continue };
            let spaced = [b" ", &line[..]].concat();
            let Ok(Line::Record(record)) = parse(&spaced, None) else { panic!("{line:?}") };
            assert_eq!(format!("{:?}", quick.record), format!("{record:?}"));
            taken += usize::from(line.len() != sound.len());
        }
        assert!(taken > 500, "{taken}");
    }
}
