//! The Python virtual environment in `target/venv`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

use crate::{say, stamp, target_dir};

pub struct Venv {
    dir: PathBuf,
}

impl Venv {
    /// The environment, holding one of the `[dependency-groups]` of `pyproject.toml`.
    pub fn with_group(sh: &Shell, group: &str) -> Result<Self> {
        let venv = Self { dir: target_dir(sh).join("venv") };
        stamp::unless_fresh(sh, venv.dir.join(".stamp"), &venv.dir, || venv.create(sh))?;
        let manifest = sh.read_file("pyproject.toml")?;
        stamp::unless_fresh(sh, venv.dir.join(format!(".stamp-{group}")), manifest, || {
            say(&format!("Installing the Python packages of the group `{group}`"));
            Ok(venv.module(sh, "pip").args(["install", "--quiet", "--group", group]).run()?)
        })?;
        Ok(venv)
    }

    fn create(&self, sh: &Shell) -> Result<()> {
        say("Creating a Python virtual environment");
        let python = which::which("python3")
            .or_else(|_| which::which("python"))
            .context("Python 3 is missing: install it, with its venv module")?;
        let dir = &self.dir;
        cmd!(sh, "{python} -m venv --clear {dir}").run()?;
        // `--group` came with pip 25.1.
        Ok(self.module(sh, "pip").args(["install", "--quiet", "pip>=25.1"]).run()?)
    }

    /// Builds the extension in this cargo profile and installs the project.
    pub fn install_project(&self, sh: &Shell, profile: &str) -> Result<()> {
        say("Building the Python package");
        let maturin = sh.cmd(self.program("maturin")).env("VIRTUAL_ENV", &self.dir);
        Ok(maturin.args(["develop", "--quiet", "--profile", profile]).run()?)
    }

    pub fn python(&self) -> PathBuf {
        self.program("python")
    }

    /// `python -m NAME`.
    pub fn module<'a>(&self, sh: &'a Shell, name: &str) -> Cmd<'a> {
        sh.cmd(self.python()).args(["-m", name])
    }

    fn program(&self, name: &str) -> PathBuf {
        self.dir.join(if cfg!(windows) { "Scripts" } else { "bin" }).join(name)
    }
}
