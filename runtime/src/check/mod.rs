//! Checking a protocol from code.

mod automata;
mod parts;
mod rounds;

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use itertools::Itertools;
use quorate_dsl::ir::{Instance, Model, Subject, Ty};
use quorate_dsl::lang::{Data, Quorum, Sort, with_instance};
use quorate_dsl::options::{
    Certify, Consistency, Delays, Delivery, Engine, Generalizer, Interpolator, Options, Pairing,
    Solver, TimeDomain, Verdict,
};
use quorate_dsl::registry::Protocol;

use crate::certify::{Certificate, Certification, Certifier, Closer};
use crate::decide::{Decision, Outcome};
use crate::files::write_atomically;
use crate::function::Judge;
use crate::harness::Files;
use crate::lean::{Project, Statement, Task, plain};
use crate::lower::{NO_PANIC, System};
use crate::observer::Observer;
use crate::report::Origin;
use crate::stored::Stored;
use crate::{Error, Report, consistency, pins, solver, threads, tla, vacuity};

/// A protocol and the options to check it with. They start as those of its attributes.
///
/// It reads the stored result and the proofs of the protocol, but writes no file in its package.
#[must_use]
pub struct Check {
    source: Source,
    options: Options,
    stored: Option<PathBuf>,
    cache: Option<PathBuf>,
    cancelled: Arc<AtomicBool>,
    proofs: Option<PathBuf>,
    pub(crate) writes_proofs: bool,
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

/// For each lemma that has been checked: whether it is proved, and whether that took the user's proof.
type Checked = Vec<(&'static Protocol, bool, bool)>;

/// Checks every protocol, check, spec and lemma that [`protocols`](quorate_dsl::registry::protocols) lists.
///
/// It is an error if there is none, as when the linker has dropped a crate that no code names.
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

    /// Decides every property.
    pub fn run(&self) -> Result<Report, Error> {
        self.run_after(&mut Checked::new())
    }

    fn run_after(&self, checked: &mut Checked) -> Result<Report, Error> {
        let log = self
            .options
            .log
            .clone()
            .map(PathBuf::from)
            .or(env::var_os("QUORATE_LOG").map(PathBuf::from))
            .filter(|_| !self.is_silent);
        let verbose = self.options.verbose.unwrap_or(false);
        let mut observer =
            Observer::new(self.source.origin().name, log, verbose, self.cancelled.clone())?;
        observer.prints_events = self.prints_events;
        observer.watch(|| self.run_watched(&observer, checked))
    }

    fn run_watched(&self, observer: &Observer, checked: &mut Checked) -> Result<Report, Error> {
        solver::check_version()?;
        let mut model = self.source.model()?;
        self.validate(&model)?;
        let (helpers, chosen) = (self.options.helpers != Some(false), &self.options.properties);
        model.properties.retain(|property| match property.helper {
            true => helpers || property.is_deadline,
            false => chosen.is_empty() || chosen.iter().any(|name| name == property.routine.name),
        });
        if !chosen.is_empty() && model.properties.iter().all(|property| property.helper) {
            return Err(Error::NoProperty);
        }
        let (proofs, module) = self.source.proofs();
        let project = Project {
            folder: self.proofs.clone().unwrap_or(proofs),
            may_write: self.writes_proofs,
        };
        let mut certifier = Certifier::new(&self.options, self.cache.clone(), project, observer)?;
        (certifier.module, certifier.surveys) = (module, self.surveys);
        let mut report = Report::new(self.source.origin());
        for (lemma, routine) in std::mem::take(&mut model.lemmas) {
            let (is_proved, by_user) = self.lemma(lemma, checked)?;
            certifier.assumed.extend(by_user.then_some(routine.name));
            report.caveats.extend(
                (!is_proved)
                    .then(|| format!("`{}` is not proved, so it is not used", routine.name)),
            );
            model.lemmas.extend(is_proved.then_some((lemma, routine)));
        }
        if model.rounds.is_some() {
            self.rounds(&model, &certifier, observer, &mut report)?;
        } else if model.properties.iter().any(|property| property.temporal.is_some()) {
            self.automaton(&model, &mut certifier, observer, &mut report)?;
        } else if model.subject == Subject::Protocol && self.options.rt_consistency.is_some() {
            self.consistency(&model, &mut certifier, observer, &mut report)?;
        } else if model.subject == Subject::Protocol {
            self.protocol(&model, &self.options, &mut certifier, observer, &mut report)?;
        } else {
            let system = System::new(model.clone(), &self.options)?;
            let mut statement = Statement::new(&system);
            certifier.prepare(&mut statement)?;
            let rulings = Judge {
                system: &system,
                options: &self.options,
                statement: &statement,
                certifier: &certifier,
                observer,
            }
            .decide()?;
            publish(&certifier, rulings.iter().map(|ruling| &ruling.certification), &mut report)?;
            report.add_function(&system, &statement, rulings, &self.options);
        }
        report.finish(&model, observer);
        for (folder, finding) in self.options.itf.iter().cartesian_product(&report.findings) {
            let name = format!(
                "{}.{}.itf.json",
                plain(&self.source.origin().name.replace("::", "_")),
                plain(finding.property)
            );
            finding
                .itf()
                .iter()
                .try_for_each(|text| write_atomically(&Path::new(folder).join(&name), text))?;
        }
        if let Some(folder) = &self.options.tla {
            report.add_export(tla::export(
                &model,
                &self.source.origin().name,
                &self.options,
                Path::new(folder),
            )?);
        }
        Ok(report)
    }

    fn lemma(
        &self,
        lemma: &'static Protocol,
        checked: &mut Checked,
    ) -> Result<(bool, bool), Error> {
        if let Some(&(_, is_proved, by_user)) = checked.iter().find(|(known, ..)| *known == lemma) {
            return Ok((is_proved, by_user));
        }
        let inherited = Options {
            certify: self.options.certify,
            export: self.options.export.clone(),
            ..Options::default()
        };
        let (cache, cancelled, proofs) =
            (self.cache.clone(), self.cancelled.clone(), self.proofs.clone());
        let report = Self {
            options: inherited.over(&(lemma.options)()),
            cache,
            cancelled,
            proofs,
            ..Self::new(lemma)
        }
        .run_after(checked)?;
        let by_user = report.goals.iter().any(|goal| goal.closer == Closer::User);
        checked.push((lemma, report.findings[0].verdict == Verdict::Proved, by_user));
        self.lemma(lemma, checked)
    }

    /// Goals and panics are checked as ever.
    fn consistency(
        &self,
        model: &Model,
        certifier: &mut Certifier,
        observer: &Observer,
        report: &mut Report,
    ) -> Result<(), Error> {
        let system = System::new(model.clone(), &self.options)?;
        vacuity::walks(&system, &self.options, observer)?;
        let (answers, time) =
            threads::timed(|| consistency::decide(&system, &self.options, observer));
        report.add_consistency(
            &system.model,
            answers?,
            (&self.options, certifier.impossible("consistency has no certificate")),
        );
        (report.search_time, report.statement) = (time, Statement::new(&system).text);
        let mut rest = model.clone();
        rest.properties.retain(|property| property.is_sought || property.is_deadline);
        if rest.properties.is_empty()
            && system.steps().all(|step| step.safe.is(true))
            && self.options.deadlock != Some(true)
        {
            return Ok(());
        }
        let pairing = Some(system.model.timing.mode.pairing);
        self.protocol(
            &rest,
            &Options { rt_consistency: None, pairing, ..self.options.clone() },
            certifier,
            observer,
            report,
        )
    }

    fn protocol(
        &self,
        model: &Model,
        base: &Options,
        certifier: &mut Certifier,
        observer: &Observer,
        report: &mut Report,
    ) -> Result<(), Error> {
        let stored = self.stored.as_deref().map(Stored::read).unwrap_or_default();
        let (module, certify) =
            (certifier.module.clone(), certifier.is_required().then_some(Certify::Require));

        // A property with an engine or sizes of its own is decided apart, with the helpers.
        let own = |options: &Options| Options { expect: Vec::new(), certify, ..options.over(base) };
        let mut groups = vec![own(&Options::default())];
        for options in model.properties.iter().map(|property| own(&property.options)) {
            if !groups.contains(&options) {
                groups.push(options);
            }
        }
        for (number, options) in groups.iter().enumerate() {
            let mut part = model.clone();
            part.properties
                .retain(|property| property.helper || own(&property.options) == *options);
            pins::validate(model, options).map_err(Error::BadPin)?;
            let system = System::new(part, options)?;
            let mut statement = Statement::new(&system);
            certifier.module =
                if number == 0 { module.clone() } else { format!("{module}'{number}") };
            certifier.prepare(&mut statement)?;
            let decision = Decision::new(
                &system,
                options,
                (&stored, &|| self.inherited(&system)),
                (certifier, &statement),
                observer,
            )?;
            let certificates = certifier.certify(&statement, &decision)?;
            publish(certifier, decision.sketch.iter().chain(&certificates), report)?;
            report.problems.extend(vacuity::dead_actions(&decision, &mut report.caveats));
            // The first group speaks for the actions, at its own sizes, and for its own properties.
            let own_panics = system.goals.last().into_iter().flat_map(|goal| &goal.requirements);
            let own_panics = own_panics
                .filter_map(|requirement| system.model.property(requirement.name))
                .any(|property| !property.helper);
            let has_other_sizes = !groups[0].sizes.iter().all(|size| options.sizes.contains(size));
            let panics = decision.outcomes().any(|(goal, outcome)| {
                goal.name == NO_PANIC && matches!(outcome, Outcome::Violated(_))
            });
            let is_reported = |goal: usize| match system.model.properties.get(goal) {
                Some(property) => own(&property.options) == *options,
                None => number == 0 || own_panics || has_other_sizes || panics,
            };
            if number == 0 && options.deadlock == Some(true) {
                let answers = vec![(
                    consistency::NO_DEADLOCK,
                    consistency::deadlock(&system, options, observer)?,
                )];
                report.add_consistency(
                    &system.model,
                    answers,
                    (base, certifier.impossible("deadlock has no certificate")),
                );
            } else if let Some(trace) =
                (number == 0).then(|| vacuity::timelock(&decision)).flatten()
            {
                report.add_timelock(&system.model, &trace);
            }
            report.add(&decision, &statement, certificates, &self.options, is_reported);
        }
        Ok(())
    }

    fn validate(&self, model: &Model) -> Result<(), Error> {
        if model.subject == Subject::Spec {
            return Ok(());
        } else if model.properties.iter().all(|property| property.helper)
            && !model.is_imported()
            && self.options.deadlock != Some(true)
        {
            return Err(Error::NoProperty);
        }
        let options = model
            .properties
            .iter()
            .map(|property| &property.options)
            .chain([&self.options])
            .collect_vec();
        options.iter().try_for_each(|own| {
            refuse_unfit(model, &own.over(&self.options)).map_err(Error::BadOptions)
        })?;
        for (name, size) in options.iter().flat_map(|options| &options.sizes) {
            if model.sorts().iter().all(|sort| sort.name != name) {
                return Err(Error::UnknownName { kind: "sort", name: name.clone() });
            } else if !(1..=Instance::MAX_QUORUM_SORT).contains(size) {
                return Err(Error::BadSize(name.clone()));
            }
        }
        if model.rounds.is_some()
            && model.properties.iter().any(|property| property.options.engine.is_some())
        {
            return Err(Error::BadOptions(
                "a round-based protocol has one engine for all its properties: use a `#[check]`"
                    .into(),
            ));
        }
        let expected =
            options.iter().flat_map(|options| &options.expect).flat_map(|(_, name)| name);
        let mut expected = expected.chain(&self.options.properties);
        let built_in = [
            Some(NO_PANIC),
            self.options.rt_consistency.map(|_| consistency::TOGETHER),
            (self.options.deadlock == Some(true)).then_some(consistency::NO_DEADLOCK),
        ];
        if let Some(name) = built_in.iter().flatten().find(|name| model.property(name).is_some()) {
            return Err(Error::BadOptions(format!("`{name}` is built in: rename the property")));
        }
        match expected
            .find(|name| !built_in.contains(&Some(name.as_str())) && model.property(name).is_none())
        {
            Some(name) => Err(Error::UnknownName { kind: "property", name: name.clone() }),
            None => Ok(()),
        }
    }
}

fn refuse_unfit(model: &Model, options: &Options) -> Result<(), String> {
    let uses_cvc5 = options.solver == Some(Solver::Cvc5)
        || options.second_opinion == Some(true)
        || (options.interpolator == Some(Interpolator::Cvc5)
            && options.interpolator_program.is_none());
    let is_arithmetic =
        model.is_imported() || model.is_timed() || model.types().iter().any(Ty::is_real);
    let is_consistency = options.rt_consistency.is_some();
    match options.engine {
        _ if uses_cvc5 && !solver::is_available(Solver::Cvc5) => {
            Err("this build has no cvc5: turn on the cargo feature `cvc5`".into())
        }
        Some(engine @ (Engine::Updr | Engine::Explore)) if is_arithmetic || is_consistency => {
            Err(format!(
                "the engine `{}` takes no clocks, reals, files or questions of consistency: use the default, `zones`, `bmc`, `k_induction` or `ic3ia`",
                format!("{engine:?}").to_lowercase()
            ))
        }
        _ if (is_consistency || options.deadlock == Some(true) || options.time_mode() != Default::default())
            && (model.rounds.is_some() || model.properties.iter().any(|property| property.temporal.is_some())) =>
        {
            Err("the options for time, consistency and deadlock do not apply to rounds or to a `.ta` file".into())
        }
        _ if options.tlc.is_some() && options.tla.is_none() => Err("`tlc` needs a folder for the model: set `tla`".into()),
        _ if options.delivery.is_some() && model.rounds.is_none() => Err("`delivery` is for round-based protocols".into()),
        Some(Engine::Cutoff) if model.rounds.is_none() => Err("the engine `cutoff` is for round-based protocols: use the default".into()),
        Some(engine) if model.rounds.is_some() && !matches!(engine, Engine::Auto | Engine::Bmc | Engine::Cutoff) => {
            Err("a round-based protocol takes the default engine, `bmc` or `cutoff`".into())
        }
        Some(Engine::Zones) if !model.is_timed() => {
            Err("the engine `zones` is for timed models: use the default".into())
        }
        Some(Engine::Induction | Engine::Zones) if is_consistency => {
            Err("consistency takes the default engine, `bmc`, `k_induction` or `ic3ia`".into())
        }
        _ => Ok(()),
    }
}

/// Leaves the open goals in the user's project, and exports what is checked.
fn publish<'c>(
    certifier: &Certifier,
    certifications: impl Iterator<Item = &'c Certification>,
    report: &mut Report,
) -> Result<(), Error> {
    let planned = certifications
        .filter_map(|certification| Some((certification.plan.as_deref()?, certification.status)))
        .collect_vec();
    let with_goals =
        planned.iter().map(|(plan, _)| *plan).find(|plan| plan.tasks.iter().any(Task::is_for_user));
    report.caveats.extend(certifier.update_project(with_goals)?);
    planned
        .iter()
        .filter(|(_, status)| *status == Certificate::Checked)
        .try_for_each(|(plan, _)| certifier.export(plan))
}
