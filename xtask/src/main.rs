//! The project's own commands.

mod chromium;
mod cvc5;
mod install;
mod test;
mod trials;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Parser;

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[derive(Parser)]
#[command(
    name = "cargo xtask",
    after_help = "Also: corpus, fuzz, compare-tlc, compare-zones, bench, bench-explorer, bench-goals, bench-logs, \
        bench-scaling, bench-threshold and bench-zones. Each has `--help`."
)]
enum Task {
    /// Installs what is missing, and proves the bundled protocols.
    Verify {
        /// Only the protocol of this name.
        name: Option<String>,
    },
    /// Installs what is missing, and runs every check but the slow tests.
    Test,
    /// Runs the slow tests.
    TestSlow {
        /// For the test harness, such as a part of a test's name.
        #[arg(allow_hyphen_values = true)]
        words: Vec<String>,
    },
    /// Compares every translation and engine with the compiled Rust, on generated protocols.
    Trials(trials::Trials),
    /// Installs the library and the program from git and from packages, and runs them.
    TryInstall,
    #[command(external_subcommand)]
    Bench(Vec<OsString>),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Verify { name } => verify(name.as_deref()),
        Task::Test => test::quick(),
        Task::TestSlow { words } => test::slow(&words),
        Task::Trials(trials) => trials.run(),
        Task::TryInstall => install::try_all(),
        Task::Bench(words) => {
            let setup = set_up(&["--test=comparisons"])?;
            run(setup.load(&mut built("bench")?)?.args(words))
        }
    }
}

/// Builds the program and these targets just as the tests do, so that all share the work, and installs Lean.
fn set_up(targets: &[&str]) -> Result<cvc5::Setup> {
    let setup = cvc5::set_up()?;
    run(setup
        .apply(&mut cargo(&["test", "--workspace", "--no-run", "--test=program"]))
        .args(targets))?;
    run(setup.load(&mut built("quorate")?)?.arg("setup"))?;
    Ok(setup)
}

fn built(program: &str) -> Result<Command> {
    Ok(Command::new(std::env::current_exe()?.with_file_name(program)))
}

fn verify(name: Option<&str>) -> Result<()> {
    let packages = ["--package=quorate-protocols", "--package=quorate-cli"];
    let source = fs_err::read_dir(Path::new(CHECKOUT).join("protocols/snapshots"))?;
    let is_its = |file: &fs_err::DirEntry, name| {
        file.file_name().to_string_lossy().contains(&format!("__{name}."))
    };
    let files: Vec<_> = source.flatten().collect();
    ensure!(
        name.is_none_or(|name| files.iter().any(|file| is_its(file, name))),
        "protocols/ has no protocol of that name"
    );
    run(cargo(&["test", "--no-run", "--lib", "--test=program"]).args(packages))?;
    run(built("quorate")?.arg("setup"))?;
    let mut command = cargo(&["test", "--lib"]);
    run(command.args(packages).args(
        name.iter()
            .flat_map(|name| ["--".into(), "--show-output".into(), format!("{name}::verify")]),
    ))
}

fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments).current_dir(CHECKOUT);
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
