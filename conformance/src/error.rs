use std::fmt;
use std::path::PathBuf;

use quorate_dsl::ModelError;

/// Why an implementation or a log was not found to conform. `Debug` gives the same text as `Display`, for `unwrap`.
///
/// ```
/// # use quorate::prelude::*;
/// # use quorate::conformance::*;
/// # use quorate_protocols::lock_server::{self, *};
/// let log = Log::new(&lock_server::PROTOCOL, [Client::sized(2)]);
/// let error: Error = log.check_lines(&br#"{"action": "acquire"}"#[..]).unwrap_err();
/// println!("{error}");
/// ```
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The implementation and the model differ after a run.
    #[error("{0}")]
    Diverged(Box<Divergence>),
    /// No run of the model has the events of the log up to this one.
    #[error("{file}:{line}: the model refuses event {event}{why}")]
    #[allow(missing_docs)]
    Refused { file: String, line: usize, event: usize, why: String },
    /// No run with this event was found, but not all were tried.
    #[error("{file}:{line}: it is unknown whether the model takes event {event}{why}")]
    #[allow(missing_docs)]
    Unknown { file: String, line: usize, event: usize, why: String },
    /// The log cannot be read.
    #[error("{file}:{line}: {cause}")]
    #[allow(missing_docs)]
    Malformed { file: String, line: usize, cause: String },
    /// The sizes or the options do not fit the model, or leave nothing to test.
    #[error("{0}")]
    Setup(String),
    /// The model uses something that the compiler could not rule out.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A run of the model, shrunk, at whose end the implementation differs or panics.
#[derive(Debug)]
#[non_exhaustive]
pub struct Divergence {
    /// The seed that finds it again.
    pub seed: u64,
    /// The names of its actions.
    pub actions: Vec<&'static str>,
    /// The run as ITF, for [`Conformance::keep_in`](crate::Conformance::keep_in).
    pub itf: String,
    /// Where that is kept.
    pub file: Option<PathBuf>,
    pub(crate) story: String,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the implementation leaves the model (seed {}):\n\n{}\n\n",
            self.seed, self.story
        )?;
        match &self.file {
            Some(file) => {
                write!(f, "note: the run is in {}, and is tried first from now on", file.display())
            }
            None => f.write_str(
                "help: `keep_in(\"tests/regressions\")` keeps such runs, and tries them first",
            ),
        }
    }
}
