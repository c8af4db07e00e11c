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
    /// If there are any, only these are checked, with the helpers.
    pub properties: Vec<String>,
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
    pub time: Option<TimeDomain>,
    pub delays: Option<Delays>,
    pub pairing: Option<Pairing>,
    pub rt_consistency: Option<Consistency>,
    pub deadlock: Option<bool>,
    pub delivery: Option<Delivery>,
    pub itf: Option<String>,
    pub html: Option<String>,
    pub tla: Option<String>,
    pub tlc: Option<String>,
    pub solver: Option<Solver>,
    pub second_opinion: Option<bool>,
    pub interpolator: Option<Interpolator>,
    pub interpolator_program: Option<String>,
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
    /// A bound on delays means nothing unless each action has one, and nor does consistency.
    pub fn time_mode(&self) -> TimeMode {
        let delays = self.delays.unwrap_or_default();
        let pairing = match self.pairing.unwrap_or_default() {
            Pairing::None if delays != Delays::Any || self.rt_consistency.is_some() => {
                Pairing::DelayFirst
            }
            chosen => chosen,
        };
        TimeMode { domain: self.time.unwrap_or_default(), delays, pairing }
    }

    /// These options, with the gaps filled from `base`.
    pub fn over(&self, base: &Self) -> Self {
        let inherited =
            base.sizes.iter().filter(|(sort, _)| self.sizes.iter().all(|(s, _)| s != sort));
        Self {
            engine: self.engine.or(base.engine),
            sizes: inherited.chain(&self.sizes).cloned().collect(),
            expect: base.expect.iter().chain(&self.expect).cloned().collect(),
            properties: if self.properties.is_empty() { base } else { self }.properties.clone(),
            itf: self.itf.clone().or(base.itf.clone()),
            html: self.html.clone().or(base.html.clone()),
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
            time: self.time.or(base.time),
            delays: self.delays.or(base.delays),
            pairing: self.pairing.or(base.pairing),
            rt_consistency: self.rt_consistency.or(base.rt_consistency),
            deadlock: self.deadlock.or(base.deadlock),
            delivery: self.delivery.or(base.delivery),
            tla: self.tla.clone().or(base.tla.clone()),
            tlc: self.tlc.clone().or(base.tlc.clone()),
            solver: self.solver.or(base.solver),
            second_opinion: self.second_opinion.or(base.second_opinion),
            interpolator: self.interpolator.or(base.interpolator),
            interpolator_program: (self.interpolator_program.clone())
                .or(base.interpolator_program.clone()),
            bound: self.bound.or(base.bound),
            memory: self.memory.or(base.memory),
            threads: self.threads.or(base.threads),
            symmetry: self.symmetry.or(base.symmetry),
            pins: if self.pins.is_empty() { &base.pins } else { &self.pins }.clone(),
        }
    }
}

/// The method that looks for a proof or a violation.
///
/// ```
/// # use quorate::prelude::*;
/// #[protocol(engine = updr)]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #     }
/// # }
/// # fn main() {}
/// ```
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
    /// Shows that the properties hold after any `k` steps in which they held.
    KInduction,
    /// IC3 with implicit predicate abstraction.
    Ic3ia,
    /// Visits every zone of a timed model. The solvers take over where zones do not apply.
    Zones,
    /// Has Lean's kernel check every small configuration of a round-based protocol.
    Cutoff,
}

/// Which of a round's messages a process hears.
///
/// ```
/// # use quorate::prelude::*;
/// #[protocol(delivery = reliable)]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #     }
/// # }
/// # fn main() {}
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Delivery {
    /// Any of them.
    #[default]
    Lossy,
    /// All, but for what the faults allow.
    Reliable,
}

/// How time passes. The default is textbook dense time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeMode {
    pub domain: TimeDomain,
    pub delays: Delays,
    pub pairing: Pairing,
}

/// The values of clocks and delays.
///
/// ```
/// # use quorate::prelude::*;
/// #[protocol(time = integer)]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #     }
/// # }
/// # fn main() {}
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TimeDomain {
    /// Real numbers.
    #[default]
    Dense,
    /// Integers.
    Integer,
}

/// The delay that goes with each action, outside urgent states.
///
/// ```
/// # use quorate::prelude::*;
/// #[protocol(delays = positive)]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #     }
/// # }
/// # fn main() {}
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Delays {
    /// Zero or more.
    #[default]
    Any,
    /// More than zero.
    Positive,
    /// One or more.
    AtLeastOne,
    /// Exactly one.
    Unit,
}

/// How delays and actions make up a step.
///
/// ```
/// # use quorate::prelude::*;
/// #[protocol(pairing = delay_first)]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #     }
/// # }
/// # fn main() {}
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pairing {
    /// Each is a step of its own.
    #[default]
    None,
    /// A step is a delay and then an action.
    DelayFirst,
    /// A step is an action and then a delay. A run may also begin with a delay.
    DelaySecond,
}

/// How the quantifiers of real-time consistency are handled.
///
/// ```
/// # use quorate::prelude::*;
/// #[protocol(rt_consistency = dynamic)]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #     }
/// # }
/// # fn main() {}
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Consistency {
    /// They are eliminated before the search.
    #[default]
    Static,
    /// They stay in the solver's queries.
    Dynamic,
}

/// The solver of the engines over arithmetic.
///
/// ```
/// # use quorate::prelude::*;
/// #[protocol(solver = z3)]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #     }
/// # }
/// # fn main() {}
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Solver {
    /// Z3.
    #[default]
    Z3,
    /// cvc5, which takes the cargo feature of that name.
    Cvc5,
}

/// Where IC3 gets its interpolants, or the dialect of the program that gives them.
///
/// ```
/// # use quorate::prelude::*;
/// #[protocol(interpolator = opensmt)]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #     }
/// # }
/// # fn main() {}
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Interpolator {
    /// Z3, in this process unless a program is named.
    #[default]
    Z3,
    /// cvc5, likewise.
    Cvc5,
    /// The program `opensmt`, unless another is named.
    Opensmt,
    /// The program `smtinterpol`, unless another is named.
    Smtinterpol,
}

/// When Lean is asked to check a result.
///
/// ```
/// # use quorate::prelude::*;
/// #[protocol(certify = require)]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #     }
/// # }
/// # fn main() {}
/// ```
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
///
/// ```
/// # use quorate::prelude::*;
/// #[protocol(generalizer = updr)]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #     }
/// # }
/// # fn main() {}
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Generalizer {
    /// Tries linear relations between them first.
    #[default]
    Linear,
    /// Keeps to bounds on their values.
    Updr,
}

/// The kinds of answer that a property can get.
///
/// ```
/// # use quorate::prelude::*;
/// #[protocol(expect = violated)]
/// # mod lamp {
/// #     use super::*;
/// #     #[state]
/// #     pub struct Lamp { is_on: bool }
/// #     impl Lamp {
/// #         #[init]
/// #         pub fn new() -> Self { Self { is_on: false } }
/// #     }
/// # }
/// # fn main() {}
/// ```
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
