//! Whether and how each verdict is put to Lean.

mod goals;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use quorate_dsl::options::{Certify, Options};

pub use self::goals::{Closer, ProofGoal};
use crate::audit::{Argument, Breach, Starvation};
use crate::decide::{Decision, Outcome};
use crate::engine::arithmetic::MAX_ZONES;
use crate::lean::{Kernel, Plan, Project, Statement, VERSION};
use crate::observer::Observer;
use crate::{Error, budget, environment, threads};

const GOAL_SECONDS: u32 = 60;

/// How far Lean vouches for a verdict.
///
/// ```no_run
/// # use quorate::*;
/// # use quorate_protocols::lock_server;
/// let report = Check::new(&lock_server::PROTOCOL).run()?;
/// let is_checked = report.finding("mutex").certificate == Certificate::Checked;
/// # Ok::<(), Error>(())
/// ```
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
    pub plan: Option<Arc<Plan>>,
    pub goals: Vec<ProofGoal>,
}

pub struct Certifier<'a> {
    /// Or else the status and the reason that every certificate gets.
    kernel: Result<Kernel, (Certificate, String)>,
    required: bool,
    observer: &'a Observer,
    project: Project,
    export: Option<PathBuf>,
    effort: u32,
    automation: bool,
    seconds: u32,
    /// What the modules of the present statement are called in a Lake project.
    pub module: String,
    /// The lemmas that Lean has checked with a proof by the user.
    pub assumed: Vec<&'static str>,
    /// Whether every rung is timed on every goal.
    pub surveys: bool,
}

impl<'a> Certifier<'a> {
    pub fn new(
        options: &Options,
        cache: Option<PathBuf>,
        project: Project,
        observer: &'a Observer,
    ) -> Result<Self, Error> {
        let mode = match std::env::var("QUORATE_CERTIFY").as_deref() {
            Ok("auto") => Certify::Auto,
            Ok("require") => Certify::Require,
            Ok("off") => Certify::Off,
            Ok("") | Err(_) => options.certify.unwrap_or_default(),
            Ok(other) => return Err(Error::BadCertifyMode(other.into())),
        };
        let missing = || match environment::path("QUORATE_LEAN") {
            Some(named) => (Certificate::Unchecked, Error::WrongLean(named).to_string()),
            None => (
                Certificate::Unchecked,
                format!("Lean {VERSION} was not found, and `quorate setup` installs it"),
            ),
        };
        let kernel = match (&options.no_certificate, mode) {
            (Some(why), _) => Err((Certificate::None, why.clone())),
            (_, Certify::Off) => {
                Err((Certificate::Unchecked, "certificates are switched off".into()))
            }
            _ => Kernel::find(cache)?.ok_or_else(missing),
        };
        Ok(Self {
            kernel,
            required: mode == Certify::Require && options.no_certificate.is_none(),
            observer,
            project,
            export: environment::path_or(options.export.as_deref(), "QUORATE_EXPORT"),
            effort: budget::effort(options),
            automation: options.automation != Some(false),
            seconds: options.goal_seconds.unwrap_or(GOAL_SECONDS),
            module: String::new(),
            assumed: Vec::new(),
            surveys: false,
        })
    }

    pub fn is_required(&self) -> bool {
        self.required
    }

    pub fn has_lean(&self) -> bool {
        self.kernel.is_ok()
    }

    /// Finds out which specs Lean takes as definitions.
    pub fn prepare(&self, statement: &mut Statement) -> Result<(), Error> {
        match self.kernel.iter().try_for_each(|kernel| statement.settle_specs(kernel, self.seconds))
        {
            // The certificates will report what is wrong with the cache.
            Err(Error::Io(_)) => Ok(()),
            result => result,
        }
    }

