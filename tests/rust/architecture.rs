//! Rules for the core's source: which module may use which, and how messages name options.

use std::fs;
use std::path::{Path, PathBuf};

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

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

/// The string literals in some code.
fn strings_of(code: &str) -> Vec<String> {
    let code = code.replace(r"\\", "").replace("'\"'", "").replace("\\\"", "");
    code.split('"').skip(1).step_by(2).map(Into::into).collect()
}

#[test]
fn a_message_names_our_flags_through_spelt() {
    let flags = Vec::from_iter(include_str!("../surface/flags.txt").split_whitespace());
    let is_ours = |rest: &str| {
        let name = rest.split(|c: char| !c.is_ascii_lowercase() && c != '-').next().unwrap();
        flags.contains(&&*format!("--{name}"))
    };
    let folders = [SOURCE.into(), format!("{SOURCE}/../../native/src")];
    let files = folders.iter().flat_map(|folder| files_below(Path::new(folder)));
    let (mut wrong, mut templates) = (Vec::new(), 0);
    for file in files.filter(|file| !file.ends_with("spelling.rs")) {
        let code = code_of(&file);
        for string in strings_of(&code) {
            // A command, or a piece of one, is the same in every front end.
            let prose = String::from_iter(string.split('`').step_by(2));
            let prose = prose.split(": recordscope ").next().unwrap();
            if ["recordscope ", "kafka-", " --"].iter().any(|start| string.starts_with(start)) {
                continue;
            }
            for (at, _) in prose.match_indices("--") {
                let (is_template, rest) = (prose[..at].ends_with('{'), &prose[at + 2..]);
                templates += usize::from(is_template);
                let is_right = match is_template {
                    true => is_ours(rest) && code.contains("spelt"),
                    false => !is_ours(rest) && !rest.starts_with('{'),
                };
                wrong.extend((!is_right).then(|| format!("{}: {string}", file.display())));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
    assert!(templates > 30, "only {templates} flags were found");
}

/// The names in the paths that a module takes from its parent, or from `open`.
fn imports_of(code: &str) -> Vec<&str> {
    let starts = ["super::", "crate::open::"].into_iter().flat_map(|it| code.match_indices(it));
    let paths = starts.map(|(at, _)| code[at..].split([';', '(']).next().unwrap());
    paths.flat_map(names_in).collect()
}

fn names_in(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

/// The modules in `folder` that are part of an import cycle, or that use one.
fn cycles_in(folder: &Path) -> Vec<String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let modules = paths.filter(|path| !path.ends_with("mod.rs"));
    let name = |path: &Path| path.file_stem().unwrap().to_string_lossy().into_owned();
    let mut left = Vec::from_iter(modules.map(|path| (name(&path), code_of(&path))));
    let parent = code_of(&folder.join("mod.rs"));
    // A module is also used through the items that its parent imports from it.
    let uses = |code: &str, module: &str| {
        let lists =
            parent.split(&format!("use {module}::")).skip(1).map(str::to_owned).collect::<Vec<_>>();
        let items = lists.iter().flat_map(|list| names_in(list.split(';').next().unwrap()));
        let imports = imports_of(code);
        items.chain([module]).any(|name| imports.contains(&name))
    };
    while let Some(leaf) = left
        .iter()
        .position(|(own, code)| !left.iter().any(|(other, _)| other != own && uses(code, other)))
    {
        left.remove(leaf);
    }
    left.into_iter().map(|(name, _)| name).collect()
}

#[test]
fn the_files_of_open_have_no_import_cycle() {
    let files = files_below(&Path::new(SOURCE).join("open"));
    for root in files.iter().filter(|file| file.ends_with("mod.rs")) {
        assert_eq!(cycles_in(root.parent().unwrap()), [""; 0], "beside {}", root.display());
    }
}
