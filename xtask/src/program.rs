//! The `quorate` program of this checkout.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::peers::{self, Run};
use crate::{cargo, cvc5, run};

pub struct Program {
    path: PathBuf,
    cvc5: Option<cvc5::Setup>,
}

impl Program {
    /// With cvc5, just as the tests build it, and so sharing their work.
    pub fn build() -> Result<Self> {
        let setup = cvc5::set_up()?;
        run(setup.apply(&mut cargo(&["test", "--workspace", "--no-run", "--test=program"])))?;
        Ok(Self { path: std::env::current_exe()?.with_file_name("quorate"), cvc5: Some(setup) })
    }

    /// The one at this path, or else one that is built for release.
    pub fn for_timing(given: Option<&Path>) -> Result<Self> {
        if given.is_none() {
            run(&mut cargo(&["build", "--release", "--package=quorate-cli"]))?;
        }
        let built = std::env::current_exe()?.with_file_name("../release/quorate");
        Ok(Self { path: given.map_or(built, Path::to_owned), cvc5: None })
    }

    pub fn run(&self, words: &str, file: &Path) -> Result<Run> {
        let mut command = Command::new(&self.path);
        self.cvc5.iter().try_for_each(|setup| setup.load(&mut command).map(drop))?;
        peers::measure(
            command.env_remove("QUORATE_CERTIFY").args(words.split_whitespace()).arg(file),
        )
    }
}
