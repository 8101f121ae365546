//! The repository's test data.

use std::path::Path;

use walkdir::WalkDir;

/// The files under a folder of the repository, with their paths from that folder, in order.
pub(crate) fn files(folder: &str) -> Vec<(String, Vec<u8>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(folder);
    let entries = WalkDir::new(&folder).sort_by_file_name().into_iter().flatten();
    let read = |path: &Path| {
        let name = path.strip_prefix(&folder).ok()?.to_str()?.replace('\\', "/");
        Some((name, std::fs::read(path).ok()?))
    };
    entries.filter_map(|entry| read(entry.path())).collect()
}

/// The contents of those with one of these endings.
pub(crate) fn contents(folder: &str, endings: &[&str]) -> impl Iterator<Item = Vec<u8>> {
    let is_wanted = move |name: &str| endings.iter().any(|ending| name.ends_with(ending));
    files(folder).into_iter().filter(move |file| is_wanted(&file.0)).map(|file| file.1)
}
