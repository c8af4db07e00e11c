//! Checking a protocol from code.

mod automata;
mod liveness;
mod parts;
mod protocol;
mod rounds;
mod run;
mod validate;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use quorate_dsl::ir::Model;
use quorate_dsl::lang::{Data, Quorum, Sort, with_instance};
use quorate_dsl::options::{
    Certify, Consistency, Delays, Delivery, Engine, Generalizer, Interpolator, Options, Pairing,
    Solver, TimeDomain, Verdict,
};
use quorate_dsl::registry::Protocol;

use self::run::publish;
use crate::harness::Files;
use crate::lean::{fingerprint, plain};
use crate::report::Origin;
use crate::{Error, Report, pins};

/// A protocol and the options to check it with. They start as those of its attributes.
///
/// It reads the stored result and the proofs of the protocol, but writes no file in its package.
///
/// ```no_run
/// # use quorate::*;
/// # use quorate_protocols::lock_server;
/// let check = Check::new(&lock_server::PROTOCOL).sizes::<lock_server::Client>(3);
/// assert!(check.run()?.passed());
/// # Ok::<(), Error>(())
/// ```
#[must_use]
pub struct Check {
    source: Source,
    options: Options,
    stored: Option<PathBuf>,
    cache: Option<PathBuf>,
    cancelled: Arc<AtomicBool>,
    proofs: Option<PathBuf>,
    pub(crate) writes_proofs: bool,
    /// Where the page of a violation goes, unless pages are requested.
    pages: Option<PathBuf>,
    surveys: bool,
    prints_events: bool,
    /// Whether it serves another check, whose log is no place for its verdicts.
    is_silent: bool,
}

enum Source {
    Rust(&'static Protocol),
    File(Box<Model>),
}

impl Source {
    fn model(&self) -> Result<Model, Error> {
        Ok(match self {
            Self::Rust(protocol) => protocol.model()?,
            Self::File(model) => (**model).clone(),
        })
    }

    fn origin(&self) -> Origin {
        match self {
            Self::Rust(protocol) => Origin::of(protocol),
            Self::File(model) => {
                Origin { name: model.name.into(), overrides: &[], package_dir: "" }
            }
        }
    }

    /// A plain name that no other model has.
    fn key(&self) -> String {
        match self {
            Self::Rust(protocol) => Files::of(protocol).module.replace('\'', "-"),
            Self::File(model) => {
                let file = std::path::absolute(model.init.span.file).unwrap_or_default();
                format!("{}-{}", plain(model.name), &fingerprint(&file.to_string_lossy())[..6])
            }
        }
    }

    /// Its name, with a mark if another protocol of the program would get a file of the same name.
    fn file_name(&self) -> String {
        let name = self.origin().name.replace("::", "_");
        let letters = |name: &str| name.to_lowercase().replace([':', '_'], "");
        let namesakes = quorate_dsl::registry::protocols()
            .into_iter()
            .filter(|protocol| letters(&protocol.name()) == letters(&name));
        if namesakes.count() > 1 {
            format!("{name}_{}", &fingerprint(&self.key())[..6])
        } else {
            name
        }
    }

    /// The Lake project for the user's proofs, and the model's name in it.
    fn proofs(&self) -> (PathBuf, String) {
        match self {
            Self::Rust(protocol) => (Files::of(protocol).proofs, Files::of(protocol).module),
            Self::File(model) => {
                (Path::new(model.init.span.file).with_file_name("proofs"), plain(model.name))
            }
        }
    }
}

/// Checks every protocol, check, spec and lemma that [`protocols`](quorate_dsl::registry::protocols) lists.
///
/// It is an error if there is none, as when the linker has dropped a crate that no code names.
///
/// ```
/// # use quorate::*;
/// # use quorate_protocols::lock_server;
/// fn all_pass() -> Result<bool, Error> {
///     Ok(check_all()?.iter().all(Report::passed))
/// }
/// # Ok::<(), Error>(())
/// ```
pub fn check_all() -> Result<Vec<Report>, Error> {
    let all = quorate_dsl::registry::protocols();
    all.first().ok_or(Error::NoProtocols)?;
    all.into_iter().map(|protocol| Check::new(protocol).run()).collect()
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $ty:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name(mut self, $name: $ty) -> Self {
            self.options.$name = Some($name.into());
            self
        }
    )*};
}

impl Check {
    /// Takes the `PROTOCOL` of a protocol's module.
    pub fn new(protocol: &'static Protocol) -> Self {
        Self {
            stored: Some(Files::of(protocol).stored),
            ..Self::of(Source::Rust(protocol), (protocol.options)())
        }
    }

    /// A model from a file. Nothing is stored for it.
    #[doc(hidden)]
    pub fn imported(model: Model, options: Options) -> Self {
        Self::of(Source::File(model.into()), options)
    }

    fn of(source: Source, options: Options) -> Self {
        Self {
            source,
            options,
            stored: None,
            cache: None,
            cancelled: Arc::default(),
            proofs: None,
            writes_proofs: false,
            pages: None,
            surveys: false,
            prints_events: false,
            is_silent: false,
        }
    }

