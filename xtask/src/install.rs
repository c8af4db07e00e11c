//! Each way to install Quorate, tried on the last commit.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::{CHECKOUT, cargo, run};

const PACKAGES: [&str; 8] = [
    "quorate",
    "quorate-cli",
    "quorate-conformance",
    "quorate-dsl",
    "quorate-formats",
    "quorate-macros",
    "quorate-parts",
    "quorate-runtime",
];

pub fn try_all() -> Result<()> {
    let (scratch, version) = (tempfile::tempdir()?, env!("CARGO_PKG_VERSION"));
    let (folder, checkout) = (scratch.path(), fs_err::canonicalize(CHECKOUT)?);
    let (target, url) = (folder.join("target"), format!("file://{}", checkout.display()));
    let within = |words: &[&str], place: &Path| {
        let mut command = cargo(words);
        command.current_dir(place).env("CARGO_TARGET_DIR", &target).env_remove("CI");
        command
    };
    run(within(&["package", "--no-verify"], &checkout)
        .args(PACKAGES.map(|name| format!("--package={name}"))))?;
    // These stand for the registry.
    let mut patches = String::from("[patch.crates-io]\n");
    for name in PACKAGES {
        run(Command::new("tar")
            .arg("xf")
            .arg(target.join(format!("package/{name}-{version}.crate")))
            .current_dir(folder))?;
        patches += &format!("{name}.path = {}\n", json!(folder.join(format!("{name}-{version}"))));
    }
    fs_err::create_dir(folder.join(".cargo"))?;
    fs_err::write(folder.join(".cargo/config.toml"), patches)?;

    let cli = format!("quorate-cli-{version}");
    let ways = [
        ("git", format!("{{ git = {url:?} }}"), vec!["--git", &url, "quorate-cli"]),
        ("package", format!("{version:?}"), vec!["--path", &cli]),
    ];
    for (name, dependency, source) in &ways {
        let user = folder.join(name);
        fs_err::create_dir_all(user.join("src"))?;
        fs_err::write(
            user.join("Cargo.toml"),
            format!(
                "[package]\nname = \"user\"\nedition = \"2024\"\n[dependencies]\nquorate = {dependency}\n"
            ),
        )?;
        fs_err::copy(checkout.join("protocols/src/lock_server.rs"), user.join("src/lib.rs"))?;
        run(&mut within(&["test", "--lib"], &user))?;
        run(within(&["install", "--debug", "--root", name], folder).args(source))?;
    }
    fs_err::remove_dir_all(&target)?;
    for (name, ..) in ways {
        let mut program = Command::new(folder.join(name).join("bin/quorate"));
        run(program
            .env_remove("LD_LIBRARY_PATH")
            .arg("check")
            .arg(checkout.join("bench/samples/counter.smv")))?;
    }
    Ok(())
}
