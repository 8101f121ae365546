//! Everything on the disk that an output is made from.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use recordscope_core::broker_files::files_beside;
use same_file::is_same_file;
use walkdir::WalkDir;

use crate::open::absolute;

/// All paths are without links.
#[derive(Debug, Default)]
pub(crate) struct Inputs {
    /// Those that are read as a whole.
    folders: Vec<PathBuf>,
    /// Regular files only: opening a pipe to identify it could block.
    pub files: Vec<(PathBuf, Metadata)>,
}

impl Inputs {
    /// What cannot be listed is passed over, since reading it fails too.
    pub fn list(paths: &[&Path]) -> Self {
        let mut inputs = Self::default();
        for path in paths {
            inputs.add(path);
            if path.is_dir() {
                let folder = absolute(path);
                let name = folder.file_name().unwrap_or_default().to_string_lossy();
                files_beside(&name).for_each(|file| inputs.add(&folder.with_file_name(file)));
            }
        }
        inputs
    }

    fn add(&mut self, path: &Path) {
        let Ok(metadata) = fs::metadata(path) else { return };
        // Standard input may come from a file that has lost its name.
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        if metadata.is_file() {
            self.files.push((path, metadata));
        } else if metadata.is_dir() && !self.folders.contains(&path) {
            self.folders.push(path.clone());
            for entry in WalkDir::new(path).into_iter().flatten() {
                if entry.path_is_symlink() {
                    self.add(entry.path());
                } else if let Some(metadata) = entry.metadata().ok().filter(Metadata::is_file) {
                    self.files.push((entry.into_path(), metadata));
                }
            }
        }
    }

    /// Whether `path` is one of the files or folders, under whatever name.
    pub fn has(&self, path: &Path) -> bool {
        let is_it = |input: &PathBuf| input == path || is_same_file(input, path).unwrap_or(false);
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => self.folders.iter().any(is_it),
            Ok(found) if found.is_file() => self.files.iter().any(|(file, _)| is_it(file)),
            _ => false,
        }
    }
}
