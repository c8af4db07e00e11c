//! The searches. Each returns evidence, which only the audit can turn into a verdict.

pub mod arithmetic;
mod automata;
mod bmc;
mod claims;
mod induction;
mod separation;
mod transitions;
mod updr;
mod walks;

use std::cell::LazyCell;
use std::time::Duration;

use quorate_dsl::options::{Certify, Engine, Options};

pub use bmc::some_start;
pub use claims::inductions;
pub use induction::Cti;

pub use walks::Walks;

use self::separation::Separation;
pub use self::transitions::Transitions;
use crate::audit::{self, Excluded, Proved, Refusal};
use crate::budget::Budget;
use crate::clause::Lemma;
use crate::explore::{self, Exploration, Limit};
use crate::logic::{Structure, Term};
use crate::lower::{Goal, System};
use crate::samples::Samples;
use crate::solver::{Oracle, Rigour, Stopped};
use crate::threads;
use crate::trace::Trace;

/// How deep `engine = bmc` looks, and the default engine once it has given up on a proof.
const DEPTH: u32 = 12;
/// The fuel of the first turn of separation. Each later turn has twice that of the one before.
const FIRST_TURN: u32 = 4000;
const FIRST_WALKS: usize = 32;
const UPDR_WALKS: usize = 48;

/// The number of a goal is its position among those that the search was given.
pub enum Evidence {
    /// An invariant for all the goals, which the audit has accepted.
    Proof(Proved),
    Refused(Refusal),
    Violation(usize, Trace),
    /// Each state is inside a successor of the one before, and the first is inside a reachable one.
    AbstractRun(usize, Vec<Structure>),
    NotInductive(usize, Box<Cti>),
    /// No goal is violated within this many steps.
    Bounded(u32),
    /// No goal is violated in these states.
    Explored(Exploration),
    /// No run of a threshold automaton violates a goal.
    Excluded(Vec<Excluded>),
    Stopped(usize, Box<Impasse>),
}

/// Where a search stood when it stopped.
pub struct Impasse {
    pub why: Stopped,
    /// Lemmas that the audit has accepted on their own.
    pub proved: Vec<Lemma>,
    /// What is in the way, given those.
    pub obstacle: Option<Cti>,
}

pub struct Search<'a> {
    system: &'a System,
    options: &'a Options,
    budget: &'a Budget<'a>,
    goals: &'a [Goal],
    walks: &'a Walks,
    /// They cannot hold reals, and the engines over arithmetic do without them.
    samples: LazyCell<Samples<'a>, Box<dyn FnOnce() -> Samples<'a> + 'a>>,
    transitions: Transitions,
    /// For queries about initial states.
    start: Oracle<'a>,
    /// For queries about steps.
    step: Oracle<'a>,
    /// What may be assumed of the state before a step: the goals, and the types' guarantees.
    assumed: Vec<Term>,
    /// The goal that is being worked on, and the best guess at what is true so far.
    progress: (usize, Vec<Lemma>),
    /// Whether it took more than checking what was given.
    pub searched: bool,
    /// Whether a proof is to be an invariant, even where something else is quicker.
    pub wants_invariant: bool,
    /// The CPU time of the audit that accepted the proof.
    pub audit_time: Duration,
}

impl<'a> Search<'a> {
    pub fn new(
        system: &'a System,
        goals: &'a [Goal],
        walks: &'a Walks,
        options: &'a Options,
        budget: &'a Budget,
    ) -> Self {
        let (transitions, mut step) = (Transitions::new(system), Oracle::new(system, budget));
        step.confine(transitions.symmetry(system));
        Self {
            system,
            options,
            budget,
            goals,
            walks,
            samples: LazyCell::new(Box::new(move || Samples::new(system, goals, budget))),
            transitions,
            start: Oracle::new(system, budget),
            step,
            assumed: goals
                .iter()
                .flat_map(Goal::state_facts)
                .chain(&system.well_formed)
                .cloned()
                .collect(),
            progress: (0, Vec::new()),
            searched: false,
            wants_invariant: false,
            audit_time: Duration::ZERO,
        }
    }

