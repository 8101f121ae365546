//! One form for the JSON texts that mean the same key.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// Fields in the order of their names and without nulls, and whole numbers in one form.
pub(crate) fn write_canonical(value: &RawValue, is_protobuf: bool, out: &mut Vec<u8>) {
    let text = value.get();
    if text.starts_with('{')
        && let Ok(fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(text)
    {
        out.push(b'{');
        for (name, value) in fields.into_iter().filter(|(_, value)| value.get() != "null") {
            out.extend((name.len() as u32).to_be_bytes().iter().chain(name.as_bytes()));
            write_canonical(value, is_protobuf, out);
        }
        out.push(b'}');
    } else if text.starts_with('[')
        && let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(text)
    {
        out.push(b'[');
        items.into_iter().for_each(|item| write_canonical(item, is_protobuf, out));
        out.push(b']');
    } else if text.contains('\\')
        && let Ok(unescaped) = serde_json::from_str::<String>(text)
    {
        out.extend(serde_json::Value::from(unescaped).to_string().bytes().chain([b',']));
    } else {
        // Protobuf's JSON has 64-bit integers as strings.
        let digits = text.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        let digits = digits.filter(|it| is_protobuf && it.parse::<i128>().is_ok());
        out.extend(digits.or(text.strip_suffix(".0")).unwrap_or(text).bytes().chain([b',']));
    }
}
