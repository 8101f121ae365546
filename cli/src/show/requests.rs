//! One line for each request.

use std::collections::BTreeMap;

use recordscope_core::ops::requests::Request;
use recordscope_core::text::{Timestamp, escape};

use super::Look;

pub(crate) const TITLES: &str = "   FRAME  TIME                        LATENCY  API                      CLIENT                FROM                   ERRORS, SUBJECT";

pub(crate) fn row(look: Look, call: &Request) -> String {
    let (faint, accent, error) = (look.faint(), look.accent(), look.error());
    let frame = call.frame.map_or("-".into(), |frame| frame.to_string());
    let time = call.time.map_or("-".into(), |time| Timestamp(time).to_string());
    let latency = match (call.latency_ms, call.acks) {
        (Some(latency), _) => format!("{latency:.1} ms"),
        (None, Some(0)) => "acks=0".into(),
        (None, _) => if call.frame.is_some() { "no answer" } else { "-" }.into(),
    };
    let api = format!("{} v{}", call.api, call.api_version);
    let client = escape(call.client_id.as_deref().unwrap_or("(null)"));
    let from = call.connection.as_deref().and_then(|ends| ends.split(' ').next()).unwrap_or("-");
    let mut line = format!(
        "{frame:>8}  {faint}{time:24}{faint:#}  {latency:>9}  {accent}{api:23}{accent:#}  {client:20}  {faint}{from:21}{faint:#}"
    );
    let mut errors = BTreeMap::<&str, u64>::new();
    call.errors.iter().for_each(|it| *errors.entry(&it.name).or_default() += 1);
    for (name, count) in errors {
        let times = if count > 1 { format!(" ×{count}") } else { String::new() };
        line += &format!("  {error}{name}{times}{error:#}");
    }
    if call.incomplete {
        line += &format!("  {0}(incomplete){0:#}", look.warning());
    }
    line += &format!("  {}", escape(&call.subject()));
    line.trim_end().to_owned() + "\n"
}
