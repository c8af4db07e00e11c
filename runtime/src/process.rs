//! Child processes, which do not outlive their time or their parent.

use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use process_control::{ChildExt, Control};

use crate::Error;

const GRACE: Duration = Duration::from_secs(1);
/// A child with less than one part in so many of a processor is not working.
const IDLE: u32 = 50;

pub struct Output {
    pub standard: String,
    pub is_success: bool,
}

/// Stops the process however the wait for it ends.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub fn spawn(command: &mut Command) -> Result<Running, Error> {
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code, reason = "there is no safe way to run code between fork and exec")]
    // SAFETY: the closure makes one system call, which allocates nothing and takes no lock.
    unsafe {
        use std::os::unix::process::CommandExt;
        command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(nix::sys::signal::SIGKILL)?));
    }
    Ok(Running(command.stdin(Stdio::null()).spawn()?))
}

/// A time limit that waits for a child which is working, but has had less than that much of the processor.
/// So a busy machine does not make a goal look too hard.
pub struct Deadline {
    due: Instant,
    /// The child's CPU time when it will have had its share, and at the last look.
    share: Duration,
    used: Duration,
}

impl Deadline {
    pub fn new(child: &Child, limit: Duration) -> Self {
        let used = cpu_time(child);
        Self { due: Instant::now() + limit, share: used + limit, used }
    }

    pub fn has_passed(&mut self, child: &Child) -> bool {
        if Instant::now() < self.due {
            return false;
        }
        let before = std::mem::replace(&mut self.used, cpu_time(child));
        self.due = Instant::now() + GRACE;
        self.used >= self.share || self.used < before + GRACE / IDLE
    }
}

/// Zero where it cannot be read, which leaves the wall clock.
fn cpu_time(child: &Child) -> Duration {
    cfg_select! {
        target_os = "linux" => {
            let clock = nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(child.id().cast_signed()));
            clock.and_then(nix::time::ClockId::now).map_or(Duration::ZERO, Duration::from)
        }
        _ => {
            let _ = child;
            Duration::ZERO
        }
    }
}

/// `None` if it had to be stopped.
pub fn run(command: &mut Command, limit: Duration) -> Result<Option<Output>, Error> {
    let Running(child) = &mut spawn(command.stdout(Stdio::piped()).stderr(Stdio::null()))?;
    let mut pipe = child.stdout.take().expect("it is piped");
    let reader = std::thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes).map(|_| bytes)
    });
    let mut deadline = Deadline::new(child, limit);
    while !deadline.has_passed(child) {
        let patience = deadline.due.saturating_duration_since(Instant::now());
        if let Some(status) = child.controlled().time_limit(patience).wait()? {
            let bytes = reader.join().expect("it cannot panic")?;
            let standard = String::from_utf8_lossy(&bytes).into_owned();
            return Ok(Some(Output { standard, is_success: status.success() }));
        }
    }
    Ok(None)
}
