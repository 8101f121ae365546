//! Chooses among schema files without an id, when several fit the data.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Content, Decoding, Frame, Known, Profile};
use crate::schema::{Options, SchemaKey};

impl Decoding {
    /// The file that best fits `frames`, of which one in ten may be broken. `None` if another fits
    /// as well and gives other values.
    pub(super) fn only_file_for(
        &self,
        frames: &[Frame<'_>],
        profile: &Profile,
    ) -> Option<Arc<Known>> {
        let mut candidates = Vec::new();
        for schema in &self.0.files {
            let fits = frames.iter().filter_map(|frame| Some(frame.clean_fit(schema)?.content));
            let fits: Vec<_> = fits.collect();
            if let Some(first) = fits.first().filter(|_| fits.len() * 10 >= frames.len() * 9) {
                let is_named = first.plan.full_name().is_some();
                let rank = (fits.len(), profile.has(schema), is_named, !self.is_imported(schema));
                candidates.push((rank, schema, fits));
            }
        }
        let (rank, best, fits) = candidates.iter().max_by_key(|it| it.0)?;
        // Two records with the same types in the same order cannot be told apart.
        let json = |content: &Content| content.json(Options::default());
        let mut others = candidates.iter().filter(|it| it.0 == *rank && it.1.key != best.key);
        let is_alone = others.all(|other| other.2.iter().map(json).eq(fits.iter().map(json)));
        is_alone.then(|| Arc::clone(best))
    }

    /// Whether another schema file imports it, which makes it an unlikely schema for a payload.
    pub(super) fn is_imported(&self, schema: &Known) -> bool {
        self.0.imported.get_or_init(|| imported(&self.0.files)).contains(&schema.key)
    }
}

/// Each language names what it uses in quotes: Protobuf and JSON Schema a path, Avro a type.
fn imported(files: &[Arc<Known>]) -> Vec<SchemaKey> {
    fn type_name(file: &Known) -> Option<&str> {
        file.plans.as_ref().ok()?.first()?.full_name()
    }
    fn base(path: &str) -> &str {
        path.split('#').next().and_then(|it| it.rsplit('/').next()).unwrap_or(path)
    }
    let mut used = BTreeSet::new();
    for file in files {
        let quoted = file.definition.text.split(['"', '\'']).map(base);
        used.extend(quoted.filter(|&it| Some(it) != type_name(file)));
    }
    let is_used = |file: &&Arc<Known>| {
        let path = file.definition.file.as_deref().map(base);
        path.into_iter().chain(type_name(file)).any(|name| used.contains(name))
    };
    files.iter().filter(is_used).map(|file| file.key).collect()
}
