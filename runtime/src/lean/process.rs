//! Lean as a child process, which does not outlive its time or its parent.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use process_control::{ChildExt, Control};
use serde::Deserialize;

use crate::Error;

#[derive(Deserialize)]
pub struct Message {
    pub severity: String,
    pub pos: Position,
    pub data: String,
}

#[derive(Deserialize)]
pub struct Position {
    pub line: usize,
}

pub struct Output {
    pub text: String,
    pub is_success: bool,
}

impl Output {
    /// What `lean --json` has said.
    pub fn messages(&self) -> impl Iterator<Item = Message> {
        self.text.lines().filter_map(|line| serde_json::from_str(line).ok())
    }
}

impl Message {
    pub fn is_error(&self) -> bool {
        self.severity == "error"
    }

    pub fn summary(&self) -> String {
        format!("line {}: {}", self.pos.line, self.data.lines().next().unwrap_or_default())
    }
}

pub fn spawn(command: &mut Command) -> Result<Child, Error> {
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code, reason = "there is no safe way to run code between fork and exec")]
    // SAFETY: the closure makes one system call, which allocates nothing and takes no lock.
    unsafe {
        use std::os::unix::process::CommandExt;
        command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(nix::sys::signal::SIGKILL)?));
    }
    Ok(command.stdin(Stdio::null()).spawn()?)
}

/// `None` if it had to be stopped.
pub fn run(command: &mut Command, limit: Duration) -> Result<Option<Output>, Error> {
    let child = spawn(command.stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let finished =
        child.controlled_with_output().time_limit(limit).terminate_for_timeout().wait()?;
    Ok(finished.map(|output| Output {
        text: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        is_success: output.status.success(),
    }))
}
