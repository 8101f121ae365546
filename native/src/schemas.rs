//! Loads schemas from files, folders, a `_schemas` partition and registries.

use std::fmt::Display;
use std::fs;
use std::path::{Component, Path, PathBuf};

use recordscope_core::broker_files::{is_live_folder, is_segment_file};
use recordscope_core::error::Error;
use recordscope_core::finding::Finding;
use recordscope_core::payload::schemas_topic::replay;
use recordscope_core::payload::{
    DecodeOptions, Decoding, Registry, is_schema_file, read_schema_file,
};
use recordscope_core::schema::{Definition, Format, SchemaError, SchemaKey, Schemas};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::client_config::Settings;
use crate::{ClientConfig, Opener};

fn failure(path: &Path, problem: impl Display) -> Error {
    // A URL with a typo in its scheme is taken for a path, and may hold a password.
    let shown = path.to_string_lossy();
    let shown = match shown.rsplit_once('@') {
        Some((user, place)) if user.contains(':') && !path.exists() => format!("…@{place}"),
        _ => shown.into_owned(),
    };
    Error::Invalid(format!("cannot read schemas from {}: {problem}", shown))
}

fn is_url(place: &str) -> bool {
    let scheme = place.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https"))
}

#[cfg(feature = "registry")]
fn registry(
    url: &str,
    gets_credentials: bool,
    own: &Settings,
) -> Result<Box<dyn Registry>, String> {
    Ok(Box::new(crate::registry::HttpRegistry::new(url, gets_credentials, own)?))
}

#[cfg(not(feature = "registry"))]
fn registry(
    _url: &str,
    _gets_credentials: bool,
    _: &Settings,
) -> Result<Box<dyn Registry>, String> {
    Err("a registry's URL needs the feature `registry` of recordscope-native".into())
}

/// Where the user says that schemas are.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct SchemaSources {
    /// Folders, files, `_schemas` partitions and registries' URLs. Where two have the same id, the
    /// first counts, and files come before registries. Only the first registry gets credentials.
    #[serde(rename = "schemas")]
    pub places: Vec<PathBuf>,
    /// The schema of keys that have no id, or an unknown one.
    #[cfg_attr(feature = "schemars", schemars(extend("x-host-type" = "Path")))]
    pub key_schema: Option<PathBuf>,
    /// The same for values.
    #[cfg_attr(feature = "schemars", schemars(extend("x-host-type" = "Path")))]
    pub value_schema: Option<PathBuf>,
    /// A consumer's own schema.
    #[cfg_attr(feature = "schemars", schemars(extend("x-host-type" = "Path")))]
    pub reader_schema: Option<PathBuf>,
    /// Files that are not on the disk, as names and texts. They come before `places`.
    #[cfg_attr(feature = "schemars", schemars(skip))]
    pub texts: Vec<(String, String)>,
    /// The text of `key_schema`, which is then only its name.
    #[cfg_attr(feature = "schemars", schemars(skip))]
    pub key_schema_text: Option<String>,
    /// The same for `value_schema`.
    #[cfg_attr(feature = "schemars", schemars(skip))]
    pub value_schema_text: Option<String>,
    /// The same for `reader_schema`.
    #[cfg_attr(feature = "schemars", schemars(skip))]
    pub reader_schema_text: Option<String>,
}

/// What was read.
pub struct LoadedSchemas {
    /// What decodes with it.
    pub decoding: Decoding,
    /// Damage in a `_schemas` partition.
    pub findings: Vec<Finding>,
    /// The schemas of the texts and places, and the imports of the named ones.
    pub definitions: Vec<Definition>,
    /// The key's, the value's and the reader's schema.
    pub named: [Option<Definition>; 3],
}

impl SchemaSources {
    /// Whether decoding may have to wait for a registry.
    pub fn has_registry(&self, client: &ClientConfig) -> bool {
        self.places.iter().any(|place| place.to_str().is_some_and(is_url))
            || client.settings().is_ok_and(|it| it.registry().is_some())
    }

