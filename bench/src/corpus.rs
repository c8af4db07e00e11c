//! Runs the program on a folder of other tools' files, whose `expected.tsv` has a row for each query.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{Resource, setrlimit};

use crate::program::Program;

/// For a run that does not ask Lean.
const CPU_SECONDS: f64 = 10.0;
const HANG_SECONDS: u64 = 600;

#[derive(clap::Args)]
pub struct Corpus {
    /// The folder that has `expected.tsv`, or one whose folders have.
    pub folder: PathBuf,
    /// Only the files whose paths contain this.
    #[arg(long, default_value = "")]
    pub only: String,
    /// Also has Lean check each result that is small enough, which takes much longer.
    #[arg(long)]
    pub certify: bool,
}

/// One run, with the exit code and a phrase that it has to give.
struct Case {
    words: String,
    code: i32,
    phrase: String,
}

#[derive(serde::Deserialize)]
pub struct Timed {
    pub file: String,
    pub query: String,
    pub expected: String,
    discrete: String,
    note: String,
}

impl Timed {
    /// A note may name a better answer than the one that the other tool gives.
    fn code(&self) -> i32 {
        let better = [
            ("answering sat is the better", 1),
            ("so unreachable", 0),
            ("aborts", 1),
            ("no states at all", 2),
            ("an error is better", 2),
        ];
        match better.into_iter().find(|(phrase, _)| self.note.contains(phrase)) {
            Some((_, code)) => code,
            None => match &*self.expected {
                "unsat" | "unreachable" | "complete" => 0,
                "sat" | "reachable" => 1,
                _ => 2,
            },
        }
    }

    /// Formulas go to each solver, and questions of consistency in each mode.
    fn cases(&self, certify: bool) -> Vec<Case> {
        let (query, code) = (self.query.replace("explore", ""), self.code());
        let certify = if certify && !self.file.contains("bench") { "require" } else { "off" };
        let case = |words, code| Case { words, code, phrase: String::new() };
        if self.file.ends_with(".tck") {
            let count = self.discrete.parse::<u64>().ok().map(|count| Case {
                phrase: format!("all {count} states"),
                ..case("check --certify off --engine zones".into(), 0)
            });
            return [case(format!("check {query} --certify {certify}"), code)]
                .into_iter()
                .chain(count)
                .collect();
        } else if let Some(rest) = query.strip_prefix("textbook") {
            let options = [
                &format!("--certify {certify} --second-opinion"),
                "--certify off --solver z3",
                "--certify off --solver cvc5",
            ];
            return options.map(|options| case(format!("check{rest} {options}"), code)).into();
        }
        let modes = if query.contains("--rt-consistency") { &[" 0", " 1"][..] } else { &[""] };
        let queries = modes
            .iter()
            .map(|mode| query.replace("--rt-consistency", &format!("--rt-consistency{mode}")));
        let lines = queries.flat_map(|query| {
            ["z3", "cvc5"].map(|solver| format!("pono {query} --smt-solver {solver}"))
        });
        lines.map(|words| case(words, [1, 0, 2][code as usize])).collect()
    }
}

#[derive(serde::Deserialize)]
pub struct Threshold {
    pub file: String,
    pub specification: String,
    pub kind: String,
    pub expected: String,
}

impl Threshold {
    /// There is none if the verdict is not known.
    fn case(&self, certify: bool) -> Option<Case> {
        let code =
            ["holds", "violated"].iter().position(|verdict| *verdict == self.expected)? as i32;
        let certify = if certify && self.kind == "safety" { "auto" } else { "off" };
        Some(Case {
            words: format!("check --property {} --certify {certify}", self.specification),
            code,
            phrase: String::new(),
        })
    }
}

pub fn rows<Row: serde::de::DeserializeOwned>(table: &Path) -> Result<Vec<Row>> {
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).from_path(table)?;
    reader.deserialize().collect::<Result<_, _>>().with_context(|| table.display().to_string())
}

impl Corpus {
    fn cases(&self, table: &Path) -> Result<Vec<(String, Case)>> {
        let mut cases = Vec::new();
        if fs_err::read_to_string(table)?.starts_with("file\tquery") {
            for row in rows::<Timed>(table)? {
                cases.extend(
                    row.cases(self.certify).into_iter().map(|case| (row.file.clone(), case)),
                );
            }
        } else {
            cases.extend(
                rows::<Threshold>(table)?
                    .into_iter()
                    .filter_map(|row| Some((row.file.clone(), row.case(self.certify)?))),
            );
        }
        Ok(cases)
    }

    pub fn run(&self) -> Result<()> {
        let program = Program::new(None)?;
        // Each run inherits this, so that one that hangs fails.
        setrlimit(Resource::RLIMIT_CPU, HANG_SECONDS, HANG_SECONDS)?;
        let pattern =
            format!("{}/**/expected.tsv", glob::Pattern::escape(&self.folder.to_string_lossy()));
        let (mut count, mut failures, mut slowest) = (0, 0, 0f64);
        let mut certified = Vec::new();
        for table in glob::glob(&pattern)? {
            let table = table?;
            for (file, case) in
                self.cases(&table)?.into_iter().filter(|(file, _)| file.contains(&self.only))
            {
                let run = program.run(&case.words, &table.with_file_name(&file))?;
                let asks_lean =
                    case.words.contains("--certify") && !case.words.contains("--certify off");
                let seconds = if asks_lean { 0.0 } else { run.seconds };
                if case.words.contains("--certify auto") && case.code == 0 {
                    certified.push(run.text.contains("checked by Lean's kernel"));
                }
                (count, slowest) = (count + 1, slowest.max(seconds));
                let is_empty =
                    case.code == 0 && run.code == 2 && run.text.contains("no initial state");
                if (run.code != case.code && !is_empty)
                    || !run.text.contains(&case.phrase)
                    || seconds > CPU_SECONDS
                {
                    failures += 1;
                    println!(
                        "{file} `{}`: expected {} {}, got {} in {:.1} s\n{}",
                        case.words, case.code, case.phrase, run.code, run.seconds, run.text
                    );
                }
            }
        }
        println!(
            "{} of {count} runs are right and in time. The slowest took {slowest:.2} CPU s.",
            count - failures
        );
        if !certified.is_empty() {
            println!(
                "{} of {} true safety properties of threshold automata are certified.",
                certified.iter().filter(|&&is_checked| is_checked).count(),
                certified.len()
            );
        }
        ensure!(
            count > 0 && failures == 0,
            "the corpus fails, or has no row for a format that is read"
        );
        Ok(())
    }
}
