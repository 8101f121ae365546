//! The core's modules depend one way, in the order of the table in its `lib.rs`.

use std::fs;
use std::path::Path;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../core/src");

/// The code of a module and all below it, without comments.
fn code_of(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| code_of(&entry.unwrap().path())).collect(),
        Err(_) => {
            let text = fs::read_to_string(path.with_extension("rs")).unwrap_or_default();
            let lines = text.split_inclusive('\n');
            lines.filter(|line| !line.trim_start().starts_with("//")).collect()
        }
    }
}

#[test]
fn a_module_uses_only_those_before_it() {
    let map = fs::read_to_string(format!("{SOURCE}/lib.rs")).unwrap();
    let cells = map.lines().filter_map(|line| line.strip_prefix("//! | ")?.split('|').next());
    let order = Vec::from_iter(cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)));
    let declared = map.lines().filter_map(|line| line.strip_suffix(';')?.split("mod ").nth(1));
    assert_eq!(Vec::from_iter(declared.filter(|name| !order.contains(name))), [""; 0]);

    let mut backward = Vec::new();
    for (place, module) in order.iter().enumerate() {
        let code = code_of(&Path::new(SOURCE).join(module));
        assert!(!code.is_empty() && !code.contains("crate::{"), "{module} cannot be checked");
        let used = order[place + 1..].iter().filter(|it| code.contains(&format!("crate::{it}::")));
        backward.extend(used.map(|later| format!("{module} uses {later}")));
    }
    assert_eq!(backward, [""; 0]);
}
