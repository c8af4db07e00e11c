//! How a model is to be checked.

use std::collections::BTreeMap;
use std::fmt;

use crate::ir::{Sort, Ty, Value};
use crate::registry::Protocol;

/// The options of `#[protocol(…)]`, `#[check(…)]` and `#[invariant(…)]`. `None` is the default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub engine: Option<Engine>,
    /// Exact sizes, by the name of the sort.
    pub sizes: Vec<(String, u32)>,
    /// A verdict other than `proved`, for one property or for all that the user wrote.
    pub expect: Vec<(Verdict, Option<String>)>,
    pub certify: Option<Certify>,
    /// Why this model has no certificate.
    pub no_certificate: Option<String>,
    pub fuel: Option<u32>,
    pub frames: Option<u32>,
    pub depth: Option<u32>,
    pub effort: Option<u32>,
    pub generalizer: Option<Generalizer>,
    pub cores: Option<bool>,
    pub helpers: Option<bool>,
    pub verbose: Option<bool>,
    pub log: Option<String>,
    pub bound: Option<u32>,
    pub memory: Option<u32>,
    pub threads: Option<u32>,
    pub symmetry: Option<bool>,
    pub pins: Pins,
    pub uses: Vec<&'static Protocol>,
    pub automation: Option<bool>,
    pub goal_seconds: Option<u32>,
    pub export: Option<String>,
}

/// What an exploration takes as given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pins {
    /// Arguments of `init`, by name.
    pub arguments: BTreeMap<String, (Ty, Value)>,
    pub families: BTreeMap<Sort, Vec<u64>>,
}

impl Pins {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Options {
    /// These options, with the gaps filled from `base`.
    pub fn over(&self, base: &Self) -> Self {
        let inherited =
            base.sizes.iter().filter(|(sort, _)| self.sizes.iter().all(|(s, _)| s != sort));
        Self {
            engine: self.engine.or(base.engine),
            sizes: inherited.chain(&self.sizes).cloned().collect(),
            expect: base.expect.iter().chain(&self.expect).cloned().collect(),
            certify: self.certify.or(base.certify),
            no_certificate: self.no_certificate.clone().or(base.no_certificate.clone()),
            fuel: self.fuel.or(base.fuel),
            frames: self.frames.or(base.frames),
            depth: self.depth.or(base.depth),
            effort: self.effort.or(base.effort),
            generalizer: self.generalizer.or(base.generalizer),
            cores: self.cores.or(base.cores),
            helpers: self.helpers.or(base.helpers),
            verbose: self.verbose.or(base.verbose),
            log: self.log.clone().or(base.log.clone()),
            uses: [&base.uses[..], &self.uses].concat(),
            automation: self.automation.or(base.automation),
            goal_seconds: self.goal_seconds.or(base.goal_seconds),
            export: self.export.clone().or(base.export.clone()),
            bound: self.bound.or(base.bound),
            memory: self.memory.or(base.memory),
            threads: self.threads.or(base.threads),
            symmetry: self.symmetry.or(base.symmetry),
            pins: if self.pins.is_empty() { &base.pins } else { &self.pins }.clone(),
        }
    }
}

/// The method that looks for a proof or a violation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Whatever serves best.
    #[default]
    Auto,
    /// Checks that the properties, as written, are inductive together.
    Induction,
    /// Looks for a violation up to a depth.
    Bmc,
    /// Infers a universal invariant, or shows that there is none.
    Updr,
    /// Visits every state of a finite instance.
    Explore,
}

/// When Lean is asked to check a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Certify {
    /// When Lean is installed and the size is practical.
    #[default]
    Auto,
    /// Always: a proof or violation that Lean has not checked fails the test.
    Require,
    /// Never.
    Off,
}

/// How UPDR treats integers when it generalises a state to a clause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Generalizer {
    /// Tries linear relations between them first.
    #[default]
    Linear,
    /// Keeps to bounds on their values.
    Updr,
}

/// The kinds of answer that a property can get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It holds in every run within the scope. Of a `#[reachable]` goal: some run reaches it.
    Proved,
    /// A run breaks it, and the compiled Rust confirms that. Of a `#[reachable]` goal: no run reaches it.
    Violated,
    /// No universal invariant implies it. It may still hold.
    NoUniversalInvariant,
    /// No run within some limit breaks it. This is never a proof.
    Bounded,
    /// The search stopped without an answer.
    Unknown,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Proved => "proved",
            Self::Violated => "violated",
            Self::NoUniversalInvariant => "no_universal_invariant",
            Self::Bounded => "bounded",
            Self::Unknown => "unknown",
        })
    }
}