    /// `hints` are lemmas that once held. Those that still do are the starting point.
    pub fn run(&mut self, hints: &[Lemma]) -> Evidence {
        self.budget.observer.set_activity("checking what is given".into());
        let is_arithmetic = self.system.is_continuous() || self.system.model.is_imported();
        let evidence = match self.options.engine.unwrap_or_default() {
            Engine::Auto if let Some(evidence) = self.as_automaton(hints) => Ok(evidence),
            Engine::Auto if is_arithmetic => self.infer_over_arithmetic(hints),
            Engine::KInduction | Engine::Ic3ia | Engine::Zones => self.infer_over_arithmetic(hints),
            Engine::Bmc
                if self.system.is_sized()
                    && (is_arithmetic || self.options.solver.is_some())
                    && self.is_groundable() =>
            {
                self.infer_over_arithmetic(&[])
            }
            Engine::Induction => self.induction(),
            Engine::Bmc => self.bmc(self.depth()),
            Engine::Explore => Ok(self.explore()),
            Engine::Updr | Engine::Auto | Engine::Cutoff => self.infer(hints),
        };
        evidence.unwrap_or_else(|why| {
            self.budget.grant(self.budget.fuel / 10 + 100, || self.give_up(why))
        })
    }

    fn explore(&mut self) -> Evidence {
        self.searched = true;
        explore::explore(self.system, (self.goals, None), self.options, self.budget)
            .map_or_else(|(goal, trace)| Evidence::Violation(goal, trace), Evidence::Explored)
    }

    fn depth(&self) -> u32 {
        self.options.depth.unwrap_or(DEPTH)
    }

    fn audit(&mut self, lemmas: &[Lemma]) -> Result<Evidence, Refusal> {
        self.budget.observer.set_activity(format!("auditing {} clauses", lemmas.len()));
        let (outcome, time) = threads::timed(|| {
            let proof = audit::invariant(self.system, self.goals, lemmas, self.budget.effort)?;
            audit::second_opinion(self.system, proof, self.options, self.budget.observer)
        });
        // A stalled query has used several times its effort.
        self.budget.charge(
            u64::from(self.budget.effort)
                * if matches!(outcome, Err(Refusal::Undecided(..))) { 500 } else { 2 },
        );
        let proof = outcome?;
        self.audit_time = time;
        Ok(Evidence::Proof(proof))
    }

    fn check(&mut self, lemmas: &[Lemma]) -> Option<Evidence> {
        // With sequences, one query about all actions is harder than the whole audit.
        let is_promising =
            self.system.has_sequences() || self.seem_to_suffice(lemmas).unwrap_or(true);
        is_promising.then(|| self.audit(lemmas).ok())?
    }

    fn infer(&mut self, hints: &[Lemma]) -> Result<Evidence, Stopped> {
        let seen = self
            .goals
            .iter()
            .enumerate()
            .find_map(|(g, goal)| Some((g, self.walks.violations.get(goal.name)?)));
        if let Some((goal, trace)) = seen {
            self.searched = true;
            return Ok(Evidence::Violation(goal, self.shorten(goal, trace)));
        }
        // The hints may have become needless, as when they are pasted into the model.
        if let Some(proof) =
            self.check(&[]).or_else(|| hints.first().and_then(|_| self.check(hints)))
        {
            return Ok(proof);
        }
        if let Some(violation) = self.violation_at_start()? {
            return Ok(violation);
        }
        let is_updr = self.options.engine == Some(Engine::Updr);
        if let Err((goal, trace)) =
            self.samples.extend(if is_updr { UPDR_WALKS } else { FIRST_WALKS }, self.step.bounds())
        {
            self.searched = true;
            return Ok(Evidence::Violation(goal, self.shorten(goal, &trace)));
        }
        let known =
            self.survivors(hints.to_vec(), if is_updr { Rigour::Decide } else { Rigour::Guess })?;
        if let Some(proof) =
            known.first().filter(|_| known.len() < hints.len()).and_then(|_| self.check(&known))
        {
            return Ok(proof);
        }
        self.searched = true;
        if is_updr {
            return self.updr(known);
        }
        let mut exhaustive = None;
        self.take_turns(known, &mut exhaustive).or_else(|why| exhaustive.ok_or(why))
    }

