//! Writes the JSON Schema, and the TypeScript and Python types, of all options and reports.

mod catalog;
mod lines;
mod python;
mod schema;
mod typescript;

use std::path::{Path, PathBuf};
use std::{fs, io};

const NOTICE: &str = "Generated from the Rust types by `cargo xtask types`. Do not edit.";

fn main() -> io::Result<()> {
    files().into_iter().try_for_each(|(path, text)| fs::write(path, text))
}

fn files() -> [(PathBuf, String); 5] {
    let (reports, options) = (catalog::reports(), catalog::options());
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
    [
        ("docs/json-schema.json", format!("{:#}\n", reports.published())),
        ("wasm/js/generated/reports.ts", typescript::reports(&reports.types)),
        ("wasm/js/generated/options.ts", typescript::options(&options)),
        ("python/recordscope/_reports.py", python::reports(&reports.types)),
        ("python/recordscope/_options.py", python::options(&options)),
    ]
    .map(|(path, text)| (root.join(path), text))
}

#[test]
fn the_generated_files_are_current() {
    for (path, text) in files() {
        let is_current = fs::read_to_string(&path).is_ok_and(|it| it.replace('\r', "") == text);
        assert!(is_current, "{} is out of date: run `cargo xtask types`", path.display());
    }
}
