//! Every check that a change has to pass.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::{CHECKOUT, cargo, chromium, run, set_up};

pub fn quick() -> Result<()> {
    std::env::set_current_dir(CHECKOUT)?;
    run(&mut cargo(&["fmt", "--all", "--check"]))?;
    // `cargo fmt` does not follow `include!`.
    run(Command::new("rustfmt")
        .args(["--check", "--edition=2024"])
        .args(files("protocols/src/*.rs")?))?;
    chromium::set_up()?;
    let cvc5 = set_up(&["--tests"])?;
    run(cvc5
        .apply(&mut cargo(&["clippy", "--workspace", "--all-targets"]))
        .args(["--", "--deny=warnings"]))?;
    run(&mut cargo(&[
        "clippy",
        "--package=quorate",
        "--no-default-features",
        "--",
        "--deny=warnings",
    ]))?;

    // As in CI, a snapshot that is missing or differs fails, and nothing is written.
    let ledger = tempfile::NamedTempFile::new()?;
    run(cvc5
        .apply(&mut cargo(&["test", "--workspace"]))
        .env("CI", "true")
        .env("QUORATE_LEDGER", ledger.path()))?;
    snapshots_are_current(ledger.path())
}

pub fn slow(words: &[String]) -> Result<()> {
    let mut test = cargo(&["test", "--workspace", "--tests"]);
    run(set_up(&[])?.apply(&mut test).args(["--", "--ignored"]).args(words).env("CI", "true"))
}

/// Each protocol's test has listed its files in the ledger.
fn snapshots_are_current(ledger: &Path) -> Result<()> {
    let (mut claimed, mut complaints) = (HashSet::new(), Vec::new());
    for line in fs_err::read_to_string(ledger)?.lines() {
        let entry: serde_json::Value = serde_json::from_str(line)?;
        claimed.extend(
            ["snapshot", "stored"]
                .into_iter()
                .filter_map(|key| entry[key].as_str())
                .map(PathBuf::from),
        );
        if entry["current"] != true {
            complaints.push(format!("{} is stale: run `cargo test`", entry["stored"]));
        }
    }
    for file in [files("snapshots/*")?, files("*/snapshots/*")?].concat() {
        if !claimed.contains(&std::path::absolute(&file)?) {
            complaints.push(format!("{} belongs to no test: delete it", file.display()));
        }
    }
    ensure!(complaints.is_empty(), complaints.join("\n"));
    Ok(())
}

fn files(pattern: &str) -> Result<Vec<PathBuf>> {
    Ok(glob::glob(pattern)?.collect::<Result<_, _>>()?)
}
