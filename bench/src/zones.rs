//! The CPU time and memory of zone search, beside those of TChecker.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use quorate::{Certify, Check, Engine};
use quorate_protocols::fischer;

use crate::corpus::{Timed, rows};
use crate::peers::{self, Run};
use crate::program::Program;

#[derive(clap::Args)]
pub struct Zones {
    /// The `expected.tsv` of a corpus. Its files under `bench` are timed.
    table: PathBuf,
    /// The path of `tck-reach`.
    #[arg(long)]
    tchecker: PathBuf,
    /// A `quorate` to time, in place of the one that the tests use.
    #[arg(long)]
    program: Option<PathBuf>,
}

impl Zones {
    pub fn run(&self) -> Result<()> {
        let (program, mut ratios) = (Program::new(self.program.as_deref())?, Vec::new());
        println!(
            "| File | CPU s | MiB | TChecker | CPU s | MiB | Ratio |\n|---|--:|--:|---|--:|--:|--:|"
        );
        for row in rows::<Timed>(&self.table)?.iter().filter(|row| row.file.contains("bench/")) {
            let (file, query) =
                (self.table.with_file_name(&row.file), row.query.replace("explore", ""));
            let ours = program.run(&format!("check --certify off {query}"), &file)?;
            ensure!(ours.code == 0, "{}", ours.text);
            let name = file.file_stem().unwrap_or_default().display();
            let print = |method: &str, peer: &Run| {
                let ratio = peer.seconds / ours.seconds;
                println!(
                    "| {name} | {:.2} | {:.0} | {method} | {:.2} | {:.0} | {ratio:.1} |",
                    ours.seconds, ours.mebibytes, peer.seconds, peer.mebibytes
                );
                ratio
            };
            let breadth = self
                .peer(&format!("-a covreach -s bfs {query}"), &file, 3600.0)?
                .context("TChecker gave no answer")?;
            let depth =
                self.peer(&format!("-a covreach -s dfs {query}"), &file, breadth.seconds)?;
            ratios.push(match depth.filter(|depth| depth.seconds < breadth.seconds) {
                Some(depth) => print("covreach, dfs", &depth),
                None => print("covreach, bfs", &breadth),
            });
            if row.file.contains("philosophers") {
                print(
                    "concur19",
                    &self
                        .peer(&format!("-a concur19 {query}"), &file, 3600.0)?
                        .context("TChecker gave no answer")?,
                );
            }
        }
        println!(
            "\n`covreach` takes {:.1} times as long (geometric mean of {}).",
            peers::geometric_mean(&ratios),
            ratios.len()
        );
        let check =
            Check::new(&fischer::PROTOCOL).stored(None).certify(Certify::Off).engine(Engine::Zones);
        let report = check.sizes::<fischer::Pid>(20).run()?;
        ensure!(report.passed(), "{report}");
        println!("\n{} in {:.2} CPU s.", report.summary(), report.search_time.as_secs_f64());
        Ok(())
    }

    /// `None` if it takes longer than this.
    fn peer(&self, words: &str, file: &Path, seconds: f64) -> Result<Option<Run>> {
        let mut command = Command::new("prlimit");
        command.arg(format!("--cpu={}", seconds.ceil())).arg(&self.tchecker);
        Ok(Some(peers::measure(command.args(words.split_whitespace()).arg(file))?)
            .filter(|run| run.text.contains("REACHABLE false")))
    }
}
