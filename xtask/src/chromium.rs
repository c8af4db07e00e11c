//! The browser that the tests of the pages drive.

use std::process::Command;

use anyhow::{Context, Result};

use crate::run;

pub fn set_up() -> Result<()> {
    if std::env::var_os("QUORATE_CHROMIUM").is_some()
        || Command::new("chromium").arg("--version").output().is_ok()
    {
        return Ok(());
    }
    let apt = |words: &[&str]| {
        run(Command::new("apt-get").arg("-qq").args(words).env("DEBIAN_FRONTEND", "noninteractive"))
    };
    apt(&["update"])
        .and_then(|()| apt(&["install", "--yes", "--no-install-recommends", "chromium"]))
        .context("Chromium could not be installed: put `chromium` on the path, or name it in QUORATE_CHROMIUM")
}
