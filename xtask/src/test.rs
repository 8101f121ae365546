//! `cargo xtask test`: every linter, type checker and test.

use std::time::Instant;

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use crate::python::Venv;
use crate::{chromium, node, say, stamp, target_dir, wasm};

struct Part {
    name: &'static str,
    needs_npm_package: bool,
    check: fn(&Shell) -> Result<()>,
}

const PARTS: [Part; 5] = [
    Part { name: "rust", needs_npm_package: false, check: rust },
    Part { name: "js", needs_npm_package: true, check: js },
    // The parity test asks all three front ends.
    Part { name: "python", needs_npm_package: true, check: python },
    Part { name: "browser", needs_npm_package: true, check: browser },
    Part { name: "install", needs_npm_package: false, check: install },
];

/// Checks the named parts, or all of them.
pub fn run(sh: &Shell, names: &[String]) -> Result<()> {
    let known = PARTS.map(|part| part.name);
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        bail!("unknown part `{unknown}`: choose from {}", known.join(", "));
    }
    let wanted = |part: &&Part| names.is_empty() || names.iter().any(|name| name == part.name);
    let mut package_is_built = false;
    let mut passed = Vec::new();
    for part in PARTS.iter().filter(wanted) {
        let start = Instant::now();
        if part.needs_npm_package && !package_is_built {
            node::build_package(sh, wasm::Profile::Test)?;
            package_is_built = true;
        }
        (part.check)(sh).with_context(|| format!("`cargo xtask test {}` failed", part.name))?;
        passed.push(format!("{} ({} s)", part.name, start.elapsed().as_secs()));
    }
    say(&format!("Passed: {}", passed.join(", ")));
    Ok(())
}

fn rust(sh: &Shell) -> Result<()> {
    say("Linting Rust");
    cmd!(sh, "cargo fmt --all --check").run()?;
    let fuzzer = "--features=recordscope-fuzz/libfuzzer-sys";
    cmd!(sh, "cargo clippy --workspace --all-targets {fuzzer} -- -D warnings").run()?;
    wasm::cargo(sh, "clippy", wasm::READER)?.args(["--", "-D", "warnings"]).run()?;
    say("Testing Rust");
    cmd!(sh, "cargo test --quiet --workspace").run()?;
    // A workspace build turns on the C codecs everywhere; alone, the core has the portable ones.
    Ok(cmd!(sh, "cargo test --quiet --package recordscope-core").run()?)
}

fn js(sh: &Shell) -> Result<()> {
    say("Linting and type-checking TypeScript");
    node::script(sh, "lint")?;
    node::script(sh, "typecheck")?;
    say("Testing the npm package in Node");
    node::script(sh, "test:node")
}

fn python(sh: &Shell) -> Result<()> {
    let venv = Venv::with_group(sh, "dev")?;
    venv.install_project(sh, "dev")?;
    say("Linting and type-checking Python");
    venv.module(sh, "ruff").arg("check").run()?;
    venv.module(sh, "ruff").args(["format", "--check"]).run()?;
    venv.module(sh, "mypy").run()?;
    venv.module(sh, "mypy.stubtest").arg("recordscope._native").run()?;
    say("Testing Python");
    cmd!(sh, "cargo build --package recordscope").run()?;
    let cli = target_dir(sh).join(format!("debug/recordscope{}", std::env::consts::EXE_SUFFIX));
    Ok(venv.module(sh, "pytest").arg("--quiet").env("RECORDSCOPE_CLI", cli).run()?)
}

fn browser(sh: &Shell) -> Result<()> {
    let _browser = sh.push_env("CHROMIUM", chromium::locate(sh)?);
    node::build_page(sh)?;
    say("Testing in Chromium");
    node::script(sh, "test:browser")
}

/// Each way to install compiles the product anew, so this waits for a change to what is packed:
/// to the list of files, or to a manifest. Deleting `target/install` runs it too.
fn install(sh: &Shell) -> Result<()> {
    let listed = cmd!(sh, "git ls-files --cached --others --exclude-standard").read()?;
    let mut files: Vec<_> = listed.lines().collect();
    files.sort_unstable();
    let decides = |name: &&&str| {
        name.ends_with(".toml") || name.ends_with(".lock") || name.starts_with("tests/install/")
    };
    let manifests: Vec<_> = files.iter().filter(decides).map(|it| sh.read_file(it).ok()).collect();
    stamp::unless_fresh(sh, target_dir(sh).join("install/.stamp"), (&files, manifests), || {
        let venv = Venv::with_group(sh, "dev")?;
        say("Installing the packages outside the checkout");
        Ok(venv.module(sh, "pytest").args(["--quiet", "tests/install"]).run()?)
    })
}
