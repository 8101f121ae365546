//! The programs that tests run: the browser, and the tools that they compare with.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::say;

/// Each program, and its package in Debian.
const TOOLS: [(&str, &str); 7] = [
    ("hexdump", "bsdextrautils"),
    ("java", "default-jre-headless"),
    ("kcat", "kcat"),
    ("tshark", "tshark"),
    ("xxd", "xxd"),
    ("zip", "zip"),
    ("zstd", "zstd"),
];

const BROWSERS: [&str; 5] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

const HOW_TO_INSTALL: &str = "the browser tests need Chromium or Chrome. Install it (on Debian: \
    `sudo apt-get install chromium`), or set CHROMIUM to its path. \
    `cargo xtask test rust python js` runs everything else";

/// Installs the missing tools where that is possible. Elsewhere their tests report the skip.
pub fn install_for_tests(sh: &Shell) -> Result<()> {
    let missing = TOOLS.iter().filter(|(program, _)| which::which(program).is_err());
    install(sh, &Vec::from_iter(missing.map(|(_, package)| *package)))
}

/// The browser's path: `$CHROMIUM`, else one on PATH, else one that apt-get installs.
pub fn chromium(sh: &Shell) -> Result<PathBuf> {
    if let Some(chosen) = sh.var_os("CHROMIUM") {
        return which::which(&chosen)
            .with_context(|| format!("CHROMIUM is {chosen:?}, which is not a program"));
    }
    let on_path = || BROWSERS.iter().find_map(|program| which::which(program).ok());
    if on_path().is_none() {
        install(sh, &["chromium"]).context(HOW_TO_INSTALL)?;
    }
    on_path().context(HOW_TO_INSTALL)
}

/// Does nothing without apt-get and root.
fn install(sh: &Shell, packages: &[&str]) -> Result<()> {
    let is_root = || cmd!(sh, "id -u").read().is_ok_and(|user| user == "0");
    if packages.is_empty() || which::which("apt-get").is_err() || !is_root() {
        return Ok(());
    }
    say(&format!("Installing with apt-get: {}", packages.join(", ")));
    let _quiet = sh.push_env("DEBIAN_FRONTEND", "noninteractive");
    cmd!(sh, "apt-get update -qq").run()?;
    Ok(cmd!(sh, "apt-get install -qq --no-install-recommends {packages...}").run()?)
}
