//! `cargo xtask test`: every linter, type checker and test.

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::python::Venv;
use crate::steps::{self, Step};
use crate::{node, say, target_dir, tools, wasm};

const COMMAND: &str = "recordscope";

/// The long ones come first, so that no core waits at the end.
const STEPS: [Step; 14] = [
    Step { name: "native", needs: &[], run: native },
    Step {
        name: "package",
        needs: &[],
        run: |sh| node::build_package(sh, wasm::Profile::chosen(sh)),
    },
    Step { name: "tools", needs: &[], run: tools::install_for_tests },
    Step { name: "venv", needs: &[], run: |sh| venv(sh).map(drop) },
    Step { name: "extension", needs: &["native", "venv"], run: |sh| venv(sh)?.link_project(sh) },
    // The parity test asks all three front ends.
    Step { name: "python-tests", needs: &["extension", "package", "tools"], run: python_tests },
    Step { name: "rust-tests", needs: &["native", "tools"], run: rust_tests },
    Step { name: "browser-tests", needs: &["package", "tools"], run: browser_tests },
    Step { name: "rust-lint", needs: &["native"], run: rust_lint },
    Step { name: "js-tests", needs: &["package"], run: |sh| node::script(sh, "test:node") },
    Step { name: "js-lint", needs: &["package"], run: js_lint },
    Step { name: "python-lint", needs: &["extension"], run: python_lint },
    Step { name: "install-tests", needs: &["venv"], run: install_tests },
    Step { name: "feature-lint", needs: &["install-tests"], run: feature_lint },
];

const PARTS: [(&str, &[&str]); 5] = [
    ("rust", &["rust-lint", "rust-tests"]),
    ("js", &["js-lint", "js-tests"]),
    ("python", &["python-lint", "python-tests"]),
    ("browser", &["browser-tests"]),
    ("install", &["install-tests", "feature-lint"]),
];

/// Checks the named parts. The default is all but `install`, which compiles the product four times.
pub fn run(sh: &Shell, names: &[String]) -> Result<()> {
    let known = PARTS.map(|part| part.0);
    let mut names: Vec<_> = names.iter().map(String::as_str).collect();
    if names.is_empty() {
        names.extend(known.iter().filter(|name| **name != "install"));
    }
    let mut wanted = Vec::new();
    for name in names {
        let unknown = || format!("unknown part `{name}`: choose from {}", known.join(", "));
        wanted.extend(PARTS.iter().find(|part| part.0 == name).with_context(unknown)?.1);
    }
    steps::run(sh, &STEPS, wanted)
}

/// Runs one step, without those that it needs.
pub fn step(sh: &Shell, args: &[String]) -> Result<()> {
    let unknown = || format!("choose one of {}", STEPS.map(|step| step.name).join(", "));
    (STEPS.iter().find(|step| args == [step.name]).with_context(unknown)?.run)(sh)
}

/// The tests, the command and the Python extension. Cargo unifies features over the packages that
/// a command names, so every command here names the whole workspace, and they share one core.
fn native(sh: &Shell) -> Result<()> {
    say("Building the Rust tests, the command and the Python extension");
    cmd!(sh, "cargo build --quiet --workspace --lib --tests --bin recordscope").run()?;
    let (built, copy) = (target_dir(sh).join(format!("debug/{COMMAND}{EXE_SUFFIX}")), command(sh));
    sh.remove_path(&copy)?;
    sh.create_dir(copy.with_file_name(""))?;
    Ok(sh.copy_file(built, copy)?)
}

/// A copy, since `cargo test` may replace the one in `debug/` while another step runs it.
fn command(sh: &Shell) -> PathBuf {
    target_dir(sh).join(format!("tested/{COMMAND}{EXE_SUFFIX}"))
}

fn rust_tests(sh: &Shell) -> Result<()> {
    say("Testing Rust");
    Ok(cmd!(sh, "cargo test --quiet --workspace --no-fail-fast").run()?)
}

fn rust_lint(sh: &Shell) -> Result<()> {
    say("Linting Rust");
    cmd!(sh, "cargo fmt --all --check").run()?;
    let fuzzer = "--features=recordscope-fuzz/libfuzzer-sys";
    Ok(cmd!(sh, "cargo clippy --quiet --workspace --all-targets {fuzzer} -- -D warnings").run()?)
}

fn js_lint(sh: &Shell) -> Result<()> {
    say("Linting the reading engine and TypeScript");
    wasm::cargo(sh, "clippy", wasm::READER)?.args(["--", "-D", "warnings"]).run()?;
    node::script(sh, "lint")?;
    node::script(sh, "typecheck")
}

fn venv(sh: &Shell) -> Result<Venv> {
    Venv::with_group(sh, "dev")
}

fn python_lint(sh: &Shell) -> Result<()> {
    let venv = venv(sh)?;
    say("Linting and type-checking Python");
    venv.module(sh, "ruff").arg("check").run()?;
    venv.module(sh, "ruff").args(["format", "--check"]).run()?;
    venv.module(sh, "mypy").run()?;
    Ok(venv.module(sh, "mypy.stubtest").arg("recordscope._native").run()?)
}

fn python_tests(sh: &Shell) -> Result<()> {
    let venv = venv(sh)?;
    say("Testing Python");
    Ok(venv.module(sh, "pytest").arg("--quiet").env("RECORDSCOPE_CLI", command(sh)).run()?)
}

fn browser_tests(sh: &Shell) -> Result<()> {
    let name = |it: &tools::Browser| Ok(sh.push_env(it.variable, it.path(sh)?));
    let _browsers = tools::BROWSERS.iter().map(name).collect::<Result<Vec<_>>>()?;
    node::build_page(sh)?;
    say("Testing in Chromium and Firefox");
    node::script(sh, "test:browser")
}

fn install_tests(sh: &Shell) -> Result<()> {
    let venv = venv(sh)?;
    say("Installing the packages outside the checkout");
    Ok(venv.module(sh, "pytest").args(["--quiet", "tests/install"]).run()?)
}

fn feature_lint(sh: &Shell) -> Result<()> {
    say("Checking the links in the Rust library's documentation");
    cmd!(sh, "cargo doc --quiet --no-deps --lib").env("RUSTDOCFLAGS", "-Dwarnings").run()?;
    say("Linting recordscope-native without its features");
    let package = ["--package", "recordscope-native", "--no-default-features"];
    Ok(cmd!(sh, "cargo clippy --quiet {package...} -- -D warnings").run()?)
}
