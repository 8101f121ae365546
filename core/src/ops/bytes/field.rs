//! One field of an annotation.

use std::ops::Range;

use bytes::Bytes;

use crate::message_spec::HIDDEN;
use crate::text::as_text;
use crate::text::json::Json;

/// What a field holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FieldValue {
    /// A number.
    Integer(i64),
    /// Bytes that are text. Not yet escaped.
    Text(String),
    /// Any other decoded value, as JSON.
    Json(String),
    /// Other bytes; [`super::Annotation::bytes_of`] has them.
    Binary,
    /// A secret that was not asked for. The annotation has zeros in place of its bytes.
    Hidden,
}

impl FieldValue {
    /// Without `json`, the bytes stand for themselves.
    pub(super) fn of(bytes: &[u8], json: Option<String>, is_hidden: bool) -> Self {
        match json {
            _ if is_hidden => Self::Hidden,
            Some(json) => Self::of_json(json),
            None => Self::of_bytes(bytes),
        }
    }

    fn of_json(json: String) -> Self {
        let text = || serde_json::from_str(&json).map(Self::Text);
        json.parse().map(Self::Integer).or_else(|_| text()).unwrap_or(Self::Json(json))
    }

    pub(super) fn of_bytes(bytes: &[u8]) -> Self {
        as_text(bytes).map_or(Self::Binary, |text| Self::Text(text.into()))
    }
}

/// A named span of bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// Its first byte in the segment. For a decompressed field, that of the compressed records.
    pub start: u64,
    /// One past its last byte, likewise.
    pub end: u64,
    /// Its place in the decompressed records, if that is where it is.
    pub decompressed: Option<Range<u64>>,
    /// Its name within the batch, such as `records[2].headers[0].name`.
    pub path: String,
    /// What it holds.
    pub value: FieldValue,
    /// What that value means, where the number alone does not say.
    pub meaning: Option<String>,
}

impl super::Annotation {
    /// Overwrites the bytes of hidden fields, and the compressed bytes that these came from.
    pub(super) fn erase_hidden(&mut self) {
        let hidden = self.fields.iter().filter(|field| field.value == FieldValue::Hidden);
        let hidden: Vec<_> = hidden.map(|it| (it.start..it.end, it.decompressed.clone())).collect();
        if hidden.is_empty() {
            return;
        }
        let mut stored = self.bytes.to_vec();
        let mut decompressed = self.decompressed.as_deref().map(<[u8]>::to_vec);
        let mut compressed = None;
        for (span, inner) in hidden {
            if let Some((inner, bytes)) = inner.zip(decompressed.as_mut()) {
                bytes[inner.start as usize..inner.end as usize].fill(0);
                if compressed.replace(span.start).is_some() {
                    continue;
                }
            }
            stored[(span.start - self.position) as usize..(span.end - self.position) as usize]
                .fill(0);
        }
        let is_source = |it: &&mut Field| Some(it.start) == compressed && it.decompressed.is_none();
        self.fields.iter_mut().filter(is_source).for_each(|it| it.value = FieldValue::Hidden);
        (self.bytes, self.decompressed) = (stored.into(), decompressed.map(Bytes::from));
    }

    /// Appends the lines of `bytes --json`.
    pub fn write_json_lines(&self, file: Option<&str>, out: &mut Vec<u8>) {
        let json = &mut Json(out);
        for field in &self.fields {
            json.raw("{\"start\":").integer(field.start).raw(",\"end\":").integer(field.end);
            json.raw(",\"path\":").string(&field.path).raw(",\"value\":");
            match &field.value {
                FieldValue::Integer(number) => json.integer(*number),
                FieldValue::Text(text) => json.string(text),
                FieldValue::Json(value) => json.document(value),
                FieldValue::Hidden => json.string(HIDDEN),
                FieldValue::Binary => {
                    json.raw("{\"base64\":").base64(self.bytes_of(field)).raw("}")
                }
            };
            json.raw(",\"meaning\":").nullable(field.meaning.as_deref(), Json::string);
            json.raw(",\"batch\":").integer(self.position);
            if let Some(span) = &field.decompressed {
                json.raw(",\"decompressed_start\":")
                    .integer(span.start)
                    .raw(",\"decompressed_end\":")
                    .integer(span.end);
            }
            if let Some(file) = file {
                json.raw(",\"file\":").string(file);
            }
            json.raw("}\n");
        }
    }
}
