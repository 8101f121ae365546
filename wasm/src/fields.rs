//! The annotated bytes.

use recordscope_core::api::Listing;
use recordscope_core::ops::bytes::{Annotation, Field, FieldValue};
use serde::Serialize;
use serde_bytes::Bytes;

use crate::scan::Scan;
use crate::to_js;

/// Each step's output is `[annotation, file]`, as `fieldsOf` of `../js/fields.ts` takes them.
pub fn scan(listing: Listing<Option<Annotation>>, names_files: bool) -> Scan {
    let listing = listing.map(move |it, origin| (it, origin.file.clone().filter(|_| names_files)));
    Scan::new(listing, |(annotation, file)| {
        to_js(&(annotation.as_ref().map(JsAnnotation::from), file))
    })
}

#[derive(Serialize)]
struct JsAnnotation<'a> {
    position: f64,
    stored: &'a Bytes,
    decompressed: &'a Bytes,
    fields: Vec<JsField<'a>>,
}

#[derive(Serialize)]
struct JsField<'a> {
    start: f64,
    end: f64,
    path: &'a str,
    /// Null for binary, whose bytes have crossed already.
    value: Option<JsFieldValue<'a>>,
    /// In place of `value`, for a decoded one that is neither an integer nor text.
    #[serde(skip_serializing_if = "Option::is_none")]
    json: Option<&'a str>,
    meaning: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    hidden: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    decompressed_start: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decompressed_end: Option<f64>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum JsFieldValue<'a> {
    Integer(i64),
    Text(&'a str),
}

impl<'a> From<&'a Annotation> for JsAnnotation<'a> {
    fn from(annotation: &'a Annotation) -> Self {
        Self {
            position: annotation.position as f64,
            stored: Bytes::new(&annotation.bytes),
            decompressed: Bytes::new(annotation.decompressed.as_deref().unwrap_or_default()),
            fields: annotation.fields.iter().map(JsField::from).collect(),
        }
    }
}

impl<'a> From<&'a Field> for JsField<'a> {
    fn from(field: &'a Field) -> Self {
        Self {
            start: field.start as f64,
            end: field.end as f64,
            path: &field.path,
            value: match &field.value {
                FieldValue::Integer(number) => Some(JsFieldValue::Integer(*number)),
                FieldValue::Text(text) => Some(JsFieldValue::Text(text)),
                _ => None,
            },
            json: match &field.value {
                FieldValue::Json(json) => Some(json),
                _ => None,
            },
            meaning: field.meaning.as_deref(),
            hidden: field.value == FieldValue::Hidden,
            decompressed_start: field.decompressed.as_ref().map(|span| span.start as f64),
            decompressed_end: field.decompressed.as_ref().map(|span| span.end as f64),
        }
    }
}
