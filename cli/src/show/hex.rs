//! The annotated hex view.

use recordscope_core::ops::bytes::{Annotation, Field, FieldValue};
use recordscope_core::text::{Count, escape, preview};

use super::{Look, Page};

pub(crate) const TITLES: &str =
    "  POSITION  BYTES                                            FIELD";
const BYTES_PER_ROW: usize = 16;
/// The rows of one field that are shown, unless all are asked for.
const MAX_ROWS: usize = 4;
const SHOWN_TEXT: usize = 72;

/// `at` is the byte to point at. The field that holds it is shown whole.
pub(crate) fn draw(annotation: &Annotation, at: Option<u64>, is_full: bool, look: Look) -> Page {
    let (mut page, faint) = (Page::new(look), look.faint());
    let mut is_decompressed = false;
    for field in &annotation.fields {
        if field.decompressed.is_some() && !std::mem::replace(&mut is_decompressed, true) {
            page.line(&format!(
                "{faint}{:10}  decompressed, with positions from its start:{faint:#}",
                ""
            ));
        }
        let at =
            at.filter(|at| field.decompressed.is_none() && (field.start..field.end).contains(at));
        draw_field(&mut page, annotation.bytes_of(field), field, at, is_full);
    }
    page.line("");
    page
}

fn draw_field(page: &mut Page, bytes: &[u8], field: &Field, at: Option<u64>, is_full: bool) {
    let (faint, pointer) = (page.look.faint(), page.look.warning());
    let start = field.decompressed.as_ref().map_or(field.start, |span| span.start);
    let rows = bytes.len().div_ceil(BYTES_PER_ROW);
    let mut hidden = 0;
    for (row, chunk) in bytes.chunks(BYTES_PER_ROW).enumerate() {
        let position = start + (row * BYTES_PER_ROW) as u64;
        let pointed = at.filter(|at| (position..position + chunk.len() as u64).contains(at));
        if !(is_full || row < MAX_ROWS || rows == MAX_ROWS + 1 || pointed.is_some()) {
            hidden += chunk.len() as u64;
            continue;
        }
        draw_hidden(page, std::mem::take(&mut hidden));
        let hex = (position..).zip(chunk).map(|(position, byte)| match Some(position) == pointed {
            _ if field.value == FieldValue::Hidden => "** ".into(),
            true => format!("{pointer}{byte:02x}{pointer:#} "),
            false => format!("{byte:02x} "),
        });
        let place = format!("{}{position}", if field.decompressed.is_some() { "+" } else { "" });
        let gap = " ".repeat(3 * (BYTES_PER_ROW - chunk.len()));
        let label = if row == 0 { label(field, bytes, page.look) } else { String::new() };
        let arrow =
            pointed.map_or(String::new(), |at| format!("  {pointer}<- byte {at}{pointer:#}"));
        page.line(&format!(
            "{faint}{place:>10}{faint:#}  {}{gap} {label}{arrow}",
            hex.collect::<String>()
        ));
    }
    draw_hidden(page, hidden);
}

fn draw_hidden(page: &mut Page, bytes: u64) {
    let faint = page.look.faint();
    if bytes > 0 {
        page.line(&format!("{faint}{:10}  … {}{faint:#}", "", Count(bytes, "more byte")));
    }
}

fn label(field: &Field, bytes: &[u8], look: Look) -> String {
    let (faint, accent) = (look.faint(), look.accent());
    let value = match &field.value {
        FieldValue::Integer(number) => number.to_string(),
        FieldValue::Text(text) => preview(text.as_bytes(), SHOWN_TEXT).into(),
        FieldValue::Json(json) => preview(json.as_bytes(), SHOWN_TEXT).into(),
        FieldValue::Hidden => "[hidden; --show-secrets shows it]".into(),
        _ => Count(bytes.len() as u64, "byte").to_string(),
    };
    let meaning = field
        .meaning
        .as_ref()
        .map_or(String::new(), |meaning| format!("  {faint}({}){faint:#}", escape(meaning)));
    format!("{accent}{}{accent:#} = {value}{meaning}", escape(&field.path))
}
