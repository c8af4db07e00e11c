//! Runs the program on a folder of other tools' files, whose `expected.tsv` has a row for each query.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{Resource, setrlimit};

use crate::peers::child_seconds;
use crate::{cargo, cvc5, run};

const CPU_SECONDS: f64 = 10.0;

#[derive(clap::Args)]
pub struct Corpus {
    /// The folder that has `expected.tsv`, or one whose folders have.
    pub folder: PathBuf,
    /// Only the files whose paths contain this.
    #[arg(long, default_value = "")]
    pub only: String,
}

#[derive(serde::Deserialize)]
struct Row {
    file: String,
    query: String,
    expected: String,
    note: String,
}

impl Row {
    fn is_textbook(&self) -> bool {
        self.query.starts_with("textbook")
    }

    /// With each solver, and for consistency in each mode.
    fn command_lines(&self) -> Vec<String> {
        let lines = match self.query.strip_prefix("textbook") {
            Some(rest) => vec![
                format!("check{rest} --certify require --second-opinion"),
                format!("check{rest} --certify off --solver cvc5"),
            ],
            None => ["z3", "cvc5"]
                .map(|solver| format!("pono {} --smt-solver {solver}", self.query))
                .into(),
        };
        let modes = |line: String| match line.contains("--rt-consistency") {
            true => [0, 1]
                .map(|mode| line.replace("--rt-consistency", &format!("--rt-consistency {mode}")))
                .into(),
            false => vec![line],
        };
        lines.into_iter().flat_map(modes).collect()
    }

    fn accepts(&self, code: Option<i32>, output: &str) -> bool {
        let better = self
            .note
            .split_once("answering ")
            .and_then(|(_, rest)| rest.split_once(" is the better"));
        let codes = if self.is_textbook() { [1, 0] } else { [0, 1] };
        match better.map_or(&*self.expected, |(answer, _)| answer) {
            "sat" => code == Some(codes[0]),
            "unsat" => {
                code == Some(codes[1]) || (code == Some(2) && output.contains("no initial state"))
            }
            _ => code == Some(2),
        }
    }
}

impl Corpus {
    pub fn run(&self) -> Result<()> {
        let setup = cvc5::set_up()?;
        // This builds the program just as the tests do, and so shares their work.
        run(setup.apply(&mut cargo(&["test", "--workspace", "--no-run", "--test=program"])))?;
        // Each run inherits this, so that one that hangs fails.
        setrlimit(Resource::RLIMIT_CPU, 2 * CPU_SECONDS as u64, 2 * CPU_SECONDS as u64)?;
        let program = std::env::current_exe()?.with_file_name("quorate");
        let pattern =
            format!("{}/**/expected.tsv", glob::Pattern::escape(&self.folder.to_string_lossy()));
        let (mut count, mut failures, mut slowest) = (0, 0, 0f64);
        for table in glob::glob(&pattern)? {
            let table = table?;
            let mut reader =
                csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).from_path(&table)?;
            if !reader.headers()?.iter().any(|column| column == "query") {
                continue;
            }
            for row in reader.deserialize() {
                let row: Row = row.with_context(|| table.display().to_string())?;
                let is_readable = Path::new(&row.file)
                    .extension()
                    .is_some_and(|kind| kind == "vmt" || kind == "smv");
                for line in row
                    .command_lines()
                    .into_iter()
                    .filter(|_| is_readable && row.file.contains(&self.only))
                {
                    let before = child_seconds()?;
                    let mut command = Command::new(&program);
                    let output = setup
                        .load(&mut command)?
                        .args(line.split(' '))
                        .arg(table.with_file_name(&row.file))
                        .output()?;
                    let (time, text) = (
                        child_seconds()? - before,
                        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
                            .into_owned(),
                    );
                    (count, slowest) = (count + 1, slowest.max(time));
                    if !row.accepts(output.status.code(), &text) || time > CPU_SECONDS {
                        failures += 1;
                        println!(
                            "{} `{line}`: expected {}, got {} in {time:.1} s\n{text}",
                            row.file, row.expected, output.status
                        );
                    }
                }
            }
        }
        println!(
            "{} of {count} runs are right and in time. The slowest took {slowest:.2} CPU s.",
            count - failures
        );
        ensure!(
            count > 0 && failures == 0,
            "the corpus fails, or has no row for a format that is read"
        );
        Ok(())
    }
}
