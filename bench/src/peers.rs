//! Other programs, and the CPU time that they take.

use std::process::Command;

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use wait4::Wait4;

/// The CPU seconds of the child processes that have ended.
pub fn child_seconds() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

pub struct Run {
    /// It is negative after a signal.
    pub code: i32,
    pub text: String,
    pub seconds: f64,
    pub mebibytes: f64,
}

pub fn measure(command: &mut Command) -> Result<Run> {
    let output = tempfile::NamedTempFile::new()?;
    let file = || output.as_file().try_clone();
    let used = command.stdout(file()?).stderr(file()?).spawn()?.wait4()?;
    Ok(Run {
        code: used.status.code().unwrap_or(-1),
        text: String::from_utf8_lossy(&fs_err::read(output.path())?).into_owned(),
        seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        mebibytes: used.rusage.maxrss as f64 / f64::from(1 << 20),
    })
}

/// An exit status does not tell one answer from another, so the program has to say `answer`.
pub fn seconds(command: &mut Command, answer: &str) -> Result<f64> {
    let run = measure(command)?;
    ensure!(run.text.contains(answer), "{command:?} did not say `{answer}`:\n{}", run.text);
    Ok(run.seconds)
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
