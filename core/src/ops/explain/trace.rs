//! A stack trace that a logger has put into JSON.

use serde_json::{Deserializer, Value};

/// What starts a frame in Java, Node and .NET, and a trace in Python and Go.
const FRAMES: [&str; 5] =
    ["\n\tat ", "\n    at ", "\n   at ", "Traceback (most recent call last)", " [running]:\n"];

pub(super) fn is_trace(text: &str) -> bool {
    FRAMES.iter().any(|frame| text.contains(frame))
}

/// The messages and stack traces in lines of JSON, or in a piece of one, with their escapes undone.
/// `None` if there is no stack trace.
pub(super) fn unwrapped(text: &str) -> Option<String> {
    let mut strings = Vec::new();
    let documents = Deserializer::from_str(text).into_iter::<Value>().map_while(Result::ok);
    documents.for_each(|json| add_strings(json, &mut strings));
    if strings.iter().any(|it| is_trace(it)) {
        // The rest are names, levels and times.
        strings.retain(|it| it.contains(' '));
        strings.sort_by_key(|it| is_trace(it));
        return Some(strings.join("\n\n"));
    }
    text.contains(r"\n\tat ").then(|| text.replace(r"\n", "\n").replace(r"\t", "\t"))
}

fn add_strings(json: Value, strings: &mut Vec<String>) {
    match json {
        Value::String(text) => strings.push(text.replace("\r\n", "\n")),
        Value::Array(items) => items.into_iter().for_each(|it| add_strings(it, strings)),
        Value::Object(fields) => fields.into_iter().for_each(|(_, it)| add_strings(it, strings)),
        _ => {}
    }
}
