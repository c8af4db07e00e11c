//! cvc5 from its authors' Python package, which has the library and no headers.
//!
//! So the build script of `cvc5-sys` is overridden, and the crate uses the bindings that it ships.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{cargo, run};

const VERSION: &str = "1.4.0";
/// Of the package for CPython 3.11 on x86-64 Linux. Its libraries need no Python.
const SHA256: &str = "8bde7e7e725a0910510a771d67e34b2a015c477b976f0e24616458e8c935271c";

pub struct Setup {
    libraries: PathBuf,
    config: PathBuf,
}

impl Setup {
    /// Turns the feature on for a cargo command.
    pub fn apply<'c>(&self, cargo: &'c mut Command) -> &'c mut Command {
        cargo.args(["--features", "quorate/cvc5,quorate-cli/cvc5", "--config"]).arg(&self.config)
    }

    /// Lets a program that was built that way find the libraries.
    pub fn load<'c>(&self, program: &'c mut Command) -> Result<&'c mut Command> {
        let usual = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        Ok(program.env(
            "LD_LIBRARY_PATH",
            env::join_paths([self.libraries.clone()].into_iter().chain(env::split_paths(&usual)))?,
        ))
    }
}

pub fn set_up() -> Result<Setup> {
    // Cargo puts a folder beside this program on the loader's path of the tests that link with it.
    let folder = env::current_exe()?.with_file_name(format!("cvc5-{VERSION}"));
    let setup = Setup { libraries: folder.join("cvc5.libs"), config: folder.join("config.toml") };
    if !setup.config.exists() {
        fetch(&folder)?;
        for name in ["libcvc5", "libcvc5parser"] {
            let pattern =
                format!("{}/{name}-*", glob::Pattern::escape(&setup.libraries.to_string_lossy()));
            let library = glob::glob(&pattern)?.next().context("the package lacks a library")??;
            fs_err::copy(library, setup.libraries.join(format!("{name}.so")))?;
        }
    }
    let metadata = cargo(&[
        "metadata",
        "--format-version=1",
        "--all-features",
        "--filter-platform=host-tuple",
    ])
    .output()?;
    let metadata: Value =
        serde_json::from_slice(&metadata.stdout).context("`cargo metadata` failed")?;
    let package = metadata["packages"]
        .as_array()
        .into_iter()
        .flatten()
        .find(|package| package["name"] == "cvc5-sys");
    let manifest = package
        .and_then(|package| package["manifest_path"].as_str())
        .context("`cvc5-sys` is no dependency")?;
    let config = format!(
        "[target.x86_64-unknown-linux-gnu.\"cvc5-1.4\"]\nrustc-link-lib = [\"cvc5\", \"cvc5parser\"]\n\
         rustc-link-search = [{}]\nrustc-env = {{ OUT_DIR = {} }}\n",
        json!(setup.libraries),
        json!(Path::new(manifest).with_file_name("prebuilt")),
    );
    fs_err::write(&setup.config, config)?;
    Ok(setup)
}

fn fetch(folder: &Path) -> Result<()> {
    let requirements = tempfile::NamedTempFile::new()?;
    fs_err::write(requirements.path(), format!("cvc5=={VERSION} --hash=sha256:{SHA256}\n"))?;
    let mut pip = Command::new("python3");
    pip.args([
        "-m",
        "pip",
        "install",
        "--quiet",
        "--upgrade",
        "--no-deps",
        "--only-binary=:all:",
        "--require-hashes",
        "--python-version=3.11",
    ]);
    run(pip.arg("--requirement").arg(requirements.path()).arg("--target").arg(folder))
}
