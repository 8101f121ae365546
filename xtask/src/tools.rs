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

/// A browser: the variable that names it, its names on PATH, and its package in Debian.
pub struct Browser {
    pub variable: &'static str,
    programs: &'static [&'static str],
    package: &'static str,
}

pub const BROWSERS: [Browser; 2] = [
    Browser {
        variable: "CHROMIUM",
        programs: &[
            "chromium",
            "chromium-browser",
            "google-chrome",
            "google-chrome-stable",
            "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        ],
        package: "chromium",
    },
    Browser {
        variable: "FIREFOX",
        programs: &["firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox"],
        package: "firefox-esr",
    },
];

/// Installs the missing tools where that is possible. Elsewhere their tests report the skip.
pub fn install_for_tests(sh: &Shell) -> Result<()> {
    let missing = TOOLS.iter().filter(|(program, _)| which::which(program).is_err());
    install(sh, &Vec::from_iter(missing.map(|(_, package)| *package)))
}

impl Browser {
    /// The program that its variable names, else one on PATH, else one that apt-get installs.
    pub fn path(&self, sh: &Shell) -> Result<PathBuf> {
        let Self { variable, programs, package } = self;
        if let Some(chosen) = sh.var_os(variable) {
            return which::which(&chosen)
                .with_context(|| format!("{variable} is {chosen:?}, which is not a program"));
        }
        let advice = format!(
            "the browser tests need {package}. Install it (on Debian: `sudo apt-get install {package}`), \
            or set {variable} to its path. `cargo xtask test rust python js` runs everything else"
        );
        let on_path = || programs.iter().find_map(|program| which::which(program).ok());
        if on_path().is_none() {
            install(sh, &[package]).context(advice.clone())?;
        }
        on_path().context(advice)
    }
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
