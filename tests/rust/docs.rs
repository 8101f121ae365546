//! The docs stay true.

use std::fs;
use std::process::Command;

use recordscope_core::finding::Code;

use crate::support::*;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn page(name: &str) -> String {
    fs::read_to_string(format!("{ROOT}/{name}")).unwrap()
}

fn all_pages() -> Vec<String> {
    let entries = fs::read_dir(format!("{ROOT}/docs")).unwrap();
    let names = entries.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    names.chain(["README.md".into()]).filter(|it| it.ends_with(".md")).map(|it| page(&it)).collect()
}

/// The blocks of a page that are fenced as `language`.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

/// An example may leave lines out, and end a line early with `…`.
#[test]
fn each_example_prints_what_it_shows() {
    let pages = all_pages();
    let examples: Vec<_> = pages.iter().flat_map(|page| blocks(page, "console")).collect();
    assert!(examples.len() > 5);
    for example in examples {
        let (command, shown) = example.split_once('\n').unwrap();
        let script = format!(
            "recordscope() {{ \"$0\" \"$@\"; }}; {} 2>&1",
            command.strip_prefix("$ ").unwrap()
        );
        let ran = Ran::of(Command::new("sh").args(["-c", &script, BINARY]).current_dir(ROOT), b"");
        let mut printed = ran.stdout.lines();
        for line in shown.lines() {
            let is_it = |printed: &str| {
                line.strip_suffix('…').map_or(printed == line, |start| printed.starts_with(start))
            };
            assert!(printed.any(is_it), "`{command}` does not print `{line}`:\n{}", ran.stdout);
        }
    }
}

/// This reaches the commands that cannot be run, for their placeholders.
#[test]
fn each_command_in_the_text_has_only_flags_that_exist() {
    let (listed, text) = (page("tests/surface/flags.txt"), all_pages().concat());
    let mut checked = 0;
    for (command, flags) in listed.lines().filter_map(|line| line.split_once(": ")) {
        for rest in text.split(&format!("recordscope {command} ")).skip(1) {
            let words = rest.split(['`', '\n', '|', '#']).next().unwrap().split(' ');
            for flag in words.filter(|word| word.starts_with("--")) {
                assert!(flags.split(' ').any(|known| known == flag), "{command} {flag}");
                checked += 1;
            }
        }
    }
    assert!(checked > 40, "{checked}");
}

#[test]
fn the_example_transaction_builds() {
    let (scratch, page) = (Scratch::new(), page("docs/converting.md"));
    run_with(&["build", "-", "-o", &scratch.path("out.log")], blocks(&page, "json")[0].as_bytes())
        .ok();
    let records = run(&["records", &scratch.path("out.log"), "--control", "--json"]).ok().lines();
    assert_eq!(
        (&records[0]["value"], &records[1]["control"]["type"]),
        (&"paid".into(), &"commit".into())
    );
}

#[test]
fn every_finding_code_is_documented() {
    let page = page("docs/findings.md");
    for code in Code::ALL {
        assert!(page.contains(&format!("| `{}` |", code.name())), "{code:?}");
    }
}
