//! Child processes, which do not outlive their time or their parent.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use process_control::{ChildExt, Control};

use crate::Error;

pub struct Output {
    pub standard: String,
    pub is_success: bool,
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
    let child = spawn(command.stdout(Stdio::piped()).stderr(Stdio::null()))?;
    let finished =
        child.controlled_with_output().time_limit(limit).terminate_for_timeout().wait()?;
    Ok(finished.map(|output| Output {
        standard: String::from_utf8_lossy(&output.stdout).into_owned(),
        is_success: output.status.success(),
    }))
}
