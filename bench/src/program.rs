//! The `quorate` program of this checkout.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::peers::{self, Run};

pub struct Program(PathBuf);

impl Program {
    /// The one at this path, or else the one that was built with this program.
    pub fn new(given: Option<&Path>) -> Result<Self> {
        let beside = std::env::current_exe()?.with_file_name("quorate");
        Ok(Self(given.map_or(beside, Path::to_owned)))
    }

    pub fn run(&self, words: &str, file: &Path) -> Result<Run> {
        let mut command = Command::new(&self.0);
        peers::measure(
            command.env_remove("QUORATE_CERTIFY").args(words.split_whitespace()).arg(file),
        )
    }
}
