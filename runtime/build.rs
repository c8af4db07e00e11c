//! Finds a Z3 library that is new enough, or fetches the pinned one.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use etcetera::BaseStrategy;

const OLDEST: &str = "5.3";
const PINNED: &str = "5.4.1.0";

/// SHA-256 of the Z3 team's wheels for macOS, Linux and Windows.
const WHEELS: [&str; 5] = [
    "9518a4cb03f49a38d4b1895b80910a12e0b0d144300472b95562426657396e01",
    "c9f20b69171ea0cf0d693b91bf6a13ec595a3aed107dd9d8c55e8e08b7125ebc",
    "e680ce083683abca5d07c3e55c2f620ff9a29cb91c548eeeea27ae29e8060522",
    "f056cb9714bb7c56ad7d25d86786b5a42c8a3c80e68b11f39af5f469b5366395",
    "4e32027ebc2077d1bb518113e370a1798746c1e7e2719144712ddd39c4e87ea6",
];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=QUORATE_Z3_DIR");
    println!("cargo::rustc-check-cfg=cfg(unoptimised)");
    if env::var("OPT_LEVEL").is_ok_and(|level| level == "0") {
        println!("cargo::rustc-cfg=unoptimised");
    }
    if cfg!(feature = "vendored") || cfg!(feature = "gh-release") || env::var("DOCS_RS").is_ok() {
        return;
    }
    if let Err(cause) = link() {
        for line in format!(
            "Quorate needs Z3 {OLDEST} or later: {cause}\n\
             Any one of these provides it:\n\
             - Python 3 with pip, with which the build fetches z3-solver {PINNED};\n\
             - QUORATE_Z3_DIR, set to a folder that holds the library;\n\
             - a system Z3 that pkg-config finds;\n\
             - quorate's feature `gh-release` (a download) or `vendored` (needs C++20)."
        )
        .lines()
        {
            println!("cargo::error={line}");
        }
    }
}

fn link() -> Result<()> {
    let folder = match env::var_os("QUORATE_Z3_DIR") {
        Some(named) => PathBuf::from(named),
        None if system_has_z3() => return Ok(()),
        None => pinned()?,
    };
    // Cargo puts search paths under its target folder first for the linker, and on the loader's
    // path, so a copy there wins over an old system library and needs no environment variable.
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut found = false;
    for entry in fs::read_dir(&folder).map_err(|e| format!("{}: {e}", folder.display()))? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with("libz3.") {
            fs::copy(entry.path(), out.join(entry.file_name()))?;
            found = true;
        }
    }
    if !found {
        return Err(format!("{} holds no libz3", folder.display()).into());
    }
    println!("cargo::metadata=z3={}", std::path::absolute(folder)?.display());
    println!("cargo::rustc-link-search=native={}", out.display());
    Ok(())
}

fn system_has_z3() -> bool {
    pkg_config::Config::new().atleast_version(OLDEST).cargo_metadata(false).probe("z3").is_ok()
}

fn pinned() -> Result<PathBuf> {
    let home = etcetera::choose_base_strategy()?.data_dir().join("quorate");
    let installed = home.join(format!("z3-{PINNED}"));
    if !installed.is_dir() {
        fs::create_dir_all(&home)?;
        let staging = tempfile::tempdir_in(&home)?;
        let fetched = fetch(staging.path())?;
        // Another build may have won the race, which serves as well.
        if let Err(error) = fs::rename(fetched, &installed)
            && !installed.is_dir()
        {
            return Err(error.into());
        }
    }
    Ok(installed)
}

fn fetch(staging: &Path) -> Result<PathBuf> {
    if env::var("CARGO_NET_OFFLINE").is_ok_and(|offline| offline == "true") {
        return Err("none is installed, and cargo is offline".into());
    }
    let requirements = staging.join("requirements.txt");
    let hashes: String = WHEELS.iter().map(|hash| format!(" --hash=sha256:{hash}")).collect();
    fs::write(&requirements, format!("z3-solver=={PINNED}{hashes}\n"))?;
    let python = if cfg!(windows) { "python" } else { "python3" };
    let output = Command::new(python)
        .args(["-m", "pip", "install", "--no-deps", "--only-binary=:all:", "--require-hashes"])
        .arg("--requirement")
        .arg(requirements)
        .arg("--target")
        .arg(staging.join("wheel"))
        .output()
        .map_err(|error| format!("cannot run {python}: {error}"))?;
    if !output.status.success() {
        return Err(format!("pip failed:\n{}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(staging.join("wheel/z3/lib"))
}
