//! The CPU time of deciding the safety of threshold automata, beside that of TACO.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use regex::{Captures, Regex};

use crate::corpus::{Threshold, rows};
use crate::peers;
use crate::program::Program;

/// TACO has decided a row if it takes no longer than this.
const LIMIT_SECONDS: f64 = 60.0;

#[derive(clap::Args)]
pub struct Automata {
    /// The `expected.tsv` of a corpus.
    table: PathBuf,
    /// The path of `taco-cli`, which needs a `z3` program on the path.
    #[arg(long)]
    taco: PathBuf,
    /// TACO's engines. Each row counts with the fastest.
    #[arg(long, value_delimiter = ',', default_value = "smt,acs,zcs")]
    engines: Vec<String>,
    /// A `quorate` to time, in place of the one that the tests use.
    #[arg(long)]
    program: Option<PathBuf>,
}

/// TACO checks all the specifications of a file, and refuses a rule number that repeats.
fn with_one_property(text: &str, name: &str) -> Result<String> {
    let text = Regex::new(r"(?s)/\*.*?\*/")?.replace_all(text, " ");
    let (head, rest) = text.split_once("specifications").context("there are no specifications")?;
    let own = Regex::new(&format!(r"\b{name}\s*:[^;]*;"))?
        .find(rest)
        .context("the property is missing")?;
    let mut numbers = 0..;
    let renumber = |rule: &Captures| format!("{}:{}", numbers.next().unwrap_or(0), &rule[1]);
    let head = Regex::new(r"\b\d+\s*:(\s*\w+\s*->)")?.replace_all(head, renumber);
    Ok(format!("{head}specifications (1) {{\n{}\n}}\n}}\n", own.as_str()))
}

impl Automata {
    pub fn run(&self) -> Result<()> {
        let (program, folder) = (Program::new(self.program.as_deref())?, tempfile::tempdir()?);
        let mut families = BTreeMap::<String, (usize, f64, f64)>::new();
        for row in rows::<Threshold>(&self.table)?.iter().filter(|row| row.kind == "safety") {
            let (file, holds) = (folder.path().join("one.ta"), row.expected == "holds");
            fs_err::write(
                &file,
                with_one_property(
                    &fs_err::read_to_string(self.table.with_file_name(&row.file))?,
                    &row.specification,
                )?,
            )?;
            let ours = program.run("check --certify off", &file)?;
            ensure!(ours.code == i32::from(!holds), "{}", ours.text);
            let mut best = None;
            for engine in &self.engines {
                best = self.peer(engine, &file, holds, best.unwrap_or(LIMIT_SECONDS))?.or(best);
            }
            eprintln!("{} {}: {:.3} against {best:.3?}", row.file, row.specification, ours.seconds);
            for family in [row.file.split('/').next().unwrap_or_default(), "~all"] {
                let sums = families.entry(family.into()).or_default();
                *sums =
                    best.map_or(*sums, |best| (sums.0 + 1, sums.1 + ours.seconds, sums.2 + best));
            }
        }
        println!("| Family | Properties | CPU s | TACO | Ratio |\n|---|--:|--:|--:|--:|");
        for (family, (count, ours, theirs)) in families {
            println!(
                "| {} | {count} | {ours:.2} | {theirs:.2} | {:.1} |",
                family.trim_start_matches('~'),
                theirs / ours
            );
        }
        Ok(())
    }

    /// The CPU time of TACO and its solvers, unless it takes longer than this or does not give the verdict.
    fn peer(&self, engine: &str, file: &Path, holds: bool, seconds: f64) -> Result<Option<f64>> {
        let mut command = Command::new("timeout");
        let run = peers::measure(
            command
                .arg(format!("{:.2}", 1.2 * seconds + 0.05))
                .arg(&self.taco)
                .arg("check")
                .arg(file)
                .arg(engine),
        )?;
        let is_right =
            run.text.contains(if holds { "satisfies all properties" } else { "ounterexample" });
        Ok((run.code == 0 && is_right && run.seconds < seconds).then_some(run.seconds))
    }
}
