//! The CPU time of the explorer on two-phase commit, beside that of Stateright.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use quorate::{Certify, Check, Engine};
use quorate_protocols::transaction_commit::{Manager, PROTOCOL};

#[derive(clap::Args)]
pub struct Explore {
    #[arg(long, default_value_t = 8)]
    managers: u32,
    /// Stateright's example `2pc`, built for release and for one thread.
    #[arg(long)]
    stateright: Option<PathBuf>,
}

impl Explore {
    pub fn run(&self) -> Result<()> {
        println!("| Search | States | CPU s | Ratio |\n|---|--:|--:|--:|");
        let (_, whole) = (self.explore(true)?, self.explore(false)?);
        if let Some(program) = &self.stateright {
            let (states, ours) = whole;
            let mut command = Command::new(program);
            let seconds = crate::peers::seconds(
                command.args(["check", &self.managers.to_string()]),
                &format!("unique={states},"),
            )?;
            println!("| Stateright | {states} | {seconds:.3} | {:.1} |", seconds / ours);
        }
        Ok(())
    }

    fn explore(&self, symmetry: bool) -> Result<(u64, f64)> {
        let check =
            Check::new(&PROTOCOL).stored(None).certify(Certify::Off).engine(Engine::Explore);
        let report = check.sizes::<Manager>(self.managers).symmetry(symmetry).threads(1).run()?;
        ensure!(report.passed(), "{report}");
        let (states, seconds) =
            (report.states.context("nothing was explored")?, report.search_time.as_secs_f64());
        println!(
            "| {} symmetry | {states} | {seconds:.3} | |",
            if symmetry { "With" } else { "Without" }
        );
        Ok((states, seconds))
    }
}
