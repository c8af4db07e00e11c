//! Benchmarks, comparisons and fuzzing. `cargo xtask` builds and runs this.

mod automata;
mod corpus;
mod explore;
mod fuzz;
mod goals;
mod inference;
mod logs;
mod peers;
mod program;
mod scaling;
mod threshold;
mod tlc;
mod zones;

use anyhow::{Result, bail};
use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Runs the program on a folder of other tools' files with known verdicts.
    Corpus(corpus::Corpus),
    /// Times a cold search and certification of each bundled protocol.
    Bench(inference::Bench),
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
    /// Times reading, macro expansion and certificate text at one size and at ten times that.
    BenchScaling,
    /// Gives the readers damaged files.
    Fuzz(fuzz::Fuzz),
    /// One measurement of `bench-scaling`, in a process of its own.
    #[command(hide = true)]
    Load(scaling::Load),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Corpus(corpus) => corpus.run(),
        Task::Bench(bench) => bench.run(),
        Task::BenchExplorer(bench) => bench.run(),
        Task::BenchGoals(bench) => bench.run(),
        Task::BenchLogs => logs::bench(),
        Task::BenchZones(bench) => bench.run(),
        Task::BenchThreshold(bench) => bench.run(),
        Task::CompareTlc(compare) => compare.run(),
        Task::CompareZones { first, end } => automata::compare(first..end),
        Task::BenchScaling => scaling::bench(),
        Task::Fuzz(fuzz) => fuzz.run(),
        Task::Load(load) => load.run(),
    }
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
