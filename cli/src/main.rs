//! The `quorate` program.

use std::process::ExitCode;

use clap::Parser;

/// Proves distributed protocols.
#[derive(Parser)]
#[command(name = "quorate", version)]
enum Command {
    /// Installs the Lean that checks certificates, once per user.
    Setup,
}

fn main() -> ExitCode {
    let Command::Setup = Command::parse();
    match quorate_runtime::install_lean() {
        Ok(lean) => {
            println!("Lean is at {}", lean.display());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
