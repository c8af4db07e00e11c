//! Other programs, and the CPU time that they take.

use std::process::Command;

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

/// The CPU seconds of the child processes that have ended.
pub fn child_seconds() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

/// An exit status does not tell one answer from another, so the program has to say `answer`.
pub fn seconds(command: &mut Command, answer: &str) -> Result<f64> {
    let before = child_seconds()?;
    let output = command.output()?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(said.contains(answer), "{command:?} did not say `{answer}`:\n{said}");
    Ok(child_seconds()? - before)
}
