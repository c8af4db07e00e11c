//! The `quorate` program.

mod check;
mod pono;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

const BAD_INPUT: u8 = 2;

/// Files are read recursively, up to a depth that this leaves room for.
const STACK_BYTES: usize = 256 << 20;

/// Proves distributed protocols.
#[derive(Parser)]
#[command(name = "quorate", version)]
enum Command {
    /// Checks a model in a file. Exits with 0 (proved), 1 (violated), 2 (bad input) or 3 (undecided).
    Check(Box<check::Arguments>),
    /// Takes the command lines of Pono-RT, and answers as it does.
    #[command(disable_help_flag = true)]
    Pono {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        words: Vec<String>,
    },
    /// Installs the Lean that checks certificates, once per user.
    Setup,
    /// Prints a Lean file with the tactic `mc_verify` and the cutoff theorem, for proofs of your own.
    Tactics,
}

/// A reader that has gone away changes no verdict.
fn print(text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

fn main() -> ExitCode {
    let run = || match Command::parse() {
        Command::Check(arguments) => arguments.run(),
        Command::Pono { words } => Ok(pono::run(words)),
        Command::Tactics => {
            print(quorate_runtime::TACTICS.trim_end());
            Ok(0)
        }
        Command::Setup => {
            print(format_args!("Lean is at {}", quorate_runtime::install_lean()?.display()));
            Ok(0)
        }
    };
    let worker = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(run)
        .expect("a thread can be started");
    let code = worker
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        .unwrap_or_else(|error| {
            eprintln!("error: {error}");
            BAD_INPUT
        });
    code.into()
}