    setters! {
        /// The method that looks for a proof or a violation.
        engine: Engine;
        /// When Lean is asked. `QUORATE_CERTIFY` takes precedence.
        certify: Certify;
        /// Does without a certificate, even where one is required, for this reason.
        no_certificate: &str;
        /// The budget of a search, in units of work of about a millisecond.
        fuel: u32;
        /// The most frames of UPDR.
        frames: u32;
        /// The longest run that bounded model checking tries.
        depth: u32;
        /// Z3's budget for one query, in its resource units.
        effort: u32;
        /// How UPDR generalises facts about integers.
        generalizer: Generalizer;
        /// Whether UPDR starts from unsatisfiable cores, or only deletes literals.
        cores: bool;
        /// Whether the helper invariants take part.
        helpers: bool;
        /// Whether each step of the search is printed.
        verbose: bool;
        /// A file to append events to.
        log: &str;
        /// The explorer takes no step that stores an integer further than this from zero.
        bound: u32;
        /// The mebibytes that the explorer may keep states in.
        memory: u32;
        /// The threads of the explorer.
        threads: u32;
        /// Whether the explorer keeps one of the states that differ only in the names of elements.
        symmetry: bool;
        /// Whether tactics are tried on the goals that the solver leaves.
        automation: bool;
        /// How long Lean may take over one of those goals.
        goal_seconds: u32;
        /// A folder to write the whole certificate to, as a Lake project.
        export: &str;
        /// Whether clocks and delays are reals or integers.
        time: TimeDomain;
        /// The delay that has to go with each action.
        delays: Delays;
        /// Whether a delay and an action make one step.
        pairing: Pairing;
        /// Checks real-time consistency in place of the properties themselves.
        rt_consistency: Consistency;
        /// Whether it is also checked that some action is always enabled, at once or after a delay.
        deadlock: bool;
        /// Which messages of a round a process hears.
        delivery: Delivery;
        /// A folder to write each run to that violates or reaches a property, in the Informal Trace Format.
        itf: &str;
        /// A folder to write the model's HTML page to, with an index of all that are there. So is the one that `QUORATE_HTML` names.
        html: &str;
        /// A folder to write the model to, as TLA+ with a configuration for TLC.
        tla: &str;
        /// The path of `tla2tools.jar`, which is then run on that. So is the one that `QUORATE_TLC` names.
        tlc: &str;
        /// The solver of the engines over arithmetic.
        solver: Solver;
        /// Whether the audit asks cvc5 as well as Z3.
        second_opinion: bool;
        /// Where IC3 gets its interpolants.
        interpolator: Interpolator;
        /// A program that gives them, in the dialect of that interpolator.
        interpolator_program: &str;
    }

    /// Writes the page to this folder if a property is violated, and no other folder is asked for.
    pub fn html_on_violation(mut self, folder: impl Into<PathBuf>) -> Self {
        self.pages = Some(folder.into());
        self
    }

    /// Prints each event on standard output, as a line of JSON.
    pub fn print_events(mut self, prints: bool) -> Self {
        self.prints_events = prints;
        self
    }

    /// Fixes the size of a sort.
    pub fn sizes<S: Sort>(mut self, size: u32) -> Self {
        self.options = Options { sizes: vec![(S::SORT.name.into(), size)], ..Options::default() }
            .over(&self.options);
        self
    }

    /// Fixes the argument of `init` that has this name, and selects the explorer.
    ///
    /// `value` is called with the sizes and the quorums that have been fixed so far.
    pub fn pin<T: Data>(mut self, argument: &str, value: impl FnOnce() -> T) -> Self {
        let sorts = self.source.model().map_or(Vec::new(), |model| model.sorts());
        let value = with_instance(pins::instance(&sorts, &self.options), value).to_value();
        self.options.pins.arguments.insert(argument.into(), (T::ty(), value));
        self.engine(Engine::Explore)
    }

    /// Fixes the quorums of a sort, and selects the explorer.
    pub fn quorums<S: Sort>(mut self, family: impl IntoIterator<Item = Quorum<S>>) -> Self {
        self.options.pins.families.extend(Quorum::family(family).into_instance().quorums);
        self.engine(Engine::Explore)
    }

    /// Checks only the properties that are named in this way, with the helpers.
    pub fn property(mut self, name: &str) -> Self {
        self.options.properties.push(name.into());
        self
    }

    /// Expects this verdict for a property.
    pub fn expect(mut self, property: &str, verdict: Verdict) -> Self {
        self.options.expect.push((verdict, Some(property.into())));
        self
    }

    /// The file to take an earlier result from. With `None`, the search starts from nothing.
    pub fn stored(mut self, file: Option<PathBuf>) -> Self {
        self.stored = file;
        self
    }

    /// The folder for certificates and for the record of Lean's acceptance.
    pub fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache = Some(folder.into());
        self
    }

    /// The Lake project to take proofs from, and to write the stubs of open goals to.
    pub fn proofs(mut self, folder: impl Into<PathBuf>) -> Self {
        (self.proofs, self.writes_proofs) = (Some(folder.into()), true);
        self
    }

    /// Also times every rung of the ladder of tactics on every goal, which is slow.
    pub fn survey(mut self) -> Self {
        self.surveys = true;
        self
    }

    /// Stops the search soon after another thread sets this flag. What is left is `unknown`.
    pub fn cancel_on(mut self, flag: Arc<AtomicBool>) -> Self {
        self.cancelled = flag;
        self
    }
}