    /// One for each goal.
    pub fn certify(
        &self,
        statement: &Statement,
        decision: &Decision,
    ) -> Result<Vec<Certification>, Error> {
        let finished =
            decision.sketch.clone().filter(|sketch| sketch.status == Certificate::Checked);
        let proof = decision
            .proof
            .as_ref()
            .map(|proof| finished.map_or_else(|| self.proof(statement, proof.argument()), Ok));
        let mut proof = proof.transpose()?;
        let certify = |(_, outcome): (_, &Outcome)| match (outcome, &mut proof) {
            (Outcome::Proved, Some(proof)) => Ok(Certification {
                time: std::mem::take(&mut proof.time),
                goals: std::mem::take(&mut proof.goals),
                ..proof.clone()
            }),
            (Outcome::Violated(violated), _) => self.violation(statement, violated.breach()),
            (Outcome::Exhausted(_), _) => {
                let reason = match (
                    decision.exploration.as_ref().and_then(|found| found.zones),
                    &self.kernel,
                ) {
                    (None, _) => "an exploration has no certificate".into(),
                    (_, Err((_, reason))) => reason.clone(),
                    (Some(count), _) if count > MAX_ZONES as u64 => {
                        format!("a certificate takes {MAX_ZONES} zones at most")
                    }
                    _ if self.required => "the zones gave no invariant within the fuel".into(),
                    _ => "a certificate would take long, so only `certify = require` asks for it"
                        .into(),
                };
                Ok(self.without(Certificate::None, &reason))
            }
            (Outcome::Excluded(_), _) => {
                Ok(self.check(|| Err("no invariant was found within the fuel"))?)
            }
            _ => Ok(self.nothing()),
        };
        decision.outcomes().map(certify).collect()
    }

    pub fn proof(
        &self,
        statement: &Statement,
        argument: &Argument,
    ) -> Result<Certification, Error> {
        self.check(|| Ok(statement.proof(argument, &self.assumed, self.effort)))
    }

    pub fn violation(
        &self,
        statement: &Statement,
        breach: &Breach,
    ) -> Result<Certification, Error> {
        self.check(|| statement.violation(breach, self.effort))
    }

    /// `position` is that of the liveness property.
    pub fn starvation(
        &self,
        statement: &Statement,
        position: usize,
        run: &Starvation,
    ) -> Result<Certification, Error> {
        self.check(|| statement.starvation(position, run, (&self.assumed, self.effort)))
    }

    /// For a liveness property whose proof does without a certificate, if it says why.
    pub fn waived(&self, options: &Options) -> Option<Certification> {
        Some(Certification { reason: options.no_certificate.clone()?, ..self.nothing() })
    }

    /// For a verdict that has no theorem.
    pub fn nothing(&self) -> Certification {
        Certification { is_failure: false, ..self.without(Certificate::None, "") }
    }

    /// For a verdict that could have a theorem, but for which none can be written.
    pub fn impossible(&self, reason: &str) -> Certification {
        let waived = self.kernel.as_ref().err().filter(|(status, _)| *status == Certificate::None);
        self.without(Certificate::None, waived.map_or(reason, |(_, why)| why))
    }

    pub fn without(&self, status: Certificate, reason: &str) -> Certification {
        Certification {
            status,
            file: None,
            reason: reason.into(),
            is_failure: self.required,
            time: Duration::ZERO,
            plan: None,
            goals: Vec::new(),
        }
    }

    pub fn check(
        &self,
        write: impl FnOnce() -> Result<Plan, &'static str>,
    ) -> Result<Certification, Error> {
        let kernel = match &self.kernel {
            Ok(kernel) => kernel,
            Err((status, reason)) => return Ok(self.without(*status, reason)),
        };
        self.observer.set_activity("writing the certificate".into());
        match threads::timed(write) {
            (Ok(plan), time) => {
                match self.finish(kernel, Plan { module: self.module.clone(), ..plan }) {
                    // A cache that is full or cannot be written costs the certificate, and not the verdict.
                    Err(Error::Io(error)) => {
                        Ok(self.without(Certificate::Unchecked, &error.to_string()))
                    }
                    finished => Ok(Certification { time, ..finished? }),
                }
            }
            (Err(reason), _) => Ok(self.without(Certificate::None, reason)),
        }
    }
}