    /// Separation and UPDR alternate, and each starts from what the other has proved. Turns that are
    /// measured in work give the same result on every machine, as two threads would not.
    ///
    /// With sequences, which the explorer declines, long random runs take turns too.
    ///
    /// With integers, the engines over arithmetic take turns too: from the first if there are no sorts.
    ///
    /// If every size is fixed, the explorer takes turns too. Its proof has no certificate, so it waits in
    /// `exhaustive` until the others have had theirs, or to the end if a certificate is required.
    fn take_turns(
        &mut self,
        mut known: Vec<Lemma>,
        exhaustive: &mut Option<Evidence>,
    ) -> Result<Evidence, Stopped> {
        let mut separation = Separation::new(self);
        let (mut turn, mut updr_may_help) = (FIRST_TURN, true);
        let is_own = |goal: &Goal| self.system.goals.iter().any(|own| own.name == goal.name);
        let mut explorer_may_help = self.goals.iter().all(is_own)
            && self
                .system
                .signature
                .carriers
                .iter()
                .all(|carrier| carrier.member.is_some() || carrier.elements.is_some());
        let has_arithmetic = self.system.has_numbers() && self.is_groundable();
        let mut arithmetic_may_help = has_arithmetic && self.system.signature.carriers.is_empty();
        loop {
            if explorer_may_help {
                let share = (turn / 4).min(self.budget.fuel.saturating_sub(self.budget.spent()));
                match self.budget.grant(share, || self.explore()) {
                    Evidence::Explored(exploration) => {
                        explorer_may_help = matches!(exploration.limit, Some(Limit::Stopped(_)));
                        *exhaustive =
                            exploration.is_complete().then_some(Evidence::Explored(exploration));
                    }
                    violation => return Ok(violation),
                }
            }
            if arithmetic_may_help {
                // Without sorts there is little for separation to find.
                let share = turn / if self.system.signature.carriers.is_empty() { 4 } else { 40 };
                match self
                    .budget
                    .grant(share.min(self.budget.left()), || self.arithmetic(known.clone()))
                {
                    Ok(evidence @ (Evidence::Proof(_) | Evidence::Violation(..))) => {
                        return Ok(evidence);
                    }
                    outcome => arithmetic_may_help = matches!(outcome, Err(Stopped::Fuel(_))),
                }
            }
            arithmetic_may_help |=
                turn == FIRST_TURN && has_arithmetic && !self.system.signature.carriers.is_empty();
            separation.learn(&known);
            let outcome = separation.advance(self, self.budget.spent().saturating_add(turn));
            self.progress.1 = separation.conjectures();
            match outcome {
                Ok(Some(evidence)) => return Ok(evidence),
                Err(Stopped::Solver(_) | Stopped::Language)
                    if updr_may_help || explorer_may_help || arithmetic_may_help => {}
                other => drop(other?),
            }
            if self.system.has_sequences()
                && let Some((goal, trace)) = self.budget.grant(turn.min(self.budget.left()), || {
                    walks::deep_violation(self.system, self.goals, self.budget)
                })
            {
                return Ok(Evidence::Violation(goal, trace));
            }
            if updr_may_help {
                separation.forget_provisional(self);
                // UPDR seldom helps once the goals have been seen to need `exists`.
                let share = (turn / if separation.needs_existentials() { 32 } else { 4 })
                    .min(self.budget.fuel.saturating_sub(self.budget.spent()));
                let conjectures =
                    self.progress.1.iter().filter(|lemma| lemma.formula.is_universal());
                let candidates = conjectures.cloned().collect();
                known = self
                    .budget
                    .grant(share, || self.survivors(candidates, Rigour::Decide))
                    .unwrap_or_default();
                match self.budget.grant(share, || self.updr(known.clone())) {
                    Ok(evidence @ (Evidence::Proof(_) | Evidence::Violation(..))) => {
                        return Ok(evidence);
                    }
                    Err(Stopped::Fuel(_)) => {}
                    _ => updr_may_help = false,
                }
                let learnt = std::mem::replace(&mut self.progress.1, separation.conjectures());
                known = self
                    .budget
                    .grant(share, || self.survivors(learnt, Rigour::Guess))
                    .unwrap_or(known);
            }
            if let Some(evidence) =
                exhaustive.take_if(|_| self.options.certify != Some(Certify::Require))
            {
                return Ok(evidence);
            }
            turn = turn.saturating_mul(2);
        }
    }

    /// Looks for a short run that explains the failure, and otherwise says what is known.
    fn give_up(&mut self, why: Stopped) -> Evidence {
        self.step.approximate(false);
        let (goal, conjectures) = std::mem::take(&mut self.progress);
        // Without the goals as hypotheses, what survives is true whether or not they are.
        let assumed = std::mem::replace(&mut self.assumed, self.system.well_formed.clone());
        let survivors = self.survivors(conjectures, Rigour::Decide).unwrap_or_default();
        self.assumed = assumed;
        let proved = audit::invariant(self.system, &[], &survivors, self.budget.effort)
            .map_or(Vec::new(), |_| survivors);
        let obstacle = self.cti(goal, &proved).ok().flatten();
        let is_default = self.options.engine.unwrap_or_default() == Engine::Auto;
        let violation = is_default.then(|| self.small_violation(self.depth())).flatten();
        violation.unwrap_or(Evidence::Stopped(goal, Box::new(Impasse { why, proved, obstacle })))
    }
}
