//! The npm workspace: its dependencies, the package and the page.

use anyhow::{Context, Result};
use xshell::{Cmd, Shell};

use crate::{say, stamp, wasm};

/// The `npm` command.
pub fn npm(sh: &Shell) -> Result<Cmd<'_>> {
    let npm = which::which("npm").context("npm is missing: install Node.js 20.19 or later")?;
    Ok(sh.cmd(npm).arg("--loglevel=error"))
}

/// Runs a script of the root `package.json`.
pub fn script(sh: &Shell, name: &str) -> Result<()> {
    Ok(npm(sh)?.args(["run", name]).run()?)
}

/// Builds the npm package in `wasm/`, and whatever it needs.
pub fn build_package(sh: &Shell, profile: wasm::Profile) -> Result<()> {
    stamp::unless_fresh(sh, "node_modules/.stamp", sh.read_file("package-lock.json")?, || {
        say("Installing the npm packages");
        Ok(npm(sh)?.arg("ci").run()?)
    })?;
    wasm::build(sh, profile)?;
    say("Building the npm package");
    sh.remove_path("wasm/dist")?;
    script(sh, "build:package")
}

/// Builds the site and the offline page in `web-demo/dist/` from the built package.
pub fn build_page(sh: &Shell) -> Result<()> {
    say("Building the page");
    script(sh, "build:page")
}
