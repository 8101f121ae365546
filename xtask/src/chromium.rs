//! The browser that the page is tested in.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::say;

const PROGRAMS: [&str; 5] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

const HOW_TO_INSTALL: &str = "the browser tests need Chromium or Chrome. Install it (on Debian: \
    `sudo apt-get install chromium`), or set CHROMIUM to its path. \
    `cargo xtask test rust python js` runs everything else";

/// The browser's path: `$CHROMIUM`, else one on PATH, else one that apt-get installs.
pub fn locate(sh: &Shell) -> Result<PathBuf> {
    if let Some(chosen) = sh.var_os("CHROMIUM") {
        return which::which(&chosen)
            .with_context(|| format!("CHROMIUM is {chosen:?}, which is not a program"));
    }
    if on_path().is_none() && can_use_apt(sh) {
        say("Installing Chromium with apt-get");
        let _quiet = sh.push_env("DEBIAN_FRONTEND", "noninteractive");
        cmd!(sh, "apt-get update -qq").run().context(HOW_TO_INSTALL)?;
        cmd!(sh, "apt-get install -qq --no-install-recommends chromium")
            .run()
            .context(HOW_TO_INSTALL)?;
    }
    on_path().context(HOW_TO_INSTALL)
}

fn on_path() -> Option<PathBuf> {
    PROGRAMS.iter().find_map(|program| which::which(program).ok())
}

fn can_use_apt(sh: &Shell) -> bool {
    which::which("apt-get").is_ok() && cmd!(sh, "id -u").read().is_ok_and(|user| user == "0")
}
