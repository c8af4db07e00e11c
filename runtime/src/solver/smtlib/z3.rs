//! Z3's reader of SMT-LIB, in this process.

#![allow(unsafe_code, reason = "the safe bindings do not have this reader")]

use std::ffi::{CStr, CString};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use z3_sys::{
    Z3_context, Z3_del_config, Z3_del_context, Z3_eval_smtlib2_string, Z3_interrupt, Z3_mk_config,
    Z3_mk_context_rc, Z3_set_error_handler,
};

use super::Dialogue;

pub struct Reader {
    context: Z3_context,
    /// An interrupt that comes late leaves a context that gives wrong answers.
    was_interrupted: bool,
}

struct Interrupter(Z3_context);

// SAFETY: it is used only for `Z3_interrupt`, which is meant to be called from another thread.
unsafe impl Send for Interrupter {}

impl Interrupter {
    fn interrupt(self) {
        // SAFETY: the thread that has this ends before the context does.
        unsafe { Z3_interrupt(self.0) }
    }
}

impl Reader {
    pub fn new() -> Self {
        // SAFETY: the configuration is used once and then freed, and the context is ours alone.
        unsafe {
            let config = Z3_mk_config().expect("there is memory");
            let context = Z3_mk_context_rc(config).expect("there is memory");
            Z3_del_config(config);
            Z3_set_error_handler(context, None);
            Self { context, was_interrupted: false }
        }
    }
}

impl Dialogue for Reader {
    fn send(&mut self, commands: &str, limit: Duration) -> Result<String, String> {
        let commands = CString::new(commands).map_err(|error| error.to_string())?;
        let (interrupter, (busy, done)) = (Interrupter(self.context), mpsc::channel::<()>());
        let reply = std::thread::scope(|scope| {
            let watchdog = scope.spawn(move || {
                (done.recv_timeout(limit) == Err(RecvTimeoutError::Timeout))
                    .then(|| interrupter.interrupt())
            });
            // SAFETY: the context is alive, and its reply is copied before it is used again.
            let reply =
                unsafe { CStr::from_ptr(Z3_eval_smtlib2_string(self.context, commands.as_ptr())) };
            drop(busy);
            self.was_interrupted |= watchdog.join().expect("it cannot panic").is_some();
            reply.to_string_lossy().into_owned()
        });
        if self.was_interrupted { Err("timeout".into()) } else { Ok(reply) }
    }

    fn resources(&mut self) -> Option<u64> {
        let reply = self.send("(get-info :rlimit)", Duration::MAX).ok()?;
        reply.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok()
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // SAFETY: nothing else has the context.
        unsafe { Z3_del_context(self.context) }
    }
}
