//! The project's own commands.

mod automata;
mod bench;
mod chromium;
mod corpus;
mod cvc5;
mod explore;
mod goals;
mod logs;
mod peers;
mod program;
mod test;
mod threshold;
mod tlc;
mod zones;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Installs what is missing, and proves the bundled protocols.
    Verify {
        /// Only the protocol of this name.
        name: Option<String>,
    },
    /// Installs what is missing, and runs every check.
    Test,
    /// Runs the program on a folder of other tools' files with known verdicts.
    Corpus(corpus::Corpus),
    /// Times a cold search and certification of each bundled protocol.
    Bench(bench::Bench),
    /// Times the explorer.
    BenchExplorer(explore::Explore),
    /// Counts what proves the goals of the bundled certificates.
    BenchGoals(goals::Goals),
    /// Times the checking of logs.
    BenchLogs,
    /// Times zone search.
    BenchZones(zones::Zones),
    /// Times the engine for threshold automata.
    BenchThreshold(threshold::Automata),
    /// Compares the explorer with TLC.
    CompareTlc(tlc::Compare),
    /// Compares zones with the solvers on seeded random timed automata.
    CompareZones {
        #[arg(default_value_t = 0)]
        first: u64,
        #[arg(default_value_t = 2000)]
        end: u64,
    },
}

fn main() -> Result<()> {
    let mut task = Task::parse();
    if let Task::Corpus(corpus) = &mut task {
        corpus.folder = std::path::absolute(&corpus.folder)?;
    }
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    quorate_runtime::install_lean()?;
    match task {
        Task::Verify { name } => verify(name.as_deref()),
        Task::Test => test::everything(),
        Task::Corpus(corpus) => corpus.run(),
        Task::Bench(bench) => bench.run(),
        Task::BenchExplorer(bench) => bench.run(),
        Task::BenchGoals(bench) => bench.run(),
        Task::BenchLogs => logs::bench(),
        Task::BenchZones(bench) => bench.run(),
        Task::BenchThreshold(bench) => bench.run(),
        Task::CompareTlc(compare) => compare.run(),
        Task::CompareZones { first, end } => automata::compare(first..end),
    }
}

fn verify(name: Option<&str>) -> Result<()> {
    let mut command = cargo(&["test", "--package", "quorate-protocols", "--lib", "--"]);
    if let Some(name) = name {
        let chosen = bundled(&[name.to_owned()])?;
        let tests = chosen.iter().flat_map(|protocol| {
            let module = protocol.path.trim_start_matches("quorate_protocols::");
            [
                format!("{module}::verify::{}", protocol.check.unwrap_or("protocol")),
                format!("{module}::verify"),
            ]
        });
        command.args(["--exact", "--show-output"]).args(tests);
    }
    run(&mut command)
}

/// The bundled protocols of these names with their checks, or all of them if no name is given.
fn bundled(names: &[String]) -> Result<Vec<&'static quorate::Protocol>> {
    use quorate_protocols as _;
    let module =
        |protocol: &quorate::Protocol| protocol.path.rsplit("::").next().unwrap_or_default();
    let mut all = quorate::protocols();
    if let Some(unknown) =
        names.iter().find(|name| all.iter().all(|protocol| module(protocol) != *name))
    {
        let known: Vec<_> = all
            .iter()
            .filter(|protocol| protocol.check.is_none())
            .map(|protocol| module(protocol))
            .collect();
        bail!("there is no protocol `{unknown}`. There are: {}", known.join(", "));
    }
    all.retain(|protocol| names.is_empty() || names.iter().any(|name| module(protocol) == name));
    Ok(all)
}

fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments);
    // Cargo sets these for this program. Build scripts that watch them would otherwise run again.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            command.env_remove(name);
        }
    }
    command
}

fn run(command: &mut Command) -> Result<()> {
    let words: Vec<_> = [command.get_program()]
        .into_iter()
        .chain(command.get_args())
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    ensure!(command.status()?.success(), "`{}` failed", words.join(" "));
    Ok(())
}
