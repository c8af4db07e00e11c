//! A verdict for each goal: stored evidence first, then an engine's, and always through the audit.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use quorate_dsl::options::{Engine, Options, Verdict};

use crate::audit::{self, Excluded, Exhausted, Proved, Refusal, Violated};
use crate::budget::{self, Budget};
use crate::certify::{Certificate, Certification, Certifier, Closer, ProofGoal};
use crate::clause::Lemma;
use crate::engine::{Cti, Evidence, Impasse, Search, Walks};
use crate::explore::{self, Exploration, Limit};
use crate::lean::Statement;
use crate::logic::Structure;
use crate::lower::{Goal, NO_PANIC, System};
use crate::observer::Observer;
use crate::solver;
use crate::stored::Stored;
use crate::trace::Trace;
use crate::{Error, threads, vacuity};

pub enum Outcome {
    /// By the decision's proof.
    Proved,
    Exhausted(Exhausted),
    /// By the method for threshold automata.
    Excluded(#[allow(dead_code, reason = "only the audit can make one")] Arc<[Excluded]>),
    Violated(Violated),
    NoUniversalInvariant(Vec<Structure>),
    Bounded(u32),
    /// The decision's exploration is not complete.
    Explored,
    Unknown(Doubt),
}

pub enum Doubt {
    NotInductive(Box<Cti>),
    /// UPDR met an abstract run, where that is not a verdict.
    BeyondClauses,
    Stopped(Box<Impasse>),
    Refused(Refusal),
    /// Why Lean has not finished what the solver left open.
    Open(String),
}

pub struct Decision<'a> {
    pub system: &'a System,
    pub options: &'a Options,
    pub observer: &'a Observer,
    /// A file that zones settle does without them.
    pub walks: Walks,
    wants_certificate: bool,
    /// For each of the system's goals. None is missing once `new` has returned.
    outcomes: Vec<Option<Outcome>>,
    /// One invariant proves all the goals that are proved.
    pub proof: Option<Proved>,
    pub exploration: Option<Exploration>,
    /// What Lean has made of the obligations that the solver left open.
    pub sketch: Option<Certification>,
    pub searched: bool,
    pub search_time: Duration,
    pub audit_time: Duration,
}

impl<'a> Decision<'a> {
    pub fn new(
        system: &'a System,
        options: &'a Options,
        (stored, inherited): (&Stored, &dyn Fn() -> Vec<Lemma>),
        (certifier, statement): (&Certifier, &Statement),
        observer: &'a Observer,
    ) -> Result<Self, Error> {
        let mut decision = Self {
            system,
            options,
            observer,
            walks: Walks::default(),
            outcomes: system.goals.iter().map(|_| None).collect(),
            proof: None,
            exploration: None,
            sketch: None,
            searched: false,
            search_time: Duration::ZERO,
            wants_certificate: certifier.has_lean(),
            audit_time: Duration::ZERO,
        };
        if !system.model.is_imported() {
            decision.walk()?;
        }
        for goal in 0..system.goals.len() {
            let name = system.goals[goal].name;
            if let Some(trace) = stored.trace(system, name).filter(|_| options.pins.is_empty()) {
                decision.outcomes[goal] = decision
                    .audited(|| audit::violation(system, name, &trace))
                    .ok()
                    .map(Outcome::Violated);
            }
        }
        let infers = matches!(
            options.engine.unwrap_or_default(),
            Engine::Auto | Engine::Updr | Engine::Ic3ia | Engine::KInduction | Engine::Zones
        );
        let mut hints = if infers { stored.lemmas(system, options) } else { Vec::new() };
        let has_parts = system
            .model
            .state
            .fields()
            .iter()
            .any(|field| field.ty.any(|ty| ty.protocol().is_some()));
        if infers
            && has_parts
            && audit::invariant(system, &decision.open().1, &hints, budget::effort(options))
                .is_err()
        {
            hints = hints
                .into_iter()
                .chain(inherited())
                .unique_by(|hint| hint.formula.clone())
                .collect();
        }
        let may_use_lean =
            certifier.has_lean() && (infers || options.engine == Some(Engine::Induction));
        let is_early = may_use_lean && (system.is_beyond_solvers() || certifier.has_files()?);
        let candidates = decision.unrefuted();
        if is_early {
            decision.walk()?;
            decision.try_lean(certifier, statement)?;
        }
        // A goal has a file only once a search has failed, and the user should not wait for that again.
        let is_waiting = |goal: &ProofGoal| matches!(goal.closer, Closer::Open(_));
        if decision
            .sketch
            .as_ref()
            .is_some_and(|sketch| sketch.goals.iter().any(|goal| is_waiting(goal) && goal.has_file))
        {
            decision.leave_to_user();
        }
        decision.search(&hints)?;
        if may_use_lean
            && decision.outcomes().any(|(_, outcome)| matches!(outcome, Outcome::Unknown(_)))
        {
            if !is_early || candidates != decision.unrefuted() {
                decision.try_lean(certifier, statement)?;
            }
            decision.leave_to_user();
        } else {
            decision.sketch.take_if(|sketch| sketch.status != Certificate::Checked);
        }
        if !decision.searched {
            decision.audit_time += std::mem::take(&mut decision.search_time);
        }
        Ok(decision)
    }

