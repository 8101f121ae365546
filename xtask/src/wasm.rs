//! The WebAssembly engine: its toolchain, its build and its JavaScript glue.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use wasm_bindgen_cli_support::Bindgen;
use xshell::{Cmd, Shell, cmd};

use crate::{say, stamp, target_dir};

const TARGET: &str = "wasm32-unknown-unknown";
const CONDA_RUST: &str = "1.96";
const GLUE_DIR: &str = "wasm/generated";

/// The package of the engine that only reads. The other has the same source.
pub const READER: &str = "recordscope-wasm";
/// Each engine's package, and its name in `wasm/generated/`.
const ENGINES: [(&str, &str); 2] = [(READER, "engine_reader"), ("recordscope-wasm-full", "engine")];
/// The first verdict waits for the reading engine's download, so there the core too is made small.
const SMALL_CORE: &str = "--config=profile.wasm.package.recordscope-core.opt-level='z'";

/// What the engines are built for.
#[derive(Clone, Copy)]
pub enum Profile {
    /// Small and fast, after minutes of optimising.
    Shipped,
    /// Incremental, with overflow checks.
    Quick,
}

impl Profile {
    /// The shipped engines, unless `QUICK_WASM` is set.
    pub fn chosen(sh: &Shell) -> Self {
        if sh.var("QUICK_WASM").is_ok_and(|it| !it.is_empty()) {
            Self::Quick
        } else {
            Self::Shipped
        }
    }
}

/// Builds the engines and writes them, with their glue, to `wasm/generated/`.
pub fn build(sh: &Shell, profile: Profile) -> Result<()> {
    let profile = match profile {
        Profile::Shipped => "wasm",
        Profile::Quick => "wasm-quick",
    };
    say("Building the WebAssembly engines");
    // One at a time, or cargo would give both the features of either.
    for (package, name) in ENGINES {
        let config = (package == READER).then_some(SMALL_CORE);
        cargo(sh, "build", package)?.args(["--profile", profile]).args(config).run()?;
        let file = format!("{profile}/{}.wasm", package.replace('-', "_"));
        let module = target_dir(sh).join(TARGET).join(file);
        let glue = sh.current_dir().join(GLUE_DIR);
        let stamp = glue.join(format!(".{name}.stamp"));
        stamp::unless_fresh(sh, stamp, sh.read_binary_file(&module)?, || {
            Bindgen::new()
                .input_path(&module)
                .out_name(name)
                .web(true)?
                .typescript(true)
                .remove_name_section(true)
                .remove_producers_section(true)
                .omit_default_module_path(true)
                .generate(&glue)
        })?;
    }
    Ok(())
}

/// A cargo subcommand on a wasm package, with a toolchain that has the wasm target.
pub fn cargo<'a>(sh: &'a Shell, subcommand: &str, package: &str) -> Result<Cmd<'a>> {
    let args = [subcommand, "--quiet", "--package", package, "--target", TARGET];
    if has_target(sh)? || add_target_with_rustup(sh) {
        return Ok(sh.cmd("cargo").args(args));
    }
    let bin = conda_toolchain(sh)?;
    let inherited = sh.var_os("PATH").unwrap_or_default();
    let path = std::iter::once(bin.clone()).chain(std::env::split_paths(&inherited));
    Ok(sh.cmd(bin.join("cargo")).args(args).env("PATH", std::env::join_paths(path)?))
}

fn has_target(sh: &Shell) -> Result<bool> {
    let libraries = cmd!(sh, "rustc --print target-libdir --target {TARGET}").read()?;
    Ok(sh.path_exists(libraries))
}

fn add_target_with_rustup(sh: &Shell) -> bool {
    if conda_prefix(sh).exists() || which::which("rustup").is_err() {
        return false;
    }
    say("Installing the wasm target with rustup");
    cmd!(sh, "rustup target add {TARGET}").run().is_ok()
}

fn conda_prefix(sh: &Shell) -> PathBuf {
    target_dir(sh).join("wasm-toolchain")
}

/// The `bin` folder of a second toolchain, for machines where rustup cannot download.
fn conda_toolchain(sh: &Shell) -> Result<PathBuf> {
    let prefix = conda_prefix(sh);
    stamp::unless_fresh(sh, prefix.join(".stamp"), CONDA_RUST, || {
        if which::which("micromamba").is_err() {
            bail!("Rust's {TARGET} target is missing: run `rustup target add {TARGET}`");
        }
        say("Installing a Rust toolchain with the wasm target from conda-forge");
        sh.remove_path(&prefix)?;
        let packages = [format!("rust={CONDA_RUST}"), format!("rust-std-{TARGET}={CONDA_RUST}")];
        cmd!(sh, "micromamba create --yes --quiet -p {prefix} -c conda-forge {packages...}")
            .run()
            .context("neither rustup nor micromamba could install the wasm target")
    })?;
    Ok(prefix.join("bin"))
}
