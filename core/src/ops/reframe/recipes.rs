//! Sound payloads with one frame all get the same new one, so that is worked out once.

use super::repair::{Change, Refusal, Repairer};
use crate::payload::write::Framed;
use crate::payload::{Framing, Outcome, Part, Payload, SchemaId};
use crate::schema::NullSink;
use crate::source::Origin;

/// A topic has few schemas, and they are searched one by one.
const MAX_RECIPES: usize = 32;

/// What one thread has learnt about the payloads of one segment.
#[derive(Default)]
pub(super) struct Recipes {
    place: (Option<String>, Option<String>),
    known: Vec<Recipe>,
}

struct Recipe {
    kind: Kind,
    /// The bytes before the data, and the message that a header chooses.
    old: (Vec<u8>, Vec<u8>),
    new: Framed,
    id: Option<SchemaId>,
}

/// The part, what it decodes as, and whether its id is Apicurio's global one.
type Kind = (Part, Outcome, bool);

impl Recipes {
    pub fn keep_for(&mut self, origin: &Origin) {
        if (&origin.topic, &origin.file) != (&self.place.0, &self.place.1) {
            *self = Self { place: (origin.topic.clone(), origin.file.clone()), known: Vec::new() };
        }
    }

    /// What [`Repairer::repair`] gives.
    #[inline]
    pub fn repair(
        &mut self,
        repairer: &mut Repairer<'_>,
        payload: Payload<'_>,
    ) -> Result<Option<Change>, Box<Refusal>> {
        // Eight bytes may be a number instead.
        let bytes = payload.bytes.filter(|it| it.len() != 8 && repairer.keeps_data_in_place());
        let frame = bytes.and_then(|_| payload.frame()).filter(|it| !it.is_avro_json);
        let sound = frame.and_then(|frame| {
            let outcome = repairer.reader.decode(payload, &mut NullSink).ok()?;
            let is_plain = outcome.warning.is_none() && !outcome.has_unknown_fields;
            (is_plain && outcome.framing != Framing::None)
                .then_some(((payload.part, outcome, frame.has_global_id), frame.message))
        });
        let Some((bytes, (kind, message))) = bytes.zip(sound) else {
            return repairer.repair(payload);
        };
        let fits = |it: &&Recipe| {
            it.kind == kind && bytes.starts_with(&it.old.0) && it.old.1.iter().eq(message)
        };
        if let Some(Recipe { old, new, id, .. }) = self.known.iter().find(fits) {
            let framed = Framed {
                bytes: [&new.bytes, &bytes[old.0.len()..]].concat(),
                headers: new.headers.clone(),
            };
            return Ok(Some(Change { framed, id: *id, is_checked: true, data_size: None }));
        }
        let change = repairer.repair(payload)?;
        if let Some(Change { framed, id, data_size: Some(size), .. }) = &change
            && self.known.len() < MAX_RECIPES
            && let Some((old, data)) = bytes.split_at_checked(bytes.len().wrapping_sub(*size))
            && let Some(new) = framed.bytes.strip_suffix(data)
        {
            let new = Framed { bytes: new.into(), headers: framed.headers.clone() };
            self.known.push(Recipe { kind, old: (old.into(), message.into()), new, id: *id });
        }
        Ok(change)
    }
}