    /// The files and folders that loading reads, with the imports that it finds by itself.
    pub fn paths(&self) -> Vec<PathBuf> {
        let mut loader = Loader::default();
        let named =
            [&self.key_schema, &self.value_schema, &self.reader_schema].into_iter().flatten();
        // A pipe was read when the schemas were loaded, and would now block.
        named.clone().filter(|path| path.is_file()).for_each(|path| {
            _ = read_one(path, None).and_then(|it| loader.add_with_imports(path, it))
        });
        let places = self.places.iter().filter(|place| !place.to_str().is_some_and(is_url));
        places.chain(named).cloned().chain(loader.imports).collect()
    }

    /// Reads the files; a registry is asked only when a schema is wanted. The findings are damage
    /// in a `_schemas` partition.
    pub fn load(&self, options: DecodeOptions) -> Result<(Decoding, Vec<Finding>), Error> {
        self.load_for(&ClientConfig::default(), options).map(|it| (it.decoding, it.findings))
    }

    /// The same, with the registry that a cluster's `client` has, unless another is named.
    pub fn load_for(
        &self,
        client: &ClientConfig,
        mut options: DecodeOptions,
    ) -> Result<LoadedSchemas, Error> {
        let (settings, none) = (client.settings()?, Settings::default());
        let (mut loader, mut registries) = (Loader::default(), Vec::<Box<dyn Registry>>::new());
        for (name, text) in &self.texts {
            loader
                .add(read_schema_file(name, text).map_err(|error| failure(name.as_ref(), error))?);
        }
        for place in &self.places {
            match place.to_str().filter(|place| is_url(place)) {
                Some(url) => {
                    // The client's credentials are for its own registry alone.
                    let own = if settings.registry() == Some(url) { &settings } else { &none };
                    registries
                        .push(registry(url, registries.is_empty(), own).map_err(Error::Invalid)?)
                }
                None => loader.add_place(place)?,
            }
        }
        if let Some(url) = settings.registry().filter(|_| registries.is_empty()) {
            registries.push(registry(url, true, &settings).map_err(Error::Invalid)?);
        }
        let (mut named, mut keys) = (<[Option<Definition>; 3]>::default(), [None; 3]);
        let paths = [&self.key_schema, &self.value_schema, &self.reader_schema];
        let texts = [&self.key_schema_text, &self.value_schema_text, &self.reader_schema_text];
        for (index, path) in paths.into_iter().enumerate() {
            let Some(path) = path else { continue };
            let mut definition = read_one(path, texts[index].as_deref())?;
            if index == 2 {
                // No record was written with the reader's, so it takes no id or subject from its name.
                let Definition { format, text, references, file, .. } = definition;
                definition = Definition { format, text, references, file, ..Default::default() };
            }
            keys[index] = Some(loader.add_with_imports(path, definition.clone())?);
            named[index] = Some(definition);
        }
        [options.key_schema, options.value_schema, options.reader_schema] = keys;
        let Loader { schemas, findings, definitions, .. } = loader;
        let decoding = Decoding::new(schemas, registries, options)?;
        Ok(LoadedSchemas { decoding, findings, definitions, named })
    }
}

#[derive(Default)]
struct Loader {
    schemas: Schemas,
    findings: Vec<Finding>,
    imports: Vec<PathBuf>,
    definitions: Vec<Definition>,
}

impl Loader {
    fn add(&mut self, definitions: Vec<Definition>) {
        definitions.iter().for_each(|it| _ = self.schemas.add(it.clone()));
        self.definitions.extend(definitions);
    }