    fn walk(&mut self) -> Result<(), Error> {
        if self.walks.states.is_empty() && self.walks.violations.is_empty() {
            self.observer.set_activity("running the model".into());
            let (walks, time) =
                threads::timed(|| vacuity::walks(self.system, self.options, self.observer));
            (self.walks, self.search_time) = (walks?, self.search_time + time);
        }
        Ok(())
    }

    pub fn outcomes(&self) -> impl Iterator<Item = (&Goal, &Outcome)> {
        self.system.goals.iter().zip(self.outcomes.iter().flatten())
    }

    /// The engines look for a run that meets a `#[reachable]` goal as they do for a violation.
    pub fn verdict(&self, goal: &Goal, outcome: &Outcome) -> Verdict {
        match (outcome, self.system.model.seeks(goal.name)) {
            (Outcome::Proved | Outcome::Exhausted(_) | Outcome::Excluded(_), false)
            | (Outcome::Violated(_), true) => Verdict::Proved,
            (Outcome::Proved | Outcome::Exhausted(_) | Outcome::Excluded(_), true)
            | (Outcome::Violated(_), false) => Verdict::Violated,
            (Outcome::NoUniversalInvariant(_), false) => Verdict::NoUniversalInvariant,
            (Outcome::Explored, _) if self.exploration.as_ref().is_some_and(|e| e.states == 0) => {
                Verdict::Unknown
            }
            (Outcome::Bounded(_) | Outcome::Explored, _) => Verdict::Bounded,
            (Outcome::NoUniversalInvariant(_), true) | (Outcome::Unknown(_), _) => Verdict::Unknown,
        }
    }

    pub fn lemmas(&self) -> &[Lemma] {
        self.proof.as_ref().map_or(&[], |proof| &proof.argument().lemmas)
    }

    fn open(&self) -> (Vec<usize>, Vec<Goal>) {
        self.outcomes
            .iter()
            .positions(Option::is_none)
            .map(|goal| (goal, self.system.goals[goal].clone()))
            .unzip()
    }

    fn audited<T>(&mut self, audit: impl FnOnce() -> T) -> T {
        self.observer.set_activity("auditing".into());
        let (result, time) = threads::timed(audit);
        self.audit_time += time;
        result
    }

    /// The goals that no run is known to break.
    fn unrefuted(&self) -> Vec<usize> {
        let is_refuted = |goal: &usize| {
            matches!(self.outcomes[*goal], Some(Outcome::Violated(_)))
                || self.walks.violations.contains_key(self.system.goals[*goal].name)
        };
        (0..self.outcomes.len()).filter(|goal| !is_refuted(goal)).collect()
    }

