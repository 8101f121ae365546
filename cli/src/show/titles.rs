//! What goes above and before the rows of a list that streams.

use recordscope_core::log::Log;
use recordscope_core::source::Origin;
use recordscope_core::text::{Timestamp, escape};

use super::{Look, Page};

/// Puts column titles above a list that streams, in a folder each file's name, and in a capture
/// each call.
pub(crate) struct Titles {
    titles: &'static str,
    names_files: bool,
    is_dump: bool,
    place_width: Option<usize>,
    current_file: Option<Option<String>>,
    current_call: Option<String>,
}

impl Titles {
    pub fn new(titles: &'static str, log: &Log) -> Self {
        let (names_files, is_dump) =
            (log.is_folder() || log.is_cluster(), log.has_record_sets() && !log.has_calls());
        Self {
            titles,
            names_files,
            is_dump,
            place_width: None,
            current_file: None,
            current_call: None,
        }
    }

    /// `rows` from `origin`, with what goes above them if the last ones came from elsewhere. The rows
    /// of a dump each start with their partition, since those take turns.
    pub fn above(&mut self, rows: Vec<u8>, origin: &Origin, look: Look) -> Vec<u8> {
        let (mut page, faint) = (Page::new(look), look.faint());
        if rows.is_empty() {
            return rows;
        }
        let place = self.is_dump.then(|| describe_place(origin)).flatten();
        if self.current_file.as_ref() != Some(&origin.file) {
            if self.current_file.replace(origin.file.clone()).is_some() {
                page.line("");
            }
            if let Some(file) = origin.file.as_deref().filter(|_| self.names_files) {
                page.title(&escape(file), false);
            }
            self.place_width = place.as_ref().map(|place| place.len().max(PLACE.len()) + 1);
            let place = self.place_width.map(|width| format!("{PLACE:width$}")).unwrap_or_default();
            // A time in another zone than UTC is longer.
            let time = format!("{:1$}", "TIME", Timestamp(1 << 40).to_string().len() - 20);
            page.line(&format!("{faint}{place}{}{faint:#}", self.titles.replace("TIME", &time)));
        }
        if let Some(call) =
            describe_call(origin).filter(|it| self.current_call.as_ref() != Some(it))
        {
            page.title(&escape(&call), false);
            self.current_call = Some(call);
        }
        if place.is_none() && self.place_width.is_none() {
            return if page.text().is_empty() { rows } else { [page.text().into(), rows].concat() };
        }
        let place = place.unwrap_or("-".into());
        let width = self.place_width.insert(place.len().max(self.place_width.unwrap_or(0)));
        let (place, mut out) = (format!("{place:width$}"), Vec::from(page.text()));
        for row in rows.split_inclusive(|&byte| byte == b'\n') {
            out.extend_from_slice(place.as_bytes());
            out.extend_from_slice(row);
        }
        out
    }
}

const PLACE: &str = "PARTITION";

fn describe_place(origin: &Origin) -> Option<String> {
    let topic = origin.topic.as_deref().map(|topic| escape(topic).into_owned());
    let parts = Vec::from_iter(topic.into_iter().chain(origin.partition.map(|it| it.to_string())));
    (!parts.is_empty()).then(|| parts.join("-"))
}

fn describe_call(origin: &Origin) -> Option<String> {
    let call = origin.call.as_ref()?;
    let topic = origin.topic.as_ref().or(call.topic_id.as_ref())?;
    let mut text = format!("{topic}-{}, {} v{}", origin.partition?, call.api, call.api_version);
    text.extend(call.client_id.as_ref().map(|id| format!(" by {id}")));
    text.extend(call.frame.map(|frame| format!(", frame {frame}")));
    text.extend(call.time.map(|time| format!(" at {}", Timestamp(time))));
    Some(text)
}
