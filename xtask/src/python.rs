//! The Python virtual environment in `target/venv`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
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

    /// Builds the extension as it is shipped, and installs the project.
    pub fn install_project(&self, sh: &Shell) -> Result<()> {
        say("Building the Python package");
        let maturin = sh.cmd(self.program("maturin")).env("VIRTUAL_ENV", &self.dir);
        Ok(maturin.args(["develop", "--quiet", "--release"]).run()?)
    }

    /// Installs the project with the extension of the workspace's debug build. `maturin develop`
    /// would choose other features, and so compile the core and its dependencies again.
    pub fn link_project(&self, sh: &Shell) -> Result<()> {
        let built = format!("debug/{DLL_PREFIX}recordscope_python{DLL_SUFFIX}");
        let extension = if cfg!(windows) { "pyd" } else { "abi3.so" };
        let place = format!("python/recordscope/_native.{extension}");
        // A running Python may have the old file mapped.
        sh.remove_path(&place)?;
        sh.copy_file(target_dir(sh).join(built), place)?;

        let (source, manifest) = (sh.current_dir().join("python"), sh.read_file("pyproject.toml")?);
        let inputs = (&source, manifest, env!("CARGO_PKG_VERSION"));
        stamp::unless_fresh(sh, self.dir.join(".stamp-project"), inputs, || {
            say("Installing the Python package in place");
            // An editable wheel is the metadata, and a file that names the source folder.
            let scratch = sh.create_temp_dir()?;
            let describe = ["pep517", "write-dist-info", "--metadata-directory"];
            let maturin = sh.cmd(self.program("maturin")).env("VIRTUAL_ENV", &self.dir);
            maturin.args(describe).arg(scratch.path()).run()?;
            let _inside = sh.push_dir(scratch.path());
            let name = concat!("recordscope-", env!("CARGO_PKG_VERSION"));
            let (info, wheel) = (format!("{name}.dist-info"), format!("{name}-py3-none-any.whl"));
            sh.write_file(format!("{info}/RECORD"), "")?;
            sh.write_file("recordscope.pth", source.as_os_str().as_encoded_bytes())?;
            self.module(sh, "zipfile")
                .args(["--create", &wheel, &info, "recordscope.pth"])
                .run()?;
            Ok(self.module(sh, "pip").args(["install", "-q", "--force-reinstall", &wheel]).run()?)
        })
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