    /// If those goals may be inductive as they stand, gives Lean what the solver cannot settle.
    fn try_lean(&mut self, certifier: &Certifier, statement: &Statement) -> Result<(), Error> {
        let (system, effort) = (self.system, budget::effort(self.options) / 20);
        let goals =
            self.unrefuted().into_iter().map(|goal| system.goals[goal].clone()).collect_vec();
        let sketch = self.audited(|| audit::sketch(system, &goals, effort)).ok();
        let Some(argument) = sketch
            .filter(|argument| argument.obligations.iter().any(|obligation| obligation.is_open))
        else {
            return Ok(());
        };
        let certification = certifier.proof(statement, &argument)?;
        if let Some(proof) = audit::completed(argument, &certification) {
            self.accept(proof);
        }
        self.sketch = Some(certification);
        Ok(())
    }

    fn leave_to_user(&mut self) {
        let Some(reason) = self
            .sketch
            .as_ref()
            .filter(|sketch| sketch.status != Certificate::Checked)
            .map(|sketch| sketch.reason.clone())
        else {
            return;
        };
        for goal in self
            .unrefuted()
            .into_iter()
            .filter(|&goal| !self.system.goals[goal].requirements.is_empty())
        {
            if matches!(self.outcomes[goal], None | Some(Outcome::Unknown(_))) {
                self.outcomes[goal] = Some(Outcome::Unknown(Doubt::Open(reason.clone())));
            }
        }
    }

    fn accept(&mut self, proof: Proved) {
        for (goal, outcome) in self.system.goals.iter().zip(&mut self.outcomes) {
            if proof.argument().goals.iter().any(|proved| proved.name == goal.name) {
                *outcome = Some(Outcome::Proved);
            }
        }
        self.proof = Some(proof);
    }

    /// What zones say, if they are to be tried and the stored invariant does not do.
    fn zones(
        &mut self,
        goals: &[Goal],
        hints: &[Lemma],
    ) -> Option<Result<Exploration, (usize, Trace)>> {
        let (system, options, engine) =
            (self.system, self.options, self.options.engine.unwrap_or_default());
        let is_default = engine == Engine::Auto && system.is_sized() && options.solver.is_none();
        let is_proved = || audit::invariant(system, goals, hints, budget::effort(options)).is_ok();
        let has_hints =
            !hints.is_empty() || system.model.properties.iter().any(|p| p.helper && !p.is_deadline);
        // The built-in goals seldom need an invariant, and then none is stored.
        let is_built_in = |goal: &Goal| {
            goal.name == NO_PANIC
                || system
                    .model
                    .properties
                    .iter()
                    .any(|p| p.is_deadline && p.routine.name == goal.name)
        };
        let is_plain = is_default && !system.model.is_imported() && goals.iter().all(is_built_in);
        if !system.model.is_timed()
            || !(is_default || engine == Engine::Zones)
            || ((has_hints || is_plain) && self.audited(is_proved))
        {
            return None;
        }
        let mut budget = Budget::new(options, self.observer);
        budget.divide(if is_default { 2 } else { 1 });
        let (found, time) =
            threads::timed(|| explore::explore(system, (goals, None), options, &budget));
        (self.search_time, self.searched) = (self.search_time + time, true);
        Some(found)
    }

    fn evidence(&mut self, goals: &[Goal], hints: &[Lemma]) -> Result<Evidence, Error> {
        let (system, is_asked) = (self.system, self.options.engine == Some(Engine::Zones));
        let exhaustive = match self.zones(goals, hints) {
            Some(Err((goal, trace))) if system.model.is_imported() => {
                return Ok(Evidence::Violation(goal, trace));
            }
            Some(Err((goal, trace))) => {
                return Ok(Evidence::Violation(
                    goal,
                    trace.pruned(&system.model, goals[goal].name),
                ));
            }
            Some(Ok(zones)) if zones.is_complete() && self.wants_certificate => Some(zones),
            Some(Ok(zones)) => match &zones.limit {
                Some(limit @ (Limit::BeyondZones(_) | Limit::TooLarge(_) | Limit::Mismatch(_)))
                    if is_asked || matches!(limit, Limit::Mismatch(_)) =>
                {
                    self.observer.remark(format!("the solvers have taken over, because {limit}"));
                    None
                }
                _ if zones.is_complete() || (is_asked && zones.states > 0) => {
                    return Ok(Evidence::Explored(zones));
                }
                _ => None,
            },
            None => None,
        };
        self.walk()?;
        let ((evidence, searched, audit_time), time) = threads::timed(|| {
            solver::isolated(|| {
                let mut budget = Budget::new(self.options, self.observer);
                // With no counterexample to induction in sight, a search has little to go on.
                if self.sketch.is_some() {
                    budget.divide(50);
                }
                let mut search = Search::new(system, goals, &self.walks, self.options, &budget);
                search.wants_invariant = self.wants_certificate;
                let evidence = match exhaustive {
                    Some(zones) => {
                        search.invariant_of(&zones, hints).unwrap_or(Evidence::Explored(zones))
                    }
                    None => search.run(hints),
                };
                (evidence, search.searched, search.audit_time)
            })
        });
        self.search_time += time.saturating_sub(audit_time);
        self.audit_time += audit_time;
        self.searched |= searched;
        Ok(evidence)
    }

