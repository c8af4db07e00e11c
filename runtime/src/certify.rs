//! Whether and how each verdict is put to Lean.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use quorate_dsl::options::{Certify, Options};

use crate::decide::{Decision, Outcome};
use crate::lean::{Judgement, Kernel, Source, Statement, VERSION};
use crate::observer::Observer;
use crate::{Error, budget, threads};

/// How far Lean vouches for a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certificate {
    /// Lean's kernel has checked the theorem.
    Checked,
    /// Lean was asked, and did not accept all of it.
    Incomplete,
    /// Lean was not asked.
    Unchecked,
    /// There is no theorem to check.
    None,
}

impl fmt::Display for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone)]
pub struct Certification {
    pub status: Certificate,
    pub file: Option<PathBuf>,
    /// Why it is not checked.
    pub reason: String,
    /// Whether that fails the test.
    pub is_failure: bool,
    /// Our own CPU time for writing the proof.
    pub time: Duration,
}

pub struct Certifier {
    /// Or else the status and the reason that every certificate gets.
    kernel: Result<Kernel, (Certificate, String)>,
    required: bool,
}

impl Certifier {
    pub fn new(options: &Options, cache: Option<PathBuf>) -> Result<Self, Error> {
        let mode = match std::env::var("QUORATE_CERTIFY").as_deref() {
            Ok("auto") => Certify::Auto,
            Ok("require") => Certify::Require,
            Ok("off") => Certify::Off,
            Ok("") | Err(_) => options.certify.unwrap_or_default(),
            Ok(other) => return Err(Error::BadCertifyMode(other.into())),
        };
        let missing = || {
            (
                Certificate::Unchecked,
                format!("Lean {VERSION} was not found, and `quorate setup` installs it"),
            )
        };
        let kernel = match (&options.no_certificate, mode) {
            (Some(why), _) => Err((Certificate::None, why.clone())),
            (_, Certify::Off) => {
                Err((Certificate::Unchecked, "certificates are switched off".into()))
            }
            _ => Kernel::find(cache)?.ok_or_else(missing),
        };
        Ok(Self { kernel, required: mode == Certify::Require && options.no_certificate.is_none() })
    }

    pub fn is_required(&self) -> bool {
        self.required
    }

    /// One for each goal.
    pub fn certify(
        &self,
        statement: &Statement,
        decision: &Decision,
        observer: &Observer,
    ) -> Result<Vec<Certification>, Error> {
        let effort = budget::effort(decision.options);
        let proof = decision
            .proof
            .as_ref()
            .map(|proof| self.check(observer, || Ok(statement.proof(proof.argument(), effort))));
        let mut proof = proof.transpose()?;
        let certify = |(_, outcome): (_, &Outcome)| match (outcome, &mut proof) {
            (Outcome::Proved, Some(proof)) => {
                Ok(Certification { time: std::mem::take(&mut proof.time), ..proof.clone() })
            }
            (Outcome::Violated(violated), _) => {
                self.check(observer, || statement.violation(violated.breach(), effort))
            }
            (Outcome::Exhausted(_), _) => {
                Ok(self.without(Certificate::None, "an exploration has no certificate"))
            }
            _ => Ok(Certification { is_failure: false, ..self.without(Certificate::None, "") }),
        };
        decision.outcomes().map(certify).collect()
    }

    fn without(&self, status: Certificate, reason: &str) -> Certification {
        Certification {
            status,
            file: None,
            reason: reason.into(),
            is_failure: self.required,
            time: Duration::ZERO,
        }
    }

    fn check(
        &self,
        observer: &Observer,
        write: impl FnOnce() -> Result<Source, &'static str>,
    ) -> Result<Certification, Error> {
        let kernel = match &self.kernel {
            Ok(kernel) => kernel,
            Err((status, reason)) => return Ok(self.without(*status, reason)),
        };
        observer.set_activity("writing the certificate".into());
        let (source, time) = match threads::timed(write) {
            (Ok(source), time) => (source, time),
            (Err(reason), _) => return Ok(self.without(Certificate::None, reason)),
        };
        observer.set_activity("Lean is checking the certificate".into());
        let (file, judgement) = kernel.check(&source)?;
        let (status, reason, is_failure) = match judgement {
            Judgement::Accepted => (Certificate::Checked, String::new(), false),
            Judgement::Incomplete(why) => (Certificate::Incomplete, why, self.required),
            Judgement::Rejected(why) => (
                Certificate::Incomplete,
                format!("Lean rejects the proof, which is a bug in Quorate ({why})"),
                true,
            ),
        };
        Ok(Certification { status, file: Some(file), reason, is_failure, time })
    }
}
