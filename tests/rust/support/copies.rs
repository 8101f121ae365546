use std::fs;
use std::path::Path;

use super::{Scratch, data, files};

impl Scratch {
    /// Copies a folder of the data to `name`, and returns its path.
    pub fn copy_of(&self, folder: &str, name: &str) -> String {
        for file in files(folder, "") {
            let within = Path::new(&file).strip_prefix(data(folder)).unwrap();
            self.file(&format!("{name}/{}", within.display()), fs::read(&file).unwrap());
        }
        self.path(name)
    }
}

pub fn edit(path: &str, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

/// The path of one of a segment's files.
pub fn segment_file(partition: &str, base: i64, ending: &str) -> String {
    format!("{partition}/{base:020}.{ending}")
}