    /// Each round settles at least one goal. Those that remain are tried again without it.
    fn search(&mut self, hints: &[Lemma]) -> Result<(), Error> {
        let system = self.system;
        while let (open, goals) = self.open()
            && !open.is_empty()
        {
            let Some(first) = goals.iter().position(|goal| !goal.requirements.is_empty()) else {
                self.accept(
                    audit::invariant(system, &goals, &[], 0).expect("there is nothing to prove"),
                );
                break;
            };
            let evidence = self.evidence(&goals, hints)?;
            let (goal, outcome) = match evidence {
                Evidence::Proof(proof) => {
                    self.accept(proof);
                    break;
                }
                Evidence::Refused(refusal) => (first, Outcome::Unknown(Doubt::Refused(refusal))),
                Evidence::Violation(goal, trace) => {
                    match self.audited(|| audit::violation(system, goals[goal].name, &trace)) {
                        Ok(violated) => (goal, Outcome::Violated(violated)),
                        Err(Refusal::Mismatch(routine)) => return Err(Error::Mismatch(routine)),
                        Err(refusal) => (goal, Outcome::Unknown(Doubt::Refused(refusal))),
                    }
                }
                Evidence::AbstractRun(goal, chain) => {
                    match (
                        self.options.engine,
                        system.model.state.has_integers() || !system.signature.theory.is_empty(),
                    ) {
                        (Some(Engine::Updr), false) => (goal, Outcome::NoUniversalInvariant(chain)),
                        _ => (goal, Outcome::Unknown(Doubt::BeyondClauses)),
                    }
                }
                Evidence::NotInductive(goal, cti) => {
                    (goal, Outcome::Unknown(Doubt::NotInductive(cti)))
                }
                Evidence::Stopped(goal, impasse) => {
                    let goal = if goals[goal].requirements.is_empty() { first } else { goal };
                    (goal, Outcome::Unknown(Doubt::Stopped(impasse)))
                }
                Evidence::Explored(exploration) => {
                    if exploration.states == 0
                        && exploration.limit.is_none()
                        && !self.options.pins.is_empty()
                    {
                        return Err(Error::BadPin(format!(
                            "`{}` gives no initial state with them",
                            system.init.name
                        )));
                    }
                    for (&index, _) in
                        open.iter().zip(&goals).filter(|(_, goal)| !goal.requirements.is_empty())
                    {
                        self.outcomes[index] = Some(
                            audit::exploration(&exploration)
                                .map_or(Outcome::Explored, Outcome::Exhausted),
                        );
                    }
                    self.exploration = Some(exploration);
                    continue;
                }
                Evidence::Excluded(proofs) => {
                    let proofs: Arc<[_]> = proofs.into();
                    for (&index, _) in
                        open.iter().zip(&goals).filter(|(_, goal)| !goal.requirements.is_empty())
                    {
                        self.outcomes[index] = Some(Outcome::Excluded(proofs.clone()));
                    }
                    continue;
                }
                Evidence::Bounded(depth) => {
                    for (&index, _) in
                        open.iter().zip(&goals).filter(|(_, goal)| !goal.requirements.is_empty())
                    {
                        self.outcomes[index] = Some(Outcome::Bounded(depth));
                    }
                    continue;
                }
            };
            self.outcomes[open[goal]] = Some(outcome);
        }
        Ok(())
    }
}