    fn add_place(&mut self, path: &Path) -> Result<(), Error> {
        let metadata = fs::metadata(path).map_err(|error| failure(path, error))?;
        let partition = path.join("_schemas-0");
        let definitions = match metadata.is_dir() {
            true if partition.is_dir() => self.replay(&partition)?,
            true => {
                let files = files_below(path, usize::MAX)?;
                let has_segments =
                    files.iter().any(|file| is_segment_file(&file.to_string_lossy()));
                let schemas = files.iter().filter(|file| is_schema_file(&file.to_string_lossy()));
                let read: Vec<_> = schemas.map(|file| read(file)).collect::<Result<_, _>>()?;
                if read.is_empty() && has_segments { self.replay(path)? } else { read.concat() }
            }
            false if is_segment_file(&path.to_string_lossy()) => self.replay(path)?,
            false => read(path)
                .or_else(|error| self.replay(path).ok().filter(|it| !it.is_empty()).ok_or(error))?,
        };
        if definitions.is_empty() {
            return Err(failure(
                path,
                "it holds no .avsc, .proto or .json file, and no schema records of a _schemas partition",
            ));
        }
        self.add(definitions);
        Ok(())
    }

    fn replay(&mut self, path: &Path) -> Result<Vec<Definition>, Error> {
        let log = Opener::default().open_log(path).map_err(|error| failure(path, error))?;
        let (definitions, findings) = replay(&log).map_err(|error| failure(path, error))?;
        self.findings.extend(findings);
        Ok(definitions)
    }

    /// Its imports are looked for in, below and above its folder, if it has any that are not yet there.
    fn add_with_imports(
        &mut self,
        path: &Path,
        definition: Definition,
    ) -> Result<SchemaKey, Error> {
        let format = definition.format;
        let key = self.schemas.add(definition);
        if path.exists()
            && (self.schemas.get(key).plans().is_err()
                || format == Format::Json && self.schemas.get(key).text().contains("$ref"))
        {
            let folder =
                path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
            let files = files_below(folder, IMPORT_DEPTH).unwrap_or_default();
            let neighbours = files.iter().filter(|file| file.extension() == path.extension());
            for file in neighbours {
                let Ok(definitions) = read(file) else { continue };
                self.add(definitions);
                self.imports.push(file.clone());
            }
            // Protobuf's imports are relative to the root of a tree, which is some folder above.
            let folder = std::path::absolute(folder).unwrap_or_default();
            while let Err(SchemaError::MissingImport(import)) = self.schemas.get(key).plans()
                && Path::new(&import).components().all(|it| matches!(it, Component::Normal(_)))
                && let Some(file) =
                    folder.ancestors().map(|it| it.join(&import)).find(|it| it.is_file())
                && !self.imports.contains(&file)
            {
                self.add(read(&file)?);
                self.imports.push(file);
            }
        }
        Ok(key)
    }
}

/// How far below a named schema its imports are looked for.
const IMPORT_DEPTH: usize = 4;

fn files_below(folder: &Path, depth: usize) -> Result<Vec<PathBuf>, Error> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && is_live_folder(&name)
    };
    let walk = WalkDir::new(folder).follow_links(true).max_depth(depth).sort_by_file_name();
    let entries = walk.into_iter().filter_entry(is_wanted);
    let files = entries.filter(|entry| entry.as_ref().map_or(true, |it| it.file_type().is_file()));
    files
        .map(|entry| {
            entry.map(walkdir::DirEntry::into_path).map_err(|error| failure(folder, error))
        })
        .collect()
}

fn read_one(path: &Path, text: Option<&str>) -> Result<Definition, Error> {
    let given = text
        .map(|it| read_schema_file(&path.to_string_lossy(), it).map_err(|it| failure(path, it)));
    let [definition] = given
        .unwrap_or_else(|| read(path))?
        .try_into()
        .map_err(|_| failure(path, "it must hold one schema"))?;
    Ok(definition)
}

fn read(path: &Path) -> Result<Vec<Definition>, Error> {
    let bytes = fs::read(path).map_err(|error| failure(path, error))?;
    let text = recordscope_core::text::decode_text(&bytes).map_err(|error| failure(path, error))?;
    read_schema_file(&path.to_string_lossy(), &text).map_err(|error| failure(path, error))
}
