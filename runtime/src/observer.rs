//! The event log, verbose output and live progress of one check.

use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Map, Value};

use crate::Error;

const HEARTBEAT: Duration = Duration::from_secs(5);

pub struct Observer {
    model: String,
    log: Option<fs_err::File>,
    verbose: bool,
    /// Whether events go to standard output too.
    pub prints_events: bool,
    cancelled: Arc<AtomicBool>,
    queries: AtomicU64,
    activity: Mutex<String>,
    remarks: Mutex<Vec<String>>,
}

/// Writes to the terminal past the test harness, which holds back `eprintln!`.
pub fn announce(text: &str) {
    // A closed terminal is no reason to stop a proof.
    let _ = std::io::stderr().write_all(format!("{text}\n").as_bytes());
}

impl Observer {
    pub fn new(
        model: String,
        log: Option<PathBuf>,
        verbose: bool,
        cancelled: Arc<AtomicBool>,
    ) -> Result<Self, Error> {
        let log = log
            .map(|path| fs_err::OpenOptions::new().create(true).append(true).open(path))
            .transpose()?;
        Ok(Self {
            model,
            log,
            verbose,
            prints_events: false,
            cancelled,
            queries: AtomicU64::new(0),
            activity: Mutex::new("building the model".into()),
            remarks: Mutex::default(),
        })
    }

    /// `fields` gives a JSON object, and is called only if someone listens.
    pub fn event(&self, kind: &str, fields: impl FnOnce() -> Value) {
        if self.log.is_none() && !self.verbose && !self.prints_events {
            return;
        }
        let Value::Object(fields) = fields() else { unreachable!("an event is an object") };
        if self.verbose {
            let details: String =
                fields.iter().map(|(key, value)| format!(" {key}={value}")).collect();
            announce(&format!("{}: {kind}{details}", self.model));
        }
        let mut event = Map::from_iter([
            ("event".into(), kind.into()),
            ("model".into(), self.model.clone().into()),
        ]);
        event.extend(fields);
        // One write for each line keeps those of parallel tests whole.
        let line = format!("{}\n", Value::Object(event));
        let logged = self.log.as_ref().map(|mut log| log.write_all(line.as_bytes()));
        let printed = self.prints_events.then(|| std::io::stdout().write_all(line.as_bytes()));
        for error in [logged, printed].into_iter().flatten().filter_map(Result::err) {
            announce(&format!("{}: {error}", self.model));
        }
    }

    pub fn set_activity(&self, activity: String) {
        *self.activity.lock().expect("no thread panics with the lock") = activity;
    }

    /// Something for the notes of the report.
    pub fn remark(&self, remark: String) {
        self.remarks.lock().expect("no thread panics with the lock").push(remark);
    }

    pub fn take_remarks(&self) -> Vec<String> {
        std::mem::take(&mut self.remarks.lock().expect("no thread panics with the lock"))
    }

    pub fn count_query(&self) {
        self.queries.fetch_add(1, Ordering::Relaxed);
    }

    pub fn queries(&self) -> u64 {
        self.queries.load(Ordering::Relaxed)
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Runs `work` on a thread of its own, and reports progress until it is done.
    pub fn watch<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        let (alive, finished) = mpsc::channel::<()>();
        let started = Instant::now();
        std::thread::scope(|scope| {
            let worker = crate::threads::spawn(scope, move || {
                let _alive = alive;
                work()
            });
            while finished.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                let activity =
                    self.activity.lock().expect("no thread panics with the lock").clone();
                let (seconds, queries) = (started.elapsed().as_secs(), self.queries());
                let hint = if cfg!(unoptimised) {
                    " (Quorate is built without optimisation: see its README)"
                } else {
                    ""
                };
                announce(&format!(
                    "{}: {seconds} s, {activity}, {queries} queries{hint}",
                    self.model
                ));
            }
            crate::threads::join(worker)
        })
    }
}
