//! Puts reframed batches into one segment, or into one for each partition.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::batch::Output;
use crate::broker_files::FileKind;
use crate::finding::{Code, Finding};
use crate::ops::convert::{OwedMarkers, refuse_disorder};
use crate::ops::salvage::Chunk;
use crate::source::Origin;
use crate::text::spelt;

#[derive(Default)]
pub(super) struct Segments {
    /// For a folder: the topic and partition of records that name none.
    pub stated: Option<(Option<String>, Option<i32>)>,
    /// Whether the partitions' records come mixed and in any order, as in a dump or a capture.
    pub is_mixed: bool,
    open: BTreeMap<String, Segment>,
}

struct Segment {
    file: Arc<str>,
    held: Vec<u8>,
    markers: OwedMarkers,
    last_offset: i64,
}

impl Segments {
    /// The chunks that can be written now. A file's come in a row.
    pub fn add(&mut self, origin: &Origin, output: Output) -> Result<Vec<Chunk>, Box<Finding>> {
        let Some(base_offset) = output.base_offset else { return Ok(Vec::new()) };
        let folder = self.folder(origin)?;
        let is_new = !self.is_mixed && !self.open.contains_key(&folder);
        let mut chunks = if is_new { self.finish() } else { Vec::new() };
        let file = || format!("{folder}/{}", FileKind::Log.name_at(base_offset.max(0))).into();
        let segment = self.open.entry(folder.clone()).or_insert_with(|| Segment {
            file: file(),
            held: Vec::new(),
            markers: OwedMarkers::default(),
            last_offset: i64::MIN,
        });
        segment.markers.add(output.markers);
        let (bytes, _) = segment.markers.merge_into(output.bytes);
        if self.is_mixed
            && let Some(refusal) = refuse_disorder(&mut segment.last_offset, &bytes)
        {
            return Err(refusal.into());
        }
        match self.is_mixed && self.stated.is_some() {
            true => segment.held.extend(bytes),
            false => chunks.push(Chunk { file: segment.file.clone(), bytes: bytes.into() }),
        }
        Ok(chunks)
    }

    /// All that is left of the open segments.
    pub fn finish(&mut self) -> Vec<Chunk> {
        let ending = |Segment { file, mut held, mut markers, .. }| {
            held.extend(markers.take().0);
            Chunk { file, bytes: held.into() }
        };
        std::mem::take(&mut self.open).into_values().map(ending).collect()
    }

    fn folder(&self, origin: &Origin) -> Result<String, Box<Finding>> {
        let Some((topic, partition)) = &self.stated else { return Ok(String::new()) };
        // A dump can name any topic, and this becomes a path.
        let is_legal =
            |name: &&String| name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let topic = origin.topic.as_ref().or(topic.as_ref()).filter(is_legal);
        let place = topic.zip(origin.partition.or(*partition).filter(|&it| it >= 0));
        place.map(|(topic, number)| format!("{topic}-{number}")).ok_or_else(|| {
            let message = "A folder is named after its topic and partition, and these records have no valid ones.";
            let fix = spelt("Give {--topic} and {--partition}, or write one segment.");
            Finding::error(Code::CannotReframe, message, fix).into()
        })
    }
}
